"""The tools through which models and sentences ask who is home, and say so."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated

from msgspec import Meta, Struct

from homeagent_edge.contracts.home import HOME
from homeagent_edge.contracts.kernel import AUTH
from homeagent_edge.sdk import Device, InvalidError, NotFoundError, Origin, Role, Sdk, typed_tool
from homeagent_edge.text import names
from homeagent_edge.text.words import listed

from .person import whereabouts
from .service import MAX_PEOPLE, PeopleService

ME, EVERYONE = "me", "everyone"
_NOBODY = "I do not follow anyone yet. Say “I'm home”, or add people under Who is home."


class Question(Struct, forbid_unknown_fields=True):
    person: Annotated[str, Meta(description="a name or me; leave out for all")] = ""


class Word(Struct, forbid_unknown_fields=True):
    home: bool
    person: Annotated[str, Meta(description="a name, me or everyone")] = ME


def _are(people: Sequence[Device]) -> str:
    return (
        f"{listed([one.name for one in people], most=MAX_PEOPLE)} {'are' if people[1:] else 'is'}"
    )


def summary(people: Sequence[Device]) -> str:
    home, away, unknown = ([p for p in people if whereabouts(p) is v] for v in (True, False, None))
    said = [f"{_are(home)} home."] if home else []
    said += [f"{_are(away)} away."] if away else []
    said += [f"I do not know where {_are(unknown)}."] if unknown else []
    return " ".join(said) or _NOBODY


class PeopleTools:
    def __init__(self, sdk: Sdk, service: PeopleService) -> None:
        self._sdk, self._service = sdk, service

    async def ask(self, asked: Question, origin: Origin) -> str:
        if asked.person in ("", EVERYONE):
            return summary(self._service.everyone())
        if asked.person != ME:
            return summary([self._named(asked.person)])
        own = self._service.of_user(origin.actor.id)
        return summary([own]) if own else "I do not know where you are."

    async def tell(self, word: Word, origin: Origin) -> object:
        people = []
        if word.person not in (ME, EVERYONE):
            people = [self._named(word.person)]
        elif word.person == ME or origin.actor.signed_in or not self._service.everyone():
            people = [await self._speaker(word, origin)]
        if word.person == EVERYONE:
            people = self._service.everyone()
        return [await self._service.mark(one, word.home, origin) for one in people]

    async def _speaker(self, word: Word, origin: Origin) -> Device:
        auth = self._sdk.services.get(AUTH)
        if not origin.actor.signed_in:
            own = self._service.of_user(auth.owner().id)
            if not auth.alone or any(one is not own for one in self._service.everyone()):
                example = next((one.name for one in self._service.everyone()), None)
                how = f"“{example} {'is home' if word.home else 'has left'}”"
                raise InvalidError(
                    "I cannot tell who is speaking. "
                    + (
                        f"Say it with the name, as in {how}"
                        if example
                        else "Say it on your own phone"
                    )
                )
            origin = Origin(auth.owner(), origin.channel, origin.via, may_act=origin.may_act)
        return self._sdk.services.get(HOME).find(await self._service.person_for(origin))

    def _named(self, name: str) -> Device:
        for one in self._service.everyone():
            if name == one.id or names.fold(name) in map(names.fold, (one.name, *one.aliases)):
                return one
        raise NotFoundError(f"I do not follow anyone called {name[:100]}")


def add_tools(sdk: Sdk, service: PeopleService) -> None:
    tools = PeopleTools(sdk, service)
    tool = partial(typed_tool, on_demand=True, no_memory=True, role=Role.MEMBER)
    sdk.tools.add(tool("presence_get", "Who is home.", tools.ask, Question, read_only=True))
    sdk.tools.add(tool("presence_set", "Note that someone is home or away.", tools.tell, Word))
