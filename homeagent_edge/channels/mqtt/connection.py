"""One session with a real broker, run on the event loop.

Nothing outlives it: each has its own paho client and a clean session, and sends at QoS 0.
Messages are read only as fast as they are handled, so the hub keeps no backlog of its own.

MQTT has no timestamps, so time is told by probes, which the broker answers in turn with
everything else. Whatever is read after an answer left the broker after that probe was sent.
"""

import asyncio
import contextlib
import logging
import select
import socket
import ssl
import struct
from collections.abc import Callable, Sequence
from time import monotonic
from typing import Any

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from homeagent_edge.sdk import MqttMessage, UnavailableError

from .address import Address
from .connect import CONNECT_SECONDS, dial

PROBE_SECONDS = 4.0
LATE_SECONDS = 10.0
"""A message that may have waited this long no longer counts as live."""
AWAKE_SECONDS = 0.05
"""A broker that was heard this recently is written to without a probe first."""
HOLD_SECONDS = 2.0
"""Less than the hub waits for a device: what it has given up on can no longer be sent."""
READ_BATCH = 16
"""A turn of the event loop for each message would cost more than the message, in a flood."""
MAX_UNSENT_BYTES = 16 * 1024 * 1024
# paho has no public ping. Leaving a topic that was never joined is as harmless.
_PROBE_TOPIC = "homeagent/probe"
_BAD_CREDENTIALS = (134, 135)


class Connection:
    def __init__(
        self,
        address: Address,
        client_id: str,
        deliver: Callable[[MqttMessage], None],
        log: logging.Logger,
    ) -> None:
        self._broker = f"the MQTT broker at {address}"
        self._address, self._deliver, self._log = address, deliver, log
        self._loop = asyncio.get_running_loop()
        self._socket: socket.socket | None = None
        self._readable = select.poll()
        self._accepted = False
        self._reason = ""
        self._answered, self._ended = asyncio.Event(), asyncio.Event()
        self._inbox: list[MQTTMessage] = []
        self._heard_at = self._caught_up_to = monotonic()
        self._probes: dict[int | None, float] = {}
        self._subscribing: dict[int | None, Sequence[str]] = {}
        self._held: list[tuple[str, bytes, bool]] = []
        self._hold_timer: asyncio.TimerHandle | None = None
        self._unsent_bytes = 0
        self._writing = False
        self._rereading = False
        self._paho = Client(CallbackAPIVersion.VERSION2, client_id, reconnect_on_failure=False)

    async def open(self, will: tuple[str, bytes] | None = None) -> None:
        """Return once the broker has let the hub in, or raise `HubError`."""
        paho = self._paho
        if will:
            paho.will_set(*will, retain=True)
        self._socket = await dial(paho, self._address)
        self._tune(self._socket)
        paho.on_connect, paho.on_subscribe = self._on_connect, self._on_subscribe
        paho.on_unsubscribe, paho.on_socket_close = self._on_probe_answer, self._on_socket_close
        paho.on_message = lambda _client, _data, message: self._inbox.append(message)
        self._readable.register(self._socket, select.POLLIN)
        self._loop.add_reader(self._socket, self._read)
        if not await self._answer(CONNECT_SECONDS):
            self._drop(f"{self._broker} does not answer")
        if self._socket is None:
            raise UnavailableError(self._reason)

    async def run(self) -> str:
        """Keep the session alive until it is lost, and return why it was."""
        timer: asyncio.TimerHandle

        def tick(last: float) -> None:
            nonlocal timer
            if self._heard_at < last:
                self._drop(f"{self._broker} stopped answering")
            timer = self._loop.call_later(PROBE_SECONDS, tick, monotonic())
            self._probe()

        timer = self._loop.call_later(PROBE_SECONDS, tick, 0)
        try:
            await self._ended.wait()
        finally:
            timer.cancel()
        return self._reason

    async def close(self) -> None:
        """Let what has been published reach the broker, then leave without setting off the will."""
        try:
            self._deliver = lambda _message: None
            if self._socket and self._accepted:
                self._probe()
                while self._socket and self._probes and await self._answer(HOLD_SECONDS / 2):
                    pass
            if self._socket and self._accepted and not self._probes:
                self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, bytes(8))
                self._paho.disconnect()
        finally:
            self._drop("the hub closed the connection")

    def subscribe(self, filters: Sequence[str]) -> None:
        if self._socket:
            _, request = self._paho.subscribe([(topic_filter, 0) for topic_filter in filters])
            self._subscribing[request] = filters
            self._watch_writes()

    def unsubscribe(self, filters: Sequence[str]) -> None:
        if self._socket:
            self._paho.unsubscribe(list(filters))
            self._watch_writes()

    def publish(self, topic: str, payload: bytes, retain: bool) -> None:
        if self._unsent_bytes + len(payload) > MAX_UNSENT_BYTES:
            raise UnavailableError(f"{self._broker} is not taking messages fast enough")
        self._unsent_bytes += len(topic) + len(payload)
        if self._held or monotonic() - self._heard_at > AWAKE_SECONDS:
            # Bytes given to a frozen broker cannot be taken back, and it acts on them on waking.
            self._held.append((topic, payload, retain))
            if self._hold_timer is None:
                reason = f"{self._broker} stopped answering"
                self._hold_timer = self._loop.call_later(HOLD_SECONDS, self._drop, reason)
                self._probe()
        elif self._socket:
            self._paho.publish(topic, payload, retain=retain)
            self._watch_writes()
        if self._socket is None:
            raise UnavailableError(self._reason)

    @staticmethod
    def _tune(opened: socket.socket) -> None:
        with contextlib.suppress(OSError):  # already reset, which the first read will show
            opened.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            # Without these two, the kernel goes on resending a command over a broken link.
            opened.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            if option := getattr(socket, "TCP_USER_TIMEOUT", None):
                opened.setsockopt(socket.IPPROTO_TCP, option, int(HOLD_SECONDS * 1000))

    async def _answer(self, seconds: float) -> bool:
        self._answered.clear()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._answered.wait()
        return self._answered.is_set()

    def _probe(self) -> None:
        if self._socket:
            self._probes[self._paho.unsubscribe(_PROBE_TOPIC)[1]] = monotonic()
            self._watch_writes()

    def _read(self) -> None:
        for _ in range(READ_BATCH):
            try:
                self._paho.loop_read()
            except Exception as error:  # paho raises all sorts on bytes that are not MQTT
                name = type(error).__name__
                self._drop(f"{self._broker} sent something that is not MQTT ({name})")
            if self._socket is None:
                return
            self._heard_at = monotonic()
            if self._hold_timer:
                self._release(self._hold_timer)
            if not self._inbox:
                break
            self._hand_on(self._inbox.pop())
            if not (self._readable.poll(0) or self._has_decrypted()):
                return  # paho would take longer to find that out
        if self._has_decrypted() and not self._rereading:
            self._rereading = True  # the socket will not signal what has already left it
            self._loop.call_soon(self._reread)

    def _has_decrypted(self) -> bool:
        return isinstance(self._socket, ssl.SSLSocket) and self._socket.pending() > 0

    def _reread(self) -> None:
        self._rereading = False
        if self._socket:
            self._read()

    def _hand_on(self, message: MQTTMessage) -> None:
        try:
            topic, payload, retained = message.topic, bytes(message.payload), message.retain
        except UnicodeDecodeError:
            return
        late = not retained and self._heard_at - self._caught_up_to > LATE_SECONDS
        if topic:
            self._deliver(MqttMessage(topic, payload, retained or late, late))

    def _release(self, timer: asyncio.TimerHandle) -> None:
        if self._loop.time() >= timer.when():
            return  # the hub itself was held up, and the timer is about to end the session
        timer.cancel()
        held, self._held, self._hold_timer = self._held, [], None
        for topic, payload, retain in held:
            self._paho.publish(topic, payload, retain=retain)
        self._watch_writes()

    def _watch_writes(self) -> None:
        if self._socket is None:
            return
        waiting = self._paho.want_write()
        if waiting and not self._writing:
            self._loop.add_writer(self._socket, self._write)
        elif self._writing and not waiting:
            self._loop.remove_writer(self._socket)
        self._writing = waiting
        if not waiting and not self._held:
            self._unsent_bytes = 0

    def _write(self) -> None:
        self._paho.loop_write()
        self._watch_writes()

    def _on_connect(
        self, _client: Client, _data: Any, _flags: Any, code: ReasonCode, _: Any
    ) -> None:
        if code.value in _BAD_CREDENTIALS and self._address.user:
            self._drop(f"{self._broker} refused the user name or password")
        elif code.value in _BAD_CREDENTIALS:
            self._drop(f"{self._broker} wants a user name and password")
        elif code.is_failure:
            self._drop(f"{self._broker} refused the connection: {str(code).lower()}")
        else:
            self._accepted, self._caught_up_to = True, monotonic()
            self._answered.set()

    def _on_subscribe(
        self, _client: Client, _data: Any, request: int, codes: list[ReasonCode], _: Any
    ) -> None:
        for topic_filter, code in zip(self._subscribing.pop(request, ()), codes, strict=False):
            if code.is_failure:
                self._log.warning("%s does not let the hub read %s", self._broker, topic_filter)

    def _on_probe_answer(self, _client: Client, _data: Any, request: int, *_: Any) -> None:
        if sent_at := self._probes.pop(request, None):
            self._caught_up_to = sent_at
            self._answered.set()

    def _on_socket_close(self, *_: Any) -> None:
        if self._accepted:
            self._drop(f"lost the connection to {self._broker}")
        else:
            self._drop(f"{self._broker} hung up: check the port, and mqtt:// or mqtts://")

    def _drop(self, reason: str) -> None:
        if self._socket is None:
            return
        opened, self._socket, self._reason = self._socket, None, reason
        self._loop.remove_reader(opened)
        self._loop.remove_writer(opened)
        opened.close()
        if self._hold_timer:
            self._hold_timer.cancel()
        self._held.clear()
        self._answered.set()
        self._ended.set()
