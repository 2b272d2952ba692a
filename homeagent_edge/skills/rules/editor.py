"""Saves, changes and deletes rules. Every way to do so, undo too, passes the same checks."""

import asyncio
import secrets
from collections.abc import Mapping
from functools import partial
from typing import Any

import msgspec
from msgspec import structs

from homeagent_edge.contracts.agent import AGENT
from homeagent_edge.contracts.home import HOME
from homeagent_edge.contracts.kernel import APPROVALS, Approval
from homeagent_edge.contracts.rules import HIDDEN, Definition, Rule, map_steps
from homeagent_edge.contracts.visibility import may_see
from homeagent_edge.sdk import (
    ConflictError,
    DeniedError,
    Origin,
    Reply,
    Role,
    Sdk,
    new_id,
    parse_value,
)
from homeagent_edge.text import names

from .engine import Engine
from .validation import Validator
from .views import Views


class Editor:
    def __init__(self, sdk: Sdk, engine: Engine, views: Views) -> None:
        self._sdk, self._engine, self._views = sdk, engine, views
        self._saving = asyncio.Lock()

    async def save(
        self, given: Definition, origin: Origin, before: Rule | None = None, key: str = ""
    ) -> Rule | Approval:
        """A new rule, or one in place of `before`. The same rule is never saved twice."""
        _require_control(origin)
        if before and before.cooldown:
            raise ConflictError("that rule is a watch: change it through /api/v1/watches")
        validator = Validator(self._engine, origin, before.definition if before else None)
        definition = validator.definition(_with_hidden_words(given, before, origin))
        if not before and (same := self._same_as(definition, origin)):
            self._sdk.services.get(HOME).on_undo(origin, None)
            return same
        opened = self._engine.guards.opened(definition)
        maker = structs.replace(origin, label="", chain=())
        rule = Rule(before.id if before else key or new_id(), definition, maker, opened)
        if any(trigger.webhook for trigger in definition.triggers):
            # Whoever knew the old address must not come to open a door that is new to it.
            kept = before and set(opened) <= set(before.may_open) and before.secret
            rule = structs.replace(rule, secret=kept or secrets.token_urlsafe(24))
        # A prompt is answered from what its maker may know, so only they may hear the answer.
        if before and _speaks(before.definition) and not any(s.prompt for s in definition.steps):
            rule = structs.replace(rule, listener=before.heard_by)
        borrowed = before and not may_see(origin.actor, before.audience) and _has_hidden(given)
        if borrowed and before and rule.audience != before.audience:
            raise DeniedError("that change would show someone else's reminder; remove that step")
        owner = origin.actor.signed_in and origin.actor.role is Role.OWNER
        if not opened or (owner and origin.via == "direct"):
            return await self._keep(before, rule, origin)

        async def approved(by: Origin) -> object:
            late = structs.replace(origin, conversation="")  # `withdraw` already undoes it
            saved = await self._keep(before, rule, late)
            await self._tell(
                origin, f"{by.actor.name} has approved it. {self._views.saved(saved, origin.actor)}"
            )
            return self._views.of(saved, by.actor) if saved.shown_to(by.actor) else {}

        def dropped(why: str) -> None:
            if why in ("declined", "expired"):
                reason = "it was declined" if why == "declined" else "no owner approved it in time"
                self._sdk.spawn(self._tell(origin, f"I have not saved that rule: {reason}."))

        summary = f"save the rule: {self._engine.wording.rule(rule.without_reminders().definition)}"
        approvals = self._sdk.services.get(APPROVALS)
        approval = approvals.request(origin, summary, approved, role=Role.OWNER, dropped=dropped)

        async def withdraw(by: Origin) -> str:
            if (now := self._engine.rules.get(rule.id)) and now.maker is maker:
                return await self._take_back(before, now, by)  # it has been approved meanwhile
            approvals.drop(approval.id, "replaced")
            return "I have withdrawn the request to save that rule."

        self._sdk.services.get(HOME).on_undo(origin, withdraw)
        return approval

    async def change(
        self, rule: Rule, fields: Mapping[str, Any], origin: Origin
    ) -> Rule | Approval:
        now = (rule.shown_to(origin.actor) or rule).definition
        merged = msgspec.to_builtins(now) | msgspec.to_builtins(dict(fields))
        definition = parse_value(merged, Definition, "the rule")
        same_work = structs.replace(definition, name=now.name, paused=now.paused) == now
        if not same_work or (rule.may_open and now.paused and not definition.paused):
            return await self.save(definition, origin, rule)
        # Pausing must work even when the rule's devices are gone, and needs nobody's leave.
        _require_control(origin)
        name, paused = names.tidy(definition.name), definition.paused
        definition = structs.replace(rule.definition, name=name, paused=paused)
        return await self._swap(rule, structs.replace(rule, definition=definition), origin)

    async def renew_webhook(self, rule: Rule, origin: Origin) -> Rule:
        _require_control(origin)
        if not rule.secret:
            raise ConflictError("that rule has no webhook")
        renewed = structs.replace(rule, secret=secrets.token_urlsafe(24))
        await self._engine.swap(rule.id, rule, renewed)
        await self._note(origin, f"gave {self._engine.runner.label(rule)} a new address")
        return renewed

    async def delete(self, rule: Rule, origin: Origin) -> None:
        _require_control(origin)
        await self._engine.swap(rule.id, rule, None)
        await self._note(origin, f"deleted {self._engine.runner.label(rule)}")
        self._offer_undo(rule, None, origin)

    def _same_as(self, definition: Definition, maker: Origin) -> Rule | None:
        """What speaks to its maker is another rule for each person and each room."""
        speaks = _speaks(definition)
        today = self._sdk.clock.local().date()

        def ahead(one: Definition) -> Definition:
            days = tuple(day for day in one.skip_dates if day >= today)
            return structs.replace(one, skip_dates=days) if one.skip_dates else one

        alike = (rule for rule in self._engine.all() if ahead(rule.definition) == definition)
        return next((r for r in alike if not speaks or r.heard_by.thread == maker.thread), None)

    async def _keep(self, before: Rule | None, rule: Rule, origin: Origin) -> Rule:
        async with self._saving:
            same = None if before else self._same_as(rule.definition, rule.maker)
            return same or await self._swap(before, rule, origin)

    async def _swap(self, before: Rule | None, rule: Rule, origin: Origin) -> Rule:
        name = rule.definition.name
        if not (before and structs.replace(before.definition, name=name) == rule.definition):
            rule = self._engine.dated(rule)  # a new name alone must not end its retries
        await self._engine.swap(rule.id, before, rule)
        verb = "changed" if before else "made"
        await self._note(origin, f"{verb} {self._engine.runner.label(rule)}")
        self._offer_undo(before, rule, origin)
        return rule

    def _offer_undo(self, before: Rule | None, after: Rule | None, origin: Origin) -> None:
        self._sdk.services.get(HOME).on_undo(origin, partial(self._take_back, before, after))

    async def _take_back(self, before: Rule | None, after: Rule | None, by: Origin) -> str:
        now = self._engine.rules.get(after.id) if after else None
        if after and (not now or now.definition != after.definition):
            return "That rule has been changed or deleted since, so I left it."
        if now and not before:
            await self.delete(now, by)
            return f"Removed the rule: {self._views.wording(now, by.actor)}."
        assert before
        if before.may_open:
            shown = (before.shown_to(by.actor) or before).definition
            return self._views.outcome(await self.save(shown, by, now, before.id), by.actor)
        _require_control(by)
        if now and after and before.secret and now.secret != after.secret:
            before = structs.replace(before, secret=now.secret)  # an ended address stays ended
        await self._swap(now, before, by)
        return f"The rule is back as it was: {self._views.line(before, by.actor)}."

    async def _note(self, origin: Origin, summary: str) -> None:
        await self._sdk.audit(origin, summary)

    async def _tell(self, origin: Origin, text: str) -> None:
        if origin.conversation:
            reply = Reply(text, origin.conversation, origin.id, "local", (), follow_up=True)
            await self._sdk.services.get(AGENT).deliver(reply, origin)


def _has_hidden(definition: Definition) -> bool:
    return any(step.message == HIDDEN for step in definition.steps)


def _with_hidden_words(given: Definition, before: Rule | None, origin: Origin) -> Definition:
    """Someone who edits another's rule sends back its reminders as they were shown."""
    if not before or may_see(origin.actor, before.audience):
        return given
    real = (step for step in before.definition.steps if step.is_reminder)
    then = map_steps(given.then, lambda step: next(real, step) if step.message == HIDDEN else step)
    return structs.replace(given, then=then)


def _speaks(definition: Definition) -> bool:
    return any((step.message and not step.channel) or step.prompt for step in definition.steps)


def _require_control(origin: Origin) -> None:
    if not origin.may_act:
        raise DeniedError("this request may not change devices, so it may not change rules")
