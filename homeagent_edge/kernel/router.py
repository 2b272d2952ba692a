"""The table of routes, and the one place where roles are checked and errors become replies."""

import contextlib
import json
import logging
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from urllib.parse import unquote

from msgspec import structs

from homeagent_edge.contracts.http import HOOKS, MAX_BODY_BYTES, RouteHandler
from homeagent_edge.contracts.lifecycle import Lifecycle
from homeagent_edge.contracts.scope import contain
from homeagent_edge.sdk import (
    ConflictError,
    HubError,
    InvalidError,
    NotFoundError,
    Request,
    Response,
    Role,
    UnavailableError,
    Undo,
)

from . import roles, update_trial
from .pin import Pin
from .secrets import Secrets
from .users import Users

_LOG = logging.getLogger("homeagent.router")
_ACCOUNT = re.compile(r"/api/v1/(?:me|keys|users)\b")
_PARAMETER = re.compile(r"\{(\w+)\}")


class _WrongMethodError(HubError):
    status = 405


@dataclass(frozen=True)
class Route:
    handler: RouteHandler
    role: Role
    max_body: int
    streamed: bool


def _words_of(request: Request) -> str:
    """All that a request says, with the escapes of addresses and of JSON undone."""
    words = [unquote(request.path), *request.query.values()]
    with contextlib.suppress(InvalidError):
        body = json.dumps(request.json(object), ensure_ascii=False)
        words.append(re.sub(r"\\(?:u....|.)", ";", body))
    return " ; ".join(words)


class Router:
    def __init__(self, secrets: Secrets, pin: Pin, lifecycle: Lifecycle, users: Users) -> None:
        self._secrets, self._pin, self._lifecycle, self._users = secrets, pin, lifecycle, users
        self._paths: dict[str, dict[str, Route]] = {}
        self._patterns: dict[str, list[str]] = {}
        """Paths with parameters, as their fixed parts and the parameters' names in turn."""
        self.switched_off: dict[str, str] = {}
        """Path prefixes of plugins that are not running, with the reason."""

    def add(
        self,
        method: str,
        path: str,
        handler: RouteHandler,
        role: Role = Role.OWNER,
        max_body: int = MAX_BODY_BYTES,
        streamed: bool = False,
    ) -> Undo:
        methods = self._paths.setdefault(path, {})
        if method in methods:
            raise ConflictError(f"the route {method} {path} is already taken")
        methods[method] = Route(handler, role, max_body, streamed)
        if "{" in path:
            self._patterns[path] = _PARAMETER.split(path)

        def remove() -> None:
            del methods[method]

        return remove

    def routes(self) -> list[tuple[str, str, Route]]:
        """Each with its method and path."""
        return [(m, path, route) for path, all_ in self._paths.items() for m, route in all_.items()]

    async def dispatch(
        self,
        request: Request,
        read_body: Callable[[int], Awaitable[bytes]],
        stream_body: Callable[[int], AsyncIterator[bytes]] | None = None,
    ) -> Response:
        try:
            route, params = self._match(request.method, request.path)
            roles.require(request.actor, route.role, "do this")
            if update_trial.route_stores(request.method, request.path):
                self._lifecycle.refuse_on_trial()
            if route.streamed and stream_body:
                request = structs.replace(request, chunks=stream_body(route.max_body))
            else:
                request = structs.replace(request, body=await read_body(route.max_body))
            # A hook's reply repeats nothing, so the numbers that it is sent are no guesses.
            if self._pin.limits(request.actor) and not request.path.startswith(HOOKS):
                self._pin.limit_guessing(request.actor, _words_of(request))
            if request.method not in ("GET", "HEAD") and not _ACCOUNT.match(request.path):
                self._users.note_active(request.actor)
            result = await contain(route.handler(structs.replace(request, params=params)))
            return self._masked(result if isinstance(result, Response) else Response.json(result))
        except HubError as error:
            return Response.json({"error": self._secrets.redact(str(error))}, error.status)
        except Exception:
            _LOG.exception("%s %s failed", request.method, request.path)
            return Response.json({"error": "something went wrong in the hub; see its log"}, 500)

    def _masked(self, response: Response) -> Response:
        if isinstance(response.body, bytes) and response.content_type == "application/json":
            return structs.replace(response, body=self._secrets.mask_pin_in_json(response.body))
        return response

    def _match(self, method: str, path: str) -> tuple[Route, dict[str, str]]:
        allowed = {} if path in self._patterns else dict(self._paths.get(path, {}))
        if method in allowed:
            return allowed[method], {}
        for template, parts in self._patterns.items():
            if path.startswith(parts[0]) and (match := _parameters_in(parts, path)):
                allowed |= self._paths[template]
                if method in allowed:
                    values = map(unquote, match.groups())
                    return allowed[method], dict(zip(parts[1::2], values, strict=True))
        for prefix, reason in self.switched_off.items():
            if f"{path}/".startswith(f"{prefix}/"):
                raise UnavailableError(f"not configured: {reason}")
        if allowed:
            raise _WrongMethodError(f"{path} takes {', '.join(sorted(allowed))}, not {method}")
        raise NotFoundError(f"there is no route {path}")


def _parameters_in(parts: list[str], path: str) -> re.Match[str] | None:
    """The pattern is compiled on its first use: all of them together would slow the start."""
    return re.fullmatch("([^/]+)".join(map(re.escape, parts[::2])), path)
