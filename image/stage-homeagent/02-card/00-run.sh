#!/bin/bash -e
# What suits a machine that does nothing else.

(cd files && find . -type f -not -name '*.pyc' -exec install -D -m 644 {} "$ROOTFS_DIR/{}" \;)
chmod 755 "$ROOTFS_DIR"/{etc/NetworkManager/dispatcher.d,usr/lib/systemd/system-generators}/homeagent.sh
printf '%s\n' HOMEAGENT_EXTRA_PORT=80 HOMEAGENT_CARD_SOCKET=/run/homeagent-card-update.sock \
  >>"$ROOTFS_DIR/usr/lib/homeagent/defaults.env"
echo "$VERSION" >"$ROOTFS_DIR/usr/lib/homeagent/version"
install -d "$ROOTFS_DIR/opt/homeagent/card"

# The hub listens on IPv4 alone, so homeagent.local must not lead elsewhere.
sed -i -E 's/^#?(use-ipv6|publish-aaaa-on-ipv4)=.*/\1=no/' "$ROOTFS_DIR/etc/avahi/avahi-daemon.conf"
sed -i 's/^log_dest file.*/log_dest stderr/' "$ROOTFS_DIR/etc/mosquitto/mosquitto.conf"

systemctl --root "$ROOTFS_DIR" --quiet enable homeagent-card.service homeagent-hotspot.service \
  homeagent-card-update.socket homeagent-card-trial.service
# Waiting for a network would hold up the broker and the page.
systemctl --root "$ROOTFS_DIR" --quiet mask NetworkManager-wait-online.service

install -D -m 644 -t "$ROOTFS_DIR/usr/lib/homeagent/card" "$REPO"/image/card/*.{py,html}
"$IMAGE_PYTHON" -m compileall -q --invalidation-mode checked-hash -s "$ROOTFS_DIR" -p / \
  "$ROOTFS_DIR/usr/lib/homeagent"
