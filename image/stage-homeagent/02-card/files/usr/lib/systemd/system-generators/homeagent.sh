#!/bin/sh
# Puts the units of the update that is on trial, or that stayed, in front of the card's own.
for release in /run/homeagent-card/trial /opt/homeagent/card/current; do
  [ ! -f $release/version ] || exec cp -dR $release/usr/lib/systemd/system/. "$1"
done
