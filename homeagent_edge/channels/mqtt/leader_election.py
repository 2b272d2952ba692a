"""Elects the oldest of several hubs on a broker to answer, so no sentence acts twice.

A hub says its rank when it connects, and again whenever a younger one speaks. One that has
heard an older hub keeps asking, and takes over when the answers stop.
"""

import asyncio
import contextlib

from homeagent_edge.sdk import HubError, Mqtt, MqttMessage, Sdk, new_id

TOPIC = "homeagent/seniority"
ASK_SECONDS = 3
MISSES = 3
_BORN = "born"


async def birth(sdk: Sdk) -> str:
    """An id that sorts by time. It is stored, so that restarts do not change who answers."""
    if born := await sdk.storage.get(_BORN, str):
        return born
    born = new_id()
    with contextlib.suppress(HubError):  # a full disk must not keep the hub off its broker
        await sdk.storage.set(_BORN, born)
    return born


class LeaderElection:
    def __init__(self, sdk: Sdk, mqtt: Mqtt) -> None:
        self._sdk, self._mqtt = sdk, mqtt
        self._rank = b""
        self._misses = 0
        self._deferring: asyncio.Task[None] | None = None
        sdk.own(mqtt.subscribe(TOPIC, self._hear))

    @property
    def answers(self) -> bool:
        return self._deferring is None

    def claim(self, rank: str) -> None:
        """Call on each connection."""
        self._rank, self._misses = rank.encode(), 0
        self._say()

    def _say(self) -> None:
        with contextlib.suppress(HubError):  # it is said again on connecting
            self._mqtt.publish(TOPIC, self._rank)

    def _hear(self, message: MqttMessage) -> None:
        if message.retained or not (message.payload and self._rank):
            return
        if message.payload > self._rank:
            self._say()
        elif message.payload < self._rank:
            self._misses = 0
            self._deferring = self._deferring or self._sdk.spawn(self._defer())

    async def _defer(self) -> None:
        status = self._sdk.status
        status.warn(
            "rank", "an older hub on this broker answers homeagent/input/, so this one does not"
        )
        await self._sdk.clock.sleep(ASK_SECONDS)
        while self._misses < MISSES:
            self._misses += 1
            self._say()
            await self._sdk.clock.sleep(ASK_SECONDS)
        self._deferring = None
        status.clear("rank", "this hub now answers homeagent/input/")
