"""The registry through which built-ins find each other's services by name."""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from homeagent_edge.support.errors import ConflictError, UnavailableError

from .events import Undo

T = TypeVar("T")


@dataclass(frozen=True)
class Service(Generic[T]):
    """A service's name, as in a manifest's `requires`, tied to its type."""

    name: str


class Registry:
    def __init__(self) -> None:
        self._services: dict[str, Any] = {}
        self.stand_ins: dict[str, Any] = {}
        """Replacements that an owner chose, by the service's name."""

    def provide(self, service: Service[T], provider: T) -> Undo:
        if service.name in self._services:
            raise ConflictError(f"another plugin already provides {service.name}")
        self._services[service.name] = provider

        def withdraw() -> None:
            self._services.pop(service.name, None)

        return withdraw

    def find(self, service: Service[T]) -> T | None:
        found: T | None = self.stand_ins.get(service.name, self._services.get(service.name))
        return found

    def get(self, service: Service[T]) -> T:
        if (provider := self.find(service)) is None:
            raise UnavailableError(f"not configured: no running plugin provides {service.name}")
        return provider
