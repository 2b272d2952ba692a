"""What fuzzing has found. `test_limits` and `test_edited_files` hold the rest.

The long texts here would take a quadratic pattern hours, so that a relapse meets the time limit.
"""

import contextlib
import gzip
import tarfile

import pytest

from homeagent_edge.agent import claim_check
from homeagent_edge.channels.voice import spoken_pin
from homeagent_edge.memory import statement_framing, text_matching
from homeagent_edge.sdk import InvalidError, Kind, Property, parse_json
from homeagent_edge.sdk.testing import fake_device
from homeagent_edge.upkeep.backup import archive
from tests.fuzz.archives import database, tarred
from tests.fuzz.dice import Dice, encoded
from tests.fuzz.peers import RESULTS, SCHEMA, McpServer
from tests.fuzz.programs import BATTERY, OFF
from tests.fuzz.services import Mpd, Telegram
from tests.skills.rules.parts import HOME, PRESS
from tests.support import eventually
from tests.support.broker import broker, peer  # noqa: F401
from tests.support.model_server import ModelServer

MANY = 500_000


async def test_a_model_that_goes_round_in_circles_does_not_hold_the_hub(start_hub):
    async with ModelServer() as model:
        hub = await start_hub(env=model.env)
        model.script(text := "Hm. Well" + "." * 20_000)
        assert (await hub.chat("tell me a story"))["response"].startswith(text[:1000])


def test_an_endless_sentence_is_read_once():
    assert claim_check.sentences("!" * MANY + "a. B") == ["!" * MANY + "a. ", "B"]
    draft = claim_check.CheckedDraft(
        claim_check.ClaimChecker(lambda _: False, question=False, command=False)
    )
    assert "".join(map(draft.add, "Hm. " + "a" * MANY)) == "Hm. "


def test_a_run_of_one_character_is_read_once():
    assert text_matching.Traces([text_matching.phrase("shed")]).held_by("\\" * MANY + " a\\nshed")
    assert statement_framing.unwanted("forget a" + "?" * MANY + "b!") == (
        "a" + "?" * MANY + "b",
        False,
    )
    assert not statement_framing.told("remember " + "(" * MANY).private
    request = "open" + "." * MANY + "the door"
    assert spoken_pin.split_pin(f"{request} with pin 1234", expected=True) == (request, "1234")
    assert spoken_pin.split_pin(f"{request} with 1234", expected=True) == (request, "1234")


def test_the_limit_on_values_is_exact_and_spares_text():
    assert len(parse_json("[" + "0," * 499_999 + "0]", list)) == 500_000
    assert parse_json('["' + '[,\\"' * MANY + '"]', list) == ['[,"' * MANY]
    with pytest.raises(InvalidError, match="more than 500,000 values"):
        parse_json("[" + "0," * 500_000 + "0]", list)


async def test_a_step_too_fine_to_count_in_is_passed_over(start_hub):
    level = Property("level", "number", settable=True, minimum=0, maximum=100, step=5e-324)
    hub = await start_hub(devices=[fake_device("Dial", Kind.SWITCH, None, level)])
    await hub.set("Dial", level=50)
    assert hub.driver.sent == [("dial", {"level": 50})]


@pytest.mark.parametrize(("closed", "opened", "position"), [(0, 5e-324, 100), (-1e308, 1e308, 50)])
async def test_an_announced_range_may_be_absurd(start_hub, peer, broker, closed, opened, position):  # noqa: F811
    hub = await start_hub(env=broker.env)
    await peer.hub_online()
    cover = {"name": "Blind", "pos_t": "at", "set_pos_t": "to", "cmd_t": "do"}
    peer.publish("at", "7", retain=True)
    peer.publish("homeassistant/cover/a/config", cover | {"pos_clsd": closed, "pos_open": opened})
    blind = lambda: [one.state.get("position") for one in hub.sdk.devices.all()]  # noqa: E731
    await eventually(lambda: blind() == [position])


@pytest.mark.parametrize(
    ("content", "headers", "cause"),
    [
        (database("('agent', 1)", "a, b"), {}, "not a hub's"),
        (database("('agent', NULL)"), {}, "not a hub's"),
        (database("(CAST(x'ff' AS TEXT), 1)"), {}, "not a hub's"),
        (database()[:47] + b"\x09" + database()[48:], {}, "missing or damaged"),
        (database(), {"path": "data/" + "a" * 300}, "unusable name"),
        (database(), {"path": "data/" + "a/" * 1500 + "a"}, "unusable name"),
        (database(), {"GNU.sparse.map": "0,0", "GNU.sparse.size": "9999999"}, "not a file"),
    ],
    ids=range(7),
)
def test_a_misshapen_backup_is_named_as_such(tmp_path, content, headers, cause):
    (member := tarfile.TarInfo("data/a")).pax_headers = headers
    others = [(member, b"")]
    (tmp_path / "backup").write_bytes(gzip.compress(tarred(b'{"format": 1}', content, others)))
    with pytest.raises(InvalidError, match=cause):
        archive.unpack(tmp_path / "backup", tmp_path / "new")


async def test_an_import_names_the_line_that_is_not_text_and_takes_nothing(start_hub):
    hub = await start_hub()
    good = (
        b'{"type": "homeagent-memory", "format": 1}\r{"type": "alias", "key": "a", "name": "b"}\r'
    )
    for data, cause in [
        (good + b'{"type": "alias", "key": "\xe9"}', "line 3 is not UTF-8 text (byte 0xe9"),
        (good.decode().encode("utf-16")[:-1], "cut short"),
    ]:
        status, reply = await hub.request("POST", "/memory/import", data)
        assert (status, cause in reply["error"]) == (400, True), reply
    assert len((await hub.api("GET", "/memory/export")).splitlines()) == 1
    assert await hub.api("POST", "/memory/import", good) == {"imported": 1}


@pytest.mark.parametrize("odd", [{}, {"required": 1, "properties": [1]}, {"required": [[]]}])
async def test_the_schema_of_an_mcp_server_is_not_run_in_the_hub(tmp_path, odd):
    async with contextlib.AsyncExitStack() as stack:
        await (target := McpServer(tmp_path, stack, Dice(0))).start()
        listed = {"tools": [{"name": "t", "inputSchema": SCHEMA | odd}]}
        assert await target.feed((RESULTS | {"tools/list": listed}, False))


async def test_the_speaker_outlives_a_status_that_is_not_mpds(tmp_path):
    async with contextlib.AsyncExitStack() as stack:
        await (target := Mpd(tmp_path, stack, Dice(0))).start()
        await target.feed(({"status": "volume: loud\nstate: play\n"}, {"volume": 50}))
        await target.check()


async def test_telegram_is_still_heard_and_reached_after_odd_replies(tmp_path):
    endless = {"Date": f"Fri, {2**64} Dec 9999 23:59:59 GMT"}
    async with contextlib.AsyncExitStack() as stack:
        await (target := Telegram(tmp_path, stack, Dice(0))).start()
        for method, status, reply, headers in [
            ("getUpdates", 200, {"ok": True, "result": 0}, {}),
            ("getUpdates", 200, {"ok": True, "result": []}, endless),
            ("sendMessage", 200, {"ok": True, "result": {}}, {"Date": "yesterday"}),
            ("sendMessage", 200, {"ok": True}, {}),
            ("sendMessage", 429, {"ok": False, "parameters": {"retry_after": "5"}}, {}),
        ]:
            await target.feed((method, (status, encoded(reply), headers)))
        await target.check()


async def test_a_rule_with_a_number_too_large_to_reckon_with_is_refused(start_hub):
    hub, huge, lamp = await start_hub(devices=HOME), 10**400, {"device": "Hall Light"}
    for when, step in [
        (PRESS, lamp | {"adjust": {"brightness": huge}}),
        (PRESS, lamp | {"set_from": {"brightness": BATTERY | {"plus": -huge}}}),
        (BATTERY | {"above": huge}, OFF),
    ]:
        status, reply = await hub.request("POST", "/rules", {"when": when, "then": [step]})
        assert (status, "too large" in reply["error"]) == (400, True), reply
