"""Makes "any window" and "a leak" take in the sensors that are added later."""

from homeagent_edge.contracts.rules import Reading
from homeagent_edge.language.devices.events import Test
from homeagent_edge.language.turn import Turn
from homeagent_edge.sdk import Device

from ..readings import ALARMS, Readings
from .clauses import Clause

_CLASSES = ("window", "door")


def widened(clause: Clause, found: list[Test], turn: Turn) -> list[Test]:
    """One test on any device, if it covers just the devices that the words mean today."""
    if not (clause.event and found) or clause.is_of_all or clause.event.question.targets[1:]:
        return found
    asked = clause.event.question
    target = asked.targets[0]
    # A room's sensors are named, so that the rule outlasts the room.
    if target.name or target.ids or target.excepted or target.has("here") or target.places:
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
    test["any_device"] = True
    same = {device.id for device in watched_by(test, turn)} == {one["device"] for one in found}
    return [test] if same else found


def watched_by(trigger: Test, turn: Turn) -> list[Device]:
    ids = [trigger.get("device", "")]
    if trigger.get("any_device"):
        which = {key: trigger[key] for key in ("property", "device_class") if key in trigger}
        ids = Readings(turn.sdk).devices(Reading(any_device=True, **which))
    return [device for id_ in ids if (device := turn.names.devices.get(id_))]
