"""Size limits on what memory stores, and conversion of its times."""

from datetime import UTC, datetime

from homeagent_edge.sdk import Clock, InvalidError, TooLargeError

MAX_NAME = 200
_YEAR_9000 = 2.2e11


def text(value: str, what: str, longest: int, *, blank: bool = False) -> str:
    if not (blank or value.strip()):
        raise InvalidError(f"{what} is empty")
    if len(value) > longest:
        raise TooLargeError(f"{what} may be at most {longest} characters long")
    try:
        value.encode()
    except UnicodeEncodeError:
        raise InvalidError(f"{what} is not valid Unicode text") from None
    return value


def moment(given: str | float, clock: Clock) -> float:
    """Unix seconds or ISO 8601. A time with no zone is the household's, and none at all is now."""
    try:
        if not given:
            return clock.time()
        if isinstance(given, str):
            parsed = datetime.fromisoformat(given)
            given = (parsed if parsed.tzinfo else parsed.replace(tzinfo=clock.zone)).timestamp()
        if -_YEAR_9000 / 5 < given < _YEAR_9000:
            return given
    except (ValueError, OverflowError):
        pass
    raise InvalidError(f"{str(given)[:40]!r} is not a time such as 2026-05-07T13:30:00Z")


def iso(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).isoformat(timespec="seconds").replace("+00:00", "Z")
