"""Services of the kernel and the host. They are always there, so no manifest lists them."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeVar

from msgspec import Struct

from homeagent_edge.support.clock import Clock

from .events import Event, EventHandler, Undo
from .http import Request, Response, RouteHandler
from .identity import Actor, Origin, Role
from .manifest import Launch, Manifest
from .services import Service
from .settings import Setting

if TYPE_CHECKING:
    from apsw import Connection

T = TypeVar("T")
Row = tuple[Any, ...]
Values = Sequence[Any] | Callable[[], Sequence[Any]]
"""A function gives values that are slow to make. It is called once, on the store's thread."""


class Store(Protocol):
    """The hub's one SQLite file. A built-in's tables come from its `migrations/NNN_*.sql`.

    Jobs run one at a time on the store's thread. All of them raise `StorageError`.
    """

    async def write(self, job: Callable[["Connection"], T]) -> T:
        """Run `job` in one transaction. When this returns, it has reached the disk."""

    async def execute(self, sql: str, values: Sequence[Any] = ()) -> list[Row]:
        """`write`, for one statement."""

    def defer(self, sql: str, values: Values = ()) -> None:
        """Write within five minutes, without waiting. Reads see it at once."""

    async def commit(self) -> None:
        """Write now what has been deferred."""

    async def read(self, job: Callable[["Connection"], T]) -> T: ...

    async def query(self, sql: str, values: Sequence[Any] = ()) -> list[Row]:
        """`read`, for one statement."""

    async def scan(
        self, table: str, columns: str, wanted: Callable[[Row], object], page: int
    ) -> list[Row]:
        """The rows that are wanted. Other jobs have their turn after each `page` rows."""

    def before_flush(self, callback: Callable[[], None]) -> Undo:
        """Be called before each five-minute commit, to `defer` a buffer or a clean-up into it."""


class Bus(Protocol):
    def publish(self, event: Event) -> None: ...
    def subscribe(self, pattern: str, handler: EventHandler, owner: str) -> Undo: ...


class Secrets(Protocol):
    def protect(self, secret: str) -> None: ...
    def mask_pin_in_json(self, body: bytes) -> bytes: ...

    def redact(self, text: str) -> str: ...


class Settings(Protocol):
    def define(self, plugin: str, setting: Setting[Any]) -> Undo: ...
    def get(self, plugin: str, setting: Setting[T]) -> T: ...
    async def set(self, plugin: str, key: str, value: object, origin: Origin) -> None: ...
    def watch(self, plugin: str, callback: Callable[[], None]) -> Undo: ...


class Audit(Protocol):
    async def admin(self, origin: Origin, summary: str) -> None:
        """Record a change to the hub's set-up, as in "removed the model source cloud"."""


class LoginSession(Struct, frozen=True):
    token: str
    seconds: int


class Auth(Protocol):
    @property
    def claimed(self) -> bool:
        """Whether an owner has a password or a key to get in with."""

    @property
    def alone(self) -> bool:
        """Whether the hub has only one user."""

    def authenticate(self, token: str) -> Actor | None:
        """The user behind a key or a session. Cheap: call it again to notice a revocation."""

    def users(self) -> list[Actor]: ...

    def owner(self) -> Actor:
        """The first owner, whom the Unix socket and `HOMEAGENT_API_KEY` stand for."""

    async def login(
        self, username: str, password: str, client: str, *, remembered: bool = False
    ) -> LoginSession | None:
        """None if either is wrong. Raises `BusyError` after too many tries from `client`."""

    async def logout(self, token: str) -> None: ...

    def new_link(self, *, lasting: bool = False) -> str:
        """A code that signs the owner in: once within an hour or, if lasting, until a restart."""

    async def open_link(self, code: str) -> LoginSession | None: ...


class Approval(Struct, frozen=True):
    id: str
    summary: str
    """What would happen, as in "unlock Front Door"."""
    asked_by: str
    channel: str
    turn: str
    expires: float
    role: Role


class Approvals(Protocol):
    def request(
        self,
        origin: Origin,
        summary: str,
        run: Callable[[Origin], Awaitable[object]],
        *,
        role: Role = Role.MEMBER,
        dropped: Callable[[str], None] | None = None,
    ) -> Approval:
        """Hold `run` until a person of `role` approves. It is given the approving request.

        Otherwise `dropped` is told why not: `declined`, `withdrawn`, `expired` or `replaced`.
        """

    def visible_to(self, actor: Actor) -> list[Approval]: ...

    def drop(self, approval_id: str, why: str) -> None:
        """Withdraw a request, if it is still waiting."""


class Offer(Struct, frozen=True):
    """A notice's button: pressing it posts `body` to `path`, which is under `/api/v1`."""

    label: str
    path: str
    body: dict[str, str]


class Notice(Struct, frozen=True, omit_defaults=True):
    plugin: str
    key: str
    text: str
    id: str = ""
    """Set on one that stays until someone has seen it."""
    role: Role = Role.GUEST
    audience: str | None = None
    offer: Offer | None = None


Verdict = Literal["ok", "unknown", "warning", "problem"]


class Finding(Struct, frozen=True):
    check: str
    verdict: Verdict
    detail: str
    advice: str = ""
    weight: int = 0
    """Higher for what tends to cause other faults, lower for what tends to follow from them."""


Check = Callable[[], Awaitable[list[Finding]]]


class StatusBoard(Protocol):
    checks: list[tuple[str, Check]]
    """What running plugins offer the doctor, with their names."""

    def add_section(self, name: str, provider: Callable[[], object]) -> Undo: ...

    def warn(
        self, plugin: str, key: str, text: str, role: Role = Role.GUEST, offer: Offer | None = None
    ) -> None:
        """Show a standing problem, until it is cleared or the plugin stops."""

    def report(
        self,
        plugin: str,
        key: str,
        text: str,
        role: Role = Role.MEMBER,
        audience: str | None = None,
    ) -> None:
        """Tell of something that was not done. It is stored until someone has seen it."""

    def watch_reports(self, watcher: Callable[[Notice], None]) -> Undo:
        """For alerts: be given each report, first those that nobody was watching for."""

    def clear(self, plugin: str, key: str, text: str = "") -> None: ...

    def notices(self) -> list[Notice]:
        """All but those that are one person's."""


class Router(Protocol):
    def add(
        self,
        method: str,
        path: str,
        handler: RouteHandler,
        role: Role,
        max_body: int,
        streamed: bool,
    ) -> Undo: ...

    async def dispatch(
        self,
        request: Request,
        read_body: Callable[[int], Awaitable[bytes]],
        stream_body: Callable[[int], AsyncIterator[bytes]] | None = None,
    ) -> Response:
        """Answer an authenticated request; errors become `{error}` replies.

        `read_body(limit)` is called once the route is known, and raises `TooLargeError`. For a
        streamed route, `stream_body` is called in its place.
        """


class PluginState(Struct, frozen=True):
    name: str
    version: str
    description: str
    enabled: bool
    """Whether it is running."""
    failed: bool
    """It is meant to run, but it or something that it needs could not start."""
    reason: str | None
    """Why it is not running."""
    provides: tuple[str, ...]
    requires: tuple[str, ...]
    hooks: list[str]
    tools: list[str]
    built_in: bool


class Host(Protocol):
    @property
    def ready(self) -> bool:
        """Every plugin has had its turn to start, and the hub is not stopping."""

    async def until_ready(self) -> None: ...

    def plugins(self) -> list[PluginState]: ...

    def manifests(self) -> list[Manifest]:
        """Of those that run in the hub's own process, whether on or off."""


LAUNCH = Service[Launch]("launch")
CLOCK = Service[Clock]("clock")
STORE = Service[Store]("store")
BUS = Service[Bus]("bus")
SECRETS = Service[Secrets]("secrets")
SETTINGS = Service[Settings]("settings")
AUDIT = Service[Audit]("audit")
AUTH = Service[Auth]("auth")
APPROVALS = Service[Approvals]("approvals")
STATUS = Service[StatusBoard]("status")
ROUTER = Service[Router]("router")
HOST = Service[Host]("host")
