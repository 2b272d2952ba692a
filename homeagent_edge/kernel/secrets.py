"""Known secrets, and their removal from text on its way to a log, a reply or a prompt."""

import json
import logging
import re
from typing import Any
from urllib.parse import quote, unquote

MASK = "********"
KEY_PREFIX = "hae_"
"""Marks the keys that the hub issues. It keeps only their digests, so it knows them by this."""
SHORTEST = 6
"""Anything shorter would also match ordinary words and numbers."""

_URL_PASSWORD = re.compile(r"(://[^/\s:@]{0,200}:)([^/\s]{1,500})(?=@)")
_ISSUED_KEY = re.compile(rf"{KEY_PREFIX}[\w-]{{43}}")


class Secrets:
    def __init__(self) -> None:
        self._known: list[str] = []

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
        if KEY_PREFIX in text:
            text = _ISSUED_KEY.sub(MASK, text)
        return _URL_PASSWORD.sub(rf"\1{MASK}", text) if "@" in text else text

    def scrub(self, data: Any) -> Any:
        """Redact every string in JSON data. Doing it to the encoded form could break that."""
        if isinstance(data, str):
            return self.redact(data)
        if isinstance(data, dict):
            return {key: self.scrub(value) for key, value in data.items()}
        if isinstance(data, list | tuple):
            return [self.scrub(item) for item in data]
        return data


class RedactingFormatter(logging.Formatter):
    """Works on the finished line, so that tracebacks and libraries' logs are covered too."""

    def __init__(self, secrets: Secrets) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s", "%Y-%m-%d %H:%M:%S")
        self._secrets = secrets

    def format(self, record: logging.LogRecord) -> str:
        return self._secrets.redact(super().format(record))
