"""SDK calls about the plugin itself, model sources and other plugins."""

from typing import Any

from homeagent_edge.contracts.models import MODELS
from homeagent_edge.sdk import Finding, NotFoundError

from ..configuration import as_text
from ..session import Json, Session, serves


@serves("log")
def log(session: Session, level: Any = "info", message: Any = "") -> None:
    session.log.add(as_text(level), as_text(message))


@serves("session.info")
def facts(session: Session) -> Json:
    known: Json = {"plugin": session.name, "data_dir": data_dir(session)}
    if cause := session.cause:
        known |= {"channel": cause.channel, "conversation": cause.conversation}
        known |= {"user": cause.actor.name, "role": cause.actor.role, "area": cause.area}
    return known


@serves("settings.dataDir")
def data_dir(session: Session) -> str:
    return str(session.sdk.data_dir.resolve())


@serves("lifecycle.autoRestart")
def auto_restart(session: Session, enabled: bool = False) -> None:
    session.auto_restart = enabled


@serves("callback.cancel")
def cancel(session: Session, callback: int) -> None:
    session.drop(callback)


@serves("llm.listSources")
def sources(session: Session) -> list[str]:
    return models.list_sources() if (models := session.scope.services.find(MODELS)) else []


@serves("llm.currentSource")
def current_source(session: Session) -> str:
    models = session.scope.services.find(MODELS)
    return (models.current_source() if models else None) or ""


@serves("llm.setSource")
async def set_source(session: Session, name: str) -> None:
    await session.scope.services.get(MODELS).set_source(name)


@serves("plugin.listLoaded")
def loaded(session: Session) -> list[str]:
    return [plugin.name for plugin in session.runners.host.plugins() if plugin.enabled]


@serves("plugin.isDisabled")
def is_disabled(session: Session, name: str) -> bool:
    return session.runners.host.is_disabled(name)


@serves("plugin.reloadOne")
def reload_one(session: Session, name: str) -> None:
    if name != session.name:
        session.scope.need("settings.cross")
    if name not in [plugin.name for plugin in session.runners.installed()]:
        raise NotFoundError(f"there is no installed plugin called {name}")
    session.runners.restart_soon(name)


@serves("doctor.addCheck")
def add_check(session: Session, callback: int) -> None:
    async def check() -> list[Finding]:
        if trouble := await session.call(callback):
            return [Finding(session.name, "warning", as_text(trouble)[:500], weight=35)]
        return [Finding(session.name, "ok", "It finds nothing wrong.")]

    session.keep(callback, lambda: session.sdk.status.add_check(check))
