"""What a release left unfinished is finished by this one. Samples hold such work from 0.2.0 on."""

import pytest

from tests.frozen import household
from tests.frozen.household import WAIT_SECONDS, reaches
from tests.frozen.test_samples import FOLDERS, sample, unpacked, world  # noqa: F401
from tests.support import eventually


@pytest.fixture(params=[one for one in FOLDERS if one.name != "0.1.0"], ids=lambda one: one.name)
def folder(request):
    return request.param


@pytest.fixture
async def hub(folder, sample, world, tmp_path):  # noqa: F811
    world.phone.key = sample["keys"]["push_key"]
    hub = await world.hub(unpacked(folder, tmp_path), sample["made"] + 60)
    await reaches(hub, "Towel Rail", on=True)
    return hub


async def test_waits_and_endings_run_at_their_time(hub, world):  # noqa: F811
    async def over_when_due():
        hub.clock.advance(1)
        return all(states[entity]["s"] == state for entity, state in ended.items())

    async def told_of_the_window():
        return "Still open." in str(await hub.api("GET", "/alerts"))

    states = world.assistant.states
    ended = {f"switch.{name}": "off" for name in ("towel_rail", "heater")}
    ended |= {"lock.back_door": "locked", "light.nursery_lamp": "off"}
    world.assistant.set("binary_sensor.stair_motion", "off")
    await reaches(hub, "Stair Socket", on=False)
    assert not any(states[entity]["s"] == state for entity, state in ended.items())
    hub.clock.advance(WAIT_SECONDS)
    await eventually(over_when_due)
    await eventually(told_of_the_window)
    world.assistant.set("binary_sensor.loft_window", "off")
    await reaches(hub, "Cellar Fan", on=True)


async def test_the_phone_gets_what_it_is_owed(hub, world):  # noqa: F811
    def received():
        hub.clock.advance(5)
        texts = str([message["text"] for message in world.phone.messages])
        return household.UNSENT in texts and "Cellar Leak" in texts

    world.phone.refusal = None
    await eventually(received)
    assert await household.has_notice(hub, "Cellar Fan")


async def test_secret_addresses_and_keys_still_work(hub, sample, world):  # noqa: F811
    await hub.api("POST", sample["keys"]["lodger_away"], key=None)
    await reaches(hub, "Lodger", home=False)
    await hub.set("Towel Rail", on=False)
    await hub.api("POST", sample["keys"]["rule_hook"], key=None)
    await reaches(hub, "Towel Rail", on=True)
    await reaches(hub, "Fountain", on=False)
    assert (await hub.set("Fountain", on=True))["status"] == "confirmed"
    assert world.esphome.states["Fountain"].state
    assert "running, at 1 minute" in (await hub.chat("check the stopwatch"))["response"]
