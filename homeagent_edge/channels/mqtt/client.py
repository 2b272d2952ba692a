"""The `mqtt` service: many subscribers on one connection, which may drop and return."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from homeagent_edge.sdk import MqttMessage, UnavailableError, Undo

from .topics import check_filter, check_topic, has_wildcard, matches, merge

MAX_CACHED_TOPICS = 4096


class Link(Protocol):
    """One session with a broker."""

    def subscribe(self, filters: Sequence[str]) -> None: ...
    def unsubscribe(self, filters: Sequence[str]) -> None: ...
    def publish(self, topic: str, payload: bytes, retain: bool) -> None: ...


@dataclass(eq=False, slots=True)
class _Subscriber:
    filter: str
    handler: Callable[[MqttMessage], None]
    stored: set[str] = field(default_factory=set)
    """Topics whose retained message it has had: a newcomer makes the broker send them again."""
    active: bool = True
    has_failed: bool = False


class Client:
    def __init__(self, log: logging.Logger) -> None:
        self.configured = False
        self._log = log
        self._link: Link | None = None
        self._watchers: dict[object, Callable[[bool], None]] = {}
        # What the broker is asked for. Some brokers send a copy for each filter that matches,
        # so no two of these overlap.
        self._asked: dict[str, list[_Subscriber]] = {}
        self._wildcards: set[str] = set()
        self._audiences: dict[str, tuple[_Subscriber, ...]] = {}

    @property
    def connected(self) -> bool:
        return self._link is not None

    def subscribe(self, topic_filter: str, handler: Callable[[MqttMessage], None]) -> Undo:
        check_filter(topic_filter)
        subscriber = _Subscriber(topic_filter, handler)
        cover, sharing, replaced = topic_filter, [subscriber], []
        while other := self._overlapping(cover):
            cover = merge(cover, other) or cover
            sharing = self._forget(other) + sharing
            replaced.append(other)
        self._asked[cover] = sharing
        if has_wildcard(cover):
            self._wildcards.add(cover)
        self._audiences.clear()
        if self._link:
            if narrower := [other for other in replaced if other != cover]:
                self._link.unsubscribe(narrower)
            self._link.subscribe([cover])
        return lambda: self._unsubscribe(subscriber)

    def watch(self, handler: Callable[[bool], None]) -> Undo:
        token = object()
        self._watchers[token] = handler

        def undo() -> None:
            self._watchers.pop(token, None)

        return undo

    def publish(self, topic: str, payload: bytes, *, retain: bool = False) -> None:
        check_topic(topic)
        if self._link is None:
            raise UnavailableError(
                "the MQTT broker is not connected" if self.configured else "no MQTT broker is set"
            )
        self._link.publish(topic, payload, retain)

    def attach(self, link: Link | None) -> None:
        """Start to use a new link, or be without one."""
        if link is self._link:
            return
        self._link = link
        if link and self._asked:
            for sharing in self._asked.values():
                for subscriber in sharing:
                    subscriber.stored.clear()
            link.subscribe(list(self._asked))
        for watcher in list(self._watchers.values()):
            try:
                watcher(link is not None)
            except Exception:
                self._log.exception("a watcher of the connection failed")

    def deliver(self, message: MqttMessage) -> None:
        audience = self._audiences.get(message.topic)
        if audience is None:
            audience = self._find_audience(message.topic)
        for subscriber in audience:
            if message.retained and not message.late:
                if message.topic in subscriber.stored:
                    continue
                subscriber.stored.add(message.topic)
            try:
                if subscriber.active:
                    subscriber.handler(message)
            except Exception:
                level = logging.DEBUG if subscriber.has_failed else logging.ERROR
                subscriber.has_failed = True
                self._log.log(level, "a handler failed on %r", message.topic[:200], exc_info=True)

    def _find_audience(self, topic: str) -> tuple[_Subscriber, ...]:
        sharing = self._asked.get(self._overlapping(topic) or "", ())
        audience = tuple(one for one in sharing if matches(one.filter, topic))
        if len(self._audiences) >= MAX_CACHED_TOPICS:
            self._audiences.clear()
        if len(topic) <= 256:
            self._audiences[topic] = audience
        return audience

    def _overlapping(self, topic_filter: str) -> str | None:
        if topic_filter in self._asked:
            return topic_filter
        candidates = self._asked if has_wildcard(topic_filter) else self._wildcards
        return next((other for other in candidates if merge(topic_filter, other)), None)

    def _forget(self, cover: str) -> list[_Subscriber]:
        self._wildcards.discard(cover)
        return self._asked.pop(cover)

    def _unsubscribe(self, subscriber: _Subscriber) -> None:
        cover = self._overlapping(subscriber.filter)
        if not subscriber.active or cover is None:
            return
        subscriber.active = False
        self._asked[cover].remove(subscriber)
        self._audiences.clear()
        if not self._asked[cover]:
            self._forget(cover)
            if self._link:
                self._link.unsubscribe([cover])
