"""What a household counts on beyond commands: alerts, rules that wait, and who is home."""

import asyncio
import itertools

from . import house
from .checker import LATE_SECONDS, LOST, MOVED, UNKEPT
from .commands import within

ALERT_SECONDS = 60
"""Of the hub and the push service both being up. The tries are up to 40 s apart by then."""


class Household:
    """Each step returns whether it worked this time."""

    def __init__(self, rig):
        self._rig, self._checker, self._ask = rig, rig.checker, rig.ask
        self._numbers = itertools.count()
        self._lodger_is_home = None
        """None if the hub did not answer."""
        self.waiting = asyncio.Event()
        """Set each time that a rule has begun its wait."""

    def all(self):
        return {"alert": self.alert, "wait": self.wait, "presence": self.presence}

    async def alert(self):
        """It must arrive. Only a kill, between sending it and noting that, may send it twice."""
        rig, text = self._rig, f"Alert {next(self._numbers)}."
        hub = rig.hub.process
        if not (await self._ask("POST", "/alerts", {"text": text})).ok:
            return False
        self._checker.counts["promises"] += 1
        patience = ALERT_SECONDS
        while not await within(1, lambda: rig.phone.count(text)):
            patience -= rig.hub.process.returncode is None and not rig.phone.refusal
            if not patience:
                self._checker.find(UNKEPT, f"“{text}” never reached the phone")
                return False
        await asyncio.sleep(0.5)
        if rig.phone.count(text) > 1 and rig.hub.process is hub:
            self._checker.find(MOVED, f"“{text}” reached the phone twice")
        return True

    async def wait(self):
        """The "off" after the wait is owed even after a kill, unless the hub has warned."""
        self._checker.permit(house.FAN, "ON")
        off = self._checker.permit(house.FAN, "OFF", after=house.WAIT, within=120, may_repeat=True)
        answer = await self._ask("POST", f"/rules/{self._rig.waiting_rule}/run")
        if not answer.ok or "unless I restart" in str(answer.body):
            return False
        self._checker.counts["promises"] += 1
        self.waiting.set()
        patience = house.WAIT + LATE_SECONDS
        while not await within(1, lambda: off.arrived):
            patience -= self._rig.hub.process.returncode is None and self._rig.zigbee.online
            if not patience:
                self._checker.find(UNKEPT, f"{off.what} never came after its wait")
                return False
        return True

    async def presence(self):
        """The lodger comes or goes, which is kept, and runs a rule once."""
        if not (answer := await self._ask("GET", "/people")).ok:
            return False
        [home] = [one["home"] for one in answer.body["people"] if one["name"] == "Lodger"]
        if self._lodger_is_home not in (None, home):
            self._checker.find(LOST, f"the lodger was marked {not home}, and is now {home}")
        permit, answer = await self._mark("Lodger", not home)
        self._lodger_is_home = (not home) if answer.ok else None
        return answer.ok and await within(2, lambda: permit.arrived)

    async def flap(self, times):
        """As a phone at the edge of a zone. The rule for a long absence must not run."""
        random = self._rig.random(f"flap {next(self._numbers)}")
        for home in (False, True) * times:
            permit, answer = await self._mark("Visitor", home)
            assert answer.ok, answer
            await asyncio.sleep(random.choice((0, 0, 0.05, 0.3)))

        def is_on():
            return permit.arrived and self._rig.zigbee.states["Visitor Plug"]["state"] == "ON"

        if not await within(LATE_SECONDS, is_on):
            self._checker.find(LOST, "the visitor's last arrival did not have the last word")

    async def _mark(self, name, home):
        permit = self._checker.permit(f"{name} Plug", "ON" if home else "OFF", may_repeat=not home)
        return permit, await self._ask("POST", self._rig.hooks[name]["home" if home else "away"])
