"""Counts signs of trouble in the journal. Lines are never quoted: one may hold a secret."""

import re
import subprocess
from collections.abc import Iterator

from homeagent_edge.contracts.doctor import DoctorContext
from homeagent_edge.contracts.kernel import Finding

from .machine_checks import SUPPLY

LINES = 2000
_UNITS = ("homeagent", "mosquitto", "zigbee2mqtt")
_LOOK = "`journalctl -u homeagent` has the details."
_SIGNS = (
    (r"Under-?voltage detected", "the supply voltage dropped", SUPPLY, 87),
    (r"I/O error|EXT4-fs error", "a disk gave an error", "Save a backup. Try a new card.", 86),
    (r"Out of memory|oom-kill", "memory ran out", "Switch off local speech or some plugins.", 75),
    (r"Watchdog timeout", "the hub hung and was restarted", _LOOK, 62),
    (r"written by a newer HomeAgent", "the data is of a newer version", "Update the hub.", 84),
    (r"Error while starting zigbee", "Zigbee2MQTT could not start", "Check the stick.", 57),
    (r"Traceback \(most recent", "the hub met an unexpected error", _LOOK, 38),
)


def _journal(*flags: str) -> str:
    command = [
        "journalctl",
        "--boot",
        "--quiet",
        "--no-pager",
        "--output=cat",
        f"-n{LINES}",
        *flags,
    ]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=30)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return done.stdout.decode(errors="replace")


def logs(context: DoctorContext) -> Iterator[Finding]:
    text = _journal("--dmesg") + _journal(*(f"--unit={unit}" for unit in _UNITS))
    findings = [
        Finding(
            "logs",
            "problem" if weight > 50 else "warning",
            f"The log shows that {meaning} ({'once' if count == 1 else f'{count} times'}).",
            advice,
            weight,
        )
        for pattern, meaning, advice, weight in _SIGNS
        if (count := len(re.findall(pattern, text)))
    ]
    if not text:
        yield Finding("logs", "unknown", "There is no journal that this user may read.")
    else:
        yield from findings or [Finding("logs", "ok", "The log shows no known sign of trouble.")]
