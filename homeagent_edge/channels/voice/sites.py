"""Creates, configures and lists the voice sites."""

import asyncio
import re
from collections.abc import Callable
from functools import partial
from typing import Literal

from msgspec import Struct, structs

from homeagent_edge.contracts.agent import AGENT
from homeagent_edge.contracts.home import HOME
from homeagent_edge.sdk import (
    BusyError,
    ConflictError,
    InvalidError,
    NotFoundError,
    Sdk,
    UnavailableError,
    VoiceSatellite,
)

from . import settings
from .arbitration import Arbiter
from .dialogue import Dialogue
from .engines.selection import Engines
from .ports.alsa import SoundCard
from .ports.driver import DriverPort
from .ports.hermes import TEXT_ONLY, Hermes, HermesPort
from .ports.port import Port, VoiceSession
from .ports.satellite import Satellite
from .settings import HUB_SITE, MAX_SITES, Address
from .site import Shared, Site, State
from .site_settings import SiteSettings, SiteSettingsStore

FORGETTABLE_SECONDS = 60
READY_SECONDS = 2

Source = Address | VoiceSatellite | tuple[str, str]


class SiteInfo(Struct):
    id: str
    kind: str
    area: str | None
    role: Literal["full", "text"]
    state: State | Literal["offline"]
    problem: str | None
    listen_topic: str
    listen_payload: str


class Sites:
    def __init__(self, sdk: Sdk, choices: SiteSettingsStore) -> None:
        self._sdk, self.choices = sdk, choices
        arbiter = Arbiter(sdk.clock)
        self.shared = Shared(sdk, Engines(sdk), Dialogue(sdk, arbiter), arbiter)
        self.hermes = Hermes(self.shared, self)
        self._sites: dict[str, Site] = {}
        self._wired: dict[str, tuple[Source, asyncio.Task[None]]] = {}
        sdk.spawn(self._stay_ready())

    async def _stay_ready(self) -> None:
        """While a microphone is connected, its next command must not wait for a model to load."""
        sdk = self._sdk
        while True:
            await sdk.clock.sleep(READY_SECONDS)
            sites = (s for s in self._sites.values() if s.name in self._wired or s.has_sent_audio)
            if any(self._is_reachable(site) and not self.text_only(site.name) for site in sites):
                self.shared.engines.warm_up()
                await sdk.clock.sleep(sdk.settings.get(settings.IDLE_SECONDS) / 3)

    def find(self, name: str) -> Site | None:
        return self._sites.get(name)

    def in_session(self, session: str | None) -> Site | None:
        sites = self._sites.values()
        return next((site for site in sites if site.session and site.session.id == session), None)

    def text_only(self, name: str) -> bool:
        return self.choices.get(name).role == "text"

    def names(self) -> list[str]:
        return sorted({*self._sites, *self.choices.all})

    def on_mqtt(self, name: str) -> Site:
        """A Hermes site exists from its first message."""
        if name in self._wired:
            raise ConflictError(f"{name} is the name of a site that is not on MQTT")
        if site := self._sites.get(name):
            return site
        settings.check_site(name)
        if len(self._sites) >= MAX_SITES:
            self._make_room(name)
        return self._add(name, HermesPort(self.hermes, name))

    def _make_room(self, newcomer: str) -> None:
        """Stray ids must not crowd out the sites that are in use, or that someone has set up."""
        passing = (site for site in self._sites.values() if site.name not in self._wired)
        oldest = min(passing, key=lambda site: (site.name in self.choices.all, site.last_active))
        quiet = self._sdk.clock.monotonic() - oldest.last_active > FORGETTABLE_SECONDS
        if not (quiet or newcomer in self.choices.all):
            raise BusyError(f"there are {MAX_SITES} voice sites already")
        self.remove(oldest.name)

    def _add(self, name: str, port: Port) -> Site:
        self._sites[name] = Site(name, port, partial(self.area, name), self.shared)
        return self._sites[name]

    def remove(self, name: str) -> None:
        if site := self._sites.pop(name, None):
            site.close()
        if wired := self._wired.pop(name, None):
            wired[1].cancel()

    def wire(self) -> None:
        """Bring the satellites and the sound card in line with the settings."""
        get = self._sdk.settings.get
        wanted: dict[str, Source] = {}
        if not self._sdk.launch.demo:
            wanted |= {one.name: one for one in self._sdk.services.get(AGENT).satellites.all}
            wanted |= settings.parse_satellites(get(settings.SATELLITES))
            if microphone := get(settings.MICROPHONE):
                wanted[HUB_SITE] = microphone, get(settings.SPEAKER) or "default"
        for name, (source, _) in list(self._wired.items()):
            if wanted.get(name) != source:
                self.remove(name)
        for name in wanted.keys() - self._wired.keys():
            self.remove(name)
            port = self._port(wanted[name])
            self._wired[name] = wanted[name], self._sdk.spawn(port.run(self._add(name, port)))

    def _port(self, source: Source) -> Satellite | DriverPort | SoundCard:
        if isinstance(source, Address):
            return Satellite(self._sdk, source)
        if isinstance(source, VoiceSatellite):
            return DriverPort(self._sdk, source)
        return SoundCard(self._sdk, *source)

    def area(self, name: str) -> str | None:
        """The chosen room; else the one that the satellite names, or that the site is named for."""
        areas = map(self._sdk.services.get(HOME).area, self._area_names(name))
        return next((area.name for area in areas if area), None)

    def _area_names(self, name: str) -> list[str]:
        chosen, site = self.choices.get(name).area, self._sites.get(name)
        guesses = site.port.area if site else None, name, re.sub("[_-]", " ", name)
        return [guess for guess in (guesses if chosen is None else [chosen]) if guess]

    async def move_area(self, meant: Callable[[str | None], bool], new: str | None) -> None:
        for name in self.names():
            if any(map(meant, self._area_names(name))) and self.area(name) in (new, None):
                await self.choices.set(
                    name, structs.replace(self.choices.get(name), area=new or "")
                )

    def info(self, name: str) -> SiteInfo:
        if name not in self.names():
            raise NotFoundError(f"there is no voice site called {name[:80]}")
        site, choice = self._sites.get(name), self.choices.get(name)
        return SiteInfo(
            name,
            site.port.kind if site else "hermes",
            self.area(name),
            choice.role,
            site.state if site and self._is_reachable(site) else "offline",
            site.problem if site else None,
            choice.listen_topic,
            choice.listen_payload,
        )

    def called(self, place: str) -> list[str]:
        """The site with this id, or else those in this room."""
        if place in self.names():
            return [place]
        area = self._sdk.services.get(HOME).area(place)
        return [name for name in self.names() if area and self.area(name) == area.name]

    def listen(self, place: str, prompt: str = "") -> str:
        """A Hermes satellite with its own wake word is silent until asked, so any id will do."""
        name = next(iter(self.called(place)), place)
        site = self.find(name) or self.on_mqtt(name)
        self.shared.engines.check_hearing()
        self._check_reachable(site)
        if self.text_only(name) or not site.port.can_listen:
            raise InvalidError(f"{name} opens its microphone only for its own wake word")
        site.request(VoiceSession(prompt, listen=True))
        return name

    def say(self, name: str, text: str, *, chime: bool = False, conversation: str = "") -> None:
        site = self.find(name) or self.on_mqtt(name)
        self._check_reachable(site)
        if self.text_only(name) or conversation == TEXT_ONLY:
            self.hermes.say(name, text)
        else:
            site.request(VoiceSession(text, chime=chime))

    def ring(self, name: str, conversation: str) -> None:
        if not (self.text_only(name) or conversation == TEXT_ONLY):
            (self.find(name) or self.on_mqtt(name)).ring()

    def announce(self, text: str, place: str = "") -> None:
        """At `place`, or at a place that starts the text, as in "Kitchen: hello"; else at all."""
        head, _, rest = text.partition(":")
        head, home = head.strip(), self._sdk.services.get(HOME)
        if not place and rest.strip() and (self.called(head) or home.area(head)):
            place, text = head, rest.strip()
        names = self.called(place) if place else self.names()
        if not (names := [name for name in names if self._is_reachable(self.find(name))]):
            raise UnavailableError(f"there is no speaker {f'at {place[:80]}' if place else 'yet'}")
        for name in names:
            self.say(name, text)

    def _is_reachable(self, site: Site | None) -> bool:
        return site.port.connected if site and site.name in self._wired else self.hermes.connected

    def _check_reachable(self, site: Site) -> None:
        if not self._is_reachable(site):
            raise UnavailableError(f"the voice site {site.name} is not connected")

    async def close(self) -> None:
        for name in list(self._sites):
            self.remove(name)
        await self.shared.engines.close()

    async def choose(self, name: str, choice: SiteSettings | None) -> None:
        await self.choices.set(name, choice)
        if choice is None and name not in self._wired:
            self.remove(name)
