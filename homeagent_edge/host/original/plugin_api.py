"""The original's plugin manager API, which both the plugin port and the web API answer with."""

from collections.abc import Mapping
from typing import Any, Protocol

from msgspec import Struct

from homeagent_edge.contracts.installed import NAME, InstalledState, Runners
from homeagent_edge.contracts.kernel import HOST, STATUS
from homeagent_edge.contracts.packages import (
    MAX_PACKAGE_BYTES,
    AlreadyInstalledError,
    InstallRequest,
    Outcome,
    Packages,
    RolledBackError,
)
from homeagent_edge.sdk import (
    InvalidError,
    NotFoundError,
    Origin,
    Request,
    Response,
    Role,
    Sdk,
    parse_json,
)
from homeagent_edge.support import download
from homeagent_edge.support.errors import PackageError


class Manager(Protocol):
    packages: Packages
    runners: Runners

    async def install(
        self,
        wish: InstallRequest,
        origin: Origin,
        *,
        upload: download.Chunks | None,
        by_owner: bool,
    ) -> Outcome: ...

    def summary(self, state: InstalledState) -> dict[str, Any]: ...

    async def details(self, name: str) -> dict[str, Any]: ...

    def reply(self, outcome: Outcome) -> dict[str, Any]: ...


class _UploadOptions(Struct):
    overwrite: bool = False
    disabled: bool = False
    sha256: str | None = None
    grant: str = ""


class _RemoveOptions(Struct):
    purge: bool = False


def plain(text: str, status: int) -> Response:
    return Response(f"{text}\n".encode(), status, "text/plain; charset=utf-8")


def is_json(headers: Mapping[str, str]) -> bool:
    return headers.get("content-type", "").lower().startswith("application/json")


class Api:
    def __init__(self, sdk: Sdk, manager: Manager, *, by_owner: bool) -> None:
        self._sdk, self._manager, self._by_owner = sdk, manager, by_owner

    def add_routes(self) -> None:
        add = self._sdk.routes.add
        add("GET", "/api/v1/plugins", self.listing)
        add("POST", "/api/v1/plugins", self.install, max_body=MAX_PACKAGE_BYTES, streamed=True)
        add("GET", "/api/v1/plugins/{name}", self.details)
        add("DELETE", "/api/v1/plugins/{name}", self.remove)

    async def listing(self, request: Request) -> Response:
        """The installed plugins."""
        return Response.json([self._manager.summary(s) for s in self._manager.runners.installed()])

    async def details(self, request: Request) -> Response:
        """One installed plugin."""
        try:
            details = await self._manager.details(name := _name(request))
        except NotFoundError as error:
            return self._refusal(request, f"plugin not found: {error}", 404)
        if self._by_owner:  # a URL may hold a token
            details["provenance"] = self._manager.packages.provenance(name)
        return Response.json(details)

    async def install(self, request: Request, upload: download.Chunks | None = None) -> Response:
        """Install a plugin; a body that is not JSON is the package itself."""
        # The terminal sends no headers, and only JSON.
        if is_json(request.headers) or request.channel == "cli":
            body = await request.whole()
            try:
                wish = parse_json(body, InstallRequest, "the request body")
            except InvalidError as error:
                text = (
                    "invalid json" if "not valid JSON" in str(error) else f"invalid json: {error}"
                )
                return self._refusal(request, text, 400)
            if not (wish.url or wish.path or wish.name or wish.bundled):
                return self._refusal(request, "url or path is required", 400)
            return await self._install(wish, request.origin(), None)
        given = request.options(_UploadOptions)
        wish = InstallRequest(
            overwrite=given.overwrite and self._by_owner,
            sha256=given.sha256,
            grant=tuple(filter(None, map(str.strip, given.grant.split(",")))),
            disabled=given.disabled,
        )
        return await self._install(wish, request.origin(), upload or _pieces(request))

    async def _install(
        self, wish: InstallRequest, origin: Origin, upload: download.Chunks | None
    ) -> Response:
        try:
            outcome = await self._manager.install(
                wish, origin, upload=upload, by_owner=self._by_owner
            )
        except AlreadyInstalledError as error:
            return Response.json(
                {
                    "error": "plugin already exists",
                    "name": error.name,
                    "version": error.version,
                    "current": error.current,
                    "action": "remove_first",
                    "hint": 'remove it first, or send "overwrite": true to keep its settings',
                }
            )
        except PackageError as error:
            return Response.json({"error": "invalid package", "details": str(error)})
        except RolledBackError as error:
            return Response.json({"error": str(error), "rolled_back": True}, error.status)
        reply = self._manager.reply(outcome)
        if wish.grant and not self._by_owner:
            reply["warning"] = "nothing was granted: only an owner can, through the web API"
        return Response.json(reply)

    async def remove(self, request: Request) -> Response:
        """Remove an installed plugin."""
        name, options = _name(request), request.options(_RemoveOptions)
        purge = self._by_owner and (options.purge or request.json(_RemoveOptions).purge)
        try:
            await self._manager.packages.remove(name, request.origin(), purge=purge)
        except NotFoundError as error:
            if any(plugin.name == name for plugin in self._sdk.services.get(HOST).plugins()):
                text = f"{name} is built in: it can be disabled, but not removed"
                return Response.json({"error": text, "name": name, "plugin_type": "builtin"}, 409)
            return Response.json({"error": str(error), "name": name}, 404)
        if not self._by_owner:
            text = f"A program on the hub's machine removed the plugin {name}, with no key."
            self._sdk.services.get(STATUS).report(self._sdk.name, name, text, Role.OWNER)
        return Response.json({"status": "removed", "name": name, "reload_required": False})

    def _refusal(self, request: Request, text: str, status: int) -> Response:
        """The original answers these in plain text, which the terminal's socket cannot carry."""
        if request.channel == "cli":
            return Response.json({"error": text}, status)
        return plain(text, status)


def _name(request: Request) -> str:
    if not NAME.fullmatch(name := request.params["name"]):
        raise InvalidError("invalid plugin name")
    return name


async def _pieces(request: Request) -> download.Chunks:
    size = int(request.headers.get("content-length", 0)) or None
    async for piece in request.pieces():
        yield piece, size
