"""The model's tools. It can only propose an install or a removal: an owner approves it."""

from typing import Any

import msgspec
from msgspec import Struct

from homeagent_edge.contracts.kernel import HOST
from homeagent_edge.contracts.packages import InstallRequest
from homeagent_edge.sdk import InvalidError, Origin, Role, Sdk, typed_tool
from homeagent_edge.sdk.typed_tools import NoArguments

from .manager import Manager

INSTALL_SECONDS = 280


class _Named(Struct):
    name: str


class _Filter(Struct):
    name: str | None = None


class _Package(Struct, forbid_unknown_fields=True):
    """A model may name no path, and no grant."""

    url: str | None = None
    name: str | None = None
    sha256: str | None = None
    overwrite: bool = False


def add_tools(sdk: Sdk, manager: Manager) -> None:
    async def install(asked: _Package, origin: Origin) -> object:
        wish = InstallRequest(**msgspec.structs.asdict(asked))
        if not (wish.url or wish.name):
            raise InvalidError("give the package's url, or its name in the catalogue")
        return manager.reply(await manager.install(wish, origin))

    async def remove(asked: _Named, origin: Origin) -> object:
        await manager.packages.remove(asked.name, origin)
        return {"status": "removed", "name": asked.name}

    async def listing(asked: NoArguments, origin: Origin) -> object:
        return [manager.summary(state) for state in manager.runners.installed()]

    async def status(asked: _Filter, origin: Origin) -> object:
        return [
            {"name": plugin.name, "running": plugin.enabled, "reason": plugin.reason}
            for plugin in sdk.services.get(HOST).plugins()
            if asked.name in (None, plugin.name)
        ]

    async def info(asked: _Named, origin: Origin) -> object:
        return await manager.details(asked.name)

    async def restart(asked: _Named, origin: Origin) -> object:
        await manager.runners.load(manager.state(asked.name).name)
        return manager.summary(manager.state(asked.name))

    async def reload(asked: NoArguments, origin: Origin) -> object:
        await manager.packages.reload()
        return {"status": "reloaded"}

    def add(name: str, text: str, handler: Any, shape: type, **how: Any) -> None:
        sdk.tools.add(
            typed_tool(name, text, handler, shape, role=Role.OWNER, on_demand=True, **how)
        )

    propose = "Ask the owner to approve installing a plugin, by url or by catalogue name."
    add("plugin_install", propose, install, _Package, needs_approval=True, timeout=INSTALL_SECONDS)
    propose = "Ask the owner to approve removing a plugin."
    add("plugin_remove", propose, remove, _Named, needs_approval=True)
    add("plugin_list", "List the installed plugins.", listing, NoArguments, read_only=True)
    add("plugin_status", "Say which plugins run, and why not.", status, _Filter, read_only=True)
    add("plugin_info", "Describe an installed plugin.", info, _Named, read_only=True)
    add("plugin_restart", "Restart an installed plugin.", restart, _Named)
    add("plgreload", "Load new and changed plugins.", reload, NoArguments)
