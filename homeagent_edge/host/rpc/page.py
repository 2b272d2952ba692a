"""SDK calls that add widgets, overlays and themes to the page."""

from homeagent_edge.sdk import Origin

from ..session import Json, Session, serves

_KINDS = {"ui.widget": "widgets", "ui.overlay": "overlays", "ui.theme": "themes"}


@serves("ui.widget", "ui.overlay", "ui.theme", "ui.language")
def contribute(
    session: Session,
    called: str,
    widget: Json | None = None,
    overlay: Json | None = None,
    theme: Json | None = None,
    pack: Json | None = None,
) -> None:
    item = widget or overlay or theme or pack or {}
    session.runners.contributions.put(session.name, _KINDS.get(called, "languages"), item)


@serves("ui.remove")
def withdraw(session: Session, id_: str) -> None:
    session.runners.contributions.remove(session.name, id_)


@serves("ui.onAction")
def on_action(session: Session, callback: int) -> None:
    handlers = session.runners.contributions.on_action

    async def pressed(item: str, action: str, origin: Origin) -> object:
        return await session.call(callback, item, action, origin=origin)

    def forget() -> None:
        if handlers.get(session.name) is pressed:
            del handlers[session.name]

    session.keep(callback, lambda: session.sdk.own(forget))
    handlers[session.name] = pressed
