"""Runs a `main.lua`: one Lua 5.1 state, entered by one call at a time."""

from __future__ import annotations

import os
import re
import signal
import sys
import threading
from functools import partial, reduce
from queue import SimpleQueue

from .api import CALLS
from .calls import Call
from .client import Error, Sdk, dumps
from .link import Link
from .text import as_utf8

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

MAX_BYTES = 48 * 1024 * 1024
CPU_SECONDS = 5
DEEPEST = 28
_HELD = ("register_tool", "register_stage", "register_output_channel", "register_input_channel")
_EARLY = ("log", "http", "json", "use", "storage")
_RAISING = (*_HELD, "use", "intents.add")
_UNCHECKED = ("inject_", "set_", "settings.register_def", "storage.set")
"""They give nothing, so plugins do not look, and a refusal would go unseen."""
_ONE_RESULT = {"get_setting": None, "json.decode": None, "json.encode": "null"}
_READ_BACK = ("raw_message", "llm_text", "final_text", "no_memory", "response", "veto")
_GOTO = re.compile(rb"\bgoto\s+[A-Za-z_]|::\s*\w+\s*::")


def _read(path: str) -> bytes:
    with open(path, "rb") as file:  # noqa: PTH123 (pathlib would add to each plugin's memory)
        return file.read()


def _no_attributes(*_: object) -> None:
    raise AttributeError("not available")


class LuaPlugin:
    def __init__(self, file: str) -> None:
        sys.path.append(os.environ.pop("HA_LUPA_PARENT"))
        from lupa import lua51

        self._file = file
        self._lupa: Any = lua51
        self._lua = self._lupa.LuaRuntime(
            encoding=None,
            register_eval=False,
            register_builtins=False,
            attribute_filter=_no_attributes,
            unpack_returned_tuples=True,
            max_memory=MAX_BYTES,
        )
        self._held: dict[object, Callable[[], object]] | None = {}
        self._module: Any = None
        prelude = _read(f"{__file__.rpartition('/')[0]}/_prelude.lua")
        self._wrap, self._load = self._lua.execute(
            prelude, self._outside(self._require), self._outside(self._print)
        )

    def start(self, sdk: Sdk) -> None:
        self._sdk = sdk
        table = self._lua.globals()[b"sdk"] = self._lua.table()
        for row in CALLS:
            group, _, leaf = row.name.encode().rpartition(b".")
            if group and table[group] is None:
                table[group] = self._lua.table()
            (table[group] if group else table)[leaf] = self._wrap(
                self._outside(partial(self._invoke, row))
            )
        self._module = self._run(self._compile(self._file))
        held, self._held = self._held or {}, None
        for register in held.values():
            register()
        self._lifecycle(b"start", table)

    def stop(self) -> None:
        self._lifecycle(b"stop")

    def _lifecycle(self, name: bytes, *values: object) -> None:
        if self._lupa.lua_type(self._module) == "table" and self._module[name] is not None:
            self._run(self._module[name], *values)

    def _run(self, function: Any, *values: object) -> Any:
        try:
            result = function(*values)
        except MemoryError:
            sys.stderr.write(f"Lua used more than {MAX_BYTES >> 20} MiB of memory\n")
            os._exit(1)
        except self._lupa.LuaError as error:
            text = str(error).partition("\nstack traceback")[0]
            # lupa reads a message as Latin-1 when the runtime has no encoding.
            raise Error(text.encode("latin-1", "replace").decode(errors="replace")) from None
        return (result[0] if result else None) if isinstance(result, tuple) else result

    def _compile(self, path: str) -> Any:
        source = re.sub(rb"\A#.*", b"", as_utf8(_read(path)))
        name = os.path.relpath(path, self._file.rpartition("/")[0])
        try:
            source.decode()
        except UnicodeDecodeError as error:  # Lua would take it, and garble its texts
            line = source.count(b"\n", 0, error.start) + 1
            raise Error(f"{name} is not UTF-8 text (line {line}): save it as UTF-8") from None
        loaded = self._load(source, f"@{name}".encode())
        if not isinstance(loaded, tuple):
            return loaded
        problem = loaded[1].decode(errors="replace")
        line = int(found[1]) if (found := re.search(r":(\d+):", problem)) else 0
        if _GOTO.search(b" ".join(source.split(b"\n")[max(line - 1, 0) : line])):
            problem = f"{name}:{line}: goto and labels are not supported; use a loop or a function"
        raise Error(problem)

    def _require(self, name: bytes) -> tuple[object]:
        folder = os.path.realpath(self._file.rpartition("/")[0])
        stem = name.decode().replace(".", "/")
        # Packing moves thirdpart/x.lua to the root.
        for place in (stem, f"{stem}/init", f"thirdpart/{stem}", stem.removeprefix("thirdpart/")):
            path = os.path.realpath(f"{folder}/{place}.lua")
            if path.startswith(f"{folder}/") and os.access(path, os.R_OK):
                return (self._compile(path),)
        raise Error(f"module '{name.decode()}' not found among the plugin's files")

    def _print(self, text: bytes) -> tuple[()]:
        print(text.decode(errors="replace"))
        return ()

    def _outside(self, function: Callable[..., tuple[Any, ...]]) -> Callable[..., object]:
        """A Python exception must never become a Lua value."""

        def guarded(*values: object) -> tuple[object, ...]:
            try:
                return (False, *function(*values))
            except BaseException as error:
                return (str(error).encode(errors="replace") or b"it failed",)

        return guarded

    def _invoke(self, row: Call, *values: Any) -> tuple[object, ...]:
        try:
            result = self._perform(row, values)
        except Exception as error:
            if row.name in _RAISING:
                raise
            if row.name.startswith(_UNCHECKED):
                print(f"sdk.{row.name} failed: {error}")
            if row.name in _ONE_RESULT:
                return (self._to_lua(_ONE_RESULT[row.name]),)
            return None, self._to_lua(str(error))
        return (self._to_lua(result),) if row.name in _ONE_RESULT else (self._to_lua(result), None)

    def _perform(self, row: Call, values: tuple[Any, ...]) -> object:
        if "_sync" in row.name:
            raise Error(f"{row.name} is not supported in Lua")
        if row.name == "json.encode":
            return dumps(self._from_lua(values[0] if values else None, empty=list))
        if row.name == "storage.set" and len(values) > 1:
            self._check_keys(values[1])
        edits = row.name in ("register_stage", "hooks.on")
        given = dict.fromkeys(row.params)
        for name, value in zip(row.params, values, strict=False):
            given[name] = self._argument(name, value, edits)
        function: Any = reduce(getattr, row.name.split("."), self._sdk)
        call = partial(function, *given.values())
        if self._held is None or row.name.partition(".")[0] in _EARLY:
            return call()
        if row.name in (*_HELD, "intents.add"):
            self._held[given.get("stage") or object()] = call
        else:
            print(f"sdk.{row.name} does nothing at the top level: call it from start")
        return None

    def _check_keys(self, value: Any, depth: int = 0) -> None:
        """A table that would come back with other keys is not stored."""
        if self._lupa.lua_type(value) != "table" or depth > DEEPEST:
            return
        keys = set(value.keys())
        if not (all(type(key) is bytes for key in keys) or keys == set(range(1, len(keys) + 1))):
            raise Error("a stored table must be a list with no gaps, or have only texts as keys")
        for item in value.values():
            self._check_keys(item, depth + 1)

    def _argument(self, name: str, value: Any, edits: bool) -> Any:
        kind = self._lupa.lua_type(value)
        if name == "fn" and kind == "function":
            return partial(self._edit if edits else self._call, value)
        converted = self._from_lua(value)
        if name == "def" and kind == "table" and value[b"cleaner"] is not None:
            converted["cleaner"] = partial(self._call, value[b"cleaner"])
        return converted

    def _call(self, function: Any, *values: object) -> object:
        return self._from_lua(self._run(function, *map(self._to_lua, values)))

    def _edit(self, function: Any, context: dict[str, Any]) -> None:
        """Compared after the same round trip, since Lua cannot tell `[]` from `{}`."""
        table = self._to_lua({key: it for key, it in context.items() if it not in ([], {})})
        before = self._from_lua(table)
        self._run(function, table)
        for key, value in self._from_lua(table).items():
            is_list = key in ("tool_calls", "tool_results") and isinstance(value, list)
            is_plain = key in _READ_BACK and isinstance(value, bool if key == "no_memory" else str)
            if (is_list or is_plain) and value != before.get(key):
                context[key] = value

    def _to_lua(self, value: Any) -> Any:
        if isinstance(value, str):
            return value.encode(errors="replace")
        if isinstance(value, list):
            return self._lua.table_from([self._to_lua(item) for item in value])
        if isinstance(value, dict):
            return self._lua.table_from({self._to_lua(k): self._to_lua(value[k]) for k in value})
        if isinstance(value, int) and not isinstance(value, bool):
            return float(str(value))  # infinite if it is too large, where float(value) raises
        if callable(value):
            return self._wrap(
                self._outside(lambda *given: (self._to_lua(value(*map(self._from_lua, given))),))
            )
        return value

    def _from_lua(self, value: Any, depth: int = 0, empty: type = dict) -> Any:
        if isinstance(value, bytes):
            return value.decode(errors="replace")
        if isinstance(value, float):
            if value - value != 0:
                return None  # JSON has neither infinity nor NaN
            return int(value) if value.is_integer() and abs(value) < 2**63 else value
        if value is None or isinstance(value, int):
            return value
        if self._lupa.lua_type(value) != "table":
            return None
        if depth > DEEPEST:
            raise Error("a table holds itself, or is nested too deeply")
        items = {key: self._from_lua(item, depth + 1, empty) for key, item in value.items()}
        if places := sorted(key for key in items if type(key) is int and key > 0):
            return [items.pop(place) for place in places] + list(items.values())
        return {str(self._from_lua(key, depth + 1)): it for key, it in items.items()} or empty()


def main(file: str) -> None:
    link, plugin = Link(), LuaPlugin(file)
    sdk = Sdk(link.call)
    requests: SimpleQueue[dict[str, Any]] = SimpleQueue()
    threading.Thread(target=link.listen, args=(requests.put,), daemon=True).start()
    while True:
        request = requests.get()
        # The signal ends the process, which stops what no Lua hook can, such as a slow pattern.
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
        link.answer(request, sdk, lambda: plugin)
