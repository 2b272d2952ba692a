"""Adding, changing and removing devices while the hub runs."""

from device_drivers.gpio import onewire
from tests.device_drivers.gpio.test_inputs import reading
from tests.device_drivers.gpio.wiring import DEVICES, add, refusal, state
from tests.docs.pages import example, json_lines
from tests.support import in_time


async def test_a_rename_moves_nothing_and_keeps_the_id(hub, board):
    """Case 7, slashes and renames."""
    path = await add(hub, "Pump", "relay", 17)
    await hub.set("Pump", on=True)
    await hub.api("PATCH", await hub.path("Pump"), {"name": "Named on the page"})
    config = {"type": "relay", "name": "jardín/bomba", "area": "Patio", "pin": 17}
    entry = await hub.api("PUT", path, config | {"max_on_seconds": 600})
    device = await hub.device("jardín/bomba")
    assert (device["id"], device["area"], board.levels(17)) == (entry["id"], "Patio", [0, 1])
    assert path.endswith(device["id"])
    await in_time(hub, lambda: board.pin(17).state == 0, 100)


async def test_moving_or_removing_leaves_the_old_pin_off_and_free(hub, board):
    path = await add(hub, "Pump", "relay", 17)
    await hub.set("Pump", on=True)
    await hub.api("PUT", path, {"type": "relay", "name": "Pump", "pin": 18})
    assert (board.levels(17), state(hub, "Pump")) == ([0, 1, 0], {"on": False})
    await add(hub, "Bell", "button", 17)
    await hub.set("Pump", on=True)
    await hub.api("DELETE", path)
    assert (board.levels(18), (await hub.request("GET", path))[0]) == ([0, 1, 0], 404)
    await hub.restart()
    assert [device["name"] for device in await hub.devices()] == ["Bell"]


async def test_bad_descriptions_are_refused_by_cause_and_not_saved(hub, board):
    await add(hub, "Gate", "opener", 17, contact_pin=18)
    for config, status, cause in (
        ({"type": "led", "pin": 17}, 409, "GPIO17 (header pin 11) is already used by Gate"),
        ({"type": "led", "pin": 5, "name": "gate"}, 409, "already a device called Gate"),
        ({"type": "button", "pin": 18}, 409, "used by Gate"),
        ({"type": "opener", "pin": 5, "contact_pin": 17}, 409, "used by Gate"),
        ({"type": "opener", "pin": 5, "contact_pin": 5}, 400, "must differ"),
        ({"type": "relay", "pin": 40}, 400, "pin"),
        ({"type": "relay", "pin": 5, "activelow": True}, 400, "activelow"),
        ({"type": "relay", "pin": 5, "name": " "}, 400, "blank"),
        ({"type": "motion", "pin": 3}, 400, "pull must be up"),
        ({"type": "temperature", "sensor": "tank"}, 400, "sensor"),
        ({"pin": 5}, 400, "type"),
    ):
        answer = await refusal(hub, **config)
        assert (answer[0], cause in answer[1]) == (status, True), answer
    await hub.restart()
    assert len((await hub.api("GET", DEVICES))["devices"]) == 1
    assert {pin for pin, _ in board.driven} == {17}


async def test_a_name_is_taken_also_in_the_room_that_it_suggests(hub):
    await add(hub, "Kitchen Pump", "relay", 17)
    status, error = await refusal(hub, name="Kitchen Pump", type="relay", pin=18)
    assert (status, "Kitchen Pump in Kitchen" in error) == (409, True)
    path = await add(hub, "Kitchen Tap", "relay", 18)
    renamed = {"type": "relay", "name": "Kitchen Pump", "pin": 18}
    assert (await hub.request("PUT", path, renamed))[0] == 409
    await hub.api("PUT", path, renamed | {"area": "Shed"})


async def test_the_header_shows_free_and_used_pins(hub):
    await add(hub, "Pump", "relay", 17)
    pins = (await hub.api("GET", "/drivers/gpio/header"))["pins"]
    assert [row["used_by"] for row in pins if row["pin"] and not row["free"]] == ["Pump"]
    assert (len(pins), sum(row["free"] for row in pins)) == (40, 25)


async def test_the_header_agrees_with_gpiozero(hub, board):
    theirs = board.board_info.headers["J8"].pins
    for row in (await hub.api("GET", "/drivers/gpio/header"))["pins"]:
        name = {"ID_SD": "GPIO0", "ID_SC": "GPIO1"}.get(row["name"], row["name"])
        assert theirs[row["position"]].name == name


async def test_only_owners_describe_devices(hub):
    key = await hub.add_user("Member", "member")
    for method, path in (
        ("POST", DEVICES),
        ("GET", "/drivers/gpio/header"),
        ("GET", "/drivers/serial/ports"),
        ("POST", "/drivers/serial/preview"),
    ):
        assert (await hub.request(method, path, key=key))[0] == 403


async def test_a_guard_stays_with_the_pin_until_a_person_lifts_it(hub):
    path = await add(hub, "Gate", "opener", 17)
    await hub.api("PUT", path, {"type": "relay", "name": "Gate", "pin": 17})
    assert (await hub.device("Gate"))["guarded"]
    await hub.api("DELETE", path)
    await hub.restart()
    path = await add(hub, "Lamp", "relay", 17)
    assert (await hub.device("Lamp"))["guarded"]
    await hub.api("PATCH", await hub.path("Lamp"), {"guarded": False})
    await hub.api("DELETE", path)
    await add(hub, "Lamp", "relay", 17)
    assert not (await hub.device("Lamp"))["guarded"]


async def test_a_lifted_guard_returns_when_the_opener_moves_to_another_pin(hub):
    path = await add(hub, "Gate", "opener", 17)
    await hub.api("PATCH", await hub.path("Gate"), {"guarded": False})
    await hub.api("PUT", path, {"type": "opener", "name": "Gate", "pin": 17, "pulse_seconds": 1})
    assert not (await hub.device("Gate"))["guarded"]
    await hub.api("PUT", path, {"type": "opener", "name": "Gate", "pin": 18})
    assert (await hub.device("Gate"))["guarded"]


async def test_the_recipes_work(hub, tmp_path, monkeypatch):
    monkeypatch.setattr(onewire, "BUS", tmp_path / "w1")
    recipes = json_lines(example("wiring.md", "Garden Pump"))
    for recipe in recipes:
        if "sensor" in recipe:
            (probe := onewire.BUS / recipe["sensor"]).mkdir(parents=True)
            (probe / "w1_slave").write_text(reading(23125))
        await hub.api("POST", DEVICES, recipe)
    assert len({recipe["type"] for recipe in recipes}) == 8
