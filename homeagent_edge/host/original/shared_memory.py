"""The shared memory through which the original's compiled plugins pass large values.

Each plugin has a region of its own. The hub reads and writes it as a file and keeps the layout
and the allocator to itself, so nothing that a plugin scribbles there can harm it.
"""

import asyncio
import contextlib
import ctypes
import fcntl
import os
import struct
from collections.abc import Awaitable, Callable, Iterator
from typing import Any

import msgspec

from homeagent_edge.sdk import InvalidError, TooLargeError, parse_json

Json = dict[str, Any]
Request = Callable[[str, Json], Awaitable[Any]]

_STAGE, _STAGE_SIZE = 64, 256 * 1024
_ARENA, _ARENA_SIZE = _STAGE + _STAGE_SIZE, 4 * 1024 * 1024
SIZE = _ARENA + _ARENA_SIZE
_TABLE, _FLAGS, _DATA = 64, 208, 216
_RESULT_ROOM = 64 * 1024
_MAX_BLOCKS = 1024
_JSON, _PLUGINS_OWN = 1, 2
_TEXTS = "raw_message user_id group_id llm_text reasoning_content final_text response phase".split()
_LISTS = "context_msgs tool_calls tool_results memory token_usage errors".split()
_EXTRA = "media_blocks media_type input_source output_channel".split()
# A Python that was built against an old C library, as conda-forge's is, has no names for these.
_MFD_FLAGS = 3  # MFD_CLOEXEC | MFD_ALLOW_SEALING
_F_ADD_SEALS, _SEAL_SHRINK_AND_GROW = 1033, 6
HANDSHAKE = {"shm_version": 1, "shm_size": SIZE}


class SharedMemory:
    def __init__(self) -> None:
        self.fd = ctypes.CDLL(None, use_errno=True).memfd_create(b"homeagent-plugin", _MFD_FLAGS)
        if self.fd < 0:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
        os.ftruncate(self.fd, SIZE)
        fcntl.fcntl(self.fd, _F_ADD_SEALS, _SEAL_SHRINK_AND_GROW)
        layout = (SIZE, _STAGE, _STAGE_SIZE, 0, 0, _ARENA, _ARENA_SIZE)
        os.pwrite(self.fd, struct.pack("<IIQ7I", 0x554D5352, 1, 1, *layout), 0)
        self._blocks: dict[int, int] = {}
        self._next = _ARENA
        self._sequence = 0
        self._stage = asyncio.Lock()
        self._write_stage({})

    def close(self) -> None:
        os.close(self.fd)
        self.fd = -1

    def serve(self, method: str, params: Json) -> Json | None:
        """Answer a call that belongs to the data plane; None for any other."""
        if method == "arena.alloc":
            return {"ref": self._allocate(params.get("size"), _PLUGINS_OWN)}
        if method == "arena.free":
            self._blocks.pop(_parsed(params.get("ref"))[0], None)
        # Only one stage is in the segment at a time, so there is nobody to lock out.
        return {} if method in ("arena.free", "stage.lock", "stage.unlock") else None

    def resolved(self, message: Json) -> Json:
        """With the content of each `x_ref` as `x`."""
        plain = {key: value for key, value in message.items() if not key.endswith("_ref")}
        room = _ARENA_SIZE
        for key in message.keys() - plain.keys():
            offset, length, flags = _parsed(message[key])
            if not (offset or length):
                continue
            if not (offset >= _ARENA and 0 <= length <= SIZE - offset):
                raise InvalidError(f"{key} points outside the shared memory")
            if (room := room - length) < 0:  # they may all point at the same bytes
                raise TooLargeError("its references come to more than the shared memory holds")
            data = os.pread(self.fd, length, offset)
            if flags & _PLUGINS_OWN:
                self._blocks.pop(offset, None)
            plain[key.removesuffix("_ref")] = (
                data.decode(errors="replace")
                if key == "text_ref"
                else parse_json(data or b"null", Any, key)
            )
        return plain

    async def request(self, send: Request, method: str, params: Json) -> Any:
        """Make an inline request by way of the region, and give its answer in inline form."""
        if method == "stage.invoke":
            return await self._run_stage(send, params)
        if method in ("tool.invoke", "output.invoke"):
            data, length_key = msgspec.json.encode(params["args"]), "args_len"
            if len(data) > _RESULT_ROOM:  # a small one goes both ways, for scripts that map nothing
                params = {key: value for key, value in params.items() if key != "args"}
        elif method == "cleaner.invoke":
            data, length_key = params["text"].encode(), "input_len"
            params = {key: value for key, value in params.items() if key != "text"}
        else:
            return await send(method, params)
        with self._frame(data) as frame:
            answer = await send(method, params | {"frame": frame, length_key: len(data)})
            return self.resolved(answer) if isinstance(answer, dict) else answer

    @contextlib.contextmanager
    def _frame(self, data: bytes) -> Iterator[Json]:
        frame = self._allocate(len(data) + _RESULT_ROOM, 0)
        try:
            os.pwrite(self.fd, data, frame["offset"])
            yield frame
        finally:
            self._blocks.pop(frame["offset"], None)

    def _allocate(self, size: object, flags: int) -> Json:
        """Goes round the arena, so a freed block stays readable: `doc.insert` relies on that."""
        if not isinstance(size, int) or size < 0:
            raise InvalidError("size must be a whole number of bytes")
        room = max(size + 7 & ~7, 8)
        for start in (self._next, _ARENA) if len(self._blocks) < _MAX_BLOCKS else ():
            for offset, taken in sorted(self._blocks.items()):
                if offset < start + room and offset + taken > start:
                    start = offset + taken
            if start + room <= SIZE:
                self._blocks[start], self._next = room, start + room
                return {"offset": start, "length": size, "generation": 1, "flags": flags}
        raise TooLargeError(f"the shared memory has no room for {size} bytes")

    async def _run_stage(self, send: Request, params: Json) -> Json:
        async with self._stage:
            self._sequence += 1
            before = self._write_stage(params["context"])
            await send("stage.invoke", {"stage": params["stage"], "seq": self._sequence})
            return {"context": self._read_stage(before)}

    def _write_stage(self, context: Json) -> list[bytes]:
        extra = context.get("extra", {})
        texts = [(context.get(name) or "").encode() for name in _TEXTS]
        others = [*map(context.get, _LISTS), *map(extra.get, _EXTRA)]
        fields = texts + [msgspec.json.encode(value) if value else b"" for value in others]
        table, used = b"", 1
        for number, data in enumerate(fields):
            unset = number >= len(_TEXTS) or _TEXTS[number] == "response"
            table += struct.pack("<II", used if data else 0 if unset else 1, len(data))
            used += len(data)
        if _DATA + used > _STAGE_SIZE:
            raise TooLargeError("the context is too large for the stage segment")
        head = (0x48415348, 1, _DATA, _STAGE_SIZE - _DATA, used, _TABLE, self._sequence)
        flags = struct.pack("<?7x", context.get("no_memory", False))
        segment = struct.pack("<6IQ32x", *head) + table + flags + b"\0" + b"".join(fields)
        os.pwrite(self.fd, segment, _STAGE)
        return fields

    def _read_stage(self, before: list[bytes]) -> Json:
        head = os.pread(self.fd, _DATA, _STAGE)
        edits: Json = {"no_memory": bool(head[_FLAGS])}
        for number, name in enumerate(_TEXTS + _LISTS):
            offset, length = struct.unpack_from("<II", head, _TABLE + 8 * number)
            if _DATA + offset + length > _STAGE_SIZE:
                raise InvalidError(f"{name} points outside the stage segment")
            data = os.pread(self.fd, length, _STAGE + _DATA + offset)
            if head[_FLAGS + 1] if name == "response" else data != before[number]:
                edits[name] = (
                    data.decode(errors="replace")
                    if name in _TEXTS
                    else parse_json(data or b"null", Any, name) or []
                )
        return edits


def _parsed(ref: object) -> tuple[int, int, int]:
    fields = {key.lower(): value for key, value in ref.items()} if isinstance(ref, dict) else {}
    offset, length, flags = (fields.get(key, 0) for key in ("offset", "length", "flags"))
    if not all(isinstance(number, int) for number in (offset, length, flags)):
        raise InvalidError("a reference must be made of whole numbers")
    return offset, length, flags
