"""One public name to a line, and whether a new line still keeps an old one's promise.

    KIND NAME(needed: TYPE, optional: TYPE|TYPE = DEFAULT, *, by_name_only) TRAIT TRAIT

Inputs may be added if they are optional, and may take more types. Traits may be added.
"""

import re
from typing import NamedTuple

BY_NAME = "*"


class Input(NamedTuple):
    name: str
    types: str = ""
    default: str = ""
    """Blank if it is needed; `...` if the default is not promised."""

    def __str__(self):
        types, default = (re.sub(r"\s", "", text) for text in self[1:])
        return self.name + (types and f": {types}") + (default and f" = {default}")


def line(name, inputs=None, traits=()):
    listed = "" if inputs is None else f"({', '.join(map(str, inputs))})"
    return " ".join([name + listed, *(re.sub(r"\s", "", trait) for trait in traits if trait)])


def parse(text):
    name, listed, traits = re.fullmatch(r"(\S+ [^\s(]+)(?:\((.*)\)(?= |$))?(.*)", text).groups("")
    inputs = [
        Input(*re.fullmatch(r"(\S+?)(?:: (\S+))?(?: = (\S+))?", item).groups(""))
        for item in listed.split(", ")
        if item
    ]
    return name, inputs, set(traits.split())


def _positional(inputs):
    names = [it.name for it in inputs]
    return names[: names.index(BY_NAME)] if BY_NAME in names else names


def _changes(old_line, new_line):
    (_, old, old_traits), (_, new, new_traits) = parse(old_line), parse(new_line)
    yield from (f"has lost {trait}" for trait in sorted(old_traits - new_traits))
    if _positional(new)[: len(_positional(old))] != _positional(old):
        yield "takes its inputs in another order"
    before, now = ({it.name: it for it in inputs if it.name != BY_NAME} for inputs in (old, new))
    for name, was in before.items():
        if not (it := now.get(name)):
            yield f"no longer takes {name}"
        elif was.default and (not it.default or was.default not in ("...", it.default)):
            yield f"has changed the default of {name}"
        elif it.types and not set(was.types.split("|")) <= set(it.types.split("|")):
            yield f"takes less for {name}"
    for name in now.keys() - before.keys():
        parent = name.rpartition(".")[0].removesuffix("[]")
        if not now[name].default and (not parent or parent in before):
            yield f"now needs {name}"


def broken(released, current):
    """In words, each promise of the `released` lines that the `current` ones do not keep."""
    now = {parse(text)[0]: text for text in current}
    return [
        f"{name} {change}"
        for text in released
        for name in [parse(text)[0]]
        for change in (_changes(text, now[name]) if name in now else ["is gone"])
    ]
