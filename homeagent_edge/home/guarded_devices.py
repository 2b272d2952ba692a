"""Which commands to a lock, a garage door or another guarded device need a person's approval.

It judges the final command, however that came about.
"""

from collections.abc import Sequence

from homeagent_edge.kernel.roles import may_approve
from homeagent_edge.sdk import DeniedError, Device, DeviceKind, Origin, State

from .kinds import is_safe


def needs_approval(
    origin: Origin, device: Device, kind: DeviceKind, changes: State, related: Sequence[Device]
) -> bool:
    """`related` are a group's members, and the other functions of the same physical device."""
    if not origin.may_act:
        raise DeniedError("this request may not change devices")
    if not (device.guarded or related) or is_safe(kind, changes, device.state):
        return False
    raw = any(device.properties[name].setting for name in changes)
    if any(other.guarded and (raw or other.id in device.members) for other in related):
        return True
    # A sentence can be misheard or misread, so only the device's own button skips the question.
    return device.guarded and not (origin.via == "direct" and may_approve(origin.actor))
