"""Routes for installed plugins' permissions, logs and widgets."""

from msgspec import Struct, structs

from homeagent_edge.contracts.installed import BASELINE, GRANTABLE, expanded
from homeagent_edge.kernel.core import Kernel
from homeagent_edge.sdk import InvalidError, NotFoundError, Request, Role

from .runners import Runners


class Decision(Struct, forbid_unknown_fields=True):
    grant: list[str] | None = None
    deny: list[str] | None = None


class PermissionRoutes:
    def __init__(self, kernel: Kernel, runners: Runners) -> None:
        self._runners = runners
        add = kernel.router.add
        add("GET", "/api/v1/plugins/requests", self.requests)
        add("GET", "/api/v1/plugins/{name}/permissions", self.permissions)
        add("POST", "/api/v1/plugins/{name}/permissions", self.decide)
        add("GET", "/api/v1/plugins/{name}/log", self.log)
        add("GET", "/api/v1/plugins/ui", self.ui, Role.GUEST)
        add("POST", "/api/v1/plugins/{name}/actions/{item}/{action}", self.press, Role.MEMBER)

    async def requests(self, request: Request) -> object:
        """Permissions that plugins have asked for."""
        return {
            "requests": [
                {"plugin": name, "permission": wanted, "about": (BASELINE | GRANTABLE)[wanted]}
                for name in sorted(self._runners.units)
                for wanted in self._runners.rights(name).requested
            ]
        }

    async def permissions(self, request: Request) -> object:
        """What a plugin may do."""
        rights = self._runners.rights(self._name(request))
        return structs.asdict(rights) | {"about": BASELINE | GRANTABLE}

    async def decide(self, request: Request) -> object:
        """Grant or revoke permissions."""
        name, decision = self._name(request), request.json(Decision)
        grant, deny = expanded(decision.grant or ()), expanded(decision.deny or ())
        if grant & deny or (decision.grant is None and not deny):
            raise InvalidError("give grant or deny, with no permission in both")
        if deny:
            await self._runners.revoke(name, deny, request.origin(), for_good=True)
        if decision.grant is not None:
            await self._runners.grant(name, grant, request.origin())
        return await self.permissions(request)

    async def log(self, request: Request) -> object:
        """A plugin's latest log lines."""
        return {"lines": list(self._runners.log_of(self._name(request)).lines)}

    async def ui(self, request: Request) -> object:
        """Plugins' widgets, overlays, themes and language packs."""
        return self._runners.contributions.listing(request.actor.role)

    async def press(self, request: Request) -> object:
        """Press a button of a plugin's widget."""
        name, item, action = (request.params[part] for part in ("name", "item", "action"))
        press = self._runners.contributions.press
        return {"result": await press(name, item, action, request.origin())}

    def _name(self, request: Request) -> str:
        if (name := request.params["name"]) not in self._runners.units:
            raise NotFoundError(f"there is no installed plugin called {name[:128]}")
        return name
