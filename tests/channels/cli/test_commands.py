"""The terminal commands, as child processes."""

import asyncio
import json
import os
import pty
import signal
import subprocess
import sys
from asyncio.subprocess import PIPE
from contextlib import asynccontextmanager
from types import SimpleNamespace

import aiohttp
import pytest
from click.testing import CliRunner

from homeagent_edge.channels.cli import commands
from homeagent_edge.sdk import Kind, Stage
from homeagent_edge.sdk.testing import fake_device
from tests.support import eventually
from tests.support.hub import plugin
from tests.support.model_server import ModelServer

DEVICES = [
    fake_device("Hall Light", Kind.LIGHT, "Hall"),
    fake_device("Study Light", Kind.LIGHT, "Study"),
    fake_device("Front Door", Kind.LOCK, "Hall"),
]


@pytest.fixture
async def hub(start_hub):
    return await start_hub(devices=DEVICES)


def spawn(data_dir, arguments, python=(), **streams):
    command = [sys.executable, *python, "-m", "homeagent_edge", *arguments, "--data-dir", data_dir]
    return asyncio.create_subprocess_exec(*command, env=os.environ | {"TERM": "xterm"}, **streams)


async def run(hub, *arguments, typed="", python=()):
    child = await spawn(hub.data_dir, arguments, python, stdin=PIPE, stdout=PIPE, stderr=PIPE)
    out, err = await child.communicate(typed.encode(errors="surrogateescape"))
    assert b"Traceback" not in err, err.decode()
    return SimpleNamespace(status=child.returncode, out=out.decode(), err=err.decode())


class Terminal:
    def __init__(self, descriptor):
        self.descriptor, self.screen, self.seen = descriptor, b"", 0

    def read(self):
        self.screen += os.read(self.descriptor, 65536)

    def type(self, text):
        os.write(self.descriptor, text.encode())

    async def shows(self, text):
        await eventually(lambda: text.encode() in self.screen[self.seen :] or None)
        self.seen = self.screen.index(text.encode(), self.seen) + len(text)


@asynccontextmanager
async def chat_terminal(hub):
    ours, theirs = pty.openpty()
    terminal = Terminal(ours)
    terminal.child = await spawn(hub.data_dir, ["chat"], stdin=theirs, stdout=theirs, stderr=theirs)
    asyncio.get_running_loop().add_reader(ours, terminal.read)
    try:
        await terminal.shows("> ")
        yield terminal
        # A Ctrl-D that comes before line editing has taken over the terminal is lost.
        await eventually(lambda: terminal.type("\x04") or terminal.child.returncode is not None)
        assert terminal.child.returncode == 0
    finally:
        print(terminal.screen.decode())
        asyncio.get_running_loop().remove_reader(ours)
        if terminal.child.returncode is None:
            terminal.child.kill()
        os.close(ours)
        os.close(theirs)


async def test_ask_switches_a_light_without_importing_the_server(hub):
    words = ["turn", "on", "the", "lights"]
    done = await run(hub, "ask", *words, "--area", "Study", python=["-X", "importtime"])
    assert (done.status, hub.driver.sent) == (0, [("study-light", {"on": True})])
    assert "Study Light" in done.out
    imported = {line.rpartition(" ")[2] for line in done.err.splitlines()}
    assert imported & {"msgspec", "aiohttp", "apsw", "asyncio", "homeagent_edge.sdk"} == {"msgspec"}


@pytest.mark.parametrize("command", [["ask", "turn on the lights"], ["chat"]])
async def test_a_mistyped_room_is_refused(hub, command):
    done = await run(hub, *command, "--area", "Stduy", typed="turn on the lights\n")
    assert (done.status, hub.driver.sent) == (1, [])
    assert "no room called Stduy: this home has Hall and Study" in done.err


async def test_a_chat_ends_at_a_plain_quit(hub):
    done = await run(hub, "chat", "--area", "study", typed="lights on\nquit\nlights off\n")
    assert (done.status, hub.driver.sent) == (0, [("study-light", {"on": True})])


def test_the_list_of_plugin_commands_cuts_no_line_short():
    assert (
        "..." not in CliRunner().invoke(commands.plugin, "--help").output.partition("Commands")[2]
    )


async def test_ask_prints_json(hub):
    reply = json.loads((await run(hub, "ask", "--json", "turn on the hall light")).out)
    assert (reply["route"], reply["actions"][0]["status"]) == ("local", "confirmed")


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("", 1),
        ("caf\udce9", 1),
        ("turn on the study light", 4),
        ("hello", 0),
        ("what can you do?", 0),
        ("write me a poem", 5),
        ("unlock the front door", 6),
    ],
)
async def test_the_exit_status_says_what_came_of_it(hub, text, status):
    hub.driver.link.set_available("study-light", False)
    done = await run(hub, "ask", text)
    assert (done.status, hub.driver.sent) == (status, [])
    assert done.err.startswith("Error: ") if status == 1 else done.out


@pytest.mark.parametrize("command", [["ask", "hello"], ["chat"], ["link"], ["plugin", "list"]])
async def test_with_no_hub_the_message_says_how_to_start_one(tmp_path, command):
    done = await run(SimpleNamespace(data_dir=tmp_path / "none"), *command)
    assert (done.status, "homeagent run" in done.err) == (3, True)


@pytest.mark.skipif(sys.platform != "linux", reason="long paths are reached through /proc")
async def test_a_long_path_and_a_socket_left_by_a_crash(hub_process, tmp_path):
    hub = hub_process(data_dir=tmp_path / ("a long folder name " * 8))
    await hub.start()
    await hub.stop(kill=True)
    assert (hub.data_dir / "cli.sock").is_socket()
    assert "no hub is running" in (await run(hub, "plugin", "list")).err
    await hub.start()
    assert "webui" in (await run(hub, "plugin", "list")).out


async def test_replies_cannot_drive_the_terminal(hub):
    text = "a\x1b]0;title\x07b\x9b2Jc\rd\u202ee\nnext\tline é"

    def answer(turn):
        turn.response = text

    hub.sdk.stages.add(Stage.ON_INPUT, answer)
    shown = "a�]0;title�b�2Jc�d�e\nnext\tline é\n"
    assert (await run(hub, "ask", "hello")).out == shown
    assert (await run(hub, "chat", typed="hello\n")).out == shown
    as_json = (await run(hub, "ask", "--json", "hello")).out
    assert json.loads(as_json)["response"] == text and as_json.strip().isprintable()


async def test_the_link_signs_the_owner_in(hub):
    link = (await run(hub, "link")).out.strip()
    async with aiohttp.request("GET", link, allow_redirects=False) as opened:
        session = opened.cookies["homeagent_session"].value
    assert (await hub.api("GET", "/me", key=session))["role"] == "owner"


async def test_disabling_the_page_asks_first_and_the_terminal_brings_it_back(hub):
    assert (await run(hub, "plugin", "disable", "webui")).status == 1
    assert "left on" in (await run(hub, "chat", typed="/plugin disable webui\nn\n")).err
    await hub.api("GET", "/healthz")

    typed = "/plugin disable webui\ny\nturn on the hall light\n/plugin disable cli\n"
    assert "last way" in (await run(hub, "chat", typed=typed)).err
    assert hub.driver.sent == [("hall-light", {"on": True})]
    with pytest.raises(aiohttp.ClientConnectionError):
        await hub.request("GET", "/healthz")
    assert "plugin enable webui" in (await run(hub, "link")).err

    assert (await run(hub, "plugin", "enable", "webui")).out == "webui is on.\n"
    await hub.api("GET", "/healthz")


async def test_the_socket_answers_the_request_that_switches_it_off(hub):
    assert (await run(hub, "plugin", "disable", "cli", "--yes")).out == "cli is off.\n"
    assert not (hub.data_dir / "cli.sock").exists()


async def test_plugins_are_listed_switched_and_retried(start_hub):
    faults = ["still no licence", "no licence"]

    async def flaky(sdk):
        if faults:
            raise RuntimeError(faults.pop())

    hub = await start_hub(plugins=[plugin("flaky", flaky)])
    assert "flaky failed failed to start: no licence" in " ".join(
        (await run(hub, "plugin", "list")).out.split()
    )
    failed = await run(hub, "plugin", "reload")
    assert (failed.status, "still no licence" in failed.err) == (1, True)

    lines = ["reload", "disable home", "list", "enable home", "enable a/b", "frobnicate"]
    done = await run(hub, "chat", typed="".join(f"/plugin {line}\n" for line in lines))
    out = " ".join(done.out.split())
    assert "Plugins reloaded. home is off. These need it, so they stopped too:" in out
    assert "home off disabled by owner" in out and out.endswith("home is on.")
    assert "invalid plugin name" in done.err and "is not a command" in done.err


async def test_an_unlock_waits_for_approval_and_its_follow_up_is_shown(hub):
    news = hub.record("agent_output")
    async with chat_terminal(hub) as terminal:
        terminal.type("unlock the front door\n")
        await terminal.shows("Type /approve or /decline.")
        terminal.type("/decline\n")
        await terminal.shows("Declined")
        terminal.type("unlock the front door\n")
        await terminal.shows("Type /approve or /decline.")
        assert not hub.driver.sent
        earlier = len(news)
        terminal.type("/approve\n")
        later = await eventually(lambda: [e for e in news[earlier:] if e.payload["follow_up"]])
        await terminal.shows(later[-1].payload["content"])
    assert hub.driver.sent == [("front-door", {"locked": False})]


async def test_only_what_the_chat_has_shown_can_be_approved(hub):
    async with chat_terminal(hub) as terminal:
        await hub.chat("unlock the front door")
        terminal.type("/approve\n")
        await terminal.shows("say which one")
        assert not hub.driver.sent
        terminal.type("/approvals\n/approve 1\n")
        await terminal.shows("Approved: unlock Front Door (confirmed)")
    assert hub.driver.sent == [("front-door", {"locked": False})]


async def test_a_chat_stops_a_slow_reply_and_outlives_a_restart(start_hub):
    stopped = asyncio.Event()

    async def endless(request):
        try:
            await asyncio.Event().wait()
        finally:
            stopped.set()

    async with ModelServer() as model:
        model.script(endless)
        hub = await start_hub(devices=DEVICES, env=model.env)
        async with chat_terminal(hub) as terminal:
            terminal.type("write me a poem\n")
            await eventually(lambda: model.requests)
            terminal.child.send_signal(signal.SIGINT)
            await terminal.shows("Stopped.")
            await eventually(stopped.is_set)
            await hub.restart()
            terminal.type("turn on the hall light\n")
            await terminal.shows("Hall Light")


def test_ctrl_c_while_the_command_loads_gives_no_traceback(tmp_path):
    (tmp_path / "click.py").write_text("import signal; signal.raise_signal(signal.SIGINT)")
    command = [sys.executable, "-m", "homeagent_edge", "run", "--data-dir", tmp_path]
    env = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr.strip()) == (1, "Aborted!")
