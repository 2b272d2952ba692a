"""Triggers on something that arrives: a phrase, a webhook, an MQTT message or a plugin's event."""

import hashlib
from collections.abc import Mapping
from typing import Any

from homeagent_edge.contracts.mqtt import MQTT, Mqtt, MqttMessage
from homeagent_edge.contracts.rules import FormField, Phrase, Rule, Trigger
from homeagent_edge.sdk import (
    DeniedError,
    Event,
    HubError,
    InvalidError,
    NotFoundError,
    Request,
    Role,
    UnavailableError,
    Undo,
    parse_json,
)
from homeagent_edge.text import names

from ..firing import Firing
from ..readings import check_limits, has_test, passes, test_in_words
from ..registry import AttachedTrigger
from ..subscriptions import Subscriptions
from ..validation import Validator
from .device_triggers import TEST_FIELDS

WEBHOOKS = "/hooks/rules/"
MAX_PAYLOAD_BYTES = 16 * 1024
MAX_VALUE_LENGTH = 200
_PAYLOAD_FIELDS = (
    FormField("property", "Key in its JSON (optional)", hint="Such as state, or door.state."),
    *TEST_FIELDS,
)


def _spoken(phrase: str) -> str:
    """Speech recognisers write "good night" as readily as "goodnight"."""
    return "".join(filter(str.isalnum, names.fold(phrase))) or phrase


class SpokenPhrase(AttachedTrigger):
    """When someone says it. It runs as the speaker, who can undo it.

    {"phrase": "goodnight"}
    """

    key, title = "phrase", "Someone says a phrase"
    fields = (FormField("phrase", "Phrase", required=True),)

    async def open(self) -> None:
        self._phrases: dict[str, dict[str, tuple[Phrase, int]]] = {}

    def check(self, part: Trigger, validator: Validator) -> Trigger:
        return Trigger(phrase=names.checked(part.phrase, "a phrase"))

    def say(self, part: Trigger) -> str:
        return f"someone says “{part.phrase}”"

    def attach(self, rule: Rule, number: int, trigger: Trigger, *, fresh: bool) -> Undo:
        def detach() -> None:
            if self._phrases.get(key, {}).pop(rule.id, None) and not self._phrases[key]:
                del self._phrases[key]

        key = _spoken(trigger.phrase)
        self._phrases.setdefault(key, {})[rule.id] = Phrase(trigger.phrase, rule.id), number
        return detach

    def all(self) -> list[Phrase]:
        return [phrase for alike in self._phrases.values() for phrase, _ in alike.values()]

    def like(self, text: str) -> list[tuple[Phrase, int]]:
        """Each with its trigger's number."""
        return list(self._phrases.get(_spoken(text), {}).values())


def _decoded(payload: bytes) -> Any:
    try:
        return parse_json(payload, object)
    except InvalidError:
        return payload.decode(errors="replace").strip()


def kept_value(value: object) -> Any:
    """What a message may name of a payload."""
    if isinstance(value, str):
        return " ".join(value.split())[:MAX_VALUE_LENGTH]
    return value if isinstance(value, int | float) else None


class _OnPayload(AttachedTrigger):
    from_outside = True

    def check(self, part: Trigger, validator: Validator) -> Trigger:
        check_limits(part, part.property or "the payload")
        return part

    def test_in_words(self, part: Trigger) -> str:
        if has_test(part):
            return f" and its {part.property or 'payload'} {test_in_words(part)}"
        return f" and has {part.property}" if part.property else ""

    def receive(self, rule_id: str, number: int, trigger: Trigger, value: Any) -> None:
        for key in trigger.property.split(".") if trigger.property else ():
            value = value.get(key) if isinstance(value, Mapping) else None
        if has_test(trigger):
            as_text = isinstance(trigger.equals, str) and type(value) in (int, float)
            fits = passes(trigger, str(value) if as_text else value)
        else:
            fits = value is not None or not trigger.property
        if fits and (rule := self.engine.rules.get(rule_id)):
            firing = Firing(value=kept_value(value), trigger=number)
            if trigger.webhook or not self.engine.loops.echoes(rule):
                self.engine.fire(rule, firing)


class Webhook(_OnPayload):
    """At a `POST` to the rule's `webhook_path`, which needs no key.

    `equals`, `above` and `below` test the payload, which may have 16 KiB. With `property`, such as
    `door.state`, they test one key of its JSON.

    {"webhook": true, "property": "door.state", "equals": "open"}
    """

    key, title, start = "webhook", "Its web address is called", True
    fields = _PAYLOAD_FIELDS

    async def open(self) -> None:
        self._by_digest: dict[bytes, dict[int, tuple[str, Trigger]]] = {}
        self.sdk.routes.add(
            "POST", WEBHOOKS + "{secret}", self._call, role=Role.GUEST, max_body=MAX_PAYLOAD_BYTES
        )

    def say(self, part: Trigger) -> str:
        return f"its webhook is called{self.test_in_words(part)}"

    def attach(self, rule: Rule, number: int, trigger: Trigger, *, fresh: bool) -> Undo:
        def detach() -> None:
            self._by_digest.pop(digest, None)

        digest = _digest(rule.secret)
        self._by_digest.setdefault(digest, {})[number] = rule.id, trigger
        return detach

    async def _call(self, request: Request) -> object:
        """Call a rule's webhook."""
        # The caller learns nothing of the home, not even whether the conditions held.
        if not (triggers := self._by_digest.get(_digest(request.params["secret"]))):
            raise NotFoundError("no running rule has this address")
        payload = _decoded(request.body) if request.body else dict(request.query) or ""
        for number, (rule_id, trigger) in list(triggers.items()):
            self.receive(rule_id, number, trigger, payload)
        return {}


def _digest(secret: str) -> bytes:
    """How long a look-up takes then says nothing of the secret."""
    return hashlib.sha256(secret.encode(errors="replace")).digest()


class Topic(_OnPayload):
    """At an MQTT message that is not retained.

    Wildcards work. Only an owner may name a topic. The payload is tested as for a webhook.

    {"topic": "garden/+/moisture", "below": 20}
    """

    key, title = "topic", "An MQTT message arrives"
    fields = FormField("topic", "Topic", required=True), *_PAYLOAD_FIELDS

    async def open(self) -> None:
        self._wanted: dict[tuple[str, int], Trigger] = {}
        self._ends: dict[tuple[str, int], Undo] = {}
        self._mqtt: Mqtt | None = None
        self._events = Subscriptions(self.sdk, {"plugins_changed": self._subscribe})

    def check(self, part: Trigger, validator: Validator) -> Trigger:
        kept = validator.before and part.topic in [t.topic for t in validator.before.triggers]
        if not (kept or validator.origin.actor.role is Role.OWNER):
            raise DeniedError("only an owner may have a rule listen to an MQTT topic")
        if not (mqtt := self.sdk.services.find(MQTT)):
            raise UnavailableError("the mqtt plugin is off, so no topic can be listened to")
        mqtt.subscribe(part.topic, lambda message: None)()  # raises for a bad filter
        return super().check(part, validator)

    def say(self, part: Trigger) -> str:
        return f"a message arrives on {part.topic}{self.test_in_words(part)}"

    def problem(self, part: Trigger) -> str:
        mqtt = self.sdk.services.find(MQTT)
        return "" if mqtt and mqtt.configured else "It needs an MQTT broker."

    def attach(self, rule: Rule, number: int, trigger: Trigger, *, fresh: bool) -> Undo:
        def detach() -> None:
            del self._wanted[rule.id, number]
            self._subscribe()

        self._wanted[rule.id, number] = trigger
        self._subscribe()
        return detach

    def _subscribe(self, event: Event | None = None) -> None:
        """The mqtt plugin may start after the rules, or start again."""
        mqtt = self.sdk.services.find(MQTT)
        for key in [key for key in self._ends if mqtt is not self._mqtt or key not in self._wanted]:
            self._ends.pop(key)()
        self._mqtt = mqtt
        self._events.keep(self._wanted)
        for key in self._wanted.keys() - self._ends.keys():
            if mqtt:
                self._listen(mqtt, key, self._wanted[key])

    def _listen(self, mqtt: Mqtt, key: tuple[str, int], trigger: Trigger) -> None:
        def on_message(message: MqttMessage) -> None:
            own = message.topic.startswith("homeagent/reply/")
            if not (message.retained or own) and len(message.payload) <= MAX_PAYLOAD_BYTES:
                self.receive(*key, trigger, _decoded(message.payload))

        try:
            self._ends[key] = self.sdk.own(mqtt.subscribe(trigger.topic, on_message))
        except HubError as error:
            self.sdk.log.warning("a rule cannot listen to %s: %s", trigger.topic, error)


class PluginEvent(_OnPayload):
    """At a plugin's event. The payload is tested as for a webhook.

    {"event": "plugin.weather.warning"}
    """

    key, title = "event", "A plugin publishes an event"
    fields = FormField("event", "Event", required=True, hint="plugin.NAME.TOPIC"), *_PAYLOAD_FIELDS

    def check(self, part: Trigger, validator: Validator) -> Trigger:
        if not part.event.startswith("plugin.") or part.event.count(".") < 2 or "*" in part.event:
            raise InvalidError("an event is a plugin's, and is written plugin.NAME.TOPIC")
        return super().check(part, validator)

    def say(self, part: Trigger) -> str:
        return f"the event {part.event} comes{self.test_in_words(part)}"

    def attach(self, rule: Rule, number: int, trigger: Trigger, *, fresh: bool) -> Undo:
        def on_event(event: Event) -> None:
            if not event.audience:
                self.receive(rule.id, number, trigger, event.payload)

        return self.sdk.events.subscribe(trigger.event, on_event)
