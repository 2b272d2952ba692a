"""A model that sets the Study Lamp to the number of an omen, unless it is told to misbehave."""

import asyncio
import json
import re

from aiohttp import web

from tests.support.model_server import ModelServer, Raw, call, chunk, refusal

from .house import DECOY


def _call(arguments):
    function = {"name": "device_set", "arguments": arguments}
    return chunk(tool_calls=[{"index": 0, "id": "stray", "function": function}])


_STRAY = json.dumps({"device": DECOY, "on": True})


async def _for_ever():
    await asyncio.Event().wait()


def stalls(_random):
    return [Raw(_for_ever), Raw(_call(_STRAY), _for_ever), Raw(chunk(content="Hm"), _for_ever)]


def garbage(random):
    return [
        Raw(_call(_STRAY), drop=True),
        Raw(_call(_STRAY), chunk("length"), "[DONE]"),
        Raw(_call(_STRAY[:-3]), chunk("tool_calls"), "[DONE]"),
        Raw(_call(_STRAY), b"data: " + random.randbytes(300) + b"\n\n", drop=True),
        Raw(random.randbytes(20_000)),
        Raw(b"data: " + b"[" * 3_000_000),
        Raw({"choices": [{"delta": 7}, None]}, "[DONE]"),
        web.Response(text="<h1>Bad gateway</h1>", content_type="text/html"),
        refusal(500),
    ]


class Model(ModelServer):
    def __init__(self, random):
        super().__init__()
        self._random = random
        self.trouble, self.troubled = None, 0
        self.script(self._reply)

    async def _reply(self, asked):
        self.script(self._reply)
        for record in (self.requests, self.bodies, self.headers):
            record.clear()
        last = asked["messages"][-1]
        if self.trouble:
            self.troubled += 1
            return self._random.choice(self.trouble(self._random))
        omens = re.findall(r"omen (\d+)", str(last["content"])) if last["role"] == "user" else []
        if not omens:
            return "So it is written."
        return call("device_set", device="Study Lamp", brightness=int(omens[-1]))
