"""Which hubs on a broker are alive.

A connection has one last will, and every hub's goes to the same topic. So whenever that topic
stirs, each hub that offers devices says that it is alive, and the silent are marked as gone.
"""

import asyncio
import contextlib

from homeagent_edge.sdk import HubError, MqttMessage, Sdk

SHARED_STATUS = "homeagent/status"
HUBS = "homeagent/hubs"
ANSWER_SECONDS = 5
MAX_HUBS = 64


def identity_prefix(hub: str) -> str:
    return f"homeagent_{hub}_"


class Presence:
    def __init__(self, sdk: Sdk) -> None:
        self._sdk, self._mqtt = sdk, sdk.mqtt
        self._topic = ""
        self._heard: dict[str, float] = {}
        """For each other hub that is said to be online, when it last said so itself."""
        self._roll_call: asyncio.Task[None] | None = None
        sdk.own(self._mqtt.subscribe(SHARED_STATUS, self._on_stir))
        sdk.own(self._mqtt.subscribe(f"{HUBS}/+/status", self._on_status))

    def offer_as(self, hub: str | None) -> None:
        self._say(self._topic, b"offline" if hub is None else None)
        self._topic = f"{HUBS}/{hub}/status" if hub else ""
        self._say(self._topic, b"online")

    def _say(self, topic: str, word: bytes | None) -> None:
        if topic and word:
            with contextlib.suppress(HubError):  # it is said again on connecting
                self._mqtt.publish(topic, word, retain=True)

    def _on_stir(self, _message: MqttMessage) -> None:
        self._say(self._topic, b"online")
        if self._roll_call:
            self._roll_call.cancel()
        self._roll_call = self._sdk.spawn(self._call_roll(self._sdk.clock.monotonic()))

    def _on_status(self, message: MqttMessage) -> None:
        topic, online = message.topic, message.payload == b"online"
        if topic == self._topic:
            self._say(topic, None if online else b"online")
        elif not online:
            self._heard.pop(topic, None)
        elif not message.retained and (topic in self._heard or len(self._heard) < MAX_HUBS):
            self._heard[topic] = self._sdk.clock.monotonic()
        elif len(self._heard) < MAX_HUBS:
            self._heard.setdefault(topic, -1)

    async def _call_roll(self, since: float) -> None:
        clock = self._sdk.clock
        await clock.sleep(since + ANSWER_SECONDS - clock.monotonic())
        for topic, heard in list(self._heard.items()):
            if heard < since:
                self._say(topic, b"offline")
