"""What the service does once there is a sentence: the home's names, and each conversation."""

import asyncio
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from homeagent_edge.contracts.agent import AGENT
from homeagent_edge.contracts.home import HOME
from homeagent_edge.contracts.kernel import SETTINGS
from homeagent_edge.contracts.language import Expected, Plan, Unplaced
from homeagent_edge.contracts.units import in_fahrenheit
from homeagent_edge.contracts.visibility import may_see
from homeagent_edge.sdk import HOUSEHOLD, Action, Actor, Origin, Role, Sdk

from . import plugin_kinds
from .devices.planning import plan_commands
from .devices.search import described
from .devices.sentence import Sentence
from .foreign.grammar import Grammar, Mentioned
from .names import Names
from .pipeline import Pipeline
from .turn import Topic, Topics, Turn, Understood

_MANY_DEVICES = 300


class Parser:
    def __init__(self, sdk: Sdk) -> None:
        self._sdk = sdk
        self._home = sdk.services.get(HOME)
        self._topics = Topics(sdk.clock)
        self._piped = Pipeline(())
        self._indexed: dict[bool, tuple[tuple[int, bool], Names]] = {}
        """For members and for guests, who must not learn who lives here."""
        self._expected: tuple[tuple[Names, Pipeline], Expected] | None = None

    def _names(self, viewer: Actor = HOUSEHOLD) -> Names:
        if index := self._indexer(viewer):
            index()
        return self._indexed[may_see(viewer, None, Role.MEMBER)][1]

    async def _update_names(self, viewer: Actor) -> None:
        """In a thread where there are many names, as they would hold up other commands."""
        if not (index := self._indexer(viewer)):
            return
        if len(self._home.devices(viewer)) > _MANY_DEVICES:
            await asyncio.to_thread(index)
        else:
            index()

    def _indexer(self, viewer: Actor) -> Callable[[], None] | None:
        """What brings the names up to date, if they are not."""
        home, member = self._home, may_see(viewer, None, Role.MEMBER)
        key = home.revision, in_fahrenheit(self._sdk.services.get(SETTINGS))
        if member in self._indexed and self._indexed[member][0] == key:
            return None
        devices, areas = home.devices(viewer), home.areas()
        kinds = {name: home.kind(name) for name in {device.kind for device in devices}}

        def index() -> None:
            names = Names(devices, areas, home.get, kinds.__getitem__, fahrenheit=key[1])
            self._indexed[member] = key, names

        return index

    def _pipeline(self) -> Pipeline:
        agent = self._sdk.services.find(AGENT)
        modules, added = (agent.skills(), agent.intents()) if agent else ((), ())
        if modules is not self._piped.modules or added is not self._piped.added:
            self._piped = Pipeline(modules, added)
        return self._piped

    def _area(self, origin: Origin) -> str | None:
        area = self._home.area(origin.area) if origin.area else None
        return area.name if area else None

    def _turn(self, text: str, origin: Origin) -> Turn:
        topic = self._topics.get(origin.thread)
        names, area = self._names(origin.actor), self._area(origin)
        blank = Turn("", Sentence(), names, area, topic, origin, self._sdk, self._pipeline())
        return blank.saying(text)

    async def prepare(self, viewer: Actor) -> None:
        await self._pipeline().load()
        await self._update_names(viewer)

    async def understand(
        self, text: str, origin: Origin, grammar: asyncio.Task[Grammar | str] | None
    ) -> Plan | Unplaced:
        await self._update_names(origin.actor)
        result = await plugin_kinds.understand(self._pipeline(), self._turn(text, origin))
        if isinstance(result, Plan) or grammar is None:
            return result
        other = await self._in_own_language(text, origin, await asyncio.shield(grammar))
        if isinstance(other, Plan):
            return other
        question = other.state_question or result.state_question
        command, answered = other.command or result.command, result.answered and not other.say
        return Unplaced(other.say or result.say, question, command, answered)

    async def _in_own_language(
        self, text: str, origin: Origin, grammar: Grammar | str
    ) -> Plan | Unplaced:
        if isinstance(grammar, str):
            return Unplaced(grammar)
        names = self._names(origin.actor)
        parsed = await asyncio.to_thread(grammar.parse, text, Mentioned(text, names))
        if isinstance(parsed, Unplaced):
            return parsed
        if names is not self._names(origin.actor):
            return Unplaced("The devices have just changed. Say it again.", command=True)
        return plan_commands([parsed], names, self._area(origin))

    def accept(self, plan: Plan, origin: Origin) -> None:
        topic = plan.topic if isinstance(plan, Understood) else Topic()
        self._topics.set(origin.thread, replace(topic, turn=origin.id) if topic.about else topic)

    def offer(
        self, text: str, origin: Origin, tools: Sequence[str], actions: Sequence[Action]
    ) -> str:
        turn, skills = self._turn(text, origin), self._pipeline().registry.skills
        offers = (skill.offer(turn, tools, actions) for skill in skills if skill.offer)
        offer = next(filter(None, offers), None)
        # A later sentence may have been answered while the model was thinking.
        if offer is None or self._topics.get(origin.thread) != Topic():
            return ""
        self._topics.set(origin.thread, offer.topic)
        return offer.say

    def nearest(self, text: str, origin: Origin) -> str:
        from .conversation.suggestions import nearest

        return nearest(self._turn(text, origin))

    def search(self, text: str, origin: Origin) -> list[str]:
        turn = self._turn(text, origin)
        found = described(turn.phrases, turn.names)
        return [device.id for device in self._home.devices(origin.actor) if device.id in found]

    async def expected(self, viewer: Actor) -> Expected:
        from .expected import expected

        await self._update_names(viewer)
        names, pipeline = key = self._names(viewer), self._pipeline()
        if self._expected is None or self._expected[0] != key:
            await pipeline.load()
            self._expected = key, await asyncio.to_thread(expected, names, pipeline.registry)
        return self._expected[1]
