"""Topic names and filters."""

import re

from homeagent_edge.sdk import InvalidError

MAX_TOPIC_BYTES = 65535
# Brokers hang up on a client that sends control characters or non-characters in a topic.
_NON_CHARACTERS = "".join(chr(plane << 16 | low) for plane in range(17) for low in (0xFFFE, 0xFFFF))
_FORBIDDEN = re.compile(f"[\0-\x1f\x7f-\x9f\ud800-\udfff\ufdd0-\ufdef{_NON_CHARACTERS}]")


def check_topic(topic: str) -> None:
    _check_text(topic)
    if has_wildcard(topic):
        raise InvalidError(f"cannot publish to {topic[:100]!r}: a topic may not hold + or #")


def check_filter(topic_filter: str) -> None:
    _check_text(topic_filter)
    *levels, last = topic_filter.split("/")
    if last != "#":
        levels.append(last)
    if any(level != "+" and has_wildcard(level) for level in levels):
        raise InvalidError(
            f"cannot subscribe to {topic_filter[:100]!r}: + must fill a level, and # the last one"
        )


def _check_text(topic: str) -> None:
    if _FORBIDDEN.search(topic):
        raise InvalidError(f"the topic {topic[:100]!r} holds a character that MQTT forbids")
    if not 0 < len(topic.encode()) <= MAX_TOPIC_BYTES:
        raise InvalidError(f"a topic must be 1 to {MAX_TOPIC_BYTES} bytes long")


def has_wildcard(topic_filter: str) -> bool:
    return "+" in topic_filter or "#" in topic_filter


def merge(first: str, second: str) -> str | None:
    """The narrowest filter that covers both, or None if no topic matches both."""
    if (first[0] == "$" and second[0] in "+#") or (second[0] == "$" and first[0] in "+#"):
        return None
    ours, theirs = first.split("/"), second.split("/")
    merged: list[str] = []
    for one, other in zip(ours, theirs, strict=False):
        if "#" in (one, other):
            return "/".join([*merged, "#"])
        if one != other and "+" not in (one, other):
            return None
        merged.append(one if one == other else "+")
    rest = ours[len(merged) :] or theirs[len(merged) :]
    return "/".join(merged + rest) if rest in ([], ["#"]) else None


def matches(topic_filter: str, topic: str) -> bool:
    return merge(topic_filter, topic) is not None
