"""The terminal's client of the hub's socket. It imports little, so commands start quickly."""

import re
import socket
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import IO, Any, TypeVar

import click
import msgspec
from msgspec import Struct

from .wire import FOLLOW_UPS, MAX_REQUEST_BYTES, SOCKET_NAME, Answer, Call, line, socket_address

T = TypeVar("T")

ANSWER_SECONDS = 330
"""A little longer than the hub gives a turn."""
MAX_ANSWER_BYTES = 32 * 1024 * 1024

# Control characters drive a terminal, and direction overrides reorder what is shown.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def say(text: str, *, err: bool = False) -> None:
    """Print text that may have come from a device, a plugin or a model."""
    click.echo(_UNSAFE.sub("\ufffd", text.replace("\r\n", "\n")), err=err)


def say_json(value: object) -> None:
    text = msgspec.json.encode(value).decode()
    click.echo(_UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text))


class RefusedError(click.ClickException):
    def show(self, file: IO[Any] | None = None) -> None:
        say(f"Error: {self.message}", err=True)


class NoHubError(RefusedError):
    exit_code = 3


class _Problem(Struct):
    error: str = "the hub refused, and gave no reason"


class _FollowUp(Struct):
    response: str


class Client:
    """Each request has a connection of its own, so a chat carries on after the hub restarts."""

    def __init__(self, data_dir: Path, seconds: float = ANSWER_SECONDS) -> None:
        self._data_dir = data_dir
        self._seconds = seconds

    def call(self, method: str, path: str, shape: type[T], body: object = None) -> T:
        try:
            call = Call(method, path, body=msgspec.Raw(msgspec.json.encode(body or {})))
        except UnicodeEncodeError:
            raise RefusedError("the text is not UTF-8: check the terminal's encoding") from None
        with closing(self._connect(call, self._seconds)) as connection:
            for answer in _answers(connection):
                return _decode(answer, shape)
        raise NoHubError("the hub stopped before it answered, so the outcome is not known")

    def follow_ups(self, conversation: str) -> Iterator[str]:
        """Listening has begun when this returns. The iterator ends when the hub stops."""
        call = Call("GET", FOLLOW_UPS, {"conversation": conversation})
        connection = self._connect(call, self._seconds)
        answers = _answers(connection)
        if first := next(answers, None):
            _decode(first, object)
        connection.settimeout(None)
        return (_decode(answer, _FollowUp).response for answer in answers)

    def _connect(self, call: Call, seconds: float) -> socket.socket:
        if len(request := line(call)) > MAX_REQUEST_BYTES:
            raise RefusedError(f"the request is over {MAX_REQUEST_BYTES:,} bytes long")
        connection = socket.socket(socket.AF_UNIX)
        connection.settimeout(seconds)
        try:
            with socket_address(self._data_dir) as address:
                connection.connect(address)
            connection.sendall(request)
        except BrokenPipeError:
            pass  # a busy hub answers and hangs up without reading
        except OSError as error:
            connection.close()
            raise NoHubError(self._explain(error)) from None
        return connection

    def _explain(self, error: OSError) -> str:
        path = self._data_dir / SOCKET_NAME
        if isinstance(error, PermissionError):
            return f"this user may not open {path}: run the command as the hub's own user"
        if isinstance(error, FileNotFoundError | ConnectionRefusedError):
            return (
                f"no hub is running on {self._data_dir}, or its cli plugin is off. "
                "Start one with `homeagent run`, or name its folder with --data-dir"
            )
        return f"cannot reach the hub at {path}: {error.strerror or error}"


def _answers(connection: socket.socket) -> Iterator[Answer]:
    with connection, connection.makefile("rb") as lines:
        try:
            while (raw := lines.readline(MAX_ANSWER_BYTES)).endswith(b"\n"):
                yield msgspec.json.decode(raw, type=Answer)
        except TimeoutError:
            seconds = connection.gettimeout()
            raise RefusedError(f"the hub did not answer in {seconds:g} seconds") from None
        except ConnectionError:
            return


def _decode(answer: Answer, shape: type[T]) -> T:
    try:
        if answer.status >= 400:
            raise RefusedError(msgspec.json.decode(answer.body, type=_Problem).error)
        return msgspec.json.decode(answer.body, type=shape)
    except msgspec.DecodeError as error:
        raise RefusedError(f"the hub's answer is not as expected ({error}): restart it") from None
