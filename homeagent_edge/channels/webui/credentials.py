"""Keys and the session cookie as they travel in HTTP, and the guard against other sites."""

from aiohttp.web_request import BaseRequest

from homeagent_edge.contracts.kernel import LoginSession
from homeagent_edge.sdk import DeniedError

COOKIE = "homeagent_session"
CREDENTIAL_HEADERS = frozenset({"authorization", "cookie", "proxy-authorization", "x-api-key"})


def stated_key(request: BaseRequest) -> str | None:
    """Other schemes are passed over: a proxy in front may be using Basic for its own login."""
    scheme, _, key = request.headers.get("Authorization", "").partition(" ")
    return key.strip() if scheme.lower() == "bearer" else request.headers.get("X-API-Key")


def session_token(request: BaseRequest) -> str:
    return request.cookies.get(_name(request)) or request.cookies.get(COOKIE, "")


def _name(request: BaseRequest) -> str:
    """Plain HTTP may not replace a secure cookie, so one name would block signing in there."""
    return f"__Host-{COOKIE}" if request.secure else COOKIE


def cookie(request: BaseRequest, session: LoginSession | None) -> dict[str, str]:
    """The header that stores a session, or with None removes it."""
    token, seconds = (session.token, session.seconds) if session else ("", 0)
    value = f"{_name(request)}={token}; Max-Age={seconds}; Path=/; HttpOnly; SameSite=Strict"
    secure = request.secure or request.headers.get("X-Forwarded-Proto") == "https"
    return {"Set-Cookie": f"{value}; Secure" if secure else value}


def check_origin(request: BaseRequest) -> None:
    """Refuse what another page made a browser send. SameSite lets other ports of a host pass."""
    if site := request.headers.get("Sec-Fetch-Site"):
        ours = site in ("same-origin", "none")
    elif origin := request.headers.get("Origin"):
        # Over plain HTTP browsers send only this.
        ours = origin.partition("://")[2].lower() == request.headers.get("Host", "?").lower()
    else:
        ours = True
    if not ours:
        raise DeniedError("this request came from another site: use the hub's own page, or a key")
