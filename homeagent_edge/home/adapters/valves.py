"""Makes a valve of a relay or a cover that its driver says is one."""

from msgspec import structs

from homeagent_edge.sdk import DeviceInfo, InvalidError, Kind, State

from .base import Adapter, Context


class _Valve(Adapter):
    def __init__(self, info: DeviceInfo) -> None:
        self.info = structs.replace(info, kind=Kind.VALVE)


class _RelayValve(_Valve):
    """`open` follows the relay. `on` stays, out of sight, for the rules that switch it."""

    def __init__(self, info: DeviceInfo) -> None:
        relay = next(item for item in info.properties if item.name == "on")
        others = (item for item in info.properties if item.name not in ("on", "open"))
        both = structs.replace(relay, name="open"), structs.replace(relay, setting=True)
        super().__init__(structs.replace(info, properties=(*both, *others)))

    def report(self, state: State, live: bool) -> State:
        return {**state, "open": state["on"]} if "on" in state else state

    def command(self, changes: State) -> State:
        sent = dict(changes)
        if "open" in sent and sent.setdefault("on", changes["open"]) != sent.pop("open"):
            raise InvalidError("open and on contradict each other")
        return sent


def adapt(info: DeviceInfo, context: Context) -> Adapter | None:
    if info.kind == Kind.VALVE or info.device_class == "valve":
        settable = {item.name for item in info.properties if item.settable}
        if "on" in settable and "open" not in settable:
            return _RelayValve(info)
        if info.kind == Kind.COVER:
            return _Valve(info)
    return None
