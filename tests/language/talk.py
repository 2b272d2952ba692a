"""A real hub with fake devices, and a way to talk to it."""

import json

from homeagent_edge.contracts.agent import AGENT
from homeagent_edge.contracts.home import HOME
from homeagent_edge.contracts.language import LANGUAGE, Plan
from homeagent_edge.language.pipeline import Pipeline
from homeagent_edge.sdk import HOUSEHOLD, Message, Origin, new_id


class Talk:
    def __init__(self, hub, rows):
        self.hub, self.rows = hub, rows
        self.language = hub.sdk.services.get(LANGUAGE)
        self.link = hub.driver.link
        self.keys = {info.name: info.key for info, _ in rows}
        self.names = {self.link.device_id(info.key): info.name for info, _ in rows}
        self.reset()

    @classmethod
    async def start(cls, start_hub, rows, floors=None, **options):
        hub = await start_hub(devices=[info for info, _ in rows], **options)
        for floor, rooms in (floors or {}).items():
            for room in rooms:
                await hub.api("PUT", f"/areas/{room}", {"floor": floor})
        return cls(hub, rows)

    @property
    def registry(self):
        return Pipeline(self.hub.sdk.services.get(AGENT).skills()).registry

    def reset(self, **overrides):
        """Every device as it started, but for these values wherever a device has them."""
        for info, state in self.rows:
            self.link.report(info.key, {k: overrides.get(k, v) for k, v in state.items()})

    def report(self, name, **state):
        self.link.report(self.keys[name], state)

    async def edit(self, name, /, **fields):
        await self.hub.api("PATCH", await self.hub.path(name), fields)

    async def read(self, *sentences, area="Living Room"):
        """What the last sentence of a new conversation comes to. Nothing is carried out."""
        origin = Origin(HOUSEHOLD, "test", conversation=new_id(), area=area)
        for sentence in sentences:
            result = await self.language.understand(sentence, origin)
            self.language.accept(result if isinstance(result, Plan) else Plan(), origin)
        return result

    def moves(self, result):
        """What each device would be told at once, by name."""
        moves = {}
        for call in getattr(result, "calls", ()):
            arguments = dict(call.arguments)
            if call.name == "device_set":
                moves[self.names[arguments.pop("device")]] = arguments
            elif call.name == "timer_set" and not arguments.keys() & {"seconds", "at"}:
                moves |= {self.names[a["device"]]: a["set"] for a in arguments["actions"]}
            elif call.name in ("device_undo", "rule_run", "scene_activate"):
                moves["another tool"] = arguments
        return moves

    async def calls(self, *sentences, area="Living Room"):
        """Each tool with its arguments, in which devices go by name."""
        text = json.dumps(
            [
                (c.name, c.arguments)
                for c in getattr(await self.read(*sentences, area=area), "calls", ())
            ]
        )
        for id_, name in self.names.items():
            text = text.replace(json.dumps(id_), json.dumps(name))
        return [tuple(call) for call in json.loads(text)]

    async def chat(self, *sentences, area="Living Room"):
        """Really say these in a new conversation, and give the last reply."""
        conversation = new_id()
        for sentence in sentences:
            reply = await self.hub.chat(sentence, conversation=conversation, area=area)
        return reply["response"]

    def state(self, name):
        known = self.link.device_id(self.keys[name]) if name in self.keys else name
        return self.hub.sdk.services.get(HOME).find(known).state

    async def acts(self, *sentences, area="Living Room"):
        """Really say these, with no HTTP. What the last one asked of each device, for now."""
        conversation = new_id()
        for sentence in sentences:
            message = Message(sentence, "test", HOUSEHOLD, conversation, area)
            reply = await self.hub.sdk.input.ask(message)
        return {self.names[a.device]: a.set for a in reply.actions if a.status != "scheduled"}

    async def does(self, *sentences, area="Living Room"):
        return self.moves(await self.read(*sentences, area=area))

    async def says(self, *sentences, area="Living Room"):
        """The reply to a sentence that must move nothing."""
        result = await self.read(*sentences, area=area)
        assert not self.moves(result)
        return result.say

    async def check(self, table):
        """Keys are sentences, with `|` between the turns of one conversation."""
        same({text: await self.does(*text.split("|")) for text in table}, table)


def same(found, table):
    wrong = [f"{text}: {found[text]}" for text in table if found[text] != table[text]]
    assert not wrong, "\n".join(wrong)


def each(*names, **values):
    return dict.fromkeys(names, values)
