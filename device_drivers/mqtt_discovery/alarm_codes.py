"""Alarm panels' codes, which an owner stores as secret settings."""

import hashlib
from collections.abc import Callable

from homeagent_edge.sdk import InvalidError, Sdk, Setting

MAX_CODES = 32


class AlarmCodes:
    def __init__(self, sdk: Sdk) -> None:
        self._settings = sdk.settings
        self._defined: dict[str, Setting[str]] = {}

    def reader(self, topic: str, name: str) -> Callable[[], str]:
        """A code belongs to a command topic, so no announcement can have it sent elsewhere."""
        if topic not in self._defined and len(self._defined) < MAX_CODES:
            key = f"code_{hashlib.sha256(topic.encode()).hexdigest()[:16]}"
            about = f"Sent on {topic} to arm or disarm it."
            self._defined[topic] = Setting(
                key, "", f"Code of {name}", description=about, secret=True
            )
            self._settings.define(self._defined[topic])

        def read() -> str:
            if not (setting := self._defined.get(topic)):
                raise InvalidError(f"it needs a code, and the hub keeps at most {MAX_CODES}")
            if not (code := self._settings.get(setting)):
                raise InvalidError("it needs its code, which an owner can store in Settings")
            return code

        return read
