"""The `models` service: picks a source, retries, and falls back to the next."""

import asyncio
import math
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from homeagent_edge.contracts.models import Completion, DeltaKind, Prompt
from homeagent_edge.sdk import BusyError, Sdk, UnavailableError

from . import settings
from .failures import SourceError
from .request import ModelRequest, Quirk, estimate
from .sources import ENVIRONMENT, Source, Sources
from .token_usage import TokenUsage

if TYPE_CHECKING:
    from .client import Client

Record = Callable[[str, bytes], Awaitable[None]]
OnDelta = Callable[[DeltaKind, str], None]

BACKOFF_SECONDS = (0.5, 1.5)
PATIENCE_SECONDS = 5
LAST_PATIENCE_SECONDS = 30
"""How long one source may keep a person waiting between tries: with others left, and without."""
MAX_HOLD_SECONDS = 3600
REST_SECONDS = 60


@dataclass
class SourceHealth:
    """What has been learned of a source since the hub started."""

    model: str = ""
    """The one taken from the server's list."""
    quirks: frozenset[Quirk] = frozenset()
    problem: str = ""
    held_until: float = -math.inf
    """It is not asked before this, at its own request."""
    resting_until: float = -math.inf
    """Until this it is asked last, so that each round of a turn does not wait for it anew."""


class ModelService:
    def __init__(self, sdk: Sdk) -> None:
        self.ledger = TokenUsage(sdk)
        self.sources = Sources(sdk, self._forget_gone)
        self._sdk = sdk
        self._standings: dict[Source, SourceHealth] = {}
        self._running: dict[asyncio.Timeout, asyncio.Event] = {}

    @property
    def configured(self) -> bool:
        return bool(self.sources.all())

    def list_sources(self) -> list[str]:
        return [source.name for source in self.sources.all()]

    def current_source(self) -> str | None:
        return next((source.name for source in self._in_order()), None)

    async def set_source(self, name: str) -> None:
        first = [ENVIRONMENT] if ENVIRONMENT in self.list_sources() else []
        await self.sources.reorder([name, *first])
        self.standing(self.sources.get(name)).resting_until = -math.inf

    def standing(self, source: Source) -> SourceHealth:
        if source not in self.sources.all():
            return SourceHealth()
        return self._standings.setdefault(source, SourceHealth())

    async def complete(self, prompt: Prompt, record: Record, on_delta: OnDelta) -> Completion:
        if not (sources := self._in_order()):
            raise UnavailableError("No language model is set up. An owner can add one.")
        problems, capped = [], ""
        async with self.running():
            for source in sources:
                standing = self.standing(source)
                patience = LAST_PATIENCE_SECONDS if source == sources[-1] else PATIENCE_SECONDS
                try:
                    return await self._persist(source, prompt, record, on_delta, patience)
                except BusyError as error:
                    capped = str(error)
                except SourceError as error:
                    self._note_failure(source, standing, error)
                    problems.append(f"the source {source.name} {standing.problem}")
        if capped and not problems:
            raise BusyError(capped)
        raise UnavailableError(f"{'; '.join(problems)}. {capped}".strip())

    @cached_property
    def client(self) -> "Client":
        from .client import Client  # a hub with no model never needs the wire formats

        return Client(self._sdk, self.ledger)

    async def attempt(
        self, source: Source, prompt: Prompt, record: Record, on_delta: OnDelta
    ) -> Completion:
        """Ask once, and again in other words if the server objects to the wording."""
        from .client import encode, reworded

        standing = self.standing(source)
        model = source.model or standing.model or first_model(await self.client.models(source))
        standing.model = model
        reply_tokens = self._sdk.settings.get(settings.REPLY_TOKENS)
        temperature = self._sdk.settings.get(settings.TEMPERATURE)
        ask = ModelRequest(source, model, prompt, reply_tokens, temperature, standing.quirks)
        while True:
            body = encode(ask)
            await record(source.name, body)
            try:
                completion = await self.client.send(ask, body, on_delta)
            except SourceError as error:
                if not (other := reworded(ask, error)):
                    raise
                ask = other
            else:
                # One stale signature is no reason to drop all later ones.
                self._note_success(source, standing, ask.quirks - {Quirk.NO_OPAQUE})
                return completion

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Requests run in their callers' tasks, which the plugin's end would not reach."""
        ended = asyncio.Event()
        try:
            async with asyncio.timeout(None) as limit:
                self._running[limit] = ended
                yield
        except TimeoutError:
            if not limit.expired():
                raise
            raise UnavailableError("The models plugin was stopped.") from None
        finally:
            del self._running[limit]
            ended.set()

    async def stop(self) -> None:
        for limit in self._running:
            limit.reschedule(0)
        for ended in list(self._running.values()):
            await ended.wait()
        await self.ledger.save()

    async def _persist(
        self, source: Source, prompt: Prompt, record: Record, on_delta: OnDelta, patience: float
    ) -> Completion:
        clock, standing = self._sdk.clock, self.standing(source)
        backoffs, pause = list(BACKOFF_SECONDS), 0.0
        while True:
            if source not in self.sources.all():
                raise SourceError("was changed or removed meanwhile", "refused")
            self.ledger.check(source)
            if (held := standing.held_until - clock.monotonic()) > patience:
                raise SourceError(f"asked to be left alone for {math.ceil(held)} s more", "down")
            if (wait := max(held, pause)) > 0:
                patience, pause = patience - wait, 0
                await clock.sleep(wait)
                continue
            try:
                with self.ledger.reserve(source, estimate(prompt)):
                    return await self.attempt(source, prompt, record, on_delta)
            except SourceError as error:
                if error.trouble != "passing":
                    raise
                if hold := min(error.retry_after or 0, MAX_HOLD_SECONDS):
                    standing.held_until = clock.monotonic() + hold
                    error.cause += f" and asks for a wait of {math.ceil(hold)} s"
                if not backoffs or hold > patience:
                    raise
                pause = backoffs.pop(0)

    def _in_order(self) -> list[Source]:
        now = self._sdk.clock.monotonic()
        return sorted(self.sources.all(), key=lambda one: self.standing(one).resting_until > now)

    def _note_success(
        self, source: Source, standing: SourceHealth, quirks: frozenset[Quirk]
    ) -> None:
        standing.quirks, standing.problem, standing.resting_until = quirks, "", -math.inf
        if source in self._standings:
            self._sdk.status.clear(_notice(source), f"The model source {source.name} is back.")

    def _note_failure(self, source: Source, standing: SourceHealth, error: SourceError) -> None:
        standing.problem, standing.model = error.explain(source.key), ""
        if error.trouble != "refused":
            standing.resting_until = self._sdk.clock.monotonic() + REST_SECONDS
        if source in self._standings:
            self._sdk.status.warn(_notice(source), f"The model source {source.name} {error.cause}.")

    def _forget_gone(self) -> None:
        for source in set(self._standings) - set(self.sources.all()):
            del self._standings[source]
            self._sdk.status.clear(_notice(source))


def first_model(models: list[str]) -> str:
    if not models:
        raise SourceError("lists no chat model; install one there, or name one", "refused")
    return models[0]


def _notice(source: Source) -> str:
    return f"source:{source.name}"
