"""A disk for the hub that can be filled: a small tmpfs in a mount namespace of its own."""

import contextlib
import os
import resource
import subprocess
from pathlib import Path

MIB = 256


class Tmpfs:
    """A process holds the namespace, so that the data outlives each hub."""

    about = f"a tmpfs of {MIB} MiB"

    def __init__(self, holder, folder):
        self.enter = ["nsenter", f"--target={holder}", "-U", "-m", "--preserve-credentials"]
        self._ballast = Path(f"/proc/{holder}/root{folder}/ballast")

    def fill(self, _hub):
        with self._ballast.open("ab", buffering=0) as file, contextlib.suppress(OSError):
            while file.write(bytes(1024 * 1024)):
                pass

    def free(self, _hub):
        self._ballast.unlink()


class SizeLimit:
    """Writes fail here too, but with another error, and only in the running hub's own process."""

    about = "a limit on file size, for want of a mount namespace"
    enter = ()

    def fill(self, hub):
        self._limit(hub, 0)

    def free(self, hub):
        self._limit(hub, resource.getrlimit(resource.RLIMIT_FSIZE)[0])

    def _limit(self, hub, size):
        hard = resource.getrlimit(resource.RLIMIT_FSIZE)[1]
        resource.prlimit(hub, resource.RLIMIT_FSIZE, (size, hard))


@contextlib.contextmanager
def small_disk(folder):
    folder.mkdir()
    script = f'mount -t tmpfs -o size={MIB}m soak "$0" && echo mounted && exec cat'
    command = ["sh", "-c", 'exec unshare -Urm sh -c "$0" "$1"', script, os.path.realpath(folder)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, **pipes) as holder:  # it ends when its input is closed
        yield Tmpfs(holder.pid, command[-1]) if holder.stdout.readline() else SizeLimit()
