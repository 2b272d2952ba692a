"""Reads failed commands from the bridge's log, since a `/set` has no reply."""

import re

from .network import Network
from .nodes import Entry

RECENT_SECONDS = 60
_FAILURES = {
    r"Publish 'set' '(?P<key>[^']*)' to '(?P<name>.*?)' failed: (?P<error>.*)": (
        "Zigbee2MQTT could not send the command"
    ),
    r"No converter available for (?:'set' )?'(?!get')(?P<key>[^']*)'(?: on '(?P<name>.*?)':)?": (
        "Zigbee2MQTT cannot set that on this device"
    ),
    r"Entity '(?P<name>.*)' is unknown": "Zigbee2MQTT does not know the device",
}


def note_sent(entry: Entry, keys: tuple[str, ...], now: float) -> None:
    entry.unanswered = entry.unanswered + 1 if now - entry.sent_at < RECENT_SECONDS else 1
    entry.sent, entry.sent_at = keys, now


def failed_command(line: str, network: Network, now: float) -> tuple[str, str] | None:
    """The entry's key and the reason. In doubt, none: a command called failed must not arrive."""
    for pattern, reason in _FAILURES.items():
        if found := re.search(pattern, line[:2000]):
            name, key, error = map(found.groupdict().get, ("name", "key", "error"))
            suspects = [
                entry
                for node, entry in network.by_key.values()
                if name in (None, node.name, node.target())
                and now - entry.sent_at < RECENT_SECONDS
                # The log gives a key without its endpoint.
                and any(key in (None, sent) or sent.startswith(f"{key}_") for sent in entry.sent)
            ]
            if len(suspects) != 1:
                return None
            (entry,) = suspects
            entry.unanswered = max(entry.unanswered - 1, 0)
            return None if entry.unanswered else (entry.key, _explain(reason, error or ""))
    return None


def _explain(reason: str, error: str) -> str:
    """The bridge's error describes the whole radio frame, and ends with the cause."""
    _, in_brackets, cause = error.removeprefix("'").removesuffix("'").rpartition("failed (")
    cause = cause.removesuffix(")") if in_brackets else cause.removeprefix("Error: ")
    if re.search(r"time(d )?out", cause, re.IGNORECASE):
        return "it did not answer on the Zigbee network"
    return f"{reason}: {cause[:120]}" if cause else reason
