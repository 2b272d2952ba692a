"""Value and command templates. The usual ones are a path into JSON, and need no Jinja."""

import re
from collections.abc import Mapping
from functools import lru_cache, partial

from homeagent_edge.sdk import InvalidError

from .payload import Payload, Template

MAX_TEMPLATE = 4000

_STEP = re.compile(r"""\.([A-Za-z_]\w*)|\[\s*(?:'([^'\\]*)'|"([^"\\]*)"|(\d{1,6}))\s*\]""")
_PLAIN = re.compile(
    r"\s*\{\{\s*(?:value|value_json(?P<path>(?:" + _STEP.pattern + r")+))"
    r"\s*(?:\|\s*is_defined\s*)?\}\}\s*"
)


@lru_cache(maxsize=512)
def template(source: str) -> Template:
    if len(source) > MAX_TEMPLATE:
        raise InvalidError(f"is longer than {MAX_TEMPLATE} characters")
    if plain := _PLAIN.fullmatch(source):
        if not plain["path"]:
            return lambda payload, _names: str(payload.value).strip()
        steps = _STEP.findall(plain["path"])
        return partial(_follow, [int(step[3]) if step[3] else "".join(step) for step in steps])
    from .template_sandbox import compiled  # Jinja costs memory that most homes need not spend

    return compiled(source)


def _follow(path: list[int | str], payload: Payload, _names: Mapping[str, object]) -> str:
    value = payload.json
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return ""
    return str(value).strip()
