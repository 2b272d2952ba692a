"""What happens when a timer is due, or was missed."""

import asyncio
from collections.abc import Sequence

from msgspec import structs

from homeagent_edge.sdk import Action, HubError, Origin, Reply, Sdk, new_id
from homeagent_edge.sdk._hub.agent import AGENT
from homeagent_edge.sdk._hub.home import HOME
from homeagent_edge.sdk._hub.kernel import HOST
from homeagent_edge.sdk._hub.timers import Command, Timer, announce_ring
from homeagent_edge.sdk._hub.times import moment_in_words
from homeagent_edge.sdk._hub.words import sentence

from .book import Book
from .temporary import Temporary, reaches_guarded
from .wording import Wording

SETTLE_SECONDS = 3
"""After a start, for brokers and speakers to connect."""
REACH_SECONDS = 600
"""How long a late "off" waits for its device."""
_WHY = "the hub was off, or its clock was wrong"


class Bell:
    def __init__(self, sdk: Sdk, book: Book, temporary: Temporary, wording: Wording) -> None:
        self._sdk, self._book, self._temporary, self._wording = sdk, book, temporary, wording
        self._home = sdk.services.get(HOME)
        self._settled_at = sdk.clock.monotonic() + SETTLE_SECONDS

    async def ring(self, timer: Timer) -> None:
        origin = self._cause(timer)
        # A power cut must neither repeat an action nor lose an "off", which is safe to repeat.
        only_off = bool(timer.actions) and all(map(self._is_off, timer.actions))
        if not only_off:
            await self._book.erase(timer)
        if timer.kind != "action":
            await self._sound(timer, sentence(self._wording.ringing(timer)), origin)
            return
        await self._act(timer, origin)
        if only_off:
            await self._book.erase(timer)

    async def missed(self, timer: Timer) -> None:
        origin = self._cause(timer)
        if timer.kind == "action":
            commands = timer.actions
            await self._make_up(commands, timer.due, origin, late=not timer.for_seconds)
        else:
            await self._settle()
            when = moment_in_words(self._sdk.clock, timer.due)
            text = f"I missed {self._wording.title(timer)}, which was due {when}: {_WHY}."
            await self._sound(timer, text, origin, missed=True)
        await self._book.erase(timer)

    def catch_up(self, commands: Sequence[Command], due: float, origin: Origin) -> None:
        self._sdk.spawn(self._make_up(commands, due, origin, late=True))

    async def _act(self, timer: Timer, origin: Origin) -> None:
        async def send(command: Command) -> None:
            if self._is_off(command) and not timer.for_seconds and not self._in_reach(command):
                await self._send_late(command, timer.due, origin)
                return
            result = await self._send(command, origin, timer.for_seconds)
            if isinstance(result, str) or not (result.status == "confirmed" or result.started):
                troubles.append(result)

        troubles: list[Action | str] = []
        await asyncio.gather(*map(send, timer.actions))
        if troubles:
            await self._report("", troubles, origin)

    async def _make_up(
        self, commands: Sequence[Command], due: float, origin: Origin, *, late: bool
    ) -> None:
        await self._settle()
        offs = [command for command in commands if late and self._is_off(command)]
        if dropped := [command for command in commands if command not in offs]:
            for one in dropped:
                self._home.note_unsent(one.device, one.set, origin, "failed", _WHY)
            when, wishes = moment_in_words(self._sdk.clock, due), self._wording.wishes(dropped)
            text = f"I was to {wishes} {when}, but {_WHY}. I have not done it late."
            await self._report(text, [], origin)
        await asyncio.gather(*(self._send_late(command, due, origin) for command in offs))

    async def _send_late(self, command: Command, due: float, origin: Origin) -> None:
        clock = self._sdk.clock
        limit = clock.monotonic() + REACH_SECONDS
        while not self._in_reach(command) and clock.monotonic() < limit:
            await clock.sleep(1)
        when, wish = moment_in_words(clock, due), self._wording.wishes([command])
        text = f"I was to {wish} {when}, but could not at the time."
        if self._is_off(command):  # its driver may only now have said that it is guarded
            await self._report(text, [await self._send(command, origin)], origin)
        else:
            await self._report(f"{text} I have not done it late.", [], origin)

    async def _send(self, command: Command, origin: Origin, seconds: float = 0) -> Action | str:
        try:
            if seconds:
                return await self._temporary.set_for(command.device, command.set, seconds, origin)
            return await self._home.set(command.device, command.set, origin)
        except HubError as error:
            return sentence(f"I could not {self._wording.wishes([command])}: {error}")

    def _is_off(self, command: Command) -> bool:
        return command.set == {"on": False} and not reaches_guarded(self._home, command)

    def _in_reach(self, command: Command) -> bool:
        device = self._home.get(command.device)
        return bool(device and device.available)

    async def _settle(self) -> None:
        await self._sdk.clock.sleep(self._settled_at - self._sdk.clock.monotonic())
        while not self._sdk.services.get(HOST).ready:
            await self._sdk.clock.sleep(1)

    def _cause(self, timer: Timer) -> Origin:
        maker = timer.maker
        label = maker.label or f"a timer set by {maker.actor.name}"
        return Origin(
            maker.actor,
            maker.channel,
            "timer",
            conversation=maker.conversation,
            area=maker.area,
            label=label,
            chain=maker.chain,
            may_act=maker.may_act,
        )

    async def _sound(
        self, timer: Timer, text: str, origin: Origin, *, missed: bool = False
    ) -> None:
        announce_ring(self._sdk.events, timer.id, timer.kind, text, origin, missed=missed)
        await self._report(text, [], origin)

    async def _report(self, text: str, results: Sequence[Action | str], origin: Origin) -> None:
        actions = tuple(result for result in results if isinstance(result, Action))
        problems = [result for result in results if isinstance(result, str)]
        done = self._home.describe(actions, origin.actor)
        said = " ".join(filter(None, (text, done, *problems)))
        to = structs.replace(origin, id=new_id(), conversation=origin.conversation or "default")
        reply = Reply(said, to.conversation, to.id, "local", actions, follow_up=True)
        await self._sdk.services.get(AGENT).deliver(reply, to)
