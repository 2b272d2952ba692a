"""The SDK call by which a plugin adds sentences."""

from homeagent_edge.sdk import Origin

from ..session import Json, Session, serves


@serves("intents.add")
def add(session: Session, name: str, def_: Json, callback: int) -> None:
    async def handle(slots: Json, origin: Origin) -> object:
        return await session.call(callback, slots, origin=origin)

    # Lua has only `{}` for an empty list.
    definition = {key: value for key, value in def_.items() if value not in ({}, [], None)}
    session.keep(callback, lambda: session.sdk.intents.add(name, definition, handle))
