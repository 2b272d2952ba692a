"""A run's figures, and whether each is good enough."""

import statistics
from dataclasses import dataclass

from .flood import RATE
from .ledger import BROKE, CLAIMED, LOST, MOVED, STUCK, UNKEPT

COMMAND_SECONDS = 0.25
LEAST_ROUNDS = 4
"""The first rounds fill caches, so fewer cannot show whether memory levels off."""
MIB_AN_HOUR = 10
NOISE_MIB = 1.5
SPARE_DESCRIPTORS = 3


@dataclass
class Row:
    check: str
    figure: str
    passed: bool | None
    """None where the run was too short to judge."""


def rows(soak):
    counts, found = soak.ledger.counts, soak.ledger.findings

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
        *levels(soak.gauges),
        *flood(soak.floods, judged=bool(soak.minutes)),
    ]


def levels(gauges):
    """From the middle round to the last. A descriptor too many is judged in any run."""
    if not (rounds := [held for held in gauges.rounds if held]):
        return []
    middle, last = rounds[(len(rounds) - 1) // 2], rounds[-1]
    mib = [statistics.median(one.mib for one in held) for held in (rounds[0], middle, last)]
    minutes = (last[-1].taken - middle[-1].taken) / 60
    level = mib[2] - mib[1] <= max(NOISE_MIB, MIB_AN_HOUR * minutes / 60)
    first, final = (min(one.descriptors for one in few) for few in (rounds[0][:3], last[-3:]))
    return [
        Row(
            "Memory levels off",
            f"{mib[0]:.1f}, {mib[1]:.1f} and {mib[2]:.1f} MiB in the first, middle and last"
            f" of {len(rounds)} rounds",
            level if len(rounds) >= LEAST_ROUNDS else None,
        ),
        Row(
            "Descriptors level off",
            f"{first} at first, {final} at last",
            final - first <= SPARE_DESCRIPTORS,
        ),
    ]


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
    for findings in soak.ledger.findings.values():
        lines += [f"  {finding[:300]}" for finding in findings[:5]]
    return "\n".join([*lines, "PASSED" if passed(soak) else "FAILED"])
