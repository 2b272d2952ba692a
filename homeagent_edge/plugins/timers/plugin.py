"""Puts the timers' parts together, with their tools and routes."""

from functools import partial

from msgspec import structs

from homeagent_edge.sdk import Plugin, Request, Role, Sdk
from homeagent_edge.sdk._hub.home import HOME
from homeagent_edge.sdk._hub.timers import TIMERS, Timer
from homeagent_edge.sdk._hub.typed_tools import typed_tool
from homeagent_edge.sdk._hub.words import sentence

from .amending import Amender, Change
from .bell import Bell
from .book import Book
from .choosing import Choice, Which
from .dependents import TimerDependents
from .desk import Desk, Setting
from .outcomes import Outcomes
from .retries import Retries
from .rings import Rings
from .temporary import Temporary
from .wording import Wording

_SET = (
    "Set a timer, a reminder (message) or delayed device actions, in `seconds` or `at` 19:00 or"
    " 2027-01-31T19:00. for_seconds changes the devices back after that long."
)
_CANCEL = "Cancel a timer or reminder. `all` takes alarms or reminders only with their `kind`."
_CHANGE = "Pause, resume, lengthen or shorten a timer. `seconds` picks one by its length."


class Timers:
    def __init__(self, book: Book, temporary: Temporary, bell: Bell, rings: Rings) -> None:
        self.just_rang = rings.just_heard
        self.visible_to = book.visible_to
        self.seconds_left = book.seconds_left
        self.set_for = temporary.set_for
        self.catch_up = bell.catch_up
        self.follow_up = bell.follow_up
        self.opens = bell.opens


class TimersPlugin(Plugin):
    async def start(self, sdk: Sdk) -> None:
        self._sdk = sdk
        self._book = book = Book(sdk)
        self._wording = wording = Wording(sdk.clock, home := sdk.services.get(HOME))
        temporary, outcomes = Temporary(sdk, book), Outcomes(sdk, book)
        retries = Retries(sdk, book, temporary, wording, outcomes)
        bell = Bell(sdk, book, temporary, wording, outcomes, retries)
        await book.open(bell.on_due)
        retries.resume()
        self._amender = amender = Amender(sdk, book, wording)
        self._desk = desk = Desk(sdk, book, temporary, wording, amender)
        sdk.services.provide(TIMERS, Timers(book, temporary, bell, amender.rings))
        sdk.own(home.add_dependents(TimerDependents(book, wording)))

        tool = partial(typed_tool, on_demand=True, no_memory=True)
        for made in (
            tool("timer_set", _SET, desk.set, Setting, on_demand=False),
            tool("timer_list", "List timers and reminders.", desk.read, Which, read_only=True),
            tool("timer_cancel", _CANCEL, amender.cancel, Choice),
            tool("timer_change", _CHANGE, amender.change, Change),
        ):
            sdk.tools.add(made)

        add = partial(sdk.routes.add, role=Role.GUEST)
        add("GET", "/api/v1/timers", self._get)
        add("POST", "/api/v1/timers", self._post)
        add("PATCH", "/api/v1/timers/{id}", self._patch)
        add("DELETE", "/api/v1/timers/{id}", self._delete)

    async def _get(self, request: Request) -> dict[str, object]:
        return {"timers": [self._view(t) for t in self._book.visible_to(request.actor)]}

    async def _post(self, request: Request) -> object:
        # Not the device's own button, so a guarded one still asks.
        origin = structs.replace(request.origin(), via="timer")
        result = await self._desk.set(request.json(Setting), origin)
        home = self._sdk.services.get(HOME)
        said = result if isinstance(result, str) else home.describe(result, request.actor)
        return await self._answer(said, request)

    async def _patch(self, request: Request) -> object:
        change = structs.replace(request.json(Change), id=request.params["id"])
        return await self._answer(await self._amender.change(change, request.origin()), request)

    async def _delete(self, request: Request) -> object:
        said = await self._amender.cancel(Choice(request.params["id"]), request.origin())
        return await self._answer(said, request)

    async def _answer(self, said: str, request: Request) -> object:
        return {"response": said} | await self._get(request)

    def _view(self, timer: Timer) -> object:
        return {
            "id": timer.id,
            "kind": timer.kind,
            "title": sentence(self._wording.title(timer)).removesuffix("."),
            "name": timer.name,
            "message": timer.message,
            "actions": timer.actions,
            "area": timer.maker.area,
            "set_by": timer.maker.label or timer.maker.actor.name,
            "seconds": timer.seconds,
            "seconds_left": round(self._book.seconds_left(timer), 1),
            "due": None if timer.paused_left is not None else timer.due,
            "paused": timer.paused_left is not None,
            "overdue": timer.overdue is not None,
        }
