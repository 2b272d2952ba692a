import asyncio
import os
import signal
from pathlib import Path

import pytest

from homeagent_edge.contracts.installed import RUNNERS
from homeagent_edge.host.children import usage
from tests.support import eventually, notices, program
from tests.support.installed import CONSOLE, Installed, install, write_plugin


def listed(hub):
    return hub.sdk.services.get(RUNNERS).installed()[0]


def gone(pid):
    try:
        return ") Z" in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return True


async def test_a_crash_takes_its_tools_and_hooks_until_a_restart_with_back_off(hub):
    py = await install(hub, "py", "main.py")
    await py.run("sdk.register_stage('on_input', print)")
    for wait in (1, 2, 3, 300):
        assert "exited with status 3" in (await py.attempt("import os; os._exit(3)"))["error"]
        state = await py.until(running=False)
        assert (state["tools"], state["hooks"], state["failed"]) == ([], [], True)
        assert f"started again after {wait} s" in state["reason"]
        assert "The plugin py is off" in await notices(hub)
        hub.clock.advance(wait)
        await py.until(running=True)
    assert listed(hub).crash_count == 4
    assert "The plugin py is off" not in await notices(hub)

    await py.run("sdk.set_auto_restart(False)")
    os.kill(listed(hub).pid, signal.SIGKILL)
    assert (await py.until(running=False))["reason"] == "stopped: it was ended by signal 9"


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("while True: print('x')", "log lines"),
        ("import os\nwhile True: os.write(2, bytes(1 << 20))", "a line of more than 8 MiB"),
        ("import time; seen.append(b'x' * (300 << 20)); time.sleep(99)", "256 MiB of memory"),
        ("while True: pass", "of CPU time"),
        (
            "import os; os.system('sleep 99 & ' * 40 + 'wait')",
            "more than 32 processes",
        ),
    ],
)
async def test_a_limit_ends_it_while_commands_go_on(hub, monkeypatch, code, cause):
    monkeypatch.setattr(usage, "SAMPLE_SECONDS", 0.05)
    monkeypatch.setattr(usage, "MAX_CPU_SECONDS", 0.5 if "CPU" in cause else 20)
    py = await install(hub, "py", "main.py")
    pid, doomed = listed(hub).pid, asyncio.create_task(py.attempt(code))
    assert (await hub.chat("turn on the heater"))["actions"][0]["status"] == "confirmed"
    assert cause in (await doomed)["error"]
    await eventually(lambda: gone(pid))


async def test_a_folder_that_outgrows_its_limit_stops_it_and_nothing_is_deleted(hub, monkeypatch):
    monkeypatch.setattr(usage, "FOLDER_SECONDS", 0.05)
    monkeypatch.setattr(usage, "MAX_FOLDER_MIB", 1)
    py = await install(hub, "py", "main.py")
    await py.run("import os; os.chdir(os.environ['HA_PLUGIN_WORK_DIR']); os.symlink('/usr', 'a')")
    await py.attempt("with open('big', 'wb') as file: file.write(os.urandom(2 << 20))")
    assert "holds more than 1 MiB" in (await py.until(running=False))["reason"]
    await hub.api("POST", "/plugins/reload")
    assert "failed to start: its folder" in (await py.state())["reason"]
    (hub.data_dir / "plugin_data/py/work/big").unlink()
    await hub.api("POST", "/plugins/reload")
    assert await py.run("out = 1") == 1


async def test_a_new_time_zone_reaches_running_plugins(hub):
    lua = await install(hub, "lua", "main.lua")
    await hub.api("PUT", "/settings", {"key": "core.timezone", "value": "Asia/Kolkata"})

    async def follows():  # moving the clock would run out the restart's own time limit
        return await lua.attempt("return os.date('%H:%M', 0)") == {"result": "05:30"}

    await eventually(follows)


async def test_a_stuck_hook_is_skipped_and_its_plugin_is_restarted(hub):
    py = await install(hub, "py", "main.py", grant=["hooks.register"])
    await py.run("""
        import time
        sdk.register_stage("on_input", lambda ctx: (seen.append(1), time.sleep(999)))
    """)
    for verb in ("on", "off", "on"):
        assert (await hub.chat(f"turn {verb} the heater"))["actions"][0]["status"] == "confirmed"
    assert await py.run("out = len(seen)") == 1
    hub.clock.advance(60)
    assert "did not answer stage.invoke" in (await py.until(running=False))["reason"]
    await py.until(running=True)


async def test_reload_enable_and_disable_need_no_restart(hub):
    code = "def start(sdk): sdk.register_tool('v', {{}}, lambda args: {})".format
    py = await install(hub, "py", {"main.py": code(1)})
    first = listed(hub).pid
    await hub.api("POST", "/plugins/reload")
    assert listed(hub).pid == first
    await install(hub, "py", {"main.py": code(2)})
    assert await hub.tool("v") == {"result": 2}
    assert gone(first)

    await hub.api("POST", "/plugins/py/disable")
    await hub.restart()
    assert (await py.state())["reason"].startswith("disabled by owner")
    await hub.api("POST", "/plugins/py/enable")
    await hub.api("POST", "/plugins/agent/disable")
    assert (await py.state())["reason"] == "needs agent, which is off"
    await hub.api("POST", "/plugins/agent/enable")
    assert await hub.tool("v") == {"result": 2}

    hub.sdk.services.get(RUNNERS).add_gate(lambda name: "it is on a list")
    await hub.api("POST", "/plugins/py/disable")
    assert await hub.request("POST", "/plugins/py/enable") == (
        409,
        {"error": "py cannot be enabled: it is on a list"},
    )


async def test_one_that_never_answers_fails_and_leaves_no_process(hub):
    write_plugin(hub.data_dir, "mute", {"plugin.bin": "#!/bin/sh\necho here >&2\nexec sleep 999"})
    earlier = set(usage.family(os.getpid()))
    reloading, mute = (
        asyncio.create_task(hub.api("POST", "/plugins/reload")),
        Installed(hub, "mute"),
    )
    await eventually(lambda: hub.sdk.services.get(RUNNERS).installed())
    await eventually(mute.log)
    processes = set(usage.family(os.getpid())) - earlier
    assert not all(map(gone, processes))
    hub.clock.advance(10)
    await reloading
    assert "no handshake within 10 s" in (await mute.state())["reason"]
    await eventually(lambda: all(map(gone, processes)))


async def test_a_busy_child_does_not_outlive_a_killed_hub(hub_process):
    hub = hub_process("--plugin-port", "0")
    code = "import threading, re\ndef start(sdk): sdk.register_tool('spin', {}, spin)\n"
    code += "def spin(args): print('spinning'); re.match('(a*)*b', 'a' * 99)"
    write_plugin(hub.data_dir, "py", {"main.py": code})
    await hub.start()
    spinning = asyncio.create_task(hub.tool("spin"))
    await eventually(Installed(hub, "py").log)
    children = usage.family(hub.process.pid)[1:]
    await hub.stop(kill=True)
    await asyncio.gather(spinning, return_exceptions=True)
    await eventually(lambda: children and all(map(gone, children)))


async def test_the_sandbox_shows_only_its_own_files_and_no_network(hub, site):
    program("bwrap")
    py = await install(hub, "py", "main.py")
    if "no sandbox" in await notices(hub):
        pytest.skip("bubblewrap does not work on this machine")
    assert await py.run(f"""
        import os
        open(sdk.settings.data_dir() + "/mine", "w").close()
        out = [sorted(os.listdir("{hub.data_dir}")), os.access("main.py", os.W_OK)]
    """) == [["plugin_data", "plugins"], False]
    assert (hub.data_dir / "plugin_data/py/mine").exists()

    # A fresh interpreter, which the client's own check of sockets does not reach.
    fetch = f"""
        import subprocess, sys
        code = "import urllib.request as r; r.urlopen('{site}/latin')"
        out = subprocess.run([sys.executable, "-c", code]).returncode
    """
    assert await py.run(fetch) == 1
    await py.rights(grant=["network"])
    assert await py.run(fetch) == 0


async def test_with_no_bubblewrap_it_runs_only_on_an_owners_word(hub, monkeypatch, site):
    monkeypatch.setenv("PATH", "/nowhere")
    monkeypatch.setenv("HOMEAGENT_LLM_KEY", "a-key-of-the-hub")
    py = await install(hub, "py", "main.py")
    assert "no tool" in (await py.attempt("out = 1"))["error"]
    assert (await py.rights())["requested"] == ["unsandboxed"]
    await py.rights(grant=["unsandboxed"])
    assert "py runs with no sandbox" in await notices(hub)
    assert await py.run("import os; out = [n for n in os.environ if 'HOMEAGENT' in n]") == []
    reply = await py.attempt(f"import urllib.request as r; r.urlopen('{site}')")
    assert "without the permission network" in reply["error"]
    assert (await py.rights())["requested"] == ["network"]


async def test_upgrade_traps_are_loud(hub):
    await install(hub, "mqtt", {"main.py": CONSOLE["main.py"]})
    assert "mqtt is off: it is hidden by a built-in" in await notices(hub)
    await install(hub, "py", "main.py")
    assert "py_run" in str(await hub.api("GET", "/tools"))
    await hub.api("GET", "/healthcheck")
    (hub.data_dir / "plugins/py").rename(hub.data_dir / "elsewhere")
    await hub.api("POST", "/plugins/reload")
    assert "vanished: py_run (from py)" in str(await hub.api("GET", "/healthcheck"))


async def test_plugins_start_on_a_python_without_memfd_create(hub, monkeypatch):
    monkeypatch.delattr("os.memfd_create")
    assert await (await install(hub, "py", "main.py")).run("out = 6 * 7") == 42
