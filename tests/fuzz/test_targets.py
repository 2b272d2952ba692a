import pytest

from tests.fuzz.rig import Tally, Target, run
from tests.fuzz.targets import TARGETS
from tests.support.hub import plugin


@pytest.mark.parametrize("name", TARGETS)
async def test_input_is_handled_or_refused(name):
    kind, tally = TARGETS[name], Tally()
    await run(kind, tally, 0, kind.quick)
    assert not tally.findings, tally.report()
    assert tally.cases - tally.refused > kind.quick / 20, "hardly any input was accepted"


class Faulty(Target):
    async def start(self):
        async def add_route(sdk):
            sdk.routes.add("GET", "/api/v1/broken", lambda request: 1 / 0)

        await self.start_hub(plugins=[plugin("broken", add_route)])
        self.inputs = ["contained", "raised", "endless"]

    def make(self):
        return self.inputs.pop()

    async def feed(self, given):
        while given == "endless":
            pass
        return await self.hub.request("GET", {"contained": "/broken"}[given])

    async def check(self):
        raise AssertionError


async def test_the_rig_sees_each_kind_of_fault():
    await run(Faulty, tally := Tally(), 0, 3, cpu_seconds=0.3)
    kinds = {kind.split()[0] for kind in tally.findings}
    assert kinds == {"OverworkError", "KeyError", "ZeroDivisionError", "AssertionError"}
