"""Alerts in Telegram, and a chat with the house. The hub asks for news, so it opens no port."""

import threading
from typing import Any

from bot_api import Bot, ChatGoneError
from remote import line

from homeagent_plugin import Error, Sdk

STALE_SECONDS = 120
MAX_RETRY_SECONDS = 60
TOO_LATE = "I was out of reach when you sent “{}”, so I have not done it. Send it again if need be."
WELCOME = "This chat is linked to {}. Alerts come here, and you can ask me what you would at home."


class Connection:
    """To one bot, until the settings change."""

    def __init__(self, sdk: Sdk, settings: dict[str, Any]) -> None:
        self._sdk = sdk
        self._token = settings["token"].strip()
        self._bot = Bot(sdk, settings["base_url"].strip().rstrip("/"), self._token)
        self.closed = threading.Event()
        self.problem = ""
        self._offer("An owner must first give the Telegram plugin a bot's token.")
        if self._token:
            threading.Thread(target=self._listen, daemon=True).start()

    def _offer(self, how: str, url: str = "") -> None:
        if not self.closed.is_set():
            transport = {"label": "Telegram", "link": "code", "help": how, "url": url}
            self._sdk.alerts.carry(transport, self._send)

    def _send(self, alert: dict[str, Any]) -> dict[str, str]:
        text = "\n".join(filter(None, (alert["title"], alert["text"])))
        button = {"text": alert["button"], "callback_data": alert["id"]}
        try:
            self._bot.send(alert["address"], text, button if alert["button"] else None)
        except ChatGoneError as error:
            return {"gone": str(error)}
        return {}

    def _listen(self) -> None:
        name, wait = "", 1
        while not self.closed.is_set():
            try:
                if not name:
                    name = self._bot.call("getMe")["username"]
                    url = f"https://t.me/{name}?start={{code}}"
                    self._offer(f"In Telegram, send {{code}} to @{name}.", url)
                updates, now = self._bot.updates()
            except Exception as error:  # no reply, however odd, may end this thread
                self._note(f"The hub cannot hear from Telegram: {line(error, 300)}.")
                self.closed.wait(wait)
                name, wait = "", min(2 * wait, MAX_RETRY_SECONDS)
                continue
            self.problem, wait = "", 1
            for update in updates:
                try:
                    self._take(update, now)
                except Exception as error:
                    self._sdk.log("warn", f"passed over a message: {error}")

    def _note(self, problem: str) -> None:
        if problem != self.problem:
            self._sdk.log("warn", problem)
        self.problem = problem
        self._offer(problem)  # so that whoever tries to link a chat is told

    def _take(self, update: dict[str, Any], now: float) -> None:
        """A stranger gets no answer of any kind, and neither does a group."""
        if press := update.get("callback_query"):
            if said := self._sdk.alerts.answer(str(press["from"]["id"]), press["data"]):
                self._bot.call(
                    "answerCallbackQuery", callback_query_id=press["id"], text=line(said)
                )
        elif (message := update.get("message")) and message["chat"]["type"] == "private":
            chat = str(message["chat"]["id"])
            if said := self._answer(chat, message, now):
                self._bot.send(chat, said)

    def _answer(self, chat: str, message: dict[str, Any], now: float) -> str:
        """Gives what the plugin itself has to say. The hub's reply comes as an alert does."""
        alerts, text = self._sdk.alerts, message.get("text", "").strip()
        code = text.removeprefix("/start").strip()
        label = line(f"Telegram ({message['chat'].get('first_name', chat)})", 100)
        if code and (person := alerts.link(code, chat, label)):
            return WELCOME.format(person)
        if not (person := alerts.person(chat)):
            return ""
        if text.startswith("/start"):
            return WELCOME.format(person)
        if not text or "forward_origin" in message:
            return "I only take text that you have written yourself."
        if now - message["date"] > STALE_SECONDS:
            return TOO_LATE.format(line(text, 80))
        try:
            alerts.receive(chat, text)
        except Error as error:
            return f"I could not take that: {error}."
        return ""


def start(sdk: Sdk) -> None:
    connection, changing = Connection(sdk, sdk.settings.all()), threading.Lock()

    def reconnect(_: object) -> None:
        nonlocal connection
        with changing:
            connection.closed.set()
            connection = Connection(sdk, sdk.settings.all())

    sdk.settings.watch(reconnect)
    sdk.add_check(lambda: connection.problem)
