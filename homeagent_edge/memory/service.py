"""The `memory` service: the layers, and the flow of turns into them."""

import asyncio
import dataclasses
from collections import Counter, deque
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from homeagent_edge.contracts.memory import ContextEngine, Exchange, MemoryProvider
from homeagent_edge.contracts.models import estimate_tokens
from homeagent_edge.contracts.scope import contain
from homeagent_edge.contracts.settings import one_of
from homeagent_edge.sdk import ConflictError, HubError, Origin, Sdk, Setting, Undo

from . import notes
from .access import Visibility, conversation_owner
from .cleaners import Cleaners
from .context import Conversations, Relevance
from .documents import Documents
from .forgetting import Forgetting
from .graph import FactGraph
from .index import Index
from .knowledge import Knowledge
from .people import People
from .settings import BUILT_IN, CONTEXT_TOKENS, DISTIL_WITH_MODEL, ENGINE, PROVIDER
from .text_log import TextLog
from .text_matching import Holds

if TYPE_CHECKING:
    from .dialogue import Dialogue

T = TypeVar("T")

MAX_WAITING = 2000
KEEP_SECONDS = 60
RECALL_SECONDS = 3
UPKEEP_SECONDS = 3600


def _rate(counts: Counter[str], *more: str) -> dict[str, object]:
    asked = counts["hits"] + counts["misses"]
    shown = {name: counts[name] for name in ("hits", "misses", *more)}
    return {**shown, "hit_rate": round(counts["hits"] / asked, 3) if asked else None}


class Memory:
    def __init__(self, sdk: Sdk) -> None:
        self.index = index = Index(sdk)
        self.forgetting = Forgetting(index, self._drop_waiting)
        self.facts = FactGraph(index, self.forgetting)
        self.people = People(index)
        self.documents = Documents(index, self.forgetting)
        self.knowledge = Knowledge(index, self.forgetting)
        self.log = TextLog(index)
        self._sdk = sdk
        self._cleaners = Cleaners(index)
        self._providers: dict[str, MemoryProvider] = {
            BUILT_IN: Conversations(index, self._cleaners)
        }
        self._engines: dict[str, ContextEngine] = {BUILT_IN: Relevance()}
        sdk.settings.define(
            dataclasses.replace(PROVIDER, check_new=one_of(self._providers.keys)),
            dataclasses.replace(ENGINE, check_new=one_of(self._engines.keys)),
        )
        self._waiting: deque[Exchange] = deque(maxlen=MAX_WAITING)
        self._keeping: asyncio.Task[None] | None = None
        self._conversed = False
        self.confiding: deque[str] = deque(maxlen=600)
        """Turns that asked for privacy, which holds even if a model leaves it out of its call."""

    async def start(self) -> None:
        # Freed pages are zeroed, or a copy of a forgotten text could lie in the file for years.
        await self.index.store.query("PRAGMA secure_delete = ON")
        await self.index.vectors.start()
        self._sdk.events.subscribe("user_removed", lambda _event: self.forgetting.departed())
        self._sdk.spawn(self._upkeep())

    async def stop(self) -> None:
        if self._keeping:
            await asyncio.wait([self._keeping], timeout=2)
        await self.index.vectors.close()

    @cached_property
    def dialogue(self) -> "Dialogue":
        from .dialogue import Dialogue  # its patterns take a while to compile

        return Dialogue(self.index, self.forgetting)

    def status(self) -> dict[str, object]:
        vectors = self.index.vectors
        busy = bool(self._keeping and not self._keeping.done())
        return vectors.status() | {
            "pending": vectors.pending + len(self._waiting) + busy,
            "cleaner_cache": _rate(self._cleaners.counts, "failures"),
            "embedding_cache": _rate(vectors.counts),
        }

    def confides(self, text: str, origin: Origin) -> bool:
        from .statement_framing import secrecy

        private, sensitive = secrecy(text)
        if private or (sensitive and origin.actor.signed_in):
            self.confiding.append(origin.id)
        return private or sensitive

    def tells_privately(self, text: str) -> bool:
        from .statement_framing import told

        return (said := told(text)).private and said.instructs

    async def answer(self, question: str, origin: Origin) -> str | None:
        return await self.dialogue.answer(question, origin)

    def keep(self, exchange: Exchange) -> None:
        self._conversed |= exchange.conversational
        self._waiting.append(exchange)
        if not self._keeping or self._keeping.done():
            self._keeping = self._sdk.spawn(self._keep_waiting())

    async def notes(self, text: str, origin: Origin, shown: Sequence[str]) -> list[str]:
        """A turn goes on without them if recall fails or is slow."""
        left = self._sdk.settings.get(CONTEXT_TOKENS)
        if not left:
            return []
        engine = self._chosen(self._engines, ENGINE)
        provider = self._chosen(self._providers, PROVIDER)
        try:
            async with self._sdk.clock.timeout(RECALL_SECONDS):
                lines = await contain(engine.notes(text, origin, provider, shown, left))
            return [line for line in lines if (left := left - estimate_tokens(line)) >= 0]
        except Exception as error:
            self._sdk.log.warning("could not recall anything for turn %s: %r", origin.id, error)
            return []

    def add_provider(self, name: str, provider: MemoryProvider) -> Undo:
        return _offer(self._providers, name, provider)

    def add_engine(self, name: str, engine: ContextEngine) -> Undo:
        return _offer(self._engines, name, engine)

    def _chosen(self, offered: dict[str, T], setting: Setting[str]) -> T:
        name = self._sdk.settings.get(setting)
        if name in offered:
            self._sdk.status.clear(setting.key)
            return offered[name]
        self._sdk.status.warn(
            setting.key, f"No plugin offers the {setting.label.lower()} {name}; using {BUILT_IN}."
        )
        return offered[BUILT_IN]

    def _drop_waiting(self, holds: Holds, owners: Visibility | None) -> None:
        for exchange in list(self._waiting):
            theirs = owners is None or conversation_owner(exchange.origin) in owners
            if theirs and any(holds(said.text) for said in exchange.said):
                self._waiting.remove(exchange)

    async def _keep_waiting(self) -> None:
        while self._waiting:
            async with self.forgetting.lock:
                if self._waiting:
                    await self._keep(self._waiting.popleft())

    async def _keep(self, exchange: Exchange) -> None:
        try:
            async with asyncio.timeout(KEEP_SECONDS):
                await self.log.keep(exchange)
                await contain(self._chosen(self._providers, PROVIDER).keep(exchange))
        except Exception as error:
            self._sdk.log.warning("could not keep turn %s: %r", exchange.origin.id, error)

    async def _upkeep(self) -> None:
        if await self.index.store.query("SELECT 1 FROM memory_unindexed LIMIT 1"):
            await self.index.write_in_slices(notes.finish_indexing)
        await self.forgetting.departed()
        while True:
            await self._sdk.clock.sleep(UPKEEP_SECONDS)
            from .fact_extraction import distil

            with_model = self._sdk.settings.get(DISTIL_WITH_MODEL)
            conversed, self._conversed = self._conversed, False
            try:
                await self.log.expire()
                if conversed or not with_model:  # an idle hub calls no model
                    await distil(self.index, self.forgetting.lock, with_model=with_model)
            except HubError as error:
                self._sdk.log.warning("memory's upkeep is put off: %s", error)


def _offer(offered: dict[str, T], name: str, offer: T) -> Undo:
    if name in offered:
        raise ConflictError(f"{name} is offered already")
    offered[name] = offer

    def withdraw() -> None:
        if offered.get(name) is offer:
            del offered[name]

    return withdraw
