#!/bin/bash
# run-stage.sh ROOT FOLDER...: runs the steps of pi-gen sub-stages on ROOT, as pi-gen would.
set -euo pipefail

# With mounts of its own, nothing stays mounted in ROOT, however this ends.
if [[ ${1:-} != --apart ]]; then
  exec unshare --mount --pid --fork --kill-child "$0" --apart "$@"
fi
export ROOTFS_DIR=$2
shift 2

mount -t proc proc "$ROOTFS_DIR/proc"
mount -t tmpfs tmpfs "$ROOTFS_DIR/run"
mount -t tmpfs tmpfs "$ROOTFS_DIR/tmp"
mount -t tmpfs tmpfs "$ROOTFS_DIR/dev"
for node in null zero random urandom; do
  touch "$ROOTFS_DIR/dev/$node"
  mount --bind "/dev/$node" "$ROOTFS_DIR/dev/$node"
done
ln -s /proc/self/fd "$ROOTFS_DIR/dev/fd"

on_chroot() {
  env -i PATH=/usr/sbin:/usr/bin HOME=/root LC_ALL=C.UTF-8 DEBIAN_FRONTEND=noninteractive \
    QEMU_CPU="$QEMU_CPU" ${http_proxy:+"http_proxy=$http_proxy"} \
    "$(command -v chroot)" "$ROOTFS_DIR" bash -e
}
export -f on_chroot

for folder; do
  cd "$folder"
  for step in [0-9][0-9]-*; do
    echo "== ${folder##*/}/$step"
    case $step in
      *-packages-nr)
        on_chroot <<<"apt-get install -y --no-install-recommends -o Dpkg::Use-Pty=0 \
          -o Dpkg::Options::=--force-unsafe-io $(xargs <"$step")"
        ;;
      *-run-chroot.sh) on_chroot <"$step" ;;
      *-run.sh) "./$step" ;;
      *) echo "$folder/$step is a kind of step that only pi-gen runs" >&2 && exit 1 ;;
    esac
  done
done
