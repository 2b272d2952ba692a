"""Running a project from its source, with every call between it and the hub on show."""

import logging
import sys
from collections.abc import Sequence
from typing import Any

import click
import msgspec

from homeagent_edge.sdk import HubError, parse_json

from .testing import Bench


class _Trace(logging.Handler):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._bench = bench

    def emit(self, record: logging.LogRecord) -> None:
        if record.name == f"homeagent.trace.{self._bench.name}":
            click.echo(record.getMessage())
        elif record.name == f"homeagent.{self._bench.name}":
            click.echo(f"log: {record.getMessage()}")


def debug(bench: Bench, calls: Sequence[str], sentences: Sequence[str]) -> None:
    log = logging.getLogger("homeagent")
    level, trace = log.level, _Trace(bench)
    log.addHandler(trace)
    log.setLevel(logging.DEBUG)
    try:
        with bench:
            click.echo(f"{bench.name} is running. Its tools: {', '.join(bench.tools()) or 'none'}")
            for call in calls:
                _call(bench, call)
            for sentence in sentences:
                _say(bench, sentence)
            if not (calls or sentences) and sys.stdin.isatty():
                _converse(bench)
    finally:
        log.removeHandler(trace)
        log.setLevel(level)


def _converse(bench: Bench) -> None:
    click.echo('Type a tool and its arguments, as in TOOL {"a": 1}, or a sentence. Ctrl-D ends.')
    for line in filter(None, map(str.strip, sys.stdin)):
        try:
            (_call if line.split()[0] in bench.tools() else _say)(bench, line)
        except HubError as error:
            click.echo(f"Error: {error}")


def _call(bench: Bench, text: str) -> None:
    tool, _, rest = text.strip().partition(" ")
    result = bench.call(tool, **parse_json(rest or "{}", dict[str, Any], "the arguments"))
    click.echo(f"result: {msgspec.json.encode(result).decode()}")


def _say(bench: Bench, sentence: str) -> None:
    click.echo(f"reply: {bench.chat(sentence)['response']}")
