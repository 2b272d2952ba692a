"""Routes for timers."""

from functools import partial

from msgspec import structs

from homeagent_edge.contracts.home import HOME
from homeagent_edge.contracts.timers import Ring, Timer
from homeagent_edge.contracts.visibility import shown_label
from homeagent_edge.sdk import Actor, Request, Role, Sdk
from homeagent_edge.text.words import sentence

from .editing import Change, TimerEditor
from .matching import Match
from .service import NewTimer, TimerService
from .store import TimerStore
from .unanswered import Snooze, Stop, Unanswered
from .wording import Wording


class TimerRoutes:
    def __init__(
        self,
        sdk: Sdk,
        store: TimerStore,
        service: TimerService,
        editor: TimerEditor,
        wording: Wording,
        unanswered: Unanswered,
    ) -> None:
        self._sdk, self._store, self._wording = sdk, store, wording
        self._service, self._editor, self._unanswered = service, editor, unanswered
        add = partial(sdk.routes.add, role=Role.GUEST)
        add("GET", "/api/v1/timers", self._get)
        add("POST", "/api/v1/timers", self._post)
        add("PATCH", "/api/v1/timers/{id}", self._patch)
        add("DELETE", "/api/v1/timers/{id}", self._delete)
        add("POST", "/api/v1/timers/{id}/stop", self._stop)
        add("POST", "/api/v1/timers/{id}/snooze", self._snooze)

    async def _get(self, request: Request) -> dict[str, object]:
        """Timers, reminders and delayed actions."""
        return {
            "timers": [self._view(t, request.actor) for t in self._store.visible_to(request.actor)],
            "ringing": [self._ring_view(r) for r in self._unanswered.visible_to(request.actor)],
        }

    async def _post(self, request: Request) -> object:
        """Set a timer."""
        # Not the device's own button, so a guarded one still asks.
        origin = structs.replace(request.origin(), via="timer")
        result = await self._service.set(request.json(NewTimer), origin)
        home = self._sdk.services.get(HOME)
        said = result if isinstance(result, str) else home.describe(result, request.actor)
        return await self._answer(said, request)

    async def _patch(self, request: Request) -> object:
        """Pause, resume, extend or restart a timer."""
        change = structs.replace(request.json(Change), id=request.params["id"])
        return await self._answer(await self._editor.change(change, request.origin()), request)

    async def _delete(self, request: Request) -> object:
        """Cancel a timer."""
        said = await self._editor.cancel(Match(request.params["id"]), request.origin())
        return await self._answer(said, request)

    async def _stop(self, request: Request) -> object:
        """Stop what is ringing."""
        said = await self._unanswered.stop(Stop(request.params["id"]), request.origin())
        return await self._answer(said, request)

    async def _snooze(self, request: Request) -> object:
        """Snooze what is ringing."""
        snooze = structs.replace(request.json(Snooze), id=request.params["id"])
        return await self._answer(await self._unanswered.snooze(snooze, request.origin()), request)

    def _ring_view(self, ring: Ring) -> object:
        return {
            "id": ring.timer.id,
            "kind": ring.timer.kind,
            "text": ring.text,
            "at": ring.at,
            "sounding": self._unanswered.is_sounding(ring),
        }

    async def _answer(self, said: str, request: Request) -> object:
        return {"response": said} | await self._get(request)

    def _view(self, timer: Timer, viewer: Actor) -> object:
        return {
            "id": timer.id,
            "kind": timer.kind,
            "title": sentence(self._wording.title(timer)).removesuffix("."),
            "name": timer.name,
            "message": timer.message,
            "actions": timer.actions,
            "area": timer.maker.area,
            "set_by": shown_label(viewer, timer.maker.label) or timer.maker.actor.name,
            "seconds": timer.seconds,
            "for_seconds": timer.for_seconds,
            "seconds_left": round(self._store.seconds_left(timer), 1),
            "due": None if timer.paused_left is not None else timer.due,
            "paused": timer.paused_left is not None,
            "overdue": timer.overdue is not None,
        }
