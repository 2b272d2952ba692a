"""Registers voice's routes and settings. The pipeline is loaded when it is first needed."""

import importlib
from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from homeagent_edge.contracts.agent import AGENT
from homeagent_edge.contracts.home import HOME
from homeagent_edge.contracts.http import MAX_BODY_BYTES
from homeagent_edge.contracts.mqtt import MQTT
from homeagent_edge.sdk import (
    Event,
    HubError,
    InputChannel,
    Mqtt,
    MqttMessage,
    Origin,
    Output,
    OutputChannel,
    Plugin,
    Reply,
    Request,
    Role,
    Sdk,
)

from . import settings
from .site_settings import SiteSettingsStore

if TYPE_CHECKING:
    from .sites import Sites

HERMES_TOPICS = (
    "audioServer/+/audioFrame",
    "audioServer/+/+/audioSessionFrame",
    "audioServer/+/playFinished",
    "hotword/+/detected",
    "asr/textCaptured",
    "asr/stopListening",
    "tts/say",
    "dialogueManager/startSession",
    "dialogueManager/continueSession",
    "dialogueManager/endSession",
)
LISTEN_TOPIC = "homeagent/voice/+/listen"
MAX_RECORDING = 12 * 1024 * 1024
MQTT_CHECK_SECONDS = 3
ROUTES = (
    ("GET", "", "status", Role.GUEST),
    ("POST", "/prepare", "prepare", Role.GUEST),
    ("POST", "/turn", "turn", Role.GUEST),
    ("POST", "/transcribe", "transcribe", Role.OWNER),
    ("POST", "/speak", "speak", Role.GUEST),
    ("GET", "/sites", "list_sites", Role.GUEST),
    ("PATCH", "/sites/{id}", "change_site", Role.MEMBER),
    ("DELETE", "/sites/{id}", "forget_site", Role.MEMBER),
    ("POST", "/sites/{id}/listen", "listen", Role.MEMBER),
    ("POST", "/sites/{id}/say", "say", Role.MEMBER),
)


class VoicePlugin(Plugin):
    async def start(self, sdk: Sdk) -> None:
        self._sdk = sdk
        self._mqtt: Mqtt | None = None
        self._subscriptions = ExitStack()
        self._choices = SiteSettingsStore(sdk, self._subscribe)
        await self._choices.load()
        sdk.own(self._subscriptions.close)
        settings.define(sdk)
        sdk.settings.watch(self._apply_settings)
        sdk.own(sdk.services.get(AGENT).satellites.watch(self._apply_settings))
        sdk.own(sdk.services.get(HOME).follow_areas(self._move_area))
        sdk.channels.add_input(InputChannel("voice", self._deliver))
        sdk.events.subscribe("timer_rang", self._ring)
        sdk.events.subscribe("timer_stopped", self._stop_ringing)
        for name, about, send in (
            ("voice", 'say it aloud everywhere, or in one room as "Kitchen: hello"', self._say),
            ("voice_listen", "open the microphone in the room that it names", self._listen),
        ):
            sdk.channels.add_output(OutputChannel(name, about, send, on_demand=True))
        for method, path, handler, role in ROUTES:
            limit = MAX_RECORDING if handler in ("turn", "transcribe") else MAX_BODY_BYTES
            serve = partial(self._route, handler)
            sdk.routes.add(method, f"/api/v1/voice{path}", serve, role=role, max_body=limit)
        self._apply_settings()
        self._subscribe()
        sdk.spawn(self._follow_mqtt())

    async def stop(self) -> None:
        if self._is_loaded:
            await self._sites.close()

    @cached_property
    def _sites(self) -> "Sites":
        from .sites import Sites

        return Sites(self._sdk, self._choices)

    @property
    def _is_loaded(self) -> bool:
        return "_sites" in vars(self)

    async def _move_area(self, meant: Callable[[str | None], bool], new: str | None) -> None:
        if self._is_loaded or self._choices.all:
            await self._sites.move_area(meant, new)

    def _apply_settings(self) -> None:
        get = self._sdk.settings.get
        offered = self._sdk.services.get(AGENT).satellites.all
        if self._is_loaded or offered or get(settings.SATELLITES) or get(settings.MICROPHONE):
            self._sites.wire()

    async def _follow_mqtt(self) -> None:
        """The other ways in work without that plugin, which may come and go."""
        while True:
            await self._sdk.clock.sleep(MQTT_CHECK_SECONDS)
            if self._sdk.services.find(MQTT) is not self._mqtt:
                self._subscribe()

    def _subscribe(self) -> None:
        with self._subscriptions.pop_all():  # the old ones end last, so that there is no gap
            if mqtt := self._sdk.services.find(MQTT):
                handlers: list[tuple[str, str | None]] = [(LISTEN_TOPIC, None)]
                handlers += [(f"hermes/{topic}", None) for topic in HERMES_TOPICS]
                chosen = self._choices.all.items()
                handlers += [(c.listen_topic, site) for site, c in chosen if c.listen_topic]
                for topic, site in handlers:
                    self._subscriptions.callback(mqtt.subscribe(topic, partial(self._take, site)))
            self._mqtt = mqtt

    def _take(self, site: str | None, message: MqttMessage) -> None:
        if message.late and self._is_loaded:
            self._sites.hermes.missed(message)
        if message.retained:
            return
        if site is None and message.topic.startswith("hermes/"):
            self._sites.hermes.receive(message)
        elif site is None or self._choices.get(site).listen_payload.encode() in message.payload:
            try:
                self._sites.listen(site or message.topic.split("/")[2])
            except HubError as error:
                self._sdk.log.warning("did not listen for %r: %s", message.topic[:120], error)

    async def _route(self, name: str, request: Request) -> object:
        routes = importlib.import_module(".routes", __package__)
        return await getattr(routes, name)(self._sites, request)

    async def _deliver(self, reply: Reply, origin: Origin) -> None:
        """Nobody is waiting for it, as with a timer, so it begins with a chime."""
        if site := origin.channel.partition("/")[2]:
            self._sites.say(site, reply.response, chime=True, conversation=origin.conversation)

    def _ring(self, event: Event) -> None:
        timer = event.payload
        channel, _, site = timer["channel"].partition("/")
        if channel == "voice" and site and timer["kind"] == "timer" and not timer.get("missed"):
            self._sites.ring(site, timer["conversation"])

    def _stop_ringing(self, event: Event) -> None:
        channel, _, site = event.payload["channel"].partition("/")
        if channel == "voice" and self._is_loaded and not event.payload["more"]:
            self._sites.shared.arbiter.ringing.pop(site, None)

    async def _say(self, output: Output) -> dict[str, Any]:
        self._sites.announce(output.payload, output.meta)
        return {"status": "queued"}

    async def _listen(self, output: Output) -> dict[str, Any]:
        place, _, prompt = output.payload.partition(": ")
        self._sites.listen(place.strip(), prompt.strip())
        return {"status": "queued"}
