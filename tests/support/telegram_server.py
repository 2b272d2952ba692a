"""A server that follows the Bot API's documentation, for the four methods that the plugin uses."""

import asyncio
import contextlib
import itertools
import time

from aiohttp import web

from tests.support import eventually
from tests.support.packages import FileServer

TOKEN = "123456:token-for_tests"


def refusal(code, description, **more):
    body = {"ok": False, "error_code": code, "description": description, **more}
    return web.json_response(body, status=code)


class Telegram(FileServer):
    def __init__(self):
        super().__init__()
        self.unconfirmed, self.sent, self.answers, self.blocked = [], [], [], set()
        self.retry_after = None
        self._numbers, self._news = itertools.count(7000), asyncio.Event()

    def write(self, chat, text, *, kind="private", age=0, **more):
        sender = {"id": chat, "first_name": "Sam"}
        message = {"message_id": 1, "from": sender, "chat": sender | {"type": kind}, "text": text}
        self._queue(message=message | {"date": int(time.time() - age)} | more)

    def press(self, chat, message):
        [[button]] = message["reply_markup"]["inline_keyboard"]
        assert len(button["callback_data"].encode()) <= 64
        self._queue(
            callback_query={"id": "9", "from": {"id": chat}, "data": button["callback_data"]}
        )

    async def next(self):
        await eventually(lambda: self.sent)
        return self.sent.pop(0)

    async def ask(self, chat, text, **more):
        self.write(chat, text, **more)
        reply = await self.next()
        assert reply["chat_id"] == chat
        return reply["text"]

    def _queue(self, **update):
        self.unconfirmed.append({"update_id": next(self._numbers), **update})
        self._news.set()

    async def _answer(self, request):
        _, bot, method = request.path.split("/")
        body = await request.json()
        if bot != f"bot{TOKEN}":
            return refusal(401, "Unauthorized")
        result = await getattr(self, f"_{method.lower()}")(**body)
        is_refusal = isinstance(result, web.Response)
        return result if is_refusal else web.json_response({"ok": True, "result": result})

    async def _getme(self):
        return {"id": 123456, "is_bot": True, "first_name": "Home", "username": "our_home_bot"}

    async def _getupdates(self, offset=0, limit=100, timeout=0, allowed_updates=()):
        self.unconfirmed = [it for it in self.unconfirmed if it["update_id"] >= offset]
        if timeout and not self.unconfirmed:
            self._news.clear()
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._news.wait(), timeout)
        return self.unconfirmed[:limit]

    async def _sendmessage(self, **message):
        if message["chat_id"] in self.blocked:
            return refusal(403, "Forbidden: bot was blocked by the user")
        if wait := self.retry_after:
            self.retry_after = None
            told = f"Too Many Requests: retry after {wait}"
            return refusal(429, told, parameters={"retry_after": wait})
        if not 0 < len(message["text"].strip().encode("utf-16-le")) <= 2 * 4096:
            return refusal(400, "Bad Request: message is too long")
        self.sent.append(message)
        return {"message_id": next(self._numbers)}

    async def _answercallbackquery(self, callback_query_id, text):
        assert len(text) <= 200
        self.answers.append(text)
        return True
