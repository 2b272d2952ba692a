"""A hub with its peers, and with as much of everything as goes with its number of devices."""

import asyncio
import compileall
import contextlib
import json
import os
import random
import resource
import sys
import time
from pathlib import Path

import aiohttp

from homeagent_edge.host.children.usage import family
from tests.benchmarks._big_home import BigHome, store_year
from tests.benchmarks._process import cpu_seconds, memory
from tests.bundled_plugins.conftest import Example, build
from tests.bundled_plugins.test_mpd import Daemon, shows
from tests.device_drivers.home_assistant.steps import connected
from tests.support import ROOT, esphome, eventually
from tests.support.broker import Broker
from tests.support.browser import PHONE, chromium
from tests.support.home_assistant import HomeAssistant
from tests.support.hub import KEY, HubProcess
from tests.support.installed import install
from tests.support.weights import with_models

WATCHED = [sys.executable, "-m", "tests.benchmarks._watched_hub"]
GRANTS = ["devices.read", "devices.control", "tools.call"]
RIGHTS = [*GRANTS, "tools.register", "memory", "input", "storage"]
THINGS = """apples batteries candles coffee drill flour gloves honey ladder lemons matches onions
    passport pliers rice scissors soap stamps tape tickets torch umbrella vinegar yeast""".split()
PLACES = "attic basket cellar cupboard drawer garage shed suitcase toolbox wardrobe".split()
COLOURS = "amber black blue brown green grey orange pink purple red white yellow".split()
PEOPLE = [a + b for a in ("Al", "Bel", "Cor", "Dor", "El") for b in "a ina ius on win".split()]


def fact(chance):
    thing = f"{chance.choice(PEOPLE)}'s {chance.choice(COLOURS)} {chance.choice(THINGS)}"
    return f"{thing} is in {chance.choice(PLACES)} {chance.randrange(1000)}"


class Home:
    """Of its devices, a tenth are Home Assistant's, a twentieth ESPHome's, and the rest Zigbee."""

    def __init__(self, size, hub, zigbee, ha, speaker, page):
        self.size, self.hub, self.zigbee, self.ha = size, hub, zigbee, ha
        self.mpd = Daemon(hub.data_dir.parent / "mpd")
        self.speaker, self.page, self.replies = speaker, page, asyncio.Queue()
        speaker.handler = self.replies.put_nowait
        self.boards, self.ids, self.scenes = [], {}, min(size // 10, 150)

    @contextlib.asynccontextmanager
    async def running(self):
        async def listen(events):
            async for _ in events.content.iter_any():
                pass

        try:
            await self.hub.start()
            await connected(self.hub)
            async with (
                aiohttp.ClientSession(self.hub.url, headers={"X-API-Key": KEY}) as self.session,
                self.session.get("/api/v1/chat/events") as events,
            ):
                listening = asyncio.create_task(listen(events))
                if self.ids:
                    await self.zigbee.report_all()
                    await eventually(self._boards_online)
                    await shows(self.hub)
                yield
                listening.cancel()
        finally:
            await self.hub.stop()

    async def _boards_online(self):
        boards = (await self.hub.api("GET", esphome.ROUTE))["devices"]
        return all(board["state"] == "online" for board in boards)

    async def call(self, method, path, body=None):
        path = path if path.startswith(("/mcp", "/v1", "/hooks")) else f"/api/v1{path}"
        payload = {"data" if isinstance(body, bytes) else "json": body}
        async with self.session.request(method, path, **payload) as response:
            assert response.status < 300, await response.text()
            return await response.read()

    async def longest_turn(self):
        return json.loads(await self.call("POST", "/held"))["seconds"]

    def cpu(self):
        """The hub's, and that of its children and of our own, also those that have ended."""
        hub, *children = family(self.hub.process.pid)
        ended = resource.getrusage(resource.RUSAGE_CHILDREN)
        ticks = Path(f"/proc/{hub}/stat").read_text().rpartition(") ")[2].split()[13:15]
        reaped = sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
        return cpu_seconds(hub), cpu_seconds(*children) + reaped + ended.ru_utime + ended.ru_stime

    def mebibytes(self):
        hub, *children = family(self.hub.process.pid)
        total = memory(hub)["pss_mib"]
        for child in children:
            with contextlib.suppress(OSError, KeyError):  # it has ended
                total += memory(child)["pss_mib"]
        return total

    async def quiet(self):
        """Until no thread of the hub or its children has run, or waited to, for a moment."""
        calm = 0
        while calm < 2:
            before = self.cpu()
            await asyncio.sleep(0.002)
            calm = calm + 1 if self.cpu() == before and not self._runnable() else 0

    def _runnable(self):
        with contextlib.suppress(OSError):  # a thread has ended
            folders = [Path(f"/proc/{pid}/task") for pid in family(self.hub.process.pid)]
            threads = [stat.read_text() for one in folders for stat in one.glob("*/stat")]
            return any(stat.rpartition(") ")[2][0] in "RD" for stat in threads)
        return True

    def picks(self, chance, run):
        """The inputs of one run of a call. `$n` lets a call use what an earlier one made."""
        choose, on = chance.choice, run % 2 == 0
        room, board = choose(self.zigbee.rooms[2:]), chance.randrange(len(self.boards))
        lamp = chance.randrange(self.size // 10)
        return {
            "chance": chance,
            "n": run,
            "on": on,
            "switch": "on" if on else "off",
            "level": chance.randint(2, 99),
            "room": room,
            "light": self.ids[f"{room} Light"],
            "sensor": self.ids[f"{room} Sensor"],
            "window": self.ids[f"{room} Window"],
            "sensors": ",".join(self.ids[f"{one} Sensor"] for one in self.zigbee.rooms[:100]),
            "lamp": lamp,
            "lamp_id": self.ids[f"Lamp {lamp}"],
            "board": board,
            "relay_id": self.ids[f"Relay {board}"],
            "mode": (mode := f"{choose(COLOURS[: self.size // 20])} mode"),
            "mode_id": self.ids[mode],
            "person": choose(PEOPLE[: self.size // 50]),
            "scene": f"Mood {chance.randrange(self.scenes)}",
            "rule": choose(self.rules),
            "phrase": f"work mode {chance.randrange(len(self.rules) // 10) * 10 + 9}",
            "music": choose(("some jazz", "folk music", "the album low tide", "stand by me")),
            "thing": choose(THINGS),
            "colour": choose(COLOURS),
            "place": choose(PLACES),
            "fact": fact(chance),
            "rule_hook": self.hooks["rule"],
            "person_hook": self.hooks["home" if on else "away"],
            "month_ago": round(time.time()) - 30 * 86400,
            "year_ago": round(time.time()) - 360 * 86400,
        }

    async def furnish(self):
        for n in range(self.size // 10):
            self.ha.device(f"Lamp {n}")
            self.ha.add(f"light.lamp_{n}", "on", f"Lamp {n}", supported_color_modes=["brightness"])
        async with self.running():
            for n in range(max(self.size // 100, 1)):
                board = esphome.StandIn(f"Board {n}", f"06:35:69:AB:F6:{n:02X}", esphome.KEY)
                board.add("Switch", f"Relay {n}", {"state": False})
                for reading in range(4):
                    board.add("Sensor", f"Gauge {n} {reading}", {"state": reading})
                self.boards.append(await board.start())
                await self.call("POST", esphome.ROUTE, board.config)
            await self.hub.path(f"{self.zigbee.rooms[-1]} Motion")
            console = await install(
                self.hub, "console", "main.py", grant=GRANTS, permissions=RIGHTS
            )
            await console.run("pass")
            await self._add_mpd()
            await self.call("PATCH", "/me", {"password": "a long password"})
            for path, body in self._contents(random.Random(1)):
                await self.call("POST", path, body)
            await self.zigbee.report_all()
            self.ids = {device["name"]: device["id"] for device in await self.hub.devices()}
            self.rules = [rule["id"] for rule in (await self.hub.api("GET", "/rules"))["rules"]][2:]
            await self._add_hooks()
            await self.quiet()
        store_year(self.hub.data_dir / "hub.db", time.time() - 600)

    async def _add_hooks(self):
        then = [{"device": "Hall Plug", "set": {"on": True}}]
        rule = await self.hub.api("POST", "/rules", {"when": {"webhook": True}, "then": then})
        person = await self.hub.api("POST", "/people", {"name": "Lodger"})
        self.hooks = await self.hub.api("POST", f"/people/{person['id']}/address")
        self.hooks["rule"] = rule["webhook_path"]

    async def _add_mpd(self):
        package = build("mpd", self.hub.data_dir.parent / "built")
        order = {"path": str(package), "grant": ["network", "devices.provide"]}
        await self.call("POST", "/plugins", order)
        servers = f"Kitchen Speaker = 127.0.0.1:{self.mpd.port}"
        await Example(self.hub, "mpd").set(password="let me in", servers=servers)
        await shows(self.hub)

    def _contents(self, chance):
        size, rooms = self.size, self.zigbee.rooms
        for rule in (*self.zigbee.kitchen_rules(), *self.zigbee.other_rules(min(size, 4000))):
            yield "/rules", rule
        for n in range(self.scenes):
            lights = [f"{room} Light" for room in chance.sample(rooms[2:], 5)]
            commands = [{"device": light, "set": {"brightness": 10 + n % 90}} for light in lights]
            yield "/scenes", {"name": f"Mood {n}", "commands": commands}
        for n in range(size // 20):
            yield "/timers", {"seconds": 7200 + n, "name": f"batch {n}"}
            yield "/alerts", {"text": fact(chance)}
        for colour in COLOURS[: size // 20]:
            yield "/modes", {"name": f"{colour} mode"}
        for name in PEOPLE[: size // 50]:
            yield "/people", {"name": name}
        for n in range(min(size // 5, 400)):
            yield "/lists/shopping/items", {"items": [f"{chance.choice(THINGS)} size {n}"]}
        for _ in range(size // 2):
            yield "/memory/facts", {"text": fact(chance)}
        yield "/documents", {"documents": [{"content": fact(chance)} for _ in range(size // 2)]}


@contextlib.asynccontextmanager
async def furnished(folder, size):
    for package in ("homeagent_edge", "homeagent_plugin", "device_drivers"):
        compileall.compile_dir(ROOT / package, quiet=1)  # as installing does
    async with (
        Broker(folder / "broker", config=["max_queued_messages 0"]) as broker,
        HomeAssistant() as ha,
        chromium() as browser,
        await browser.new_context(**PHONE, service_workers="block") as context,
    ):
        env = broker.env | ha.env | with_models("embeddings")
        env["HOMEAGENT_NIGHTLY_BACKUP"] = "false"
        hub = HubProcess(folder / "data", env=env, command=WATCHED)
        await context.add_cookies([{"name": "homeagent_session", "value": KEY, "url": hub.url}])
        zigbee = await BigHome.of(broker, size * 85 // 100)
        speaker = await broker.peer("homeagent/reply/#")
        home = Home(size, hub, zigbee, ha, speaker, await context.new_page())
        try:
            await home.mpd.start()
            await home.furnish()
            yield home
        finally:
            for board in home.boards:
                board.stop()
            await home.mpd.stop()
