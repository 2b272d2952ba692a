"""Typed settings."""

from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Generic, TypeVar

from homeagent_edge.support.errors import InvalidError

T = TypeVar("T")


@dataclass(frozen=True)
class Setting(Generic[T]):
    """One setting, of its default's type: bool, int, float, str or a tuple of strings.

    The first of these wins: the environment variable `env`, the stored value, the plugin's
    entry in `plugins.json`, the default.
    """

    key: str
    default: T
    label: str
    _: KW_ONLY
    description: str = ""
    options: tuple[str, ...] = ()
    minimum: float | None = None
    maximum: float | None = None
    secret: bool = False
    """Masked in replies, and removed from logs and prompts."""
    env: str | None = None
    env_only: bool = False
    """Read from `env` and nowhere else. It is neither listed nor changed with the others."""
    check: Callable[[T], object] | None = None
    """Raises `InvalidError` to refuse a value before it is saved."""
    check_new: Callable[[T], object] | None = None
    """The same, but not for a stored value: it may name what comes and goes, such as a plugin."""


def one_of(offered: Callable[[], Iterable[str]]) -> Callable[[str], None]:
    """A `check_new` for the name of something that a plugin offers."""

    def check(name: str) -> None:
        if name and name not in (known := sorted(offered())):
            choice = f"choose {' or '.join(known)}" if known else "switch that plugin on first"
            raise InvalidError(f"no running plugin offers “{name[:60]}”: {choice}")

    return check
