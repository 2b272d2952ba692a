"""The chapters' examples, taken from the page and run as a reader would."""

import json
import re
import shlex
import sys

import aiohttp
import pytest

from homeagent_edge.hmapdev.testing import Bench
from tests.docs.pages import blocks, example
from tests.docs.shell import mosquitto_swaps
from tests.support import ROOT, eventually
from tests.support.broker import Broker, broker  # noqa: F401
from tests.support.homes import SMALL_HOME
from tests.support.hub import KEY, Client
from tests.support.installed import install
from tests.support.model_server import ModelServer
from tests.support.weights import with_models

CHATS = [block for block in blocks() if block.language == "chat"]


@pytest.mark.parametrize("block", CHATS, ids=lambda block: block.page)
async def test_the_demo_answers_as_printed(start_hub, block):
    hub = await start_hub(demo=True)
    await hub.path("Kitchen Light")
    lines = block.code.splitlines()
    for said, printed in zip(lines[::2], lines[1::2], strict=True):
        assert said.startswith("> ")
        reply = (await hub.chat(said[2:]))["response"]
        assert (reply[: len(printed) - 3] + "..." if printed.endswith("...") else reply) == printed


async def sign_in(output):
    """Follow the link that a hub has printed, and return who that makes us."""
    link = await eventually(lambda: re.search(r"(http\S+)/login\S+", output.read_text()))
    async with aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True)) as browser:
        await browser.get(link[0])
        return await (await browser.get(f"{link[1]}/api/v1/me")).json()


async def test_the_demo_and_the_terminal(shell, tmp_path):
    recipe = re.search(
        r"^demo:.*\n\t\$\(BIN\)/(.*) \$\(ARGS\)", (ROOT / "Makefile").read_text(), re.M
    )
    terminal = shell(Client(tmp_path / "data"))
    # Its recipe alone, since make would install into the environment that these tests run in.
    command = example("getting-started.md", "make demo").replace("make demo", recipe[1])
    assert (await sign_in(await terminal.start_hub(command)))["role"] == "owner"
    said = (await terminal.run(example("getting-started.md", "homeagent ask"))).splitlines()
    assert said[0] == "Turned on Kitchen Light."
    assert re.fullmatch(".*Kitchen Light.* are on.", said[1])


async def test_a_home_of_ones_own_and_its_doctor(shell, tmp_path):
    terminal = shell(Client(tmp_path / "data"))
    output = await terminal.start_hub(example("getting-started.md", "homeagent run"))
    assert (await sign_in(output))["role"] == "owner"
    # 1 is a finding, such as this machine's disk being nearly full.
    await terminal.run(example("getting-started.md", "homeagent doctor"), statuses=(0, 1))
    assert "database" in (tmp_path / "data/doctor.txt").read_text().lower()


async def test_a_broker_from_the_environment(shell, tmp_path):
    async with Broker(tmp_path / "broker", users={"user": "password"}) as guarded:
        hub = Client(tmp_path / "data")
        swaps = {"192.168.1.10:1883": f"127.0.0.1:{guarded.port}"}
        await shell(hub, swaps, HOMEAGENT_API_KEY=KEY).start_hub(example("devices.md", "MQTT_URL"))

        async def connected():
            return (await hub.api("GET", "/status"))["mqtt"]["connected"]

        await eventually(connected)


async def test_a_model_from_the_environment(shell, tmp_path):
    async with ModelServer() as model:
        hub, swaps = Client(tmp_path / "data"), {"http://localhost:11434/v1": model.url}
        await shell(hub, swaps, HOMEAGENT_API_KEY=KEY).start_hub(example("models.md", "LLM_URL"))
        assert (await hub.chat("write me a poem"))["route"] == "model"
        assert model.requests[0]["model"] == "qwen3:8b"


async def test_fetching_the_model_for_memory(shell, tmp_path):
    terminal = shell(Client(tmp_path / "data"), **with_models("embeddings"))
    assert "embeddings" in await terminal.run(example("memory.md", "models pull"))


async def test_the_pin(start_hub):
    hub = await start_hub(devices=SMALL_HOME)
    await hub.api("PUT", "/pin", {"pin": "482916"})
    guest = await hub.add_user("Visitor", "guest")
    await hub.chat(example("security.md", "with pin"), key=guest)
    assert hub.driver.sent == [("front-door", {"locked": False})]


def part_of(printed, real):
    if isinstance(printed, dict):
        return all(key in real and part_of(value, real[key]) for key, value in printed.items())
    if isinstance(printed, list):
        return len(printed) == len(real) and all(map(part_of, printed, real))
    return printed == real


async def test_the_api_from_a_first_key_to_an_openai_client(shell, tmp_path):
    terminal = shell(hub := Client(tmp_path / "data"))
    await terminal.start_hub(example("api.md", "openssl rand") + "printf %s $KEY > key")
    terminal.env["KEY"] = key = (tmp_path / "key").read_text()
    assert key != KEY

    async def kitchen_light():
        listed = json.loads(await terminal.run(example("api.md", "/set").splitlines()[0]))
        return next((it for it in listed["devices"] if it["name"] == "Kitchen Light"), None)

    terminal.env["ID"] = (await eventually(kitchen_light))["id"]
    reply = json.loads(await terminal.run(example("api.md", '{"message"')))
    assert part_of(json.loads(example("api.md", '"response"')), reply)

    _, events = await terminal.start(example("api.md", "curl -N"))
    await eventually(events.read_text)
    action = json.loads(await terminal.run(example("api.md", "/set").splitlines()[1]))
    assert (action["status"], action["set"]["brightness"]) == ("confirmed", 40)
    await eventually(lambda: "event: device_state" in events.read_text())

    await hub.chat("turn off the kitchen light", key=key)
    script = shlex.join([sys.executable, "-c", example("api.md", "import openai")])
    assert await terminal.run(script) == "Turned on Kitchen Light.\n"


async def test_a_sentence_over_mqtt(shell, start_hub, broker):  # noqa: F811
    hub = await start_hub(devices=SMALL_HOME, env=broker.env)
    status = await broker.peer("homeagent/status")
    await eventually(lambda: [it for it in status.messages if it.payload == b"online"])
    terminal = shell(hub, mosquitto_swaps(broker))
    subscribe, publish = example("api.md", "mosquitto_sub").splitlines()
    _, heard = await terminal.start(subscribe)

    async def answered():  # again, if the subscriber was not there yet
        await terminal.run(publish)
        return heard.read_text().endswith("\n")

    await eventually(answered)
    assert json.loads(heard.read_text())["actions"][0]["name"] == "Hall Light"


async def test_the_tool_that_keeps_a_tally(start_hub):
    hub = await start_hub()
    await install(hub, "tally", {"main.py": example("writing-plugins.md", "tally_add")})
    assert [await hub.tool("tally_add", amount=n) for n in (2, 3, 0)] == [
        {"result": 2},
        {"result": 5},
        {"error": "the amount must be at least 1"},
    ]


def test_the_lua_intent_and_its_setting(tmp_path):
    (tmp_path / "main.lua").write_text(example("writing-plugins.md", "intents.add"))
    (tmp_path / "plg.json").write_text(example("writing-plugins.md", '"entry"'))
    with Bench(tmp_path) as bench:
        bench.set("feeder", "Grandpa")
        # A loaded machine may skip a hook.
        assert any(
            bench.chat("Who feeds the cat?")["response"] == "Grandpa does." for _ in range(20)
        )
