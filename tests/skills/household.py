"""A small home with sensors, and ways to make things happen in it."""

from datetime import datetime
from zoneinfo import ZoneInfo

from homeagent_edge.contracts.agent import AGENT
from homeagent_edge.contracts.home import HOME
from homeagent_edge.sdk import HOUSEHOLD, InputChannel, Kind, Origin, Property, ToolCall
from homeagent_edge.sdk.testing import fake_device
from tests.support import eventually
from tests.support.clock import SlowClock
from tests.support.homes import SMALL_HOME
from tests.support.hub import RunningHub, plugin

ON, OFF = {"on": True}, {"on": False}
ZONE = ZoneInfo("Europe/Berlin")
DEVICES = [
    *SMALL_HOME,
    fake_device("Back Door", Kind.SENSOR, "Kitchen", Property("open", "boolean")),
    fake_device("Hall Motion", Kind.SENSOR, "Hall", Property("occupancy", "boolean")),
    fake_device("Smoke Alarm", Kind.SENSOR, "Hall", Property("smoke", "boolean")),
    fake_device("Button", Kind.BUTTON, "Hall"),
]
DOOR_OPENS = {"device": "Back Door", "property": "open", "equals": True}


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=ZONE).timestamp()


def step(device, changes, **more):
    return {"device": device, "set": changes, **more}


class Household(RunningHub):
    """It has a speaker in each room: `heard` is what they said unasked, with the room."""

    def __init__(self, data_dir, start="2026-06-10T12:00", **options):
        self.heard = []

        async def deliver(reply, origin):
            self.heard.append((origin.area, reply.response))

        async def speakers(sdk):
            sdk.channels.add_input(InputChannel("speaker", deliver))

        options.setdefault("devices", DEVICES)
        extra = [plugin("speakers", speakers)]
        super().__init__(data_dir, clock=SlowClock(at(start)), plugins=extra, **options)

    @property
    def sent(self):
        return self.driver.sent

    async def ask(self, tool, /, room="Kitchen", actor=HOUSEHOLD, **arguments):
        """Call a tool as a spoken sentence would, and return what the hub answers."""
        origin = Origin(actor, "speaker", "local", conversation=room or "nowhere", area=room)
        home = self.sdk.services.get(HOME)
        with home.collect(origin.id) as actions:
            done = await self.sdk.services.get(AGENT).call(ToolCall(tool, arguments), origin)
        text = done.result if isinstance(done.result, str) else ""
        return f"{home.describe(list(actions.values()))} {text}".strip()

    async def rule(self, when, *then, **more):
        return await self.api("POST", "/rules", {"when": when, "then": then, **more})

    async def rules(self):
        return (await self.api("GET", "/rules"))["rules"]

    async def runs(self, rule):
        return (await self.api("GET", f"/rules/{rule['id']}"))["runs"]

    async def timers(self):
        return (await self.api("GET", "/timers"))["timers"]

    async def notices(self):
        return str((await self.api("GET", "/status"))["notices"])

    async def approve(self, approve=True, **options):
        [approval] = (await self.api("GET", "/approvals"))["approvals"]
        body = {"approve": approve}
        return await self.request("POST", f"/approvals/{approval['id']}", body, **options)

    async def report(self, key, *, live=True, **state):
        self.driver.link.report(key, state, live=live)
        await self.settle()

    async def wait_until(self, text, stride=None):
        await self.wait(at(text) - self.clock.time(), stride)

    async def set_clock(self, text):
        self.clock.jump(at(text) - self.clock.time())
        await self.wait(31)

    async def power_cut(self, until):
        await self.stop()
        self.clock.jump(at(until) - self.clock.time())
        await self.start()
        await self.wait(5, 1)

    async def hears(self, words):
        await eventually(lambda: any(words in text for _, text in self.heard))
