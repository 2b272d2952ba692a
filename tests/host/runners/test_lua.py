from tests.support import eventually
from tests.support.installed import CONSOLE, install


async def test_it_has_no_files_programs_or_python_objects(hub):
    (hub.data_dir / "plugins").mkdir(exist_ok=True)
    (hub.data_dir / "plugins/outside.lua").write_text("return 1")
    files = {"main.lua": CONSOLE["main.lua"], "lib/a.lua": "return 'a'", "b.lua": "return 'b'"}
    lua = await install(hub, "lua", files)
    for name in "io python debug dofile loadfile newproxy os.execute os.getenv string.dump".split():
        assert await lua.run(f"return type({name})") == "nil", name
    assert await lua.run("return {_VERSION, os.date('!%Y', 0), type(os.time() + os.clock())}") == [
        "Lua 5.1",
        "1970",
        "number",
    ]
    assert await lua.run("return require('lib.a') .. require('thirdpart.b')") == "ab"
    for name in ("io", "../outside", str(hub.data_dir / "plugins/outside")):
        assert "not found" in (await lua.attempt(f"require('{name}')"))["error"]
    assert "only source" in await lua.run(r"return select(2, loadstring('\27Lua'))")
    kinds = await lua.run("""
        local cancel = sdk.events.subscribe("x", print)
        return {type(sdk.log), type(cancel), type(select(2, pcall(sdk.register_tool, 1, 2, 3))),
                type(getfenv(sdk.log).io), type(getfenv(0).io)}
    """)
    assert kinds == ["function", "function", "string", "nil", "nil"]


async def test_values_convert_as_in_the_original(hub):
    lua = await install(hub, "lua", "main.lua", grant=["tools.call"])
    assert await lua.run("return {a = {}, b = {1, nil, 3}, c = print, d = 2.0, e = 0/0}") == {
        "a": {},
        "b": [1, 3],
        "c": None,
        "d": 2,
        "e": None,
    }
    assert await lua.run("return 'first', 'second'") == "first"
    assert await lua.run(r"return 'a\255b'") == "a\ufffdb"
    assert await lua.run("return sdk.json.encode({a = {}, n = 3})") in (
        '{"a":[],"n":3}',
        '{"n":3,"a":[]}',
    )
    assert await lua.run(r"""return sdk.json.decode('"\\u00e9"')""") == "é"
    assert await lua.run("return sdk.json.decode(('9'):rep(400)) == math.huge") is True
    assert await lua.run("return select('#', sdk.json.decode('{'), sdk.get_setting('x'))") == 2
    assert await lua.run("return select(2, sdk.inject_input_sync('a', 'b', 'c'))") == (
        "inject_input_sync is not supported in Lua"
    )
    assert "nested" in (await lua.attempt("local t = {} t.t = t return t"))["error"]
    assert (await lua.attempt("error('no 门', 0)"))["error"] == "no 门"
    assert "own tool" in await lua.run("return select(2, sdk.tools.call('lua_run'))")
    duplicate = await lua.attempt("sdk.register_tool('lua_run', {}, print)")
    assert "already has a tool" in duplicate["error"]
    assert await lua.run("return 'still the first'") == "still the first"


async def test_what_the_originals_engine_forgives(hub):
    lua = await install(hub, "lua", "main.lua")
    assert await lua.run("""
        local named = setmetatable({}, {__tostring = function() return "it" end})
        return {("%s %d%% %-5s|%s %.1f"):format(nil, 5, true, named, 2), tostring(1700000000123456),
                tostring(-2^53), tostring(0.5), tostring(1e300), tostring(1/0)}
    """) == ["nil 5% true |it 2.0", "1700000000123456", "-9007199254740992", "0.5", "1e+300", "inf"]
    assert await lua.run("sdk.set_setting(7, 8) return sdk.get_setting(7)") == "8"
    await lua.run("sdk.inject_text('s', 'c', {})")
    await lua.logs("sdk.inject_text failed: text in io.injectText is not as expected")

    await lua.run("""
        local row = {type = "object", properties = {enum = {}}, required = {}}
        local properties = {rows = {type = "array", items = row}, kind = {enum = {}}}
        sdk.register_tool("lua_rows", {parameters = {properties = properties}}, print)
    """)
    tools = {tool["name"]: tool for tool in (await hub.api("GET", "/tools"))["tools"]}
    assert tools["lua_rows"]["parameters"]["properties"] == {
        "rows": {"type": "array", "items": {"type": "object", "properties": {"enum": {}}}},
        "kind": {},
    }


async def test_a_plugin_in_the_originals_style_runs_unchanged(hub):
    main = """
        sdk.log("info", "loading")
        assert(sdk.get_setting("greeting") == nil)
        sdk.inject_text("early", "early", "never sent")
        sdk.register_stage("on_input", function(ctx) ctx.response = "first" end)
        sdk.register_stage("on_input", function(ctx)
          assert(ctx.tool_calls == nil and ctx.response == nil and ctx.group_id == "")
          if ctx.raw_message == "ping" then ctx.response = ctx.user_id .. " " .. ctx.phase end
        end)
        sdk.register_tool("old_greet", {
          parameters = {type = "object", properties = {}, required = {}},
          cleaner = function(text) return text:upper() end,
        }, function(args) return {content = sdk.get_setting("count") .. args.word} end)
        local plugin = {}
        function plugin.start(s)
          s.settings.register_def({key = "count", default = 30, type = "int", options = {}})
          s.register_stage("before_toolcall", function(ctx)
            ctx.tool_calls[1].arguments.word = "!"
          end, "own_tools")
        end
        function plugin.stop() print("bye", 1) end
        return plugin
    """
    heard = hub.record("raw_input")
    old = await install(
        hub,
        "old",
        {"main.lua": "\ufeff" + main.strip().replace("\n", "\r\n")},
        grant=["hooks.register"],
    )
    assert await hub.tool("old_greet") == {"result": {"content": "30!"}}
    assert (await hub.chat("ping"))["response"] == "webui on_input"
    assert (await hub.chat("turn on the heater"))["actions"][0]["status"] == "confirmed"
    assert [event.payload["content"] for event in heard] == ["ping", "turn on the heater"]
    await hub.api("POST", "/plugins/old/disable")
    idle = "sdk.{} does nothing at the top level: call it from start".format
    lines = ["loading", idle("get_setting"), idle("inject_text"), "bye\t1"]
    assert (await old.logs(ending := "\n".join(lines))).endswith(ending)


async def test_what_stops_a_load_is_named(hub):
    for name, code, cause in [
        ("a", "for i = 1, 2 do\n goto continue\n ::continue::\nend", "main.lua:2: goto and labels"),
        ("b", "-- goto nothing\nlocal = 1", "main.lua:2: '<name>' expected"),
        ("c", "return {start = function() error('no key') end}", "main.lua:1: no key"),
    ]:
        state = await (await install(hub, name, {"main.lua": code})).state()
        assert state["failed"]
        assert cause in state["reason"]


async def test_a_spin_that_no_hook_could_stop_ends_the_process(hub):
    lua = await install(hub, "lua", "main.lua")
    reply = await lua.attempt("return ('a'):rep(60):find(('a*'):rep(30) .. 'b')")
    assert "kept computing for too long" in reply["error"]
    assert await eventually(lambda: lua.attempt("return 1"))


async def test_running_out_of_memory_restarts_it(hub):
    lua = await install(hub, "lua", "main.lua")
    reply = await lua.attempt("for i = 1, 1e9 do seen[i] = ('x'):rep(2^20) .. i end")
    assert "more than 48 MiB" in reply["error"]
    await lua.until(running=False)
    await lua.until(running=True)
    assert await lua.run("return #seen") == 0


async def test_storage_works_at_the_top_level_and_what_does_not_says_so(hub):
    main = """
        local starts = sdk.storage.get("starts", 0) + 1
        sdk.storage.set("starts", starts)
        sdk.cron.add("@every 1m", print)
        sdk.register_tool("top_starts", {}, function() return starts end)
    """
    top = await install(hub, "top", {"main.lua": main})
    await top.logs("sdk.cron.add does nothing at the top level")
    await hub.restart()
    await top.until(running=True)
    assert await hub.tool("top_starts") == {"result": 2}


async def test_a_table_is_stored_with_its_keys_or_refused(hub):
    lua = await install(hub, "lua", "main.lua")
    await lua.run("sdk.storage.set('t', {a = {1, 2}, b = {}})")
    for table in ("{[2025] = 10}", "{'a', b = 1}", "{a = {1, nil, 3}}", "{[0] = 1}"):
        problem = await lua.run(f"return select(2, sdk.storage.set('t', {table}))")
        assert "a list with no gaps" in problem
    assert await lua.run("return sdk.storage.get('t')") == {"a": [1, 2], "b": {}}
