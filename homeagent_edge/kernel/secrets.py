"""Masks known secrets in text on its way to a log, a reply or a prompt."""

import json
import logging
import re
from collections.abc import Callable, Sequence
from typing import Any
from urllib.parse import quote, unquote

import msgspec

MASK = "********"
KEY_PREFIX = "hae_"
"""Marks the keys that the hub issues. It keeps only their digests, so it knows them by this."""
SHORTEST = 6
"""Anything shorter would also match ordinary words and numbers."""

_URL_PASSWORD = re.compile(r"(://[^/\s:@]{0,200}:)([^/\s]{1,500})(?=@)")
_ISSUED_KEY = re.compile(rf"{KEY_PREFIX}[\w-]{{43}}")


def number_pattern(digits: Sequence[str]) -> str:
    """These digits, spaced or not, where they are no part of a longer number, a date or an id."""
    first, *rest = digits
    alone = rf"(?<![A-Za-z0-9]{first})(?<![0-9][.:/-]{first})"  # after the digit, for a fast search
    return f"{first}{alone}{''.join(f'[ ,-]?{digit}' for digit in rest)}(?![A-Za-z0-9]|[.:/-][0-9])"


class Secrets:
    def __init__(self) -> None:
        self._known: list[str] = []
        self._pin: re.Pattern[str] | None = None
        self._pin_digits: re.Pattern[bytes] | None = None

    def protect_pin(self, pin: str) -> None:
        self._pin = re.compile(number_pattern(pin)) if pin else None
        self._pin_digits = re.compile("[ ,-]?".join(pin).encode()) if pin else None

    def mask_pin(self, text: str) -> str:
        return self._pin.sub(MASK, text) if self._pin else text

    def mask_pin_in_json(self, body: bytes) -> bytes:
        if not (self._pin_digits and self._pin_digits.search(body)):
            return body
        return msgspec.json.encode(_mapped(msgspec.json.decode(body), self.mask_pin))

    def protect(self, secret: str) -> None:
        """Of a URL with a password, only the password is secret: errors may name the host."""
        if match := _URL_PASSWORD.search(secret):
            secret = unquote(match[2])
        elif "://" in secret and "@" not in secret and secret.count("/") == 2:
            return
        if len(secret) >= SHORTEST:
            forms = {secret, quote(secret, safe=""), json.dumps(secret, ensure_ascii=False)[1:-1]}
            self._known = sorted({*self._known, *forms}, key=len, reverse=True)

    def redact(self, text: str) -> str:
        for secret in self._known:
            text = text.replace(secret, MASK)
        text = self.mask_pin(text)
        if KEY_PREFIX in text:
            text = _ISSUED_KEY.sub(MASK, text)
        return _URL_PASSWORD.sub(rf"\1{MASK}", text) if "@" in text else text

    def scrub(self, data: Any) -> Any:
        """Redact every string in JSON data. Doing it to the encoded form could break that."""
        return _mapped(data, self.redact)


def _mapped(data: Any, change: Callable[[str], str]) -> Any:
    if isinstance(data, str):
        return change(data)
    if isinstance(data, dict):
        return {key: _mapped(value, change) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [_mapped(item, change) for item in data]
    return data


class RedactingFormatter(logging.Formatter):
    """Works on the finished line, so that tracebacks and libraries' logs are covered too."""

    def __init__(self, secrets: Secrets) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s", "%Y-%m-%d %H:%M:%S")
        self._secrets = secrets

    def format(self, record: logging.LogRecord) -> str:
        return self._secrets.redact(super().format(record))
