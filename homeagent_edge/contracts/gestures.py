"""What a person does with a remote."""

from msgspec import Struct


class Gesture(Struct, frozen=True):
    button: str
    gesture: str
