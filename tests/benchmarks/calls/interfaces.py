"""The ways to call a hub. Each makes a `Call`, in whose inputs `$name` stands for a pick."""

import asyncio
import json
import re
import sys
from collections.abc import Callable
from string import Template
from typing import NamedTuple

from tests.support.browser import shows

RUNS, SLOW_RUNS = 6, 3
"""The first is the cold one."""


class Call(NamedTuple):
    interface: str
    label: str
    run: Callable
    runs: int = RUNS


def filled(value, picks):
    """A text that is only `$name` becomes that pick, in its own type."""
    if isinstance(value, dict):
        return {key: filled(one, picks) for key, one in value.items()}
    if isinstance(value, list | tuple):
        return [filled(one, picks) for one in value]
    if isinstance(value, str):
        alone = re.fullmatch(r"\$(\w+)", value)
        return picks[alone[1]] if alone else Template(value).substitute(picks)
    return value(picks) if callable(value) else value


def _check(reply, answer):
    """So that a refusal is never timed in place of the work."""
    assert re.search(answer, reply["response"], re.IGNORECASE), reply["response"]
    statuses = {action["status"] for action in reply["actions"]}
    assert statuses <= {"confirmed", "scheduled"}, reply["response"]


def http(route, body=None, runs=RUNS):
    async def run(home, picks):
        await home.call(*filled(route, picks).split(" ", 1), filled(body, picks))

    keys = f" {{{', '.join(body)}}}" if isinstance(body, dict) else ""
    return Call("HTTP", route + keys, run, runs)


def sentence(text, answer):
    async def run(home, picks):
        reply = await home.call("POST", "/chat", {"message": filled(text, picks)})
        _check(json.loads(reply), answer)

    return Call("sentence", text, run)


def mqtt(text, answer):
    async def run(home, picks):
        home.speaker.publish("homeagent/input/bench", filled(text, picks))
        _check((await home.replies.get()).json, answer)

    return Call("MQTT", text, run)


def terminal(arguments, answer):
    async def run(home, picks):
        command = [sys.executable, "-m", "homeagent_edge", *filled(arguments, picks).split()]
        child = await asyncio.create_subprocess_exec(
            *command, "--data-dir", home.hub.data_dir, stdout=asyncio.subprocess.PIPE
        )
        said = (await child.communicate())[0].decode()
        assert not child.returncode and re.search(answer, said, re.IGNORECASE), said

    return Call("terminal", arguments, run, SLOW_RUNS)


def mcp(tool, /, **arguments):
    async def run(home, picks):
        params = {"name": tool, "arguments": filled(arguments, picks)}
        body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        reply = json.loads(await home.call("POST", "/mcp", body))
        assert "result" in reply and not reply["result"]["isError"], reply

    return Call("MCP", tool, run)


def plugin(name, *arguments):
    """An SDK call from a sandboxed plugin, whose tool is called over HTTP to make it."""

    async def run(home, picks):
        code = f"sdk.{name}(*{filled(arguments, picks)!r})"
        reply = await home.call("POST", "/tools/console_run", {"arguments": {"code": code}})
        assert "error" not in json.loads(reply), reply

    about = f" {arguments[0]}" if name == "tools.call" else ""
    return Call("plugin", name + about, run)


def page(screen, text):
    """Load the page at this screen, until it shows the text. Only the first load has no cache."""

    async def run(home, picks):
        await home.page.goto(f"{home.hub.url}/#/{filled(screen, picks)}")
        await shows(home.page, filled(text, picks))
        await home.page.goto("about:blank")

    return Call("page", screen or "home", run, SLOW_RUNS)


def peer(name, run):
    """Something that a driver's other end does. `run` waits until the hub has taken it in."""
    return Call(name, run.__name__.replace("_", " "), run, SLOW_RUNS)


def after_rename(call):
    """Names are indexed anew by the first call that needs them."""

    async def run(home, picks):
        name = filled("$colour hatch $level", picks)
        await home.call("PATCH", f"/devices/{picks['window']}", {"name": name})
        await call.run(home, picks)

    return call._replace(label=f"a rename, then {call.label}", run=run)
