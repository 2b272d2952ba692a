#!/bin/bash
# Installs this checkout as a service on Debian 12 or 13, or 64-bit Raspberry Pi OS.
# Run it again to update. Data, logins and /etc/homeagent are kept.
set -euo pipefail
cd "$(dirname "$0")/.."
umask 022
((EUID == 0)) || exec sudo systemd/install.sh "$@"

if [[ $(dpkg --print-architecture) != a??64 ]]; then
  echo "HomeAgent Edge needs a 64-bit Debian or Raspberry Pi OS: arm64 or amd64." >&2
  exit 1
fi

# A broker that is here already has users of its own, and is left as it is.
broker=()
if [[ -e /etc/mosquitto/mosquitto.conf && ! -e /etc/mosquitto/conf.d/homeagent.conf ]]; then
  broker=(--without-broker)
  echo "Mosquitto is already here, so it is left alone. Give the hub its address on the page."
elif [[ ! -e /etc/mosquitto/conf.d/homeagent.conf ]]; then
  # Marked first, so that a run after a failed one still knows whose broker it is.
  install -D -m 644 /dev/null /etc/mosquitto/conf.d/homeagent.conf
fi

apt-get update -qq
# Mosquitto's unit needs procps to reload, and does not say so.
DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
  python3-venv mosquitto procps bubblewrap espeak-ng alsa-utils
systemd/place.sh / "${broker[@]}"

venv=/opt/homeagent/venv
python3 -m venv --system-site-packages $venv # Raspberry Pi OS's lgpio is a system package
$venv/bin/pip install -q --no-deps --require-hashes -r requirements/all.txt
$venv/bin/pip install -q --no-deps --no-build-isolation --force-reinstall .

if [[ -d /run/systemd/system ]]; then
  systemctl daemon-reload
  udevadm control --reload 2>/dev/null && udevadm trigger --subsystem-match=gpio
  systemctl restart homeagent-provision.service
  ((${#broker[@]})) || systemctl restart mosquitto.service
  systemctl restart homeagent.service
fi
echo "Open http://$(uname -n):8080 within the hour. For memory and speech: homeagent models pull"
