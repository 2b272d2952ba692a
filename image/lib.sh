# shellcheck shell=bash
# What both builders share: where things go, and steps that are cached by their inputs.

IMAGE_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
REPO=$(dirname "$IMAGE_DIR")
: "${IMAGE_CACHE:=${XDG_CACHE_HOME:-$HOME/.cache}/homeagent-image}"
: "${IMAGE_OUT:=$REPO/dist}"
umask 022
# QEMU's default processor checks pointers, which makes Debian's programs several times slower.
export QEMU_CPU=cortex-a53

say() { printf '%(%T)T %s\n' -1 "$*" >&2; }

die() {
  echo "image: $*" >&2
  exit 1
}

need() {
  local program
  for program; do
    command -v "$program" >/dev/null || die "$program is not installed: see docs/appliance.md"
  done
}

# contents PATH...: a digest of the names and contents of these files and folders.
contents() {
  (cd "$REPO" && find -L "$@" -type f -not -name '*.pyc' -print0 | LC_ALL=C sort -z |
    xargs -0 sha256sum | sha256sum)
}

# cached NAME INPUTS: sets MADE to the folder that make_NAME fills. That runs only when INPUTS or
# the function itself has changed, and then replaces what it made before.
cached() {
  local folder
  folder=$IMAGE_CACHE/$1-$({ declare -f "make_$1" && echo "$2"; } | sha256sum | cut -c-16)
  if [[ ! -d $folder ]]; then
    say "making $1"
    rm -rf --one-file-system "$IMAGE_CACHE/$1"-*
    mkdir -p "$folder.partial"
    "make_$1" "$folder.partial"
    mv "$folder.partial" "$folder"
    say "made $1"
  fi
  # shellcheck disable=SC2034
  MADE=$folder
}

host_mirror() {
  # shellcheck disable=SC2016
  apt-get indextargets --format '$(REPO_URI)' "Label: $1" | head -n 1
}
: "${DEBIAN_MIRROR:=$(host_mirror Debian)}"
: "${DEBIAN_SECURITY_MIRROR:=$(host_mirror Debian-Security)}"
[[ $DEBIAN_MIRROR && $DEBIAN_SECURITY_MIRROR ]] ||
  die "this host's apt names no Debian mirror: set DEBIAN_MIRROR and DEBIAN_SECURITY_MIRROR"
export DEBIAN_MIRROR DEBIAN_SECURITY_MIRROR

begin() {
  ((EUID == 0)) || die "run this as root"
  [[ ${UPDATE_KEY:-} =~ ^(ed25519:[0-9a-f]{64}(,ed25519:[0-9a-f]{64})*)?$ ]] ||
    die "UPDATE_KEY must be ed25519: and 64 hex digits, or several such with commas between"
  [[ ${UPDATE_KEY:-} ]] || say "UPDATE_KEY is not set, so this card will accept no hub update"
  mkdir -p "$IMAGE_CACHE" "$IMAGE_OUT"
  IMAGE_CACHE=$(realpath "$IMAGE_CACHE") IMAGE_OUT=$(realpath "$IMAGE_OUT")
  exec 9>"$IMAGE_CACHE/lock"
  flock --nonblock 9 || die "another build is using $IMAGE_CACHE"
  VERSION=$(sed -n 's/^__version__ = "\(.*\)"/\1/p' "$REPO/homeagent_edge/__init__.py")
  export REPO VERSION
}

# finish FILE: leaves its checksum and the plugin bundles beside it.
finish() {
  (cd "$IMAGE_OUT" && sha256sum "$1" >"$1.sha256")
  cp "$PART_PLUGINS"/*.hmap "$IMAGE_OUT"
  say "wrote $IMAGE_OUT/$1"
}
