"""The plugin's end of the line protocol."""

from __future__ import annotations

import itertools
import json
import os
import sys
import threading
from queue import SimpleQueue

from .client import Error, Sdk, dumps

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

PROTOCOL = 2
MAX_LINE = 8 * 1024 * 1024


class Link:
    def __init__(self) -> None:
        # The protocol gets descriptors of its own, so that `print` goes to the log.
        self._in, self._out = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        self._writing = threading.Lock()
        self._numbers = itertools.count(1)
        self._waiting: dict[int, SimpleQueue[dict[str, Any]]] = {}

    def call(self, method: str, params: dict[str, Any]) -> Any:
        number = next(self._numbers)
        box = self._waiting[number] = SimpleQueue()
        try:
            self._write({"id": number, "method": method, "params": params})
            reply = box.get()
        finally:
            del self._waiting[number]
        if reply.get("error"):
            raise Error(reply["error"])
        return reply.get("result")

    def listen(self, on_request: Callable[[dict[str, Any]], object]) -> None:
        """Until the hub closes the pipe, which ends the process."""
        for line in self._in:
            message = json.loads(line)
            if "method" in message:
                on_request(message)
            elif box := self._waiting.get(message.get("id")):
                box.put(message)
        os._exit(0)

    def answer(self, request: dict[str, Any], sdk: Sdk, load: Callable[[], object]) -> None:
        number, method = request.get("id"), request["method"]
        try:
            result = _serve(method, request.get("params") or {}, sdk, load)
            if number:
                self._write({"id": number, "result": result})
        except (Exception, SystemExit) as error:
            expected = isinstance(error, Error)
            if not expected:
                sys.excepthook(type(error), error, error.__traceback__)
            text = str(error) if expected else f"{type(error).__name__}: {error}"
            self._write({"id": number, "error": text[:4000] or "it failed"})
        if method == "plugin.stop":
            os._exit(0)

    def _write(self, message: dict[str, Any]) -> None:
        line = dumps(message).encode(errors="replace") + b"\n"
        if len(line) > MAX_LINE:
            raise Error(f"a message may be at most {MAX_LINE >> 20} MiB")
        with self._writing:
            self._out.write(line)
            self._out.flush()


def _serve(method: str, params: dict[str, Any], sdk: Sdk, load: Callable[[], Any]) -> Any:
    if method == "handshake":
        sdk.name = params.get("plugin_name", "")
        return {"protocol": PROTOCOL, "plugin_name": sdk.name, "pid": os.getpid(), "inline": True}
    if method == "plugin.start":
        load().start(sdk)
    elif method == "plugin.stop":
        if stop := getattr(load(), "stop", None):
            stop()
    elif method != "plugin.init":
        return sdk._answer(method, params)
    return None


def serve(load: Callable[[], object]) -> None:
    link = Link()
    sdk = Sdk(link.call)

    def in_thread(request: dict[str, Any]) -> None:
        threading.Thread(target=link.answer, args=(request, sdk, load), daemon=True).start()

    link.listen(in_thread)


def run(plugin: object) -> None:
    """Serve the hub until it says stop. `plugin` has `start(sdk)`, and may have `stop()`.

    Each of the hub's calls gets a thread of its own, so handlers may block, and may overlap.
    """
    serve(lambda: plugin)
