#!/bin/bash
# Runs on the emulated card. Three simulated radios: the hub's, a home router's and a phone's.
set -eu
fail() { echo "$*" && exit 1; }
soon() {
  for _ in $(seq 150); do
    if "$@" &>/dev/null; then return; fi
    sleep 2
  done
  fail "never happened: $*"
}
phone() { ip netns exec phone "$@"; }
# http REQUEST: what the phone gets on port 80.
http() {
  # shellcheck disable=SC2016
  phone timeout 20 bash -c 'exec 3<>/dev/tcp/10.42.0.1/80; printf %b "$0" >&3; cat <&3' "$1"
}
shows() { http 'GET / HTTP/1.0\r\nHost: 10.42.0.1\r\n\r\n' | grep -q "$1"; }
choose() {
  local form="name=Home+Net&country=gb&password=$1"
  http "POST / HTTP/1.0\r\nHost: 10.42.0.1\r\nContent-Length: ${#form}\r\n\r\n$form" |
    grep -q "is joining"
}

modprobe mac80211_hwsim radios=3
udevadm settle
radio=0
for place in router phone; do
  radio=$((radio + 1))
  ip netns add $place
  iw phy phy$radio set netns name $place
done
echo 'network={
  ssid="Home Net"
  mode=2
  frequency=2412
  key_mgmt=WPA-PSK
  proto=RSN
  pairwise=CCMP
  psk="right \horse"
}' >/run/router.conf
printf 'network={\nssid="HomeAgent Setup"\nkey_mgmt=NONE\n}\n' >/run/phone.conf
ip netns exec router wpa_supplicant -B -i wlan1 -c /run/router.conf
ip -n router address add 192.168.77.1/24 dev wlan1
ip netns exec router dnsmasq --port=0 --dhcp-range=192.168.77.10,192.168.77.20 --leasefile-ro
phone wpa_supplicant -B -i wlan2 -c /run/phone.conf
ip -n phone address add 10.42.0.200/24 dev wlan2

# As a new card with no cable, but keeping the address that this script came by.
nmcli device set eth0 managed no
sleep 3
ip link set eth0 up
ip address replace 10.0.2.15/24 dev eth0
rm /var/lib/homeagent-hotspot/was-online
systemctl restart homeagent-hotspot

soon shows '<option value="Home Net">'
for port in 22 1883 8080; do
  ! phone timeout 3 bash -c "exec 3<>/dev/tcp/10.42.0.1/$port" || fail "port $port is open"
done
choose wrong+horse
soon shows "the password is wrong"
choose right+%5Chorse
soon sh -c 'ip address show wlan0 | grep 192.168.77.'
soon test -e /var/lib/homeagent-hotspot/was-online
[[ $(nft list tables) != *homeagent* ]] || fail "the hotspot's firewall is still up"

# Another machine on the home network asks for homeagent.local, and opens the page at the answer.
soon ip netns exec router python3 -c '
import socket, urllib.request
asker = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
asker.bind(("192.168.77.1", 0))
asker.settimeout(5)
asker.sendto(b"\0\1\0\0\0\1" + bytes(6) + b"\x09homeagent\5local\0\0\1\0\1", ("224.0.0.251", 5353))
address = socket.inet_ntoa(asker.recv(512)[-4:])
page = urllib.request.Request(f"http://{address}/", headers={"Host": "homeagent.local"})
assert b"<html" in urllib.request.urlopen(page, timeout=20).read()'
