"""Makes "any window" and "a leak" take in the sensors that are added later."""

from msgspec import convert

from homeagent_edge.contracts.rules import Reading
from homeagent_edge.language.devices.events import Test
from homeagent_edge.language.turn import Turn

from ..readings import ALARMS, Readings
from .clauses import Clause

_CLASSES = ("window", "door")


def widened(clause: Clause, found: list[Test], turn: Turn) -> list[Test]:
    """One test on any device, if it covers just the devices that the words mean today."""
    if not (clause.event and found) or clause.is_of_all or clause.event.question.targets[1:]:
        return found
    asked = clause.event.question
    target = asked.targets[0]
    if target.name or target.ids or target.excepted or target.has("here") or target.places[1:]:
        return found
    test = {key: value for key, value in found[0].items() if key != "device"}
    if any(one != test | {"device": one["device"]} for one in found):
        return found
    if target.words or (target.says_what and asked.quantifier != "any"):
        return found
    if test.get("property") == "open" and target.thing in _CLASSES and not target.things[1:]:
        test["device_class"] = target.thing
    elif test.get("property") not in ALARMS:
        return found
    if target.places:
        test["area"] = turn.names.place(target.places[0]).label
    test["any_device"] = True
    covered = Readings(turn.sdk).devices(convert(test, Reading))
    return [test] if set(covered) == {one["device"] for one in found} else found
