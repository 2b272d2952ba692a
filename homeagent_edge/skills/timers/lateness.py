"""Which commands may be sent later than they were meant for."""

from homeagent_edge.contracts.devices import SWITCH_ON
from homeagent_edge.contracts.home import Home
from homeagent_edge.contracts.timers import Command
from homeagent_edge.sdk import HubError, State

AT_REST: State = {"on": False, "open": False, "locked": True}


def opens(home: Home, command: Command) -> bool:
    """It unlocks or opens something, or might."""
    changes, device = command.set, home.get(command.device)
    if changes.get("open") or changes.get("locked") is False or "pulse" in changes:
        return True
    position = device.state.get("position") if device else None
    if changes.get("position", 0) > (position if isinstance(position, int | float) else 0):
        return True
    if device and home.kind(device.kind).guarded and not home.is_safe(device.id, changes):
        return True
    try:
        return home.waits(command.device, home.checked(command.device, changes))
    except HubError:  # its device is not there yet, so this is asked again before it is sent
        return False


def reaches_guarded(home: Home, command: Command) -> bool:
    device = home.get(command.device)
    reached = [device, *map(home.get, device.members)] if device else []
    return any(one and one.guarded for one in reached)


def touched(changes: State) -> set[str]:
    """The properties that a command changes, also without naming them."""
    implied = {"on"} if changes.keys() & SWITCH_ON else set()
    implied |= {"playing"} if "play" in changes else set()
    return {*changes, *implied, *(("open", "position") if changes.keys() & _TRAVEL else ())}


_TRAVEL = {"open", "position", "stop"}
