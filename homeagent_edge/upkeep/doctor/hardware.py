"""What only a real board can show: its pins, ports, stick, sound, and the speed of its speech.

It asks the hub's own routes, so it sees what the hub sees. It moves no pin and opens no port.
"""

import io
import os
import re
import wave
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from homeagent_edge.contracts.kernel import ROUTER, Finding
from homeagent_edge.sdk import HubError, Request, Sdk, parse_json

T = TypeVar("T")

SYSTEM = Path("/")
SENTENCE = "Turn on the kitchen light."
SLOW_SECONDS = 3


class _Refusal(Struct):
    error: str


class _Pin(Struct):
    name: str
    pin: int | None
    used_by: str | None


class _Header(Struct):
    backend: str | None
    problem: str | None
    pins: list[_Pin]


class _Port(Struct):
    port: str
    terminal: str | None
    problem: str | None


class _Ports(Struct):
    ports: list[_Port]


class _Stick(Struct):
    port: str
    adapter: str | None
    baudrate: int | None = None
    rtscts: bool | None = None

    def __str__(self) -> str:
        if not self.adapter:
            return f"{self.port}, which is not known as a Zigbee stick"
        flow = "with" if self.rtscts else "no"
        return f"{self.port} ({self.adapter}, {self.baudrate} baud, {flow} flow control)"


class _Zigbee(Struct):
    sticks: list[_Stick]
    chosen: _Stick | None
    state: str
    problem: str | None


class _Engine(Struct):
    ready: bool
    engine: str | None
    problem: str | None


class _Voice(Struct):
    engines: dict[str, _Engine]


class _Heard(Struct):
    heard: str


def _read(name: str) -> str:
    path = SYSTEM / name
    return path.read_text(errors="replace").strip("\0\n") if path.exists() else ""


class Examination:
    def __init__(self, sdk: Sdk, request: Request) -> None:
        self._sdk, self._request = sdk, request

    async def findings(self) -> list[Finding]:
        checks: list[Callable[[], AsyncIterator[Finding]]]
        checks = [self.board, self.pins, self.serial, self.zigbee, self.audio, self.speech]
        found = []
        for check in checks:
            try:
                async for finding in check():
                    found.append(finding)
            except (HubError, OSError) as error:
                found.append(Finding(check.__name__, "unknown", f"Not checked: {error}."))
        return found

    async def _send(self, path: str, body: bytes | None = None) -> bytes:
        async def read(limit: int) -> bytes:
            return body or b""

        method, who = "GET" if body is None else "POST", self._request
        request = Request(method, f"/api/v1{path}", who.actor, who.channel)
        reply = await self._sdk.services.get(ROUTER).dispatch(request, read)
        assert isinstance(reply.body, bytes)
        if reply.status >= 400:
            raise HubError(parse_json(reply.body, _Refusal).error)
        return reply.body

    async def _get(self, path: str, shape: type[T]) -> T:
        return parse_json(await self._send(path), shape, path)

    async def _timed(self, path: str, body: bytes) -> tuple[bytes, float, float]:
        """The answer, and the seconds that a first and a second try took."""
        times = [self._sdk.clock.monotonic()]
        for _ in range(2):
            answer = await self._send(path, body)
            times.append(self._sdk.clock.monotonic())
        return answer, times[1] - times[0], times[2] - times[1]

    async def board(self) -> AsyncIterator[Finding]:
        model = _read("sys/firmware/devicetree/base/model") or "A machine that gives no model"
        system = re.search(r'PRETTY_NAME="(.*)"', _read("etc/os-release"))
        memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") >> 20
        runs = f", running {system[1]}" if system else ""
        yield Finding(
            "board", "ok", f"{model}, with {os.cpu_count()} cores and {memory} MiB{runs}."
        )

    async def pins(self) -> AsyncIterator[Finding]:
        header = await self._get("/drivers/gpio/header", _Header)
        if header.problem and "Raspberry Pi" in _read("sys/firmware/devicetree/base/model"):
            yield Finding("pins", "problem", f"The pins do not work: {header.problem}.", weight=60)
        elif header.problem:
            raise HubError(header.problem)
        else:
            used = ", ".join(f"{pin.name} ({pin.used_by})" for pin in header.pins if pin.used_by)
            detail = f"The header opens through {header.backend}. In use: {used or 'no pin'}."
            yield Finding("pins", "ok", detail)

    async def serial(self) -> AsyncIterator[Finding]:
        ports = (await self._get("/drivers/serial/ports", _Ports)).ports
        for port in ports:
            if port.problem:
                yield Finding("serial", "problem", f"{port.port}: {port.problem}.", weight=55)
            elif os.access(port.terminal or port.port, os.R_OK | os.W_OK):
                yield Finding("serial", "ok", f"The hub may use {port.port}.")
            else:
                advice = "Add the hub's user to the group dialout, and keep consoles off the port."
                yield Finding("serial", "warning", f"The hub may not use {port.port}.", advice, 20)
        if not ports:
            yield Finding("serial", "ok", "There is no serial port.")
        if console := re.search(r"\bconsole=(serial0|ttyAMA\d+|ttyS\d+)", _read("proc/cmdline")):
            detail = f"The system's console is on {console[1]}, so no board can use that port."
            yield Finding("serial", "warning", detail, "Take it out of cmdline.txt.", 20)

    async def zigbee(self) -> AsyncIterator[Finding]:
        zigbee = await self._get("/appliance/zigbee", _Zigbee)
        for stick in zigbee.sticks:
            yield Finding("zigbee", "ok", f"Plugged in: {stick}.")
        if zigbee.problem:
            detail = f"Zigbee2MQTT fails on {zigbee.chosen}: {zigbee.problem}."
            advice = "Check the adapter and baud rate under System, Broker and Zigbee."
            yield Finding("zigbee", "problem", detail, advice, 57)
        elif zigbee.chosen:
            yield Finding("zigbee", "ok", f"Zigbee2MQTT is {zigbee.state} on {zigbee.chosen}.")
        else:
            yield Finding("zigbee", "ok", "No stick has been chosen.")

    async def audio(self) -> AsyncIterator[Finding]:
        listed = re.findall(r"(?m)^(\d+)-(\d+): (.*?) *:(.*)", _read("proc/asound/pcm"))
        for use, word in (("capture", "microphone"), ("playback", "speaker")):
            devices = [(int(card), int(n), name) for card, n, name, uses in listed if use in uses]
            for card, number, name in devices:
                what = f"the {word} {name} (plughw:{card},{number})"
                if os.access(SYSTEM / f"dev/snd/pcmC{card}D{number}{use[0]}", os.R_OK | os.W_OK):
                    yield Finding("audio", "ok", f"The hub may use {what}.")
                else:
                    advice = "Add the hub's user to the group audio."
                    yield Finding("audio", "problem", f"The hub may not use {what}.", advice, 52)
            if not devices:
                yield Finding("audio", "ok", f"There is no {word}.")

    async def speech(self) -> AsyncIterator[Finding]:
        """The hub hears its own voice, with no speaker or microphone, and does not act on it."""
        engines = (await self._get("/voice", _Voice)).engines
        sound, *times = await self._timed("/voice/speak", msgspec.json.encode({"text": SENTENCE}))
        with wave.open(io.BytesIO(sound)) as file:
            length = file.getnframes() / file.getframerate()
        yield _speed(f"{engines['tts'].engine} made {length:.1f} s of speech", *times)
        if not engines["stt"].ready:
            yield Finding("speech", "unknown", f"Hearing is off: {engines['stt'].problem}.")
            return
        answer, *times = await self._timed("/voice/transcribe", sound)
        heard = parse_json(answer, _Heard).heard
        yield _speed(f'{engines["stt"].engine} heard "{SENTENCE}" as "{heard}"', *times)


def _speed(what: str, first: float, second: float) -> Finding:
    detail = f"{what} in {second:.1f} s, and in {first:.1f} s the first time."
    if second > SLOW_SECONDS:
        return Finding("speech", "warning", detail, "Use a smaller model, or a speech server.", 20)
    return Finding("speech", "ok", detail)
