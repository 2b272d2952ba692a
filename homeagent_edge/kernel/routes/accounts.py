"""Routes for people, their keys, and the PIN."""

from msgspec import Struct, structs

from homeagent_edge.contracts.units import UNITS
from homeagent_edge.contracts.visibility import may_see
from homeagent_edge.sdk import Actor, ConflictError, DeniedError, Request, Response, Role

from .. import roles
from ..core import Kernel
from ..settings import CORE
from ..time_zone import zone_name
from ..users import User, check_password


class NewUser(Struct, forbid_unknown_fields=True):
    name: str
    role: Role = Role.MEMBER
    password: str | None = None


class UserChange(Struct, forbid_unknown_fields=True):
    name: str | None = None
    role: Role | None = None
    password: str | None = None
    current_password: str = ""
    erase_private: bool = False


class OwnChange(Struct, forbid_unknown_fields=True):
    name: str | None = None
    password: str | None = None
    current_password: str = ""


class NewKey(Struct, forbid_unknown_fields=True):
    label: str = "API key"
    user: str | None = None


class NewPin(Struct, forbid_unknown_fields=True):
    pin: str | None


def _shown(user: User) -> dict[str, object]:
    return {
        "id": user.id,
        "name": user.name,
        "role": user.role,
        "has_password": bool(user.password),
    }


class AccountRoutes:
    def __init__(self, kernel: Kernel) -> None:
        self._users, self._auth = kernel.users, kernel.auth
        self._pin, self._audit = kernel.pin, kernel.audit
        self._settings, self._bus, self._clock = kernel.settings, kernel.bus, kernel.clock
        self._approvals, self._status = kernel.approvals, kernel.status
        add = kernel.router.add
        add("GET", "/api/v1/me", self.me, Role.GUEST)
        add("PATCH", "/api/v1/me", self.change_me, Role.GUEST)
        add("GET", "/api/v1/users", self.users)
        add("POST", "/api/v1/users", self.add_user)
        add("PATCH", "/api/v1/users/{id}", self.change_user)
        add("DELETE", "/api/v1/users/{id}", self.remove_user)
        add("GET", "/api/v1/keys", self.keys, Role.GUEST)
        add("POST", "/api/v1/keys", self.add_key, Role.MEMBER)
        add("DELETE", "/api/v1/keys/{id}", self.revoke_key, Role.GUEST)
        add("GET", "/api/v1/pin", self.pin, Role.GUEST)
        add("PUT", "/api/v1/pin", self.set_pin)

    async def me(self, request: Request) -> object:
        """Who you are."""
        units = self._settings.get(CORE, UNITS)  # a guest's page needs it too
        zone = {"time_zone": zone_name(self._clock), "utc_offset": f"{self._clock.local():%z}"}
        return _shown(self._users.get(request.actor.id)) | {"units": units} | zone

    async def change_me(self, request: Request) -> object:
        """Change your name or password."""
        change = request.json(OwnChange)
        user = self._users.get(request.actor.id)
        own = UserChange(change.name, None, change.password, change.current_password)
        return await self._change(request, user, own)

    async def users(self, request: Request) -> object:
        """The people who may sign in."""
        return {"users": [_shown(user) for user in self._users.all()]}

    async def add_user(self, request: Request) -> object:
        """Add a person."""
        new = request.json(NewUser)
        user = await self._users.add(new.name, new.role, new.password)
        await self._audit.admin(request.origin(), f"added the {user.role} {user.name}")
        return Response.json(_shown(user), 201)

    async def change_user(self, request: Request) -> object:
        """Change a person's name, role or password."""
        user = self._users.get(request.params["id"])
        change = request.json(UserChange)
        if change.password is None or not self._is_closed_to(request.actor, user.id):
            return await self._change(request, user, change)
        if not change.erase_private:
            raise ConflictError(
                f"a new password would open {user.name}'s private things to you, so it also erases"
                " them: send erase_private to go ahead"
            )
        check_password(change.password)
        await self.remove_user(request)
        return _shown(
            await self._users.add(
                change.name or user.name, change.role or user.role, change.password
            )
        )

    async def remove_user(self, request: Request) -> object:
        """Remove a person."""
        user = await self._users.remove(request.params["id"])
        self._approvals.drop_those_of(user.id)
        self._status.clear_those(lambda notice: notice.audience == user.id)
        self._bus.announce("user_removed", {"id": user.id})
        await self._audit.admin(request.origin(), f"removed the user {user.name}")
        return {"status": "removed"}

    async def keys(self, request: Request) -> object:
        """Keys and sessions."""
        everyone = request.actor.role is Role.OWNER
        keys = self._auth.keys()
        return {"keys": [key for key in keys if everyone or key.user == request.actor.id]}

    async def add_key(self, request: Request) -> object:
        """Make a key, which is shown once."""
        new = request.json(NewKey)
        if new.user not in (None, request.actor.id):
            roles.require(request.actor, Role.OWNER, "make keys for others")
            if self._is_closed_to(request.actor, new.user or ""):
                raise DeniedError(
                    "such a key would read their private things, so they must make it themselves"
                )
        key, token = await self._auth.new_key(new.user or request.actor.id, new.label)
        await self._audit.admin(request.origin(), f"made the key {key.label}")
        return Response.json(structs.asdict(key) | {"key": token}, 201)

    async def revoke_key(self, request: Request) -> object:
        """Revoke a key or a session."""
        key = self._auth.key(request.params["id"])
        if key.user != request.actor.id:
            roles.require(request.actor, Role.OWNER, "revoke the keys of others")
        await self._auth.revoke(key)
        await self._audit.admin(request.origin(), f"revoked the key {key.label}")
        return {"status": "revoked"}

    async def pin(self, request: Request) -> object:
        """Whether a PIN is set."""
        return {"set": self._pin.is_set}

    async def set_pin(self, request: Request) -> object:
        """Set or remove the PIN."""
        await self._pin.set(request.json(NewPin).pin)
        await self._audit.admin(request.origin(), "changed the PIN")
        return await self.pin(request)

    def _is_closed_to(self, actor: Actor, user_id: str) -> bool:
        """An owner gives a new person their way in, but cannot later make one as them."""
        return self._users.is_active(user_id) and not may_see(actor, user_id)

    async def _change(self, request: Request, user: User, change: UserChange) -> object:
        own = user.id == request.actor.id and request.channel != "cli"
        proven = not user.password or self._auth.may_reset_password(user.id)
        must_prove = own and not proven and change.password is not None
        if must_prove and not await self._auth.verify(user.name, change.current_password, user.id):
            raise DeniedError("the current password is wrong")
        changed = await self._users.change(user.id, change.name, change.role, change.password)
        if user.password and changed.password != user.password:
            await self._auth.revoke(*self._auth.sessions(user.id))  # whoever knew the old one
        await self._audit.admin(request.origin(), f"changed the user {changed.name}")
        return _shown(changed)
