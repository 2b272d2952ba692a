"""Turning bytes into text, for the hub and for plugins alike. Nothing is guessed."""

from json import detect_encoding


def encoding_of(data: bytes, charset: str = "") -> str:
    """UTF-8, -16 or -32 as the first four bytes show it. `charset` is for what they do not."""
    shown = detect_encoding(data)
    return charset if charset and shown == "utf-8" else shown


def decode(data: bytes, charset: str = "", errors: str = "strict") -> str:
    """Raises `UnicodeDecodeError`, or `LookupError` for an unknown `charset`."""
    return data.decode(encoding_of(data, charset), errors)


def as_utf8(source: bytes) -> bytes:
    """For a source file, whose comments and strings may hold any bytes."""
    return decode(source, errors="surrogateescape").encode(errors="surrogateescape")
