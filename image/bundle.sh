#!/bin/bash
# bundle.sh KEY.pem OLDEST: a signed update of the whole card, for cards built from the git tag
# OLDEST or later. It brings each library that is not the same on all of those.
set -euo pipefail
# shellcheck source=image/lib.sh
source "$(dirname "$0")/lib.sh"
key=$(realpath -e "${1:?name the signing key}")
oldest=${2:?name the tag of the oldest card}
begin
# shellcheck source=image/parts.sh
source "$IMAGE_DIR/parts.sh"
wheels=$(mktemp -d "$IMAGE_CACHE/bundle.XXXXXX")
trap 'rm -rf "$wheels"' EXIT

# Each requirement on one line, with its hashes.
sed -e ':a; /\\$/N; s/\\\n//; ta' "$REPO/requirements/all.txt" >"$wheels/now.txt"
later=$(git -C "$REPO" tag --list 'v*' --contains "$oldest")
for tag in "$oldest" $later; do
  git -C "$REPO" show "$tag:requirements/all.txt" >"$wheels/then.txt"
  awk 'NR == FNR { had[$1]; next } !($1 in had)' "$wheels/then.txt" "$wheels/now.txt"
done >"$wheels/all.txt"
sort -u -o "$wheels/all.txt" "$wheels/all.txt"
[[ ! -s $wheels/all.txt ]] ||
  pip_for_the_card download --dest "$wheels" --require-hashes -r "$wheels/all.txt"

name=homeagent-$VERSION.haupdate
said=$("$IMAGE_TOOLS/homeagent" bundle --key "$key" --source "$REPO" --wheels "$wheels" \
  --card "$PART_NODE" "$PART_ZIGBEE" --output "$wheels/$name")
public=${said##* }
[[ ${UPDATE_KEY:-$public} == *"$public"* ]] ||
  die "no card would take this update: its key, $public, is not in UPDATE_KEY"
mv "$wheels"/{"$name",homeagent-update.json} "$IMAGE_OUT"
say "wrote $IMAGE_OUT/$name, for cards that trust $public"
