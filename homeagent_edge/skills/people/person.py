"""A person as they are stored, and what a source's word does to them."""

import re
from collections.abc import Collection
from ipaddress import IPv4Address
from typing import Annotated

from msgspec import Meta, Struct, structs

from homeagent_edge.sdk import Device, InvalidError, Setting

PREFIX = "person/"
"""Of their keys in storage."""
SAID, OWNTRACKS, NETWORK = "said", "owntracks", "network"
"""Sources. Any other is a device's id. All but the first are trackers."""

GRACE = Setting(
    "grace_minutes",
    15,
    "Minutes before a phone counts as gone",
    description="A sleeping phone leaves the home network for minutes at a time.",
    minimum=2,
    maximum=240,
)

Few = Annotated[tuple[Annotated[str, Meta(max_length=250)], ...], Meta(max_length=8)]
Topic = Annotated[str, Meta(max_length=200)]


class Person(Struct, frozen=True, omit_defaults=True):
    name: str
    user: str = ""
    """The id of their account."""
    trackers: Few = ()
    """Devices of the kind `person` that speak for them."""
    owntracks: Topic = ""
    phones: Few = ()
    """Addresses on the home network."""
    secret: str = ""
    """The digest of the secret in their personal address."""
    home: bool | None = None
    source: str = ""
    """What last decided `home`."""
    readings: dict[str, bool] = {}
    """What each tracker last said."""


def whereabouts(device: Device | None) -> bool | None:
    home = device.state.get("home") if device and device.available else None
    return home if isinstance(home, bool) else None


def heard(
    person: Person, source: str, home: bool, *, live: bool, silent: Collection[str]
) -> Person:
    """Only a change counts, so a tracker that repeats itself never overrules a later word."""
    before = person.readings.get(source)
    if before == home:
        return person
    person = structs.replace(person, readings=person.readings | {source: home})
    if before is None and not live and person.home is not None:
        return person  # of unknown age
    if not home and person.home:
        for other in person.readings.keys() - set(silent):
            if person.readings[other]:
                return structs.replace(person, source=other)
    return structs.replace(person, home=home, source=source)


def is_home(person: Person, silent: Collection[str]) -> bool | None:
    """While the tracker that decided is `silent`, only another's word that they are home holds."""
    if person.source not in silent:
        return person.home
    seen = any(home for source, home in person.readings.items() if source not in silent)
    return True if seen and person.home else None


def keeping(person: Person, trackers: Collection[str]) -> Person:
    """Without what other trackers have said."""
    readings = {source: home for source, home in person.readings.items() if source in trackers}
    if person.source in ("", SAID, *trackers):
        return structs.replace(person, readings=readings)
    return structs.replace(person, readings=readings, home=None, source="")


def phone_address(text: str) -> str:
    """A MAC address as the kernel writes it, or an IPv4 address."""
    if re.fullmatch(r"[0-9a-f]{12}", digits := re.sub(r"[:\s-]", "", text.lower())):
        return bytes.fromhex(digits).hex(":")
    try:
        address = IPv4Address(text.strip())
    except ValueError:
        raise InvalidError(
            f"{text[:50]} is no phone's address: give one like a4:83:e7:12:34:56 or 192.168.1.23"
        ) from None
    if not address.is_private or address.is_loopback or address.is_link_local:
        raise InvalidError(f"{address} is not an address on a home network")
    return str(address)


def owntracks_topic(text: str) -> str:
    topic = text.strip().rstrip("/")
    if not topic.isprintable() or "+" in topic or "#" in topic:
        raise InvalidError("give the phone's own topic, like owntracks/USER/PHONE, with no + or #")
    return topic
