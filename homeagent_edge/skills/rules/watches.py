"""The routes under `/watches`: a short form of a rule that wakes the agent at a threshold."""

from typing import Annotated

from msgspec import Meta, Struct, structs

from homeagent_edge.contracts.rules import Definition, Rule, Step, Trigger
from homeagent_edge.sdk import (
    HOUSEHOLD,
    ConflictError,
    Device,
    InvalidError,
    NotFoundError,
    Origin,
    Request,
    Response,
    Role,
    Sdk,
    new_id,
)

from .engine import Engine
from .readings import has_type_of
from .watch_alerts import CHANNEL

ROUTE = "/api/v1/watches"
MAX_WATCHES = 200


class Watch(Struct, frozen=True, forbid_unknown_fields=True):
    device: str
    property: str
    above: float | None = None
    below: float | None = None
    equals: bool | int | float | Annotated[str, Meta(max_length=100)] | None = None
    cooldown: Annotated[float, Meta(ge=10, le=31 * 86400)] = 900
    instruction: Annotated[str, Meta(max_length=1000)] = ""
    """What the agent should do. Without one it may only report."""
    id: str = ""


class WatchRoutes:
    def __init__(self, sdk: Sdk, engine: Engine) -> None:
        self._sdk, self._engine = sdk, engine
        sdk.routes.add("GET", ROUTE, self._list, role=Role.MEMBER)
        sdk.routes.add("POST", ROUTE, self._add, role=Role.MEMBER)
        sdk.routes.add("PUT", ROUTE + "/{id}", self._change, role=Role.MEMBER)
        sdk.routes.add("DELETE", ROUTE + "/{id}", self._remove, role=Role.MEMBER)

    async def _list(self, _request: Request) -> dict[str, list[Watch]]:
        """The watches, each of which tells the agent when a reading passes a test."""
        return {"watches": [_as_watch(rule) for rule in self._engine.all() if rule.cooldown]}

    async def _add(self, request: Request) -> Response:
        """Add a watch."""
        if len((await self._list(request))["watches"]) >= MAX_WATCHES:
            raise ConflictError(f"there can be at most {MAX_WATCHES} watches")
        return Response.json(await self._put(None, request), 201)

    async def _change(self, request: Request) -> object:
        """Change a watch."""
        return await self._put(self._find(request), request)

    async def _remove(self, request: Request) -> object:
        """Remove a watch."""
        rule = self._find(request)
        await self._engine.swap(rule.id, rule, None)
        await self._sdk.audit(request.origin(), f"removed {self._engine.runner.label(rule)}")
        return {"removed": rule.id}

    async def _put(self, before: Rule | None, request: Request) -> Watch:
        watch = request.json(Watch)
        _check(watch, device := self._sdk.devices.find(watch.device))
        tests = {"above": watch.above, "below": watch.below, "equals": watch.equals}
        when, *or_when = (
            structs.replace(Trigger(device.id, watch.property, hysteresis=0), **{name: limit})
            for name, limit in tests.items()
            if limit is not None
        )
        step = Step(prompt=watch.instruction, message="" if watch.instruction else "Sensor alert")
        definition = Definition(when, (step,), or_when=tuple(or_when))
        key, maker = before.id if before else new_id(), Origin(HOUSEHOLD, CHANNEL)
        rule = self._engine.dated(Rule(key, definition, maker, cooldown=watch.cooldown))
        await self._engine.swap(key, before, rule)
        await self._sdk.audit(request.origin(), f"made {self._engine.runner.label(rule)}")
        return _as_watch(rule)

    def _find(self, request: Request) -> Rule:
        if (rule := self._engine.rules.get(request.params["id"])) and rule.cooldown:
            return rule
        raise NotFoundError(f"there is no watch with the id {request.params['id'][:50]}")


def _as_watch(rule: Rule) -> Watch:
    when, prompt = rule.definition.when, rule.definition.then[0].prompt
    limits = when.above, (when, *rule.definition.or_when)[-1].below, when.equals
    return Watch(when.device, when.property, *limits, rule.cooldown, prompt, rule.id)


def _check(watch: Watch, device: Device) -> None:
    item = device.properties.get(watch.property)
    if item is None or not item.reported:
        having = ", ".join(name for name, one in device.properties.items() if one.reported)
        raise InvalidError(f"{device.name} reports {having or 'nothing'}, and not that")
    what = f"{item.name} of {device.name}"
    if (watch.equals is None) == (watch.above is None and watch.below is None):
        raise InvalidError("give above, below or both, or else equals")
    if watch.equals is None and item.type != "number":
        raise InvalidError(f"{what} is not a number: use equals")
    if watch.above is not None and watch.below is not None and watch.below > watch.above:
        raise InvalidError("below must not be more than above, or every value would count")
    fits = has_type_of(watch.equals, item)
    if watch.equals is not None and not (fits and watch.equals in (item.choices or [watch.equals])):
        raise InvalidError(f"{what} is never {watch.equals!r}")
