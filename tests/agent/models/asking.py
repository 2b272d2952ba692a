"""Using the `models` service of a running hub as the agent does."""

import asyncio

from homeagent_edge.contracts.models import MODELS, ChatMessage, Prompt, ToolOffer
from tests.support.model_server import KEY, MODEL

TOOLS = (
    ToolOffer("switch", "Switch.", {"type": "object", "properties": {"name": {"type": "string"}}}),
    ToolOffer("time", "The time.", {"type": "object"}),
)
HELLO = ChatMessage("user", "hello")


class Asker:
    """`recorded` and `deltas` are those of the latest request."""

    def __init__(self, hub):
        self.hub = hub

    async def __call__(self, *messages):
        self.recorded, self.deltas = [], []

        async def record(source, body):
            self.recorded.append((source, body))

        prompt = Prompt("Be brief.", messages or [HELLO], TOOLS)
        models = self.hub.sdk.services.get(MODELS)
        return await models.complete(prompt, record, lambda *delta: self.deltas.append(delta))

    def shown(self, kind="content"):
        """What a page that follows the deltas would hold."""
        text = ""
        for each, piece in self.deltas:
            text = "" if each == "reset" else text + piece * (each == kind)
        return text

    async def hurried(self, *messages):
        """Ask, with the clock running fast through the pauses between tries."""
        task = asyncio.ensure_future(self(*messages))
        for _ in range(40):
            if not (await asyncio.wait([task], timeout=0.02))[0]:
                self.hub.clock.advance(0.5)
        return await task


async def add(hub, server, name="main", **fields):
    source = {"url": server.url, "model": MODEL, "key": KEY} | fields
    return await hub.api("PUT", f"/models/sources/{name}", source)


async def sources(hub):
    return (await hub.api("GET", "/models/sources"))["sources"]


async def usage(hub):
    return await hub.api("GET", "/models/usage")


async def notices(hub):
    listed = (await hub.api("GET", "/status"))["notices"]
    return [notice["text"] for notice in listed if notice["plugin"] == "models"]


def answered(reply):
    """A history in which the reply's calls have been run."""
    results = (ChatMessage("tool", "ok", call_id=call.id) for call in reply.message.tool_calls)
    return HELLO, reply.message, *results


def made(reply):
    """Each call's name and arguments; None for one that may not run."""
    calls = reply.message.tool_calls
    return [(call.name, None if call.problem else call.arguments) for call in calls]


async def forever(*_):
    await asyncio.Event().wait()
