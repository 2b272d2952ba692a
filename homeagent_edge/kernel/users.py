"""The people who may sign in."""

import asyncio

from msgspec import Struct, structs

from homeagent_edge.sdk import Actor, ConflictError, InvalidError, NotFoundError, Role, new_id
from homeagent_edge.text import names

from .passwords import Hasher
from .revocations import Revocations
from .store import Store

SHORTEST_PASSWORD = 8


class User(Struct, frozen=True):
    id: str
    name: str
    role: Role
    password: str | None

    def actor(self) -> Actor:
        return Actor(self.id, self.name, self.role, signed_in=True)


def check_password(password: str) -> None:
    if len(password) < SHORTEST_PASSWORD:
        raise InvalidError(f"a password needs at least {SHORTEST_PASSWORD} characters")


class Users:
    def __init__(self, store: Store, hasher: Hasher, revocations: Revocations) -> None:
        self._revocations = revocations
        self._active: set[str] = set()
        self._store = store
        self._hasher = hasher
        self._users: dict[str, User] = {}
        self._changing = asyncio.Lock()

    async def load(self) -> None:
        rows = await self._store.query("SELECT id, name, role, password FROM users ORDER BY rowid")
        self._users = {row[0]: User(row[0], row[1], Role(row[2]), row[3]) for row in rows}
        self._active = {
            user for (user,) in await self._store.query("SELECT user FROM active_users")
        }
        await self._drop_revoked_passwords()
        if not self.owners():
            # There from the start, so that what is done before a name is chosen stays theirs.
            await self._save(User("owner", "owner", Role.OWNER, None))

    async def _drop_revoked_passwords(self) -> None:
        """Restored data may hold someone who was removed since. The last way in is never shut."""
        revoked = await self._revocations.among(u.password for u in self.all() if u.password)
        if any(owner.password and owner.password not in revoked for owner in self.owners()):
            for user in [user for user in self.all() if user.password in revoked]:
                self._users[user.id] = structs.replace(user, password=None)
                self._active.discard(user.id)  # so that an owner can let them in again

    def is_active(self, user_id: str) -> bool:
        """Whether they have said or stored anything, which may be for their eyes only."""
        return user_id in self._active

    def note_active(self, actor: Actor) -> None:
        if actor.id not in self._active and actor.id in self._users:
            self._active.add(actor.id)
            self._store.defer("INSERT OR IGNORE INTO active_users VALUES (?)", (actor.id,))

    def all(self) -> list[User]:
        return list(self._users.values())

    def owners(self) -> list[User]:
        return [user for user in self._users.values() if user.role is Role.OWNER]

    def find(self, user_id: str) -> User | None:
        return self._users.get(user_id)

    def get(self, user_id: str) -> User:
        if not (user := self.find(user_id)):
            raise NotFoundError(f"there is no user with the id {user_id}")
        return user

    def named(self, name: str) -> User | None:
        wanted = names.fold(name)
        return next((u for u in self._users.values() if names.fold(u.name) == wanted), None)

    async def add(self, name: str, role: Role, password: str | None) -> User:
        async with self._changing:
            user = User(new_id(), self._free_name(name), role, await self._hashed(password))
            return await self._save(user)

    async def change(
        self, user_id: str, name: str | None, role: Role | None, password: str | None
    ) -> User:
        async with self._changing:
            user = self.get(user_id)
            if role not in (None, Role.OWNER):
                self._keep_an_owner(user)
            changed = structs.replace(
                user,
                name=user.name if name is None else self._free_name(name, user),
                role=role or user.role,
                password=await self._hashed(password) or user.password,
            )
            return await self._save(changed)

    async def remove(self, user_id: str) -> User:
        async with self._changing:
            self._keep_an_owner(user := self.get(user_id))
            keys = await self._store.query("SELECT digest FROM keys WHERE user = ?", (user_id,))
            await self._revocations.add(filter(None, [user.password, *(key for (key,) in keys)]))
            await self._store.execute(
                "DELETE FROM keys WHERE user = ?; DELETE FROM users WHERE id = ?",
                (user_id, user_id),
            )
            return self._users.pop(user_id)

    def _keep_an_owner(self, leaving: User) -> None:
        if self.owners() == [leaving]:
            raise ConflictError(f"{leaving.name} is the only owner; make another owner first")

    def _free_name(self, name: str, holder: User | None = None) -> str:
        name = names.checked(name, "a user's name")
        if self.named(name) not in (None, holder):
            raise ConflictError(f"there is already a user called {name}")
        return name

    async def _hashed(self, password: str | None) -> str | None:
        if password is None:
            return None
        check_password(password)
        return await self._hasher.hash(password)

    async def _save(self, user: User) -> User:
        await self._store.execute(
            "INSERT INTO users VALUES (?1, ?2, ?3, ?4)"
            " ON CONFLICT (id) DO UPDATE SET name = ?2, role = ?3, password = ?4",
            (user.id, user.name, user.role.value, user.password),
        )
        self._users[user.id] = user
        return user
