"""Each kind of thing that the hub promises to keep: added, removed and read back, over and over."""

import itertools
import re

from .checker import StoredNames
from .client import Answer
from .house import DECOY

MAX_NAMES = 12
_NAME = re.compile(r"\bkept\d+x\b")
_NEVER = [{"device": DECOY, "set": {"on": True}}]


class Store:
    """`add` and `remove` give the hub's answer. `listing` is a route that shows every name."""

    listing = ""

    def __init__(self, rig):
        self.rig, self.ask, self.name = rig, rig.ask, type(self).__name__.lower()
        self._names = StoredNames(rig.checker, self.name)
        self._random, self._numbers = rig.random(self.name), itertools.count()
        self._listed = {}

    async def step(self):
        return await self.audit() and await self.write()

    async def write(self):
        """Once after each `audit`, which learns the ids."""
        held = self._names.held
        adding = self._random.random() >= len(held) / MAX_NAMES
        name = f"kept{next(self._numbers)}x" if adding else self._random.choice(sorted(held))
        answer = await (self.add if adding else self.remove)(name)
        self._names.wrote(name, present=adding, accepted=answer.ok)
        return answer.ok

    async def audit(self):
        answer = await self.read()
        if answer.ok:
            self._listed = answer.body
            self._names.compare(set(_NAME.findall(str(answer.body))))
        return answer.ok

    async def read(self):
        return await self.ask("GET", self.listing)

    def id_of(self, name):
        return next(row["id"] for row in _rows(self._listed) if name in _NAME.findall(str(row)))


def _rows(value):
    """The objects that have an id, at any depth."""
    if isinstance(value, dict) and "id" in value:
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _rows(inner)


class Lists(Store):
    listing = "/lists"

    def add(self, name):
        return self.ask("POST", "/lists/shopping/items", {"items": [name]})

    def remove(self, name):
        return self.ask("DELETE", f"/lists/shopping/items/{self.id_of(name)}")


class Rules(Store):
    listing = "/rules"

    def add(self, name):
        return self.ask("POST", "/rules", {"name": name, "when": {"phrase": name}, "then": _NEVER})

    def remove(self, name):
        return self.ask("DELETE", f"/rules/{self.id_of(name)}")


class Scenes(Store):
    listing = "/scenes"

    def add(self, name):
        return self.ask("POST", "/scenes", {"name": name, "commands": _NEVER})

    def remove(self, name):
        return self.ask("DELETE", f"/scenes/{name}")


class Reminders(Store):
    listing = "/timers"

    def add(self, name):
        return self.ask("POST", "/timers", {"seconds": 300 * 86400, "message": name})

    def remove(self, name):
        return self.ask("DELETE", f"/timers/{self.id_of(name)}")


class Facts(Store):
    listing = "/memory/graph"

    def add(self, name):
        return self.ask("POST", "/memory/facts", {"text": f"the {name} is in the shed"})

    def remove(self, name):
        return self.ask("DELETE", "/memory", {"criteria": {"entity": name}, "mode": "hard"})


class Notes(Store):
    listing = "/knowledge"

    def add(self, name):
        return self.ask("POST", "/knowledge", {"name": name, "content": "Descale monthly. " * 50})

    def remove(self, name):
        return self.ask("DELETE", f"/knowledge?name={name}")


class Rooms(Store):
    listing = "/areas"

    def add(self, name):
        return self.ask("PUT", f"/areas/{name}", {})

    def remove(self, name):
        return self.ask("DELETE", f"/areas/{name}")


class Keys(Store):
    listing = "/keys"

    def add(self, name):
        return self.ask("POST", "/keys", {"label": name})

    def remove(self, name):
        return self.ask("DELETE", f"/keys/{self.id_of(name)}")


class Modes(Store):
    listing = "/modes"

    def add(self, name):
        return self.ask("POST", "/modes", {"name": name})

    def remove(self, name):
        return self.ask("DELETE", f"/modes/{self.id_of(name)}")


class Settings(Store):
    """One setting that takes any text holds all the names."""

    KEY = "plugin.alerts.push_contact"
    listing = f"/settings?prefix={KEY}"

    def add(self, name):
        return self._put(self._names.held | {name})

    def remove(self, name):
        return self._put(self._names.held - {name})

    def _put(self, names):
        value = f"mailto:{'.'.join(['hub', *sorted(names)])}@example.com"
        return self.ask("PUT", "/settings", {"key": self.KEY, "value": value})


class Storage(Store):
    """An installed plugin's. It may crash between a write and its answer."""

    def read(self):
        return self._call("keeper_keys")

    def add(self, name):
        return self._call("keeper_put", name=name)

    def remove(self, name):
        return self._call("keeper_drop", name=name)

    async def _call(self, tool, **arguments):
        answer = await self.rig.tool(tool, **arguments)
        return answer if answer.ok else Answer(None, {})


BUILT_IN_STORES = [Lists, Rules, Scenes, Reminders, Facts, Notes, Rooms, Keys, Modes, Settings]
STORES = [*BUILT_IN_STORES, Storage]
