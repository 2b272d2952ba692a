"""Runs a target, and notes whatever is neither handled nor refused with an error of ours."""

import asyncio
import contextlib
import io
import logging
import signal
import tempfile
import time
import traceback
from dataclasses import dataclass, field
from pathlib import Path

from homeagent_edge.sdk import HubError
from tests.fuzz.dice import Dice
from tests.support import ROOT
from tests.support.hub import RunningHub

WAIT_SECONDS = 30


class Target:
    """`make` gives an input, and `feed` hands it to the product, which may raise `HubError`."""

    quick = 100
    """Cases in the test suite."""
    round = 500
    """Cases before it starts afresh."""

    def __init__(self, folder, stack, dice):
        self.folder, self.stack, self.dice = folder, stack, dice

    async def start_hub(self, **options):
        self.hub = RunningHub(self.folder / "data", **options)
        self.stack.push_async_callback(self.hub.stop)
        await self.hub.start()
        return self.hub

    async def hurried(self, work, most=float("inf")):
        """With the hub's clock running fast, through its waits for devices and between tries.

        After `most` seconds it runs at the usual pace, or a child process would seem to hang.
        """
        task = asyncio.ensure_future(work)
        while not (await asyncio.wait([task], timeout=0.01))[0]:
            self.hub.clock.advance(0.5 if most > 0 else 0.01)
            most -= 0.5
        return await task

    async def start(self):
        pass

    def make(self):
        raise NotImplementedError

    async def feed(self, given):
        """Gives False, or raises `HubError`, if the input was refused."""
        raise NotImplementedError

    async def check(self):
        """Assert that good input still works."""
        raise NotImplementedError


class OverworkError(BaseException):
    """Not an `Exception`, which the product might swallow."""


@dataclass
class Tally(logging.Handler):
    cases: int = 0
    refused: int = 0
    findings: dict[str, str] = field(default_factory=dict)
    """The first of each kind, by its place in the code."""
    given: object = None
    seed: int = 0
    slowest: tuple[float, str] = (0, "")
    """In seconds of CPU time."""
    __hash__ = object.__hash__

    def __post_init__(self):
        super().__init__()

    def emit(self, record):
        """Where the hub contains a fault, it logs the trace."""
        if record.exc_info and record.exc_info[1]:
            self.note(record.exc_info[1])

    def note(self, error):
        frames = traceback.extract_tb(error.__traceback__)
        ours = [f for f in frames if f.filename.startswith(str(ROOT)) and ".venv" not in f.filename]
        places = [f"{Path(f.filename).relative_to(ROOT)}:{f.lineno}" for f in ours[:-6:-1]]
        self.findings.setdefault(
            f"{type(error).__name__} at {' < '.join(places[:2])}",
            f"{ascii(error)[:300]}\n    from {' < '.join(places[2:])}\n"
            f"    seed {self.seed}, input {_brief(self.given)}",
        )

    def report(self):
        return "\n".join(f"  {kind}\n    {text}" for kind, text in self.findings.items())


def _brief(given):
    text = ascii(given)
    return text if len(text) < 700 else f"{text[:450]} ... {text[-200:]}"


@contextlib.contextmanager
def _watching(tally):
    def overworked(*_):
        raise OverworkError("one input took too much CPU time")

    loggers = [logging.getLogger(name) for name in ("homeagent", "asyncio")]
    repeats = logging.getLogger("homeagent.mqtt")  # a handler's second fault is logged quietly
    level, before = repeats.level, signal.signal(signal.SIGVTALRM, overworked)
    repeats.setLevel(logging.DEBUG)
    for logger in loggers:
        logger.addHandler(tally)
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            yield
    finally:
        signal.signal(signal.SIGVTALRM, before)
        repeats.setLevel(level)
        for logger in loggers:
            logger.removeHandler(tally)


async def _attempt(tally, work, cpu_seconds):
    signal.setitimer(signal.ITIMER_VIRTUAL, cpu_seconds)
    try:
        async with asyncio.timeout(WAIT_SECONDS):
            return await work
    except (Exception, OverworkError) as error:
        tally.note(error)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


async def _case(target, given):
    try:
        return await target.feed(given)
    except HubError:
        return False


async def run(kind, tally, seed, cases, *, until=float("inf"), cpu_seconds=20):
    """One round, on fresh parts. The seed fixes all but the ids that the hub makes up."""
    tally.seed = seed
    with _watching(tally), tempfile.TemporaryDirectory(prefix="fuzz") as folder:
        async with contextlib.AsyncExitStack() as stack:
            target = kind(Path(folder), stack, Dice(seed))
            await target.start()
            for _ in range(cases):
                if time.monotonic() > until:
                    break
                tally.given = target.make()
                began = time.thread_time()
                taken = await _attempt(tally, _case(target, tally.given), cpu_seconds)
                if (took := time.thread_time() - began) > tally.slowest[0]:
                    tally.slowest = took, _brief(tally.given)
                tally.cases += 1
                tally.refused += taken is False
            tally.given = "the check after the round"
            await _attempt(tally, target.check(), WAIT_SECONDS)
