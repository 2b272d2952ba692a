"""One serial device: turns its lines into state, and commands into lines."""

import asyncio
import contextlib
from collections.abc import Callable

from homeagent_edge.sdk import DriverLink, HubError, Sdk, State, UnavailableError, Value

from .connection import Connection
from .dialect import Dialect
from .lines import Noise

MISSES = 3
"""This many unanswered polls in a row make it unavailable."""


class SerialDevice:
    def __init__(
        self,
        sdk: Sdk,
        link: DriverLink,
        key: str,
        dialect: Dialect,
        connection: Connection,
        set_outage: Callable[[str, str | None], None],
    ) -> None:
        self.connection, self.config = connection, dialect.config
        self._sdk, self._link, self._key = sdk, link, key
        self._dialect, self._set_outage = dialect, set_outage
        self._known: set[str] = set()
        """Properties heard or commanded since the port opened. A first reading is no event."""
        self._heard_at = sdk.clock.monotonic()
        self._silence: str | None = None
        # A bare number may as well be the answer to another device's poll.
        self._asked_only = bool(self.config.poll and dialect.pattern and dialect.pattern.anonymous)
        self._reopened = asyncio.Event()
        self._tasks = [sdk.spawn(self._poll(self.config.poll))] if self.config.poll else []
        if self.config.silence_seconds:
            self._tasks.append(sdk.spawn(self._mind_silence(self.config.silence_seconds)))
        set_outage(key, connection.problem)

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        self._sdk.status.clear(self._key)

    def port_changed(self) -> None:
        self._heard_at = self._sdk.clock.monotonic()
        if self.connection.problem:
            self._known.clear()
        else:
            self._reopened.set()
        self._set_outage(self._key, self.connection.problem or self._silence)

    def hear(self, line: str | Noise) -> None:
        if isinstance(line, str) and not self._asked_only:
            self._take(line)

    async def send(self, changes: State) -> None:
        fields = self._dialect.fields
        lines = {name: fields[name].command(value) for name, value in changes.items()}
        async with self.connection.turn():
            for name, line in lines.items():
                self._known.add(name)
                await self._command(
                    line, {name: changes[name]} if fields[name].told_by_reply else {}
                )

    async def _command(self, line: str, told: State) -> None:
        """`told` is the state that a reply stands for, even one that comes late."""
        config, reply, error = self.config, self._dialect.reply, self._dialect.error
        refusals = []

        def answers(heard: str) -> bool:
            if error and error.read(heard) is not None:
                refusals.append(heard)
                return True
            if reply and reply.read(heard) is not None:
                self._link.report(self._key, told)
                return True
            return False

        answer = answers if reply else None
        if not await self.connection.ask(line, config.line_ending, answer, config.timeout_seconds):
            raise TimeoutError  # it may have obeyed, which the hub calls unconfirmed
        if refusals:
            raise UnavailableError(f"it answered {refusals[0][:100]!r}")

    def _take(self, line: str) -> bool:
        state, action = self._dialect.read(line)
        if not (state or action):
            return False
        self._heard_at = self._sdk.clock.monotonic()
        if self._silence:
            self._set_silence(None)
        self._report(state)
        if action and not self.connection.booting:  # a board may repeat its last press as it starts
            self._link.press(self._key, action)
        return True

    def _report(self, state: dict[str, Value]) -> None:
        for live in (False, True):
            if part := {n: value for n, value in state.items() if (n in self._known) == live}:
                self._link.report(self._key, part, live=live)
        self._known.update(state)

    async def _poll(self, request: str) -> None:
        config, misses = self.config, 0

        def answers(line: str) -> bool:
            return self._take(line) if self._asked_only else bool(self._dialect.read(line)[0])

        while True:
            with contextlib.suppress(HubError):  # a lost port is reported by its connection
                async with self.connection.turn():
                    answered = await self.connection.ask(
                        request, config.line_ending, answers, config.timeout_seconds
                    )
                misses = 0 if answered else misses + 1
                if misses >= MISSES and not self.connection.problem:
                    self._set_silence(f"it does not answer {request}")
            self._reopened.clear()
            with contextlib.suppress(TimeoutError):
                async with self._sdk.clock.timeout(config.poll_seconds):
                    await self._reopened.wait()

    async def _mind_silence(self, seconds: float) -> None:
        clock = self._sdk.clock
        while True:
            left = self._heard_at + seconds - clock.monotonic()
            if left <= 0 and not self.connection.problem:
                self._set_silence(f"it has said nothing for {seconds:g} seconds")
            await clock.sleep(left if left > 0 else seconds)

    def _set_silence(self, reason: str | None) -> None:
        self._silence = reason
        self._set_outage(self._key, self.connection.problem or reason)
        if reason:
            self._known.clear()
            self._sdk.status.warn(self._key, f"{self.config.name} is unavailable: {reason}")
        else:
            self._sdk.status.clear(self._key, f"{self.config.name} works again")
