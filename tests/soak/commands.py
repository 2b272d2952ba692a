"""The ways in which a household moves its devices. Each returns whether it worked this time.

Each way has a device of its own and goes round the levels, so a command names its cause.
"""

import asyncio
import itertools
import time
from collections import defaultdict

from . import house, peers
from .checker import LATE_SECONDS, UNKEPT


async def within(seconds, check):
    deadline = time.monotonic() + seconds
    while not check() and time.monotonic() < deadline:
        await asyncio.sleep(0.02)
    return bool(check())


class Commands:
    def __init__(self, rig):
        self._rig, self._checker, self._ask = rig, rig.checker, rig.ask
        self._random = rig.random("commands")
        self._levels = defaultdict(lambda: itertools.cycle(range(2, 101)))
        self._keys, self._numbers = itertools.cycle(house.KEYS), itertools.count()

    def all(self):
        names = "reports typed spoken model button motion delayed temporary serial plugin lua door"
        return {name: getattr(self, name) for name in (*names.split(), "assistant", "board")}

    async def reports(self):
        for sensor in self._random.sample(house.SENSORS, 5):
            self._report(sensor, temperature=self._random.randrange(150, 250) / 10)
        self._rig.dimmer.say(f"temperature={self._random.randrange(30)}")
        return True

    async def typed(self, lamp="Kitchen Lamp"):
        level, permit = self._next(lamp)
        return await self._chat(f"set the {lamp.lower()} to {level}%", permit)

    async def spoken(self):
        speaker = self._rig.speaker
        level, permit = self._next("Hall Lamp")
        speaker.messages.clear()
        said = {"text": f"set the hall lamp to {level}%", "id": str(next(self._numbers))}
        speaker.publish("homeagent/input/hall", said)

        def replies():
            return [one.json for one in speaker.messages if one.json.get("id") == said["id"]]

        return await within(3, replies) and self._settle(permit, replies()[0].get("actions"))

    async def model(self):
        level, permit = self._next("Study Lamp", within=LATE_SECONDS + 30)
        return await self._chat(f"Kindly let the study lamp reflect omen {level}", permit)

    async def button(self):
        key = next(self._keys)
        permit = self._checker.permit("Porch Lamp", key)
        self._report("Keypad", action=f"key_{key}")
        return await within(2, lambda: permit.arrived)

    async def motion(self):
        self._report("Hall Motion", occupancy=False)
        permit = self._checker.permit("Hall Plug", "ON")
        self._report("Hall Motion", occupancy=True)
        return await within(2, lambda: permit.arrived)

    async def delayed(self):
        """It is never done late, so an outage must leave a notice."""
        seconds = self._random.choice((1, 2))
        level, permit = self._next("Landing Lamp", after=seconds)
        actions = [{"device": "Landing Lamp", "set": {"brightness": level}}]
        answer = await self._ask("POST", "/timers", {"seconds": seconds, "actions": actions})
        permit.refused = answer.ok is False
        if answer.ok:
            await self._owed(permit, f"Landing Lamp to {level}%")
        return permit.arrived

    async def temporary(self):
        """Its "off" is owed even after a kill, unless the hub has warned that it would not be."""
        rail = "Towel Rail"
        on = self._checker.permit(rail, "ON")
        off = self._checker.permit(rail, "OFF", within=120, may_repeat=True)
        actions = [{"device": rail, "set": {"on": True}}]
        answer = await self._ask("POST", "/timers", {"for_seconds": 1, "actions": actions})
        if answer.ok and on.arrived and "unless I restart" not in str(answer.body):
            await self._owed(off, None)
        return off.arrived

    async def serial(self):
        level, permit = self._next(house.STRIP["name"])
        return await self._set(house.STRIP["name"], permit, brightness=level)

    async def assistant(self):
        level, permit = self._next(peers.LAMP)
        return await self._set(peers.LAMP, permit, brightness=level)

    async def board(self):
        on = not self._rig.board.states[peers.PUMP].state
        return await self._set(peers.PUMP, self._checker.permit(peers.PUMP, on), on=on)

    async def plugin(self):
        level, permit = self._next("Garden Lamp")
        answer = await self._rig.tool("keeper_dim", brightness=level)
        return self._settle(permit, [answer.body["result"]] if answer.ok else [])

    async def lua(self):
        text = f"word {next(self._numbers)}"
        return (await self._rig.tool("parrot_say", text=text)).body.get("result") == text

    async def door(self):
        """A shared speaker asks to unlock. There is no permit until a person has said yes."""
        self._rig.speaker.publish("homeagent/input/porch", "unlock the front door")
        await asyncio.sleep(0.5)
        waiting = (await self._ask("GET", "/approvals")).body.get("approvals")
        if not waiting:
            return False
        approve = self._random.random() < 0.5
        if approve:
            self._checker.permit("Front Door", "UNLOCK")
        answer = await self._ask("POST", f"/approvals/{waiting[-1]['id']}", {"approve": approve})
        self._report("Front Door", state="LOCK", lock_state="locked")
        return answer.ok

    def _next(self, device, **window):
        level = next(self._levels[device])
        return level, self._checker.permit(device, level, **window)

    async def _set(self, device, permit, **changes):
        answer = await self._ask("POST", f"{self._rig.paths[device]}/set", changes)
        return self._settle(permit, [answer.body] if answer.ok else [])

    def _report(self, name, **values):
        if self._rig.zigbee.online:
            self._checker.counts["reports"] += 1
            self._rig.zigbee.report(name, **values)

    async def _chat(self, message, permit):
        # Some conversations go on and most do not, so that state kept for each would pile up.
        number = next(self._numbers)
        conversation = f"{permit.what.split()[0]} {number if number % 3 else 'again'}"
        answer = await self._ask(
            "POST", "/chat", {"message": message, "conversation": conversation}
        )
        return self._settle(permit, answer.body.get("actions"))

    def _settle(self, permit, actions):
        return bool(actions) and self._checker.settle(permit, actions[0]["status"])

    async def _owed(self, permit, notice):
        """It must arrive, or else a lasting notice must hold these words, if there are any."""
        self._checker.counts["promises"] += 1
        patience = LATE_SECONDS
        while not await within(1, lambda: permit.arrived):
            answer = await self._ask("GET", "/status")
            for one in answer.body.get("notices", ()):
                if notice and one.get("id") and notice in one["text"]:
                    self._checker.counts["reported"] += 1
                    await self._ask("DELETE", f"/notices/{one['id']}")
                    return
            patience -= bool(answer.ok and self._rig.zigbee.online)
            if not patience:
                self._checker.find(UNKEPT, f"{permit.what} was neither set nor reported")
                return
