"""Who or what changed a device, from the audit trail."""

import asyncio

from homeagent_edge.sdk import Kind
from homeagent_edge.sdk.testing import fake_device
from tests.skills.household import DEVICES, DOOR_OPENS, OFF, ON, step
from tests.support import eventually
from tests.support.homes import group


async def why(hub, device="Hall Light", **more):
    return await hub.ask("device_why", device=device, **more)


async def test_each_kind_of_cause(hub):
    await hub.report("hall-light", on=False)
    assert "no record" in await why(hub)
    await hub.rule(DOOR_OPENS, step("Hall Light", ON), name="Door light")
    await hub.report("back-door", open=True)
    assert await why(hub) == "The rule “Door light” turned on Hall Light at 12:00."
    await hub.ask("timer_set", seconds=600, actions=[step("Hall Light", OFF)])
    assert "Door light" in await why(hub)
    await hub.wait(600)
    assert await why(hub) == "A timer set by the household turned off Hall Light at 12:10."
    await hub.report("hall-light", on=True)
    assert "outside the hub" in await why(hub)
    await hub.ask("device_set", device="Hall Light", on=False)
    assert await why(hub) == "Someone turned off Hall Light at 12:10, over speaker."
    await hub.ask("device_undo")
    assert "by undoing" in await why(hub)
    await hub.api("POST", "/scenes", {"name": "Dark", "commands": [step("Hall Light", OFF)]})
    await hub.api("POST", "/scenes/Dark/activate")
    await hub.wait(86400)
    answer = await hub.api("GET", "/devices/fake.hall-light/why")
    assert answer["text"] == "You turned off Hall Light yesterday at 12:10, with the scene “Dark”."
    assert answer["entry"]["cause"]["via"] == "scene"
    assert "reports that itself" in await why(hub, "Back Door")


async def test_it_names_what_changed_it_and_not_what_came_after(hub):
    await hub.report("hall-light", on=False, brightness=50)
    await hub.wait(60)
    await hub.report("hall-light", on=True)
    await hub.set("Hall Light", on=True)
    await hub.set("Hall Light", brightness=10)
    hub.driver.link.set_available("hall-light", False)
    await hub.set("Hall Light", on=False)
    assert "outside the hub" in await why(hub)
    assert await why(hub, property="brightness") == "Owner set Hall Light to 10% at 12:01."


async def test_a_change_while_the_hub_was_off_is_not_blamed_on_anyone(hub):
    await hub.set("Heater", on=False)
    await hub.restart()
    await hub.report("heater", live=False, on=True)
    assert (await why(hub, "Heater")).startswith("Heater was changed outside the hub")


async def test_approvals_groups_and_guests(household):
    lamp = fake_device("Lamp", Kind.LIGHT)
    hub = await household(
        devices=[*DEVICES, lamp, group("Lamps", lamp, properties=lamp.properties)]
    )
    await hub.ask("device_set", device="Front Door", locked=False)
    await hub.approve()
    assert (await why(hub, "Front Door")).endswith("approved by owner.")
    await hub.set("Lamps", on=True)
    await hub.report("lamp", on=True)
    assert await why(hub, "Lamp") == "Owner turned on Lamps at 12:00."
    guest = await hub.add_user("Guest", "guest")
    assert (await hub.request("GET", "/devices/fake.lamp/why", key=guest))[0] == 403


async def test_a_rule_with_no_name_goes_by_its_devices_present_names(hub):
    await hub.rule(DOOR_OPENS, step("Hall Light", ON), {"message": "It is open."})
    for name in ("Back Door", "Garden Door"):
        await hub.api("PATCH", "/devices/fake.back-door", {"name": name})
        await hub.report("back-door", open=False)
        await hub.report("hall-light", on=False)
        await hub.report("back-door", open=True)
        said = await why(hub)
        assert f"when {name} opens" in said
        assert "It is open" not in said, "its maker's message is not for a shared speaker"


async def test_a_command_that_was_ignored_is_no_outside_change(hub):
    await hub.report("heater", on=False)
    hub.driver.silent.add("heater")
    asking = asyncio.create_task(hub.ask("device_set", device="Heater", on=True))
    await eventually(lambda: hub.sent)
    await hub.wait(3)
    await asking
    assert (await why(hub, "Heater")).startswith("I have no record that Heater was changed.")
