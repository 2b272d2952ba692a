"""The codes of alarm panels and locks, which an owner stores as secret settings."""

import hashlib
from collections.abc import Callable

from homeagent_edge.contracts.settings import Setting
from homeagent_edge.support.errors import InvalidError

from .api import Sdk

MAX_CODES = 32


class AlarmCodes:
    def __init__(self, sdk: Sdk) -> None:
        self._settings = sdk.settings
        self._defined: dict[str, Setting[str]] = {}

    def reader(self, place: str, name: str) -> Callable[[], str]:
        """A code belongs to the `place` it is sent to, so nothing can have it sent elsewhere."""
        if place not in self._defined and len(self._defined) < MAX_CODES:
            key = f"code_{hashlib.sha256(place.encode()).hexdigest()[:16]}"
            about = f"Sent to {place} with the commands that need it."
            self._defined[place] = Setting(
                key, "", f"Code of {name}", description=about, secret=True
            )
            self._settings.define(self._defined[place])

        def read() -> str:
            if not (setting := self._defined.get(place)):
                raise InvalidError(f"it needs a code, and the hub keeps at most {MAX_CODES}")
            if not (code := self._settings.get(setting)):
                raise InvalidError("it needs its code, which an owner can store in Settings")
            return code

        return read
