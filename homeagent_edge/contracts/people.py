"""The `people` service. Each person is also a device of the kind `person`, with `home`."""

from typing import Protocol

from .devices import Device
from .services import Service

HOUSEHOLD_DEVICE = "people.household"
"""There once anyone is followed. `home` is whether anyone is, and `everyone_home` whether all are.

Both are None while someone who is unknown could change the answer.
"""
TRACKER = "tracker"
"""The class of a `person` device that is a phone or a tag. It counts only once it is someone's."""


class People(Protocol):
    def everyone(self) -> list[Device]:
        """One device for each person who counts towards the household."""

    def of_user(self, user_id: str) -> Device | None:
        """The person who signs in with this account."""

    def user_of(self, device_id: str) -> str | None: ...


PEOPLE = Service[People]("people")
