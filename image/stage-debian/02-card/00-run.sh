#!/bin/bash -e
# What Raspberry Pi OS does for itself: mounts, swap, growing, and SSH when asked.

(cd files && find . -type f -exec install -D -m 644 {} "$ROOTFS_DIR/{}" \;)
systemctl --root "$ROOTFS_DIR" --quiet enable homeagent-grow.service

# Debian writes cmdline.txt anew from these with each kernel. A label also fits a USB disk.
# By Debian's account, cma= keeps a Pi 4 from starting. The serial pins stay free for a Zigbee hat.
printf 'ROOTPART=LABEL=rootfs\nCMA=0\nCONSOLES=tty0\n' >>"$ROOTFS_DIR/etc/default/raspi-firmware"
sed -i -E 's/root=[^ ]+/root=LABEL=rootfs/; s/ cma=[^ ]+//' "$ROOTFS_DIR/boot/firmware/cmdline.txt"
