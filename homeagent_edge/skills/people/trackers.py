"""Follows OwnTracks and phones on the home network, for those who have set them up."""

import asyncio
import itertools
from functools import partial

from homeagent_edge.contracts.kernel import STATUS
from homeagent_edge.contracts.mqtt import MQTT, Mqtt
from homeagent_edge.sdk import InvalidError, MqttMessage, Role, Sdk, Undo

from . import owntracks
from .driver import PeopleDriver
from .person import GRACE, NETWORK, OWNTRACKS

PAUSE_SECONDS = 20
ROUNDS_PER_SEARCH = 10


class Trackers:
    def __init__(self, sdk: Sdk, driver: PeopleDriver) -> None:
        self._sdk, self._driver = sdk, driver
        self._mqtt: Mqtt | None = None
        self._subscribed: dict[tuple[str, str], Undo] = {}
        self._newest: dict[str, float] = {}
        """For each person, the time of the latest OwnTracks message."""
        self._scanning: asyncio.Task[None] | None = None
        self._answers: dict[str, tuple[float, bool | None]] = {}
        """For each person, since when the network has given its latest answer."""
        self._seen: set[str] = set()
        """Those whose phone has been seen in this run. Any other may have left long ago."""
        sdk.events.subscribe("plugins_changed", lambda event: self.review())

    def review(self) -> None:
        people, mqtt = self._driver.people, self._sdk.services.find(MQTT)
        wanted = {
            (key, person.owntracks + ending)
            for key, person in people.items()
            for ending in ("", "/event")
            if person.owntracks
        }
        for old in self._subscribed.keys() - (wanted if mqtt is self._mqtt else set()):
            self._subscribed.pop(old)()
        self._mqtt = mqtt
        for key, topic in wanted - self._subscribed.keys():
            if mqtt:
                undo = mqtt.subscribe(topic, partial(self._on_message, key))
                self._subscribed[key, topic] = self._sdk.own(undo)
        idle = not self._scanning or self._scanning.done()
        if idle and any(person.phones for person in people.values()) and not self._sdk.launch.demo:
            self._scanning = self._sdk.spawn(self._scan())

    async def take_owntracks(self, key: str, payload: bytes, *, retained: bool = False) -> None:
        sighting, person = owntracks.read(payload), self._driver.people.get(key)
        if not (sighting and person and (sighting.names_home or OWNTRACKS in person.readings)):
            return
        now = self._sdk.clock.time()
        time = min(sighting.time or now, now)
        if time >= min(self._newest.get(key, 0), now):
            self._newest[key] = time
            live = not retained and now - time < owntracks.LATE_SECONDS
            await self._driver.hear(key, OWNTRACKS, sighting.home, live=live)

    def _on_message(self, key: str, message: MqttMessage) -> None:
        async def take() -> None:
            try:
                await self.take_owntracks(key, message.payload, retained=message.retained)
            except InvalidError as error:
                self._warn(f"owntracks {key}", f"OwnTracks on {message.topic} is ignored: {error}.")
            else:
                self._sdk.status.clear(f"owntracks {key}")

        self._sdk.spawn(take())

    def _warn(self, key: str, text: str) -> None:
        self._sdk.services.get(STATUS).warn(self._sdk.name, key, text, Role.MEMBER)

    async def _scan(self) -> None:
        from .network import Scanner

        scanner = Scanner()
        for round_ in itertools.count():
            phones = {key: one.phones for key, one in self._driver.people.items() if one.phones}
            if not phones:
                return
            sought = {phone for own in phones.values() for phone in own}
            try:
                found = await scanner.present(sought, search=not round_ % ROUNDS_PER_SEARCH)
                self._sdk.status.clear("network")
            except OSError as error:
                self._warn("network", f"I cannot look for phones on this system: {error}.")
                found = dict.fromkeys(sought)
            for key, own in phones.items():
                if (person := self._driver.people.get(key)) and person.phones == own:
                    await self._judge(key, {found[phone] for phone in own})
            await self._sdk.clock.sleep(PAUSE_SECONDS)

    async def _judge(self, key: str, found: set[bool | None]) -> None:
        """Only after the grace period is a missing phone away, or a missing network unknown."""
        now, hear = self._sdk.clock.monotonic(), partial(self._driver.hear, key, NETWORK)
        answer = True if True in found else None if None in found else False
        first, (since, before) = key not in self._answers, self._answers.get(key, (now, answer))
        since = since if answer == before else now
        self._answers[key] = since, answer
        if answer:
            self._seen.add(key)
            await hear(True, live=not first)
        elif now - since >= self._sdk.settings.get(GRACE) * 60:
            await hear(answer, live=key in self._seen)
            self._seen.discard(key)
