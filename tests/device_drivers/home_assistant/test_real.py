"""Against a real Home Assistant. Opt-in: see CONTRIBUTING.md."""

import asyncio

import pytest

from tests.device_drivers.home_assistant.real import RealHomeAssistant
from tests.device_drivers.home_assistant.steps import ROUTE, answer_on, connected, setting, shows
from tests.support import eventually, free_port

pytestmark = pytest.mark.timeout(900)


@pytest.fixture
async def real(tmp_path):
    real = RealHomeAssistant(tmp_path / "home-assistant")
    try:
        await real.start()
        yield real
    finally:
        await real.stop()


async def test_its_demo_home(real, start_hub):
    hub = await start_hub()
    status, reply = await hub.request("PUT", ROUTE, {"url": real.url, "token": "wrong"})
    assert status == 400 and "refused the access token" in reply["error"]
    await hub.api("PUT", ROUTE, {"url": real.url, "token": real.token})
    await connected(hub)
    await rooms_and_aliases(real, hub)
    await commands(real, hub)
    await alarm_panel(real, hub)
    await conversation(real, hub)
    await restart(real, hub)


async def done(hub, sentence):
    reply = await hub.chat(sentence)
    assert [action["status"] for action in reply["actions"]] == ["confirmed"], reply


async def rooms_and_aliases(real, hub):
    floor = (await real.ask("config/floor_registry/create", name="Upstairs"))["floor_id"]
    await real.ask("config/area_registry/create", name="Study", floor_id=floor, aliases=["Snug"])
    edit = {"entity_id": "light.bed_light", "aliases": ["Reading lamp"]}
    device = (await real.ask("config/entity_registry/update", **edit))["entity_entry"]["device_id"]
    await real.ask("config/device_registry/update", device_id=device, area_id="study")
    await eventually(lambda: hub.sdk.devices.find("Bed Light").area == "Study")
    study = {"name": "Study", "floor": "Upstairs", "aliases": ["Snug"]}
    assert study in (await hub.api("GET", "/areas"))["areas"]
    await done(hub, "set the reading lamp to 40%")
    await done(hub, "turn off the lights in the snug")
    assert (await hub.device("Owner"))["kind"] == "person"
    guarded = {device["name"] for device in await hub.devices() if device["guarded"]}
    assert {"Front Door", "Garage Door", "Security"} <= guarded


async def commands(real, hub):
    vacuum = "Demo vacuum 0 ground floor", "vacuum.demo_vacuum_0_ground_floor"
    walkman = "Walkman", "media_player.walkman"
    for name, entity_id, changes, expected in [
        (*walkman, {"playing": False}, {"state": "paused"}),
        (*walkman, {"playing": True, "volume": 30}, {"state": "playing", "volume_level": 0.3}),
        (*walkman, {"muted": True}, {"is_volume_muted": True}),
        (*walkman, {"next": True}, {"media_track": 2}),
        (*vacuum, {"activity": "cleaning"}, {"state": "cleaning"}),
        (*vacuum, {"activity": "returning"}, {"state": "returning"}),
        ("HeatPump", "climate.heatpump", {"target_temperature": 22}, {"temperature": 22}),
        ("HeatPump", "climate.heatpump", {"on": False}, {"state": "off"}),
        ("HeatPump", "climate.heatpump", {"on": True}, {"state": "heat"}),
        (
            "Ecobee",
            "climate.ecobee",
            {"target_low": 19},
            {"target_temp_low": 19, "target_temp_high": 24},
        ),
        ("Bed Light", "light.bed_light", {"color": "#ff0000"}, {"rgb_color": [255, 0, 0]}),
        ("Ceiling Fan", "fan.ceiling_fan", {"speed": 66}, {"percentage": 66}),
        ("Garage Door", "cover.garage_door", {"open": True}, {"state": "open"}),
        ("Humidifier", "humidifier.humidifier", {"target_humidity": 50}, {"humidity": 50}),
        ("Guest Mode", "input_boolean.guest_mode", {"on": True}, {"state": "on"}),
    ]:
        assert (await hub.set(name, **changes))["status"] == "confirmed", (name, changes)
        assert expected.items() <= (await real.state(entity_id)).items()
    await done(hub, "pause the walkman")
    assert (await hub.set("Decorative Lights", on=False))["status"] == "unconfirmed"  # only assumed
    assert (await hub.set("Poorly Installed Door", locked=True))["detail"] == "it is jammed"


async def alarm_panel(real, hub):
    assert "store in Settings" in (await hub.set("Security", armed="away"))["detail"]
    [key] = (await hub.api("GET", "/settings?prefix=plugin.home_assistant.code_"))["meta"]
    await setting(hub, key.rpartition(".")[2], "1234")
    assert (await hub.set("Security", armed="away"))["started"]
    await shows(hub, "Security", armed="away", countdown=False)
    [action] = (await hub.chat("disarm the alarm"))["actions"]
    assert (await real.state("alarm_control_panel.security"))["state"] == "armed_away"
    await hub.api("POST", f"/approvals/{action['approval']}", {"approve": True})
    assert (await real.state("alarm_control_panel.security"))["state"] == "disarmed"


async def conversation(real, hub):
    await answer_on(hub, port := free_port())
    flows = "/api/config/config_entries/flow"
    flow = await real.rest(flows, json={"handler": "wyoming"})
    added = await real.rest(f"{flows}/{flow['flow_id']}", json={"host": "127.0.0.1", "port": port})
    assert added["title"] == "HomeAgent Edge"

    async def agent():
        ids = (state["entity_id"] for state in await real.rest("/api/states"))
        return next((one for one in ids if one.startswith("conversation.homeagent")), None)

    text = "turn on the reading lamp and turn off the kitchen lights"
    asked = {"text": text, "language": "en", "agent_id": await eventually(agent)}
    reply = await real.rest("/api/conversation/process", json=asked)
    assert "Bed Light" in reply["response"]["speech"]["plain"]["speech"]
    assert (await real.state("light.bed_light"))["state"] == "on"
    assert (await real.state("light.kitchen_lights"))["state"] == "off"
    asked |= {"text": "undo that", "conversation_id": reply["conversation_id"]}
    await real.rest("/api/conversation/process", json=asked)
    assert (await real.state("light.kitchen_lights"))["state"] == "on"


async def restart(real, hub):
    """The demo comes back with its kitchen lights on, which must not count as switching them."""
    await hub.set("Kitchen Lights", on=False)
    lights, fan = (hub.sdk.devices.find(name).id for name in ("Kitchen Lights", "Living Room Fan"))
    when = {"device": lights, "property": "on", "equals": True}
    rule = {"name": "Air", "when": when, "then": [{"device": fan, "set": {"on": True}}]}
    await hub.api("POST", "/rules", rule)
    before, actions = {device["id"] for device in await hub.devices()}, hub.record("action")
    await real.stop()
    await connected(hub, False)
    await real.start()
    await connected(hub)
    await shows(hub, "Kitchen Lights", on=True)
    await asyncio.sleep(2)
    assert not actions
    assert {device["id"] for device in await hub.devices()} == before
    for service in ("turn_off", "turn_on"):
        await real.rest(
            f"/api/services/light/{service}", json={"entity_id": "light.kitchen_lights"}
        )
    await shows(hub, "Living Room Fan", on=True)
