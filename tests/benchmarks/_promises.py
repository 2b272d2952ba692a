"""What the kills benchmark has a hub promise. Each falls due before, during or after a kill.

A batch of kills uses each device once, so that one promise cannot be taken for another.
"""

from tests.support import bridge as zigbee

ON, OFF = {"on": True}, {"on": False}
SUFFIXES = [letter * 3 for letter in "abcdefghijkl"]


class Promise:
    """`make` gives the hub's answer. `shown` is the text of its notices and of what rings."""

    def __init__(self, client, bridge):
        self.client, self.ask, self.bridge = client, client.ask, bridge
        self.name = type(self).__name__
        self.names = [f"{self.name} {suffix}" for suffix in SUFFIXES]
        self.acknowledged = set()

    def add_devices(self):
        for name in self.names:
            self.bridge.add(name, zigbee.PLUG, state="OFF")

    async def add_rules(self):
        pass

    def owed(self):
        return self.acknowledged

    def is_kept(self, name, shown):
        return self._last_command(name) == "OFF"

    def _last_command(self, name):
        sent = [changes["state"] for device, changes in self.bridge.commands if device == name]
        return sent[-1] if sent else None


class Timer(Promise):
    """It rings, or the hub says that it missed it."""

    def add_devices(self):
        pass

    def make(self, name, seconds):
        return self.ask("POST", "/timers", {"seconds": seconds, "name": name})

    def is_kept(self, name, shown):
        return name.lower() in shown.lower()


class Later(Promise):
    """The plug is on, and is to be switched off."""

    def make(self, name, seconds):
        self.bridge.report(name, state="ON")
        actions = [{"device": name, "set": OFF}]
        return self.ask("POST", "/timers", {"seconds": seconds, "actions": actions})


class Temporary(Promise):
    def make(self, name, seconds):
        actions = [{"device": name, "set": ON}]
        return self.ask("POST", "/timers", {"for_seconds": seconds, "actions": actions})


class Relock(Promise):
    """It is owed once the lock has opened, whether or not the hub lived to say so."""

    def add_devices(self):
        for name in self.names:
            self.bridge.add(name, zigbee.LOCK, state="LOCK", lock_state="locked")

    async def make(self, name, seconds):
        actions = [{"device": name, "set": {"locked": False}}]
        answer = await self.ask("POST", "/timers", {"for_seconds": seconds, "actions": actions})
        for approval in (await self.ask("GET", "/approvals")).body.get("approvals", ()):
            answer = await self.ask("POST", f"/approvals/{approval['id']}", {"approve": True})
        return answer

    def owed(self):
        return {name for name in self.names if self._last_command(name)}

    def is_kept(self, name, shown):
        return self._last_command(name) == "LOCK"


class Wait(Promise):
    """A rule that switches on, waits, and switches off."""

    async def add_rules(self):
        self._rules = {}
        for number, name in enumerate(self.names):
            wait = {"wait_seconds": 1 + number % 3}
            steps = [{"device": name, "set": ON}, wait, {"device": name, "set": OFF}]
            answer = await self.ask("POST", "/rules", {"when": {"webhook": True}, "then": steps})
            self._rules[name] = answer.body["id"]

    def make(self, name, seconds):
        return self.ask("POST", f"/rules/{self._rules[name]}/run")


class Alert(Promise):
    """Its push service is down for most of a batch."""

    def add_devices(self):
        pass

    def make(self, name, seconds):
        return self.ask("POST", "/alerts", {"text": name})

    def is_kept(self, name, shown):
        return any(message["text"].startswith(name) for message in self.client.push.messages)


PROMISES = [Timer, Later, Temporary, Relock, Wait, Alert]
