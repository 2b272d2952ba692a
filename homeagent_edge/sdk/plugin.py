"""The base class of a plugin that runs in the hub's process."""

from .api import Sdk


class Plugin:
    async def start(self, sdk: Sdk) -> None:
        """Register things and return. Long work belongs in `sdk.spawn`."""

    async def stop(self) -> None:
        """Release what the SDK does not know of. Registrations and tasks end by themselves."""
