# shellcheck shell=bash
# What goes on the card beside Debian's packages, made on the host with no emulation.
# Sets and exports PART_*, which stage-homeagent copies from.

: "${IMAGE_TOOLS:=$REPO/.venv/bin}"
: "${IMAGE_PYTHON:=python3.13}" # the card's version: it judges the lock's markers and compiles
: "${IMAGE_MODELS:=embeddings whisper-tiny whisper-base piper-ljspeech}"
if [[ -z ${NODE_URL:-} ]]; then
  NODE_URL=https://nodejs.org/dist/v22.23.4/node-v22.23.4-linux-arm64.tar.xz
  NODE_SHA256=6287aa46b6c375d816e63ae66d024fbbfd70404825aabdfdf898a970871d2f4b
fi
SITE=/opt/homeagent/venv/lib/python3.13/site-packages
need "$IMAGE_TOOLS/hmapdev" "$IMAGE_PYTHON" npm curl xz systemctl systemd-sysusers systemd-tmpfiles
[[ $("$IMAGE_PYTHON" -V) == "Python 3.13."* ]] || die "set IMAGE_PYTHON to a Python 3.13"

pip_for_the_card() {
  local glibc platforms=(--platform manylinux2014_aarch64)
  for glibc in {17..41}; do platforms+=(--platform "manylinux_2_${glibc}_aarch64"); done
  "$IMAGE_TOOLS/pip" --python "$(command -v "$IMAGE_PYTHON")" "$@" -q --no-deps \
    --disable-pip-version-check --only-binary :all: "${platforms[@]}"
}

install_for_the_card() { pip_for_the_card install --no-compile --root-user-action=ignore "$@"; }

# Checked by hash, since copying changes a file's time.
compile() {
  "$IMAGE_PYTHON" -m compileall -q -j 0 --invalidation-mode checked-hash -s "$1" -p "$SITE" "$1"
}

make_wheels() {
  install_for_the_card --target "$1" --require-hashes -r "$REPO/requirements/all.txt"
  rm -rf "${1:?}/bin" "$1/onnx/backend/test"
  compile "$1"
}

make_hub() {
  "$IMAGE_TOOLS/pip" wheel -q --disable-pip-version-check --no-deps --no-build-isolation \
    --wheel-dir "$1/wheel" "$REPO"
  install_for_the_card --target "$1/site" "$1"/wheel/*.whl
  mv "$1/site/bin" "$1/bin"
  sed -i '1c #!/opt/homeagent/venv/bin/python' "$1"/bin/*
  rm "$1"/site/*.dist-info/direct_url.json # it names the builder's folders
  compile "$1/site"
}

make_models() {
  local name folder
  for name in $IMAGE_MODELS; do
    folder=$("$IMAGE_TOOLS/homeagent" models pull "$name" | sed -n 's/.* is ready in //p')
    cp -a "$folder" "$1"
  done
}

make_plugins() {
  local project
  for project in "$IMAGE_DIR"/plugins/*/plg.json; do
    "$IMAGE_TOOLS/hmapdev" build "${project%/*}" --outdir "$1"
  done
}

make_zigbee() {
  cp "$IMAGE_DIR"/zigbee2mqtt/package*.json "$1"
  # Its one native module, for serial ports, comes ready built for arm64.
  npm ci --prefix "$1" --ignore-scripts --omit=optional --no-audit --no-fund --loglevel=error
  find "$1" -type f \( -name '*.map' -o -name '*.d.ts' \) -delete
}

# Trixie's Node is too old for Zigbee2MQTT.
make_node() {
  curl -fsSL --retry 3 -o "$1/download" "$NODE_URL"
  sha256sum --check --status <<<"${NODE_SHA256:?NODE_URL needs NODE_SHA256}  $1/download" ||
    die "$NODE_URL does not match NODE_SHA256"
  tar -xf "$1/download" -C "$1" --no-same-owner --strip-components=1 --wildcards \
    --no-wildcards-match-slash '*/bin/node' '*/LICENSE'
  rm "$1/download"
}

part() {
  cached "$1" "$2"
  export "PART_${1^^}=$MADE"
}

part wheels "$(contents requirements/all.txt)"
part zigbee "$(contents image/zigbee2mqtt)"
part node "$NODE_URL ${NODE_SHA256:-}"
part models "$IMAGE_MODELS $(contents homeagent_edge/{memory,channels/voice}/weights.json)"
part plugins "$(contents image/plugins homeagent_edge/hmapdev)"
part hub "$(contents homeagent_edge homeagent_plugin device_drivers image/plugins pyproject.toml)"
export IMAGE_PYTHON

part_versions() {
  find "$PART_WHEELS" "$PART_HUB/site" -maxdepth 1 -name '*.dist-info' -printf '%f\n' |
    sed 's/\.dist-info$//; s/-/ /; s/^/python /' | sort
  echo "node ${NODE_URL##*/} $NODE_SHA256"
  npm ls --prefix "$PART_ZIGBEE" --all --omit=optional --parseable --long |
    sed -n 's/.*node_modules.*:\(.*\)@/npm \1 /p' | sort -u
  find "$PART_MODELS" -mindepth 1 -maxdepth 1 -printf 'model %f\n' | tr @ ' ' | sort
}
