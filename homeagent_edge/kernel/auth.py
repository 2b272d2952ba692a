"""Authentication: API keys, login sessions and sign-in links."""

import asyncio
import contextlib
import hashlib
import math
import secrets
from pathlib import Path

from msgspec import Struct

from homeagent_edge.contracts.kernel import LoginSession
from homeagent_edge.sdk import Actor, Clock, ConflictError, NotFoundError, StorageError, new_id
from homeagent_edge.support import data_folder, files
from homeagent_edge.text import names

from .passwords import Attempts, Hasher
from .revocations import Revocations
from .secrets import KEY_PREFIX
from .store import Store
from .users import User, Users

SESSION_SECONDS = 24 * 3600
REMEMBERED_SECONDS = 180 * 24 * 3600
LINK_SECONDS = 3600
RESET_SECONDS = 900
MAX_SESSIONS = 20
MAX_KEYS = 100
_OWNED = ".upkeep/owned"


class Key(Struct, frozen=True):
    id: str
    user: str
    label: str
    created: float
    expires: float | None
    """None for an API key; login sessions end."""


def _digest(token: str) -> str:
    # Tokens are random, so a fast hash is enough, and looking one up reveals nothing by its time.
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


class Auth:
    def __init__(
        self,
        store: Store,
        clock: Clock,
        users: Users,
        hasher: Hasher,
        env_key: str,
        data: Path | None,
        revocations: Revocations,
    ) -> None:
        """`data` is where to note that the hub has been owned. The demo gives none."""
        self._data = data
        self.ever_owned = bool(data and (data / _OWNED).exists())
        """Kept outside the database, whose loss must not hand the hub to the first visitor."""
        self._store, self._revocations = store, revocations
        self._clock = clock
        self._users = users
        self._hasher = hasher
        self._env_digest = _digest(env_key) if env_key else None
        self._keys: dict[str, Key] = {}
        self._links: dict[str, float] = {}
        self._link_opened = -math.inf
        # The wider limits are looser, so that one guesser does not lock the household out.
        self._limits = [Attempts(clock, free=free, longest=900) for free in (5, 20, 50)]

    async def load(self) -> None:
        rows = await self._store.query(
            "SELECT digest, id, user, label, created, expires FROM keys ORDER BY rowid"
        )
        self._keys = {row[0]: Key(*row[1:]) for row in rows}
        for digest in await self._revocations.among(self._keys):
            del self._keys[digest]
        if self.used or any(user.password for user in self._users.owners()):
            await self._note_owned()

    async def _note_owned(self) -> None:
        if self._data and not self.ever_owned:
            self.ever_owned = True
            with contextlib.suppress(OSError):  # a full disk: the next start tries again
                data_folder.workshop(self._data)
                await asyncio.to_thread(files.save, self._data / _OWNED, b"")

    @property
    def claimed(self) -> bool:
        return bool(self._env_digest) or any(user.password for user in self._users.owners())

    @property
    def used(self) -> bool:
        """Whether someone has been in already, by a link or the terminal."""
        return bool(self._keys) or len(self._users.all()) > 1

    @property
    def alone(self) -> bool:
        return len(self._users.all()) == 1

    def users(self) -> list[Actor]:
        return [user.actor() for user in self._users.all()]

    def owner(self) -> Actor:
        return self._users.owners()[0].actor()

    def authenticate(self, token: str) -> Actor | None:
        digest = _digest(token)
        if digest == self._env_digest:
            return self.owner()
        key = self._keys.get(digest)
        user = self._users.find(key.user) if key and not self._expired(key) else None
        return user.actor() if user else None

    async def verify(self, username: str, password: str, client: str) -> User | None:
        name = names.fold(username[: names.MAX_CHARS])
        tries = list(zip(self._limits, ((client, name), client, name), strict=True))
        for limit, key in tries:
            limit.begin(key)
        user = self._users.named(name)
        if not await self._hasher.matches(password, user.password if user else None):
            return None
        for limit, key in tries:
            limit.succeeded(key)
        return user

    async def login(
        self, username: str, password: str, client: str, *, remembered: bool = False
    ) -> LoginSession | None:
        user = await self.verify(username, password, client)
        return await self.new_session(user.id, remembered=remembered) if user else None

    async def logout(self, token: str) -> None:
        if (key := self._keys.get(_digest(token))) and key.expires:
            await self.revoke(key)

    def new_link(self, *, lasting: bool = False) -> str:
        code = secrets.token_urlsafe(24)
        now = self._clock.monotonic()
        self._links = {digest: end for digest, end in self._links.items() if end > now}
        self._links[_digest(code)] = math.inf if lasting else now + LINK_SECONDS
        return code

    async def open_link(self, code: str) -> LoginSession | None:
        digest = _digest(code)
        if self._links.get(digest, 0) < self._clock.monotonic():
            return None
        if self._links[digest] != math.inf:
            del self._links[digest]
        self._link_opened = self._clock.monotonic()
        return await self.new_session(self.owner().id)

    def may_reset_password(self, user_id: str) -> bool:
        """A sign-in link is the way back in for an owner who has forgotten theirs."""
        recent = self._clock.monotonic() - self._link_opened < RESET_SECONDS
        return recent and user_id == self.owner().id

    def keys(self) -> list[Key]:
        return [k for k in self._keys.values() if self._users.find(k.user) and not self._expired(k)]

    def key(self, key_id: str) -> Key:
        if not (found := [key for key in self.keys() if key.id == key_id]):
            raise NotFoundError(f"there is no key with the id {key_id}")
        return found[0]

    async def new_key(self, user_id: str, label: str) -> tuple[Key, str]:
        user = self._users.get(user_id)
        if sum(key.user == user.id and not key.expires for key in self._keys.values()) >= MAX_KEYS:
            raise ConflictError(f"{user.name} has {MAX_KEYS} keys already; revoke one first")
        return await self._issue(user.id, names.checked(label, "a key's label"), None)

    async def revoke(self, *keys: Key) -> None:
        ids = {key.id for key in keys}
        if ids:
            await self._revocations.add(d for d, key in self._keys.items() if key.id in ids)
            marks = ", ".join("?" * len(ids))
            await self._store.execute(f"DELETE FROM keys WHERE id IN ({marks})", tuple(ids))
            self._keys = {digest: key for digest, key in self._keys.items() if key.id not in ids}

    def sessions(self, user_id: str) -> list[Key]:
        """Oldest first."""
        return [key for key in self._keys.values() if key.user == user_id and key.expires]

    def _expired(self, key: Key) -> bool:
        return key.expires is not None and key.expires < self._clock.time()

    async def new_session(self, user_id: str, *, remembered: bool = False) -> LoginSession:
        seconds = REMEMBERED_SECONDS if remembered else SESSION_SECONDS
        oldest = self.sessions(user_id)[: 1 - MAX_SESSIONS]
        with contextlib.suppress(StorageError):
            await self.revoke(*oldest)
        _, token = await self._issue(user_id, "login", self._clock.time() + seconds)
        return LoginSession(token, seconds)

    async def _issue(self, user_id: str, label: str, expires: float | None) -> tuple[Key, str]:
        token = KEY_PREFIX + secrets.token_urlsafe(32)
        key = Key(new_id(), user_id, label, self._clock.time(), expires)
        try:
            await self._store.execute(
                "INSERT INTO keys VALUES (?, ?, ?, ?, ?, ?)",
                (key.id, key.user, _digest(token), key.label, key.created, key.expires),
            )
        except StorageError:
            # A session then lasts until the hub stops: freeing space takes someone signed in.
            if not expires or len(self.sessions(user_id)) >= 2 * MAX_SESSIONS:
                raise
        self._keys[_digest(token)] = key
        await self._note_owned()
        return key, token
