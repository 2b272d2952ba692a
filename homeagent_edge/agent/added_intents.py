"""Keeps the intents that plugins add, and runs their handlers."""

import re
from typing import Any

from homeagent_edge.contracts.language import AddedIntent
from homeagent_edge.contracts.scope import contain
from homeagent_edge.sdk import (
    ConflictError,
    HubError,
    InvalidError,
    Origin,
    Sdk,
    TimedOutError,
    TooLargeError,
    Undo,
)

MAX_INTENTS = 50
HANDLER_SECONDS = 5
MAX_REPLY_CHARS = 4000


class AddedIntents:
    def __init__(self) -> None:
        self.all: tuple[AddedIntent, ...] = ()
        """In an order that does not depend on which plugin started first."""

    def add(self, intent: AddedIntent) -> Undo:
        from homeagent_edge.language.added_checks import check_definition

        if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", intent.name):
            raise InvalidError("an intent's name is up to 64 of A-Z a-z 0-9 _ -")
        if self.find(intent.key):
            raise ConflictError(f"{intent.plugin} already has an intent called {intent.name}")
        if sum(other.plugin == intent.plugin for other in self.all) >= MAX_INTENTS:
            raise TooLargeError(f"a plugin may add at most {MAX_INTENTS} intents")
        check_definition(intent.name, intent.definition)
        self.all = tuple(sorted((*self.all, intent), key=lambda one: one.plugin))

        def remove() -> None:
            self.all = tuple(other for other in self.all if other is not intent)

        return remove

    def find(self, key: str) -> AddedIntent | None:
        return next((intent for intent in self.all if intent.key == key), None)


async def run_handler(
    sdk: Sdk, intent: AddedIntent, slots: dict[str, Any], origin: Origin
) -> str | None:
    """Its reply, or None if it says that the sentence is not for it."""
    try:
        async with sdk.clock.timeout(HANDLER_SECONDS):
            reply = await contain(intent.handler(slots, origin))
    except TimeoutError:
        raise TimedOutError(f"it gave no answer within {HANDLER_SECONDS} s") from None
    except HubError:
        raise
    except Exception as error:
        sdk.log.exception("the intent %s failed", intent.key)
        raise HubError(str(error)) from error
    if reply is False:
        return None
    if reply is None or reply is True or reply == "":
        return "OK."
    if not isinstance(reply, str | int | float):
        raise InvalidError("its reply was not text")
    if len(text := str(reply)) > MAX_REPLY_CHARS:
        raise TooLargeError(f"its reply was longer than {MAX_REPLY_CHARS} characters")
    return text
