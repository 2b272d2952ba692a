"""What a sentence does to a running hub: to its devices, and to what its API says is stored."""

import json
from datetime import datetime
from urllib.parse import quote

from homeagent_edge.sdk import new_id
from tests.support.hub import KEY

STORES = ("timers", "rules", "lists", "scenes", "facts")
RULE_FIELDS = ("when", "or_when", "only_if", "then", "name", "once", "paused", "skip_dates")


class Observer:
    """Keeps one HTTP connection, since the corpus makes thousands of requests."""

    def __init__(self, talk, session):
        self.talk, self.hub, self._session = talk, talk.hub, session
        self._stored, self._fading = None, []

    async def api(self, method, path, body=None):
        url, headers = f"{self.hub.url}/api/v1{path}", {"Authorization": f"Bearer {KEY}"}
        async with self._session.request(method, url, json=body, headers=headers) as response:
            assert response.ok, f"{method} {path}: {await response.text()}"
            return await response.json()

    async def say(self, *turns, room="Living Room"):
        """The outcome of the last turn of a new conversation, and the stores that it changed."""
        chat = {"conversation": new_id(), "area": room}
        for turn in turns[:-1]:
            await self.api("POST", "/chat", chat | {"message": turn})
        if turns[:-1] or self._stored is None:
            self._stored = await self._read()
        before, sent = self._stored, len(self.hub.driver.sent)
        reply = await self.api("POST", "/chat", chat | {"message": turns[-1]})
        self._fading += [a["device"] for a in reply["actions"] if "transition" in a["set"]]
        self._stored = after = await self._read()
        outcome = self._shown(after) | {
            "told": self._told(self.hub.driver.sent[sent:], reply["actions"]),
            "held": {a["name"]: a["set"] for a in reply["actions"] if a.get("approval")},
            "reply": reply["response"],
            "model": reply["route"] == "none",
        }
        return outcome, [store for store in STORES if before[store] != after[store]]

    async def clear(self):
        """Delete all that is stored, end fades, and withdraw what waits for approval."""
        while self._fading:
            await self.api("POST", f"/devices/{quote(self._fading.pop())}/set", {"on": False})
        stored = self._stored or await self._read()
        paths = [f"/{s}/{one['id']}" for s in ("timers", "rules") for one in stored[s]]
        paths += [f"/scenes/{quote(scene['name'])}" for scene in stored["scenes"]]
        paths += [f"/lists/{quote(one['name'])}" for one in stored["lists"] if one["items"]]
        paths += [f"/memory/facts/{fact['id']}" for fact in stored["facts"]]
        for path in paths:
            await self.api("DELETE", path)
        for approval in (await self.api("GET", "/approvals"))["approvals"]:
            await self.api("POST", f"/approvals/{approval['id']}", {"approve": False})
        self._stored = None if paths else stored

    async def _read(self):
        stored = {store: (await self.api("GET", f"/{store}"))[store] for store in STORES[:-1]}
        stored["facts"] = (await self.api("GET", "/memory"))["relations"]
        for timer in stored["timers"]:  # these move with the clock
            timer["due"] = timer["due"] and round(timer["due"])
            del timer["seconds_left"]
        stored["rules"] = [_some(rule, "id", *RULE_FIELDS) for rule in stored["rules"]]
        return stored

    def _told(self, sent, actions):
        names, told = {key: name for name, key in self.talk.keys.items()}, {}
        for key, changes in sent:
            told.setdefault(names[key], {}).update(changes)
        # The hub makes a fade in steps, of which a driver has seen at most the first.
        fades = (a for a in actions if "transition" in a["set"] and a["status"] != "failed")
        # Modes and people have drivers of the hub's own.
        own = (
            a for a in actions if a["device"] not in self.talk.names and a["status"] == "confirmed"
        )
        return told | {action["name"]: action["set"] for action in (*fades, *own)}

    def _shown(self, stored):
        """Without ids and defaults, and with devices by name."""
        text = json.dumps(stored)
        for id_, name in self.talk.names.items():
            text = text.replace(json.dumps(id_), json.dumps(name))
        stored = json.loads(text)
        return {
            "timers": [self._timer(timer) for timer in stored["timers"]],
            "rules": [_some(rule, *RULE_FIELDS) for rule in stored["rules"]],
            "lists": {
                one["name"]: [item["text"] + " (done)" * item["done"] for item in one["items"]]
                for one in stored["lists"]
                if one["items"]
            },
            "scenes": {s["name"]: sorted(_by_device(s["commands"])) for s in stored["scenes"]},
            "facts": sorted(fact["sentence_text"] for fact in stored["facts"]),
        }

    def _timer(self, timer):
        shown = _some(timer, "name", "message", "paused")
        if timer["actions"]:
            shown["tell"] = _by_device(timer["actions"])
        if seconds := timer["seconds"]:
            if timer["due"] and abs((left := timer["due"] - self.hub.clock.time()) - seconds) > 30:
                shown["minutes_left"] = round(left / 60)
            step = 60 if seconds > 3600 else 1  # the length of "until noon" moves with the clock
            return {"seconds": round(seconds / step) * step} | shown
        due = datetime.fromtimestamp(timer["due"], self.hub.clock.zone)
        return {"at": f"{due:%Y-%m-%d %H:%M}"} | shown


def _some(values, *keys):
    return {key: values[key] for key in keys if values.get(key)}


def _by_device(commands):
    return {command["device"]: command["set"] for command in commands}
