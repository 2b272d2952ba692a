"""A stand-in for Home Assistant's WebSocket API. `test_real.py` uses the real one."""

import asyncio
import contextlib
import json

from aiohttp import web

from tests.support import free_port

TOKEN = "token-of-home-assistant"
_STATES = {"turn_on": "on", "turn_off": "off", "lock": "locked", "unlock": "unlocked"}
_TIMES = {"created_at": 1798940000.123456, "modified_at": 1798940000.123456}


class HomeAssistant:
    """Obeys `turn_on` and its like, except for the entities in `silent` and `errors`."""

    def __init__(self, port=None):
        self.port = port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.env = {"HOMEAGENT_HA_URL": f"{self.url}/", "HOMEAGENT_HA_TOKEN": TOKEN}
        self.config = {"state": "RUNNING", "unit_system": {"temperature": "°C"}}
        self.states, self.entities, self.devices = {}, {}, {}
        self.areas, self.floors, self.labels = [], [], []
        self.calls, self.tokens, self.silent, self.errors = [], [], set(), {}
        self.responses = {}
        self._subscribers = {}
        self._outboxes = {}

    async def __aenter__(self):
        await self.start()
        return self

    async def __aexit__(self, *_):
        await self.stop()

    async def start(self):
        app = web.Application()
        app.router.add_get("/api/websocket", self._serve)
        self._runner = web.AppRunner(app, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self.port).start()

    async def stop(self):
        for socket in list(self._outboxes):
            await socket.close()
        if self._runner.sites:
            await self._runner.cleanup()

    def area(self, name, floor=None, aliases=()):
        self.areas.append({"area_id": name, "name": name, "floor_id": floor, "aliases": aliases})
        self.floors += [{"floor_id": floor, "name": floor}] if floor else []
        self.tell("area_registry_updated", {})

    def device(self, name, area=None, **row):
        self.devices[name] = (
            {"id": name.replace(" ", "-"), "name": name, "area_id": area} | _TIMES | row
        )
        self.tell("device_registry_updated", {})

    def add(self, entity_id, /, state, device=None, *, row=None, **attributes):
        """Its name is made from its id, unless `friendly_name` is given."""
        name = entity_id.partition(".")[2].replace("_", " ").title()
        self.states[entity_id] = {"s": state, "a": {"friendly_name": name} | attributes}
        self.states[entity_id] |= {"c": "01KE0000000000000000000000", "lc": 1798940000.123456}
        own = {"id": entity_id.replace(".", "-"), "entity_id": entity_id, "platform": "test"}
        own |= {"device_id": device and self.devices[device]["id"], "aliases": [None]}
        self.entities[entity_id] = own | _TIMES | (row or {})
        self.tell("states", {"a": {entity_id: self.states[entity_id]}})

    def remove(self, entity_id):
        del self.states[entity_id], self.entities[entity_id]
        self.tell("states", {"r": [entity_id]})

    def edit(self, entity_id, **row):
        self.entities[entity_id] |= row
        self.tell("entity_registry_updated", {})

    def set(self, entity_id, state=None, **attributes):
        """Like the real one, it tells only of what differs."""
        known = self.states[entity_id]
        added = {"s": state} if state not in (None, known["s"]) else {}
        if changed := {k: v for k, v in attributes.items() if known["a"].get(k) != v}:
            added["a"] = changed
        known["s"], known["a"] = state or known["s"], known["a"] | attributes
        if added:
            self.tell("states", {"c": {entity_id: {"+": added}}})

    def tell(self, topic, event):
        for socket, number in self._subscribers.get(topic, ()):
            if socket in self._outboxes:
                self._send(socket, {"id": number, "type": "event", "event": event})

    def _send(self, socket, message):
        self._outboxes[socket].put_nowait(json.dumps(message))

    async def _write(self, socket, outbox):
        with contextlib.suppress(ConnectionError):
            while True:
                await socket.send_str(await outbox.get())

    async def _serve(self, request):
        await (socket := web.WebSocketResponse()).prepare(request)
        await socket.send_json({"type": "auth_required"})
        self.tokens.append((await socket.receive_json())["access_token"])
        if self.tokens[-1] != TOKEN:
            await socket.send_json({"type": "auth_invalid", "message": "Invalid access token"})
            return socket
        await socket.send_json({"type": "auth_ok", "ha_version": "2026.12.2"})
        self._outboxes[socket] = asyncio.Queue()
        writing = asyncio.create_task(self._write(socket, self._outboxes[socket]))
        try:
            async for message in socket:
                asked = message.json()
                self._send(
                    socket, {"id": asked["id"], "type": "result"} | self._answer(socket, asked)
                )
                if asked["type"] == "subscribe_entities":
                    self._send(
                        socket, {"id": asked["id"], "type": "event", "event": {"a": self.states}}
                    )
        finally:
            writing.cancel()
            del self._outboxes[socket]
        return socket

    def _answer(self, socket, asked):
        kind = asked["type"]
        if kind == "call_service":
            return self._call(asked["target"]["entity_id"], asked["service"], asked["service_data"])
        if kind.startswith("subscribe_"):
            topic = asked.get("event_type", "states")
            self._subscribers.setdefault(topic, []).append((socket, asked["id"]))
        results = {
            "get_config": self.config,
            "config/device_registry/list": list(self.devices.values()),
            "config/area_registry/list": self.areas,
            "config/floor_registry/list": self.floors,
            "config/label_registry/list": self.labels,
            "config/entity_registry/get_entries": {
                one: self.entities.get(one) for one in asked.get("entity_ids", ())
            },
        }
        return {"success": True, "result": results.get(kind)}

    def _call(self, entity_id, service, data):
        self.calls.append((entity_id, service, data))
        if entity_id in self.errors:
            error = {"code": "home_assistant_error", "message": self.errors[entity_id]}
            return {"success": False, "error": error}
        if entity_id not in self.silent and service in _STATES:
            level = (
                {"brightness": round(data["brightness_pct"] * 2.55)}
                if "brightness_pct" in data
                else {}
            )
            self.set(entity_id, _STATES[service], **level)
        return {"success": True, "result": {"response": self.responses.get(service)}}
