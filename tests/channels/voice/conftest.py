from types import SimpleNamespace

import pytest

from tests.channels.voice.satellites import HermesSatellite
from tests.channels.voice.servers import Engine
from tests.support import eventually
from tests.support.broker import broker  # noqa: F401
from tests.support.homes import SMALL_HOME


@pytest.fixture
async def engines():
    started = {job: await Engine(job).start() for job in ("wake", "vad", "stt", "tts")}
    yield SimpleNamespace(**started)
    for engine in started.values():
        await engine.stop()


@pytest.fixture
async def voice_hub(engines, broker, start_hub):  # noqa: F811
    """Start a hub on the broker. Unless `real`, its engines are the Wyoming stand-ins."""

    async def start(*, devices=SMALL_HOME, env=None, real=False, **options):
        watcher = await broker.peer("homeagent/status")
        hub = await start_hub(devices=devices, env=broker.env | (env or {}), **options)

        async def configure(**values):
            for key, value in values.items():
                await hub.api("PUT", "/settings", {"key": f"plugin.voice.{key}", "value": value})

        async def site(name):
            sites = (await hub.api("GET", "/voice/sites"))["sites"]
            return next((site for site in sites if site["id"] == name), {})

        async def reaches(name, state):
            async def there():
                return (await site(name)).get("state") == state

            await eventually(there)

        hub.configure, hub.site, hub.reaches = configure, site, reaches
        if not real:
            await configure(**{f"{job}_server": one.url for job, one in vars(engines).items()})
        await watcher.hub_online()
        return hub

    return start


@pytest.fixture
async def hub(voice_hub):
    return await voice_hub()


@pytest.fixture
async def kitchen(broker):  # noqa: F811
    return await HermesSatellite.on(broker, "kitchen")
