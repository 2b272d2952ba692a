"""What an installed plugin says, and what it leaves in its shared memory."""

import asyncio
import inspect
import json
import os
import struct

from homeagent_edge.host.original.shared_memory import SIZE
from homeagent_edge.host.session import HANDLERS
from homeagent_edge.sdk import Stage
from homeagent_plugin.api import CALLS
from tests.fuzz.dice import EDGES, encoded, names
from tests.fuzz.rig import Target
from tests.support.homes import SMALL_HOME
from tests.support.installed import write_plugin
from tests.support.model_server import ModelServer, call

# A real child in its sandbox. Through two pipes in its own folder it tells the fuzzer what it
# hears, and is told what to write to its region and what to say.
RELAY = """
    #!/usr/bin/env python3
    import json, os, sys, threading
    os.chdir(os.environ["HOME"])

    def obey():
        for order in open("orders"):
            pokes, text = json.loads(order)
            for offset, data in pokes:
                os.pwrite(3, bytes.fromhex(data), offset)
            print(text, flush=True)

    threading.Thread(target=obey, daemon=True).start()
    with open("heard", "wb") as heard:
        for line in sys.stdin.buffer:
            heard.write(line)
            heard.flush()
"""
# Random input does not choose a host, or another plugin's settings, or end the conversation.
LEFT_OUT = ("http.", "settings.setCore", "settings.setPlugin", "plugin.reloadOne")
ROWS = [row for row in CALLS if row.method and not row.method.startswith(LEFT_OUT)]
PERMISSIONS = sorted({row.permission for row in ROWS} - {""})

SCHEMA = {"type": "object", "properties": {"a": {"type": "string", "enum": ["b"]}}, "required": []}
BLOCKS = [{"type": "text", "text": "a"}]
BLOCKS += [{"type": "image_url", "image_url": {"url": "data:image/png;base64,YQ=="}}]
MEDIA = [{"mime": "image/png", "data": "YQ==", "name": "a.png"}]
PROPERTY = {"name": "on", "type": "boolean", "settable": True}
LEVEL = {"name": "level", "type": "number", "settable": True, "minimum": 0, "maximum": 9}
ITEM = {"id": "a", "title": "A", "content": {"a": 1}, "actions": [{"id": "a", "label": "A"}]}
GOOD = {
    "def": [
        {"description": "A", "parameters": SCHEMA, "read_only": True, "role": "guest"},
        {"key": "a", "type": "int", "default": 1, "min": 0, "max": 5, "options": [1]},
        {"key": "b", "type": "select", "default": "a", "options": ["a"], "secret": False},
    ],
    "stage": [stage.value for stage in Stage],
    "point": [stage.value for stage in Stage],
    "scope": ["global", "own_tools"],
    "matcher": ["*", "device_*"],
    "blocks": [BLOCKS],
    "media": [MEDIA],
    "attachments": [MEDIA],
    "types": ["*", ["device_state"]],
    "schedule": ["*/5 1-3 * jan mon", "@every 10m", "0 0 30 2 *"],
    "device": ["Heater"],
    "changes": [{"on": True}],
    "state": [{"on": True, "level": 3}],
    "devices": [[{"key": "a", "name": "A", "kind": "switch", "properties": [PROPERTY, LEVEL]}]],
    "triples": [[{"subject": "a", "relation": "likes", "object": "b", "confidence": 1}]],
    "criteria": [{"subject": "a"}, {"subject_contains": "a"}],
    "mode": ["soft", "hard"],
    "doc": [{"id": "a", "title": "A", "content": "a b"}],
    "event": [{"role": "user", "content": "a", "timestamp": 1.7e9, "channel": "a"}],
    "kind": ["model", "context", "memory", "image"],
    "widget": [ITEM | {"priority": 1}],
    "overlay": [ITEM],
    "theme": [{"id": "a", "colors": {"a": "#fff"}}],
    "pack": [{"id": "a", "strings": {"a": "b"}}],
    "value": ["a", 1, {"a": [1]}],
    "payload": [{"a": 1}],
    "arguments": [{}],
    "query": ["a", ["a"], {"keywords": ["a"]}],
    "name": ["a", "b", "device_find"],
    "text": ["turn on the heater", "tell me a story"],
    "enabled": [True],
    "has_cleaner": [False, True],
    **{name: [1, 2] for name in ("callback", "caps", "depth", "top_k")},
}
MADE = [{"id": "call_1", "name": "device_find", "arguments": {"query": "a"}}]
CONTEXT = {"raw_message": "a", "llm_text": "b", "final_text": "c", "no_memory": False}
CONTEXT |= {"context_msgs": [{"role": "user", "content": "a"}], "tool_calls": MADE}
CONTEXT |= {"tool_results": [{"result": 1}]}
RESULTS = ["a", ["a"], {"content": "a", "tool_calls": MADE}, {"status": "ok"}]
STAGE_TABLE, STAGE_DATA = 64 + 64, 64 + 216


class Frames(Target):
    """Every call of the SDK, and every kind of answer to the hub's own calls."""

    quick, round = 150, 400
    inline = True

    async def start(self):
        self.dice.words = names(
            "homeagent_edge/host/rpc/*.py",
            "homeagent_edge/host/original/*.py",
            "homeagent_edge/host/plugin_settings.py",
        )
        self.answer, self.pokes, self.replies = {}, [], asyncio.Queue()
        self.model = await self.stack.enter_async_context(ModelServer())
        hub = await self.start_hub(devices=SMALL_HOME, env=self.model.env)
        write_plugin(hub.data_dir, "raw", {"plugin.bin": RELAY}, permissions=[])
        (own := hub.data_dir / "plugin_data/raw").mkdir(parents=True)
        loop, reader = asyncio.get_running_loop(), asyncio.StreamReader(1 << 24)
        protocol = asyncio.StreamReaderProtocol(reader)
        heard, _ = await loop.connect_read_pipe(lambda: protocol, self._pipe(own / "heard", "rb"))
        self.orders, _ = await loop.connect_write_pipe(
            asyncio.Protocol, self._pipe(own / "orders", "wb")
        )
        for close in (
            heard.close,
            self.orders.close,
            asyncio.create_task(self._play(reader)).cancel,
        ):
            self.stack.callback(close)
        self.stack.push_async_callback(hub.stop)
        await hub.api("POST", "/plugins/reload")
        await hub.api("POST", "/plugins/raw/permissions", {"grant": PERMISSIONS})

    def _pipe(self, path, mode):
        """Held open at both ends, so that it outlasts a restart of the child."""
        os.mkfifo(path)
        self.stack.callback(os.close, os.open(path, os.O_RDWR))
        return path.open(mode)

    async def _play(self, reader):
        while message := json.loads(await reader.readline()):
            if not (method := message.get("method")):
                self.replies.put_nowait(message)
            elif method == "handshake" or method.startswith("plugin."):
                self._say({"id": message["id"], "result": {"protocol": 2, "inline": self.inline}})
            else:
                again = {"id": message["id"], "error": "again"}  # if the first is no message
                self._say({"id": message["id"], "result": self.answer}, again)

    def _say(self, *messages):
        pokes = [(offset, data[: SIZE - offset].hex()) for offset, data in self.pokes]
        self.orders.write(encoded([pokes, "\n".join(map(json.dumps, messages))]) + b"\n")

    def _call(self):
        dice = self.dice
        row = dice.choice(ROWS)
        taken = list(inspect.signature(HANDLERS[row.method]).parameters)[1:]
        taken = [name.rstrip("_") for name in taken]
        known = [name for name in taken if name in GOOD or name in row.params]
        params = {name: dice.choice(GOOD.get(name, ("a",))) for name in known}
        return row.method, dice.vary(params)

    def make(self):
        dice = self.dice
        keys = dice.sample(sorted(CONTEXT), 2)
        answer = {"result": dice.choice(RESULTS), "context": {key: CONTEXT[key] for key in keys}}
        return *self._call(), dice.vary(answer), [], dice.random()

    async def ask(self, method, params):
        """None if the line was no message."""
        self._say(
            {"id": 7, "method": method, "params": params}, {"id": 8, "method": "session.info"}
        )
        replies = {}
        try:
            json.dumps(params, allow_nan=False, ensure_ascii=False).encode()
            wanted = {7, 8}
        except ValueError:
            wanted = {8}
        while wanted - replies.keys():
            reply = await self.replies.get()
            replies[reply["id"]] = reply
        return replies.get(7)

    async def feed(self, given):
        method, params, self.answer, self.pokes, roll = given
        reply = await self.ask(method, params)
        if roll < 0.1:
            self.model.script(call("a", a="b"))
            await self._use("POST", "/chat", {"message": "tell me a story"})
        elif roll < 0.2:
            name = self.dice.choice(("a", "b", "output_send__a"))
            await self._use("POST", f"/tools/{name}", {"arguments": {"a": "b", "payload": "a"}})
        elif roll < 0.25:
            await self._use("GET", self.dice.choice(("/settings", "/plugins/ui", "/devices")))
            self.hub.clock.advance(10)
        return bool(reply and "error" not in reply)

    async def _use(self, *request):
        await self.hub.request(*request)  # a fault in the hub is logged; one in the plugin is a 500

    async def check(self):
        self.answer, self.pokes = {}, []
        assert (await self.ask("session.info", {}))["result"]["plugin"] == "raw"
        for path in ("/settings", "/plugins/ui", "/devices", "/tools", "/memory/export", "/memory"):
            await self.hub.api("GET", path)
        await self.hub.api("POST", "/plugins/raw/disable")
        assert (await self.hub.set("Heater", on=True))["status"] == "confirmed"


class SharedMemory(Frames):
    """The same, with parameters, results and edits passed by reference."""

    quick = 60
    inline = False

    def make(self):
        dice = self.dice
        method, params, answer, _, roll = super().make()
        pokes = []
        if dice.chance(0.25):
            method = dice.choice(("arena.alloc", "arena.free", "stage.register"))
            params = {"size": dice.choice(EDGES), "ref": self._reference(b"", pokes)}
            params = dice.vary(params | {"stage": dice.choice(GOOD["stage"])})
        for message in (params, answer):
            if isinstance(message, dict) and message and dice.chance(0.5):
                key = dice.choice(sorted(message))
                data = dice.payload(json.dumps(message.pop(key)))
                message[f"{key}_ref"] = self._reference(data, pokes)
        for _ in range(dice.randint(0, 2)):
            at, data = 100_000 + 30_000 * len(pokes), dice.payload(dice.choice([*CONTEXT.values()]))
            entry = struct.pack("<II", at, len(data))
            entry = dice.damage(entry) if dice.chance(0.2) else entry
            pokes += [(STAGE_DATA + at, data), (STAGE_TABLE + 8 * dice.randrange(19), entry)]
        return method, params, answer, pokes, roll / 2

    def _reference(self, data, pokes):
        pokes.append((at := SIZE - 300_000 * (len(pokes) + 1), data))
        reference = {"offset": at, "length": len(data), "flags": 2}
        return self.dice.vary(reference) if self.dice.chance(0.3) else reference
