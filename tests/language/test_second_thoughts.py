"""Corrections, and sentences that only look like orders. The sentences are model-labelled."""

from tests.language.homes import LIVING, OFFICE
from tests.language.talk import each

ON, OFF = {"on": True}, {"on": False}
UNDO = {"another tool": {}}


async def test_a_device_or_colour_is_put_right_within_the_sentence(talk):
    await talk.check(
        {
            "turn on the kettle, sorry, the TV": {"TV": ON},
            "turn on the porch light no wait the garage": {"Garage Light": ON},
            "turn on the porch lights I mean the office": each(*OFFICE, on=True),
            "make the desk lamp red no wait blue": {"Desk Lamp": ON | {"color": "#0000ff"}},
            "turn on the kettle not the TV": {"Kettle": ON},
            "turn on the kettle instead of the TV": {"Kettle": ON},
            "turn on the kettle and the heater, sorry, the TV": {},
            "turn on the office light, sorry, the lamp": {},
            "turn on the kettle, sorry, the hall": {},
            "turn on the kettle no TV": {},
            "turn on the kettle no wait the TV tomorrow": {},
        }
    )


async def test_a_number_is_put_right_but_never_in_what_is_to_be_kept(talk):
    await talk.check(
        {
            "set the thermostat to 20 no 22": {"Thermostat": {"target_temperature": 22}},
            "set the thermostat to 16 no one": {},
        }
    )
    tonight = {"at": "2027-03-10T20:00"}
    await talk.check_calls(
        {
            "set a timer for 5 minutes no 10": ("timer_set", {"seconds": 600}),
            "set a timer for five, I mean ten minutes": ("timer_set", {"seconds": 600}),
            "remind me at 7:30pm no 8 to call Mum": (
                "timer_set",
                tonight | {"message": "call Mum"},
            ),
            "remind me at 8pm to go to block 4 no 12": (
                "timer_set",
                tonight | {"message": "go to block 4 no 12"},
            ),
            "remind me at 8pm no wait tomorrow to call Mum": [],
            "remember the flat is block 4 no 12": (
                "memory_remember",
                {"text": "remember the flat is block 4 no 12"},
            ),
        }
    )


async def test_wrong_one_takes_back_only_the_command_just_given(talk):
    await talk.check(
        {
            "turn on the kettle|wrong one": UNDO,
            "turn on the kettle|no, not that one": UNDO,
            "turn on the kettle|is the TV on|wrong one": {},
            "lock the back door|wrong one": {},
            "turn on the kettle|never mind": {},
        }
    )
    assert "“undo”" in await talk.chat("5 minute timer", "never mind")


async def test_a_timer_is_given_another_time(talk):
    for sentences, outcome in {
        "set a timer for 5 minutes|no, 10": "10 minutes left",
        "set a timer for 5 minutes|I meant fifteen minutes": "15 minutes left",
        "set a timer for 5 minutes|add another 5": "10 minutes left",
        "set a timer for 5 minutes|10": "did not understand",
        "set a timer for 30 seconds|add another 5": "did not understand",
        "set an alarm for 7am|move my alarm to 630 am": "06:30",
        "set an alarm for 7am|no, 7": "07:00",
        "remind me to eat at 7pm|actually make that 8": "20:00",
        "turn on the desk lamp in 5 minutes|make it 10": "10 minutes left",
    }.items():
        assert outcome in await talk.chat(*sentences.split("|")), sentences
        await talk.chat("cancel all timers", "cancel all alarms", "cancel all reminders")
    assert not talk.hub.driver.sent


async def test_a_timer_with_no_unit_is_no_alarm(talk):
    assert await talk.says("set a timer for ten") == "Do you mean ten minutes?"
    await talk.check_calls(
        {
            "set a timer for ten|yes": ("timer_set", {"seconds": 600}),
            "set a timer for 1:30": [],
            "set a timer for 1h30": [],
            "move my alarm to 8am": [],
        }
    )


async def test_what_may_belong_to_a_rule_or_a_timer_is_not_done_now(talk):
    rule, later = "when the front door opens turn on the TV", "turn on the TV in 5 minutes"
    await talk.check(
        {
            f"{rule}|and turn on the kettle": {},
            f"{later}|turn on the kettle too": {},
            f"{later}|then turn on the kettle": {},
            f"{rule}|now turn on the kettle": {"Kettle": ON},
            "set a timer for 5 minutes|and turn on the kettle": {"Kettle": ON},
        }
    )


async def test_a_standing_order_repeats(talk):
    daily = ("rule_save", {"when": {"at": "23:00"}, "then": [{"device": "TV", "set": OFF}]})
    await talk.check_calls(
        {
            "from now on turn off the TV at 11pm": daily,
            "turn off the TV at 11pm from now on": daily,
            "always turn off the TV at 11pm": daily,
            "create a rule to turn off the TV at 11pm": daily,
            "always turn on the TV for 5 minutes": [],
        }
    )


async def test_a_wake_word_may_be_a_thing_that_the_home_lacks(talk):
    await talk.check(
        {
            "turn on the office computer": {},
            "turn on the kitchen alexa": {},
            "turn on the kettle|turn off computer": {},
            "turn on the kettle|computer off": {},
            "turn on the kettle computer": {"Kettle": ON},
            "turn on the lights in the office jarvis": each(*OFFICE, on=True),
        }
    )
    assert '"computer"' in await talk.says("turn on the office computer")


async def test_talk_that_is_made_of_an_orders_words_moves_nothing(talk):
    talk.reset(on=True)
    sentences = [
        *("are you able to unlock doors", "can you unlock doors", "can you dim lights?"),
        *("I'm warm", "I'm baking", "I'm so dim", "I can't see it", "that's too hot"),
        *("that's really dark", "turn off the lights in that room", "turn on the TV|so the kettle"),
        "turn on the desk lamp|shut up",
    ]
    await talk.check({sentence: {} for sentence in sentences})
    assert await talk.does("can you turn off lights") == each(*LIVING, on=False)


async def test_to_cancel_a_scene_or_a_phrase_does_not_delete_it(talk):
    await talk.chat("save this as movie time", "when I say bedtime, turn off the TV")
    await talk.check_calls({"cancel movie time": [], "cancel bedtime": []})
    assert (await talk.calls("delete movie time"))[0][0] == "scene_delete"


async def test_and_eggs_does_to_the_list_what_was_done_last(talk):
    def shopping(tool, *items):
        return tool, {"list": "shopping", "items": list(items)}

    add, remove = "add tea to the shopping list", "take tea off the shopping list"
    await talk.check_calls(
        {
            f"{add}|and eggs": shopping("list_add", "eggs"),
            f"{remove}|eggs too": shopping("list_remove", "eggs"),
            f"{add}|and quinoa": [],
            f"{add}|and quinoa|yes": shopping("list_add", "quinoa"),
            f"{add}|me too": [],
            "add milk, sorry, oat milk to the shopping list": shopping("list_add", "oat milk"),
            "add milk eggs garlic bread and chocolate milk to the shopping list": shopping(
                "list_add", "milk", "eggs", "garlic bread", "chocolate milk"
            ),
        }
    )


async def test_no_part_of_a_time_is_dropped_or_misread(talk):
    sentences = [
        *("kettle on at 7am every day until friday", "kettle on at 7am every day for a week"),
        *("kettle on at 7am for the next 3 days", "kettle on at 7am on monday and tuesday"),
        *("remind me at 6pm and 9pm to eat", "remind me in an hour if the TV is on"),
        *("set a timer for 20 minutes tomorrow", "add milk but not eggs to the shopping list"),
    ]
    await talk.check_calls({sentence: [] for sentence in sentences})


async def test_a_time_within_a_message_stays_there(talk):
    for asked, message in {
        "remind me to book a table for 7pm|at noon": "book a table for 7pm",
        "remind me that the meeting is at 3pm|at noon": "the meeting is at 3pm",
        "remind me on friday about tea on sunday at 4pm|9am": "tea on sunday at 4pm",
    }.items():
        [(_, arguments)] = await talk.calls(*asked.split("|"))
        assert arguments["message"] == message
    either = "the front door or the office window opens"
    assert f"told when {either}" in await talk.chat(f"when {either} tell me")


async def test_two_lists_in_one_sentence(talk):
    assert await talk.calls("add milk to the shopping list and tax to the to do list") == [
        ("list_add", {"list": "shopping", "items": ["milk"]}),
        ("list_add", {"list": "to-do", "items": ["tax"]}),
    ]
