"""How much memory the hub has in use, measured inside it.

Resident memory cannot tell a small leak: glibc keeps a varying 5 to 12 MiB of what was freed, and
a leak first fills that.
"""

import asyncio
import ctypes
import gc
import signal
import sys

from homeagent_edge.kernel.store import Store
from homeagent_edge.skills.history.recorder import Recorder

BLOCK_BYTES = 64
"""Python's small objects are counted, not weighed. Most are about this size."""
_FIELDS = "arena ordblks smblks hblks hblkhd usmblks fsmblks uordblks fordblks keepcost"


class _MallInfo(ctypes.Structure):
    _fields_ = [(name, ctypes.c_size_t) for name in _FIELDS.split()]


def mib_in_use():
    gc.collect()
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = _MallInfo
    held = mallinfo()
    return (held.uordblks + held.hblkhd + sys.getallocatedblocks() * BLOCK_BYTES) / 2**20


def _instances(kind):
    """A list that fills as they are made. `gc.get_objects` lacks what the hub has frozen."""
    made, initialize = [], kind.__init__

    def note(self, *arguments):
        made.append(self)
        initialize(self, *arguments)

    kind.__init__ = note
    return made


def answer_in(shared):
    """In the hub. `shared` is one number that the soak can read."""
    stores, recorders = _instances(Store), _instances(Recorder)

    async def answer():
        """The buffers are emptied first, since they rise and fall by more than a small leak."""
        recorders[-1].crowded.set()
        while recorders[-1].crowded.is_set() or len(recorders[-1]._journal.sheets) > 1:
            await asyncio.sleep(0.02)
        await stores[-1]._flush()
        shared[0] = mib_in_use()

    def asked(*_):
        asyncio.run_coroutine_threadsafe(answer(), asyncio.get_running_loop())

    signal.signal(signal.SIGUSR1, asked)


async def ask(process, shared):
    shared[0] = 0
    process.send_signal(signal.SIGUSR1)
    async with asyncio.timeout(60):
        while not shared[0]:
            await asyncio.sleep(0.01)
    return shared[0]
