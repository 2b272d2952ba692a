"""The Debian card in QEMU's Pi 3, with the card's own kernel and device tree."""

from tests.image import steps
from tests.image.machine import CARD_BYTES, until

PIN, PIN_LEVELS = 17, 0x3F200034


async def it_boots_from_the_card_reader_and_is_claimed(card):
    card.allow_ssh()
    await card.power_on()
    await until(card.healthy, 1500, "the hub to start")
    await steps._claim(card)
    said = await until(lambda: card.shell("findmnt -bno SOURCE,SIZE /"), 300, "SSH")
    assert said.startswith("/dev/mmcblk") and int(said.split()[1]) > 0.9 * CARD_BYTES, said


async def a_sentence_drives_a_pin(card):
    """The level is read from the emulated chip's register."""

    async def level():
        return int((await card.monitor(f"xp /1wx {PIN_LEVELS}")).split()[-1], 16) >> PIN & 1

    relay = {"type": "relay", "name": "Porch Light", "kind": "light", "pin": PIN}
    assert not (await card.api("POST", "/drivers/gpio/devices", relay))["problem"]
    levels = [await level()]
    for word in ("on", "off"):
        await card.api("POST", "/chat", {"message": f"turn {word} the porch light"})
        levels.append(await level())
    assert levels == [0, 1, 0]


async def the_doctor_knows_the_board_and_its_pins(card):
    report = await card.shell("homeagent doctor --hardware || true")
    assert "Raspberry Pi 3 Model B" in report and "opens through gpiod" in report, report
    (card.folder / "console-raspi3b-doctor.log").write_text(report)


NEEDED = {it_boots_from_the_card_reader_and_is_claimed}
