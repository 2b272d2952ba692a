"""Lists, scenes, memory, the past and units, in a whole hub. The sentences are model-labelled."""

import asyncio

from homeagent_edge.contracts.language import Unplaced

HOUR = 3600


async def test_lists(talk):
    def add(name, *items):
        return "list_add", {"list": name, "items": list(items)}

    await talk.check_calls(
        {
            "put eggs, Brie and some light bulbs on my grocery list": add(
                "shopping", "eggs", "Brie", "light bulbs"
            ),
            "add wash and dry the car to my to-do list": add("to-do", "wash and dry the car"),
            "add socks to the packing list|and a hat too": add("packing", "a hat"),
            "we're out of rice|yes": add("shopping", "rice"),
            "we're out of rice": [],
            "don't add milk to the shopping list": [],
            "add this song to my playlist": [],
        }
    )
    await talk.chat("add milk and tea to the shopping list", "I bought the tea")
    assert (await talk.chat("is milk on the shopping list")).startswith("Yes")
    assert (await talk.chat("is tea on the shopping list")).startswith("No")
    assert "milk" not in await talk.chat("take milk off the list", "what do we need to buy")


async def test_idioms(talk):
    await talk.check(
        {
            "I don't need the desk lamp any more": {"Desk Lamp": {"on": False}},
            "get the dishwasher going": {"Dishwasher": {"on": True}},
            "get the party going": {},
            "kettle on|I'm done with it": {"Kettle": {"on": False}},
            "I'm done with it": {},
        }
    )
    assert (await talk.says("what time is it")).endswith("on Wednesday, 10 March.")


async def test_scenes(talk):
    await talk.chat("set the lamp to 20%", "save this as Movie Time", "turn off the lamp")
    await talk.chat("don't start movie time")
    assert not talk.state("Living Room Lamp")["on"]
    await talk.chat("start movie time")
    assert talk.state("Living Room Lamp")["on"]
    assert await talk.calls("save the kitchen as a scene called Cooking") == [
        ("scene_save", {"name": "Cooking", "area": "Kitchen"})
    ]
    ((_, rule),) = await talk.calls("when the TV turns on, activate movie time")
    assert rule["then"] == [{"scene": "Movie Time"}]
    assert "no scene" in await talk.chat("delete the movie time scene", "play the movie scene")


async def test_memory(talk):
    await talk.chat("Remember the garage door code is 4711", "remember the spare key is in the pot")
    assert "4711" in await talk.chat("what is the garage door code")
    assert "in the pot" in await talk.chat("where's the spare key?")
    assert "in the pot" in await talk.chat("what do you know about the spare key")
    assert "don't know" in await talk.chat("forget about the spare key", "where is the spare key")
    await talk.chat("remember the present is in the shed", "remember the password is Tr0ub4dor&3!")
    assert "shed" in await talk.chat("where is the present")
    assert "Tr0ub4dor&3!" in await talk.chat("what's the password")
    assert isinstance(await talk.read("who wrote Emma"), Unplaced)
    assert not await talk.does("remember that we turn off the TV and turn on the kettle")


async def test_the_past(talk):
    async def wait(seconds):
        await asyncio.sleep(0)
        talk.hub.clock.advance(seconds)

    await wait(15 * HOUR)
    talk.report("Bedroom Sensor", temperature=18)
    talk.report("Front Door", open=True)
    await wait(600)
    talk.report("Front Door", open=False)
    await wait(6 * HOUR)
    talk.report("Bedroom Sensor", temperature=20)
    talk.report("Heater", on=True)
    await wait(2 * HOUR)
    expected = {
        "what was the temperature in the bedroom last night": "was between 18 °C and 21.5 °C.",
        "what is today's lowest temperature in the bedroom": "today was 18 °C, at 01:0",
        "how warm was the bedroom at 3am": "was 18 °C.",
        "when did the front door last open": "last opened at 01:0",
        "how long was the front door open last night": "open for 10 minutes",
        "how many times was the front door opened today": "opened once today",
        "how long has the heater been on": "has been on for 2 hours",
        "did anyone open the front door last night": "Yes.",
        "has the office window been opened today": "No.",
        "was the TV on last week": "I have no data",
        "how cold was the office last monday": "I have no data",
        "why is the heater on": "outside",
    }
    replies = {text: await talk.chat(text) for text in expected}
    assert {text: said for text, said in replies.items() if expected[text] not in said} == {}
    assert "I have data for only" in await talk.chat("how warm was the office yesterday")


async def test_a_plugin_that_is_off_is_named(talk):
    sentences = {
        "timers": "turn on the kettle for 5 minutes",
        "rules": "when the front door opens turn on the kettle",
        "scenes": "save this as reading",
        "lists": "add tea to the shopping list",
        "history": "when was the front door last opened",
        "memory": "remember that the key is in the pot",
    }
    for plugin in reversed(sentences):
        await talk.hub.api("POST", f"/plugins/{plugin}/disable")
    for plugin, sentence in sentences.items():
        assert f"needs the {plugin} plugin" in await talk.chat(sentence)
    assert not talk.hub.driver.sent


async def test_a_household_that_speaks_fahrenheit(talk):
    await talk.hub.api("PUT", "/settings", {"key": "core.units", "value": "us"})
    for sentence in ("to 68", "to 68 degrees", "to 20 degrees celsius"):
        moves = await talk.does(f"set the thermostat {sentence}")
        assert moves == {"Thermostat": {"target_temperature": 20}}
    assert "70.7 °F" in await talk.says("how warm is the bedroom")
    assert "70.7 °F" in await talk.says("what was the highest temperature in the bedroom today")
    ((_, rule),) = await talk.calls("if the office drops below 59 turn on the heater")
    assert rule["when"]["below"] == 15


async def test_what_memory_cannot_answer_is_not_known(talk):
    for question in (
        "what is my shoe size",
        "what's the garage door code?",
        "how old is Tom",
        "which bin goes out",
        "do I like olives",
    ):
        assert (await talk.chat(question)).startswith("I don't know that."), question
        assert isinstance(await talk.read(question), Unplaced)  # a model still gets it
    assert "did not understand" in await talk.chat("do a little dance")
    assert "42" in await talk.chat("remember my shoe size is 42", "what is my shoe size")


async def test_erasing_a_subject_but_never_everything(talk):
    await talk.chat("remember the safe code is 1234", "remember the safe is in the attic")
    await talk.chat("remember the spare key is in the pot")
    forget = "memory_forget", {"text": "everything about the safe"}
    await talk.check_calls(
        {
            "delete what you know about the safe": forget,
            "please wipe everything I told you about the safe": forget,
            "don't delete what you know about the safe": [],
            "delete what you know about the safe?": [],
            "delete what you know about it": [],
        }
    )
    for sweeping in (
        "forget everything",
        "forget everything you know",
        "wipe your memory",
        "erase what you know about everything",
    ):
        assert "under Memory" in await talk.chat(sweeping), sweeping
    assert "2 memories" in await talk.chat("erase what you know about the safe")
    assert "don't know" in await talk.chat("what is the safe code")
    assert "pot" in await talk.chat("where is the spare key")


async def test_a_scene_with_a_room_never_reaches_others_unasked(talk):
    await talk.chat("save this as movie night", "save the desk lamp and the TV as late shift")
    movie, shift = (("scene_activate", {"name": name}) for name in ("movie night", "late shift"))
    await talk.check_calls(
        {
            "set the living room to movie night": movie,
            "put the lounge lights in movie night mode": movie,
            "start movie night in the living room": movie,
            "set the office to late shift": [],
            "set the office to late shift|yes": shift,
            "set the attic to movie night": [],
            "don't set the living room to movie night": [],
        }
    )
    assert "also changes TV" in await talk.says("set the office to late shift")
    assert "nothing in Kitchen" in await talk.says("set the kitchen to movie night")


async def test_who_did_it_is_answered_after_it_has_been_put_back(talk):
    await talk.hub.set("Front Door Lock", locked=False)
    await talk.chat("lock the front door", "kitchen light on", "kitchen light off")
    unlocked = "You unlocked Front Door Lock at 10:00. Front Door Lock is locked."
    lit = "You turned on Kitchen Light at 10:00. Kitchen Light is off."
    table = {
        "who unlocked the front door?": unlocked,
        "what unlocked the front door": unlocked,
        "what locked the front door": "You locked Front Door Lock at 10:00.",
        "who turned on the kitchen light": lit,
        "what turned on the kitchen light": lit,
        "what turned the kitchen light on": lit,
        "who left the kitchen light on": lit,
        "why did the kitchen light turn on": lit,
        "why is the kitchen light on": lit.replace("turned on", "turned off"),
    }
    assert {question: await talk.chat(question) for question in table} == table
    reply = await talk.chat("turn on the heater", "who turned off the heater")
    assert reply.startswith("I have no record that anyone or anything turned off Heater.")


async def test_whoever_lowers_an_open_blind_has_not_opened_it(talk):
    await talk.chat("close the bedroom blind", "open the bedroom blind")
    talk.report("Bedroom Blind", position=100)
    key = await talk.hub.add_user("member", "member")
    await talk.hub.chat("set the bedroom blind to 30%", key=key)
    reply = await talk.chat("close the bedroom blind", "who opened the bedroom blind")
    assert reply.startswith("You opened Bedroom Blind")
