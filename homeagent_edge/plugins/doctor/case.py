"""What the doctor is given, and what a check gives back."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

from homeagent_edge.sdk._hub.data_folder import DATABASE
from homeagent_edge.sdk._hub.kernel import Notice

Verdict = Literal["ok", "unknown", "warning", "problem"]


class Broker(Struct, frozen=True):
    configured: bool = False
    connected: bool = False


class Told(Struct, frozen=True):
    """What a running hub says of itself. It has taken the secrets out."""

    notices: list[Notice] = []
    mqtt: Broker = Broker()


class Case(Struct, frozen=True):
    data: Path
    models: Path
    now: float
    hub: Told | None = None
    ports: tuple[int, ...] = ()
    broker_url: str = ""
    system: Path = Path("/")
    database: str = DATABASE


class Finding(Struct, frozen=True):
    check: str
    verdict: Verdict
    detail: str
    advice: str = ""
    weight: int = 0
    """Higher for what tends to cause other faults, lower for what tends to follow from them."""
