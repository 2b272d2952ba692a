#!/bin/bash -e
# In place of pi-gen's stage0: Debian with its own kernel, and stand-ins for Raspberry Pi's packages.

mkdir -p "$ROOTFS_DIR"
cp -a "$DEBIAN_ROOT/." "$ROOTFS_DIR"
echo LANG=C.UTF-8 >"$ROOTFS_DIR/etc/locale.conf"
echo KEYMAP=gb >"$ROOTFS_DIR/etc/vconsole.conf"
echo "127.0.0.1 localhost" >"$ROOTFS_DIR/etc/hosts"
cd "$STAGE_WORK_DIR"
put() { install -D -m "${3:-644}" "$1" "$2"; }

# It answers that the Pi starts at a console, with nobody logged in.
put /dev/stdin raspi-config/usr/bin/raspi-config 755 <<'FILE'
#!/bin/sh
case $2 in get_boot_cli) echo 0 ;; get_*) echo 1 ;; esac
FILE
put /dev/stdin rpi-cloud-init-mods/etc/cloud/cloud.cfg.d/99-stand-in.cfg <<'FILE'
datasource_list: [NoCloud, None]
datasource: {NoCloud: {seedfrom: "file:///boot/firmware/"}}
network: {config: disabled}
users: []
FILE
put /dev/stdin rpi-cloud-init-mods/etc/systemd/system/cloud-init-main.service.d/stand-in.conf <<'FILE'
[Unit]
RequiresMountsFor=/boot/firmware
FILE
# The real scripts, since it is their dialog that must not hold up the boot.
for script in {cancel-rename,rename-user}:bin userconf{,-service}:lib/userconf-pi; do
  put "$USERCONF/${script%:*}" "userconf-pi/usr/${script#*:}/${script%:*}" 755
done
put "$USERCONF/sshd_banner" userconf-pi/usr/share/userconf-pi/sshd_banner
put "$USERCONF/debian/userconf-pi.userconfig.service" \
  userconf-pi/usr/lib/systemd/system/userconfig.service

for name in raspi-config rpi-cloud-init-mods userconf-pi python3-lgpio; do
  printf 'Package: %s\nVersion: 0\nArchitecture: all\nMaintainer: none\nDescription: A stand-in\n' \
    "$name" | put /dev/stdin "$name/DEBIAN/control"
  dpkg-deb --build "$name" "$ROOTFS_DIR/$name.deb"
done
on_chroot <<<"dpkg -i /*.deb && rm /*.deb"
