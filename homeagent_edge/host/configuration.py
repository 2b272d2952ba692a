"""Converts a setting that a plugin's manifest describes into one of the hub's."""

import re
from typing import Any

import msgspec

from homeagent_edge.contracts.installed import ConfigField
from homeagent_edge.sdk import InvalidError, Setting
from homeagent_edge.support.parsing import mismatch

MAX_VALUE = 64 * 1024
_KEY = re.compile(r"[^\x00-\x1f]{1,200}")
_BLANK: dict[str, Any] = {"boolean": False, "number": 0.0, "multiselect": ()}


def as_setting(key: str, field: ConfigField) -> Setting[Any]:
    if not _KEY.fullmatch(key):
        raise InvalidError("a setting's key must be one line of up to 200 characters")
    options = tuple(o if isinstance(o, str) else as_text(o.get("value")) for o in field.options)
    default = _BLANK.get(field.type, "")
    if isinstance(default, str):
        default = as_text(field.default)
    elif field.default not in (None, ""):
        kind = tuple[str, ...] if field.type == "multiselect" else type(default)
        try:
            default = msgspec.convert(field.default, kind, strict=False)
        except msgspec.ValidationError as error:
            raise mismatch(error, kind, f"the default of the setting {key}") from None

    def check(value: object) -> None:
        if field.required and value in ("", ()):
            raise InvalidError(f"“{field.label or key}” must not be empty")
        if len(as_text(value)) > MAX_VALUE:
            raise InvalidError(f"“{field.label or key}” may have at most {MAX_VALUE} characters")

    return Setting(
        key,
        default,
        field.label or key,
        description=field.description,
        options=options if field.type in ("select", "multiselect") else (),
        minimum=field.minimum,
        maximum=field.maximum,
        secret=field.secret,
        check=check,
    )


def plain(value: object) -> object:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def as_text(value: object) -> str:
    """As the original keeps every value: `true`, `30`."""
    if value is None or isinstance(value, str):
        return value or ""
    return msgspec.json.encode(plain(value)).decode()
