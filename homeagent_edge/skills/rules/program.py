"""A rule's steps laid out in one line, so that a number says how far a run has got."""

from collections.abc import Iterable
from typing import NamedTuple

from homeagent_edge.contracts.rules import Step

MAX_INSTRUCTIONS = 1000


class Instruction(NamedTuple):
    step: Step | None
    """None only jumps to `end`."""
    top: int
    """The place in `then` of the step that it is part of."""
    otherwise: int = 0
    """For an `if`, where its `else` begins."""
    end: int = 0


def size(steps: Iterable[Step]) -> int:
    return sum(
        step.repeat * size(step.then) or 1 + size(step.then) + size(step.else_) + bool(step.if_)
        for step in steps
    )


def laid_out(steps: Iterable[Step]) -> list[Instruction]:
    program: list[Instruction] = []

    def add(step: Step, top: int) -> None:
        start = len(program)
        if not step.repeat:
            program.append(Instruction(step, top))
        for inner in step.then * (step.repeat or 1):
            add(inner, top)
        if step.if_:
            otherwise = len(program) + 1
            end = otherwise + size(step.else_)
            program[start] = Instruction(step, top, otherwise, end)
            program.append(Instruction(None, top, end=end))
            for inner in step.else_:
                add(inner, top)

    for top, step in enumerate(steps):
        add(step, top)
    return program


def rest(program: list[Instruction], place: int) -> list[Step]:
    """The steps that a run at this place has still to do."""
    steps = []
    while place < len(program):
        step, _, _, end = program[place]
        steps += [step] if step else []
        place = end or place + 1
    return steps
