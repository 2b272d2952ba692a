"""Builds the kernel from its parts."""

import zoneinfo
from collections.abc import Mapping
from contextlib import AsyncExitStack
from pathlib import Path

from homeagent_edge.contracts import kernel as keys
from homeagent_edge.contracts.first_owner import CLAIM, RESET
from homeagent_edge.contracts.lifecycle import LIFECYCLE, Lifecycle
from homeagent_edge.contracts.scheduler import SCHEDULER, WALL_CLOCK
from homeagent_edge.contracts.services import Registry, Service
from homeagent_edge.contracts.units import UNITS
from homeagent_edge.sdk import Clock, InvalidError, Launch, Setting

from . import database
from .approvals import Approvals
from .audit import Audit
from .auth import Auth
from .bus import Bus
from .first_owner import Claim
from .password_reset import PasswordReset
from .passwords import Hasher
from .pin import Pin
from .revocations import Revocations
from .router import Router
from .scheduler import Scheduler
from .secrets import Secrets
from .settings import CORE, Settings
from .status import StatusBoard
from .store import Store
from .users import Users
from .wall_clock import WallClock


def _zone(name: str) -> zoneinfo.ZoneInfo | None:
    try:
        return zoneinfo.ZoneInfo(name) if name else None
    except (KeyError, ValueError, OSError):
        raise InvalidError(f"{name!r} is not a time zone; use a name like Europe/Paris") from None


TIME_ZONE = Setting("timezone", "", "Time zone", description="Blank is the system's.", check=_zone)
"""A name such as `Europe/Paris`."""


class Kernel:
    def __init__(self, launch: Launch, env: Mapping[str, str], clock: Clock) -> None:
        self.launch = launch
        self.clock = clock
        self.lifecycle = Lifecycle()
        self.secrets = Secrets()
        self.bus = Bus(clock)
        self.status = StatusBoard(self.bus, self.secrets)
        # A file of its own, so that a simulated home never mixes with a real one.
        path = launch.data_dir / ("demo.db" if launch.demo else "hub.db")
        self.store = Store(path, clock, self.status)
        self.wall_clock = WallClock(clock, self.store, self.status)
        self.scheduler = Scheduler(clock, self.store, self.wall_clock)
        self.audit = Audit(self.store, clock)
        self.settings = Settings(env, self.store, self.bus, self.secrets, self.status, self.audit)
        hasher = Hasher()
        env_key = env.get("HOMEAGENT_API_KEY", "").strip()
        self.secrets.protect(env_key)
        data = None if launch.demo else launch.data_dir
        revocations = Revocations(data)
        self.users = Users(self.store, hasher, revocations)
        self.auth = Auth(self.store, clock, self.users, hasher, env_key, data, revocations)
        code = env.get("HOMEAGENT_SETUP_CODE", "")
        appliance = env.get("HOMEAGENT_APPLIANCE", "").strip().lower() in ("1", "true")
        self.secrets.protect(code)
        self.claim = Claim(clock, self.users, self.auth, self.audit, code, launch.demo, appliance)
        code = "" if launch.demo else env.get("HOMEAGENT_RESET_CODE", "")
        self.secrets.protect(code)
        self.reset = PasswordReset(clock, self.users, self.auth, self.audit, code, launch.data_dir)
        self.pin = Pin(self.store, clock, hasher, self.secrets, self.status, data)
        self.approvals = Approvals(clock, self.bus, self.audit, self.pin)
        self.router = Router(self.secrets, self.pin, self.lifecycle, self.users)
        self.services = self._services()

    async def open(
        self,
        stack: AsyncExitStack,
        migrations: database.Migrations,
        config: Mapping[str, Mapping[str, object]],
    ) -> None:
        """Start, leaving on `stack` what it takes to stop."""
        own = {database.KERNEL: database.migrations_in(Path(__file__).parent)}
        await self.store.open({**own, **migrations})
        stack.push_async_callback(self.store.close)
        stack.push_async_callback(self.bus.close)
        stack.push_async_callback(self.approvals.close)
        await self.status.load(self.store, self.scheduler.flush_soon)
        await self.users.load()
        await self.auth.load()
        await self.pin.load()
        await self.settings.load(config)
        self.settings.define(CORE, TIME_ZONE)
        self.settings.define(CORE, UNITS)
        self.settings.watch(CORE, self._apply_settings)
        self._apply_settings()
        await self.wall_clock.load()
        self.scheduler.start()
        stack.push_async_callback(self.scheduler.close)

    def _apply_settings(self) -> None:
        self.clock.zone = _zone(self.settings.get(CORE, TIME_ZONE))
        self.scheduler.follow_clock()

    def _services(self) -> Registry:
        services = Registry()
        services.provide(KERNEL, self)
        services.provide(keys.LAUNCH, self.launch)
        services.provide(keys.CLOCK, self.clock)
        services.provide(keys.STORE, self.store)
        services.provide(keys.BUS, self.bus)
        services.provide(keys.SECRETS, self.secrets)
        services.provide(keys.SETTINGS, self.settings)
        services.provide(keys.AUDIT, self.audit)
        services.provide(keys.AUTH, self.auth)
        services.provide(SCHEDULER, self.scheduler)
        services.provide(WALL_CLOCK, self.wall_clock)
        services.provide(LIFECYCLE, self.lifecycle)
        services.provide(CLAIM, self.claim)
        services.provide(RESET, self.reset)
        services.provide(keys.APPROVALS, self.approvals)
        services.provide(keys.STATUS, self.status)
        services.provide(keys.ROUTER, self.router)
        return services


KERNEL = Service[Kernel]("kernel")
"""For `agent`, `home` and `memory`, which may use the kernel directly."""
