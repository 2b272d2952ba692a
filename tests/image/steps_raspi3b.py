"""The Debian card in QEMU's Pi 3, with the card's own kernel and device tree.

Its USB, and so its network, does not come up there. `on_raspi3b.py` uses the hub from inside.
"""

from pathlib import Path

from tests.image.machine import until

PIN, PIN_LEVELS = 17, 0x3F200034


async def _told(card, words):
    console = card.console.read_text(errors="replace") if card.console.exists() else ""
    if "urllib.error" in console or card.process.returncode is not None:
        raise RuntimeError(console[-2000:])
    return f"TOLD {words}" in console


async def it_boots_from_the_card_reader_and_is_claimed(card):
    card.put_on_boot_partition("test.py", Path(__file__).with_name("on_raspi3b.py").read_text())
    script = "/boot/firmware/test.py"
    command = f"until [ -e {script} ]; do sleep 5; done; python3 {script} http://127.0.0.1 10"
    unit = f"[Service]\nExecStart=/bin/sh -c '{command}'\nStandardOutput=kmsg\nSyslogLevel=crit\n"
    card.put_on_root("/etc/systemd/system/test.service", unit)
    await card.power_on("systemd.wants=test.service")
    await until(lambda: _told(card, "claimed"), 1500, "the hub to start")


async def a_sentence_drives_a_pin(card):
    """The level is read from the emulated chip's register."""
    levels = []

    async def watched():
        level = int((await card.monitor(f"xp /1wx {PIN_LEVELS}")).split()[-1], 16) >> PIN & 1
        if levels[-1:] != [level]:
            levels.append(level)
        return await _told(card, "switched")

    await until(watched, 600, "both sentences")
    assert levels == [0, 1, 0]


async def the_doctor_knows_the_board_and_its_pins(card):
    await until(lambda: _told(card, "examined"), 600, "the doctor")
    assert await _told(card, "Raspberry Pi 3 Model B")
    assert await _told(card, "The header opens through gpiod")


NEEDED = {it_boots_from_the_card_reader_and_is_claimed}
