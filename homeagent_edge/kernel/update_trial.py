"""Says which requests to refuse while an update is on trial, since a rollback would lose them."""

import re

from homeagent_edge.sdk import Tool

_ROUTES = re.compile(
    r"/api/v1/(?:chat(?:/interrupt)?|devices/[^/]+/set|actions/[^/]+/undo|approvals/[^/]+"
    r"|scenes/[^/]+/activate|(?:rules|scenes)/draft|rules/[^/]+/run|tools/[^/]+|doctor.*"
    r"|voice/(?:prepare|turn|speak|sites/[^/]+/(?:listen|say))|restart|update)|/v1/chat/completions|/mcp"
)
_TOOLS = {"device_set", "device_undo", "scene_activate", "rule_run"}


def route_stores(method: str, path: str) -> bool:
    return method not in ("GET", "HEAD") and not _ROUTES.fullmatch(path)


def tool_stores(tool: Tool) -> bool:
    return not (tool.read_only or tool.name in _TOOLS or tool.name.startswith("output_send__"))
