"""What a running plugin's calls need of the host, as protocols, so that imports point one way."""

from typing import Protocol

from homeagent_edge.contracts.installed import InstalledState, Rights
from homeagent_edge.contracts.kernel import Host
from homeagent_edge.kernel.core import Kernel

from .contributions import Contributions
from .plugin_log import PluginLog
from .plugin_settings import PluginSettings
from .providers import Providers


class Switches(Host, Protocol):
    """Which plugins there are, and which are switched off."""

    def is_built_in(self, name: str) -> bool: ...

    def is_disabled(self, name: str) -> bool: ...

    def why_disabled(self, name: str) -> str | None: ...

    def disabled_by(self, name: str) -> str | None: ...

    async def forget_disabled(self, name: str) -> None: ...


class PluginHost(Protocol):
    kernel: Kernel
    host: Switches
    plugin_settings: PluginSettings
    contributions: Contributions
    providers: Providers

    def log_of(self, name: str) -> PluginLog: ...

    def installed(self) -> list[InstalledState]: ...

    def rights(self, name: str) -> Rights: ...

    def restart_soon(self, name: str) -> None: ...
