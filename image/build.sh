#!/bin/bash
# The Debian image: the same application stage as build-pi.sh, on a base from Debian alone.
set -euo pipefail
# shellcheck source=image/lib.sh
source "$(dirname "$0")/lib.sh"
need mmdebstrap arch-test sfdisk mkfs.vfat mcopy mke2fs
begin
arch-test arm64 >/dev/null || die "arm64 programs do not run here: install qemu-user-static"

# shellcheck source=image/parts.sh
source "$IMAGE_DIR/parts.sh"
# shellcheck source=image/layers.sh
source "$IMAGE_DIR/layers.sh"

work=$IMAGE_CACHE/work
root=$work/root
name=homeagent-edge-$VERSION-debian-arm64
image=$work/$name.img
rm -rf --one-file-system "$work"
mkdir "$work"
trap 'rm -rf --one-file-system "$work"' EXIT

say "adding the hub"
cp -a --reflink=auto "$SYSTEM" "$root"
"$IMAGE_DIR/run-stage.sh" "$root" "$IMAGE_DIR"/stage-homeagent/{01-hub,02-card} \
  "$IMAGE_DIR"/stage-debian/{02-card,03-seal}

say "writing the image"
# In MiB. The root has room for the first start, in which it grows to fill the card.
boot_at=8 boot_size=256
root_at=$((boot_at + boot_size))
mv "$root/boot/firmware" "$work/firmware"
mkdir "$root/boot/firmware"
root_size=$(($(du -sm "$root" | cut -f 1) * 112 / 100 + 200))
truncate -s "$((root_at + root_size))M" "$image"
sfdisk --quiet "$image" <<TABLE
label: dos
start=${boot_at}MiB, size=${boot_size}MiB, type=c, bootable
start=${root_at}MiB, type=83
TABLE
mkfs.vfat -C -F 32 -n bootfs "$work/boot.vfat" $((boot_size * 1024)) &>/dev/null
mcopy -s -i "$work/boot.vfat" "$work"/firmware/* ::
dd if="$work/boot.vfat" of="$image" bs=1M seek=$boot_at conv=notrunc,sparse status=none
mke2fs -q -F -t ext4 -L rootfs -m 1 -d "$root" -E offset=$((root_at << 20)) "$image" "${root_size}M"

{
  dpkg-query --admindir "$root/var/lib/dpkg" --show | sed 's/^/deb /; s/\t/ /'
  part_versions
} >"$IMAGE_OUT/$name.packages.txt"
rm -f "$IMAGE_OUT/$name".img*
if [[ ${IMAGE_XZ:=6} == none ]]; then
  mv "$image" "$IMAGE_OUT"
  finish "$name.img"
else
  say "compressing"
  xz -T 0 "-$IMAGE_XZ" "$image"
  mv "$image.xz" "$IMAGE_OUT"
  finish "$name.img.xz"
fi
