"""What a newcomer asks first: which rooms and devices there are, and whether all is well."""

from ..errors import CannotError
from ..grammar import Slots
from ..turn import Topic, Turn, Understood
from ..words import listing
from . import facts

_MAX_ROOMS = 12
_NO_DEVICES = "There are no devices yet. An owner can add one on the hub's page."
# Properties, and the value of each that calls for a look.
_TROUBLES = (
    *(("smoke", True), ("gas", True), ("carbon_monoxide", True), ("water_leak", True)),
    *(("available", False), ("battery_low", True)),
)


def _needs_devices(turn: Turn) -> None:
    if not turn.names.devices:
        raise CannotError(_NO_DEVICES)


def all_rooms(_: Slots, turn: Turn) -> Understood:
    _needs_devices(turn)
    rooms = sorted(area.name for area in turn.names.areas)
    return Understood(say=f"{listing(rooms, most=_MAX_ROOMS)}." if rooms else "There are none.")


def all_devices(_: Slots, turn: Turn) -> Understood:
    _needs_devices(turn)
    rooms: dict[str, list[str]] = {}
    for device in turn.names.devices.values():
        rooms.setdefault(device.area or "In no room", []).append(device.name)
    said = [f"{room}: {listing(sorted(rooms[room]))}." for room in sorted(rooms)[:_MAX_ROOMS]]
    if len(rooms) > _MAX_ROOMS:
        said.append("The rest are on the hub's page.")
    return Understood(say=" ".join(said))


def all_well(_: Slots, turn: Turn) -> Understood:
    _needs_devices(turn)
    devices = [turn.names.now(device) for device in turn.names.devices.values()]
    said: list[str] = []
    ids: dict[str, None] = {}
    for name, value in _TROUBLES:
        if found := [
            d for d in devices if facts.holder(d, [name]) and facts.truth(d, name) is value
        ]:
            verb = "is" if len(found) == 1 else "are"
            said.append(
                f"{listing([d.name for d in found])} {verb} {facts.flag_word(name, value)}."
            )
            ids |= {device.id: None for device in found}
    well = "Every device is within reach, and none reports a low battery, a leak, smoke or gas."
    return Understood(say=" ".join(said) or well, topic=Topic(tuple(ids)))
