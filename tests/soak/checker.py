"""What was asked for and what was acknowledged, held against what really happened."""

import asyncio
import logging
import time
from collections import Counter, defaultdict, deque
from dataclasses import dataclass

LOST, MOVED, CLAIMED, BROKE, STUCK = "lost", "moved", "claimed", "broke", "stuck"
UNKEPT = "unkept"
LATE_SECONDS = 20
"""Well past the 10 s after which the hub sets nothing off, and the 2 s that it holds a command."""


@dataclass
class Permit:
    """Permission for one command to reach one device."""

    what: str
    earliest: float
    latest: float
    may_repeat: bool
    """The hub sends an "off" again until it has heard that it was done."""
    arrived: bool = False
    refused: bool = False


class Checker:
    def __init__(self):
        self.began = time.monotonic()
        self.during = "the start"
        self.findings = defaultdict(list)
        self.counts = Counter()
        self.acknowledged = asyncio.Event()
        self._permits = defaultdict(lambda: deque(maxlen=20))

    def find(self, check, text):
        self.findings[check].append(f"{time.monotonic() - self.began:.1f} s, {self.during}: {text}")
        logging.getLogger(__package__).info("         %s", text)

    def permit(self, device, value, *, after=0, within=LATE_SECONDS, may_repeat=False):
        due = time.monotonic() + after
        permit = Permit(f"{device} to {value}", due - 0.5, due + within, may_repeat)
        self._permits[device, value].appendleft(permit)
        return permit

    def arrive(self, device, value):
        """A device was given a command."""
        self.counts["commands"] += 1
        now, permits = time.monotonic(), self._permits[device, value]
        for permit in permits:
            unused = not permit.arrived or permit.may_repeat
            if unused and not permit.refused and permit.earliest <= now <= permit.latest:
                permit.arrived = True
                return
        how = _offence(permits[0], now) if permits else "unasked"
        self.find(MOVED, f"{device} was set to {value} {how}")

    def settle(self, permit, status):
        """Take the hub's word on a command, and return whether it was done."""
        permit.refused = status in ("failed", "awaiting_approval")
        if permit.refused and permit.arrived:
            self.find(CLAIMED, f"setting {permit.what} was {status}, yet it was sent")
        if status == "confirmed":
            self.counts["confirmed"] += 1
            if not permit.arrived:
                self.find(CLAIMED, f"setting {permit.what} was confirmed, yet it never came")
        return status == "confirmed"


def _offence(permit, now):
    if permit.refused:
        return "after the hub had said that it would not be"
    if permit.arrived:
        return "a second time"
    return "early" if now < permit.earliest else f"{now - permit.earliest:.0f} s late"


class StoredNames:
    """The names on one store. One whose write got no answer may be there or not, until read."""

    def __init__(self, checker, store):
        self._checker, self._store = checker, store
        self.held, self._unsure = set(), set()

    def wrote(self, name, *, present, accepted):
        if accepted is None:
            self._unsure.add(name)
        elif accepted:
            (self.held.add if present else self.held.discard)(name)
            self._checker.counts["writes"] += 1
            self._checker.acknowledged.set()

    def compare(self, found):
        for name in sorted((self.held ^ found) - self._unsure):
            how = "is gone" if name in self.held else "is there, though removed or refused"
            self._checker.find(LOST, f"{name} of the {self._store} {how}")
        self.held, self._unsure = set(found), set()
