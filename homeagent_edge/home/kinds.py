"""The registry of kinds, and what a kind says of a command."""

from collections.abc import Callable

from homeagent_edge.contracts.standard_kinds import STANDARD_KINDS
from homeagent_edge.sdk import ConflictError, DeviceKind, InvalidError, State, Undo, Value, Verb

MAX_KINDS = 100
_SHUT: State = {"on": False, "open": False, "locked": True, "position": 0, "mode": "off"}
"""These mean the same on every kind."""


class Kinds:
    def __init__(self, on_change: Callable[[], None]) -> None:
        self._on_change = on_change
        self._declared = {kind.name: kind for kind in STANDARD_KINDS}

    def all(self) -> list[DeviceKind]:
        return list(self._declared.values())

    def get(self, name: str) -> DeviceKind:
        """A device may be remembered before its plugin has declared its kind."""
        return self._declared.get(name) or DeviceKind(name)

    def declare(self, kind: DeviceKind) -> Undo:
        if kind.name in self._declared:
            raise ConflictError(f"there is already a kind called {kind.name}")
        if len(self._declared) >= MAX_KINDS:
            raise InvalidError(f"a hub has at most {MAX_KINDS} kinds")
        _check(kind)
        self._declared[kind.name] = kind
        self._on_change()

        def withdraw() -> None:
            del self._declared[kind.name]
            self._on_change()

        return withdraw

    def shuts(self, kind: str | None, changes: State) -> bool:
        """With no kind, its driver has yet to start, and any kind's "off" counts."""
        kinds = [self.get(kind)] if kind else self.all()
        return bool(changes) and all(
            any(_has(off, name, value) for off in (_SHUT, *(one.off for one in kinds)))
            for name, value in changes.items()
        )


def is_safe(kind: DeviceKind, changes: State, state: State) -> bool:
    """Everything else that a guarded device can be told, raw settings included, might open it."""
    shut = {name: value for name, value in _SHUT.items() if name != "mode"}
    safe: list[State] = [shut, {"stop": True}, kind.off]
    safe += [
        verb.set
        for verb in kind.verbs
        if verb.safe_while is not None
        and all(state.get(name) in values for name, values in verb.safe_while.items())
    ]
    return all(any(_has(one, name, value) for one in safe) for name, value in changes.items())


def _has(state: State, name: str, value: Value) -> bool:
    return name in state and state[name] == value


def _check(kind: DeviceKind) -> None:
    declared = {item.name: item for item in kind.properties}
    commands = [kind.on, kind.off, *(verb.set for verb in kind.verbs)]
    told = [name for command in commands for name in command] + [kind.level] * bool(kind.level)
    for name in told:
        if name not in declared or not declared[name].settable:
            raise InvalidError(f"the kind {kind.name} sets {name}, which is no settable property")
    if kind.level and declared[kind.level].type != "number":
        raise InvalidError(f"the level of the kind {kind.name} must be a number")
    for name, value in (pair for command in commands for pair in command.items()):
        if declared[name].type == "choice" and value not in declared[name].choices:
            raise InvalidError(f"the kind {kind.name} sets {name} to {value}, which is no choice")
    for word, state in kind.states.items():
        if len(state) != 1 or not isinstance(next(iter(state.values())), bool | str | list):
            raise InvalidError(f"the state “{word}” must give one property a flag or a choice")
    if len(kind.on) > 1:
        raise InvalidError(f"on of the kind {kind.name} must set just one property")
    for verb in kind.verbs:
        _check_verb(verb)


def _check_verb(verb: Verb) -> None:
    if not verb.set:
        raise InvalidError(f"the verb “{verb.say[0]}” sets nothing")
    for wording in filter(None, (verb.say[0], verb.done)):
        if wording.count("{}") != 1:
            raise InvalidError(f"“{wording}” needs one {{}}, for the device's name")
    for wording in verb.say:
        if wording.count("{}") > 1 or not wording[0].isalpha():
            raise InvalidError(f"“{wording}” must start with a word, and have at most one {{}}")
