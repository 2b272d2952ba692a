"""Raises an emergency for smoke, gas, carbon monoxide or a leak, with no rule."""

from homeagent_edge.contracts.alerts import HAZARDS, Alert
from homeagent_edge.contracts.scheduler import SCHEDULER, Job
from homeagent_edge.sdk import Device, Event, Sdk
from homeagent_edge.text import names

from .service import AlertService

STILL_ON_SECONDS = 15 * 60, 3600, 4 * 3600, 12 * 3600
"""After each answer in turn. A leak sensor stays wet for hours after the leak has been seen to."""


class Hazards:
    """A sensor that is on has a job, which counts the answers, and falls due after each."""

    def __init__(self, sdk: Sdk, service: AlertService) -> None:
        self._sdk, self._service = sdk, service
        self.ignored: frozenset[str] = frozenset()
        """The devices that an owner has left out, such as a rain sensor that reports a leak."""

    async def open(self) -> None:
        self.ignored = await self._sdk.storage.get("ignored", frozenset[str]) or frozenset()
        # Unlike `storage`, jobs do not wait for a failing disk.
        self._scheduler = self._sdk.services.get(SCHEDULER)
        self._raised = await self._scheduler.open("hazards", int, self._on_due)
        self._sdk.own(self._raised.close)
        for job in self._raised.all():
            if job.restored:
                self._raised.remove(job.id)
        self._sdk.events.subscribe("device_state", self._on_state)
        self._sdk.events.subscribe("alert_answered", self._on_answer)
        for device in self.sensors():
            self._check(device)

    def sensors(self) -> list[Device]:
        return [device for device in self._sdk.devices.all() if _hazards_of(device)]

    async def watch(self, device: Device, watched: bool) -> None:
        ignored = self.ignored - {device.id} if watched else self.ignored | {device.id}
        await self._sdk.storage.set("ignored", ignored)
        self.ignored = ignored
        for name in () if watched else HAZARDS:
            self._service.withdraw(key := _key(device, name))
            self._raised.remove(key)
        self._check(device)

    def _on_state(self, event: Event) -> None:
        changes = event.payload["changes"]
        if HAZARDS.keys().isdisjoint(changes):
            return
        if device := self._sdk.devices.get(event.payload["device"]):
            for name in changes.keys() & _hazards_of(device):  # its state may have moved on
                self._follow(device, name, changes[name])

    def _on_answer(self, event: Event) -> None:
        if job := self._raised.get(event.payload["key"]):
            wait = STILL_ON_SECONDS[min(job.data, len(STILL_ON_SECONDS) - 1)]
            self._raised.put(Job(job.id, job.data + 1), wait)
            self._scheduler.flush_soon()

    def _on_due(self, job: Job[int], late: bool) -> None:
        for device in self.sensors():
            for name in _hazards_of(device):
                if _key(device, name) == job.id and device.available and device.state.get(name):
                    self._raised.put(Job(job.id, job.data))
                    self._send(device, name, f"{device.name} still reports {_what(device, name)}.")
                    return
        self._raised.put(job, STILL_ON_SECONDS[0])  # it cannot be heard just now

    def _check(self, device: Device) -> None:
        for name in _hazards_of(device):
            self._follow(device, name, device.state.get(name))

    def _follow(self, device: Device, name: str, value: object) -> None:
        key = _key(device, name)
        if device.id in self.ignored or value is not (self._raised.get(key) is None):
            return
        what = _what(device, name)
        if value:
            text = f"{device.name} reports {what}."
            self._raised.put(Job(key, 0))
        else:
            text = f"{device.name} reported {what}, and has stopped since."
            self._raised.remove(key)
            self._scheduler.flush_soon()
        record = next((one for one in self._service.sounding() if one.alert.key == key), None)
        if record:
            self._service.reword(record, text, again=bool(value))
        elif value:
            self._send(device, name, text)

    def _send(self, device: Device, name: str, text: str) -> None:
        title = HAZARDS[name].removeprefix("a ").capitalize()
        self._service.send(Alert(text, urgency="emergency", title=title, key=_key(device, name)))


def _what(device: Device, name: str) -> str:
    inside = device.area and names.fold(device.area) not in names.fold(device.name)
    return HAZARDS[name] + (f" in {device.area}" if inside else "")


def _hazards_of(device: Device) -> list[str]:
    """A gas meter's reading, a group, and a switch that is called `gas` are none."""
    found = (device.properties.get(name) for name in HAZARDS if not device.members)
    return [it.name for it in found if it and it.type == "boolean" and not it.settable]


def _key(device: Device, name: str) -> str:
    return f"hazard {device.id} {name}"
