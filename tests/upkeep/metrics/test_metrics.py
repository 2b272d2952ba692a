from prometheus_client.parser import text_string_to_metric_families

from tests.support import eventually
from tests.support.homes import SMALL_HOME
from tests.support.model_server import ModelServer, call


async def scrape(hub):
    families = text_string_to_metric_families(await hub.api("GET", "/metrics"))
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


async def test_prometheus_reads_turns_calls_actions_and_state(start_hub):
    name = 'The "big" \\ one'
    async with ModelServer() as model:
        hub = await start_hub(devices=SMALL_HOME, env=model.env)
        await hub.chat("turn on the heater")
        await hub.api("PATCH", await hub.path("Heater"), {"name": name})
        model.script(call("made_up"), "Oh.")
        await hub.chat("sing me a sea shanty")

    async def complete():
        figures = await scrape(hub)
        return ("homeagent_turns_total", "model") in figures and figures

    figures = await eventually(complete)
    assert figures["homeagent_turns_total", "local"] == 1
    assert figures["homeagent_tool_calls_total", "device_set", "ok"] == 1
    assert figures["homeagent_tool_calls_total", "unknown", "error"] == 1
    assert figures["homeagent_actions_total", "confirmed"] == 1
    assert figures["homeagent_device_state", "fake.heater", name, "Office", "on"] == 1
    assert figures["homeagent_plugin_running", "webui"] == 1
    assert figures[("process_cpu_seconds_total",)] > 0
    guest = await hub.add_user("visitor", "guest")
    assert (await hub.request("GET", "/metrics", key=guest))[0] == 403
