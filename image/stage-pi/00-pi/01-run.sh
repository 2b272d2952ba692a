#!/bin/bash -e

# The Pi's firmware switches memory limits off unless it is told otherwise.
# With no console on it, the header's UART is free for a Zigbee hat or another board.
sed -i -E '1s/$/ cgroup_enable=memory/; s/console=serial0[^ ]* ?//' \
  "$ROOTFS_DIR/boot/firmware/cmdline.txt"

# pi-gen's export arms a dialog that makes a sudo user for whoever has a keyboard. Until someone
# does, it holds up the boot, and with it apt's security updates. Imager's user does not need it.
ln -sfn /dev/null "$ROOTFS_DIR/etc/systemd/system/userconfig.service"

# By default, idle swap is written out to the card.
printf '[Main]\nMechanism=zram\n' |
  install -D -m 644 /dev/stdin "$ROOTFS_DIR/etc/rpi/swap.conf.d/80-homeagent.conf"
