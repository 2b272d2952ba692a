"""The replies about alerts, history, lists, modes, people, scenes, timers and rules."""

from typing import Any

from docgen.shapes import Media, Named, Shape
from homeagent_edge.contracts.devices import Action
from homeagent_edge.contracts.history import Point, Summary
from homeagent_edge.contracts.lists import Item, ItemList
from homeagent_edge.contracts.rules import Definition, FormField
from homeagent_edge.contracts.scenes import Scene
from homeagent_edge.contracts.timers import Command
from homeagent_edge.skills.alerts.store import Outcome
from homeagent_edge.skills.history.statistics import Chart
from homeagent_edge.skills.modes.definition import Mode
from homeagent_edge.skills.rules.firing import Run
from homeagent_edge.skills.rules.watches import Watch

from .common import OBJECT, REMOVED, RESPONSE, one_of, status

_ALERT = Named(
    "Alert",
    {
        "id": str,
        "at": float,
        "title": str,
        "text": str,
        "urgency": one_of("normal", "urgent", "emergency"),
        "personal": bool,
        "unread": bool,
        "button": str,
        "answered_by": str,
        "deliveries": [Outcome],
    },
)
_DESTINATION = Named(
    "Destination",
    {
        "id": str,
        "transport": str,
        "label": str,
        "address": str,
        "shared": bool,
        "reader": str | None,
        "off": bool,
    },
)
_SETUP = Named(
    "AlertSetup",
    {
        "reached": bool,
        "destinations": [_DESTINATION],
        "transports": [
            {"name": str, "label": str, "link": one_of("", "code", "address"), "help": str}
        ],
        "quiet_hours": {"own": str | None, "household": str},
        "sensors": [{"id": str, "name": str, "watched": bool}],
    },
)
_LINK = {"code": str, "help": str, "url": str, "seconds": int}

_HEADING = {"device": str, "property": str, "unit": str}
_PRICED = {"kwh": float | None, "cost": float | None}
_METER = {"device": str, "name": str, "counted": bool}
_GROUNDS = {
    "basis": one_of("main_meter", "largest_meter", "sum", "none"),
    "unknown": [str],
    "left_out": [str],
}
_ENERGY = {
    "start": float,
    "end": float,
    **_PRICED,
    "currency": str,
    "simulated": bool,
    "days": [{"date": str, **_PRICED}],
    "devices": [
        {**_METER, **_PRICED, "estimated": bool, "known_seconds": float, "days": [float | None]}
    ],
    **_GROUNDS,
}

_MODE = Named("StoredMode", {...: Mode, "id": str})
_PERSON = Named(
    "Resident",
    {
        "id": str,
        "name": str,
        "home": bool | None,
        "source": str | None,
        "you": bool,
        # Only for the person and for owners.
        "trackers?": [str],
        "owntracks?": Any,
        "phones?": [str],
        "has_address?": bool,
    },
)
_SCENE = Named("StoredScene", {...: Scene, "sentence": str, "problem": str | None})

_KIND = one_of("timer", "reminder", "action")
_TIMER = Named(
    "Timer",
    {
        "id": str,
        "kind": _KIND,
        "title": str,
        "name": str,
        "message": str,
        "actions": [Command],
        "area": str | None,
        "set_by": str,
        "seconds": float,
        "for_seconds": float,
        "seconds_left": float,
        "due": float | None,
        "paused": bool,
        "overdue": bool,
    },
)
_RING = {"id": str, "kind": _KIND, "text": str, "at": float, "sounding": bool}
_TIMERS = {"timers": [_TIMER], "ringing": [_RING]}
_TIMERS_AFTER = Named("TimersAfter", {**RESPONSE, **_TIMERS})

_RUN = Named("RuleRun", {...: Run, "text": str})
_RULE_KEYS = {
    ...: Definition,
    "id": str,
    "sentence": str,
    "made_by": str,
    "problem": str | None,
    "next_run": float | None,
    "last_run": (_RUN, None),
    "waiting": bool,
    "webhook_path": str | None,
    "reach": str | None,
}
_RULE = Named("Rule", _RULE_KEYS)
_SAVED = {200: _RULE, 202: {**status("awaiting_approval"), "approval": str}}
_PART = Named(
    "RulePart", {"name": str, "title": str, "keys": [str], "fields": [FormField], "start": OBJECT}
)

REPLIES: dict[str, Shape] = {
    "GET /alerts": {"alerts": [_ALERT]},
    "POST /alerts": RESPONSE,
    "POST /alerts/seen": {"alerts": [_ALERT]},
    "POST /alerts/{id}/answer": RESPONSE,
    "GET /alerts/setup": _SETUP,
    "POST /alerts/destinations": (_DESTINATION, _LINK),
    "DELETE /alerts/destinations/{id}": _SETUP,
    "POST /alerts/destinations/{id}/test": RESPONSE,
    "GET /alerts/push": {"key": str},
    "POST /alerts/push": _DESTINATION,
    "PUT /alerts/quiet_hours": _SETUP,
    "PUT /alerts/sensors/{id}": _SETUP,
    "GET /history": {"devices": dict[str, list[str]], "simulated": bool},
    "GET /history/points": {**_HEADING, "points": [Point], "has_more": bool},
    "GET /history/summary": {**_HEADING, "summary": Summary | None},
    "GET /history/last_change": {**_HEADING, "last_change": Point | None},
    "GET /history/charts": {
        "start": float,
        "end": float,
        "step": float,
        "simulated": bool,
        "charts": [{...: Chart, **_HEADING}],
    },
    "GET /history/export.csv": Media("text/csv"),
    "GET /energy": _ENERGY,
    "GET /energy/power": {
        "watts": float | None,
        "devices": [{**_METER, "watts": float | None}],
        **_GROUNDS,
    },
    "GET /lists": {"lists": [ItemList]},
    "DELETE /lists/{name}": {...: ItemList, "removed": [Item]},
    "POST /lists/{name}/items": ItemList,
    "PATCH /lists/{name}/items/{id}": ItemList,
    "DELETE /lists/{name}/items/{id}": ItemList,
    "GET /modes": {"modes": [_MODE]},
    "POST /modes": {201: _MODE},
    "PATCH /modes/{id}": _MODE,
    "DELETE /modes/{id}": status("removed"),
    "GET /people": {"people": [_PERSON], "home": bool | None},
    "POST /people": {201: _PERSON},
    "PATCH /people/{id}": _PERSON,
    "DELETE /people/{id}": status("removed"),
    "POST /people/{id}/address": {201: {"home": str, "away": str, "owntracks": str}},
    "DELETE /people/{id}/address": status("removed"),
    "POST /hooks/people/{secret}/home": {"home": bool},
    "POST /hooks/people/{secret}/away": {"home": bool},
    "POST /hooks/people/{secret}/owntracks": tuple[()],
    "GET /scenes": {"scenes": [_SCENE]},
    "POST /scenes": _SCENE,
    "POST /scenes/draft": {"commands": [Command], "say": str},
    "PATCH /scenes/{name}": _SCENE,
    "DELETE /scenes/{name}": status("removed"),
    "GET /scenes/{name}/now": {"commands": [Command]},
    "POST /scenes/{name}/activate": {"actions": [Action], "problem": str | None},
    "GET /timers": _TIMERS,
    "POST /timers": _TIMERS_AFTER,
    "PATCH /timers/{id}": _TIMERS_AFTER,
    "DELETE /timers/{id}": _TIMERS_AFTER,
    "POST /timers/{id}/stop": _TIMERS_AFTER,
    "POST /timers/{id}/snooze": _TIMERS_AFTER,
    "GET /rules": {"rules": [_RULE]},
    "POST /rules": _SAVED,
    "GET /rules/{id}": {**_RULE_KEYS, "runs": [_RUN]},
    "PUT /rules/{id}": _SAVED,
    "DELETE /rules/{id}": _RULE,
    "POST /rules/{id}/run": _RUN,
    "POST /rules/{id}/webhook": _RULE,
    "POST /rules/draft": {"drafts": [{"rule": Definition, "sentence": str}], "say": str},
    "GET /rules/parts": {
        "triggers": [_PART],
        "conditions": [_PART],
        "actions": [_PART],
        "people": [[str]],
    },
    "POST /hooks/rules/{secret}": {},
    "GET /watches": {"watches": [Watch]},
    "POST /watches": {201: Watch},
    "PUT /watches/{id}": Watch,
    "DELETE /watches/{id}": REMOVED,
}
