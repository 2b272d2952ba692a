"""What each of the doctor's checks is given."""

from pathlib import Path

from msgspec import Struct

from homeagent_edge.support.data_folder import DATABASE

from .kernel import Finding, Notice


class Broker(Struct, frozen=True):
    configured: bool = False
    connected: bool = False


class LiveStatus(Struct, frozen=True):
    """What a running hub says of itself. It has taken the secrets out."""

    notices: list[Notice] = []
    mqtt: Broker = Broker()
    findings: list[Finding] = []
    """What running plugins found by their own checks."""


class DoctorContext(Struct, frozen=True):
    data: Path
    models: Path
    now: float
    hub: LiveStatus | None = None
    ports: tuple[int, ...] = ()
    broker_url: str = ""
    system: Path = Path("/")
    database: str = DATABASE
