"""The original's calls for settings, which give every value as text."""

from typing import Any

from homeagent_edge.contracts.installed import ConfigField
from homeagent_edge.kernel.settings import CORE, full_key
from homeagent_edge.sdk import DeniedError, NotFoundError

from ..configuration import as_text, plain
from ..session import Json, Session, serves, shaped, tidied

_TYPES = {"bool": "boolean", "boolean": "boolean", "select": "select", "multiselect": "multiselect"}
_TYPES |= dict.fromkeys(("int", "integer", "float", "number"), "number")
_OPEN = ("core.timezone", "core.units")
"""The hub's other settings name brokers, programs, files and keys: each a way to more rights."""


def _not_found(key: str) -> NotFoundError:
    return NotFoundError(f'config key "{key}" not found')


def every(session: Session) -> Json:
    values = session.runners.plugin_settings.values(session.name)
    return {key: plain(value) for key, value in values.items()}


def asks_for_data_dir(method: str, params: Json) -> bool:
    """Its plugins keep their files under this core setting. Here each gets its own folder."""
    key = str(params.get("key"))
    return method == "settings.getCore" and _name(CORE, key) == "core.daemon.data_dir"


@serves("settings.get")
def get(session: Session, key: str) -> str:
    if key not in (values := every(session)):
        raise _not_found(key)
    return as_text(values[key])


@serves("settings.set")
async def set_own(session: Session, key: str, value: Any = None) -> None:
    await session.runners.plugin_settings.set(
        session.name, key, value, session.sdk.settings._origin()
    )


@serves("settings.list")
def keys(session: Session, prefix: str = "") -> list[str]:
    return sorted(key for key in every(session) if key.startswith(prefix))


@serves("settings.registerDef")
def define(session: Session, def_: Json) -> None:
    given = {key.lower().replace("_", ""): value for key, value in tidied(def_).items()}
    kind = str(given.get("type"))
    field = {
        "type": _TYPES.get(kind, "string"),
        "label": given.get("displayname", ""),
        "description": given.get("description", ""),
        "default": given.get("default"),
        "options": [
            as_text(option) for option in shaped(given.get("options", []), list, "options")
        ],
        "section": given.get("category", ""),
        "secret": kind == "password" or given.get("secret", False),
        "required": given.get("required", False),
    }
    if given.get("min") != given.get("max"):  # Go writes two zeros for no range
        field |= {"minimum": given.get("min"), "maximum": given.get("max")}
    key = shaped(given.get("key"), str, "the setting's key")
    session.runners.plugin_settings.define(
        session.name, key, shaped(field, ConfigField, f"the setting {key}")
    )


@serves("settings.defs")
def definitions(session: Session, prefix: str = "") -> list[Json]:
    return [
        {
            "key": key,
            "default": as_text(field.default),
            "type": "bool" if field.type == "boolean" else field.type,
            "display_name": field.label,
            "description": field.description,
            "category": field.section,
            "options": field.options,
        }
        for key, field in session.runners.plugin_settings.fields(session.name).items()
        if key.startswith(prefix)
    ]


def _name(plugin: str, key: str) -> str:
    return full_key(plugin, key.removeprefix("core.") if plugin == CORE else key)


def _readable(session: Session, prefix: str) -> dict[str, object]:
    """Built-ins' settings say where the household's data goes, so installed plugins get none."""
    values, _ = session.runners.kernel.settings.describe(prefix)
    if not session.installed or prefix.startswith(f"{CORE}."):
        return values
    return {
        name: value for name, value in values.items() if session.runners.plugin_settings.owner(name)
    }


@serves("settings.getCore", "settings.getPlugin")
def get_other(session: Session, key: str, plugin: str = CORE) -> str:
    values = _readable(session, name := _name(plugin, key))
    if name not in values:
        raise _not_found(key)
    return as_text(values[name])


@serves("settings.setCore", "settings.setPlugin")
async def set_other(session: Session, key: str, value: Any = None, plugin: str = CORE) -> None:
    name, settings = _name(plugin, key), session.runners.kernel.settings
    plugin_settings, origin = session.runners.plugin_settings, session.sdk.settings._origin()
    own = session.name if session.installed and plugin == session.name else None
    if other := plugin_settings.owner(name) or own:
        _check_gains_nothing(session, other, name)
        await plugin_settings.set(other, name.removeprefix(full_key(other, "")), value, origin)
    elif name not in settings.describe(name)[0]:
        raise _not_found(key)
    elif session.installed and name not in _OPEN:
        raise DeniedError(f"only an owner may change {name}")
    else:
        await settings.change(name, value, origin)


def _check_gains_nothing(session: Session, other: str, name: str) -> None:
    """Whoever sets another plugin's settings steers it, with its grants and its secrets."""
    plugin_settings = session.runners.plugin_settings
    if other == session.name or not session.installed:
        return
    values = plugin_settings.values(other)
    is_secret = session.runners.kernel.settings.is_secret
    secrets = [key for key, value in values.items() if value and is_secret(other, key)]
    if {full_key(other, key) for key in secrets} - {name}:
        raise DeniedError(f"only an owner may change {name}, since {other} holds a secret")
    for permission in session.runners.rights(other).granted:
        session.scope.need(permission)


@serves("settings.listCore", "settings.listPlugin")
def other_keys(session: Session, prefix: str = "", plugin: str = CORE) -> list[str]:
    values = _readable(session, _name(plugin, prefix))
    return [name.removeprefix(f"plugin.{plugin}.") for name in values]


@serves("settings.dump")
def dump(session: Session) -> dict[str, str]:
    values, _ = session.runners.kernel.settings.describe(f"{CORE}.")
    return {name: as_text(value) for name, value in values.items()}


@serves("settings.plugins")
def namespaces(session: Session) -> list[str]:
    return [CORE, *(plugin.name for plugin in session.runners.host.plugins())]
