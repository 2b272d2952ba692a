#!/bin/bash -e

# The Pi's firmware switches memory limits off unless it is told otherwise.
sed -i '1s/$/ cgroup_enable=memory/' "$ROOTFS_DIR/boot/firmware/cmdline.txt"

# By default, idle swap is written out to the card.
printf '[Main]\nMechanism=zram\n' |
  install -D -m 644 /dev/stdin "$ROOTFS_DIR/etc/rpi/swap.conf.d/80-homeagent.conf"
