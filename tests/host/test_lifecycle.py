import asyncio
import subprocess
import sys
from functools import partial

import pytest

from homeagent_edge.contracts.kernel import AUTH, STORE
from homeagent_edge.demo.seed_rooms import ARRANGED
from homeagent_edge.demo.seed_rules import FORMED
from homeagent_edge.sdk import DeniedError, Message, Setting, Stage, Tool
from tests.support import eventually
from tests.support.homes import SMALL_HOME
from tests.support.hub import plugin


async def states(hub):
    return {item["name"]: item for item in (await hub.api("GET", "/v1/plugins"))["plugins"]}


def chain(log):
    """top needs middle, which needs bottom. They are given in the wrong order."""

    def link(name, *requires):
        async def start(sdk):
            log.append(f"+{name}")

        async def stop():
            log.append(f"-{name}")

        return plugin(name, start, stop=stop, requires=requires, provides=(name,))

    return [link("top", "middle"), link("middle", "bottom"), link("bottom")]


async def test_plugins_start_in_dependency_order_and_stop_in_reverse(start_hub):
    log = []
    hub = await start_hub(plugins=chain(log))
    assert list(await states(hub))[-3:] == ["bottom", "middle", "top"]
    await hub.stop()
    assert log == ["+bottom", "+middle", "+top", "-top", "-middle", "-bottom"]


async def test_disabling_takes_dependents_along_and_is_remembered(start_hub):
    log = []
    hub = await start_hub(plugins=chain(log))
    assert await hub.api("POST", "/plugins/middle/disable") == {"status": "disabled"}
    assert log[3:] == ["-top", "-middle"]
    await hub.restart()
    now = await states(hub)
    assert now["middle"]["reason"].startswith("disabled by owner at 20")
    assert (now["top"]["reason"], now["top"]["failed"]) == (
        "needs middle, which is disabled",
        False,
    )
    [entry] = (await hub.api("GET", "/plugins/disabled"))["disabled"]
    assert (entry["name"], entry["disabled_by"]) == ("middle", "owner")
    await hub.api("POST", "/plugins/middle/enable")
    assert log[-2:] == ["+middle", "+top"]


async def test_wrong_names_are_refused(start_hub):
    hub = await start_hub()
    for name, status in [("nothing", 404), ("audit", 409), ("a..b", 400), ("a%20b", 400)]:
        assert (await hub.request("POST", f"/plugins/{name}/disable"))[0] == status


async def nothing(*arguments):
    return None


async def raises(sdk):
    raise RuntimeError("no such port")


async def exits(sdk):
    sys.exit(3)


async def hangs(sdk):
    asyncio.get_running_loop().call_soon(sdk.clock.advance, 21)
    await asyncio.Event().wait()


async def cancels(sdk):
    raise asyncio.CancelledError


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (raises, "no such port"),
        (exits, "tried to exit"),
        (hangs, "took more than 20 s"),
        (cancels, "cancelled"),
    ],
)
async def test_one_that_fails_is_reported_with_its_dependents(start_hub, fault, reason):
    async def start(sdk):
        sdk.tools.add(Tool("half_made", "", nothing))
        await fault(sdk)

    plugins = [plugin("bad", start, provides=("bad",)), plugin("user", requires=("bad",))]
    hub = await start_hub(devices=SMALL_HOME, plugins=[*plugins, plugin("other")])
    now = await states(hub)
    assert reason in now["bad"]["reason"]
    assert now["user"]["reason"] == "needs bad, which could not start"
    assert [now[name]["enabled"] for name in ("bad", "user", "other")] == [False, False, True]
    assert now["bad"]["tools"] == []
    assert "The plugin user is off" in str((await hub.api("GET", "/status"))["notices"])
    assert (await hub.set("Heater", on=True))["status"] == "confirmed"


async def test_one_that_was_only_slow_is_started_again_with_more_time(start_hub):
    async def slow(sdk):
        asyncio.get_running_loop().call_soon(sdk.clock.advance, 21)
        await sdk.clock.sleep(30)

    plugins = [plugin("slow", slow, provides=("slow",)), plugin("user", requires=("slow",))]
    hub = await start_hub(plugins=plugins)
    assert "started again after 5 s" in (await states(hub))["slow"]["reason"]
    hub.clock.advance(5)

    async def running(name):
        return (await states(hub))[name]["enabled"]

    await eventually(lambda: running("slow"))
    hub.clock.advance(10)
    await eventually(lambda: running("user"))
    assert "is off" not in str((await hub.api("GET", "/status"))["notices"])


async def test_one_that_always_hangs_is_given_up(start_hub):
    async def start(sdk):
        asyncio.get_running_loop().call_soon(sdk.clock.advance, 161)
        await asyncio.Event().wait()

    hub = await start_hub(plugins=[plugin("stuck", start)])

    async def ends_with(words):
        return str((await states(hub))["stuck"]["reason"]).endswith(words)

    for wait in (5, 60, 600):
        await eventually(partial(ends_with, f"after {wait} s"))
        hub.clock.advance(wait)
    await eventually(partial(ends_with, "it took more than 160 s"))


async def test_reload_tries_a_failed_plugin_again(start_hub):
    faults = [raises, nothing]
    hub = await start_hub(plugins=[plugin("flaky", lambda sdk: faults.pop(0)(sdk))])
    await hub.api("POST", "/plugins/reload")
    assert (await states(hub))["flaky"]["enabled"]
    assert "flaky" not in str((await hub.api("GET", "/status"))["notices"])


async def test_cycles_missing_services_and_hidden_plugins_are_loud(start_hub):
    hub = await start_hub(
        plugins=[
            plugin("hen", requires=("egg",), provides=("hen",)),
            plugin("egg", requires=("hen",), provides=("egg",)),
            plugin("lonely", requires=("friend",)),
            plugin("webui"),
        ]
    )
    now = await states(hub)
    assert "cycle" in now["hen"]["reason"]
    assert not now["egg"]["enabled"]
    assert now["lonely"]["reason"] == "needs friend, which no plugin provides"
    assert "webui is hidden" in (await hub.api("GET", "/v1/plugins"))["warnings"][0]


async def test_stopping_a_plugin_takes_back_all_that_it_held(start_hub):
    held = {}

    async def start(sdk):
        sdk.tools.add(Tool("busy_tool", "", nothing))
        sdk.stages.add(Stage.ON_INPUT, lambda context: setattr(context, "response", "mine"))
        sdk.routes.add("GET", "/api/v1/busy/things", nothing)
        sdk.settings.define(Setting("size", 1, "Size"))
        sdk.status.warn("trouble", "busy trouble")
        held.update(sdk=sdk, task=sdk.spawn(asyncio.Event().wait()))

    async def stop():
        raise RuntimeError("even this does not get in the way")

    hub = await start_hub(plugins=[plugin("busy", start, stop=stop, routes=("/api/v1/busy",))])
    busy = (await states(hub))["busy"]
    assert (busy["tools"], busy["hooks"]) == (["busy_tool"], ["on_input"])
    await hub.api("POST", "/plugins/busy/disable")

    assert held["task"].cancelled()
    assert (await hub.chat("hello"))["response"] != "mine"
    assert "no tool called" in (await hub.tool("busy_tool"))["error"]
    status, reply = await hub.request("GET", "/busy/things")
    assert (status, reply["error"].startswith("not configured")) == (503, True)
    assert (await hub.api("GET", "/settings?prefix=plugin.busy"))["settings"] == {}
    assert "busy trouble" not in str(await hub.api("GET", "/status"))
    with pytest.raises(DeniedError, match="has stopped"):
        held["sdk"].tools.add(Tool("late", "", nothing))


async def test_every_built_in_can_be_switched_off_and_on_again(start_hub, caplog):
    hub = await start_hub(demo=True)

    async def furnished():
        """The demo's first set-up uses the other plugins, and rightly complains if one goes."""
        query = "SELECT key FROM plugin_values WHERE plugin = 'demo'"
        done = {key for (key,) in await hub.sdk.services.get(STORE).query(query)}
        return {ARRANGED, FORMED} <= done and sum(key.startswith("wired/") for key in done) == 3

    await eventually(furnished)
    before = await states(hub)
    assert all(state["enabled"] for state in before.values())
    for name in before.keys() - {"webui"}:
        await hub.api("POST", f"/plugins/{name}/disable")
        await hub.api("POST", f"/plugins/{name}/enable")
    assert {
        name: (s["enabled"], sorted(s["tools"])) for name, s in (await states(hub)).items()
    } == {name: (True, sorted(s["tools"])) for name, s in before.items()}
    assert [r.getMessage() for r in caplog.records if r.levelname == "ERROR"] == []


async def test_a_plugin_reaches_only_what_it_was_granted(start_hub):
    held = []

    async def start(sdk):
        held.append(sdk)

    granted = ("input", "input.wait", "bus.write", "tools.call")
    hub = await start_hub(devices=SMALL_HOME, plugins=[plugin("meek", start, permissions=granted)])
    [sdk] = held
    owner = hub.sdk.services.get(AUTH).owner()
    for permission, attempt in {
        "tools.register": lambda: sdk.tools.add(Tool("t", "", nothing)),
        "hooks.register": lambda: sdk.stages.add(Stage.ON_INPUT, print),
        "devices.read": sdk.devices.all,
        "devices.control": lambda: sdk.devices.set("fake.heater", {"on": True}),
        "devices.provide": lambda: sdk.devices.add_driver(hub.driver),
        "storage": lambda: sdk.storage.set("k", 1),
        "bus.read": lambda: sdk.events.subscribe("*", print),
        "bus.kernel": lambda: sdk.events.publish("device_state", {}),
        "routes": lambda: sdk.routes.add("GET", "/api/v1/x", nothing),
        "input.relay": lambda: sdk.input.ask(Message("hello", "meek", actor=owner)),
    }.items():
        with pytest.raises(DeniedError, match=f"lacks the permission {permission}"):
            await attempt()

    own = hub.record("plugin.meek.news")
    sdk.events.publish("plugin.meek.news", {})
    await eventually(lambda: own)
    reply = await sdk.input.ask(Message("turn on the heater", "meek"))
    result = await sdk.tools.call("device_set", {"device": "Heater", "on": True})
    assert "may not change devices" in reply.response
    assert (result.success, hub.driver.sent) == (False, [])


async def test_storage_is_typed_durable_and_each_plugins_own(start_hub):
    held = []

    async def start(sdk):
        held.append(sdk)

    hub = await start_hub(plugins=[plugin("other", start)])
    await hub.sdk.storage.set("a/1", {"n": 1})
    await hub.sdk.storage.set("a%", {"n": 2})
    await hub.restart()
    assert await hub.sdk.storage.items(dict[str, int], "a/") == {"a/1": {"n": 1}}
    assert await held[-1].storage.get("a/1", dict) is None
    await hub.sdk.storage.delete("a/1")
    assert await hub.sdk.storage.get("a/1", dict) is None


def test_rules_and_drivers_need_not_wait_for_aiohttp():
    code = """
import sys
import homeagent_edge.app
from homeagent_edge.host.discovery import built_ins, load
for manifest in (one.manifest for one in built_ins()):
    if not (manifest.slow_imports or manifest.demo_only):
        load(manifest.entry)
        assert "aiohttp" not in sys.modules, manifest.name
"""
    subprocess.run([sys.executable, "-c", code], check=True)


async def test_one_whose_slow_import_fails_is_reported(start_hub):
    plugins = [plugin("bad", slow_imports=("no_such_library",)), plugin("other")]
    hub = await start_hub(plugins=plugins)
    now = await states(hub)
    assert "No module named 'no_such_library'" in now["bad"]["reason"]
    assert now["other"]["enabled"]
    assert "The plugin bad is off" in str((await hub.api("GET", "/status"))["notices"])


async def test_a_task_that_begins_while_its_plugin_stops_is_ended_too(start_hub):
    async def start(sdk):
        async def hand_over():
            try:
                await asyncio.Event().wait()
            finally:
                late.append(sdk.spawn(asyncio.Event().wait()))

        sdk.spawn(hand_over())

    late = []
    hub = await start_hub(plugins=[plugin("lingering", start)])
    await hub.api("POST", "/plugins/lingering/disable")
    assert [task.cancelled() for task in late] == [True]
