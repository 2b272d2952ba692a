"""SDK calls by which a plugin adds triggers, conditions and actions for rules."""

from typing import Annotated, Any

from msgspec import Meta

from homeagent_edge.contracts.kernel import BUS
from homeagent_edge.contracts.rules import RULES, PluginPart, Rules, Section
from homeagent_edge.sdk import Event, Origin, Undo

from ..session import Json, Session, serves, shaped, tidied

Name = Annotated[str, Meta(pattern=r"^\w{1,50}\Z")]


def _add(session: Session, section: Section, name: str, declared: Json, callback: int) -> None:
    part = shaped(tidied(declared), PluginPart, f"the {section} {name}")
    services = session.scope.services
    added: dict[Rules, Undo] = {}

    async def handle(options: Json, cause: Origin | None) -> Any:
        return await session.call(callback, options, origin=cause)

    def offer(event: Event | None = None) -> None:
        """The rules may be switched on after this plugin, or start again."""
        if (rules := services.find(RULES)) and rules not in added:
            added.clear()
            handler = handle if callback else None
            added[rules] = rules.add_part(section, f"{session.name}.{name}", part, handler)

    def register() -> Undo:
        def withdraw() -> None:
            for undo in (unsubscribe, *added.values()):
                undo()

        offer()
        unsubscribe = services.get(BUS).subscribe("plugins_changed", offer, session.name)
        return session.sdk.own(withdraw)

    session.keep(callback or (section, name), register)


@serves("rules.addTrigger")
def add_trigger(session: Session, name: Name, def_: Json) -> None:
    _add(session, "trigger", name, def_, 0)


@serves("rules.addCondition")
def add_condition(session: Session, name: Name, def_: Json, callback: int) -> None:
    _add(session, "condition", name, def_, callback)


@serves("rules.addAction")
def add_action(session: Session, name: Name, def_: Json, callback: int) -> None:
    _add(session, "action", name, def_, callback)


@serves("rules.fire")
def fire(session: Session, name: Name, data: Json | None = None) -> None:
    if rules := session.scope.services.find(RULES):
        rules.fire_plugin_trigger(f"{session.name}.{name}", data or {}, session.cause)
