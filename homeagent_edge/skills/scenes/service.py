"""Saves, activates and deletes scenes."""

import asyncio
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Annotated, Any

from msgspec import Meta, Struct, structs

from homeagent_edge.contracts.home import HOME, Use
from homeagent_edge.contracts.scenes import Scene
from homeagent_edge.contracts.timers import Command
from homeagent_edge.sdk import (
    Action,
    ConflictError,
    DeniedError,
    Device,
    HubError,
    InvalidError,
    NotFoundError,
    Origin,
    Sdk,
)
from homeagent_edge.support.pacing import run_all
from homeagent_edge.text import names
from homeagent_edge.text.words import listed, sentence

from .capture import belongs, captured

MAX_SCENES = 200


class NewScene(Struct, forbid_unknown_fields=True):
    name: str
    area: str = ""
    devices: Annotated[tuple[str, ...], Meta(max_length=1000)] = ()
    everywhere: bool = False
    commands: Annotated[tuple[Command, ...], Meta(max_length=1000)] = ()
    """Instead of the present state."""


class SceneChange(Struct, forbid_unknown_fields=True):
    name: str | None = None
    commands: Annotated[tuple[Command, ...], Meta(max_length=1000)] = ()


class SceneService:
    def __init__(self, sdk: Sdk) -> None:
        self._sdk = sdk
        self._home = sdk.services.get(HOME)
        self._scenes: dict[str, Scene] = {}
        self._changing = asyncio.Lock()

    async def load(self) -> None:
        stored = await self._sdk.storage.items(Scene, "scene/")
        self._scenes = {names.fold(scene.name): scene for scene in stored.values()}

    def all(self) -> list[Scene]:
        return list(self._scenes.values())

    def named(self, name: str) -> Scene | None:
        return self._scenes.get(names.fold(names.tidy(name)))

    def get(self, name: str) -> Scene:
        if not (scene := self.named(name)):
            known = listed([f"“{scene.name}”" for scene in self.all()])
            hint = f"; I have {known}" if known else ""
            raise NotFoundError(f"there is no scene called “{name[:100]}”{hint}")
        return scene

    def describe(self, scene: Scene) -> str:
        wishes = [
            self._home.wish([device.id], command.set)
            for command in scene.commands
            if (device := self._home.get(command.device))
        ]
        return listed(wishes, most=8) or "do nothing, since its devices are gone"

    async def save(self, asked: NewScene, origin: Origin) -> str:
        if not origin.may_act:
            raise DeniedError("this request may not change devices, so it may not save a scene")
        name = names.checked(asked.name, "a scene's name")
        area, devices = self._scope(asked, origin)
        found = {device.id: captured(self._home, device) for device in devices}
        gone = [c.device for c in asked.commands if self._is_gone_from(name, c)]
        found |= self._merged((c for c in asked.commands if c.device not in gone), origin)
        if not (commands := tuple(filter(None, found.values()))):
            where = f" in {area}" if area else ""
            raise ConflictError(f"there is nothing{where} to save: no device whose state I know")
        scene = Scene(name, commands, area)
        verb = "Replaced" if await self._put(name, scene, origin) else "Saved"
        said = f"{verb} the scene “{name}”. It will {self.describe(scene)}."
        if unknown := [device.name for device in devices if not found[device.id]]:
            said += f" I left out {listed(unknown)}, whose state I do not know."
        if gone:
            said += f" I left out {listed([self._home.name_of(one) for one in gone])}: gone."
        return said

    def _merged(self, commands: Iterable[Command], origin: Origin) -> dict[str, Command]:
        """One for each device, with all that was asked of it."""
        wanted: dict[str, dict[str, Any]] = {}
        for command in commands:
            device = self._home.find(command.device, origin.area)
            earlier = wanted.setdefault(device.id, {})
            changes = self._home.checked(device.id, command.set)
            if earlier and _contradict(earlier, changes):
                both = (self._home.wish([device.id], one) for one in (earlier, changes))
                raise InvalidError(f"a scene cannot both {' and '.join(both)}; remove one of them")
            earlier |= changes
        return {one: Command(one, self._home.checked(one, to)) for one, to in wanted.items()}

    async def change(self, name: str, change: SceneChange, origin: Origin) -> Scene:
        """Rules that start the scene follow it to its new name."""
        if not origin.may_act:
            raise DeniedError("this request may not change devices, so it may not change a scene")
        old = self.get(name)
        name = old.name if change.name is None else names.checked(change.name, "a scene's name")
        if self.named(name) not in (None, old):
            raise ConflictError(f"there is a scene called “{name}” already")
        if change.commands:
            await self.save(NewScene(old.name, commands=change.commands), origin)
        if name != old.name:
            await self._rename(old.name, name)
        return self.get(name)

    async def _rename(self, old: str, new: str) -> None:
        """The new one is stored first, so that a power cut cannot lose both."""
        old_key, key = names.fold(old), names.fold(new)
        async with self._changing:
            scene = structs.replace(self.get(old), name=new)
            await self._sdk.storage.set(f"scene/{key}", scene)
            self._scenes[key] = scene
            if key != old_key:
                await self._sdk.storage.delete(f"scene/{old_key}")
                del self._scenes[old_key]
        self._sdk.events.publish("scene_renamed", {"old": old, "new": new})
        self._sdk.events.publish("scenes_changed", {})

    def as_now(self, name: str) -> list[Command]:
        """Its devices in their present state. One whose state is not known keeps its command."""
        return [
            ((device := self._home.get(one.device)) and captured(self._home, device)) or one
            for one in self.get(name).commands
        ]

    def _is_gone_from(self, name: str, command: Command) -> bool:
        """A scene that is saved again as it was fetched may name a device that has left."""
        before = self.named(name)
        kept = before and any(one.device == command.device for one in before.commands)
        return bool(kept and self._home.lacks(command.device, command.set))

    def problem(self, scene: Scene) -> str:
        lacks = (self._home.lacks(command.device, command.set) for command in scene.commands)
        return " ".join(map(sentence, filter(None, lacks)))

    def uses(self) -> Iterator[Use]:
        for scene in self._scenes.values():
            label = partial("the scene “{}”".format, scene.name)
            yield from (Use(one.device, tuple(one.set), label) for one in scene.commands)

    async def replace_device(self, old: str, new: str, origin: Origin) -> None:
        for scene in self.all():
            if any(command.device == old for command in scene.commands):
                others = (command for command in scene.commands if command.device != new)
                moved = tuple(Command(new, c.set) if c.device == old else c for c in others)
                await self._put(scene.name, structs.replace(scene, commands=moved), origin)

    async def move_area(self, meant: Callable[[str | None], bool], new: str | None) -> None:
        async with self._changing:
            for key, scene in list(self._scenes.items()):
                if meant(scene.area):
                    moved = structs.replace(scene, area=new)
                    await self._sdk.storage.set(f"scene/{key}", moved)
                    self._scenes[key] = moved
        self._sdk.events.publish("scenes_changed", {})

    async def delete(self, name: str, origin: Origin) -> str:
        scene = self.get(name)
        await self._put(scene.name, None, origin)
        return f"Deleted the scene “{scene.name}”."

    async def activate(self, name: str, origin: Origin) -> tuple[list[Action], str]:
        """Returns the actions, and what could not even be tried."""
        scene = self.get(name)
        # A scene's button is not the lock's own, so it never skips the question.
        via = "scene" if origin.via == "direct" else origin.via
        label = origin.label or f"the scene “{scene.name}”"
        cause = structs.replace(origin, via=via, label=label)

        async def send(command: Command) -> Action | str:
            try:
                return await self._home.set(command.device, command.set, cause)
            except NotFoundError:
                name = self._home.name_of(command.device)
                return sentence(f"{name} is gone; save the scene “{scene.name}” again")
            except DeniedError:
                raise
            except HubError as error:
                return sentence(str(error))

        results = await run_all(send, scene.commands)
        problems = dict.fromkeys(result for result in results if isinstance(result, str))
        return [result for result in results if isinstance(result, Action)], " ".join(problems)

    def _scope(self, asked: NewScene, origin: Origin) -> tuple[str | None, list[Device]]:
        if sum(map(bool, (asked.area, asked.devices or asked.commands, asked.everywhere))) > 1:
            raise InvalidError("give a scene only one of an area, devices and everywhere")
        if asked.devices or asked.commands:
            return None, [self._home.find(name, origin.area) for name in asked.devices]
        area = None if asked.everywhere else origin.area
        if asked.area:
            if not (room := self._home.area(asked.area)):
                raise NotFoundError(f"there is no room called {asked.area[:100]}")
            area = room.name
        return area, [
            d for d in self._home.devices() if belongs(self._home, d) and area in (None, d.area)
        ]

    async def _put(self, name: str, scene: Scene | None, origin: Origin) -> Scene | None:
        """Returns what was there before."""
        key = names.fold(name)
        async with self._changing:
            before = self._scenes.get(key)
            if scene is None:
                await self._sdk.storage.delete(f"scene/{key}")
                self._scenes.pop(key, None)
            elif before or len(self._scenes) < MAX_SCENES:
                await self._sdk.storage.set(f"scene/{key}", scene)
                self._scenes[key] = scene
            else:
                raise ConflictError(f"there are {MAX_SCENES} scenes already; delete one first")
        self._sdk.events.publish("scenes_changed", {})

        async def undo(by: Origin) -> str:
            if self._scenes.get(key) != scene:
                raise ConflictError(f"the scene “{name}” has been changed since, so I left it")
            await self._put(name, before, by)
            return f"The scene “{name}” is back as it was." if before else f"Removed “{name}”."

        self._home.on_undo(origin, undo)
        return before


def _contradict(first: dict[str, Any], second: dict[str, Any]) -> bool:
    differ = any(first[name] != second[name] for name in first.keys() & second.keys())
    return differ or (first.get("on") is False) != (second.get("on") is False)
