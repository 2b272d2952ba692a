"""The line protocol, as a plugin with no client library speaks it."""

from tests.support.installed import install

SCRIPT = """
    #!/usr/bin/env python3
    import json, sys

    def send(**message):
        print(json.dumps(message), flush=True)

    def call(line):
        print(line, flush=True)
        return json.loads(input())

    print("starting up"); print("[1, 2]"); print('{"id": 999}')
    for line in sys.stdin:
        request = json.loads(line)
        method, params, result = request["method"], request["params"], None
        if method == "handshake":
            result = {"protocol": PROTOCOL}
        elif method == "plugin.init":
            config = params["config"]
        elif method == "plugin.start":
            send(method="tool.register", params={"name": "raw", "def": None})
        elif method == "tool.invoke":
            args = params["args"]
            result = args.get("answer") or {"result": [call(args["line"])] if args else config}
        send(id=request["id"], result=result)
"""


def script(protocol=2):
    return {"plugin.bin": SCRIPT.replace("PROTOCOL", str(protocol)), "skill.json": '{"a": 1}'}


async def test_inline_results_stray_lines_and_bad_calls(hub):
    raw = await install(hub, "raw", script())
    assert await hub.tool("raw") == {"result": {"a": 1}}
    assert (await raw.logs("[1, 2]")).startswith("starting up\n[1, 2]")
    for rest, error in [
        ('"nothing"', "unknown method nothing"),
        ('"settings.get"', "settings.get needs key"),
        ('"settings.get", "params": {"key": "k"}', 'config key "k" not found'),
        ('"settings.get", "params": {"key": []}', "key in settings.get is not as expected"),
        ('"settings.get", "params": 3', "not as expected"),
        ('"log", "params": {"message": ' + "[" * 99 + "]" * 99 + "}", "nested more than"),
        ('"arena.alloc", "params": {"size": 99999999}', "no room"),
        ('"arena.alloc", "params": {"size": -1}', "whole number"),
        ('"io.injectText", "params": {"text_ref": {"Offset": 1, "Length": 9}}', "points outside"),
        ('"tool.register", "params": {"name": "memory_x"}', "the hub's prefixes"),
        ('"tool.register", "params": {"name": "device_set"}', "home already has a tool"),
    ]:
        [reply] = (await hub.tool("raw", line=f'{{"id": 7, "method": {rest}}}'))["result"]
        assert reply["id"] == 7
        assert error in reply["error"]
    no_list = '{"id": 7, "method": "memory.commit", "params": {"triples": null}}'  # as Go writes []
    assert await hub.tool("raw", line=no_list) == {"result": [{"id": 7, "result": {}}]}
    far = {"result_ref": {"offset": 2**40, "length": 1}}
    assert "points outside" in (await hub.tool("raw", answer=far))["error"]


async def test_capabilities_narrow_a_subprocess_plugin(hub):
    await install(hub, "raw", script(), capabilities=["llm"])
    ask = '{{"id": 1, "method": "{}"}}'.format
    assert "result" in (await hub.tool("raw", line=ask("llm.listSources")))["result"][0]
    assert "result" in (await hub.tool("raw", line=ask("settings.list")))["result"][0]
    denied = await hub.tool("raw", line=ask("plugin.listLoaded"))
    assert "capability plugin_mgr" in denied["result"][0]["error"]


async def test_what_cannot_run_says_why(hub):
    for name, files, cause in [
        ("old", script(1), "does not speak protocol 2"),
        ("junk", {"plugin.bin": b"\x7fELF for another machine"}, "cannot run plugin.bin on this"),
        ("legacy", {"plugin.so": b""}, "plugin.so is a legacy library; rebuild"),
        ("typo", {"main.py": "def start(sdk)"}, "SyntaxError"),
        ("broken", {"main.py": "", "plugin.json": "{"}, "plugin.json is not valid JSON"),
    ]:
        state = await (await install(hub, name, files)).state()
        assert state["failed"]
        assert cause in state["reason"]
        (hub.data_dir / "plugins" / name).rename(hub.data_dir / name)
