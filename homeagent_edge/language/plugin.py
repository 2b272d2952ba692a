"""The `language` service. The first sentence loads the parser, so an idle hub stays small."""

import asyncio
import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec import Struct

from homeagent_edge.contracts.language import LANGUAGE, Expected, Plan, Unplaced
from homeagent_edge.sdk import Action, Actor, Origin, Plugin, Request, Role, Sdk, Setting
from homeagent_edge.support.imports import import_in_thread

from .foreign.languages import languages

if TYPE_CHECKING:
    from .foreign.grammar import Grammar
    from .service import Parser

_PARSER = f"{__package__}.service"
SPOKEN = Setting(
    "language",
    "en",
    "Language",
    description="Basic commands are understood in this language as well as in English.",
    options=("en", *languages()),
)


class _Search(Struct):
    q: str = ""


class LanguagePlugin(Plugin):
    async def start(self, sdk: Sdk) -> None:
        self._sdk = sdk
        self._grammar: asyncio.Task[Grammar | str] | None = None
        sdk.settings.define(SPOKEN)
        sdk.settings.watch(self._choose_language)
        self._choose_language()
        sdk.services.provide(LANGUAGE, self)
        sdk.routes.add("GET", "/api/v1/search", self._search, role=Role.GUEST)
        sdk.routes.add("POST", "/api/v1/chat/prepare", self._prepare, role=Role.GUEST)

    async def _search(self, request: Request) -> object:
        """The devices that some words describe."""
        await import_in_thread(_PARSER)
        return {"devices": self._parser.search(request.options(_Search).q, request.origin())}

    async def _prepare(self, request: Request) -> object:
        """Load the parser ahead of a sentence, which is then answered sooner."""
        await import_in_thread(_PARSER)
        await self._parser.prepare(request.actor)
        return {}

    def _choose_language(self) -> None:
        self._sdk.status.clear("extra")
        code = self._sdk.settings.get(SPOKEN)
        self._grammar = self._sdk.spawn(self._load(code)) if code in languages() else None

    async def _load(self, code: str) -> "Grammar | str":
        """The grammar, or why there is none."""
        from .foreign.grammar import Grammar

        try:
            return await asyncio.to_thread(Grammar, code)
        except ImportError:
            problem = (
                f"{languages()[code].name} needs the languages extra, which is not installed: "
                'run pip install "homeagent-edge[languages]" and restart the hub.'
            )
            if self._grammar is asyncio.current_task():
                self._sdk.status.warn("extra", problem)
            return problem

    @functools.cached_property
    def _parser(self) -> "Parser":
        from .service import Parser

        return Parser(self._sdk)

    async def understand(self, text: str, origin: Origin) -> Plan | Unplaced:
        await import_in_thread(_PARSER)
        return await self._parser.understand(text, origin, self._grammar)

    def accept(self, plan: Plan, origin: Origin) -> None:
        self._parser.accept(plan, origin)

    def offer(
        self, text: str, origin: Origin, tools: Sequence[str], actions: Sequence[Action]
    ) -> str:
        return self._parser.offer(text, origin, tools, actions)

    def nearest(self, text: str, origin: Origin) -> str:
        return self._parser.nearest(text, origin)

    async def expected(self, viewer: Actor) -> Expected:
        await import_in_thread(_PARSER, f"{__package__}.expected")
        return await self._parser.expected(viewer)
