"""Plans that handlers share: one call, or a question back."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from msgspec.structs import replace

from homeagent_edge.sdk import ToolCall

from .devices.replies import is_yes
from .phrases import strip_courtesy
from .request import request
from .said import written
from .times.timing import Timing, whole_timing
from .turn import Result, Topic, Turn, Understood
from .word_classes import SHARED

T = TypeVar("T")


def call(tool: str, arguments: dict[str, Any], about: str = "", which: str = "") -> Understood:
    return Understood([ToolCall(tool, arguments)], topic=Topic(about=about, which=which))


def ask(question: str, read: Callable[[Turn], Result]) -> Understood:
    return Understood(say=question, topic=Topic(awaits=read))


def confirm(question: str, plan: Understood) -> Understood:
    return ask(question, lambda turn: plan if is_yes(turn.phrases) else None)


def ask_which(question: str, options: Sequence[T], go: Callable[[T, Turn], Result]) -> Understood:
    """The answer is "the second one" or "2"."""

    def read(turn: Turn) -> Result:
        core = [p for p in strip_courtesy(turn.phrases) if not p.has("article")]
        core = [p for p in core if p.text != "number" and (p is core[0] or not p.has("one"))]
        if len(core) != 1 or not core[0].has("ordinal", "number"):
            return None
        position = int(core[0].roles.get("ordinal", core[0].number))
        return go(options[position - 1], turn) if 0 <= position <= len(options) else None

    return ask(question, read)


def ask_when(
    question: str,
    timing: Timing,
    go: Callable[[Timing, Turn], Result],
    leads: Sequence[str] = ("", "at", "in"),
) -> Understood:
    """The answer adds to `timing`. It may leave out a first word that is one of `leads`."""

    def read(turn: Turn) -> Result:
        said = request(turn)
        if part := SHARED.find("half_of_day", said.words):
            said = written(part[0]) + said[part[1] :]
        more = next(filter(None, (whole_timing(written(lead) + said) for lead in leads)), None)
        return go(replace(timing, **more.given), turn) if more else None

    return ask(question, read)
