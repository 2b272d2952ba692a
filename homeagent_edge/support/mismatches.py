"""Says in plain words why a value does not fit its type. A field is named by its key, in quotes."""

import re
from collections.abc import Callable, Iterator
from typing import Any

import msgspec
from msgspec import inspect

_PLACE = re.compile(r"(.*?)(?: - at (`key` in )?`\$([^`]*)`)?", re.DOTALL)
_STEP = re.compile(r"\.([^.\[]+)|\[(\d+|\.\.\.)\]")
_EXPECTED = re.compile(r"Expected `([^`]+)`(.*)", re.DOTALL)
_LIMIT = re.compile(r"( of| of at least| of at most)?(?: length)? ?([<>]=?)? ?([-\d.e+]+)")
_MAX_CHOICES = 12
_TYPES = {
    "int": "a whole number",
    "float": "a number",
    "str": "text",
    "bool": "true or false",
    "array": "a list",
    "object": "a set of fields",
    "date": "a date such as 2027-12-24",
    "bytes": "Base64 text",
}
_SECONDS_IN = {"seconds": 1, "minutes": 60}
_BOUNDS = {">=": "at least", "<=": "at most", ">": "more than", "<": "less than", None: "exactly"}


def explain(error: msgspec.ValidationError, shape: Any, whole: str = "it") -> str:
    """`whole` is what to call the value itself."""
    fault, of_key, path = _PLACE.fullmatch(str(error)).groups("")  # type: ignore[union-attr]
    steps = _STEP.findall(path)
    place = " of ".join(_step(*step) for step in reversed(steps))
    if steps and not steps[0][0]:  # an item, with no field to say of what
        place += f" of {whole}"
    subject = f"a name in {place or whole}" if of_key else place or whole
    if field := re.fullmatch(r"Object (missing required|contains unknown) field `(.*)`", fault):
        what = "is missing" if field[1].startswith("missing") else "is not a known field"
        return f"“{field[2][:60]}”{f' of {place}' if place else ''} {what}"
    if expected := _EXPECTED.fullmatch(fault):
        return f"{subject} {_must(*expected.groups())}"
    if re.match("Invalid (enum )?value", fault):
        key = next((name for name, _ in reversed(steps) if name), "")
        known = sorted(set(_choices(inspect.type_info(shape), "", key, set())))
        if 0 < len(known) <= _MAX_CHOICES and all(map(str.isprintable, known)):
            return f"{subject} must be one of: {', '.join(filter(None, known))}"
        return f"{subject} is not one of the choices"
    if encoded := re.match(r"Invalid (?:RFC3339 encoded (date)$|(base64))", fault):
        return f"{subject} must be {_TYPES[encoded[1] or 'bytes']}"
    if "out of range" in fault:
        return f"{subject} is too large a number"
    return f"{place}: {fault}" if place else fault  # a struct's own check, in its own words


def explain_to_speaker(error: msgspec.ValidationError, length: Callable[[float], str]) -> str:
    """With no keys, which whoever said a sentence has never seen. `length` words some seconds."""
    fault, _, path = _PLACE.fullmatch(str(error)).groups("")  # type: ignore[union-attr]
    expected = _EXPECTED.fullmatch(fault)
    if not (expected and (limit := _LIMIT.match(expected[2]))):
        return "one part of that cannot be done"
    unit, bound = _SECONDS_IN.get(re.split("[._]", path)[-1]), float(limit[3])
    if unit and (limit[2] in ("<", "<=") or bound < 0):
        return f"that is longer than the limit of {length(abs(bound) * unit)}"
    subject = {"str": "that text", "array": "that list"}.get(expected[1], "that number")
    return f"{subject} {_must(*expected.groups())}"


def _step(name: str, index: str) -> str:
    if name:
        return f"“{name}”"
    return f"item {int(index) + 1}" if index.isdigit() else "a value"


def _must(types: str, rest: str) -> str:
    names = [name for name in types.split(" | ") if name != "null"]
    if "float" in names and "int" in names:
        names.remove("int")
    if rest.startswith(" matching"):
        return "is not written in the right form"
    if not (limit := _LIMIT.match(rest)):
        return f"must be {' or '.join(_TYPES.get(name, name) for name in names) or 'left out'}"
    bound = (limit[1] or "").removeprefix(" of").strip() or _BOUNDS[limit[2]]
    amount = f"{bound} {float(limit[3]):f}".rstrip("0").rstrip(".")
    if not limit[1]:
        return f"must be {amount}"
    if amount == "at least 1":
        return "must not be empty"
    return f"must have {amount} {'characters' if names == ['str'] else 'items'}"


def _choices(kind: object, name: str, key: str, seen: set[type]) -> Iterator[str]:
    """The values of each field called `key`, anywhere within a type."""
    match kind:
        case inspect.LiteralType(values=values) if name == key:
            yield from map(str, values)
        case inspect.EnumType(cls=cls) if name == key:
            yield from (str(member.value) for member in cls)
        case inspect.StructType(cls=cls) if cls not in seen:
            seen.add(cls)
            if kind.tag_field == key:
                yield str(kind.tag)
            for field in kind.fields:
                yield from _choices(field.type, field.encode_name, key, seen)
        case inspect.UnionType(types=types):
            for one in types:
                yield from _choices(one, name, key, seen)
        case (
            inspect.Metadata(type=inner)
            | inspect.CollectionType(item_type=inner)
            | inspect.DictType(value_type=inner)
        ):
            yield from _choices(inner, name, key, seen)
