"""`homeagent run`, forked from a process that has done the imports, which are most of a start."""

import asyncio
import multiprocessing
import os

from homeagent_edge.__main__ import main
from homeagent_edge.host.discovery import built_ins
from homeagent_edge.upkeep.process import crashes
from tests.support.hub import HubProcess

_CONTEXT = multiprocessing.get_context("forkserver")


def _run(arguments, env, log):
    os.environ.clear()
    os.environ.update(env)
    with log.open("ab") as file:
        for stream in (1, 2):
            os.dup2(file.fileno(), stream)
    main(arguments)


class _Child:
    """What `HubProcess` uses of asyncio's process."""

    def __init__(self, *arguments):
        self._process = process = _CONTEXT.Process(target=_run, args=arguments)
        process.start()
        self.kill, self.terminate = process.kill, process.terminate

    @property
    def returncode(self):
        return self._process.exitcode

    async def wait(self):
        while self.returncode is None:
            await asyncio.sleep(0.005)


class ForkedHub(HubProcess):
    def __init__(self, data_dir, env):
        super().__init__(data_dir, env=env)
        plugins = [plugin.manifest.entry.partition(":")[0] for plugin in built_ins()]
        _CONTEXT.set_forkserver_preload([__name__, "homeagent_edge.app", *plugins])

    async def spawn(self):
        crashes.forget(self.data_dir)  # as after a power cut, or the fifth kill brings safe mode
        self.process = _Child(list(map(str, self.arguments)), self.env, self.log)
