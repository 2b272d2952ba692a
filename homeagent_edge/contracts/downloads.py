"""The `downloads` service: where a model's files are, once they have been fetched."""

from pathlib import Path
from typing import Protocol

from .services import Service


class Downloads(Protocol):
    def find(self, name: str) -> Path | None:
        """The folder of a set, if it is ready. Ask at each use: it may arrive at any time."""


DOWNLOADS = Service[Downloads]("downloads")
