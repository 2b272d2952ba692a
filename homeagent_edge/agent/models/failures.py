"""Explains why a model source gave no answer, and whether a retry may help."""

import re
from collections.abc import Mapping
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import Any, Literal

from homeagent_edge.sdk import InvalidError, parse_json

Trouble = Literal["passing", "down", "refused"]
"""`passing` is worth another try at once. `down` is not. `refused` will stay as it is."""

_CAUSES = {
    401: "did not accept the key",
    402: "is out of credit",
    403: "does not allow this key or model",
    404: "has no such model or path",
    408: "timed out",
    413: "found the request too large",
    429: "is rate-limited",
    503: "is unavailable",
    529: "is overloaded",
}
_ERROR_TYPES = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "rate_limit_error": 429,
    "overloaded_error": 529,
}
_NO_CREDIT = re.compile(r"insufficient.(quota|balance|credit)|credit balance", re.IGNORECASE)


class SourceError(Exception):
    """`cause` follows the source's name, and is fit for anyone to see.

    `detail` is the server's own message and `body` its whole reply: either may quote the prompt.
    """

    def __init__(
        self, cause: str, trouble: Trouble, detail: str = "", *, status: int = 0, body: str = ""
    ) -> None:
        super().__init__(cause)
        self.cause, self.trouble, self.detail = cause, trouble, detail
        self.status, self.body = status, body
        self.retry_after: float | None = None

    def explain(self, key: str) -> str:
        # Servers quote keys. Cutting comes second, so that it cannot leave half of one behind.
        # A dummy such as "x" must not eat into words.
        pattern = re.escape(key) if len(key) >= 6 else rf"(?<!\w){re.escape(key)}(?!\w)"
        detail = re.sub(pattern, "***", self.detail) if key else self.detail
        detail = " ".join(detail.split())[:300].rstrip(".")
        return f"{self.cause}: {detail}" if detail else self.cause


def from_status(status: int, headers: Mapping[str, str], body: bytes, now: float) -> SourceError:
    if 300 <= status < 400:
        target = headers.get("Location", "").partition("?")[0]
        cause = "redirects elsewhere, which is never followed; set its URL to the new place"
        return SourceError(cause, "refused", target, status=status)
    text = body.decode(errors="replace")
    try:
        detail = _message(parse_json(body, Any))
    except InvalidError:
        detail = "" if text.lstrip().startswith("<") else text
    error = _classify(status, detail, text)
    error.retry_after = _retry_after(headers, now)
    return error


def from_event(error: object) -> SourceError:
    """An error that came inside a reply with status 200."""
    fields = error if isinstance(error, dict) else {}
    code = fields.get("code")
    status = code if isinstance(code, int) else _ERROR_TYPES.get(str(fields.get("type")), 0)
    if not 400 <= status < 600:
        return SourceError("failed while answering", "passing", _message(error))
    return _classify(status, _message(error), str(error))


def broke_off() -> SourceError:
    return SourceError("broke off before its reply was complete", "passing")


def _classify(status: int, detail: str, body: str) -> SourceError:
    known = 402 if _NO_CREDIT.search(body) else status
    cause = _CAUSES.get(known, "failed" if status >= 500 else "refused the request")
    trouble: Trouble = "passing" if known in (408, 429) or known >= 500 else "refused"
    return SourceError(f"{cause} (HTTP {status})", trouble, detail, status=status, body=body)


def _message(value: object) -> str:
    """The words in an error, which every server wraps in its own way."""
    if isinstance(value, list) and value:
        return _message(value[0])
    if isinstance(value, dict):
        names = ("error", "message", "detail", "msg")
        return next((text for name in names if (text := _message(value.get(name)))), "")
    return value if isinstance(value, str) else ""


def _retry_after(headers: Mapping[str, str], now: float) -> float | None:
    value = headers.get("Retry-After", "").strip()
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value):
        return float(value)
    if (moment := _moment(value)) is None:
        return None
    # Against the server's own clock where it gives one: a Pi's may be far out.
    return max(0, moment - (_moment(headers.get("Date", "")) or now))


def _moment(text: str) -> float | None:
    try:
        moment = parsedate_to_datetime(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None
