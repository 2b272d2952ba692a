"""The scenes' tools and routes."""

from functools import partial

from msgspec import Struct, structs

from homeagent_edge.sdk import Origin, Plugin, Request, Role, Sdk
from homeagent_edge.sdk._hub import names
from homeagent_edge.sdk._hub.home import HOME
from homeagent_edge.sdk._hub.scenes import SCENES, Scene
from homeagent_edge.sdk._hub.typed_tools import typed_tool
from homeagent_edge.sdk._hub.words import listed, sentence

from .album import Album, Saving
from .drafts import draft

_SAVE = (
    "Save how devices are now as a scene: those of the speaker's room, an area, the named devices"
    " or everywhere. Or give commands."
)


class Named(Struct, forbid_unknown_fields=True):
    name: str


class Query(Struct, forbid_unknown_fields=True):
    name: str = ""


class ScenesPlugin(Plugin):
    async def start(self, sdk: Sdk) -> None:
        self._album = album = Album(sdk)
        await album.load()
        sdk.services.provide(SCENES, album)
        sdk.own(sdk.services.get(HOME).add_dependents(album))

        tool = partial(typed_tool, on_demand=True, no_memory=True)
        member = Role.MEMBER
        for made in (
            tool("scene_save", _SAVE, album.save, Saving, role=member),
            tool("scene_activate", "Activate a scene.", self._activate, Named),
            tool("scene_list", "List scenes, or describe one.", self._list, Query, read_only=True),
            tool("scene_delete", "Delete a scene.", self._delete, Named, role=member),
        ):
            sdk.tools.add(made)

        add = sdk.routes.add
        add("GET", "/api/v1/scenes", self._get, role=Role.GUEST)
        add("POST", "/api/v1/scenes", self._post, role=member)
        add("POST", "/api/v1/scenes/draft", partial(draft, sdk), role=member)
        add("DELETE", "/api/v1/scenes/{name}", self._remove, role=member)
        add("POST", "/api/v1/scenes/{name}/activate", self._press, role=Role.GUEST)

    async def _activate(self, asked: Named, origin: Origin) -> object:
        actions, problems = await self._album.activate(asked.name, origin)
        return problems or actions

    async def _list(self, asked: Query, origin: Origin) -> str:
        if asked.name:
            scene = self._album.get(asked.name)
            return f"The scene “{scene.name}” will {self._album.describe(scene)}."
        known = listed([f"“{scene.name}”" for scene in self._album.all()], most=30)
        return f"Scenes: {known}." if known else "There are no scenes yet."

    async def _delete(self, asked: Named, origin: Origin) -> str:
        return await self._album.delete(asked.name, origin)

    async def _get(self, request: Request) -> object:
        return {"scenes": [self._view(scene) for scene in self._album.all()]}

    async def _post(self, request: Request) -> object:
        asked = request.json(Saving)
        await self._album.save(asked, request.origin())
        return self._view(self._album.get(names.tidy(asked.name)))

    async def _remove(self, request: Request) -> object:
        await self._album.delete(request.params["name"], request.origin())
        return {"status": "removed"}

    async def _press(self, request: Request) -> object:
        actions, problem = await self._album.activate(request.params["name"], request.origin())
        return {"actions": actions, "problem": problem or None}

    def _view(self, scene: Scene) -> object:
        return structs.asdict(scene) | {
            "sentence": sentence(self._album.describe(scene)),
            "problem": self._album.problem(scene) or None,
        }
