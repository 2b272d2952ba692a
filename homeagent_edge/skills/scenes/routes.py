"""Routes for scenes."""

from functools import partial

from msgspec import structs

from homeagent_edge.contracts.scenes import Scene
from homeagent_edge.sdk import Request, Role, Sdk
from homeagent_edge.text import names
from homeagent_edge.text.words import sentence

from .drafts import draft
from .service import NewScene, SceneChange, SceneService


class SceneRoutes:
    def __init__(self, sdk: Sdk, service: SceneService) -> None:
        self._service = service
        add = sdk.routes.add
        add("GET", "/api/v1/scenes", self._get, role=Role.GUEST)
        add("POST", "/api/v1/scenes", self._post, role=Role.MEMBER)
        add("POST", "/api/v1/scenes/draft", partial(draft, sdk), role=Role.MEMBER)
        add("PATCH", "/api/v1/scenes/{name}", self._patch, role=Role.MEMBER)
        add("GET", "/api/v1/scenes/{name}/now", self._now, role=Role.MEMBER)
        add("DELETE", "/api/v1/scenes/{name}", self._remove, role=Role.MEMBER)
        add("POST", "/api/v1/scenes/{name}/activate", self._press, role=Role.GUEST)

    async def _get(self, request: Request) -> object:
        """The scenes."""
        return {"scenes": [self._view(scene) for scene in self._service.all()]}

    async def _post(self, request: Request) -> object:
        """Save the present state as a scene."""
        asked = request.json(NewScene)
        await self._service.save(asked, request.origin())
        return self._view(self._service.get(names.tidy(asked.name)))

    async def _patch(self, request: Request) -> object:
        """Rename a scene, or change its commands."""
        name, change = request.params["name"], request.json(SceneChange)
        return self._view(await self._service.change(name, change, request.origin()))

    async def _now(self, request: Request) -> object:
        """Commands for a scene's devices as they are now."""
        return {"commands": self._service.as_now(request.params["name"])}

    async def _remove(self, request: Request) -> object:
        """Delete a scene."""
        await self._service.delete(request.params["name"], request.origin())
        return {"status": "removed"}

    async def _press(self, request: Request) -> object:
        """Activate a scene."""
        actions, problem = await self._service.activate(request.params["name"], request.origin())
        return {"actions": actions, "problem": problem or None}

    def _view(self, scene: Scene) -> object:
        return structs.asdict(scene) | {
            "sentence": sentence(self._service.describe(scene)),
            "problem": self._service.problem(scene) or None,
        }
