"""A stopwatch for each person, and one for the household. It runs on through a restart."""

from typing import Literal

from msgspec import Struct

from homeagent_edge.sdk import Origin, Sdk
from homeagent_edge.text.times import length_in_words


class Press(Struct, forbid_unknown_fields=True):
    action: Literal["start", "stop", "resume", "read", "reset"]


class _Count(Struct, frozen=True):
    seconds: float = 0
    since: float | None = None
    """When it last started. None while it is stopped."""


async def press(sdk: Sdk, asked: Press, origin: Origin) -> str:
    key, now, action = f"stopwatch/{origin.actor.id}", sdk.clock.time(), asked.action
    count = await sdk.storage.get(key, _Count)
    if count is None and action != "start":
        return "The stopwatch has not been started."
    count = count or _Count()
    runs = count.since is not None
    seconds = count.seconds + max(now - (count.since or now), 0)
    shown = length_in_words(round(seconds))
    if action == "read" or (runs and action in ("start", "resume")):
        return f"The stopwatch is {'running, at' if runs else 'stopped at'} {shown}."
    if action == "reset":
        await sdk.storage.delete(key)
        return f"Cleared the stopwatch, which was at {shown}."
    changed, said = {
        "start": (_Count(0, now), "Started the stopwatch."),
        "resume": (_Count(seconds, now), f"The stopwatch goes on from {shown}."),
        "stop": (_Count(seconds), f"Stopped the stopwatch at {shown}."),
    }[action]
    await sdk.storage.set(key, changed)
    return said
