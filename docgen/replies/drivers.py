"""The replies of the drivers."""

from device_drivers.esphome.configs import Config
from device_drivers.esphome.discovery import Found
from device_drivers.gpio import configs as gpio
from device_drivers.mqtt_discovery.device_grouping import Unsupported
from device_drivers.mqtt_discovery.manual_devices import Described
from device_drivers.serial.configs import SerialConfig
from docgen.shapes import Named, Shape

from .common import EVENTS, REMOVED, one_of


def _configured(driver: str, config: Shape, **more: Shape) -> dict[str, Shape]:
    """The five routes for the devices that an owner describes."""
    path, keys = f"/drivers/{driver}/devices", {"id": str, "config": config, "problem": str | None}
    one = Named(f"{driver.title().replace('_', '')}Device", keys | more)
    return {
        f"GET {path}": {"devices": [one]},
        f"POST {path}": {201: one},
        f"GET {path}/{{id}}": one,
        f"PUT {path}/{{id}}": one,
        f"DELETE {path}/{{id}}": REMOVED,
    }


_PIN = {
    "position": int,
    "name": str,
    "pin": int | None,
    "free": bool,
    "device": str | None,
    "used_by": str | None,
    "also": str | None,
}
_HOME_ASSISTANT = Named(
    "HomeAssistant",
    {
        "url": str,
        "connected": bool,
        "problem": str | None,
        "version": str,
        "devices": int,
        "conversation_port": int | None,
    },
)
_PORT = {
    "port": str,
    "terminal": str | None,
    "devices": [str],
    "open": bool,
    "baud": int | None,
    "problem": str | None,
    "dropped_lines": int,
}
_PAIRING = {"open": bool, "seconds": int | None}
_NODE = Named(
    "ZigbeeDevice",
    {"address": str, "name": str, "model": str, "entries": [str], "problem": str | None},
)

REPLIES: dict[str, Shape] = {
    **_configured(
        "esphome",
        Config,
        name=str,
        model=str,
        address=str,
        state=one_of("online", "asleep", "offline"),
        site=str | None,
        wake_words=dict[str, str],
        devices=[str],
    ),
    "POST /drivers/esphome/find": {"found": [Found]},
    **_configured("gpio", gpio.Shape),
    "GET /drivers/gpio/header": {"backend": str | None, "problem": str | None, "pins": [_PIN]},
    "GET /drivers/gpio/thermometers": {"thermometers": [{"sensor": str, "device": str | None}]},
    "GET /drivers/home_assistant": _HOME_ASSISTANT,
    "PUT /drivers/home_assistant": _HOME_ASSISTANT,
    "DELETE /drivers/home_assistant": _HOME_ASSISTANT,
    **_configured("mqtt_discovery", Described),
    "GET /drivers/mqtt_discovery": {
        "announced": [{"address": str, "entries": [str]}],
        "problems": dict[str, str],
        "unsupported": [Unsupported],
        "offered": int,
    },
    "DELETE /drivers/mqtt_discovery/announced/{address}": REMOVED,
    **_configured("serial", SerialConfig),
    "GET /drivers/serial/ports": {"ports": [_PORT]},
    "POST /drivers/serial/preview": EVENTS,
    "GET /zigbee": {
        "online": bool | None,
        "version": str | None,
        "pairing": _PAIRING,
        "devices": [_NODE],
        "problems": dict[str, str],
    },
    "POST /zigbee/pairing": _PAIRING,
    "PATCH /zigbee/devices/{address}": _NODE,
    "DELETE /zigbee/devices/{address}": REMOVED,
}
