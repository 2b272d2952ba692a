"""`homeagent chat`: a conversation in the terminal."""

import contextlib
import sys
import threading
from collections.abc import Iterator
from pathlib import Path

import click
from msgspec import Struct

from homeagent_edge.sdk import Reply, new_id

from . import manage
from .client import Client, RefusedError, say
from .options import data_dir_option
from .rooms import area_option, check_room

PROMPT = "> "
HELP = """\
/approvals                  list what is waiting for approval
/approve [N], /decline [N]  decide on one of those
/plugin list                show the plugins
/plugin enable NAME         switch one on
/plugin disable NAME        switch one off
/plugin reload              try those that failed again
/quit                       leave (or Ctrl-D); Ctrl-C stops a reply"""


class _Approval(Struct):
    id: str
    summary: str
    asked_by: str
    turn: str


class _Approvals(Struct):
    approvals: list[_Approval]


@click.command()
@area_option
@data_dir_option
def chat(area: str | None, data_dir: Path) -> None:
    """Talk to the running hub. Type /help for more."""
    check_room(hub := Client(data_dir), area)
    Chat(hub, area).run()


class Chat:
    def __init__(self, hub: Client, area: str | None) -> None:
        self._hub = hub
        self._area = area
        self._conversation = f"chat-{new_id()}"
        self._interactive = sys.stdin.isatty() and sys.stdout.isatty()
        self._follower: threading.Thread | None = None
        self._typing = False
        self._shown: list[_Approval] = []
        """Only what has been printed can be approved: nobody approves a thing unseen."""

    def run(self) -> None:
        self._follow()
        if self._interactive:
            _line_so_far()  # loads line editing and history
            say("Talk to your home. /help lists commands; Ctrl-D leaves.")
        self._show_approvals()
        while (text := self._read()) not in ("/quit", "/exit", "quit", "exit"):
            try:
                if text.startswith("/"):
                    self._command(text.split())
                elif text:
                    self._ask(text)
            except RefusedError as error:
                error.show()
            except (click.Abort, KeyboardInterrupt):
                say("")

    def _read(self) -> str:
        self._typing = self._interactive
        try:
            return input(PROMPT if self._interactive else "").strip().removeprefix("\ufeff")
        except UnicodeDecodeError:
            raise RefusedError("the text is not UTF-8: check the terminal's encoding") from None
        except (EOFError, KeyboardInterrupt):
            if self._interactive:
                say("")
            return "/quit"
        finally:
            self._typing = False

    def _ask(self, text: str) -> None:
        self._follow()
        where = {"conversation": self._conversation}
        try:
            body = {"message": text, "area": self._area, **where}
            reply = self._hub.call("POST", "/api/v1/chat", Reply, body)
        except KeyboardInterrupt:
            self._hub.call("POST", "/api/v1/chat/interrupt", object, where)
            say("\nStopped. Commands that were already sent still stand.")
            return
        say(reply.response)
        self._show_approvals(reply.turn)

    def _command(self, words: list[str]) -> None:
        match words:
            case ["/plugin"] | ["/plugin", "list"]:
                manage.show(self._hub)
            case ["/plugin", "enable", name]:
                manage.enable(self._hub, name)
            case ["/plugin", "disable", name]:
                manage.disable(self._hub, name)
            case ["/plugin", "reload"]:
                manage.reload(self._hub)
            case ["/approvals"]:
                if not self._show_approvals():
                    say("Nothing is waiting for approval.")
            case [("/approve" | "/decline") as verb, *number] if len(number) < 2:
                self._decide(verb == "/approve", *number)
            case ["/help"]:
                say(HELP)
            case _:
                raise RefusedError(f"{' '.join(words)} is not a command. These are:\n{HELP}")

    def _show_approvals(self, turn: str | None = None) -> bool:
        pending = self._hub.call("GET", "/api/v1/approvals", _Approvals).approvals
        if not (found := [approval for approval in pending if turn in (None, approval.turn)]):
            return False
        self._shown = found
        for number, approval in enumerate(found, 1):
            summary = " ".join(approval.summary.split())
            say(f"  {number}. Waiting for approval: {summary} (asked by {approval.asked_by})")
        say("Type /approve or /decline" + (", and a number." if len(found) > 1 else "."))
        return True

    def _decide(self, approve: bool, number: str = "") -> None:
        choices = {str(index): approval for index, approval in enumerate(self._shown, 1)}
        if not (chosen := choices.get(number or ("1" if len(choices) == 1 else ""))):
            raise RefusedError("say which one, by its number in /approvals")
        path = f"/api/v1/approvals/{chosen.id}"
        answer = self._hub.call("POST", path, object, {"approve": approve})
        match answer:
            case {"started": True}:
                outcome = " (started)"
            case {"device": _, "status": status}:
                outcome = f" ({status})"
            case _:
                outcome = ""
        say(f"{'Approved' if approve else 'Declined'}: {chosen.summary}{outcome}")

    def _follow(self) -> None:
        """Listen for later news, and again after the hub has restarted."""
        if not self._follower or not self._follower.is_alive():
            news = self._hub.follow_ups(self._conversation)
            self._follower = threading.Thread(target=self._print_news, args=[news], daemon=True)
            self._follower.start()

    def _print_news(self, news: Iterator[str]) -> None:
        for text in news:
            typing = self._typing
            if typing:
                click.echo("\r\x1b[K", nl=False)
            say(text)
            if typing:
                click.echo(PROMPT + _line_so_far(), nl=False)


def _line_so_far() -> str:
    with contextlib.suppress(ImportError):
        import readline

        typed = readline.get_line_buffer()
        return "" if typed.endswith("\n") else typed
    return ""
