"""All devices: each driver's description, with users' names, rooms and guards applied."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import msgspec
from msgspec import UNSET, Struct, UnsetType, structs

from homeagent_edge.contracts.home import guarded_by_default
from homeagent_edge.contracts.kernel import Store
from homeagent_edge.contracts.visibility import may_see_kind
from homeagent_edge.sdk import (
    Actor,
    Area,
    ConflictError,
    Device,
    DeviceInfo,
    DeviceKind,
    Kind,
    NotFoundError,
    Property,
    Value,
    new_id,
)
from homeagent_edge.text import names

from .areas import Areas
from .kinds import Kinds

MAX_GONE = 2000
_SAVE_CHOICES = "INSERT OR REPLACE INTO home_choices VALUES (?, ?)"


class UserEdits(Struct, frozen=True, forbid_unknown_fields=True):
    """What a person has decided about a device. What is unset follows the driver."""

    name: str | UnsetType = UNSET
    area: str | UnsetType | None = UNSET
    aliases: tuple[str, ...] | UnsetType = UNSET
    guarded: bool | UnsetType = UNSET
    essential: bool | UnsetType = UNSET

    def given(self) -> dict[str, object]:
        return {name: value for name, value in structs.asdict(self).items() if value is not UNSET}


@dataclass(slots=True, eq=False)
class Record:
    info: DeviceInfo
    device: Device = field(init=False)
    state: dict[str, Value] = field(default_factory=dict)
    problem: str | None = None


@lru_cache(maxsize=256)
def _by_name(properties: tuple[Property, ...]) -> dict[str, Property]:
    """Devices of one model share the result."""
    return {item.name: item for item in properties}


class Registry:
    def __init__(self, store: Store, on_change: Callable[[], None]) -> None:
        self.revision = 0
        self.records: dict[str, Record] = {}
        self.areas = Areas(store)
        self.kinds = Kinds(self._changed)
        self._store = store
        self.announce = on_change
        """Tells of a change that leaves every name as it is, so that caches stay."""
        self._choices: dict[str, UserEdits] = {}
        self._remembered: defaultdict[str, dict[str, str]] = defaultdict(dict)
        self._gone: dict[str, Device] = {}
        """As they last were. Those that their driver dropped are also stored."""
        self._listed_before: set[str] = set()
        """Those with hardware ids that were listed when the hub last ran."""
        self._shared_ids: dict[str, str] = {}
        """For entries that do not go by their own id."""
        self._rooms: dict[str, Area] | None = None
        self._groups: list[Record] | None = None
        self._choosing = asyncio.Lock()

    async def load(self) -> None:
        await self.areas.load()
        for device, choices in await self._store.query("SELECT device, choices FROM home_choices"):
            self._choices[device] = msgspec.json.decode(choices, type=UserEdits)
        for driver, key, info in await self._store.query(
            "SELECT driver, key, info FROM home_devices ORDER BY rowid"
        ):
            self._remembered[driver][key] = info
        for (device,) in await self._store.query("SELECT device FROM home_gone"):
            gone = msgspec.json.decode(device, type=Device)
            self._gone[gone.id] = gone
        for own, shared in await self._store.query("SELECT own, shared FROM home_shared_ids"):
            self._shared_ids[own] = shared

    def device_id(self, driver: str, key: str) -> str:
        own = f"{driver}.{key}"
        return self._shared_ids.get(own, own)

    def share_id(self, driver: str, key: str, device: str) -> None:
        """Have an entry that is not listed go by this id from now on."""
        self._shared_ids[own := f"{driver}.{key}"] = device
        self._store.defer("INSERT OR REPLACE INTO home_shared_ids VALUES (?, ?)", (own, device))
        for record in self.records.values():
            if key in record.info.members:
                self._rebuild(record)

    def vacate_id(self, driver: str, key: str) -> None:
        """Before an entry is listed: if another is still listed under its id, it gets a new one."""
        if self.device_id(driver, key) in self.records:
            self.share_id(driver, key, f"{driver}.{key}:{new_id()}")

    def has_known(self, device: str) -> bool:
        return device in self._listed_before or self.last_known(device) is not None

    def gone(self, device: str) -> Device | None:
        return None if device in self.records else self._gone.get(device)

    def last_known(self, device: str) -> Device | None:
        return self.records[device].device if device in self.records else self._gone.get(device)

    def name_of(self, device: str) -> str:
        if known := self.last_known(device):
            return known.name
        driver, _, key = device.partition(".")
        if not (stored := self._remembered.get(driver, {}).get(key)):  # until its driver starts
            return "a device that is gone"
        chosen = self._choices.get(device, UserEdits()).name
        return chosen or names.tidy(msgspec.json.decode(stored, type=DeviceInfo).name) or key

    def kind_of(self, device: str) -> DeviceKind:
        known = self.last_known(device)
        return self.kinds.get(known.kind if known else "")

    async def inherit(self, old: str, new: str) -> None:
        """A replacement gets what people chose for the old device. It never loses a guard."""
        choices = self._choices.get(old, UserEdits())
        guarded = (gone := self.gone(old)) and gone.guarded
        await self.choose(new, structs.replace(choices, guarded=guarded or UNSET))

    def devices(self) -> list[Device]:
        return [record.device for record in self.records.values()]

    def seen_by(self, viewer: Actor | None = None) -> list[Device]:
        hidden = {kind.name for kind in self.kinds.all() if not may_see_kind(viewer, kind)}
        return [it.device for it in self.records.values() if it.device.kind not in hidden]

    def groups(self) -> list[Device]:
        if self._groups is None:
            self._groups = [record for record in self.records.values() if record.device.members]
        return [record.device for record in self._groups]

    def shows(self, device: str, viewer: Actor) -> bool:
        return may_see_kind(viewer, self.kind_of(device))

    def record(self, device: str, viewer: Actor | None = None) -> Record:
        if device not in self.records or (viewer and not self.shows(device, viewer)):
            raise NotFoundError(f"there is no device with the id {device}")
        return self.records[device]

    def related(self, device: Device) -> list[Device]:
        """A group's members, and the other functions of the same physical device."""
        return [
            other
            for other in self.devices()
            if other.id in device.members
            or (other.address == device.address and other.id != device.id)
        ]

    def rooms(self) -> dict[str, Area]:
        """By folded name: saved areas, and those that so far only a device tells of."""
        if self._rooms is None:
            in_use = {device.area for device in self.devices() if device.area}
            rooms = {names.fold(name): Area(name) for name in sorted(in_use)}
            rooms |= {names.fold(area.name): area for area in self.areas.all()}
            self._rooms = {key: rooms[key] for key in (*self.areas.order, *rooms) if key in rooms}
        return self._rooms

    def rooms_on_home(self) -> list[Area]:
        """In the order that people chose, and then the fullest first."""
        rooms, sizes = self.rooms(), Counter(device.area for device in self.devices())
        usual = sorted(rooms, key=lambda key: (-sizes[rooms[key].name], key))
        return [rooms[key] for key in dict.fromkeys((*self.areas.order, *usual)) if key in rooms]

    def area(self, name: str) -> Area | None:
        return self.areas.named(name) or self.rooms().get(names.fold(name))

    def recall(self, driver: str) -> list[DeviceInfo]:
        """The driver's devices as of its last run."""
        stored = self._remembered.pop(driver, {}).values()
        infos = [msgspec.json.decode(info, type=DeviceInfo) for info in stored]
        self._listed_before |= {self.device_id(driver, i.key) for i in infos if i.hardware_ids}
        return infos

    def put(self, driver: str, info: DeviceInfo, available: bool, *, save: bool = True) -> Record:
        record = self.records.get(self.device_id(driver, info.key))
        # A rename keeps the room, unless the new name tells of another.
        area = self._suggested_area(info) or (record.info.area if record else None)
        info = structs.replace(info, area=names.tidy(area or "") or None)
        if info.area and self.areas.note_spelling(info.area):
            self._follow_areas()
        # Stored with the device, as it is recalled before its plugin has declared its kind.
        if guarded_by_default(info, self.kinds.all()) and not guarded_by_default(info):
            info = structs.replace(info, guarded=True)
        # Only a person lifts a guard. A group's members have their own.
        if record and record.info != info and not info.members:
            lifted = guarded_by_default(record.info) and not guarded_by_default(info)
            info = structs.replace(info, guarded=True) if lifted else info
        if record and record.info == info:
            record.info = info  # the driver's copy shares its parts with other devices
            return record
        record = self.records[self.device_id(driver, info.key)] = record or Record(info)
        if record.info.properties != info.properties:
            for gone in _by_name(record.info.properties).keys() - _by_name(info.properties).keys():
                record.state.pop(gone, None)
        record.info = info
        for item in info.properties:
            if item.reported and not item.setting:
                record.state.setdefault(item.name, None)
        self._build(record, driver, available)
        if save:
            self._store.defer(
                "INSERT INTO home_devices VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET info = ?3",
                (driver, info.key, msgspec.json.encode(info).decode()),
            )
        return record

    def remove(self, record: Record, *, forget: bool) -> None:
        driver, key = record.device.driver, record.info.key
        del self.records[record.device.id]
        known_as = (record.info.name,)  # a replacement gets its driver's name, not the chosen one
        gone = structs.replace(record.device, aliases=known_as, state={}, properties={})
        self._gone[gone.id] = gone
        if len(self._gone) > MAX_GONE:
            del self._gone[next(iter(self._gone))]
        if forget:
            self._store.defer(
                "INSERT OR REPLACE INTO home_gone VALUES (?, ?);"
                " DELETE FROM home_gone WHERE rowid <= last_insert_rowid() - ?",
                (gone.id, msgspec.json.encode(gone).decode(), MAX_GONE),
            )
            self.forget(driver, key)
        else:
            self._remembered[driver][key] = msgspec.json.encode(record.info).decode()
        self._changed()

    def forget(self, driver: str, key: str) -> None:
        self._store.defer("DELETE FROM home_devices WHERE driver = ? AND key = ?", (driver, key))

    def fill_in(self, device: str, edits: UserEdits) -> None:
        """Keep these as if a person had chosen them, except where one has."""
        chosen = self._choices.get(device, UserEdits())
        if (choices := structs.replace(edits, **chosen.given())) != chosen:
            self._choices[device] = choices
            self._store.defer(_SAVE_CHOICES, (device, msgspec.json.encode(choices).decode()))
            if record := self.records.get(device):
                self._rebuild(record)

    def refuse_namesake(self, device: str, name: str, area: str | None) -> None:
        """No sentence could tell two devices with one name in one room apart."""
        wanted, now = names.fold(name), self.records.get(device)
        if not (now or area):
            area = self.areas.suggest(name)
        area = self.areas.spelt(area) if area else None
        if now and (names.fold(now.device.name), now.device.area) == (wanted, area):
            return  # two that their drivers named alike may stay so
        for other in self.devices():
            if other.area == area and names.fold(other.name) == wanted:
                taken = f"there is already a device called {other.name}"
                where = f" in {area}" if area else ""
                raise ConflictError(f"{taken}{where}: choose another name or room")

    async def choose(self, device: str, change: UserEdits, *, unique: bool = False) -> Device:
        """`unique` refuses the name of another device in the room."""
        async with self._choosing:
            record = self.record(device)
            if unique:
                name = record.device.name if change.name is UNSET else change.name
                room = record.device.area if change.area is UNSET else change.area
                self.refuse_namesake(device, name, room)
            if isinstance(change.area, str):
                known = self.area(change.area) or Area(change.area)
                area = structs.replace(known, name=names.better_spelling(known.name, change.area))
                if area != self.areas.named(area.name):
                    await self.save_area(area, instead_of=[known])
                change = structs.replace(change, area=area.name)
            choices = structs.replace(self._choices.get(device, UserEdits()), **change.given())
            await self._store.execute(
                _SAVE_CHOICES, (device, msgspec.json.encode(choices).decode())
            )
            self._choices[device] = choices
            self._rebuild(record)
            return record.device

    async def save_area(self, area: Area, instead_of: Sequence[Area]) -> None:
        """The devices of those rooms go with it, and no other device changes its room."""
        before = {device.id: device.area for device in self.devices() if device.area}
        await self.areas.save(area, instead_of)
        await self._move_devices({old.name: area.name for old in instead_of}, before)

    async def remove_area(self, area: Area) -> None:
        before = {device.id: device.area for device in self.devices() if device.area}
        await self.areas.remove(area)
        await self._move_devices({area.name: None}, before)

    async def order_areas(self, rooms: Sequence[str]) -> None:
        await self.areas.set_order(rooms)
        self._changed()

    async def _move_devices(self, moves: dict[str, str | None], before: dict[str, str]) -> None:
        """A device goes on following its driver, wherever that still gives the right room."""
        chosen = {id_: c.area for id_, c in self._choices.items() if isinstance(c.area, str)}
        wanted = {id_: moves[room] for id_, room in chosen.items() if moves.get(room, room) != room}
        for id_, room in before.items():
            if (record := self.records.get(id_)) and id_ not in chosen:
                now = self._area_of(record.info, id_)
                # A room that has just become an alias is meant to lose its devices.
                taken_in = room not in moves and now == self.areas.spelt(room) != room
                if now != moves.get(room, room) and not taken_in:
                    wanted[id_] = moves.get(room, room)
        for id_, new in wanted.items():
            choices = structs.replace(self._choices.get(id_, UserEdits()), area=new)
            self._choices[id_] = choices
            self._store.defer(_SAVE_CHOICES, (id_, msgspec.json.encode(choices).decode()))
        self._follow_areas()
        await self._store.commit()

    def offer_areas(self, driver: str, areas: tuple[Area, ...]) -> None:
        if self.areas.offer(driver, areas):
            self._follow_areas()

    def _follow_areas(self) -> None:
        for record in self.records.values():
            if self._area_of(record.info, record.device.id) != record.device.area:
                self._rebuild(record)
        self._changed()

    def _rebuild(self, record: Record) -> None:
        self._build(record, record.device.driver, record.device.available)

    def _suggested_area(self, info: DeviceInfo) -> str | None:
        return info.area or (None if info.kind == Kind.PERSON else self.areas.suggest(info.name))

    def _area_of(self, info: DeviceInfo, device: str) -> str | None:
        chosen = self._choices.get(device, UserEdits()).area
        area = self._suggested_area(info) if chosen is UNSET else chosen
        return area and self.areas.spelt(area)

    def _build(self, record: Record, driver: str, available: bool) -> None:
        info = record.info
        device = Device(
            id=self.device_id(driver, info.key),
            name=names.tidy(info.name) or info.key,
            kind=self.kinds.get(info.kind).name,
            area=self._area_of(info, self.device_id(driver, info.key)),
            aliases=info.aliases,
            driver=driver,
            address=info.address,
            available=available,
            guarded=guarded_by_default(info),
            essential=False,
            state=record.state,
            properties=_by_name(info.properties),
            device_class=info.device_class,
            model=info.model,
            members=tuple(self.device_id(driver, key) for key in info.members),
            gestures=info.gestures,
            actions=info.actions,
            problem=record.problem,
        )
        choices = self._choices.get(device.id)
        given = choices.given() | {"area": device.area} if choices else {}
        record.device = structs.replace(device, **given) if given else device
        self._changed()

    def _changed(self) -> None:
        self.revision += 1
        self._rooms = self._groups = None
        self.announce()
