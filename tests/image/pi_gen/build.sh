#!/bin/bash
# build.sh PI_GEN USERCONF_PI: runs image/build-pi.sh where Raspberry Pi's archive is out of reach.
# It takes checkouts of RPi-Distro's pi-gen and userconf-pi. The result is for QEMU, not for a Pi.
set -euo pipefail
here=$(realpath "$(dirname "$0")")
# shellcheck source=image/lib.sh
source "$here/../../../image/lib.sh"
pi_gen=$(realpath "${1:?name a checkout of pi-gen}")
userconf=$(realpath "${2:?name a checkout of userconf-pi}")
begin
# shellcheck source=image/layers.sh
source "$IMAGE_DIR/layers.sh"

make_cloudinit() {
  cp -a "$SYSTEM/." "$1"
  "$IMAGE_DIR/run-stage.sh" "$1" "$here/packages"
}
cached cloudinit "${SYSTEM##*/} $(contents tests/image/pi_gen/packages)"
export DEBIAN_ROOT=$MADE USERCONF=$userconf WORK_DIR=$IMAGE_CACHE/pi-gen/work
exec 9>&- # build-pi.sh takes the lock itself

stages=$IMAGE_CACHE/pi-gen
rm -rf --one-file-system "$stages"
mkdir "$stages"
trap 'rm -rf --one-file-system "$stages"' EXIT
cp -a "$here"/{stage0,stage2,export} "$stages"
cp -a "$pi_gen"/stage2/{prerun.sh,03-set-timezone,04-cloud-init} "$stages/stage2"
cp -a "$pi_gen"/export-image/* "$stages/export"
# Not every builder's kernel reads partition tables or mounts FAT, so partx and mtools do that.
# shellcheck disable=SC2016
sed -i '/^mount .* -t vfat$/d; /^ensure_loopdev_partitions/i partx --update "$LOOP_DEV"' \
  "$stages/export/prerun.sh"

export PI_GEN_BASE_STAGES="$stages/stage0 stage1 $stages/stage2" EXPORT_CONFIG_DIR=$stages/export
export IMAGE_XZ=${IMAGE_XZ:-0} IMAGE_OUT=$IMAGE_OUT/pi-gen
unshare --mount "$IMAGE_DIR/build-pi.sh" "$pi_gen"
