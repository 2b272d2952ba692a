"""A clock for tests that read times back."""

import time

from homeagent_edge.sdk.testing import FakeClock


class SlowClock(FakeClock):
    """Its readings move a hundred times too slowly, so that "5 minutes left" stays true."""

    def __init__(self, start):
        super().__init__(start)
        self._began = time.monotonic()

    def time(self):
        return super().time() - self._lost()

    def monotonic(self):
        return super().monotonic() - self._lost()

    def _lost(self):
        return (time.monotonic() - self._began) * 0.99
