#!/bin/bash -e

rm "$ROOTFS_DIR/usr/sbin/policy-rc.d"
mcopy -s -i "$STAGE_WORK_DIR/$IMG_FILENAME$IMG_SUFFIX.img@@8M" "$ROOTFS_DIR"/boot/firmware/* ::
