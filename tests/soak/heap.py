"""How much memory the hub has in use, measured inside it.

Resident memory cannot tell a small leak: glibc keeps a varying 5 to 12 MiB of what was freed, and
a leak first fills that.
"""

import asyncio
import ctypes
import gc
import signal
import sys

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


def answer_in(shared):
    """In the hub. `shared` is one number that the soak can read."""

    def answer(*_):
        shared[0] = mib_in_use()

    signal.signal(signal.SIGUSR1, answer)


async def ask(process, shared):
    shared[0] = 0
    process.send_signal(signal.SIGUSR1)
    async with asyncio.timeout(60):
        while not shared[0]:
            await asyncio.sleep(0.01)
    return shared[0]
