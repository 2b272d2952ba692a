"""Runs one long job in a child process, so that its libraries and memory leave with it."""

import importlib
from typing import Any, TypeVar, get_type_hints

import msgspec
from msgspec import Struct

from .clock import Clock
from .errors import HubError
from .worker import Worker
from .worker_child import serve

T = TypeVar("T")

JOB_SECONDS = 2 * 3600


class _Job(Struct):
    entry: str
    arguments: dict[str, Any]


class _Outcome(Struct):
    value: Any = None
    error: str | None = None
    status: int = 200


async def run_job(what: str, entry: str, shape: type[T], clock: Clock, **arguments: object) -> T:
    """Call the function `module:name`. The arguments may be paths; its errors keep their status."""
    worker = Worker(what, __name__, (), clock)
    job = _Job(entry, msgspec.to_builtins(arguments, enc_hook=str))
    try:
        outcome = await worker.call(job, _Outcome, JOB_SECONDS)
    finally:
        await worker.close()
    if outcome.error is not None:
        error = HubError(outcome.error)
        error.status = outcome.status
        raise error
    return msgspec.convert(outcome.value, shape)


def _do(job: _Job) -> _Outcome:
    module, _, name = job.entry.partition(":")
    function = getattr(importlib.import_module(module), name)
    shapes = get_type_hints(function)
    arguments = {
        name: msgspec.convert(value, shapes[name], dec_hook=lambda path, text: path(text))
        for name, value in job.arguments.items()
    }
    try:
        return _Outcome(function(**arguments))
    except HubError as error:
        return _Outcome(None, str(error), error.status)


if __name__ == "__main__":
    serve(lambda: _do, _Job)
