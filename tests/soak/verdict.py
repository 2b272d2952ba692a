"""A run's figures, and whether each is good enough."""

import statistics
from dataclasses import dataclass

from .checker import BROKE, CLAIMED, LOST, MOVED, STUCK, UNKEPT
from .flood import RATE

COMMAND_SECONDS = 0.25
LEAST_ROUNDS = 6
"""The first rounds fill caches, so fewer cannot show whether memory levels off."""
SPARE_MIB_IN_USE = 1
SPARE_MIB_RESIDENT = 10
"""Enough for what glibc keeps. This finds only a large leak, but also one in a child process."""
SPARE_DESCRIPTORS = 3


@dataclass
class Row:
    check: str
    figure: str
    passed: bool | None
    """None where the run was too short to judge."""


def rows(soak):
    counts, found = soak.checker.counts, soak.checker.findings

    def counted(check, kind, total):
        return Row(check, f"{len(found[kind])} {total}", not found[kind])

    return [
        counted("Acknowledged, then lost", LOST, f"of {counts['writes']:,} writes"),
        counted("Moved unasked, twice or late", MOVED, f"of {counts['commands']:,} commands"),
        counted(
            "Neither kept nor reported",
            UNKEPT,
            f"of {counts['promises']:,} promises; {counts['reported']} were reported",
        ),
        counted("Outcome told wrongly", CLAIMED, f"of {counts['confirmed']:,} confirmed"),
        counted("Errors, hangs, tracebacks", BROKE, f"in {counts['requests']:,} requests"),
        counted(
            "No recovery",
            STUCK,
            f"of {soak.done.total()} faults; the slowest took {soak.slowest_recovery:.0f} s",
        ),
        *levels(soak.resources),
        *flood(soak.floods, judged=bool(soak.minutes)),
    ]


def levels(resources):
    """A descriptor too many is judged in any run."""
    if not (rounds := [held for held in resources.rounds if held]):
        return []
    in_use, resident = _floors(rounds, "mib_in_use"), _floors(rounds, "mib")
    level = in_use[1] - in_use[0] <= SPARE_MIB_IN_USE
    level &= resident[1] - resident[0] <= SPARE_MIB_RESIDENT
    ends = rounds[0][:3], rounds[-1][-3:]
    first, final = (min(one.descriptors for one in few) for few in ends)
    return [
        Row(
            "Memory levels off",
            f"{in_use[0]:.1f} and {in_use[1]:.1f} MiB in use, {resident[0]:.1f} and"
            f" {resident[1]:.1f} resident, in the middle and at the end of {len(rounds)} rounds",
            level if len(rounds) >= LEAST_ROUNDS else None,
        ),
        Row(
            "Descriptors level off",
            f"{first} at first, {final} at last",
            final - first <= SPARE_DESCRIPTORS,
        ),
    ]


def _floors(rounds, measure):
    """The least of the middle two rounds and of the last two. Buffers empty; a leak does not."""
    middle = max(len(rounds) // 2 - 1, 0)
    pairs = rounds[middle : middle + 2], rounds[-2:]
    return [min(getattr(one, measure) for held in pair for one in held) for pair in pairs]


def flood(floods, *, judged):
    if not floods.waits:
        return []
    sent, shown = floods.sent / floods.seconds, floods.shown / floods.seconds
    median, worst = statistics.median(floods.waits), max(floods.waits)
    slow = sum(wait > COMMAND_SECONDS for wait in floods.waits)
    return [
        Row(
            "Flood",
            f"{sent:,.0f} reports a second sent, {shown:,.0f} shown, for {floods.seconds:.0f} s",
            sent >= 0.98 * RATE if judged else None,
        ),
        Row(
            f"Command in a flood, {COMMAND_SECONDS * 1000:.0f} ms",
            f"median {median * 1000:.0f} ms, worst {worst * 1000:.0f} ms; of {len(floods.waits)},"
            f" {slow} slow and {floods.unconfirmed} not confirmed",
            not (slow or floods.unconfirmed) if judged else None,
        ),
    ]


def passed(soak):
    return all(row.passed is not False for row in rows(soak))


def report(soak):
    words = {True: "pass", False: "FAIL", None: "-"}
    lines = [f"Seed {soak.rig.seed}, {soak.seconds / 60:.1f} minutes. Disk: {soak.rig.disk.about}."]
    lines += [f"{words[row.passed]:<5} {row.check:<29} {row.figure}" for row in rows(soak)]
    for findings in soak.checker.findings.values():
        lines += [f"  {finding[:300]}" for finding in findings[:5]]
    return "\n".join([*lines, "PASSED" if passed(soak) else "FAILED"])
