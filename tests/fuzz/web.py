"""The HTTP routes and the tools, from their own schemas and from what the hub has answered."""

import json
import re
from collections import defaultdict, deque
from urllib.parse import quote

import aiohttp
from yarl import URL

from tests.fuzz.dice import NUMBERS, TIMES, Dice, encoded, names
from tests.fuzz.rig import Target
from tests.support import eventually
from tests.support.hub import KEY
from tests.support.model_server import ModelServer
from tests.support.openapi import OPERATIONS, inlined

# These stop the hub or its server, or reach beyond it whatever their body says.
LEFT_OUT = re.compile(
    r"/restart|/downloads|/doctor|/appliance|/voice/prepare|/disable$|/profile|^POST .*/plugins$"
)
# Nor does random input choose a host, a port, a program or a file.
ADDRESSED = re.compile(r"/mcp/servers|/models/sources|/mqtt/test|/update|/drivers/serial|/settings")
HARMLESS_SETTINGS = re.compile(
    r"core\.(timezone|units)|plugin\.(agent|history|language|models|rules|zigbee2mqtt"
    r"|mqtt_discovery)\.\w+|plugin\.memory\.\w+_(days|tokens)|plugin\.voice\.(pause|language)"
)
MCP_METHODS = ("initialize", "ping", "tools/list", "tools/call", "tools/call")
KIN = {"device": "id", "devices": "id", "user": "id", "rule": "id", "message": "text", "q": "name"}


class Shapes:
    """Values that fit a JSON schema. Those that the hub has used under the same key come first."""

    def __init__(self, dice: Dice):
        self.dice = dice
        self.seen = defaultdict(lambda: deque(maxlen=40))

    def learn(self, value, key="", depth=6):
        if isinstance(value, list) and depth:
            for item in value[:30]:
                self.learn(item, key, depth - 1)
        elif isinstance(value, dict) and depth:
            for inner, item in list(value.items())[:30]:
                self.learn(item, inner, depth - 1)
        if value and key and value not in self.seen[key] and len(str(value)) < 500:
            self.seen[key].append(value)

    def make(self, schema, key="", depth=5):
        dice = self.dice
        if choices := schema.get("anyOf") or schema.get("oneOf"):
            return self.make(dice.choice(choices), key, depth)
        if "enum" in schema:
            return dice.choice(schema["enum"])
        kind = schema.get("type")
        kind = dice.choice(kind) if isinstance(kind, list) else kind
        wanted = {"string": str, "integer": int, "number": int | float, "object": dict}
        known = self.seen.get(key) or self.seen.get(KIN.get(key), ())
        known = [one for one in known if isinstance(one, wanted.get(kind, object))]
        plain = kind not in ("array", "boolean", "null") and "properties" not in schema
        if known and plain and dice.chance(0.75):
            return dice.choice(known)
        if kind == "object" and depth:
            return self._object(schema, depth)
        if kind == "array" and depth:
            item = schema.get("items") or {}
            return [self.make(item, key, depth - 1) for _ in range(dice.choice((0, 1, 1, 1, 2)))]
        return self._plain(kind, key)

    def _plain(self, kind, key):
        dice = self.dice
        if kind in ("integer", "number"):
            fitting = [n for n in NUMBERS if kind == "number" or isinstance(n, int)]
            return dice.choice(fitting) if dice.chance(0.5) else dice.randint(1, 30)
        if kind == "string":
            timely = key in ("start", "end", "at", "since", "until", "after", "before")
            if dice.chance(0.5):
                return dice.choice(TIMES if timely else dice.words)
            return dice.text()
        return {"boolean": dice.chance(0.5), "null": None}.get(kind, dice.value())

    def _object(self, schema, depth):
        dice, listed = self.dice, schema.get("properties")
        if listed is None:
            inner = schema.get("additionalProperties")
            keys = dice.some(lambda: dice.choice(("on", "brightness", "color", dice.text())), 2)
            return {k: self.make(inner if isinstance(inner, dict) else {}, k, 1) for k in keys}
        share = min(0.5, 2 / (len(listed) or 1))
        keys = [key for key in listed if key in schema.get("required", ()) or dice.chance(share)]
        return {key: self.make(listed[key], key, depth - 1) for key in keys}


class Routes(Target):
    quick, round = 250, 2000

    async def start(self):
        self.dice.words = names("homeagent_edge/skills/rules/*.py", "homeagent_edge/home/*.py")
        self.model = await self.stack.enter_async_context(ModelServer())
        hub = await self.start_hub(demo=True)
        self.session = await self.stack.enter_async_context(aiohttp.ClientSession())
        self.operations = [
            (method, path, inlined(about | {"responses": {}}))
            for (method, path), about in OPERATIONS.items()
            if not LEFT_OUT.search(f"{method} {path}")
        ]
        self.shapes, self.listed = Shapes(self.dice), defaultdict(list)
        self.settings = (await hub.api("GET", "/settings"))["settings"]
        self.tools = (await hub.api("GET", "/tools"))["tools"]
        self.tools = [tool for tool in self.tools if not tool["name"].startswith(("plugin", "plg"))]
        await eventually(lambda: hub.device("Greenhouse Sensor"))
        [board] = (await hub.api("GET", "/drivers/serial/devices"))["devices"]
        self.port = board["config"]["port"]
        for sentence in ("set a timer for 5 minutes", "add milk to the shopping list"):
            await hub.chat(sentence)
        for method, path, _ in self.operations:
            if method == "GET" and "{" not in path and path not in ("/api/v1/settings",):
                await self.feed((method, path, "", None))
        self.devices = [device["id"] for device in await hub.devices()]

    def make(self):
        dice = self.dice
        method, template, about = dice.choice(self.operations)
        while not ("requestBody" in about or "parameters" in about or dice.chance(0.3)):
            method, template, about = dice.choice(self.operations)
        path = re.sub(r"\{(\w+)\}", lambda found: self._part(template, found), template)
        asked = [one for one in about.get("parameters", ()) if one["in"] == "query"]
        query = {
            one["name"]: self._value(one["schema"], one["name"])
            for one in asked
            if one["required"] or dice.chance(0.5)
        }
        query = "&".join(f"{key}={quote(encoded(value))[:3000]}" for key, value in query.items())
        if "/tools/" in template and method == "POST":
            return self.tool_call()
        return method, path, query, None if method == "GET" else self._body(template, about)

    def tool_call(self):
        tool = self.dice.choice(self.tools)
        body = {"arguments": self._value(tool["parameters"])}
        return "POST", f"/api/v1/tools/{tool['name']}", "", encoded(body)

    def _value(self, schema, key=""):
        self.shapes.seen["device"].extend(self.dice.sample(self.devices, 2))
        value = self.shapes.make(schema, key)
        return self.dice.vary(value) if self.dice.chance(0.3) else value

    def _part(self, template, found):
        rows = self.listed[template[: found.start() - 1]]
        known = [row[key] for row in rows for key in (found[1], "id") if key in row]
        value = self.dice.choice(known) if known and self.dice.chance(0.8) else self.dice.text()
        return quote(encoded(value), safe="")[:3000]

    def _body(self, template, about):
        dice = self.dice
        schema = about.get("requestBody", {}).get("content", {}).get("application/json", {})
        schema, rows = schema.get("schema", {}), self.listed[template.partition("/{")[0]]
        body = self._value(schema)
        if template == "/mcp":
            tool = dice.choice(self.tools)
            params = {"name": tool["name"], "arguments": self._value(tool["parameters"])}
            call = {"jsonrpc": "2.0", "id": 1, "method": dice.choice(MCP_METHODS), "params": params}
            body = dice.vary(call)
        elif rows and "properties" in schema and dice.chance(0.5):
            row = dice.choice(rows)
            row = row.get("config", row)
            body = dice.vary({key: row[key] for key in schema["properties"] if key in row})
        if ADDRESSED.search(template):
            return encoded(self._at_home(template, body if isinstance(body, dict) else {}))
        return dice.damage(encoded(body)) if dice.chance(0.03) else encoded(body)

    def _at_home(self, template, body):
        if template.endswith("/settings"):
            key = self.dice.choice([*filter(HARMLESS_SETTINGS.fullmatch, self.settings)])
            return {"key": key, "value": self.dice.like(self.settings[key])}
        if "/serial" in template:
            return body | {"port": self.port}
        body = {key: body[key] for key in body if key not in ("command", "ca_file", "preset")}
        url = self.model.url.replace("http", "mqtt") if "/mqtt" in template else self.model.url
        return body | {"url": url + self.dice.choice(("", "", f"/{self.dice.text()}"))}

    async def feed(self, given):
        method, path, query, body = given
        url = URL(f"{self.hub.url}{path}?{query}", encoded=True)
        headers = {"Authorization": f"Bearer {KEY}", "Content-Type": "application/json"}
        asking = self.session.request(method, url, data=body, headers=headers)
        async with await self.hurried(asking) as response:
            endless = response.content_type == "text/event-stream"
            content = b"" if endless else await response.read()
        assert response.status != 500 or b"went wrong" in content, content  # that one is logged
        if response.content_type == "application/json" and content:
            reply = json.loads(content)
            assert response.status < 400 or reply.get("error"), reply
            if response.status < 300 and path not in ("/api/v1/tools", "/mcp"):
                self._learn(path, reply)
        return response.status < 400

    def _learn(self, path, reply):
        self.shapes.learn(reply)
        lists = [one for one in reply.values() if isinstance(one, list)] if reply else []
        if rows := [row for one in lists for row in one if isinstance(row, dict)]:
            self.listed[path] = rows[:40]

    async def check(self):
        """Whatever was stored still lets every plugin start, and every list be read."""
        self.hub.clock.advance(90_000)
        for restart in (False, True):
            if restart:
                await self.hub.restart()
            for method, path, _ in self.operations:
                if method == "GET" and "{" not in path:
                    await self.feed((method, path, "", None))
        plugins = (await self.hub.api("GET", "/v1/plugins"))["plugins"]
        assert [plugin for plugin in plugins if not plugin["enabled"]] == []


class Tools(Routes):
    """With the arguments that a model might make up."""

    quick = 100

    def make(self):
        return self.tool_call()


LIGHT = {"device": "Hall Light", "set": {"on": True, "brightness": 30}, "for_seconds": 120}
WARMTH = {"device": "Kitchen Sensor", "property": "temperature", "above": 20}
WHEN = [
    WARMTH | {"hysteresis": 1, "for_seconds": 5},
    {"device": "Hall Light", "property": "on", "equals": True, "delay_seconds": 5},
    {"device": "Hall Light", "property": "available", "equals": False},
    WARMTH | {"above": 25, "below": 5},
    {"at": "19:00", "days": ["mon"]},
    {"at": "sunset", "offset_minutes": -30},
    {"phrase": "good night"},
]
ONLY_IF = [WARMTH, {"after": "sunset", "before": "06:30"}, {"days": ["sat", "sun"]}]
THEN = [LIGHT, {"device": "TV", "toggle": True}, {"scene": "Evening"}, {"message": "a"}]
OF_RULES = "/(rules|timers|scenes|watches|lists|actions|approvals|devices)"
SPAN = {
    "device": "Kitchen Sensor",
    "property": "temperature",
    "start": "2020-01-01",
    "end": "2090-01-01",
}


class Rules(Routes):
    """Rules, timers, scenes and watches that are nearly right, which then get to run."""

    quick, round = 80, 400

    def make(self):
        dice = self.dice
        rule = {"name": "a", "when": dice.choice(WHEN), "then": dice.sample(THEN, 2)}
        rule |= {"only_if": dice.sample(ONLY_IF, 1), "or_when": dice.sample(WHEN, 1)}
        timer = dice.choice(({"seconds": 60}, {"at": "07:00"}, {"seconds": 5, "actions": [LIGHT]}))
        span = "&".join(f"{key}={quote(encoded(dice.vary(SPAN[key])))[:999]}" for key in SPAN)
        if dice.chance(0.15):
            path = dice.choice(("points", "summary", "last_change", "export.csv"))
            return "GET", f"/api/v1/history/{path}", span, None
        if dice.chance(0.3):
            return super().make()
        path, body = dice.choice(
            [
                *[("rules", rule)] * 4,
                ("timers", timer | {"name": "a"}),
                ("watches", WARMTH | {"cooldown": 10}),
                ("scenes", {"name": "Evening", "devices": ["Hall Light", "Bedroom Blind"]}),
            ]
        )
        return "POST", f"/api/v1/{path}", "", dice.payload(body)

    async def start(self):
        await super().start()
        self.dice.words = sorted({key for part in (*WHEN, *ONLY_IF, *THEN) for key in part})
        await self.hub.api("POST", "/scenes", {"name": "Evening", "devices": ["Hall Light"]})
        self.operations = [one for one in self.operations if re.search(OF_RULES, one[1])]

    async def feed(self, given):
        self.hub.clock.advance(self.dice.choice((0, 0, 0, 3, 600)))
        return await super().feed(given)
