"""Routes for rules."""

from functools import partial
from typing import Any

from homeagent_edge.contracts.kernel import AUTH, Approval
from homeagent_edge.contracts.rules import Definition, Rule
from homeagent_edge.sdk import NotFoundError, Request, Response, Role, Sdk, parse_value
from homeagent_edge.support.pacing import paced

from .editor import Editor
from .engine import Engine
from .views import Views

_SHOWN_ONLY = (
    "id",
    "sentence",
    "made_by",
    "problem",
    "next_run",
    "last_run",
    "runs",
    "waiting",
    "webhook_path",
    "reach",
)


def _fields(request: Request) -> dict[str, Any]:
    """A rule can be sent back just as it was fetched."""
    return {n: v for n, v in request.json(dict[str, Any]).items() if n not in _SHOWN_ONLY}


class RuleRoutes:
    def __init__(self, sdk: Sdk, engine: Engine, editor: Editor, views: Views) -> None:
        self._engine, self._editor, self._views = engine, editor, views
        self._auth = sdk.services.get(AUTH)
        add = partial(sdk.routes.add, role=Role.MEMBER)
        add("GET", "/api/v1/rules", self._list)
        add("POST", "/api/v1/rules", self._post)
        add("GET", "/api/v1/rules/{id}", self._get)
        add("PUT", "/api/v1/rules/{id}", self._put)
        add("DELETE", "/api/v1/rules/{id}", self._delete)
        add("POST", "/api/v1/rules/{id}/run", self._try)
        add("POST", "/api/v1/rules/{id}/webhook", self._renew)
        add("GET", "/api/v1/rules/parts", self._parts)

    async def _parts(self, request: Request) -> object:
        """The triggers, conditions and actions that rules can use."""
        people = [[user.id, user.name] for user in self._auth.users()]
        return self._engine.registry.forms() | {"people": people}

    async def _renew(self, request: Request) -> object:
        """Give a rule's webhook a new address."""
        rule = await self._editor.renew_webhook(self._rule(request), request.origin())
        return self._views.of(rule, request.actor)

    async def _list(self, request: Request) -> object:
        """The rules."""
        rules = paced(self._engine.visible_to(request.actor))
        return {"rules": [self._views.of(rule, request.actor) async for rule in rules]}

    async def _get(self, request: Request) -> object:
        """A rule and its recent runs."""
        rule = self._rule(request)
        runs = [self._views.of_run(run) for run in self._views.runs(rule)]
        return self._views.of(rule, request.actor) | {"runs": runs}

    async def _post(self, request: Request) -> object:
        """Save a rule."""
        definition = parse_value(_fields(request), Definition, "the rule")
        return self._answer(request, await self._editor.save(definition, request.origin()))

    async def _put(self, request: Request) -> object:
        """Change a rule."""
        rule, fields = self._rule(request), _fields(request)
        if {"when", "then"} <= fields.keys():
            definition = parse_value(fields, Definition, "the rule")
            return self._answer(
                request, await self._editor.save(definition, request.origin(), rule)
            )
        return self._answer(request, await self._editor.change(rule, fields, request.origin()))

    async def _delete(self, request: Request) -> object:
        """Delete a rule."""
        rule = self._rule(request)
        shown = self._views.of(rule, request.actor)
        await self._editor.delete(rule, request.origin())
        return shown

    async def _try(self, request: Request) -> object:
        """Run a rule now, as a trial."""
        run = await self._engine.run_for(self._rule(request), request.origin(), trial=True)
        return self._views.of_run(run)

    def _rule(self, request: Request) -> Rule:
        rule = self._engine.rules.get(request.params["id"])
        if not (rule and rule.shown_to(request.actor)):
            raise NotFoundError(f"there is no rule with the id {request.params['id'][:100]}")
        return rule

    def _answer(self, request: Request, result: Rule | Approval) -> object:
        if isinstance(result, Rule):
            return self._views.of(result, request.actor)
        return Response.json({"status": "awaiting_approval", "approval": result.id}, 202)
