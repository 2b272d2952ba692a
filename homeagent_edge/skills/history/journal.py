"""The latest readings: held in memory, and appended to the database at each flush."""

import logging
import sys
import zlib
from dataclasses import dataclass, field

import msgspec

from homeagent_edge.contracts.history import PRESS, Reading
from homeagent_edge.contracts.kernel import Store

from . import batches, encoding
from .encoding import HOUR
from .old_units import OldSeries

SHEET_BYTES = 2 * 1024 * 1024
BYTES_PER_SERIES = 256
"""A larger home gets a larger sheet, since each series in it costs a block."""
MAX_SHEETS = 4
MAX_SERIES_PER_DEVICE = 256

_LOG = logging.getLogger("homeagent.history")
_SERIES = """
SELECT id, device, name, unit FROM history_series LEFT JOIN history_old_units ON series = id"""


@dataclass(slots=True, eq=False)
class Series:
    id: int
    value: Reading = None
    """What holds now. None is a gap."""
    time: int = 0
    """Of its last reading on the current sheet."""


@dataclass(eq=False)
class Sheet:
    """The tracks that have built up since blocks were last cut."""

    number: int
    began: int
    tracks: dict[int, bytearray] = field(default_factory=dict)


class Journal:
    def __init__(self, store: Store, now: int) -> None:
        self._store = store
        self.devices: dict[str, dict[str, Series]] = {}
        self.old: dict[tuple[str, str], OldSeries] = {}
        self.sheets = [Sheet(1, now)]
        """The last is being written. Any others are waiting to be cut into blocks."""
        self.room = SHEET_BYTES
        self.last_id = 0
        self._new_series: list[tuple[int, str, str]] = []
        self._unsaved: dict[int, int] = {}
        """For each series with news, where in its track that starts."""
        self._saved_until = now

    async def load(self) -> None:
        """Whatever held when the hub last wrote ends there, in a gap."""
        query = self._store.query
        listed = []
        for number, device, name, old_unit in await query(_SERIES):
            listed.append((name, series := Series(number)))
            if old_unit:
                self.old[device, name] = OldSeries(number, name, old_unit)
            else:
                self.devices.setdefault(device, {})[sys.intern(name)] = series
            self.last_id = max(self.last_id, number)
        sheets: dict[int, Sheet] = {}
        until = 0
        rows = await query("SELECT sheet, until, tracks FROM history_journal ORDER BY id")
        for number, time, packed in rows:
            sheet = sheets.setdefault(number, Sheet(number, time))
            if (news := _unpack(packed)) is None:
                sheet.began = 0  # later pieces would have wrong times, so it is cut soon
                break
            until = time
            for key, more in news.items():
                sheet.tracks.setdefault(key, bytearray()).extend(more)
        self.sheets = list(sheets.values()) or self.sheets
        current = self.sheets[-1].tracks
        # After damage, readings may outlive their series' name. They must not pass to another.
        in_blocks = await batches.last_series(self._store)
        self.last_id = max(self.last_id, in_blocks, *current)
        self.room += BYTES_PER_SERIES * self.last_id - sum(map(len, current.values()))
        for name, series in listed:
            if (track := current.get(series.id)) is not None:
                series.time, value = encoding.ending(bytes(track)) if track else (0, True)
                if value is not None and name != PRESS:
                    self.append(series, until, None, False)
        for device, name in self.old:
            if not self.find(device, name):
                self.create(device, name)

    def find(self, device: str, name: str) -> Series | None:
        named = self.devices.get(device)
        return named.get(name) if named else None

    def create(self, device: str, name: str) -> Series | None:
        named = self.devices.setdefault(device, {})
        if len(named) >= MAX_SERIES_PER_DEVICE:
            return None
        self.last_id += 1
        self.room += BYTES_PER_SERIES
        self._new_series.append((self.last_id, device, name))
        series = named[name] = Series(self.last_id)
        return series

    def append(self, series: Series, time: int, value: Reading, changed: bool) -> None:
        held = self.sheets[-1].tracks
        if (track := held.get(series.id)) is None:
            track = held[series.id] = bytearray()
        self._unsaved.setdefault(series.id, len(track))
        piece = encoding.piece(time - series.time, value, changed)
        track += piece
        self.room -= len(piece)
        series.time, series.value = time, value

    def save(self, now: int, *, always: bool = False) -> None:
        """With no news, a row an hour says that the hub was still running."""
        if self._new_series:
            self._store.defer(
                "INSERT INTO history_series SELECT value ->> 0, value ->> 1, value ->> 2"
                " FROM json_each(?)",
                (msgspec.json.encode(self._new_series).decode(),),
            )
            self._new_series = []
        sheet = self.sheets[-1]
        if self._unsaved or always or (self.devices and abs(now - self._saved_until) >= HOUR):
            number, unsaved = sheet.number, sorted(self._unsaved.items())
            # Views copy nothing. None is kept, since a track cannot grow while it has one.
            packed = msgspec.msgpack.encode(
                {key: memoryview(sheet.tracks[key])[start:] for key, start in unsaved}
            )
            self._store.defer(
                "INSERT INTO history_journal (sheet, until, tracks) VALUES (?, ?, ?)",
                lambda: (number, now, zlib.compress(packed)),  # a whole sheet takes 0.2 s
            )
            self._unsaved, self._saved_until = {}, now

    def turn_sheet(self, now: int) -> None:
        """Begin a new sheet. An empty track on it means that the series' value still holds."""
        self.save(now)
        sheet = Sheet(self.sheets[-1].number + 1, now)
        self.sheets = [*self.sheets[1 - MAX_SHEETS :], sheet]  # more only with a failing disk
        self.room = SHEET_BYTES + BYTES_PER_SERIES * self.last_id
        for named in self.devices.values():
            for series in named.values():
                series.time = 0
                if series.value is not None:
                    sheet.tracks[series.id] = bytearray()
                    self._unsaved[series.id] = 0
        self.save(now, always=True)

    def recent(self, series: int) -> list[bytes]:
        return [bytes(track) for sheet in self.sheets if (track := sheet.tracks.get(series))]


def _unpack(packed: bytes) -> dict[int, bytes] | None:
    try:
        return msgspec.msgpack.decode(zlib.decompress(packed), type=dict[int, bytes])
    except (zlib.error, msgspec.DecodeError) as error:
        _LOG.warning("the latest history is damaged and counts as a gap: %s", error)
        return None
