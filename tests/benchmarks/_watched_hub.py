"""`homeagent run` on an event loop that times each of its turns.

A turn is all that the loop does between two looks at its sockets, so nothing is heard during one.
Turns are timed by the loop thread's own CPU time, which stays true on a busy machine.
"""

import asyncio
import functools
import selectors
import time

from homeagent_edge import __main__, app
from homeagent_edge.host.discovery import Candidate
from homeagent_edge.sdk import Manifest, Plugin


class TimedSelector(selectors.DefaultSelector):
    began = longest = 0

    def select(self, timeout=None):
        self.longest = max(self.longest, time.thread_time() - self.began)
        ready = super().select(timeout)
        self.began = time.thread_time()
        return ready


SELECTOR = TimedSelector()


class Policy(asyncio.DefaultEventLoopPolicy):
    def new_event_loop(self):
        return asyncio.SelectorEventLoop(SELECTOR)


class Watcher(Plugin):
    async def start(self, sdk):
        sdk.routes.add("POST", "/api/v1/held", self.held)

    async def held(self, request):
        """The longest turn since the last call."""
        longest, SELECTOR.longest = SELECTOR.longest, 0
        return {"seconds": longest}


def run(*plugins, **options):
    asyncio.set_event_loop_policy(Policy())
    watcher = Candidate(Manifest("watcher", "", permissions=("*",)), factory=Watcher)
    app.Hub = functools.partial(app.Hub, extra_plugins=[watcher, *plugins], **options)
    __main__.main()


if __name__ == "__main__":
    run()
