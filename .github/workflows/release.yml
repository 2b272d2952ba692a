# Builds the Raspberry Pi OS image and the signed update for a tag, and attaches them to a draft release.
# It needs the repository variables UPDATE_KEY and OLDEST_CARD, and the secret UPDATE_SIGNING_KEY:
# see docs/reference/image.md.
name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  image:
    runs-on: ubuntu-24.04-arm
    timeout-minutes: 180
    container:
      image: debian:trixie
      options: --privileged --volume /dev:/dev # for pi-gen's loop devices
    env:
      DEBIAN_FRONTEND: noninteractive
      UPDATE_KEY: ${{ vars.UPDATE_KEY }}
      OLDEST_CARD: ${{ vars.OLDEST_CARD }}
      IMAGE_URL: ${{ github.server_url }}/${{ github.repository }}/releases/download/${{ github.ref_name }}
    steps:
      - run: ': "${UPDATE_KEY:?}" "${OLDEST_CARD:?}"'
      - run: |
          apt-get update
          apt-get install -y --no-install-recommends ca-certificates git make python3-venv npm curl systemd
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
          fetch-depth: 0 # for the earlier releases' lock files
      - name: Check that the tag is the hub's version
        run: grep -Fx "__version__ = \"${GITHUB_REF_NAME#v}\"" homeagent_edge/__init__.py
      - name: Get pi-gen, and what it needs
        run: |
          git clone --branch arm64 "$GITHUB_SERVER_URL/RPi-Distro/pi-gen" /pi-gen
          git -C /pi-gen checkout ca8aeed0ae300c2a89f55ce9617d5f96a27e99e5
          xargs -n 1 </pi-gen/depends | sed 's/.*://' | xargs apt-get install -y
      - run: make install && image/build-pi.sh /pi-gen
      - name: Sign the update
        env:
          SIGNING_KEY: ${{ secrets.UPDATE_SIGNING_KEY }}
        run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          (umask 077 && echo "${SIGNING_KEY:?}" >"$RUNNER_TEMP/key.pem")
          image/bundle.sh "$RUNNER_TEMP/key.pem" "$OLDEST_CARD"
      - uses: actions/upload-artifact@v4
        with:
          name: image
          path: dist
          compression-level: 0
  draft:
    needs: image
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: image
          path: dist
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes dist/*
        env:
          GH_TOKEN: ${{ github.token }}
