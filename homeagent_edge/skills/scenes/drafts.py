"""Reading a sentence as a scene's commands. Nothing here changes anything."""

from typing import Annotated

from msgspec import Meta, Struct

from homeagent_edge.contracts.language import LANGUAGE, Plan
from homeagent_edge.contracts.timers import Command
from homeagent_edge.sdk import Request, Sdk, UnavailableError


class SceneSentence(Struct, forbid_unknown_fields=True):
    sentence: Annotated[str, Meta(min_length=1, max_length=1000)]


async def draft(sdk: Sdk, request: Request) -> object:
    """Read a sentence as a scene, without saving it."""
    # All of the sentence must set devices: half of what was meant is never offered.
    text = request.json(SceneSentence).sentence
    if not (language := sdk.services.find(LANGUAGE)):
        raise UnavailableError("the language plugin is off, so sentences cannot be read")
    plan = await language.understand(text, request.origin())
    calls = plan.calls if isinstance(plan, Plan) else ()
    if any(call.name != "device_set" for call in calls):
        return {"commands": [], "say": "A scene only sets devices, all at once."}
    commands = []
    for call in calls:
        changes = dict(call.arguments)
        commands.append(Command(str(changes.pop("device")), changes))
    return {"commands": commands, "say": plan.say}
