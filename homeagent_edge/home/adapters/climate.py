"""Not needed by any device yet."""

from homeagent_edge.sdk import DeviceInfo

from .base import Adapter, Context


def adapt(info: DeviceInfo, context: Context) -> Adapter | None:
    return None
