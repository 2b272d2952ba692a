"""What a process costs, as Linux counts it."""

from pathlib import Path


def memory(pid):
    """PSS falls when other processes share Python's pages, so RSS stands beside it."""
    rows = map(str.split, Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines())
    wanted = {"Pss:": "pss_mib", "Rss:": "rss_mib"}
    return {wanted[row[0]]: round(int(row[1]) / 1024, 1) for row in rows if row[0] in wanted}
