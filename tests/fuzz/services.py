"""The replies of ntfy, Telegram and MPD, to the bundled plugins in their own processes."""

import asyncio
import contextlib
import itertools
import json
import re
import shutil
import time
from pathlib import Path

import mpd
from aiohttp import web

from homeagent_edge.contracts.installed import GRANTABLE
from tests.fuzz.dice import encoded, names
from tests.fuzz.rig import Target
from tests.support import ROOT, eventually
from tests.support.installed import install
from tests.support.packages import FileServer

STATUSES = [200] * 8 + [204, 400, 401, 403, 404, 429, 500]
CHAT = 7


class _Bundled(Target):
    name = ""

    async def install(self, **settings):
        source, hub = ROOT / "image/plugins" / self.name, await self.start_hub()
        about = json.loads((source / "plg.json").read_text())
        paths = [source / about["entry"], *source.glob("*.py")]
        files = {path.name: path.read_bytes() for path in paths}
        grant = [one for one in about["permissions"] if one in GRANTABLE]
        manifest = {key: about[key] for key in ("permissions", "contributes")}
        self.plugin = await install(hub, self.name, files, grant=grant, **manifest)
        await self.plugin.until(running=True)
        for key, value in settings.items():
            await self.set(key, value)
        self._logged = ""

    async def set(self, key, value):
        await self.hub.api("PUT", "/settings", {"key": f"plugin.{self.name}.{key}", "value": value})

    async def check_log(self):
        """A trace is of a thread that has died, or of a fault that reaches people as gibberish."""
        log = await self.plugin.log()
        trace = log[log.rfind("Traceback") :] if "Traceback" in log else ""
        last = next((line for line in trace.splitlines()[1:] if not line.startswith(" ")), "")
        before, self._logged = self._logged, last
        if last and last != before:
            raise type(last.partition(":")[0], (AssertionError,), {})(last, trace[-600:])

    async def send_alert(self, destination):
        """Once, with no further tries. Gives whether it was sent."""

        async def outcome():
            [delivery] = (await self.hub.api("GET", "/alerts"))["alerts"][0]["deliveries"]
            return delivery["status"] != "waiting" and delivery

        await self.hub.api("POST", f"/alerts/destinations/{destination}/test")
        delivery = await eventually(outcome)
        assert not re.search(r"main\.lua|\w+Error", delivery.get("problem", "")), delivery
        return delivery["status"] == "sent"

    async def destination(self):
        listed = (await self.hub.api("GET", "/alerts/setup"))["destinations"]
        return listed and listed[0]["id"]


NTFY = [{"id": "a", "event": "message"}, {"code": 42901, "http": 429, "error": "limit reached"}]


class Ntfy(_Bundled):
    name, quick, round = "ntfy", 15, 1000

    async def start(self):
        async def answer(request):
            status, body = self.given
            return web.Response(status=status, body=body)

        self.dice.words = ["event", "error", "message"]
        server = await self.stack.enter_async_context(FileServer())
        await self.install(base_url=server.add("/", answer), topic="ours")
        self._destination = await eventually(self.destination)

    def make(self):
        status = self.dice.choice(STATUSES)
        return status, self.dice.payload(NTFY[status != 200])

    async def feed(self, given):
        self.given = given
        return await self.send_alert(self._destination)

    async def check(self):
        assert await self.feed((200, encoded(NTFY[0])))


def _update(text):
    chat = {"id": CHAT, "type": "private", "first_name": "Sam"}
    message = {"chat": chat, "text": text, "date": int(time.time())}
    return {"update_id": 5, "message": message}


PRESS = {"update_id": 6, "callback_query": {"id": "9", "from": {"id": CHAT}, "data": "a"}}
REFUSAL = {"ok": False, "description": "Too Many Requests", "parameters": {"retry_after": 0.01}}
DATES = ["Mon, 04 Jan 2027 06:00:00 GMT", "Fri, 31 Dec 9999 23:59:59 -2359"]


class Telegram(_Bundled):
    """A new token makes the plugin start afresh, and one of its calls gets the odd reply."""

    name, quick, round = "telegram", 12, 300

    async def start(self):
        self.dice.words = names("image/plugins/telegram/*.py")
        self._tokens, self._token, self._served = itertools.count(1), "", asyncio.Event()
        self._odd, self._news = {}, []
        self._server = await self.stack.enter_async_context(FileServer())
        await self.install(base_url=self._server.url)
        await self._link()

    async def _connect(self):
        self._token = token = f"{next(self._tokens)}:a"
        self._polled = asyncio.Event()
        for method in ("getMe", "getUpdates", "sendMessage", "answerCallbackQuery"):
            self._server.add(f"/bot{token}/{method}", self._answer)
        await self.set("token", token)

    async def _link(self):
        async def code():
            link = {"transport": "telegram"}
            return (await self.hub.request("POST", "/alerts/destinations", link))[1].get("code")

        self._news = [_update(await eventually(code))]
        await self._connect()
        await eventually(self.destination)

    async def _answer(self, request):
        _, bot, method = request.path.split("/")
        result, asked = {"username": "bot"}, await request.json()
        if bot == f"bot{self._token}" and (odd := self._odd.pop(method, None)):
            self._served.set()
            return web.Response(status=odd[0], body=odd[1], headers=odd[2])
        if method == "getUpdates":
            result = []
            if bot == f"bot{self._token}" and "timeout" in asked:
                self._polled.set()
                result, self._news = self._news, []
            if "timeout" in asked and not result:
                await asyncio.sleep(0.3)
        return web.json_response({"ok": True, "result": result})

    def make(self):
        dice = self.dice
        updates = [_update(dice.choice(("what time is it", "/start", dice.text()))), PRESS]
        results = {"getMe": {"username": "bot"}, "getUpdates": updates, "sendMessage": {"id": 1}}
        method = dice.choice([*results, "getUpdates", "getUpdates"])
        status = dice.choice(STATUSES)
        body = {"ok": True, "result": results[method]} if status == 200 else REFUSAL
        date = re.sub(r"[^ -~]", "", dice.edit(dice.choice(DATES)))[:200]
        return method, (status, dice.payload(body), {"Date": date} if dice.chance(0.2) else {})

    async def feed(self, given):
        method, odd = given
        if not await self.destination():  # it was told that the chat is gone
            await self._link()
        self._odd = {method: odd}
        self._served.clear()
        await self._connect()
        if method == "sendMessage":
            await self._polled.wait()
            await self.send_alert(await self.destination())
        await self._served.wait()
        await asyncio.sleep(0.03)  # a trace that comes later is seen after the next input
        await self.check_log()
        return odd[0] == 200

    async def check(self):
        await self.feed(("getMe", (200, encoded({"ok": True, "result": {"username": "a"}}), {})))
        assert await self.send_alert(await self.destination())


SONG = "file: a/b.flac\nTitle: Blue\nArtist: Ann\nAlbum: Sea\nTrack: 1\nDisc: 1/2\n"
REPLIES = {
    "status": "volume: 50\nstate: play\nplaylistlength: 2\nnextsong: 1\nelapsed: 1\nduration: 9\n",
    "stats": "songs: 5\ndb_update: 1\n",
    "currentsong": SONG,
    "find": SONG * 2,
    "search": SONG,
    "list": "Album: Sea\n",
    "lsinfo": "directory: a\n",
    "listplaylists": "playlist: Sunday\n",
    "listplaylist": "file: a/b.flac\n",
}
COMMANDS = [{"play": name} for name in ("the album sea", "sunday", "music", "sea by ann")]
COMMANDS += [{"volume": 50}, {"next": True}, {"playing": True}]


class Mpd(_Bundled):
    """A new password makes the plugin connect afresh."""

    name, quick, round = "mpd", 12, 300

    async def start(self):
        self.dice.words = ["ACK [5@0] {} no\n", "OK\n", "list_OK\n", "binary: 9\n", "file", ": "]
        self._replies, self._passwords, self._writers = {}, itertools.count(), set()
        self._settled, self._password = asyncio.Event(), ""
        server = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        self.stack.callback(server.close)
        self.stack.callback(self._hang_up)
        shutil.copytree(Path(mpd.__file__).parent, self.folder / "data/plugins/mpd/mpd")
        await self.install(servers=f"Speaker = 127.0.0.1:{server.sockets[0].getsockname()[1]}")
        self._path = await self.hub.path("Speaker")

    def _hang_up(self):
        while self._writers:
            self._writers.pop().close()

    async def _serve(self, reader, writer):
        self._writers.add(writer)
        writer.write(b"OK MPD 0.23.5\n")
        in_list, password = None, ""
        with contextlib.closing(writer), contextlib.suppress(ConnectionError):
            async for line in reader:
                command, _, argument = line.decode().strip().partition(" ")
                password = argument if command == "password" else password
                if command == "command_list_ok_begin":
                    in_list = b""
                elif command == "command_list_end":
                    writer.write(in_list + b"OK\n")
                    in_list = None
                elif in_list is not None:
                    in_list += b"list_OK\n"
                elif command == "idle":
                    self._settle(password)
                else:
                    writer.write(encoded((REPLIES | self._replies).get(command, "")) + b"OK\n")
        self._settle(password)

    def _settle(self, password):
        """The plugin has read all that it wanted, or has given up."""
        if password == f'"{self._password}"':
            self._settled.set()

    def make(self):
        dice, command = self.dice, self.dice.choice([*REPLIES, "status", "status"])
        lines = dice.edit(REPLIES[command]).splitlines(keepends=True)
        if dice.chance(0.3):
            lines = dice.choices(lines, k=len(lines))
        reply = encoded("".join(lines))
        reply = dice.damage(reply) if dice.chance(0.1) else reply
        return {command: reply.rstrip(b"\n") + b"\n"}, dice.choice(COMMANDS)

    async def feed(self, given):
        self._replies, changes = given
        self._password = f"word {next(self._passwords)}"
        self._settled.clear()
        self._hang_up()
        await self.set("password", self._password)
        await self._settled.wait()
        asking = self.hub.request("POST", f"{self._path}/set", changes)
        status, action = await self.hurried(asking, most=6)
        assert status != 500, action
        await self.check_log()
        return action.get("status") in ("confirmed", "unconfirmed")

    async def check(self):
        await self.feed(({}, {"volume": 50}))
        await eventually(lambda: self.hub.sdk.devices.find("Speaker").available)
        assert (await self.hub.set("Speaker", play="the album sea"))["status"] == "confirmed"
