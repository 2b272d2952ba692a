"""Finds the timer that a request means."""

from typing import Literal

from msgspec import Struct

from homeagent_edge.contracts.home import Home
from homeagent_edge.contracts.kernel import Auth
from homeagent_edge.contracts.timers import Timer, TimerKind
from homeagent_edge.sdk import Actor, InvalidError, NotFoundError, Origin
from homeagent_edge.text import names
from homeagent_edge.text.times import length_in_words
from homeagent_edge.text.words import listed

from .store import TimerStore
from .wording import Wording

NAME_IT = "To change one, give its name or its time."


class Which(Struct, forbid_unknown_fields=True):
    id: str = ""
    name: str = ""
    area: str = ""
    seconds: float = 0
    kind: Literal[TimerKind, "alarm"] | None = None
    device: str = ""
    ids: tuple[str, ...] = ()

    @property
    def names_one(self) -> bool:
        return bool(self.id or self.ids or self.name or self.area or self.seconds or self.device)


class Match(Which):
    all: bool = False


def words_of(text: str) -> set[str]:
    plain = text.replace("“", " ").replace("”", " ")
    return set(names.fold(plain).split()) - {"the", "my", "a", "to"}


def sort_of(timer: Timer) -> str:
    return "alarm" if timer.kind == "timer" and not timer.seconds else timer.kind


def is_anothers(maker: Actor, origin: Origin, auth: Auth) -> bool:
    return maker.signed_in and maker.id != origin.actor.id and not auth.alone


def _is_spared(timer: Timer, choice: Match) -> bool:
    """Taking "all timers" must not leave a heater on for good, or someone asleep."""
    if choice.id or choice.ids or choice.device or choice.name:
        return False
    return (
        timer.ending
        or bool(timer.overdue)
        or (sort_of(timer) in ("alarm", "reminder") and sort_of(timer) != choice.kind)
    )


class TimerMatcher:
    def __init__(self, store: TimerStore, home: Home, wording: Wording, auth: Auth) -> None:
        self._store, self._home, self._wording, self._auth = store, home, wording, auth

    def is_anothers(self, timer: Timer, origin: Origin) -> bool:
        return is_anothers(timer.maker.actor, origin, self._auth)

    def matching(self, which: Which, origin: Origin) -> list[Timer]:
        room = self._home.area(which.area) if which.area else None
        device = self._home.find(which.device, origin.area, origin.actor).id if which.device else ""
        words = words_of(which.name) or {which.name}
        found = [
            timer
            for timer in self._store.visible_to(origin.actor)
            if which.id in ("", timer.id)
            and (not which.ids or timer.id in which.ids)
            and which.kind in (None, timer.kind, sort_of(timer))
            and which.seconds in (0, timer.seconds)
            and (not which.area or (room and self._home.area(timer.maker.area or "") == room))
            and (not device or any(command.device == device for command in timer.actions))
            and (not which.name or words <= words_of(f"{timer.name} {timer.message}"))
        ]
        return [timer for timer in found if which.name and words_of(timer.name) == words] or found

    def within_reach(self, choice: Match, origin: Origin) -> list[Timer]:
        """Someone else's alarm must be named. Their timer will do if the speaker has none."""
        found = self.matching(choice, origin)
        if choice.names_one:
            return found
        own = [timer for timer in found if not self.is_anothers(timer, origin)]
        if choice.kind in ("timer", "alarm") and not choice.all:
            return own
        shared = [timer for timer in found if timer in own or sort_of(timer) != "alarm"]
        if choice.all:
            return shared
        likely = [timer for timer in shared if not _is_spared(timer, choice)] or shared
        return [timer for timer in likely if timer in own] or likely

    def meant(self, choice: Match, origin: Origin, paused: bool | None = None) -> list[Timer]:
        """Raises rather than guess."""
        if not (found := self.within_reach(choice, origin)):
            if others := self.matching(choice, origin):
                theirs = self._wording.titles(others)
                raise NotFoundError(f"I changed nothing: someone else set {theirs}. {NAME_IT}")
            raise NotFoundError(self.nothing(choice, origin))
        if choice.all:
            if taken := [timer for timer in found if not _is_spared(timer, choice)]:
                return taken
            raise NotFoundError(f"I changed nothing. {self.spared(choice, origin)}")
        if len(found := self.likeliest(choice, origin, paused)) == 1:
            return found
        apart = len({timer.maker.area for timer in found}) > 1
        titles = [self._with_room(t) if apart else self._wording.title(t) for t in found]
        if len(set(titles)) < len(titles):
            left = (length_in_words(round(self._store.seconds_left(timer))) for timer in found)
            titles = [f"{title} with {rest} left" for title, rest in zip(titles, left, strict=True)]
        raise InvalidError(f"which one: {listed(titles, 'or')}?")

    def likeliest(self, choice: Match, origin: Origin, paused: bool | None = None) -> list[Timer]:
        """`paused` is what is asked, so the others are the likelier."""
        found = self.within_reach(choice, origin)
        if not (choice.id or choice.device or choice.kind):
            found = [timer for timer in found if not _is_spared(timer, choice)] or found
        found = [timer for timer in found if (timer.paused_left is not None) != paused] or found
        here = [timer for timer in found if origin.area and timer.maker.area == origin.area]
        return here if len(here) == 1 else found

    def spared(self, choice: Match, origin: Origin) -> str:
        """What "all" leaves running, as a sentence."""
        reached = self.within_reach(choice, origin)
        found = self.matching(choice, origin)
        left = [timer for timer in found if _is_spared(timer, choice) or timer not in reached]
        return f"Still set: {self._wording.titles(left)}." if left and choice.all else ""

    def nothing(self, which: Which, origin: Origin) -> str:
        what = which.kind if which.kind in ("reminder", "alarm") else "timer"
        return f"there is no such {what}" if which.names_one else f"there are no {what}s"

    def _with_room(self, timer: Timer) -> str:
        title = self._wording.title(timer)
        return f"{title} in {timer.maker.area}" if timer.maker.area else title
