"""What a process costs, as Linux counts it."""

import time
from pathlib import Path


def cpu_seconds(*pids):
    """By the clock that `clock_getcpuclockid` gives, which also counts threads that have ended."""
    return sum(time.clock_gettime(~pid << 3 | 2) for pid in pids)


def memory(pid):
    """PSS falls when other processes share Python's pages, so RSS stands beside it."""
    rows = map(str.split, Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines())
    wanted = {"Pss:": "pss_mib", "Rss:": "rss_mib"}
    return {wanted[row[0]]: round(int(row[1]) / 1024, 1) for row in rows if row[0] in wanted}


def written_bytes(pid):
    """Sent to the disk: whole pages of the database, its log and the log's index."""
    return int(Path(f"/proc/{pid}/io").read_text().split("write_bytes:")[1].split()[0])
