"""Each kind of thing that the hub promises to keep: added, removed and read back, over and over."""

import itertools
import re

from .house import DECOY
from .ledger import Account
from .rig import Answer

MAX_NAMES = 12
_NAME = re.compile(r"\bkept\d+x\b")
_NEVER = [{"device": DECOY, "set": {"on": True}}]


class Shelf:
    """`add` and `remove` give the hub's answer. `listing` is a route that shows every name."""

    listing = ""

    def __init__(self, rig):
        self.rig, self.ask, self.name = rig, rig.ask, type(self).__name__.lower()
        self._account = Account(rig.ledger, self.name)
        self._random, self._numbers = rig.random(self.name), itertools.count()
        self._listed = {}

    async def step(self):
        if not await self.audit():
            return False
        held = self._account.held
        adding = self._random.random() >= len(held) / MAX_NAMES
        name = f"kept{next(self._numbers)}x" if adding else self._random.choice(sorted(held))
        answer = await (self.add if adding else self.remove)(name)
        self._account.wrote(name, present=adding, accepted=answer.ok)
        return answer.ok

    async def audit(self):
        answer = await self.read()
        if answer.ok:
            self._listed = answer.body
            self._account.compare(set(_NAME.findall(str(answer.body))))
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


class Lists(Shelf):
    listing = "/lists"

    def add(self, name):
        return self.ask("POST", "/lists/shopping/items", {"items": [name]})

    def remove(self, name):
        return self.ask("DELETE", f"/lists/shopping/items/{self.id_of(name)}")


class Rules(Shelf):
    listing = "/rules"

    def add(self, name):
        return self.ask("POST", "/rules", {"name": name, "when": {"phrase": name}, "then": _NEVER})

    def remove(self, name):
        return self.ask("DELETE", f"/rules/{self.id_of(name)}")


class Scenes(Shelf):
    listing = "/scenes"

    def add(self, name):
        return self.ask("POST", "/scenes", {"name": name, "commands": _NEVER})

    def remove(self, name):
        return self.ask("DELETE", f"/scenes/{name}")


class Reminders(Shelf):
    listing = "/timers"

    def add(self, name):
        return self.ask("POST", "/timers", {"seconds": 300 * 86400, "message": name})

    def remove(self, name):
        return self.ask("DELETE", f"/timers/{self.id_of(name)}")


class Facts(Shelf):
    listing = "/memory/graph"

    def add(self, name):
        return self.ask("POST", "/memory/facts", {"text": f"the {name} is in the shed"})

    def remove(self, name):
        return self.ask("DELETE", "/memory", {"criteria": {"entity": name}, "mode": "hard"})


class Notes(Shelf):
    listing = "/knowledge"

    def add(self, name):
        return self.ask("POST", "/knowledge", {"name": name, "content": "Descale monthly. " * 50})

    def remove(self, name):
        return self.ask("DELETE", f"/knowledge?name={name}")


class Rooms(Shelf):
    listing = "/areas"

    def add(self, name):
        return self.ask("PUT", f"/areas/{name}", {})

    def remove(self, name):
        return self.ask("DELETE", f"/areas/{name}")


class Keys(Shelf):
    listing = "/keys"

    def add(self, name):
        return self.ask("POST", "/keys", {"label": name})

    def remove(self, name):
        return self.ask("DELETE", f"/keys/{self.id_of(name)}")


class Storage(Shelf):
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


SHELVES = [Lists, Rules, Scenes, Reminders, Facts, Notes, Rooms, Keys, Storage]
