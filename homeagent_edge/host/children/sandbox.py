"""The command that starts a plugin: under bubblewrap where that works."""

import contextlib
import functools
import importlib.util
import os
import py_compile
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import homeagent_plugin

_MIB = 1024 * 1024
_LIMITS = {
    "RLIMIT_DATA": 768 * _MIB,  # stacks and reserves count, so resident memory is watched apart
    "RLIMIT_FSIZE": 256 * _MIB,
    "RLIMIT_NOFILE": 256,
    "RLIMIT_CORE": 0,
}
_CLIENT = Path(homeagent_plugin.__file__).resolve().parent
_PYTHON = str(Path(sys.executable).resolve())
_SYSTEM = (
    "/usr /bin /sbin /lib /lib64 /etc/alternatives /etc/ld.so.cache /etc/localtime /etc/hosts"
    " /etc/nsswitch.conf /etc/ssl/certs /etc/ssl/openssl.cnf /etc/pki/tls/certs"
).split()


@dataclass(frozen=True)
class LaunchCommand:
    arguments: list[str]
    env: dict[str, str]
    folder: Path
    unconfined: str | None
    """Why there is no sandbox."""


def _lupa() -> Path:
    spec = importlib.util.find_spec("lupa")
    return Path(spec.origin if spec and spec.origin else "lupa/missing").resolve().parent


def _readable() -> list[str]:
    python = {str(Path(prefix).resolve()) for prefix in (sys.base_prefix, sys.prefix)}
    return [*_SYSTEM, *sorted(python), str(_CLIENT), str(_lupa())]


@functools.cache
def _bubblewrap(search_path: str | None) -> list[str] | str:
    """The start of a command line that was seen to work here, or why there is none."""
    if not (program := shutil.which("bwrap", path=search_path)):
        return "bubblewrap is not installed"
    base = [program, "--unshare-all", "--die-with-parent", "--cap-drop", "ALL"]
    base += ["--dev", "/dev", "--remount-ro", "/dev", "--size", str(64 * _MIB), "--tmpfs", "/tmp"]
    for path in _readable():
        base += ["--ro-bind-try", path, path]
    problem = ""
    for attempt in ([*base, "--proc", "/proc"], base):  # a container may refuse a new /proc
        try:
            probe = [*attempt, _PYTHON, "-I", "-S", "-c", ""]
            done = subprocess.run(probe, capture_output=True, timeout=10, check=False)
        except (OSError, subprocess.TimeoutExpired) as error:
            return f"bubblewrap does not work here ({error})"
        if done.returncode == 0:
            return attempt
        problem = done.stderr.decode(errors="replace").strip()
    return f"bubblewrap does not work here ({problem})"


@functools.cache
def _compile_client() -> None:
    """A child cannot write there, and compiling in each would leave it over 1 MiB larger."""
    for source in _CLIENT.glob("*.py"):
        cached = Path(importlib.util.cache_from_source(str(source)))
        with contextlib.suppress(OSError):
            if not cached.exists() or cached.stat().st_mtime < source.stat().st_mtime:
                py_compile.compile(str(source), quiet=2)


def _kind(entry: Path) -> str:
    if entry.name != "plugin.bin":
        return "lua" if entry.suffix == ".lua" else "source"
    with entry.open("rb") as file:
        first = file.readline(256)
    return "python" if first.startswith(b"#!") and b"python" in first else "exec"


def command(
    entry: Path, own_data: Path, hub_data: Path, *, network: bool, zone: str, resolver: str
) -> LaunchCommand:
    """Blocks. Nothing of the hub's environment is passed on, since it holds keys."""
    folder, own_data, kind = entry.parent.resolve(), own_data.resolve(), _kind(entry)
    (own_data / "work").mkdir(exist_ok=True)
    _compile_client()
    env = {
        "PATH": "/usr/local/bin:/usr/bin:/bin",
        "HOME": str(own_data),
        "MALLOC_ARENA_MAX": "1",
        "LANG": "C.UTF-8",
        "HA_PLUGIN_RAWFILE_DIR": str(folder / "rawfile"),
        "HA_PLUGIN_WORK_DIR": str(own_data / "work"),
        "HA_LIMITS": " ".join(f"{name}={most}" for name, most in _LIMITS.items()),
    }
    if zone:
        env["TZ"] = zone
    if kind == "lua":
        env["HA_LUPA_PARENT"] = str(_lupa().parent)
    if not network:
        env["HA_NO_NETWORK"] = "1"
    boot = [_PYTHON, "-I", "-S", "-B", str(_CLIENT / "_boot.py"), kind, str(folder / entry.name)]
    wrapper = _bubblewrap(os.environ.get("PATH"))
    if isinstance(wrapper, str):
        return LaunchCommand(boot, env | {"HA_NO_SANDBOX": "1"}, folder, wrapper)
    wrapper = list(wrapper)
    if resolver:
        wrapper += ["--share-net", "--ro-bind", resolver, "/etc/resolv.conf"]
    if any(hub_data.resolve().is_relative_to(path) for path in _readable()):
        wrapper += ["--size", str(_MIB), "--tmpfs", str(hub_data.resolve())]
    wrapper += ["--ro-bind", str(folder), str(folder), "--bind", str(own_data), str(own_data)]
    wrapper += ["--remount-ro", "/", "--chdir", str(folder)]
    return LaunchCommand([*wrapper, *boot], env, folder, None)
