"""The replies about plugins."""

from typing import Any

from docgen.shapes import Media, Named, Shape
from homeagent_edge.contracts.installed import Rights
from homeagent_edge.contracts.kernel import PluginState
from homeagent_edge.contracts.packages import Provenance
from homeagent_edge.host.contributions import KINDS
from homeagent_edge.host.lifecycle import Disabled
from homeagent_edge.host.plugin_log import Line
from homeagent_edge.host.profile import Profile
from homeagent_edge.upkeep.plugin_manager.catalogue import Listing

from .common import one_of, status

_RIGHTS = Named("Permissions", {...: Rights, "about": dict[str, str]})
_SUMMARY = {
    "name": str,
    "version": str,
    "description": str,
    "author": str,
    "entry": str,
    "deprecated": bool,
    "loaded": bool,
    "alive": bool,
    "disabled": bool,
    "channel": str,
    "pid?": int,
    "crash_count?": int,
    "reason?": str,
}
_DETAILS = {
    **_SUMMARY,
    "license": str,
    "homepage": str,
    "repository": str,
    "min_version": str,
    "tags": [str],
    "files": [str],
    "permissions": Rights,
    "provenance": Provenance | None,
}
_INSTALLED = {
    **status("installed"),
    "name": str,
    "version": str,
    "entry": str,
    "checksum": str,
    "action": one_of("reload_required", "upgraded", "downgraded", "reinstalled"),
    "running": bool,
    "reason": str | None,
    "requested": [str],
    "suspended": bool,
    "signed_by": str | None,
    "source?": one_of("url", "catalogue"),
    "previous_version?": str,
    "reload_required?": bool,
    "config_kept?": bool,
}
# As the original does, the hub gives these two with the status 200, and some others in plain text.
_EXISTS = {"error": str, "name": str, "version": str, "current": str, "action": str, "hint": str}
_INVALID = {"error": str, "details": str}
_REFUSED = (
    {"error": str, "name?": str, "plugin_type?": str, "rolled_back?": bool},
    Media("text/plain"),
)

REPLIES: dict[str, Shape] = {
    "GET /plugins": [_SUMMARY],
    "POST /plugins": {200: (_INSTALLED, _EXISTS, _INVALID), "default": _REFUSED},
    "GET /plugins/{name}": {200: _DETAILS, "default": _REFUSED},
    "DELETE /plugins/{name}": {
        200: {**status("removed"), "name": str, "reload_required": bool},
        "default": _REFUSED,
    },
    "GET /plugins/disabled": {"disabled": [Disabled]},
    "POST /plugins/reload": status("reloaded"),
    "POST /plugins/{name}/disable": status("disabled"),
    "POST /plugins/{name}/enable": status("enabled"),
    "GET /plugins/requests": {"requests": [{"plugin": str, "permission": str, "about": str}]},
    "GET /plugins/{name}/permissions": _RIGHTS,
    "POST /plugins/{name}/permissions": _RIGHTS,
    "GET /plugins/{name}/log": {"lines": [Line]},
    "GET /plugins/ui": {name: [kind] for name, kind in KINDS.items()},
    "POST /plugins/{name}/actions/{item}/{action}": {"result": Any},
    "GET /plugins/{name}/shared/{path}": Media("*/*"),
    "GET /catalogue": Listing,
    "GET /catalogue/bundled": {"plugins": [{"name": str, "version": str, "description": str}]},
    "GET /v1/plugins": {"plugins": [PluginState], "warnings": [str]},
    "GET /v1/plugins/profile": Profile,
    "PUT /v1/plugins/profile": {...: Profile, "warnings": [str], "restartRequired": bool},
}
