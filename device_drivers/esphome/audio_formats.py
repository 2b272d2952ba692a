"""Wraps 16-bit mono audio, as it comes, in the container that a satellite asks for."""

import struct
from array import array

_BLOCK = 4096
_RATE_CODES = {8000: 4, 16000: 5, 22050: 6, 24000: 7, 32000: 8, 44100: 9, 48000: 10}


class Wav:
    suffix = "wav"

    def __init__(self, rate: int, channels: int) -> None:
        self._rate, self._channels = rate, channels

    def header(self) -> bytes:
        """The sizes are not known yet, so they are the largest that fit."""
        frame = 2 * self._channels
        return struct.pack(
            "<4sI8sIHHIIHH4sI",
            *(b"RIFF", 0xFFFFFFFF, b"WAVEfmt ", 16, 1, self._channels, self._rate),
            *(self._rate * frame, frame, 16, b"data", 0xFFFFFFFF),
        )

    def encode(self, pcm: bytes) -> bytes:
        mono = array("h", pcm)
        frames = mono * self._channels
        for channel in range(self._channels):
            frames[channel :: self._channels] = mono
        return frames.tobytes()

    def finish(self) -> bytes:
        return b""


def _crc_table(bits: int, polynomial: int) -> list[int]:
    table = []
    for byte in range(256):
        crc = byte << (bits - 8)
        for _ in range(8):
            crc = (crc << 1 ^ (polynomial if crc >> (bits - 1) else 0)) % (1 << bits)
        table.append(crc)
    return table


_CRC8, _CRC16 = _crc_table(8, 0x07), _crc_table(16, 0x8005)


class Flac:
    """Uncompressed frames (RFC 9639). A Voice PE's firmware has no decoder for WAV."""

    suffix = "flac"

    def __init__(self, rate: int, channels: int) -> None:
        self._rate, self._channels = rate, channels
        self._held, self._frames = b"", 0

    def header(self) -> bytes:
        shape = self._rate << 44 | (self._channels - 1) << 41 | 15 << 36
        return b"fLaC\x80\0\0\x22" + struct.pack(">HH6xQ16x", _BLOCK, _BLOCK, shape)

    def encode(self, pcm: bytes) -> bytes:
        pcm, size = self._held + pcm, 2 * _BLOCK
        whole = len(pcm) - len(pcm) % size
        self._held = pcm[whole:]
        return b"".join(self._frame(pcm[at : at + size]) for at in range(0, whole, size))

    def finish(self) -> bytes:
        return self._frame(self._held) if self._held else b""

    def _frame(self, pcm: bytes) -> bytes:
        samples = array("h", pcm)
        samples.byteswap()
        codes = 0x70 | _RATE_CODES.get(self._rate, 0), (self._channels - 1) << 4 | 8
        number = chr(self._frames).encode(errors="surrogatepass")  # FLAC counts in UTF-8's form
        frame = b"\xff\xf8" + bytes(codes) + number + (len(samples) - 1).to_bytes(2)
        self._frames += 1
        crc = 0
        for byte in frame:
            crc = _CRC8[crc ^ byte]
        frame += bytes([crc]) + (b"\2" + samples.tobytes()) * self._channels
        crc = 0
        for byte in frame:
            crc = (crc & 0xFF) << 8 ^ _CRC16[crc >> 8 ^ byte]
        return frame + crc.to_bytes(2)
