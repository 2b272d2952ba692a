"""Shorter ways in and out for ordinary messages.

paho asks the socket for a header a byte at a time, and builds a lock for each message. That is a
third of what a sensor's report would cost. Whatever is not a whole, plain PUBLISH is left to it.
"""

import contextlib

from paho.mqtt.client import Client

READ_BYTES = 16 * 1024
_PUBLISH, _RETAINED = 0x30, 0x01
_MORE = 0x80


class ShortWayClient(Client):
    _ahead = b""
    unread = 0
    """Bytes that have left the socket, which will therefore not signal them."""

    def take_message(self) -> tuple[bytes, bytes, bool] | None:
        """The next topic, payload and retain flag, or None if `loop_read` must be called."""
        if self._in_packet["command"]:  # paho is part of the way through a packet
            return None
        try:
            self._fill(READ_BYTES)
        except OSError:
            return None
        data, at = self._ahead, len(self._ahead) - self.unread
        if self.unread < 4 or data[at] & ~_RETAINED != _PUBLISH:
            return None
        size, start = data[at + 1], at + 2
        if size & _MORE:
            if data[start] & _MORE:
                return None
            size, start = size - _MORE + (data[start] << 7), start + 1
        end, topic_end = start + size, start + 2 + int.from_bytes(data[start : start + 2])
        if not topic_end <= end <= len(data):
            return None
        self.unread = len(data) - end
        return data[start + 2 : topic_end], data[topic_end:end], data[at] != _PUBLISH

    def send_message(self, topic: bytes, payload: bytes, retain: bool) -> None:
        """What the socket does not take at once is left to paho, as is any error."""
        packet, size = bytearray([_PUBLISH | retain]), 2 + len(topic) + len(payload)
        while size >= _MORE:
            size, low = divmod(size, _MORE)
            packet.append(low | _MORE)
        packet += b"%c%b%b%b" % (size, len(topic).to_bytes(2), topic, payload)
        sent = 0
        if not self._out_packet:
            with contextlib.suppress(OSError):
                sent = self._sock_send(packet)
        if sent < len(packet):
            self._packet_queue(0, packet[sent:], 0, 0)

    def _fill(self, size: int) -> None:
        if not self.unread:
            self._ahead = super()._sock_recv(size)
            self.unread = len(self._ahead)

    def _sock_recv(self, bufsize: int) -> bytes:
        self._fill(max(bufsize, READ_BYTES))
        at = len(self._ahead) - self.unread
        piece = self._ahead[at : at + bufsize]
        self.unread -= len(piece)
        return piece
