"""A stand-in for an ESPHome device, on the real wire protocol, and the real firmware."""

import asyncio
import base64
import contextlib
import os
import shutil
import struct

import pytest
from aioesphomeapi import MESSAGE_TYPE_TO_PROTO
from aioesphomeapi import api_pb2 as pb
from cryptography.exceptions import InvalidTag
from noise.connection import NoiseConnection

from tests.support import eventually, free_port

ROUTE = "/drivers/esphome/devices"
KEY = base64.b64encode(bytes(range(32))).decode()
_NUMBERS = {proto: number for number, proto in MESSAGE_TYPE_TO_PROTO.items()}


def _varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


class _Plain:
    def __init__(self, reader, writer):
        self.reader, self.writer = reader, writer

    async def greet(self, device):
        pass

    async def _number(self):
        (byte,) = await self.reader.readexactly(1)
        return byte if byte < 128 else byte & 127 | await self._number() << 7

    async def read(self):
        if await self._number():
            self.writer.write(b"\x00Bad indicator byte")
            raise ConnectionError
        size, kind = await self._number(), await self._number()
        return kind, await self.reader.readexactly(size)

    def write(self, kind, body):
        self.writer.write(b"\0" + _varint(len(body)) + _varint(kind) + body)


class _Encrypted(_Plain):
    async def greet(self, device):
        await self._frame()
        self._put(b"\1%s\0%s\0" % (device.info.name.encode(), device.id.encode()))
        self.noise = NoiseConnection.from_name(b"Noise_NNpsk0_25519_ChaChaPoly_SHA256")
        self.noise.set_as_responder()
        self.noise.set_psks(base64.b64decode(device.key))
        self.noise.set_prologue(b"NoiseAPIInit\0\0")
        self.noise.start_handshake()
        try:
            self.noise.read_message((await self._frame())[1:])
        except InvalidTag:
            self._put(b"\1Handshake MAC failure")
            raise ConnectionError from None
        self._put(b"\0" + self.noise.write_message())

    async def _frame(self):
        marker, size = struct.unpack(">BH", await self.reader.readexactly(3))
        if marker != 1:
            self._put(b"\1Bad indicator byte")
            raise ConnectionError
        return await self.reader.readexactly(size)

    def _put(self, frame):
        self.writer.write(struct.pack(">BH", 1, len(frame)) + frame)

    async def read(self):
        message = self.noise.decrypt(await self._frame())
        return int.from_bytes(message[:2]), message[4:]

    def write(self, kind, body):
        self._put(self.noise.encrypt(struct.pack(">HH", kind, len(body)) + body))


class StandIn:
    """Switches, locks and media players obey. As in the firmware, only changes are sent."""

    def __init__(self, name="Bench", mac="06:35:69:AB:F6:01", key=None, **info):
        self.info = pb.DeviceInfoResponse(
            name=name.lower().replace(" ", "-"), friendly_name=name, mac_address=mac, **info
        )
        self.id, self.key, self.port = mac.lower().replace(":", ""), key, free_port()
        self.entities, self.states, self.received = {}, {}, []
        self.frozen = False
        self._links, self._server = set(), None

    @property
    def config(self):
        return {"host": "127.0.0.1", "port": self.port} | ({"key": self.key} if self.key else {})

    def add(self, platform, name, state=None, **info):
        number = max((one.key for _, one in self.entities.values()), default=0) + 1
        listed = getattr(pb, f"ListEntities{platform}Response")(key=number, name=name, **info)
        self.entities[name] = platform, listed
        if state is not None:
            self.set(name, **state)
        return self

    def set(self, name, **fields):
        platform, listed = self.entities[name]
        shape = getattr(pb, f"{platform}StateResponse", pb.EventResponse)
        state = shape(key=listed.key, device_id=listed.device_id, **fields)
        if platform == "Event" or state != self.states.get(name):
            self.send(state)
        if platform != "Event":
            self.states[name] = state

    def send(self, *messages):
        for link in self._links:
            for message in messages:
                link.write(_NUMBERS[type(message)], message.SerializeToString())

    def got(self, shape):
        return [message for message in self.received if isinstance(message, shape)]

    async def start(self):
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", self.port)
        return self

    def stop(self, *, goodbye=False):
        if goodbye:
            self.send(pb.DisconnectRequest())
        self._server.close()
        while self._links:
            self._links.pop().writer.close()

    async def _serve(self, reader, writer):
        link = (_Encrypted if self.key else _Plain)(reader, writer)
        with contextlib.closing(writer), contextlib.suppress(ConnectionError, EOFError):
            await link.greet(self)
            self._links.add(link)
            while True:
                kind, body = await link.read()
                self.received.append(message := MESSAGE_TYPE_TO_PROTO[kind].FromString(body))
                for reply in () if self.frozen else self.answer(message):
                    link.write(_NUMBERS[type(reply)], reply.SerializeToString())
        self._links.discard(link)

    def answer(self, message):
        match message:
            case pb.HelloRequest():
                yield pb.HelloResponse(
                    api_version_major=1, api_version_minor=13, name=self.info.name
                )
            case pb.PingRequest():
                yield pb.PingResponse()
            case pb.DeviceInfoRequest():
                yield self.info
            case pb.ListEntitiesRequest():
                yield from (listed for _, listed in self.entities.values())
                yield pb.ListEntitiesDoneResponse()
            case pb.SubscribeStatesRequest():
                yield from self.states.values()
            case pb.SwitchCommandRequest():
                self.set(self._name(message), state=message.state)
            case pb.LockCommandRequest():
                locks = message.command == pb.LOCK_LOCK
                state = pb.LOCK_STATE_LOCKED if locks else pb.LOCK_STATE_UNLOCKED
                self.set(self._name(message), state=state)
            case pb.MediaPlayerCommandRequest():
                self._play(self._name(message), message)

    def _play(self, name, command):
        state, volume = self.states[name].state, self.states[name].volume
        if command.has_media_url or command.has_command:
            plays = command.command == pb.MEDIA_PLAYER_COMMAND_PLAY
            state = pb.MEDIA_PLAYER_STATE_PLAYING if plays else pb.MEDIA_PLAYER_STATE_PAUSED
        self.set(name, state=state, volume=command.volume if command.has_volume else volume)

    def _name(self, command):
        return next(name for name, (_, one) in self.entities.items() if one.key == command.key)


class Firmware:
    """Real ESPHome, built for its `host` platform. HOMEAGENT_TEST_ESPHOME names the command."""

    def __init__(self, folder, source):
        self._command = os.environ.get("HOMEAGENT_TEST_ESPHOME")
        if not self._command:
            pytest.skip("HOMEAGENT_TEST_ESPHOME is not set")
        self._folder, self._source = folder, source
        self.port, self._process = free_port(), None

    async def build(self):
        shutil.copytree(self._source.parent, self._folder, dirs_exist_ok=True)
        arguments = "-s", "port", str(self.port), "compile", self._source.name
        building = await asyncio.create_subprocess_exec(self._command, *arguments, cwd=self._folder)
        assert await building.wait() == 0

    async def start(self):
        (program,) = self._folder.glob(".esphome/build/*/.pioenvs/*/program")
        self._process = await asyncio.create_subprocess_exec(
            program, env={"HOME": str(self._folder)}
        )
        await eventually(self._listens)

    async def _listens(self):
        with contextlib.suppress(OSError):
            (await asyncio.open_connection("127.0.0.1", self.port))[1].close()
            return True

    async def kill(self):
        if self._process and self._process.returncode is None:
            self._process.kill()
            await self._process.wait()
