"""One server: follows what it is doing, and sends it commands."""

import contextlib
import threading
import time
import zlib
from collections.abc import Iterator
from typing import Any

from library import Library, first
from mpd import CommandError, FailureResponseCode, MPDClient, MPDError
from remote import line

from homeagent_plugin import Error, Sdk

TIMEOUT_SECONDS = 5
CHECK_SECONDS = 30
"""After a power cut, a silent connection looks alive for ever."""
RETRY_SECONDS, MAX_RETRY_SECONDS = 0.5, 10
START_SECONDS = 9
UNMUTED_VOLUME = 30


def show_problem(sdk: Sdk, widget: str, problem: str) -> None:
    """To owners, on the page. A blank one takes it away."""
    if problem:
        sdk.ui.widget(
            {"id": widget, "zone": "home", "title": "Music", "content": [problem], "role": "owner"}
        )
    else:
        sdk.ui.remove(widget)


class Speaker:
    def __init__(self, sdk: Sdk, key: str, host: str, port: int, password: str) -> None:
        self._sdk, self._key, self._address, self._password = sdk, key, (host, port), password
        self._library, self._widget = Library(), f"server-{zlib.crc32(key.encode())}"
        self._closed = threading.Event()
        self._commanding, self._reporting = threading.Lock(), threading.Lock()
        self._audible = UNMUTED_VOLUME
        self.stations: dict[str, str] = {}
        sdk.devices.set_available(key, False)
        threading.Thread(target=self._follow, daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        show_problem(self._sdk, self._widget, "")

    @contextlib.contextmanager
    def _connected(self) -> Iterator[MPDClient]:
        client = MPDClient()
        client.timeout, client.idletimeout = TIMEOUT_SECONDS, CHECK_SECONDS
        try:
            client.connect(*self._address)
            if self._password:
                client.password(self._password)
            yield client
        except CommandError as error:
            raise Error(_explained(error)) from None
        except (MPDError, OSError, UnicodeError) as error:
            raise Error("MPD does not answer at {}:{}".format(*self._address)) from error
        except (LookupError, TypeError, ValueError) as error:
            raise Error("the answer from {}:{} is not MPD's".format(*self._address)) from error
        finally:
            client.disconnect()

    def _follow(self) -> None:
        delay, problem = RETRY_SECONDS, "it has only just started"
        while not self._closed.is_set():
            try:
                with self._connected() as client, contextlib.suppress(TimeoutError):
                    self._report(client, replayed=bool(problem))
                    if problem and not self._closed.is_set():
                        self._sdk.devices.set_available(self._key, True)
                        show_problem(self._sdk, self._widget, "")
                    delay, problem = RETRY_SECONDS, ""
                    while not self._closed.is_set():
                        self._library.refresh(client)  # now, while nobody waits for it
                        client.idle("player", "mixer", "playlist", "database")
                        self._report(client)
            except Error as error:
                if str(error) != problem and not self._closed.is_set():
                    self._sdk.devices.set_available(self._key, False)
                    show_problem(self._sdk, self._widget, problem := str(error))
                self._closed.wait(delay)
                delay = min(delay * 2, MAX_RETRY_SECONDS)

    def _report(self, client: MPDClient, *, replayed: bool = False, **more: str) -> None:
        with self._reporting:  # or an older state could arrive last
            status, song = client.status(), client.currentsong()
            volume = int(status.get("volume", -1))
            if volume > 0:
                self._audible = volume
            state = {
                "playing": status["state"] == "play",
                "volume": volume if volume >= 0 else None,
                "muted": volume == 0,
                "title": _title(song),
            }
            if not self._closed.is_set():
                self._sdk.devices.report(self._key, state | more, replayed=replayed)

    def send(self, changes: dict[str, Any]) -> None:
        try:
            with self._connected() as client:
                with self._commanding:
                    self._obey(client, changes)
                if "play" in changes and changes.get("playing", True):
                    _wait_for_sound(client)
                self._report(client, **({"play": changes["play"]} if "play" in changes else {}))
        except Error as error:  # not raised: a slow station fails after the call has timed out
            self._sdk.devices.fail(self._key, str(error))

    def _obey(self, client: MPDClient, changes: dict[str, Any]) -> None:
        status = client.status()
        idle = changes.get("playing") and status["playlistlength"] == "0"
        wanted = changes.get("play", "" if idle else None)
        # Looked up first, so that a request that matches nothing changes nothing.
        songs = None if wanted is None else self._library.find(client, wanted, self.stations)
        if "volume" in changes or "muted" in changes:
            with self._reporting:  # or a status from before could become the volume to unmute to
                volume = round(changes.get("volume", self._audible))
                self._audible = volume or self._audible
                client.setvol(0 if changes.get("muted") else volume)
        if songs:
            client.command_list_ok_begin()
            client.clearerror()
            client.clear()
            for song in songs:
                client.add(song)
            client.command_list_end()
            if changes.get("playing", True):
                client.play(0)
        elif "next" in changes or "previous" in changes:
            _skip(client, status, forward="next" in changes)
        elif changes.get("playing"):
            client.play()
        elif "playing" in changes and "duration" in status:
            client.pause(1)
        elif "playing" in changes:
            client.stop()  # a paused station would come back stale, or not at all


def _skip(client: MPDClient, status: dict[str, str], *, forward: bool) -> None:
    if status["state"] == "stop":
        raise Error("nothing is playing")
    if forward and "nextsong" not in status:
        raise Error("there is no next track")
    client.next() if forward else client.previous()


def _wait_for_sound(client: MPDClient) -> None:
    """MPD says that it is playing before it has opened the stream or the sound card."""
    deadline = time.monotonic() + START_SECONDS
    while "error" not in (status := client.status()) and time.monotonic() < deadline:
        if float(status.get("elapsed", 0)) > 0:
            return
        if status["state"] != "play":
            break
        time.sleep(0.05)
    if status["state"] == "play" and "error" in status:  # one song failed, and the next may not
        return
    raise Error(f"MPD could not play it: {line(status.get('error', 'no sound came'), 150)}")


def _title(song: dict[str, Any]) -> str | None:
    title, artist = first(song, "title"), first(song, "artist")
    file = first(song, "file").partition("?")[0].rstrip("/").rpartition("/")[2]
    plain = first(song, "name") or file.rpartition("@")[2]  # an address may hold a password
    return line(f"{title} by {artist}" if title and artist else title or plain) or None


def _explained(error: CommandError) -> str:
    if error.errno in (FailureResponseCode.PASSWORD, FailureResponseCode.PERMISSION):
        return "MPD does not allow that: an owner must put its password in plugin.mpd.password"
    # A stream that fails at once fails the command itself, and not only the status after it.
    lead = "MPD could not play it" if error.command == "play" else "MPD says"
    return f"{lead}: {line(error.msg or error, 150)}"
