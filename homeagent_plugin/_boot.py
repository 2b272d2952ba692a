"""The first thing that runs in a plugin's process: `_boot.py KIND FILE`.

It applies the limits that the hub put in the environment, makes this package importable without
the rest of the hub's libraries, and hands over to the plugin.
"""

import os
import resource
import sys


def _confine() -> None:
    if shared := os.environ.pop("HA_SHARED_FD", ""):
        os.dup2(int(shared), 3)
        if shared != "3":
            os.close(int(shared))
    for limit in os.environ.pop("HA_LIMITS", "").split():
        name, _, value = limit.partition("=")
        number = getattr(resource, name)
        ceiling = resource.getrlimit(number)[1]
        most = int(value) if ceiling == resource.RLIM_INFINITY else min(int(value), ceiling)
        resource.setrlimit(number, (most, most))
    os.nice(5)
    if os.environ.pop("HA_NO_SANDBOX", ""):
        import ctypes

        ctypes.CDLL(None).prctl(1, 9)  # PR_SET_PDEATHSIG, SIGKILL: do not outlive a killed hub


def _no_network(event: str, arguments: tuple[object, ...]) -> None:
    """Not a wall, as the sandbox is: it gives a forgotten permission one clear error."""
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        problem = "network is unreachable without the permission network"
        print(problem, file=sys.stderr)
        raise PermissionError(problem)


def _import_client() -> None:
    sys.path.insert(0, __file__.rsplit("/", 2)[0])
    import homeagent_plugin  # noqa: F401

    del sys.path[0]


def _read_any_encoding() -> None:
    from importlib.machinery import SourceFileLoader

    from homeagent_plugin.text import as_utf8

    read = SourceFileLoader.get_data

    def get_data(self: SourceFileLoader, path: str) -> bytes:
        return as_utf8(read(self, path)) if str(path).endswith(".py") else read(self, path)

    SourceFileLoader.get_data = get_data  # type: ignore[method-assign, assignment]


def main(kind: str, file: str) -> None:
    _confine()
    if kind == "exec":
        try:
            os.execv(file, [file])
        except OSError as error:
            sys.exit(f"cannot run plugin.bin on this {os.uname().machine} hub: {error.strerror}")
    _import_client()
    if kind == "lua":
        from homeagent_plugin import _lua

        _lua.main(file)
        return
    if os.environ.pop("HA_NO_NETWORK", ""):
        sys.addaudithook(_no_network)
    sys.argv = [file]
    sys.path.insert(0, file.rpartition("/")[0])
    if kind == "source":
        from homeagent_plugin.link import serve

        _read_any_encoding()
        serve(lambda: __import__("main"))
    else:
        import runpy

        runpy.run_path(file, run_name="__main__")


if __name__ == "__main__":
    main(*sys.argv[1:])
