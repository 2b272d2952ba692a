"""Tells people what came of a timer, in its conversation and as a notice."""

from collections.abc import Sequence

from msgspec import structs

from homeagent_edge.contracts.agent import AGENT
from homeagent_edge.contracts.home import HOME
from homeagent_edge.contracts.kernel import STATUS
from homeagent_edge.contracts.rules import RULES_CHANNEL
from homeagent_edge.contracts.timers import Timer, announce_ring
from homeagent_edge.sdk import Action, Event, Origin, Reply, Role, Sdk, new_id

from .store import TimerStore
from .unanswered import Unanswered

SETTLE_SECONDS = 3
"""After a start, for brokers and speakers to connect."""


class Notifier:
    def __init__(self, sdk: Sdk, store: TimerStore, unanswered: Unanswered) -> None:
        self._sdk, self._store, self._unanswered = sdk, store, unanswered
        self._home, self._status = sdk.services.get(HOME), sdk.services.get(STATUS)
        self._settled_at = sdk.clock.monotonic() + SETTLE_SECONDS
        self._waiting: set[str] = set()
        sdk.events.subscribe("timers_changed", self._on_change)

    def until_settled(self) -> float:
        return max(self._settled_at - self._sdk.clock.monotonic(), 0)

    async def settle(self) -> None:
        await self._sdk.clock.sleep(self.until_settled())
        await self._sdk.until_ready()

    async def ring(self, timer: Timer, text: str, cause: Origin, *, missed: bool = False) -> None:
        if missed:
            key = f"missed {timer.id}"
            self._status.report(self._sdk.name, key, text, Role.GUEST, timer.audience)
        else:
            self._unanswered.add(timer, text)
        announce_ring(self._sdk.events.publish, timer.id, timer.kind, text, cause, missed=missed)
        await self.tell(text, [], cause, private=bool(timer.audience))

    async def give_up(self, key: str, text: str, cause: Origin) -> None:
        self._status.report(self._sdk.name, f"missed {key}", text)
        await self.tell(text, [], cause)

    def waiting(self, timer_id: str, text: str) -> None:
        self._waiting.add(timer_id)
        self._status.warn(self._sdk.name, f"waiting {timer_id}", text, Role.MEMBER)

    async def tell(
        self, text: str, actions: Sequence[Action], cause: Origin, *, private: bool = False
    ) -> None:
        if cause.channel == RULES_CHANNEL:
            return  # nobody is listening there, and the notice says it
        said = " ".join(filter(None, (text, self._home.describe(actions, cause.actor))))
        to = structs.replace(cause, id=new_id(), conversation=cause.conversation or "default")
        reply = Reply(said, to.conversation, to.id, "local", tuple(actions), follow_up=True)
        agent = self._sdk.services.get(AGENT)
        if private:
            agent.keep_private(to)
        await agent.deliver(reply, to)

    def _on_change(self, event: Event) -> None:
        for timer_id in list(self._waiting):
            if not ((timer := self._store.timers.get(timer_id)) and timer.overdue):
                self._waiting.discard(timer_id)
                self._status.clear(self._sdk.name, f"waiting {timer_id}")
