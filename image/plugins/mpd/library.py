"""Finds what a person means by "some jazz", "the album Blue" or "Radio 4"."""

import random
import re
import threading
from collections.abc import Iterator
from typing import Any

from mpd import CommandError, MPDClient
from remote import line, link
from spoken_names import Names, spoken

from homeagent_plugin import Error

MAX_SONGS = 500
TAGS = ("albumartist", "artist", "composer", "genre", "album", "title")
ANYTHING = ("station", "playlist", *TAGS, "folder")
"""Where several have the same name, the first wins."""
_ARTISTS = ("artist", "albumartist", "composer")
_MUSIC = r"(?:music|songs?|tracks?|tunes|something|anything|everything|stuff)"
_WORDINGS = [
    (re.compile(pattern), kinds)
    for pattern, kinds in (
        (rf"(?:some |any |a |all |the )*{_MUSIC} (?:by|from) (.+)", (*_ARTISTS, "album")),
        (r"(?:the )?(?:artist|band|singer) (.+)", _ARTISTS),
        (r"(?:the |my )?(?:album|record) (?:called )?(.+)|(.+) album", ("album",)),
        (r"(?:the |a )?(?:song|track) (?:called )?(.+)|(.+) song", ("title",)),
        (r"(?:the |my |our )?playlist (?:called )?(.+)|(?:my |our )?(.+) playlist", ("playlist",)),
        (
            r"(?:the )?(?:radio )?station (.+)|(.+?) (?:on the radio|radio station|station|radio)",
            ("station",),
        ),
        (rf"(?:some |a bit of |a little |my )?(.+?)(?: {_MUSIC})?", ANYTHING),
    )
]
_ANY_MUSIC = re.compile(rf"(?:(?:some|any|all|my|our|the|a|random|me) )*{_MUSIC}|")
_ANY_STATION = re.compile(r"(?:the )?radio")

Song = dict[str, Any]


def first(song: Song, tag: str) -> str:
    """A song may have several of a tag."""
    value = song.get(tag, "")
    return str(value[0] if isinstance(value, list) else value)


def _readings(words: str) -> Iterator[tuple[str, tuple[str, ...], str]]:
    """Each is a name, the kinds of thing that it may be of, and an artist or nothing."""
    yield words, ANYTHING, ""  # "Stand by Me" and "Some Nights" are names as they stand
    for pattern, kinds in _WORDINGS:
        if match := pattern.fullmatch(words):
            name = match[match.lastindex or 0]
            if name != words:
                yield name, kinds, ""
            if works := tuple(kind for kind in ("title", "album") if kind in kinds):
                for by in re.finditer(" by ", name):
                    yield name[: by.start()], works, name[by.end() :]


class Library:
    def __init__(self) -> None:
        self._names: dict[str, Names] = {}
        self._version: object = None
        self._songs = 0
        self._refreshing = threading.Lock()

    def refresh(self, client: MPDClient) -> None:
        with self._refreshing:
            stats = client.stats()
            if (version := [stats.get(k) for k in ("db_update", "songs")]) != self._version:
                self._songs = int(stats.get("songs", 0))
                names = {tag: _listed(client, tag) if self._songs else [] for tag in TAGS}
                top = client.lsinfo() if self._songs else ()
                names["folder"] = [one["directory"] for one in top if "directory" in one]
                self._names = {kind: Names(found) for kind, found in names.items()}
                self._version = version

    def find(self, client: MPDClient, text: str, stations: dict[str, str]) -> list[str]:
        """The files or addresses to play, in order. Raises if there are none."""
        if address := link(text.strip()):
            return [address]
        self.refresh(client)
        words = spoken(text)
        if stations and (_ANY_STATION.fullmatch(words) or not (words or self._songs)):
            return [next(iter(stations.values()))]
        if self._songs and _ANY_MUSIC.fullmatch(words) and not (text.strip() and not words):
            start = random.randint(0, max(self._songs - 4 * MAX_SONGS, 0))
            return _shuffled(client.search("file", "", "window", (start, start + 4 * MAX_SONGS)))
        names = self._names | {"station": Names(stations), "playlist": Names(_playlists(client))}
        readings = list(_readings(words))
        for match in (Names.exactly, Names.partly, Names.nearly):
            for name, kinds, artist in readings:
                for kind, found in ((k, one) for k in kinds for one in match(names[k], name)):
                    if kind == "station":
                        return [stations[found]]
                    if files := _files(client, kind, found, artist):
                        return files
        if not (text.strip() and (self._songs or stations)):
            raise Error("MPD has no music, and plugin.mpd.stations names no station")
        raise Error(f"no artist, album, song, playlist or station is called “{line(text, 80)}”")


def _listed(client: MPDClient, tag: str) -> list[str]:
    try:
        return [first(row, tag) for row in client.list(tag)]
    except CommandError:  # its configuration may leave a tag out
        return []


def _playlists(client: MPDClient) -> list[str]:
    try:
        return [row["playlist"] for row in client.listplaylists()]
    except CommandError:  # it has no folder for them
        return []


def _files(client: MPDClient, kind: str, name: str, artist: str) -> list[str]:
    if kind == "playlist":
        return list(client.listplaylist(name))[: 4 * MAX_SONGS]
    songs = client.find("base" if kind == "folder" else kind, name, "window", (0, 4 * MAX_SONGS))
    if artist:
        songs = [song for song in songs if _is_by(song, artist)]
    if kind not in ("album", "title") or not songs:
        return _shuffled(songs)
    if kind == "title":
        return [songs[0]["file"]]
    # Many albums are called "Greatest Hits".
    album = [song for song in songs if _album_of(song) == _album_of(songs[0])]
    return [song["file"] for song in sorted(album, key=_place)]


def _is_by(song: Song, artist: str) -> bool:
    names = Names(first(song, tag) for tag in _ARTISTS)
    return bool(names.exactly(artist) or names.partly(artist, 1) or names.nearly(artist))


def _album_of(song: Song) -> str:
    folder = re.sub(r"/(?:cd|dis[ck]) ?\d+$", "", song["file"].rpartition("/")[0].lower())
    return first(song, "albumartist") or folder


def _place(song: Song) -> list[int]:
    numbers = (re.match(r"\d{1,6}", first(song, tag)) for tag in ("disc", "track"))
    return [int(number[0]) if number else 0 for number in numbers]


def _shuffled(songs: list[Song]) -> list[str]:
    return [song["file"] for song in random.sample(songs, min(len(songs), MAX_SONGS))]
