"""The child's side of a `Worker`. It imports little, since a caller waits while it starts."""

import contextlib
import os
import sys
from collections.abc import Callable
from typing import Any, TypeVar

import msgspec

T = TypeVar("T")


def framed(value: object) -> bytes:
    body = msgspec.msgpack.encode(value)
    return len(body).to_bytes(4) + body


def serve(load: Callable[[], Callable[[T], object]], shape: type[T] | Any) -> None:
    """The child's main loop. `load` imports the libraries and returns the request handler."""
    requests, replies = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a library that prints must not garble the replies

    def answer(error: Exception | None, value: object = None) -> None:
        replies.write(framed((error and (str(error) or repr(error)), value)))
        replies.flush()

    with contextlib.suppress(BrokenPipeError):
        try:
            handle = load()
        except Exception as error:
            answer(error)
            return
        answer(None)
        while len(head := requests.read(4)) == 4:
            body = requests.read(int.from_bytes(head))
            try:
                answer(None, handle(msgspec.msgpack.decode(body, type=shape)))
            except Exception as error:
                answer(error)
