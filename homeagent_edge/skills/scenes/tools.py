"""The tools through which models and the local parser reach scenes."""

from functools import partial

from msgspec import Struct

from homeagent_edge.sdk import Origin, Role, Sdk, typed_tool
from homeagent_edge.text.words import listed

from .service import NewScene, SceneService

_SAVE = (
    "Save how devices are now as a scene: those of the speaker's room, an area, the named devices"
    " or everywhere. Or give commands."
)


class Named(Struct, forbid_unknown_fields=True):
    name: str


class Query(Struct, forbid_unknown_fields=True):
    name: str = ""


class SceneTools:
    def __init__(self, sdk: Sdk, service: SceneService) -> None:
        self._service = service
        tool = partial(typed_tool, on_demand=True, no_memory=True)
        member = Role.MEMBER
        for made in (
            tool("scene_save", _SAVE, service.save, NewScene, role=member),
            tool("scene_activate", "Activate a scene.", self._activate, Named),
            tool("scene_list", "List scenes, or describe one.", self._list, Query, read_only=True),
            tool("scene_delete", "Delete a scene.", self._delete, Named, role=member),
        ):
            sdk.tools.add(made)

    async def _activate(self, asked: Named, origin: Origin) -> object:
        actions, problems = await self._service.activate(asked.name, origin)
        return problems or actions

    async def _list(self, asked: Query, origin: Origin) -> str:
        if asked.name:
            scene = self._service.get(asked.name)
            return f"The scene “{scene.name}” will {self._service.describe(scene)}."
        known = listed([f"“{scene.name}”" for scene in self._service.all()], most=30)
        return f"Scenes: {known}." if known else "There are no scenes yet."

    async def _delete(self, asked: Named, origin: Origin) -> str:
        return await self._service.delete(asked.name, origin)
