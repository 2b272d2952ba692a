"""Names the household's time zone, so that a phone elsewhere can show the home's times."""

import os

from homeagent_edge.sdk import Clock


def zone_name(clock: Clock) -> str | None:
    """As in Europe/Paris. None if the zone is the system's, and the system does not name it."""
    if clock.zone:
        return str(clock.zone)
    system = os.environ.get("TZ", "").lstrip(":") or os.path.realpath("/etc/localtime")
    name = system.rpartition("zoneinfo/")[2]
    return None if name.startswith("/") else name
