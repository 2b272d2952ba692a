"""What the SDK offers beyond tools, through real children."""

import subprocess
import sys
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from homeagent_edge.contracts.installed import RUNNERS
from homeagent_edge.host.children import resolver
from homeagent_edge.host.cron import Schedule
from homeagent_edge.sdk import Clock, InvalidError
from tests.support import eventually, notices
from tests.support.homes import SMALL_HOME
from tests.support.installed import install
from tests.support.model_server import ModelServer, call

PIXEL = "data:image/png;base64,AAAA"
FORM = {
    "city": {"type": "string", "label": "City", "required": True, "section": "Place"},
    "days": {"type": "number", "default": 3, "minimum": 1, "maximum": 7},
    "metric": {"type": "boolean", "default": True},
    "key": {"secret": True, "placeholder": "From your account"},
    "unit": {"type": "select", "default": "c", "options": [{"value": "c", "label": "Celsius"}]},
    "show": {"type": "multiselect", "default": ["rain"], "options": ["rain", "wind"]},
}


async def change(hub, key, value):
    return (await hub.request("PUT", "/settings", {"key": key, "value": value}))[0]


async def test_a_plain_function_is_a_tool_under_middleware(hub):
    py = await install(hub, "py", "main.py")
    await py.run('''
        from typing import Annotated, Literal

        @sdk.tool(read_only=True)
        def add(a: int, b: Annotated[float, "The other"] = 1, mood: Literal["glad"] | None = None):
            """Add two numbers."""
            if a < 0:
                raise Error("a must not be negative")
            return a + b

        sdk.use(lambda name, args, rest: rest(args) if name != "add" else [name, rest(args)])
    ''')
    assert await hub.tool("add", a="2", stray=1) == {"result": ["add", 3]}
    assert await hub.tool("add", a=-1) == {"error": "a must not be negative"}
    for wrong, problem in [({}, "a is required"), ({"a": "x"}, "a must be integer")]:
        assert problem in (await hub.tool("add", **wrong))["error"]
    assert "must be one of" in (await hub.tool("add", a=1, mood="sad"))["error"]
    assert "The other" in str(await hub.api("GET", "/tools"))


async def test_hooks_by_name_and_ready_made_ones(hub):
    py = await install(hub, "py", "main.py", grant=["hooks.register"])
    await py.run("""
        for name in ("a_one", "a_two", "b"):
            sdk.register_tool(name, {}, lambda args: 1 / args.get("by", 1))
        sdk.hooks.deny("a_*", "not today")
        sdk.hooks.allow("a_two")
        sdk.hooks.log("b")
        stop = sdk.hooks.on("after_tool", lambda ctx: ctx["tool_results"][0].update(result=9), "b")
        for point in ("conversation_start", "conversation_end", "turn_end", "error"):
            sdk.hooks.on(point, lambda ctx, point=point: seen.append(point))
    """)
    assert [await hub.tool(name) for name in ("a_one", "a_two", "b")] == [
        {"error": "not today"},
        {"result": 1},
        {"result": 9},
    ]
    await py.run("stop()")
    assert "ZeroDivisionError" in (await hub.tool("b", by=0))["error"]
    await py.logs("b: ok")
    await hub.chat("hello")
    await hub.chat("hello")
    await eventually(lambda: py.run("out = len(seen) == 4"))
    hub.clock.advance(1800)
    await eventually(lambda: py.run("out = len(seen) == 5"))
    assert sorted(await py.run("out = seen")) == [
        "conversation_end",
        "conversation_start",
        "error",
        "turn_end",
        "turn_end",
    ]


async def test_topics_are_in_the_publishers_namespace(hub):
    py, lua = await install(hub, "py", "main.py"), await install(hub, "lua", "main.lua")
    await lua.run("""
        stop = sdk.events.subscribe("plugin.py.*", function(e)
          seen[#seen + 1] = e.type .. e.payload.n
        end)
    """)
    await py.run("sdk.events.publish('device_state', {'n': 1}); sdk.events.publish('b', {'n': 2})")
    await eventually(lambda: lua.run("return #seen == 2"))
    assert await lua.run("stop() return seen") == ["plugin.py.device_state1", "plugin.py.b2"]


async def test_cron_runs_jobs_for_children_and_built_ins(hub):
    lua, ran = await install(hub, "lua", "main.lua"), []
    await lua.run("sdk.cron.add('* * * * *', function() seen[1] = true end)")
    await hub.sdk.call("cron.add", schedule="@every 1m", fn=lambda: ran.append(1))
    assert "no schedule" in await lua.run("return select(2, sdk.cron.add('often', print))")
    hub.clock.advance(60)
    await eventually(lambda: lua.run("return seen[1]"))
    await eventually(lambda: ran)


def test_cron_fields():
    friday = datetime(2026, 12, 25, 7, 30, tzinfo=UTC)

    def matches(text, moment=friday):
        clock = Clock()
        clock.zone = moment.tzinfo
        return Schedule(text).next_after(clock, moment.timestamp() - 30) == moment.timestamp()

    for text in ("30 7 * * *", "*/15 6-8 * dec mon-fri", "30 7 1 * 5", "0,30 7 25 12 *"):
        assert matches(text), text
    for text in ("@daily", "30 7 * * 0,7", "*/20 * * * *", "30 7 24 * *", "30 7 */2 * sat"):
        assert not matches(text), text
    twice = datetime(2026, 10, 25, 2, 30, tzinfo=ZoneInfo("Europe/Paris"))
    assert [matches("30 2 * * *", twice.replace(fold=n)) for n in (0, 1)] == [True, False]
    for text in ("60 * * * *", "*/0 * * * *", "5-1 * * * *", "* * * *", "@every 0s", "x * * * *"):
        with pytest.raises(InvalidError):
            Schedule(text)


async def test_a_configuration_becomes_settings_whose_changes_arrive_merged(hub):
    py = await install(hub, "py", "main.py", contributes={"configuration": {"properties": FORM}})
    await py.run("sdk.settings.watch(seen.append)")
    meta = (await hub.api("GET", "/settings?prefix=plugin.py."))["meta"]
    assert meta["plugin.py.city"]["section"] == "Place"
    assert meta["plugin.py.unit"]["option_labels"] == {"c": "Celsius"}
    for key, wrong in [("days", 9), ("city", ""), ("unit", "k"), ("show", ["snow"])]:
        assert await change(hub, f"plugin.py.{key}", wrong) == 400
    assert await change(hub, "plugin.py.key", "a-secret-key") == 200
    [merged] = await eventually(lambda: py.run("out = seen"))
    assert merged == {
        "city": "",
        "days": 3,
        "metric": True,
        "key": "********",  # a tool's result is scrubbed on its way out
        "unit": "c",
        "show": ["rain"],
    }
    assert await py.run("out = [sdk.get_setting(k) for k in ('days', 'metric', 'no')]") == [
        "3",
        "true",
        None,
    ]
    assert await py.run("print(seen[0]['key']); out = len(seen[0]['key'])") == 12
    assert await eventually(py.log) == "********"


async def test_a_plugin_that_lacked_a_setting_starts_when_it_is_given(hub):
    code = "def start(sdk): assert sdk.get_setting('city'), 'set a city'"
    form = {"configuration": {"properties": FORM}}
    py = await install(hub, "py", {"main.py": code}, contributes=form)
    assert "set a city" in (await py.state())["reason"]
    await change(hub, "plugin.py.city", "Leeds")
    await py.until(running=True)


async def test_settings_last_until_the_plugin_is_forgotten_and_storage_beyond(hub):
    py, read = (
        await install(hub, "py", "main.py"),
        "out = [sdk.storage.get('a'), sdk.settings.all()]",
    )
    await py.run("sdk.storage.set('a', {'n': [1.5, False]}); sdk.set_setting('plugin.py.k', True)")
    assert "at most 1 MiB" in (await py.attempt("sdk.storage.set('b', 'x' * 2**21)"))["error"]
    await hub.restart()
    assert await py.run(read) == [{"n": [1.5, False]}, {"plugin.py.k": "true"}]
    await hub.sdk.services.get(RUNNERS).unload("py", forget=True)
    await hub.api("POST", "/plugins/reload")
    assert await py.run(read) == [{"n": [1.5, False]}, {}]


async def test_widgets_themes_and_language_packs_are_served_while_it_runs(hub):
    declared = {
        "widgets": [{"id": "a", "actions": [{"id": "go", "label": "Go"}]}],
        "themes": [{"id": "dusk", "colors": {"accent": "#f80"}}],
        "languages": [{"id": "nl", "strings": {"Home": "Thuis"}}],
    }
    lua = await install(hub, "lua", "main.lua", contributes=declared)
    await lua.run("""
        sdk.ui.widget({id = "b", priority = 5, content = "<b>", actions = {}})
        sdk.ui.overlay({id = "c"})
        sdk.ui.on_action(function(id, action) return id .. action .. sdk.session().user end)
    """)
    wrong = "sdk.ui.theme({id = 'x', colors = {accent = 'url(x)'}})"
    assert "not as expected" in await lua.run(f"return select(2, {wrong})")
    shown = await hub.api("GET", "/plugins/ui")
    assert {kind: [item["id"] for item in items] for kind, items in shown.items()} == {
        "widgets": ["b", "a"],
        "overlays": ["c"],
        "themes": ["dusk"],
        "languages": ["nl"],
    }
    assert await hub.api("POST", "/plugins/lua/actions/a/go") == {"result": "agoowner"}
    assert (await hub.request("POST", "/plugins/lua/actions/b/go"))[0] == 404
    await hub.api("POST", "/plugins/lua/disable")
    assert not any((await hub.api("GET", "/plugins/ui")).values())


async def test_channels_notices_and_devices(hub):
    said = hub.record("agent_output")
    lua = await install(hub, "lua", "main.lua", grant=["devices.provide"])
    await lua.run("""
        sdk.register_output_channel("pager", 1, "A pager", {}, function(m) seen = m end)
        sdk.notify("Bins tonight")
        local on = {name = "on", type = "boolean", settable = true}
        assert(sdk.devices.provide({{key = "p", name = "Pump", kind = "switch", properties = {on}}},
          function(key, changes) sdk.devices.report(key, changes) end))
    """)
    assert (await hub.chat("turn on the pump"))["actions"][0]["status"] == "confirmed"
    assert said[0].payload["content"] == "lua: Bins tonight"
    assert await hub.tool("output_send__pager", payload="hi") == {"result": "ok"}
    assert await lua.run("sdk.unregister_output_channel('pager') return seen") == {
        "payload": "hi",
        "type": "text",
    }
    assert "no tool" in (await hub.tool("output_send__pager", payload="hi"))["error"]


async def test_memory_calls_in_the_originals_shapes(hub):
    lua = await install(hub, "lua", "main.lua")
    assert await lua.run("""
        sdk.memory.commit({{subject = "Rex", relation = "is", object = "dog"}})
        sdk.doc.insert({id = "d", title = "Boiler", content = "The boiler is in the loft."})
        sdk.knowledge.add("wifi", "The router is under the stairs.")
        return {sdk.memory.recall("Rex").relations[1].target_name, sdk.doc.query("boiler")[1].id,
                sdk.knowledge.search("router")[1].name, sdk.memory.purge({subject = "Rex"}, true)}
    """) == ["dog", "d", "wifi", 1]


async def test_a_tools_images_reach_the_model(start_hub):
    async with ModelServer() as model:
        hub = await start_hub(env=model.env)
        py = await install(hub, "py", "main.py")
        await py.run(f"""
            block = {{"type": "image_url", "image_url": {{"url": "{PIXEL}"}}}}
            sdk.register_tool("snap", {{}}, lambda args: sdk.set_tool_blocks([block]) or "taken")
        """)
        model.script(call("snap"), "A cat.")
        await hub.chat("describe the view from my camera in a poem")
    assert PIXEL in str(model.requests[-1])


async def test_replaceable_kinds_are_chosen_by_name(start_hub):
    hub = await start_hub(devices=SMALL_HOME)
    py = await install(hub, "py", "main.py", grant=["providers"])
    assert (
        "devices.control" in (await py.attempt("sdk.providers.register('model', 'm', id)"))["error"]
    )
    await py.rights(grant=["devices.control", "memory.private"])
    await py.run("""
        sdk.providers.register("model", "m", lambda r: {"content": r["messages"][-1]["content"]})
        sdk.providers.register("memory", "m", lambda r: ["A recalled line."])
        sdk.providers.register("context", "m", lambda r: [line.upper() for line in r["recalled"]])
        sdk.providers.register("image", "m", lambda r: sdk.set_tool_blocks([{"text": r["prompt"]}]))
    """)
    assert (await hub.chat("write me a poem"))["route"] == "none"
    for key in ("model_provider", "image_provider", "plugin.memory.provider"):
        assert await change(hub, key, "m") == 200
    assert await change(hub, "plugin.memory.context_engine", "m") == 200
    assert "A RECALLED LINE." in (await hub.chat("write me a poem"))["response"]
    assert await hub.tool("image_generate", prompt="rain") == {
        "result": {"result": None, "attached": ["rain"]}
    }
    await hub.api("POST", "/plugins/py/disable")
    assert (await hub.chat("write me a poem"))["route"] == "none"
    assert "No plugin offers the model m" in await notices(hub)


async def test_plugin_management_is_three_calls(hub):
    py = await install(hub, "py", "main.py")
    await hub.api("POST", "/plugins/mqtt/disable")
    assert await py.run("""
        seen.append(1)
        out = ["py" in sdk.plugin_mgr.list_loaded(), sdk.plugin_mgr.is_disabled("mqtt")]
    """) == [True, True]
    assert "settings.cross" in (await py.attempt("sdk.plugin_mgr.reload_one('home')"))["error"]
    await py.attempt("sdk.plugin_mgr.reload_one('py')")

    async def restarted():
        return await py.attempt("out = seen") == {"result": []}

    await eventually(restarted)


async def test_an_entry_point_is_listed_without_import_and_runs_in_process(
    start_hub, tmp_path, monkeypatch
):
    files = {
        "porch-2.0.dist-info/METADATA": "Name: porch\nVersion: 2.0\n",
        "porch-2.0.dist-info/entry_points.txt": "[homeagent_edge.plugins]\nporch = porch_x:Porch\n",
        "porch_x/plugin.json": '{"name": "", "entry": "", "commands": {"porch": "porch_x:hello"}}',
        "porch_x/__init__.py": "import click\nfrom homeagent_edge.sdk import Plugin\n"
        "class Porch(Plugin): ...\nhello = click.command('porch')(lambda: print('hello'))\n",
    }
    for path, content in files.items():
        (file := tmp_path / "site" / path).parent.mkdir(exist_ok=True, parents=True)
        file.write_text(content)
    monkeypatch.syspath_prepend(tmp_path / "site")
    (tmp_path / "data").mkdir()
    (tmp_path / "data/plugins.json").write_text('{"disabled": ["porch"]}')
    hub = await start_hub()
    assert "porch" in str(await hub.api("GET", "/v1/plugins"))
    assert "porch_x" not in sys.modules
    await hub.api("POST", "/plugins/porch/enable")
    assert sys.modules.pop("porch_x")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    assert subprocess.check_output([sys.executable, "-m", "homeagent_edge", "porch"]) == b"hello\n"


async def test_the_originals_data_folder_and_criteria_are_understood(hub):
    py = await install(hub, "py", "main.py")
    for key in ("core.daemon.data_dir", "daemon.data_dir"):
        folder = await py.run(f"out = sdk.settings.get_core('{key}')")
        assert folder == str((hub.data_dir / "plugin_data/py").resolve())
    assert (await py.rights())["requested"] == []
    for pet in ("Old Rex", "Tom"):
        await py.run(
            f"sdk.memory.commit([dict(subject='{pet}', relation='eats', object='dry food')])"
        )
    purge = "out = sdk.memory.purge({{'{}_contains': '{}'}})".format
    asked = [("subject", "rex"), ("target", "fish"), ("target", "food")]
    assert [await py.run(purge(*one)) for one in asked] == [1, 0, 1]


async def test_a_sandbox_sees_a_resolver_file_that_was_replaced(hub, tmp_path, monkeypatch):
    monkeypatch.setattr(resolver, "SOURCE", source := tmp_path / "resolv.conf")
    source.write_text("# Nothing yet, as before DHCP has answered.\n")
    py = await install(hub, "py", "main.py", grant=["network"])
    (tmp_path / "new").write_text("nameserver 127.0.0.9\n")
    (tmp_path / "new").rename(source)

    async def seen():
        hub.clock.advance(5)
        return await py.run("out = open('/etc/resolv.conf').read()") == "nameserver 127.0.0.9\n"

    await eventually(seen)


async def test_a_plugin_has_the_whole_driver_link(hub):
    presses, changes = hub.record("device_action"), hub.record("device_state")
    lua = await install(hub, "lua", "main.lua", grant=["devices.provide"])
    refusal = await lua.run("""
        return select(2, sdk.devices.provide({{key = "p", name = "P", kind = "pump"}}, print))""")
    assert "pump is no kind" in refusal
    await lua.run("""
        assert(sdk.devices.provide({{key = "p", name = "Pump", kind = "switch"},
                                    {key = "b", name = "Bell", kind = "button"}},
          function(key) sdk.devices.fail(key, "it has run dry") end))
        sdk.devices.report("p", {on = false}, true)
        sdk.devices.press("b", "double")
    """)
    assert "it has run dry" in (await hub.chat("turn on the pump"))["response"]
    assert [event.payload["action"] for event in presses] == ["double"]
    assert [event.payload["live"] for event in changes] == [False]
    await lua.run('sdk.devices.set_offline("the well is flooded")')
    assert "the well is flooded" in (await hub.chat("turn on the pump"))["response"]
    await lua.run('sdk.devices.set_offline() sdk.devices.set_available("b", false)')
    assert [(await hub.device(name))["available"] for name in ("Pump", "Bell")] == [True, False]
    await lua.run('sdk.devices.remove("b")')
    assert "Bell" not in str(await hub.devices())


async def test_a_plugin_may_list_its_devices_again_and_again(hub):
    lua = await install(hub, "lua", "main.lua", grant=["devices.provide"])
    await lua.run("""
        for round = 1, 300 do
          assert(sdk.devices.provide({{key = "p", name = "Pump", kind = "switch"}},
            function(key) sdk.devices.fail(key, "round " .. round) end))
        end
    """)
    assert "round 300" in (await hub.chat("turn on the pump"))["response"]


async def test_a_plugin_hears_everything_that_a_remote_sends(hub):
    lua = await install(hub, "lua", "main.lua", grant=["devices.provide", "devices.read"])
    await lua.run("""
        heard = ""
        sdk.events.subscribe("device_raw_action", function(event)
          heard = heard .. event.payload.action .. " " end)
        assert(sdk.devices.provide({{key = "b", name = "Bell", kind = "button"}}, print))
        sdk.devices.press("b", "on_press")
        sdk.devices.press("b", "on_press_release")
    """)

    async def heard():
        return await lua.run("return heard") == "on_press on_press_release "

    await eventually(heard)
