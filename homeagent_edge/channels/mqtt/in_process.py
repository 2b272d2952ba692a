"""The demo's stand-in for a broker."""

import asyncio
from collections.abc import Callable, Sequence

from homeagent_edge.sdk import MqttMessage

from .topics import matches


class InProcess:
    """Hands each message back on a later turn of the loop, as a broker would."""

    def __init__(self, deliver: Callable[[MqttMessage], None]) -> None:
        self._deliver = deliver
        self._retained: dict[str, bytes] = {}
        self._loop = asyncio.get_running_loop()

    def subscribe(self, filters: Sequence[str]) -> None:
        for topic, payload in self._retained.items():
            if any(matches(topic_filter, topic) for topic_filter in filters):
                self._loop.call_soon(self._deliver, MqttMessage(topic, payload, True))

    def unsubscribe(self, filters: Sequence[str]) -> None:
        """Nothing to do: the client passes on only what somebody has subscribed to."""

    def publish(self, topic: str, payload: bytes, retain: bool) -> None:
        if retain and payload:
            self._retained[topic] = payload
        elif retain:
            self._retained.pop(topic, None)
        self._loop.call_soon(self._deliver, MqttMessage(topic, payload, False))
