import itertools

import pytest

from tests.support import eventually
from tests.support.bridge import CLIMATE, Bridge
from tests.support.broker import broker, peer  # noqa: F401


class Home:
    """A hub on a simulated bridge, with a record of its events."""

    def __init__(self, hub, bridge):
        self.hub, self.bridge = hub, bridge
        self.changes, self.presses = hub.record("device_state"), hub.record("device_action")
        self._marks = itertools.count(1)

    def device(self, name):
        return next((one for one in self.hub.sdk.devices.all() if one.name == name), None)

    def state(self, name):
        return dict(self.device(name).state)

    def news(self, name):
        """The changes that would have set off a rule."""
        changes = (event.payload for event in self.changes)
        return [c["changes"] for c in changes if c["device"] == self.device(name).id and c["live"]]

    def pressed(self):
        return [event.payload["action"] for event in self.presses]

    async def settle(self):
        """Wait until the hub has handled all that the bridge has published."""
        mark = 100 + next(self._marks)
        self.bridge.report("Marker", temperature=mark)
        await eventually(
            lambda: any(e.payload["changes"].get("temperature") == mark for e in self.changes)
        )


@pytest.fixture
async def bridge(broker):  # noqa: F811
    return await Bridge.on(broker)


@pytest.fixture
def connect(start_hub, broker, bridge):  # noqa: F811
    """Start a hub, and then the bridge, unless `bridge_first`."""

    async def start(*, bridge_first=False):
        bridge.add("Marker", CLIMATE, humidity=50)
        watcher = await broker.peer("homeagent/status")
        if bridge_first:
            await bridge.start()
        home = Home(await start_hub(env=broker.env), bridge)
        await watcher.hub_online()
        if not bridge_first:
            await bridge.start()
        await home.settle()
        return home

    return start
