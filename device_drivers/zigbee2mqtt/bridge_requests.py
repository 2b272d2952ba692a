"""Requests to the bridge, and the progress of pairing."""

import asyncio
import math
from collections.abc import Callable
from typing import Any

from msgspec import Struct, field

from homeagent_edge.sdk import (
    BusyError,
    ConflictError,
    HubError,
    MqttMessage,
    Sdk,
    TimedOutError,
    new_id,
    parse_json,
)

from .network import BridgeConfig

ANSWER_SECONDS = 15
"""Removal waits for the device, which takes the bridge ten seconds to give up on."""
MAX_REQUESTS = 16
PAIRING_EVENT = "plugin.zigbee2mqtt.pairing"
_STAGES = {
    ("device_joined", ""): "joined",
    ("device_interview", "started"): "interviewing",
    ("device_interview", "successful"): "ready",
    ("device_interview", "failed"): "failed",
    ("device_leave", ""): "left",
}


class _Response(Struct):
    status: str
    transaction: Any = None
    error: str = ""


class _Subject(Struct):
    ieee_address: str = ""
    friendly_name: str | None = None
    status: str = ""
    supported: bool | None = None


class _Event(Struct):
    type: str
    data: _Subject = field(default_factory=_Subject)


class _Info(Struct):
    version: str | None = None
    config: BridgeConfig = field(default_factory=BridgeConfig)
    permit_join: bool = False
    permit_join_end: float | None = None
    """2.x: Unix milliseconds."""
    permit_join_timeout: float | None = None
    """1.x: seconds left."""


class BridgeRequests:
    def __init__(self, sdk: Sdk, publish: Callable[[str, dict[str, Any]], None]) -> None:
        self._sdk, self._publish = sdk, publish
        self._waiting: dict[str, asyncio.Future[_Response]] = {}
        self._open = False
        self._closes_at: float | None = None
        self.version: str | None = None
        self.config = BridgeConfig()

    def pairing(self) -> dict[str, Any]:
        """`seconds` is None while it is open with no known end."""
        if self._open and self._closes_at is None:
            return {"open": True, "seconds": None}
        left = math.ceil((self._closes_at or 0) - self._sdk.clock.monotonic()) if self._open else 0
        return {"open": left > 0, "seconds": max(left, 0)}

    async def permit_join(self, seconds: int) -> None:
        # 1.x reads `value` and 2.x reads `time`.
        await self.request("permit_join", {"value": seconds > 0, "time": seconds})
        self._set_pairing(seconds > 0, seconds)

    async def request(self, what: str, body: dict[str, Any]) -> None:
        if len(self._waiting) >= MAX_REQUESTS:
            raise BusyError("Zigbee2MQTT has too many requests to answer: try again shortly")
        transaction = new_id()
        self._publish(f"bridge/request/{what}", body | {"transaction": transaction})
        answer = self._waiting[transaction] = asyncio.get_running_loop().create_future()
        patience = self._sdk.spawn(self._sdk.clock.sleep(ANSWER_SECONDS))
        try:
            either: list[asyncio.Future[Any]] = [answer, patience]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        finally:
            patience.cancel()
            del self._waiting[transaction]
        if not answer.done():
            raise TimedOutError(f"Zigbee2MQTT did not answer within {ANSWER_SECONDS} s")
        if answer.result().status != "ok":
            raise ConflictError(f"Zigbee2MQTT refused: {answer.result().error[:300]}")

    def receive(self, topic: str, message: MqttMessage) -> None:
        """`topic` is what follows `bridge/`."""
        if not message.payload:
            return
        try:
            if topic == "info":
                self._on_info(parse_json(message.payload, _Info))
            elif topic == "event" and not message.retained:
                self._on_event(parse_json(message.payload, _Event))
            elif topic.startswith("response/") and self._waiting:
                response = parse_json(message.payload, _Response)
                answer = self._waiting.get(str(response.transaction))
                if answer and not answer.done():
                    answer.set_result(response)
        except HubError as error:
            self._sdk.log.debug("ignored a message on bridge/%s: %s", topic, error)

    def _on_info(self, info: _Info) -> None:
        self.version, self.config, seconds = info.version, info.config, info.permit_join_timeout
        if info.permit_join_end:
            seconds = info.permit_join_end / 1000 - self._sdk.clock.time()
        self._set_pairing(info.permit_join, seconds)

    def _set_pairing(self, is_open: bool, seconds: float | None) -> None:
        was_open, self._open = self._open, is_open
        self._closes_at = None if seconds is None else self._sdk.clock.monotonic() + seconds
        if is_open != was_open:
            self._sdk.log.info("the Zigbee network is %s", "open" if is_open else "closed")
            self._sdk.events.publish(PAIRING_EVENT, {"stage": "open" if is_open else "closed"})

    def _on_event(self, event: _Event) -> None:
        device = event.data
        if stage := _STAGES.get((event.type, device.status)):
            progress = {
                "stage": "unsupported" if device.supported is False else stage,
                "address": device.ieee_address,
                "name": device.friendly_name or device.ieee_address,
            }
            self._sdk.events.publish(PAIRING_EVENT, progress)
