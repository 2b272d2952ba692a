"""The reference pages' examples. Those that need a driver's fixtures are among its own tests."""

import asyncio
import json
import re
import shutil

from msgspec import structs

from device_drivers.gpio import backends
from homeagent_edge.host.discovery import Candidate
from homeagent_edge.sdk import Manifest, parse_json
from tests.device_drivers.gpio.wiring import Board
from tests.device_drivers.mqtt_discovery.conftest import state_of, subscribed
from tests.docs.pages import example, section
from tests.docs.shell import mosquitto_swaps
from tests.docs.test_chapters import part_of
from tests.support import ROOT, eventually
from tests.support.broker import broker  # noqa: F401
from tests.support.homes import SMALL_HOME
from tests.support.hub import Client
from tests.support.installed import Installed, install
from tests.support.model_server import ModelServer
from tests.support.packages import FileServer


async def test_the_built_in_and_the_profile(start_hub, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/plugins.json").write_text(example("plugins.md", '"disabled"'))
    exec(example("built-ins.md", "class Porch"), module := {})
    manifest = parse_json(example("built-ins.md", '"entry"'), Manifest)
    manifest = structs.replace(manifest, permissions=("*",))  # as for any built-in
    porch = Candidate(manifest, factory=module[manifest.entry.partition(":")[2]])
    hub = await start_hub(devices=SMALL_HOME, plugins=[porch])
    assert (await hub.tool("porch_welcome"))["result"]["status"] == "confirmed"
    assert hub.driver.sent == [("hall-light", {"brightness": 30})]
    settings = await hub.api("GET", "/settings")
    assert settings["settings"]["plugin.agent.kept_requests"] == 50
    assert settings["disabled_plugins"] == ["healthcheck"]


async def test_switching_a_plugin_off_and_what_one_contributes(start_hub, shell):
    hub = await start_hub()
    contributes = json.loads(example("plugins.md", '"configuration"'))
    await install(hub, "days", "main.lua", contributes=contributes)
    assert (await hub.api("GET", "/settings"))["settings"]["plugin.days.days"] == 3
    assert [it["id"] for it in (await hub.api("GET", "/plugins/ui"))["widgets"]] == ["today"]
    assert "days" in await shell(hub).run(example("plugins.md", "plugin list"))
    assert (await hub.api("GET", "/settings"))["disabled_plugins"] == ["mqtt"]


async def test_a_bundled_plugin_is_built_installed_and_removed(start_hub, shell, tmp_path):
    for name in ("weather", "tour"):
        folder, built = f"image/plugins/{name}", shutil.ignore_patterns("dist")
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=built)
    hub = await start_hub()
    terminal, weather = shell(hub), Installed(hub, "weather")
    await terminal.run(example("using-plugins.md", "hmapdev build"))
    await weather.until(running=True)
    await weather.rights(deny=["network"])
    await hub.api("POST", "/plugins/weather/disable")
    await terminal.run(example("using-plugins.md", "plugin grant"))
    await weather.until(running=True)
    assert (await weather.rights())["granted"] == ["devices.provide", "network"]
    assert "visit" in await terminal.run(example("using-plugins.md", "hmapdev debug"))

    await hub.api("DELETE", "/plugins/weather")
    bundle = shutil.copy(tmp_path / "image/plugins/weather/dist/weather_bundle.hmap", tmp_path)
    async with FileServer() as server:
        url = server.add("/weather_bundle.hmap", (tmp_path / bundle).read_bytes())
        terminal.swaps["https://example.org/weather_bundle.hmap"] = url
        await terminal.run(example("using-plugins.md", "plugin remove"))
    assert await hub.api("GET", "/plugins") == []


async def test_ask_and_the_socket(start_hub, shell):
    hub = await start_hub(devices=SMALL_HOME)
    request, printed = example("terminal.md", '"method"').encode().splitlines(keepends=True)
    reader, writer = await asyncio.open_unix_connection(hub.data_dir / "cli.sock")
    writer.write(request)
    assert part_of(json.loads(printed), json.loads(await reader.readline()))
    writer.close()
    assert (await shell(hub).run(example("terminal.md", "homeagent ask"))).endswith("\ndone\n")
    assert hub.driver.sent[-1] == ("kitchen-light", {"on": False})


async def test_adding_a_model_source(start_hub, shell):
    async with ModelServer() as model:
        hub = await start_hub()
        terminal = shell(hub, {"https://api.anthropic.com/v1": model.url})
        await terminal.run(example("models.md", "sources/cloud"))
        assert (await hub.chat("write me a poem"))["route"] == "model"
        assert "YOUR-API-KEY" in model.headers[0]["Authorization"]


async def test_adding_an_mcp_server(start_hub, shell, tmp_path):
    hub, pantry = await start_hub(), await start_hub(tmp_path / "pantry")
    swaps = {"http://nas.local:8000": pantry.url, "ITS-KEY": await pantry.add_user("hub", "guest")}
    server = json.loads(await shell(hub, swaps).run(example("api.md", "servers/pantry")))
    assert "mcp_pantry_device_set" in [tool["hub_name"] for tool in server["tools"]]


async def test_a_relay_and_mqtt_discovery_both_ways(start_hub, shell, broker, monkeypatch):  # noqa: F811
    board = Board()
    monkeypatch.setattr(backends, "open_pins", lambda sdk: ("mock", board))
    hub, heard = await start_hub(env=broker.env), await broker.peer("homeassistant/#")
    terminal = shell(hub, mosquitto_swaps(broker))
    await terminal.run(example("wiring.md", "curl"))
    assert (await hub.set("Porch Light", on=True))["status"] == "confirmed"
    await terminal.run(example("drivers.md", "plugin.mqtt_discovery.export"))
    await eventually(lambda: [it for it in heard.messages if b"Porch Light" in it.payload])

    announce, report = example("drivers.md", "mosquitto_pub").strip().rsplit("\n", 1)
    await terminal.run(announce)
    await hub.path("Pond")
    await subscribed(hub)
    await terminal.run(report)
    await state_of(hub, "Pond", temperature=11.5)


async def test_the_steps_by_which_a_rule_speaks_and_listens(start_hub):
    hub = await start_hub()
    steps = re.findall(r"`({.*?})`", section("speech.md", "Buttons and rules"))
    rule = {"when": {"at": "19:00"}, "then": [json.loads(step) for step in steps]}
    saved = await hub.api("POST", "/rules", rule)
    assert (len(saved["then"]), saved.get("problem") or None) == (2, None)
    offered = {tool["name"] for tool in (await hub.api("GET", "/tools"))["tools"]}
    assert {f"output_send__{step['channel']}" for step in rule["then"]} <= offered


async def test_a_backup_to_a_stick_and_back(start_hub, shell, tmp_path):
    hub = await start_hub()
    await hub.api("PUT", "/areas/Attic", {})
    await hub.stop()
    (stick := tmp_path / "stick").mkdir()
    swaps = {"/media/stick": str(stick), "BACKUP.": "*."}
    terminal = shell(hub, swaps, HOMEAGENT_BACKUP_PASSPHRASE="a long passphrase")
    *back_up, restore = example("upkeep.md", "backup --list").splitlines()
    assert "manual" in await terminal.run("\n".join(back_up))
    shutil.rmtree(hub.data_dir)
    await terminal.run(restore)
    await hub.start()
    assert [area["name"] for area in (await hub.api("GET", "/areas"))["areas"]] == ["Attic"]


async def test_making_an_update(shell, tmp_path):
    terminal = shell(Client(tmp_path / "data"), {"--source .": f"--source {ROOT}"})
    assert "ed25519:" in await terminal.run(example("upkeep.md", "homeagent bundle"))
    assert (tmp_path / "homeagent-0.2.0.haupdate").stat().st_size > 100_000


async def test_a_summary_of_the_demos_week(start_hub, shell):
    hub = await start_hub(demo=True)

    async def summary():
        return json.loads(await shell(hub).run(example("history.md", "curl"))).get("summary")

    week = await eventually(summary)
    assert week["minimum"]["value"] <= week["mean"] <= week["maximum"]["value"]


async def test_a_sensor_that_wakes_the_agent(start_hub):
    hub = await start_hub(devices=SMALL_HOME)
    hub.driver.link.report("office-sensor", {"temperature": 20})
    await hub.api("POST", "/watches", json.loads(example("history.md", '"instruction"')))
    hub.driver.link.report("office-sensor", {"temperature": 29})
    assert await eventually(lambda: hub.driver.sent) == [("heater", {"on": False})]
