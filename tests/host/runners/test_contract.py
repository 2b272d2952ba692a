"""The hub, the Python client, the Lua binding, the mock and the reference all follow the table."""

import json
import logging
import re
import subprocess
import sys

import pytest

from homeagent_edge.contracts.installed import BASELINE, GRANTABLE
from homeagent_edge.hmapdev.scaffold import lua_mock
from homeagent_edge.host.rpc.dispatch import HANDLERS
from homeagent_edge.sdk import DeniedError, HubError
from homeagent_plugin.api import CALLS
from tests.docs import pages
from tests.support import ROOT, program
from tests.support.hub import plugin
from tests.support.installed import install

FUNCTION = object()
SAMPLES = {
    "fn": FUNCTION,
    "def": {"key": "k"},
    "stage": "after_output",
    "scope": "global",
    "point": "turn_end",
    "schedule": "@yearly",
    "kind": "image",
    "url": "no URL",
    "mode": "soft",
    **dict.fromkeys(["enabled", "replayed", "available"], True),
    "transport": {"label": "x"},
    **dict.fromkeys(["caps", "depth", "top_k", "callback"], 1),
    **dict.fromkeys(["blocks", "triples", "attachments", "media", "devices"], ()),
    **{key: {} for key in "opts arguments payload headers changes state criteria".split()},
    **{key: {"id": "x", "content": "x"} for key in "doc event widget overlay theme pack".split()},
}
ON_THE_WIRE = [call for call in CALLS if call.method]


def samples(call):
    if call.name == "devices.declare_kind":
        return {"kind": {"name": "zz"}}
    if call.name.startswith("rules."):
        own = {"def": {"title": "x", "say": "x"}, "data": {}}
        return {name: (SAMPLES | own).get(name, "zz") for name in call.params}
    return {name: SAMPLES.get(name, "zz") for name in call.params}


def lua(value):
    if value is FUNCTION:
        return "function() end"
    return f"sdk.json.decode([==[{json.dumps(value)}]==])"


def python(value):
    return "print" if value is FUNCTION else repr(value)


def source(call, spell):
    return f"sdk.{call.name}({', '.join(map(spell, samples(call).values()))})"


def test_the_hub_serves_exactly_the_table_with_known_permissions():
    assert HANDLERS.keys() == {call.method for call in ON_THE_WIRE}
    assert {call.permission for call in CALLS} <= {"", *BASELINE, *GRANTABLE}
    assert len({(call.method, call.permission) for call in ON_THE_WIRE}) == len(HANDLERS)
    assert len({call.name for call in CALLS}) == len(CALLS)


@pytest.mark.parametrize(("entry", "spell"), [("main.py", python), ("main.lua", lua)])
async def test_each_call_reaches_the_hub_in_a_form_that_it_takes(hub, caplog, entry, spell):
    child = await install(hub, "all", entry, grant=GRANTABLE)
    caplog.set_level(logging.DEBUG, "homeagent.trace")
    for call in sorted(CALLS, key=lambda call: call.name == "use"):  # it swallows later calls
        caplog.clear()
        reply = await child.attempt(source(call, spell))
        sent = re.findall(r'plugin: {"id":\d+,"method":"([\w.]+)"', caplog.text)
        unsupported = entry == "main.lua" and "_sync" in call.name
        assert sent == ([] if unsupported or not call.method else [call.method]), (call.name, reply)
        assert not re.search(f"{call.method} (needs|is not as expected|failed)", caplog.text)
        assert "nil value" not in str(reply), call.name
        assert "AttributeError" not in str(reply), call.name


async def test_each_call_takes_its_own_permission_and_no_other(start_hub):
    held = {}

    def holding(name, permissions):
        async def start(sdk):
            held[name] = sdk

        return plugin(name, start, permissions=permissions)

    names = [*BASELINE, *GRANTABLE]
    only = [holding(f"p{n}", (name, "input.wait", "devices.read")) for n, name in enumerate(names)]
    await start_hub(plugins=[holding("none", ()), *only])
    for call in ON_THE_WIRE:
        given = {k: print if v is FUNCTION else v for k, v in samples(call).items()}
        if call.permission not in (None, "", "hooks.register"):  # a hook waits for its grant
            with pytest.raises(DeniedError, match=f"permission {call.permission}$"):
                await held["none"].call(call.name, **given)
        sdk = held[f"p{names.index(call.permission)}" if call.permission else "none"]
        if call.method == "plugin.reloadOne":
            given["name"] = sdk.name
        try:
            await sdk.call(call.name, **given)
        except HubError as error:
            assert "lacks the permission" not in str(error), call.name


def run_mock(code):
    done = subprocess.run(
        [program("lua5.1"), "-"],
        input=f"(function() {lua_mock(ROOT / 'homeagent_plugin')} end)()\n{code}",
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def test_the_mock_has_every_call_and_no_other():
    calls = "\n".join(source(call, lua) for call in CALLS)
    listing = """
        local names = {}
        for name, value in pairs(sdk) do
          if type(value) == "function" then names[#names + 1] = name end
          for leaf in pairs(name ~= "mock" and type(value) == "table" and value or {}) do
            names[#names + 1] = name .. "." .. leaf
          end
        end
        print(table.concat(names, " "))
    """
    assert set(run_mock(calls + listing)[-1].split()) == {call.name for call in CALLS}


def test_the_mock_runs_a_tool_and_reads_json():
    value = {"a": [1, 2.5, True, {"b": 'é中😀 "q"\n'}], "c": False, "d": []}
    printed = run_mock(f"""
        sdk.register_tool("t", {{}}, function(args) return sdk.storage.get(args.key) end)
        sdk.storage.set("k", {lua(value)})
        assert(sdk.json.decode("[1,") == nil and sdk.json.decode("{{}} x") == nil)
        print(sdk.json.encode(sdk.mock.call("t", {{key = "k"}})))
    """)
    assert json.loads(printed[-1]) == value


def test_every_permission_is_in_the_manual():
    page = pages.text("plugins.md")
    assert [name for name in BASELINE | GRANTABLE if f"`{name}`" not in page] == []


def test_a_type_checker_knows_the_calls(tmp_path):
    (plugin := tmp_path / "main.py").write_text(
        "from homeagent_plugin import Sdk\n"
        "def start(sdk: Sdk) -> int:\n"
        "    sdk.storage.sett('a', 1)\n"
        "    sdk.cron.add(5, print)\n"
        "    return sdk.storage.keys()\n"
    )
    command = [sys.executable, "-m", "mypy", "--config-file=", f"--cache-dir={tmp_path}", plugin]
    said = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    assert re.findall(r"\[([a-z-]+)\]$", said, re.M) == ["attr-defined", "arg-type", "return-value"]
