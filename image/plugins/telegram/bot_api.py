"""Calls to Telegram's Bot API."""

import re
import time
from email.utils import parsedate_to_datetime
from typing import Any

from remote import fetch, line, record

from homeagent_plugin import Error, Sdk

POLL_SECONDS = 50
MAX_WAIT_SECONDS = 3600
MAX_UNITS = 4096
"""Telegram counts a message in UTF-16, where a character takes one unit or two."""


class ChatGoneError(Error):
    """The person has blocked the bot, or the chat is another bot's."""


def _moment(date: str) -> float:
    try:
        return parsedate_to_datetime(date).timestamp()
    except (ValueError, OverflowError):
        return time.time()


class Bot:
    def __init__(self, sdk: Sdk, base_url: str, token: str) -> None:
        self._sdk, self._base_url, self._token = sdk, base_url, token
        self._not_before = 0.0
        self.now = 0.0
        """By Telegram's clock, at its last answer. The hub's may be wrong after a power cut."""

    def call(self, method: str, **body: Any) -> Any:
        if not re.fullmatch(r"\d+:[\w-]+", self._token, re.ASCII):
            raise Error("an owner must set plugin.telegram.token to the token from @BotFather")
        url, patience = f"{self._base_url}/bot{self._token}/{method}", body.get("timeout", 0) + 10
        status, headers, content = fetch(
            self._sdk, "Telegram", url, "POST", body=body, timeout=patience
        )
        if (reply := record(content)).get("ok") and "result" in reply:
            self.now = _moment(headers.get("Date", ""))
            return reply["result"]
        if reply.get("ok") is not False:
            raise Error(f"the server answered {status}, and not as Telegram does")
        if status in (401, 404):
            raise Error("Telegram refused the token: an owner must set plugin.telegram.token")
        match reply.get("parameters"):
            case {"retry_after": int(wait) | float(wait)} if wait > 0:
                self._not_before = time.monotonic() + min(wait, MAX_WAIT_SECONDS)
        cause = line(reply.get("description"))
        gone = status == 403 or "chat not found" in cause
        raise (ChatGoneError if gone else Error)(f"Telegram answered “{cause}”")

    def updates(self) -> tuple[list[dict[str, Any]], float]:
        """Waits for some, and gives them with Telegram's time.

        They are confirmed first, so that no restart can have a command carried out twice.
        """
        kinds = ["message", "callback_query"]
        updates = self.call("getUpdates", timeout=POLL_SECONDS, allowed_updates=kinds)
        if not isinstance(updates, list):
            raise Error("the server's news is not in Telegram's form")
        if updates:
            self.call("getUpdates", offset=updates[-1]["update_id"] + 1, limit=1)
        return updates, self.now

    def send(self, chat: str, text: str, button: dict[str, str] | None = None) -> None:
        """As plain text. With no preview, Telegram does not fetch an address that is in it."""
        if time.monotonic() < self._not_before:
            raise Error("Telegram has asked the hub to wait")
        size = MAX_UNITS // 2 if max(text) > "\uffff" else MAX_UNITS
        pieces = [text[start : start + size] for start in range(0, len(text), size)]
        markup = {"reply_markup": {"inline_keyboard": [[button]]}} if button else {}
        for piece in filter(str.strip, pieces):
            plain = {"text": piece, "link_preview_options": {"is_disabled": True}}
            self.call("sendMessage", chat_id=int(chat), **plain, **markup)
