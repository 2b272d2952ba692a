"""The state of the hub's process: restarting, safe mode and an update's trial."""

import asyncio

from homeagent_edge.support.errors import UnavailableError

from .services import Service


class Lifecycle:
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


LIFECYCLE = Service[Lifecycle]("life")
