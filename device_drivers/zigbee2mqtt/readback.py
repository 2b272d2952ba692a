"""Tells a device's own report from the bridge's echo of a command.

The bridge repeats a command as state once it has been sent. Most single devices have by then
acknowledged it. But some models are sent commands with no acknowledgement asked for, nobody
acknowledges a command to a group, and a motor has yet to travel. So for these the echo is held
back, and the devices themselves are asked.
"""

import asyncio
import contextlib
from collections.abc import Callable
from dataclasses import dataclass, field

from homeagent_edge.sdk import DriverLink, HubError, Kind, Sdk, State, Value

from .fields import TRANSITION, number
from .network import Network
from .nodes import Entry, Node

ECHO_SECONDS = 10
"""The bridge gives up on sending after this long, so whatever comes later is no echo."""
SETTLE_SECONDS = 0.3
"""For the rest of an echo: a group's comes once more from each member."""
ANSWER_SECONDS = 5
MOTOR_ROUNDS = 24


@dataclass(eq=False)
class _Doubt:
    entry: Entry
    wanted: State
    witnesses: dict[Entry, Node]
    """Those that have yet to say that they are as wanted."""
    sent_at: float
    fade: float = 0
    """Seconds for which a light's answer would only tell how far it has got."""
    latest: dict[str, Value] = field(default_factory=dict)
    task: asyncio.Task[None] | None = None
    asked: bool = False
    may_be_lost: bool = False
    """Nothing says that the command arrived, so its echo is never taken as the state."""


class ReadBack:
    def __init__(
        self, sdk: Sdk, link: DriverLink, network: Network, ask: Callable[[Node, str], None]
    ) -> None:
        self._sdk, self._link, self._network, self._ask = sdk, link, network, ask
        self._doubts: dict[str, _Doubt] = {}

    def close(self) -> None:
        for key in list(self._doubts):
            self._end(key)

    def sent(self, node: Node, entry: Entry, changes: State, keys: tuple[str, ...]) -> None:
        """`keys` are those of the message, which are all that an echo can hold."""
        self._end(entry.key)
        fields = entry.function.fields
        wanted = {
            name: value
            for name, value in changes.items()
            if fields[name].property.reported and not fields[name].property.setting
        }
        doubt = _Doubt(entry, wanted, {entry: node}, self._sdk.clock.monotonic())
        if fields.get("transition") is TRANSITION:
            doubt.fade = number(changes.get("transition")) or 0
        written = [fields[name] for name in wanted if fields[name].key in keys]
        if node.members:
            members = (self._network.by_key[key] for key in node.members)
            doubt.witnesses = {
                one: its for its, one in members if wanted.keys() & one.function.fields
            }
        elif not written or entry.function.kind is Kind.LOCK:
            return
        elif entry.function.kind is not Kind.COVER:
            acknowledges = node.acknowledges and all(one.question() for one in written)
            if acknowledges or not self._network.echoes(node):
                return
            doubt.may_be_lost = True
        self._doubts[entry.key] = doubt

    def report(self, entry: Entry, state: State, *, live: bool) -> None:
        """Pass a report on to the hub, unless it may be an echo."""
        doubt = self._doubts.get(entry.key)
        if doubt:
            doubt.latest.update(state)
        if doubt and self._is_echo(doubt, state):
            doubt.task = doubt.task or self._sdk.spawn(self._enquire(doubt))
            doubt.asked |= doubt.may_be_lost  # such a device's own report may follow at once
            return
        self._link.report(entry.key, state, live=live)
        for key, doubt in list(self._doubts.items()):
            if doubt.asked and entry in doubt.witnesses and _agrees(entry, state, doubt.wanted):
                del doubt.witnesses[entry]
                if not doubt.witnesses:
                    self._end(key)
                    if doubt.entry is not entry:
                        self._link.report(key, doubt.latest, live=live)

    def _is_echo(self, doubt: _Doubt, state: State) -> bool:
        if not doubt.task and self._sdk.clock.monotonic() - doubt.sent_at > ECHO_SECONDS:
            self._end(doubt.entry.key)
            return False
        answers = doubt.asked and doubt.entry in doubt.witnesses
        return not answers and _agrees(doubt.entry, state, doubt.wanted)

    async def _enquire(self, doubt: _Doubt) -> None:
        clock, entry = self._sdk.clock, doubt.entry
        await clock.sleep(SETTLE_SECONDS + doubt.fade)
        doubt.asked = True
        for _ in range(MOTOR_ROUNDS if entry.function.kind is Kind.COVER else 1):
            questions = [
                (node, question)
                for witness, node in doubt.witnesses.items()
                if node.online and (question := _question(witness, doubt.wanted))
            ]
            with contextlib.suppress(HubError):
                for node, question in questions:
                    self._ask(node, question)
            await clock.sleep(ANSWER_SECONDS)
            if not questions:
                break
        del self._doubts[entry.key]
        unproven = doubt.wanted.keys() | {"on"} if doubt.may_be_lost else set()
        if known := {name: v for name, v in doubt.latest.items() if name not in unproven}:
            self._link.report(entry.key, known, live=False)  # nothing better will be known

    def _end(self, key: str) -> None:
        if (doubt := self._doubts.pop(key, None)) and doubt.task:
            doubt.task.cancel()


def _question(entry: Entry, wanted: State) -> str | None:
    fields = entry.function.fields
    names = ("position" if name == "open" and "position" in fields else name for name in wanted)
    return next(filter(None, (fields[n].question() for n in names if n in fields)), None)


def _agrees(entry: Entry, state: State, wanted: State) -> bool:
    """Lamps differ in the colours that they can show, so any colour will do."""
    fields = entry.function.fields
    names = wanted.keys() & fields.keys()
    for name in names - {"color", "color_temp"}:
        asked, said = wanted[name], state.get(name)
        if isinstance(asked, int | float) and isinstance(said, int | float):
            if abs(asked - said) > fields[name].property.tolerance:
                return False
        elif asked != said:
            return False
    return bool(names & state.keys())
