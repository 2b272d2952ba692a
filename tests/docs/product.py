"""What the product offers today, read from the product itself."""

import re

import click

from homeagent_edge.__main__ import main as homeagent
from homeagent_edge.channels.webui import event_stream
from homeagent_edge.hmapdev.__main__ import main as hmapdev
from homeagent_edge.host.rpc import events as for_plugins
from tests.support import ROOT

PRIVATE_VARIABLES = {"HOMEAGENT_BASE_PYTHON", "HOMEAGENT_ROOT_SOCKET"}
PRIVATE_TOPICS = {"homeagent/probe", "homeagent/seniority"}
STREAMED_EVENTS = event_stream.REPLAYED | event_stream.LIVE_ONLY
PLUGIN_EVENTS = {*for_plugins._TURN_EVENTS, *for_plugins._DEVICE_EVENTS, "plugins_changed"}


def in_source(pattern, *folders):
    files = [file for folder in folders for file in (ROOT / folder).rglob("*")]
    texts = [file.read_text() for file in files if file.suffix in (".py", ".service")]
    return {found for text in texts for found in re.findall(pattern, text)}


def commands():
    """Each click command by its full name, such as `homeagent plugin install`."""

    def walk(name, command):
        yield name, command
        if isinstance(command, click.Group):
            context = click.Context(command)
            for child in command.list_commands(context):
                yield from walk(f"{name} {child}", command.get_command(context, child))

    return dict([*walk("homeagent", homeagent), *walk("hmapdev", hmapdev)])


def flags(command):
    options = [it for it in command.params if isinstance(it, click.Option) and not it.hidden]
    return {flag: it for it in options for flag in [*it.opts, *it.secondary_opts]}


def variables():
    pattern = r'["{]((?:HOMEAGENT|HA_PLUGIN|HF)_[A-Z_]+)["}]'
    return in_source(pattern, "homeagent_edge", "device_drivers", "systemd") - PRIVATE_VARIABLES


def topics():
    """The hub's own topics, or their starts, and those of Hermes that it answers."""
    from homeagent_edge.channels.voice.plugin import HERMES_TOPICS

    own = in_source(r'= "(homeagent/[\w/+]+)"', "homeagent_edge", "device_drivers")
    return own - PRIVATE_TOPICS | {f"hermes/{topic}" for topic in HERMES_TOPICS}
