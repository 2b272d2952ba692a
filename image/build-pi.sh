#!/bin/bash
# build-pi.sh PI_GEN: the Raspberry Pi OS image, by a checkout of pi-gen's arm64 branch.
set -euo pipefail
# shellcheck source=image/lib.sh
source "$(dirname "$0")/lib.sh"
pi_gen=$(realpath "${1:?name a checkout of pi-gen}")
[[ -x $pi_gen/build.sh ]] || die "$pi_gen is not a checkout of pi-gen"
[[ $REPO != *' '* ]] || die "pi-gen cannot take stages from a path with a space: $REPO"
! grep -q '^export ARCH=armhf' "$pi_gen/build.sh" || die "$pi_gen is not on pi-gen's arm64 branch"
begin

# shellcheck source=image/parts.sh
source "$IMAGE_DIR/parts.sh"
touch "$pi_gen/stage2/SKIP_IMAGES" # or it would export a plain Lite image too
deploy=$(mktemp -d "$IMAGE_CACHE/deploy.XXXXXX")
trap 'rm -rf "$deploy"' EXIT
(cd "$pi_gen" && CLEAN=1 DEPLOY_DIR=$deploy ./build.sh -c "$IMAGE_DIR/config")

name=homeagent-edge-$VERSION-raspios-arm64
made=$(echo "$deploy"/*.img*)
image=$name.img${made##*.img}
rm -f "$IMAGE_OUT/$name".img*
mv "$made" "$IMAGE_OUT/$image"
cat "$deploy"/*.info <(part_versions) >"$IMAGE_OUT/$name.packages.txt"
finish "$image"
"$IMAGE_PYTHON" "$IMAGE_DIR/manifest.py" "$IMAGE_OUT/$image" "${IMAGE_URL:-}" \
  >"$IMAGE_OUT/homeagent-edge.rpi-imager-manifest"
