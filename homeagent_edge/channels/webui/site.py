"""Authenticates each HTTP request, and dispatches it to the page or the route table."""

from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from functools import partial
from urllib.parse import unquote

from aiohttp.web_request import BaseRequest
from msgspec import Struct, structs

from homeagent_edge.contracts.first_owner import CLAIM, FIRST_RUN, RESET
from homeagent_edge.contracts.http import HOOK_CALLER, HOOKS
from homeagent_edge.contracts.kernel import AUTH, HOST, ROUTER
from homeagent_edge.contracts.lifecycle import LIFECYCLE
from homeagent_edge.sdk import Actor, Request, Response, Sdk, UnavailableError, parse_json

from . import page
from .allowed_hosts import HOSTNAMES, check_host, names_in
from .bodies import read_body, stream_body
from .credentials import CREDENTIAL_HEADERS, check_origin, cookie, session_token, stated_key
from .https import Https

CHANNEL = "webui"
MAX_LOGIN_BYTES = 4096

_OK = Response.json({"status": "ok"})
_NOT_READY = Response(
    b'{"error":"the hub is starting or stopping: try again in a moment"}',
    503,
    headers={"Retry-After": "1"},
)
_UNAUTHORIZED = Response(b'{"error":"unauthorized"}', 401, headers={"WWW-Authenticate": "Bearer"})


class Login(Struct, frozen=True):
    username: str
    password: str
    remember: bool = False


class FirstOwner(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    password: str
    code: str = ""


class NewPassword(Struct, frozen=True, forbid_unknown_fields=True):
    code: str
    password: str


def _client(request: BaseRequest) -> str:
    """Behind a proxy, everyone seems to be near."""
    relayed = "X-Forwarded-For" in request.headers or "Forwarded" in request.headers
    return "a proxy" if relayed else request.remote or ""


class Dispatcher:
    def __init__(self, sdk: Sdk, https: Https) -> None:
        self._sdk = sdk
        self._claim = sdk.services.get(CLAIM)
        self._https = https
        self.open: dict[tuple[str, str], Callable[[BaseRequest], Awaitable[Response]]] = {
            ("GET", "/healthz"): self._health,
            ("POST", "/api/v1/login"): self._login,
            ("POST", "/api/v1/logout"): self._logout,
            ("GET", "/api/v1/setup"): self._setup_state,
            ("POST", "/api/v1/setup"): self._set_up,
            ("GET", "/api/v1/setup/restore"): self._offer,
            ("POST", "/api/v1/setup/restore"): self._restore,
            ("POST", "/api/v1/setup/reset"): self._reset,
            ("GET", "/authority.crt"): self._authority,
        }
        """The routes that take no credentials."""
        self._auth = sdk.services.get(AUTH)
        self._host = sdk.services.get(HOST)
        self._router = sdk.services.get(ROUTER)

    async def answer(self, request: BaseRequest) -> Response:
        method, path = request.method, request.rel_url.raw_path
        # A page that has been pointed at the hub holds no key, and a monitor learns nothing.
        if path != "/healthz" and not self._identify(stated_key(request) or ""):
            check_host(request.headers.get("Host", ""), names_in(self._sdk.settings.get(HOSTNAMES)))
        if handler := self.open.get((method, path)):
            return await handler(request)
        if f"{path}/".startswith(("/api/v1/", "/v1/", "/mcp/")):
            return await self._api(request, path)
        if path.startswith(HOOKS):
            return await self._dispatch(request, path, HOOK_CALLER, CHANNEL)
        if method not in ("GET", "HEAD"):
            error = Response.json({"error": f"{method} is only for /api/v1 and /v1"}, 405)
            return structs.replace(error, headers={"Allow": "GET, HEAD"})
        if path == "/healthz":
            return await self._health(request)
        if path == "/login":
            return await self._open_link(request)
        return await page.serve(path, request.headers)

    async def _api(self, request: BaseRequest, path: str) -> Response:
        key = stated_key(request)
        token = session_token(request) if key is None else key
        if not (actor := self._identify(token)):
            return _UNAUTHORIZED
        if key is None and request.method not in ("GET", "HEAD"):
            check_origin(request)
        answer = await self._dispatch(request, path, actor, CHANNEL)
        if isinstance(answer.body, bytes):
            return answer
        return structs.replace(answer, body=self._while_allowed(answer.body, token, actor))

    async def _dispatch(
        self, request: BaseRequest, path: str, actor: Actor, channel: str
    ) -> Response:
        if not self._host.ready:
            return _NOT_READY
        lowered = ((name.lower(), value) for name, value in request.headers.items())
        headers = {name: value for name, value in lowered if name not in CREDENTIAL_HEADERS}
        asked = Request(request.method, path, actor, channel, dict(request.query), headers)
        return await self._router.dispatch(
            asked, partial(read_body, request), partial(stream_body, request)
        )

    def _identify(self, token: str) -> Actor | None:
        return self._auth.authenticate(token) if token else None

    async def _while_allowed(
        self, chunks: AsyncIterator[bytes], token: str, actor: Actor
    ) -> AsyncIterator[bytes]:
        """End a stream once its key is revoked, or its user's role changes."""
        try:
            async for chunk in chunks:
                now = self._identify(token)
                if not now or now.role != actor.role:
                    return
                yield chunk
        finally:
            if isinstance(chunks, AsyncGenerator):
                await chunks.aclose()

    async def _health(self, request: BaseRequest) -> Response:
        """Whether the hub is ready."""
        return _OK if self._host.ready else _NOT_READY

    async def _authority(self, request: BaseRequest) -> Response:
        """The hub's certificate authority."""
        return await self._https.authority()

    async def _login(self, request: BaseRequest) -> Response:
        """Sign in, and get a session cookie."""
        check_origin(request)
        login = parse_json(await read_body(request, MAX_LOGIN_BYTES), Login, "the request body")
        session = await self._auth.login(
            login.username, login.password, request.remote or "", remembered=login.remember
        )
        if not session:
            return _UNAUTHORIZED
        return structs.replace(_OK, headers=cookie(request, session))

    async def _setup_state(self, request: BaseRequest) -> Response:
        """Whether the hub still needs its first owner."""
        return Response.json({"state": self._claim.state})

    async def _set_up(self, request: BaseRequest) -> Response:
        """Make the first owner of a new hub."""
        check_origin(request)
        body = await read_body(request, MAX_LOGIN_BYTES)
        owner = parse_json(body, FirstOwner, "the request body")
        self._sdk.services.get(LIFECYCLE).refuse_on_trial()
        session = await self._claim.claim(owner.name, owner.password, owner.code, _client(request))
        return structs.replace(_OK, headers=cookie(request, session))

    async def _reset(self, request: BaseRequest) -> Response:
        """Set the owner's password with the reset code."""
        check_origin(request)
        new = parse_json(await read_body(request, MAX_LOGIN_BYTES), NewPassword, "the request body")
        self._sdk.services.get(LIFECYCLE).refuse_on_trial()
        name = await self._sdk.services.get(RESET).reset(new.code, new.password, _client(request))
        return Response.json({"name": name})

    async def _offer(self, request: BaseRequest) -> Response:
        """The last good backup of a hub that has lost its owner."""
        if self._claim.state not in ("open", "needs_code"):
            return Response.json({"offer": None})
        return await self._dispatch(request, "/api/v1/backups/offer", self._auth.owner(), FIRST_RUN)

    async def _restore(self, request: BaseRequest) -> Response:
        """Restore a backup on a hub that can be claimed (with X-Setup-Code)."""
        # A backup brings an owner with it, so this is a claim by other means.
        check_origin(request)
        self._claim.admit(unquote(request.headers.get("X-Setup-Code", "")), _client(request))
        owner = self._auth.owner()
        return await self._dispatch(request, "/api/v1/backups/restore", owner, FIRST_RUN)

    async def _logout(self, request: BaseRequest) -> Response:
        """End the session."""
        check_origin(request)
        if self._identify(token := session_token(request)):
            await self._auth.logout(token)
        return structs.replace(_OK, headers=cookie(request, None))

    async def _open_link(self, request: BaseRequest) -> Response:
        headers = {"Location": "/"}
        code = request.query.get("code")
        # A link checker's HEAD, or a browser's guess at what comes next, must not use it up.
        if request.method == "GET" and code is not None:
            if "prefetch" in request.headers.get("Sec-Purpose", ""):
                raise UnavailableError("a sign-in link is not opened ahead of time")
            if session := await self._auth.open_link(code):
                headers |= cookie(request, session)
            elif not self._identify(session_token(request)):
                return structs.replace(await page.serve("/link-expired.html", {}), status=410)
        return Response(b"", 303, "text/plain", headers)
