"""The hub's process, which is always there: restarting it, and whether it is in safe mode."""

import asyncio
from pathlib import Path

from ..errors import UnavailableError
from .services import Service

SAFE_AFTER_CRASHES = 5


class Life:
    def __init__(self) -> None:
        self.safe_mode = ""
        """Why installed plugins are off, if they are."""
        self.on_trial = False
        """An update runs that has yet to prove healthy. If it does not, the data goes back."""
        self.restored = False
        """True while the hub starts for the first time on restored data."""
        self.ending = asyncio.Event()
        self.restarting = False

    def refuse_on_trial(self) -> None:
        """Call before storing anything that is promised to last."""
        if self.on_trial:
            raise UnavailableError(
                "an update is on trial, and taking it back would lose this change: try again in a"
                " minute"
            )

    def restart(self) -> None:
        """Stop in good order and start again. A request under way still gets its answer."""
        self.restarting = True
        self.ending.set()


LIFE = Service[Life]("life")


def boot_id() -> str:
    try:
        return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    except OSError:
        return "boot"


def unfinished_runs(data: Path) -> Path:
    """A line, the machine's boot id, for each run in a row that neither settled nor stopped."""
    return data / ".upkeep/unfinished-runs"
