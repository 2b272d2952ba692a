"""Reading a rule back before it is saved. Nothing here changes anything."""

from typing import Annotated

from msgspec import Meta, Struct

from homeagent_edge.contracts.language import LANGUAGE, Plan
from homeagent_edge.contracts.rules import Definition
from homeagent_edge.sdk import InvalidError, Request, Role, Sdk, UnavailableError, parse_value
from homeagent_edge.text.words import sentence

from .engine import Engine
from .validation import Validator


class Asked(Struct, forbid_unknown_fields=True):
    sentence: Annotated[str, Meta(max_length=1000)] = ""
    rule: Definition | None = None


class Drafts:
    def __init__(self, sdk: Sdk, engine: Engine) -> None:
        self._sdk, self._engine = sdk, engine
        sdk.routes.add("POST", "/api/v1/rules/draft", self._draft, role=Role.MEMBER)

    async def _draft(self, request: Request) -> object:
        """Turn a sentence into a rule, or a rule into words, without saving it."""
        asked, origin = request.json(Asked), request.origin()
        if bool(asked.sentence.strip()) == (asked.rule is not None):
            raise InvalidError("give either a sentence or a rule")
        given, say = ([asked.rule], "") if asked.rule else await self._read(asked.sentence, request)
        validator = Validator(self._engine, origin)
        drafts = [
            {"rule": rule, "sentence": sentence(self._engine.wording.rule(rule))}
            for rule in map(validator.definition, given)
        ]
        return {"drafts": drafts, "say": say}

    async def _read(self, text: str, request: Request) -> tuple[list[Definition], str]:
        """All of the sentence must be rules: half of what was meant is never offered."""
        if not (language := self._sdk.services.find(LANGUAGE)):
            raise UnavailableError("the language plugin is off, so sentences cannot be read")
        plan = await language.understand(text, request.origin())
        asked = [call.arguments for call in plan.calls] if isinstance(plan, Plan) else ()
        if any(one.get("once") and "at" in one.get("when", ()) for one in asked):
            # Whoever writes a rule means "at sunset" for every day, unless they name one.
            plan = await language.understand(f"from now on {text}", request.origin())
        calls = plan.calls if isinstance(plan, Plan) else ()
        if any(call.name != "rule_save" for call in calls):
            return [], "That asks for something to be done now or just once."
        return [parse_value(call.arguments, Definition, "the rule") for call in calls], plan.say
