#!/bin/bash -e
# The hub and Zigbee2MQTT, from what parts.sh made.

venv=$ROOTFS_DIR/opt/homeagent/venv
copy() { install -d "$2" && cp -dR --preserve=mode "$1/." "$2"; }

# Raspberry Pi OS's lgpio is a system package.
on_chroot <<<"python3 -m venv --without-pip --system-site-packages /opt/homeagent/venv"
copy "$PART_WHEELS" "$venv/lib/python3.13/site-packages"
copy "$PART_HUB/site" "$venv/lib/python3.13/site-packages"
copy "$PART_HUB/bin" "$venv/bin"

copy "$PART_ZIGBEE" "$ROOTFS_DIR/opt/zigbee2mqtt"
copy "$PART_NODE" "$ROOTFS_DIR/opt/node"

"$REPO/systemd/place.sh" "$ROOTFS_DIR"
copy "$PART_PLUGINS" "$ROOTFS_DIR/usr/share/homeagent/plugins"
copy "$PART_MODELS" "$ROOTFS_DIR/var/lib/homeagent/models"
on_chroot <<<"chown -R homeagent: /var/lib/homeagent"
[[ -z ${UPDATE_KEY:-} ]] || tr , '\n' <<<"$UPDATE_KEY" >"$ROOTFS_DIR/etc/homeagent/update-keys"
