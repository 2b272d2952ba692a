"""The replies about devices and rooms."""

from docgen.shapes import Shape
from homeagent_edge.contracts.devices import Action, Area, Device
from homeagent_edge.contracts.kinds import DeviceKind
from homeagent_edge.home.why import Explanation

from .common import status

REPLIES: dict[str, Shape] = {
    "GET /devices": {"devices": [Device], "kinds": [DeviceKind], "areas": [Area]},
    "GET /devices/{id}": Device,
    "PATCH /devices/{id}": Device,
    "POST /devices/{id}/set": Action,
    "GET /devices/{id}/why": Explanation,
    "GET /devices/{id}/dependents": {"dependents": [{"label": str, "properties": [str]}]},
    "POST /devices/{id}/replace": Device,
    "POST /actions/{id}/undo": Action,
    "GET /areas": {"areas": [Area]},
    "POST /areas": Area,
    "PATCH /areas": {"areas": [Area]},
    "POST /areas/{name}/merge": Area,
    "PUT /areas/{name}": Area,
    "DELETE /areas/{name}": status("removed"),
    "GET /search": {"devices": [str]},
    "POST /chat/prepare": {},
}
