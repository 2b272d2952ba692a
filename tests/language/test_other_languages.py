"""German, French and Chinese, through the real hassil. The sentences are model-labelled."""

import importlib.util
import subprocess
import sys

import pytest

from homeagent_edge.sdk import Kind
from homeagent_edge.sdk.testing import fake_device
from tests.language.talk import Talk, each, same
from tests.support import eventually, missing

SETTING = "plugin.language.language"
KINDS = (Kind.LIGHT, Kind.LIGHT, Kind.SWITCH, Kind.COVER, Kind.LOCK)
HOMES = {
    "de": (
        ("Stehlampe", "Deckenlampe", "Kaffeemaschine", "Rollo", "Haustür"),
        "Wohnzimmer",
        "Küche",
    ),
    "fr": (
        ("Lampadaire", "Plafonnier", "Cafetière", "Store", "Porte d'entrée"),
        "Salon",
        "Cuisine",
    ),
    "zh-CN": (("台灯", "吊灯", "咖啡机", "卷帘", "大门"), "客厅", "厨房"),
}
# For each language: the lamp on, the kitchen's lights off, the lights here on, all lights off,
# the lamp to 30%, the lamp red, the plug off, the cover open, and the door locked.
COMMANDS = {
    "de": """Schalte bitte die Stehlampe ein|Licht in der Küche aus|Mach das Licht an
        |Schalte alle Lichter aus|Dimme die Stehlampe auf 30 Prozent|Stelle die Stehlampe auf rot
        |Kaffeemaschine ausschalten|Öffne das Rollo|Schließe die Haustür ab""",
    "fr": """Allume le lampadaire|Éteins les lumières de la cuisine|Allume la lumière
        |Éteins toutes les lumières de la maison|Règle le lampadaire à 30%
        |Mets le lampadaire en rouge|Peux-tu éteindre la cafetière ?|Ouvre le store
        |Verrouille la porte d'entrée""",
    "zh-CN": """打开台灯|关闭厨房的灯|开灯|关闭所有的灯|把台灯的亮度设置为30%|把台灯设置为红色
        |关掉咖啡机。|打开卷帘|锁上大门""",
}
REFUSED = {
    "de": """Schalte die Stehlampe nicht ein|Schalte die Stehlampe gleich ein|Stehlampe an?
        |Ist die Stehlampe an|Schalte das Licht im Keller ein|Schalte die Stehlampe um 7 Uhr ein""",
    "fr": """N'allume pas le lampadaire|Allume pas le lampadaire|Allume le lampadaire demain
        |Est-ce que le lampadaire est allumé ?|Allume la lumière du grenier""",
    "zh-CN": "不要打开台灯|别开灯|明天打开台灯|台灯开着吗|台灯开了|打开卧室的灯|打开台灯吗？",
}


async def home_in(start_hub, code):
    names, here, kitchen = HOMES[code]
    rooms = (here, kitchen, kitchen, here, None)
    rows = [(fake_device(*row), {}) for row in zip(names, KINDS, rooms, strict=True)]
    talk = await Talk.start(start_hub, rows)
    await talk.hub.api("PUT", "/settings", {"key": SETTING, "value": code})
    return talk


@pytest.mark.parametrize("code", HOMES)
async def test_basic_commands_and_refusals(start_hub, code):
    if not importlib.util.find_spec("hassil"):
        missing("the languages extra")
    talk = await home_in(start_hub, code)
    (lamp, ceiling, plug, cover, lock), here, _ = HOMES[code]
    expected = [
        each(lamp, on=True),
        each(ceiling, on=False),
        each(lamp, on=True),
        each(lamp, ceiling, on=False),
        each(lamp, brightness=30),
        each(lamp, color="#ff0000"),
        each(plug, on=False),
        each(cover, open=True),
        each(lock, locked=True),
    ]
    table = dict(zip(map(str.strip, COMMANDS[code].split("|")), expected, strict=True))
    table |= {sentence.strip(): {} for sentence in REFUSED[code].split("|")}
    table[f"turn off the {plug}"] = each(plug, on=False)
    found = {}
    for sentence in table:
        talk.report(lamp, on=True)
        found[sentence] = await talk.acts(sentence, area=here)
    same(found, table)
    reply = await talk.hub.chat(next(iter(table)))
    assert (reply["route"], reply["actions"][0]["status"]) == ("local", "confirmed")


async def test_without_the_extra_it_says_so(start_hub, monkeypatch):
    monkeypatch.setitem(sys.modules, "hassil", None)
    talk = await home_in(start_hub, "de")
    assert "German needs the languages extra" in await talk.chat("Stehlampe an")
    assert await talk.acts("Stehlampe on") == each("Stehlampe", on=True)

    async def noticed():
        return "languages extra" in str((await talk.hub.api("GET", "/status"))["notices"])

    await eventually(noticed)
    await talk.hub.api("PUT", "/settings", {"key": SETTING, "value": "en"})
    assert not await noticed()


def test_an_english_hub_does_not_import_hassil():
    code = "import sys, homeagent_edge.language.service; sys.exit('hassil' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
