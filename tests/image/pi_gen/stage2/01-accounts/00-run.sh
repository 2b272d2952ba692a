#!/bin/bash -e
# What pi-gen's stage2/01-sys-tweaks does to accounts and SSH. Its packages are Raspberry Pi's.

on_chroot <<CHROOT
usermod --password '*' root
adduser $FIRST_USER_NAME sudo
CHROOT
systemctl --root "$ROOTFS_DIR" --quiet disable ssh.service
rm -f "$ROOTFS_DIR"/etc/ssh/ssh_host_*
