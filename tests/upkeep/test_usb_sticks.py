import asyncio
import json
from urllib.parse import quote

from tests.image.standin import Root
from tests.support import eventually, notices
from tests.upkeep.helper import USB_ID, Card
from tests.upkeep.steps import PASSPHRASE, restarted, rooms, terminal


async def choose(hub):
    for key, value in {"passphrase": PASSPHRASE, "stick": USB_ID}.items():
        await hub.api("PUT", "/settings", {"key": f"plugin.backup.{key}", "value": value})


async def test_a_stick_gets_the_nightly_backup_and_a_new_card_restores_it(start_hub, tmp_path):
    async with Card(tmp_path / "old") as old, Card(tmp_path / "new") as new:
        old.plug_in(stick := tmp_path / "stick")
        (stick / "holiday.jpg").write_text("theirs")
        old.zigbee.write_text("the network")
        hub = await start_hub(env=old.env | {"HOMEAGENT_NIGHTLY_BACKUP": "true"})
        await hub.api("PUT", "/areas/Attic", {})
        hub.clock.advance(30)
        assert "USB stick KEYRING" in await eventually(lambda: notices(hub))
        assert "disks.mount" not in old.asked
        await choose(hub)
        hub.clock.advance(900)
        await eventually(lambda: "disks.unmount" in old.asked, 60)
        [copy] = stick.glob("homeagent-backups/*-nightly.tar.gz.age")
        await eventually((hub.data_dir / ".upkeep/copied-to-stick").exists)
        assert "USB stick" not in await notices(hub) and not list(old.root.glob("media/*"))
        await hub.stop()
        assert "own card" not in (await terminal(hub.data_dir, "doctor")).output

        new.plug_in(stick)
        env = {"HOMEAGENT_API_KEY": "", "HOMEAGENT_APPLIANCE": "1"}
        fresh = await start_hub(tmp_path / "fresh", env=new.env | env)
        [offer] = (await fresh.request("GET", "/setup/restore", key=None))[1]["on_sticks"]
        assert ",ro " in (new.root / "calls").read_text()

        async def restore(name, passphrase):
            path, headers = (
                f"/setup/restore?stick={USB_ID}&name={name}",
                {"X-Passphrase": passphrase},
            )
            return (await fresh.request("POST", path, key=None, headers=headers))[0]

        assert await restore("../holiday.jpg", "") == 404
        assert await restore(offer["name"], "a wrong one") >= 400
        assert await restore(offer["name"], quote(PASSPHRASE)) == 200
        fresh.env |= {"HOMEAGENT_API_KEY": hub.env["HOMEAGENT_API_KEY"]}
        await restarted(fresh)
        assert await rooms(fresh) == ["Attic"]
        await eventually(new.zigbee.exists)
        assert (await fresh.api("GET", "/backups/sticks"))["chosen"] == USB_ID
        assert set(stick.rglob("*.*")) == {copy, stick / "holiday.jpg"}
        assert not list(new.root.glob("media/*"))


async def test_a_stick_that_is_missing_is_told_of_and_the_folder_gets_its_copy(start_hub, tmp_path):
    async with Card(tmp_path / "card") as card:
        card.plug_in(None)
        hub = await start_hub(env=card.env)
        await choose(hub)
        await asyncio.to_thread((folder := tmp_path / "drive").mkdir)
        await hub.api("PUT", "/settings", {"key": "plugin.backup.copy_to", "value": str(folder)})
        await hub.api("POST", "/backups")
        assert "not copied off the hub: the USB stick is not plugged in" in await notices(hub)
        assert len(list(folder.iterdir())) == 1


def test_only_a_spare_usb_disk_is_offered_or_mounted(tmp_path):
    def disk(tran, *parts):
        keys = ("uuid", "fstype", "label", "mountpoints")
        children = [dict(zip(keys, part, strict=True), size=1, name="/dev/x") for part in parts]
        return {"tran": tran, "model": "Disk ", "children": children}

    disks = [
        disk("mmc", ("0000-0001", "vfat", "bootfs", [None])),
        disk("usb", ("0000-0002", "vfat", "bootfs", [None]), ("0000-0003", "ext4", "", ["/"])),
        disk("usb", ("0000-0004", "vfat", "EFI", [None]), ("0000-0005", "exfat", None, [None])),
        disk("usb", ("0000000000000006", "ntfs", "Work", [None]), ("../etc", "vfat", "", [None])),
    ]
    root = Root(tmp_path)
    root.program("lsblk", f"echo '{json.dumps({'blockdevices': disks})}'")
    root.program("systemd-mount")
    assert [(it["name"], it["usable"]) for it in root.ask("disks.list")["disks"]] == [
        ("Disk", True),
        ("Work", False),
    ]
    refused = {"0000-0001": 404, "0000-0002": 404, "../etc": 404, "0000000000000006": 409}
    assert {it: root.try_to("disks.mount", id=it)["status"] for it in refused} == refused
    assert root.try_to("disks.unmount", id="x/../../boot")["status"] == 400
    assert "systemd-mount" not in root.read("calls")
    root.ask("disks.mount", id="0000-0005")
    assert "nosuid,nodev,noexec" in root.read("calls")
