"""Measures a plugin's memory and CPU from /proc, and the size of its folder."""

import contextlib
import os
from collections import deque
from pathlib import Path

MAX_MIB = 256
MAX_PROCESSES = 32
MAX_CPU_SECONDS = 20
"""Within a minute."""
SAMPLE_SECONDS = 2
MAX_FOLDER_MIB = 1024
FOLDER_SECONDS = 10
_LEAST_FILE_BYTES = 16 * 1024
"""What even an empty file counts for, which bounds their number and the time to count them."""


def family(pid: int) -> list[int]:
    """A process and its descendants, parents first."""
    found = [pid]
    for parent in found:
        with contextlib.suppress(OSError):
            for file in Path(f"/proc/{parent}/task").glob("*/children"):
                found += map(int, file.read_text().split())
        if len(found) > MAX_PROCESSES:
            break
    return found


def folder_excess(folder: Path) -> str | None:
    """Blocks. Says so if the folder holds too much, or hides what it holds."""
    used, waiting = 0, [str(folder)]
    try:
        while waiting:
            with contextlib.suppress(FileNotFoundError), os.scandir(waiting.pop()) as entries:
                for entry in entries:
                    with contextlib.suppress(FileNotFoundError):
                        blocks = entry.stat(follow_symlinks=False).st_blocks
                        used += max(blocks * 512, _LEAST_FILE_BYTES)
                    if used > MAX_FOLDER_MIB << 20:
                        return f"its folder {folder} holds more than {MAX_FOLDER_MIB} MiB"
                    if entry.is_dir(follow_symlinks=False):
                        waiting.append(entry.path)
    except OSError as error:
        return f"its folder {folder} cannot be measured: {error.strerror}"
    return None


class Meter:
    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._cpu = deque([0.0], maxlen=int(60 / SAMPLE_SECONDS))

    def excess(self) -> str | None:
        """Take a sample, and say which limit is broken."""
        processes, ticks, pages = family(self._pid), 0, 0
        for pid in processes:
            with contextlib.suppress(OSError):
                fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
                ticks += sum(map(int, fields[11:15]))
                pages += int(fields[21])
        self._cpu.append(ticks / os.sysconf("SC_CLK_TCK"))
        if len(processes) > MAX_PROCESSES:
            return f"it started more than {MAX_PROCESSES} processes"
        if pages * os.sysconf("SC_PAGE_SIZE") > MAX_MIB << 20:
            return f"it used more than {MAX_MIB} MiB of memory"
        if self._cpu[-1] - self._cpu[0] > MAX_CPU_SECONDS:
            return f"it used more than {MAX_CPU_SECONDS} s of CPU time in a minute"
        return None
