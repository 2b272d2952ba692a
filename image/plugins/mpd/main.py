"""Each Music Player Daemon is a media player."""

import re
import threading
from urllib.parse import quote, urlsplit

from remote import line, link
from speaker import Speaker, show_problem

from homeagent_plugin import Error, Sdk

MAX_SPEAKERS = 8
PROPERTIES = [
    {"name": "playing", "type": "boolean", "settable": True},
    {"name": "muted", "type": "boolean", "settable": True},
    {"name": "volume", "type": "number", "settable": True, "unit": "%"}
    | {"minimum": 0, "maximum": 100, "step": 1, "tolerance": 2},
    {"name": "next", "type": "boolean", "settable": True, "reported": False},
    {"name": "previous", "type": "boolean", "settable": True, "reported": False},
    {"name": "title", "type": "text"},
    {"name": "play", "type": "text", "settable": True},
]
_NEXT_ENTRY = re.compile(r"[\r\n]+|[;,]\s+(?=[^=;,]+=)|[;,](?=[^=;,/]+=\s*https?:)")


def stations(text: str) -> dict[str, str]:
    """An address may hold `;`, `,` and `=` itself."""
    found = {}
    for entry in filter(None, map(str.strip, _NEXT_ENTRY.split(text))):
        name, _, address = (part.strip() for part in entry.partition("="))
        if not (name and link(address)):
            raise Error(f"in plugin.mpd.stations, write “{line(entry, 40)}” as NAME = http://...")
        found[line(name, 100)] = address
    return found


def servers(text: str) -> dict[str, tuple[str, int]]:
    found: dict[str, tuple[str, int]] = {}
    for entry in filter(None, map(str.strip, re.split(r"[;,\n]", text))):
        name, _, address = (part.strip() for part in entry.rpartition("="))
        try:
            parts = urlsplit("//" + address.rpartition("://")[2])
            where = parts.hostname or "", parts.port or 6600
        except ValueError:
            where = "", 0
        if not re.fullmatch(r"[\w.:-]+", where[0]):
            raise Error(f"in plugin.mpd.servers, “{line(address, 40)}” is no HOST or HOST:PORT")
        if (name := line(name, 60) or "Speaker").casefold() in map(str.casefold, found):
            raise Error("in plugin.mpd.servers, give each a name of its own: NAME = HOST")
        found[name] = where
    if len(found) > MAX_SPEAKERS:
        raise Error(f"plugin.mpd.servers takes at most {MAX_SPEAKERS}")
    return found


def key_of(name: str) -> str:
    return re.sub("[%~]", ":", quote(name.casefold().replace(" ", "_"), safe=""))[:190]


def start(sdk: Sdk) -> None:
    speakers: dict[str, Speaker] = {}
    changing = threading.Lock()
    connected: object = None

    def connect(wanted: dict[str, tuple[str, int]], password: str) -> None:
        while speakers:
            speakers.popitem()[1].close()
        alike = {"kind": "media_player", "model": "MPD", "properties": PROPERTIES}
        listed = [{"key": key_of(name), "name": name, **alike} for name in wanted]
        sdk.devices.provide(listed, lambda key, changes: speakers[key].send(changes))
        for name, (host, port) in wanted.items():
            speakers[key_of(name)] = Speaker(sdk, key_of(name), host, port, password)

    def apply(*_changed: object) -> None:
        nonlocal connected
        with changing:
            try:
                wanted = servers(sdk.get_setting("servers") or "")
                if (login := (wanted, sdk.get_setting("password") or "")) != connected:
                    connect(*login)
                    connected = login
                named = stations(sdk.get_setting("stations") or "")
            except Error as error:  # what was set before carries on
                return show_problem(sdk, "settings", str(error))
            for speaker in speakers.values():
                speaker.stations = named
            return show_problem(sdk, "settings", "")

    sdk.settings.watch(apply)
    apply()
