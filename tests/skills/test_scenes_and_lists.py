from tests.skills.household import OFF, ON
from tests.support import eventually


async def test_a_scene_is_the_speakers_room_without_its_lock(hub):
    await hub.report("hall-light", on=True, brightness=20, color="#ffa757", color_temp=2700)
    await hub.report("front-door", locked=False)
    await hub.report("kitchen-light", on=True)
    said = await hub.ask("scene_save", room="Hall", name="Movie time")
    assert said == "Saved the scene “Movie time”. It will turn on Hall Light at 20% and 2700 K."
    await hub.restart()
    await hub.report("hall-light", on=False)
    await hub.ask("scene_activate", name="movie-time!")
    await hub.ask("device_undo")
    warm = {"on": True, "brightness": 20, "color_temp": 2700}
    assert hub.sent == [("hall-light", warm), ("hall-light", OFF)]


async def test_what_a_scene_takes_in(hub):
    await hub.report("hall-light", on=True, color="#0000ff", color_temp=6500)
    await hub.report("kitchen-light", on=False, brightness=70)
    await hub.report("office-blind", open=True, position=40)
    assert "I left out Heater" in await hub.ask("scene_save", name="All", everywhere=True)
    [scene] = (await hub.api("GET", "/scenes"))["scenes"]
    blue = {"on": True, "color": "#0000ff"}
    assert [command["set"] for command in scene["commands"]] == [OFF, blue, {"position": 40}]
    assert "no room called Attic" in await hub.ask("scene_save", name="Up", area="Attic")
    assert "nothing in Garage to save" in await hub.ask("scene_save", name="Car", area="Garage")


async def test_replacing_and_deleting_a_scene_can_be_undone(hub):
    changes = hub.record("scenes_changed")
    for on in (True, False):
        await hub.report("heater", on=on)
        said = await hub.ask("scene_save", name="Work", devices=["Heater"])
    assert said.startswith("Replaced")
    rule = await hub.rule({"device": "Button", "press": "single"}, {"scene": "work"})
    await hub.ask("scene_delete", name="work")
    assert (await hub.rules())[0]["problem"] == "The scene “Work” is gone."
    await hub.ask("device_undo")
    await hub.ask("device_undo")
    await hub.api("POST", f"/rules/{rule['id']}/run")
    assert (hub.sent, len(changes)) == ([("heater", ON)], 5)
    await hub.api("DELETE", "/scenes/Work")
    assert await hub.ask("scene_list") == "There are no scenes yet."


async def test_lists(hub):
    said = await hub.ask("list_add", items=["milk", "Tomatoes", "milk"])
    assert said == "Added milk and Tomatoes to the shopping list."
    assert "already has milk" in await hub.ask("list_add", list="my groceries", items=["Milk"])
    await hub.ask("list_add", list="todo list", items=["wash the car", "milk"])
    await hub.ask("list_add", list="packing", items=["hat"])
    assert "Which one?" in await hub.ask("list_remove", items=["milk"])
    said = await hub.ask("list_tick", items=["the tomato", "caviar"])
    assert said == "Ticked off Tomatoes on the shopping list. I did not find caviar on any list."
    await hub.restart()
    assert await hub.ask("list_read", list="shopping") == "The shopping list has milk."
    await hub.ask("list_clear", list="shopping", done_only=True)
    await hub.ask("list_clear", list="packing")
    await hub.ask("list_clear", list="to do")
    lists = (await hub.api("GET", "/lists"))["lists"]
    assert [(one["name"], len(one["items"])) for one in lists] == [("shopping", 1), ("to-do", 0)]
    assert "no packing list" in await hub.ask("list_read", list="packing")


async def test_undo_on_a_list_keeps_what_others_have_added(hub):
    await hub.ask("list_add", room="Hall", items=["milk", "eggs"])
    await hub.ask("list_clear", list="shopping")
    await hub.ask("list_add", room="Office", items=["tea"])
    assert await hub.ask("device_undo") == "I have restored milk and eggs on the shopping list."
    assert await hub.ask("list_read") == "The shopping list has milk, eggs and tea."
    said = await hub.ask("device_undo", room="Hall")
    assert said == "I have taken milk and eggs off the shopping list."
    assert await hub.ask("list_read") == "The shopping list has tea."


async def test_the_lists_routes(hub):
    changes, path = hub.record("lists_changed"), "/lists/D%2FIY/items"
    [item] = (await hub.api("POST", path, {"items": ["<b>nails</b> {0}"]}))["items"]
    ticked = await hub.api("PATCH", f"{path}/{item['id']}", {"done": True})
    assert ticked == {"name": "D/IY", "items": [item | {"text": "<b>nails</b> {0}", "done": True}]}
    for items in ([], [" "], ["x" * 101], "nails"):
        assert (await hub.request("POST", path, {"items": items}))[0] == 400
    assert (await hub.request("DELETE", f"{path}/nothing"))[0] == 404
    assert (await hub.api("DELETE", f"{path}/{item['id']}"))["items"] == []
    await eventually(lambda: len(changes) == 3)


async def test_undo_on_a_list_leaves_an_item_that_another_has_changed_since(hub):
    left = "The shopping list has been changed since, so I left it."
    await hub.ask("list_add", items=["tea"])
    await hub.ask("list_remove", room="Hall", items=["tea"])
    await hub.ask("list_add", room="Office", items=["tea"])
    assert [await hub.ask("device_undo", room=room) for room in ("Kitchen", "Hall")] == [left] * 2
    await hub.ask("list_tick", items=["tea"])
    await hub.ask("list_remove", room="Hall", items=["tea"])
    assert await hub.ask("device_undo") == left
    assert (await hub.api("GET", "/lists"))["lists"][0]["items"] == []


async def test_a_guest_takes_nothing_off_a_list_by_moving_or_swapping_it(hub):
    guest = await hub.add_user("Visitor", "guest")
    await hub.ask("list_add", items=["milk"])
    for said in ("move milk to the to do list", "swap milk for tea on the shopping list"):
        await hub.chat(said, key=guest)
        assert await hub.ask("list_read") == "The shopping list has milk."
    await hub.chat("move milk to the to do list")
    assert await hub.ask("list_read") == "The to-do list has milk."
