"""The replies about the appliance, backups, checks, downloads and updates."""

from docgen.shapes import Media, Named, Shape
from homeagent_edge.contracts.kernel import Finding
from homeagent_edge.upkeep.backup.sticks import Stick
from homeagent_edge.upkeep.doctor.report import Report
from homeagent_edge.upkeep.downloads.plugin import Download
from homeagent_edge.upkeep.healthcheck import checks
from homeagent_edge.upkeep.releases import Result
from homeagent_edge.upkeep.update.checker import _Answer

_LOGIN = {"name": str, "kind": str, "mac?": str}
_SERIAL = {"adapter?": str | None, "baudrate?": int | None, "rtscts?": bool | None}
_ZIGBEE = Named(
    "ZigbeeSticks",
    {
        "sticks": [{"port": str, "name": str, **_SERIAL}],
        "adapters": [str],
        "chosen": ({"port": str, **_SERIAL}, None),
        "state": str,
        "problem": str | None,
    },
)
_WIFI = {
    "available": bool,
    "online": bool,
    "connected": str | None,
    "networks": [{"ssid": str, "signal": int, "secured": bool}],
}
_BACKUP = {"name": str, "kind": str, "created": float}
OFFER = {"offer": (_BACKUP, None), "on_sticks?": [{**_BACKUP, "stick": str}]}
RESTORING = {"restarting": bool, "created": float}
_HEALTH = Named(
    "Health",
    {
        "ok": bool,
        "checked_at": float | None,
        "checks": [checks.Finding],
        "tools": dict[str, str],
        "vanished": dict[str, str],
    },
)
_UPDATE = Named(
    "UpdateState",
    {
        "available": bool,
        "reason": str | None,
        "version": str,
        "state": str,
        "last": Result | None,
        "whole_card": bool,
        "check": _Answer,
    },
)

REPLIES: dict[str, Shape] = {
    "GET /appliance/logins": {"logins": [_LOGIN]},
    "POST /appliance/logins": {**_LOGIN, "password": str},
    "DELETE /appliance/logins/{name}": {},
    "GET /appliance/zigbee": _ZIGBEE,
    "PUT /appliance/zigbee": _ZIGBEE,
    "GET /appliance/wifi": _WIFI,
    "PUT /appliance/wifi": {},
    "GET /backups": {
        "available": bool,
        "reason": str | None,
        "backups": [{**_BACKUP, "size": int}],
        "offer": (_BACKUP, None),
        "copy_to?": str,
    },
    "POST /backups": _BACKUP,
    "GET /backups/sticks": {"sticks": [Stick], "chosen": str | None},
    "GET /backups/offer": OFFER,
    "DELETE /backups/offer": {"offer": None},
    "POST /backups/restore": RESTORING,
    "POST /backups/{name}/download": Media("application/octet-stream"),
    "DELETE /backups/{name}": {"deleted": str},
    "POST /doctor": Report,
    "POST /doctor/plugins": [Finding],
    "POST /doctor/hardware": [Finding],
    "POST /restart": {"restarting": bool},
    "GET /downloads": {"downloads": [Download]},
    "POST /downloads": {202: {"downloads": [Download]}},
    "GET /healthcheck": _HEALTH,
    "POST /healthcheck/acknowledge": _HEALTH,
    "GET /metrics": Media("text/plain"),
    "GET /update": _UPDATE,
    "POST /update": {"version": str, "restarting": bool},
    "POST /update/check": _UPDATE,
}
