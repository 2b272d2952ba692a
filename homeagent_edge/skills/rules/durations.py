"""For how long each reading that a "for at least" condition names has been so."""

from collections.abc import Iterable

from msgspec import structs

from homeagent_edge.contracts.rules import Condition, Reading, Rule, all_conditions
from homeagent_edge.sdk import Event, Sdk

from .readings import Readings
from .subscriptions import Subscriptions


def _test(condition: Condition) -> Reading:
    return Reading(*structs.astuple(condition)[: len(Reading.__struct_fields__)])


class Durations:
    """It counts from the rule's saving or the hub's start at the earliest."""

    def __init__(self, sdk: Sdk, readings: Readings) -> None:
        self._clock, self._readings = sdk.clock, readings
        self._of_rule: dict[str, set[Reading]] = {}
        self._since: dict[Reading, dict[str, float]] = {}
        self._by_device: dict[str, list[Reading]] = {}
        """The tests that a device's report bears on."""
        handlers = {"device_state": self._on_device, "device_available": self._on_device}
        self._events = Subscriptions(sdk, handlers | {"devices_changed": self._index})

    def follow(self, rule_id: str, rule: Rule | None) -> None:
        tests = (
            {_test(it) for it in rule.definition.conditions if it.for_seconds} if rule else set()
        )
        if tests != self._of_rule.get(rule_id, set()):
            self._of_rule = {k: v for k, v in (self._of_rule | {rule_id: tests}).items() if v}
            self._index()

    def seconds(self, condition: Condition, device: str) -> float:
        now = self._clock.monotonic()
        return now - self._since.get(_test(condition), {}).get(device, now)

    def next_change(self, conditions: Iterable[Condition]) -> float | None:
        """The seconds until one of them has held for long enough."""
        left = (
            one.for_seconds - self.seconds(one, device)
            for one in all_conditions(conditions)
            if one.for_seconds
            for device in self._readings.devices(one)
        )
        return min((seconds for seconds in left if seconds > 0), default=None)

    def _index(self, event: Event | None = None) -> None:
        tests = {test for tests in self._of_rule.values() for test in tests}
        self._since = {test: self._since.get(test, {}) for test in tests}
        self._by_device = {}
        for test in tests:
            devices = self._readings.devices(test)
            for device in (*devices, *([test.compare.device] if test.compare else [])):
                self._by_device.setdefault(device, []).append(test)
            self._judge(test, devices)
        self._events.keep(tests)

    def _on_device(self, event: Event) -> None:
        device, changes = event.payload["device"], event.payload.get("changes", {})
        for test in self._by_device.get(device, ()):
            if test.property in changes and test.equals not in (None, changes[test.property]):
                self._since[test].pop(device, None)  # its state may have changed back already
            self._judge(test, self._readings.devices(test) if test.compare else [device])

    def _judge(self, test: Reading, devices: list[str]) -> None:
        for device in devices:
            if self._readings.verdict(test, device):
                self._since[test].setdefault(device, self._clock.monotonic())
            else:
                self._since[test].pop(device, None)
