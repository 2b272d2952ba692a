"""Remarks, corrections, run-on speech and turns of phrase. The sentences are model-labelled."""

from tests.language.homes import HALL, LIGHTS, LIVING, OFFICE
from tests.language.talk import each
from tests.language.test_rules import DOOR, HEAT, MOTION, NO_HEAT, rule
from tests.language.test_rules import OFFICE as SENSOR

ON, OFF = {"on": True}, {"on": False}


async def test_a_remark_gives_an_order_its_subject_and_is_no_order_itself(talk):
    talk.reset(on=True)
    await talk.check(
        {
            "the kettle is still on turn it off": {"Kettle": OFF},
            "nobody is watching the TV switch it off": {"TV": OFF},
            "I left the office lights on can you turn them off": each(*OFFICE, on=False),
            "nobody's in the hall turn the lights off": each(*HALL, on=False),
            "the desk lamp, turn it off": {"Desk Lamp": OFF},
            "the TV is on, turn on the kettle and turn it off": {},
            "I'm in the office and I'm freezing": {"Heater": ON},
            "I'm going to the shed turn the lights off": {},
            "she said the TV is on turn it off": {},
            "I don't need the TV turned off": {},
            "I left the TV on": {},
        }
    )


async def test_a_purpose_is_accepted_unless_it_could_matter(talk):
    await talk.check(
        {
            "kettle on so I can make some soup": {"Kettle": ON},
            "I'm about to take a bath put the towel rail on": {"Towel Rail": ON},
            "turn on the heater so I can work tomorrow": {},
            "turn on the lights so I can see in the shed": {},
            "I'm going to leave the heater on": {},
        }
    )


async def test_speech_without_commas(talk):
    await talk.check(
        {
            "kettle off desk lamp on": {"Kettle": OFF, "Desk Lamp": ON},
            "turn on the kettle the heater and the TV": each("Kettle", "Heater", "TV", on=True),
            "turn on the kitchen porch and garage lights": each(
                "Kitchen Light", "Porch Light", "Garage Light", on=True
            ),
            "turn on the upstairs bathroom and porch lights": each(
                "Bathroom Light", "Porch Light", on=True
            ),
            "turn on both the desk lamp and the TV": each("Desk Lamp", "TV", on=True),
            "desk lamp 70": {"Desk Lamp": {"on": True, "brightness": 70}},
            "right, kettle on": {"Kettle": ON},
            "tun on the kettle": {"Kettle": ON},
            "turn on the hal light": {"Hall Light": ON},
            "turn on the great room lights": {},
        }
    )


async def test_a_correction_takes_back_the_first_command(talk):
    for correction in ("no, the porch one", "sorry I meant the porch", "the porch instead"):
        talk.reset()
        await talk.chat("turn on the kitchen light", correction)
        assert [talk.state(f"{room} Light")["on"] for room in ("Kitchen", "Porch")] == [False, True]
    talk.reset()
    await talk.check(
        {
            "set the desk lamp to 30%|no, 60%": {"Desk Lamp": {"on": True, "brightness": 60}},
            "kettle on|never mind turn it off": {"Kettle": OFF},
            "turn on the living room lamp|no, the living room lights": each(*LIVING, on=True),
            "kettle on|no, not the heater": {},
            "kettle on|no heater": {},
            "kettle on|oh the heater": {},
            "kettle on|no, the attic one": {},
            "is the kettle on|no, the heater": {},
            "lock the back door|no, the front door": {},
            "no, the hall one": {},
        }
    )


async def test_wishes_and_follow_ups(talk):
    await talk.check(
        {
            "the office feels cold": {"Heater": ON},
            "it's chilly in the office today": {"Heater": ON},
            "it's getting dark": each(*LIVING, on=True),
            "it's getting dark outside": {},
            "kettle on|oh and the TV": {"TV": ON},
        }
    )
    await talk.check_calls({"it's cold in the office at 7pm": []})
    talk.reset(on=True)
    others = [name for name in LIGHTS if name != "Desk Lamp"]
    await talk.check(
        {
            "desk lamp on|that's too bright": {"Desk Lamp": {"brightness": 25}},
            "make the desk lamp half as bright": {"Desk Lamp": {"brightness": 25}},
            "dim the desk lamp|too much": {"Desk Lamp": {"brightness": 60}},
            "leave the desk lamp on but turn off all the other lights": each(*others, on=False),
            "leave the attic lamp on but turn off all the other lights": {},
        }
    )


async def test_other_ways_to_say_on_and_off(talk):
    await talk.check(
        {
            "I want the dishwasher running": {"Dishwasher": ON},
            "get the TV powered up": {"TV": ON},
            "crank up the heater": {"Heater": ON},
            "the kettle needs turning off": {"Kettle": OFF},
            "the dishwasher running": {},
            "turn on the running lights": {},
            "turn up the kettle": {},
            "turn off the lights of": {},
        }
    )


async def test_a_window_is_any_window(talk):
    ((_, saved),) = await talk.calls("when a window opens, heater off")
    assert [saved["when"]["device"], saved["or_when"][0]["device"]] == [
        "Bedroom Window",
        "Office Window",
    ]


async def test_give_me_the_temperature_is_a_question(talk):
    assert "19" in await talk.says("give me the temperature in the hall")


async def test_a_heading_or_a_share_never_widens_a_command(talk):
    await talk.check(
        {
            "office, turn on the floor lamp": {"Floor Lamp": ON},
            "in the office, turn on the floor lamp": {"Floor Lamp": ON},
            "office, turn on the lights": each(*OFFICE, on=True),
            "switch half the porch light": {},
            "turn on half the lights": {},
        }
    )


async def test_small_talk_gets_an_answer(talk):
    assert "timer" in await talk.chat("What can you do?")
    assert await talk.chat("thank you") == "You're welcome."


async def test_a_rule_is_read_back_in_the_households_degrees(talk):
    await talk.hub.api("PUT", "/settings", {"key": "core.units", "value": "us"})
    assert "below 60°F" in await talk.chat("heater on when the office drops below 60")


async def test_did_i_turn_it_off_is_about_now(talk):
    talk.report("Heater", on=True)
    assert await talk.chat("did I turn off the heater") == "No, Heater is on."


async def test_then_never_cuts_a_temporary_action_short(talk):
    lasting = "timer_set", {"for_seconds": 600, "actions": [HEAT]}
    await talk.check_calls(
        {
            "turn on the heater for 10 minutes and then turn it off": lasting,
            "let the heater run for ten minutes then switch it off": lasting,
            "heater on|just for 10 minutes": lasting,
            "for the next 10 minutes keep the heater on": lasting,
            "run the heater for 10 minutes then turn on the kettle": [],
        }
    )


async def test_rules_that_wait_or_watch_for_silence(talk):
    later = DOOR | {"delay_seconds": 120}
    gone = {"device": "Freezer", "property": "available", "equals": False}
    await talk.check_calls(
        {
            "turn off the heater 2 minutes after the front door opens": rule(later, NO_HEAT),
            "2 minutes after the front door opens, heater off": rule(later, NO_HEAT),
            "when the front door opens wait 2 minutes and turn on the heater": rule(later),
            "if the front door is open after 2 minutes, turn off the heater": rule(
                DOOR | {"for_seconds": 120}, NO_HEAT
            ),
            "when there's motion in the hall turn on the heater and turn it off after a minute": (
                rule(MOTION, HEAT | {"for_seconds": 60})
            ),
            "if the freezer loses connection turn on the heater": rule(gone),
            "when the office cools down to 16 start the heater": rule(SENSOR | {"below": 16}),
            "make it so the heater comes on when the front door opens": rule(DOOR),
            "if someone comes in the front door turn on the heater": rule(DOOR),
            "when the front door opens make some coffee": rule(
                DOOR, HEAT | {"device": "Coffee Maker"}
            ),
        }
    )


async def test_a_rule_is_paused_by_saying_it_again(talk):
    await talk.chat("when the front door opens turn on the heater")
    await talk.chat("when the front door opens turn on the kettle")
    await talk.chat("stop turning on the kettle when the front door opens")
    rules = (await talk.hub.api("GET", "/rules"))["rules"]
    assert [bool(one.get("paused")) for one in rules] == [False, True]
    assert not await talk.calls("stop doing that")


async def test_an_idiom_reaches_timers_undo_and_memory(talk):
    await talk.check_calls(
        {
            "put 20 minutes on the clock": ("timer_set", {"seconds": 1200}),
            "kettle on|undo the previous command": ("device_undo", {}),
        }
    )
    await talk.chat("just so you know the wifi password is Tr0ub4dor!")
    assert "Tr0ub4dor!" in await talk.chat("what's the wifi password")


async def test_a_couple_is_two_only_before_a_unit(talk):
    talk.reset(on=True)
    await talk.check(
        {
            "turn the heating up a couple of degrees": each("Thermostat", target_temperature=22),
            "lower the thermostat by a couple degrees": each("Thermostat", target_temperature=18),
            "dim the desk lamp a couple of percent": each("Desk Lamp", brightness=48),
            "dim the desk lamp a couple of notches": each("Desk Lamp", brightness=10),
            "turn on a couple of lights": {},
        }
    )


async def test_leaving_alone_says_that_nothing_changed(talk):
    sentences = (
        "leave the coffee maker alone",
        "please keep the hall lights as they are",
        "don't touch the thermostat",
        "turn on the kettle|leave it be",
    )
    await talk.check_replies(dict.fromkeys(sentences, "OK, I changed nothing."))


async def test_brighter_from_off_is_on_at_the_last_level(talk):
    assert await talk.does("make the kitchen a little brighter") == each("Kitchen Light", on=True)
    talk.report("Bedroom Lamp", on=True)
    moves = await talk.does("make the bedroom a little brighter")
    assert moves["Bedroom Lamp"] == {"brightness": 60}


async def test_a_reason_is_passed_over_if_the_order_names_its_device(talk):
    await talk.check(
        {
            "the guests are coming so put the porch light on": {"Porch Light": ON},
            "turn on the porch light I can't find my keys": {"Porch Light": ON},
            "right I'm off to bed turn the kettle off": {"Kettle": OFF},
            "I'm freezing turn the thermostat up": {"Thermostat": {"target_temperature": 21}},
            "turn on the kettle if it's off": {"Kettle": ON},
            "the shed is dark so turn the lights on": {},
            "turn on the kettle|the oven is hot so turn it off": {},
            "turn on the porch light because it will be dark later": {},
        }
    )


async def test_few_words_and_drawn_out_ones(talk):
    await talk.check(
        {
            "porch light please": {"Porch Light": ON},
            "turn off the TV|porch light please": {},
            "kettle please": {},
            "um yeah could you like turn on the kettle": {"Kettle": ON},
            "sorry to bother you but turn off the TV it's time for dinner": {"TV": OFF},
            "put the thermostat on 22": {"Thermostat": {"target_temperature": 22}},
            "put the thermostat on 7pm": {},
            "porch on garage off": {"Porch Light": ON, "Garage Light": OFF},
            "kettle on pleeeease": {"Kettle": ON},
            "thermostat down a degree": {"Thermostat": {"target_temperature": 19}},
            "thermostat up half a degree": {"Thermostat": {"target_temperature": 20.5}},
            "drop the temperature by 3": {"Thermostat": {"target_temperature": 17}},
        }
    )


async def test_the_room_is_given_as_people_say_it(talk):
    for answer in ("the one in the porch", "I'm in the porch"):
        assert await talk.does("turn on the light", answer, area=None) == {"Porch Light": ON}


async def test_a_sentence_said_again_meets_the_home_as_it_is_now(talk):
    talk.reset(on=True)
    assert await talk.does("dim the desk lamp") == {"Desk Lamp": {"brightness": 25}}
    talk.report("Desk Lamp", brightness=90)
    assert await talk.does("dim the desk lamp") == {"Desk Lamp": {"brightness": 65}}
    assert not await talk.does("turn off the samovar")
    await talk.edit("Kettle", name="Samovar")
    assert await talk.does("turn off the samovar") == {"Kettle": OFF}


async def test_a_refusal_names_what_was_not_understood(talk):
    await talk.check_replies(
        {
            "turn off the TV once the kids have gone to bed": (
                'I did not follow "once the kids have gone to bed", so I changed nothing.'
            ),
            "turn on the oven in 5 minutes": 'I don\'t know "oven", so I changed nothing.',
            "set the oven to 180": 'I don\'t know "oven", so I changed nothing.',
            "the TV was turned off an hour ago": "I took that as a remark, so I changed nothing.",
            "please do not turn on the TV": "OK, I changed nothing.",
            "leave the TV on": "OK, I changed nothing.",
            "open the office window": "Office Window cannot do that. A sensor only reports.",
        }
    )


async def test_a_newcomers_questions(talk):
    assert "Every device is within reach" in await talk.chat("is everything ok?")
    talk.report("Sink Sensor", water_leak=True, battery=5)
    for sentences, part in {
        "what needs checking": "Sink Sensor is wet. Sink Sensor is low on battery.",
        "what rooms are there": "Bathroom, Bedroom, Garage",
        "what devices do I have": "Garage: Freezer, Garage Door and Garage Light.",
        "what's the temperature and humidity in the office": "17 °C. The humidity in Office is 60%",
        "how do I add a device": "“Add a device”",
        "make the desk lamp blue": "at blue.",
        "make the desk lamp pink|what colour is it": "Desk Lamp is pink.",
        "turn off the thermostat": "Turned off Thermostat.",
        "yes": "nothing to confirm",
        "unlock the back door|yes": "Words alone cannot approve",
        "unlock the front door|cancel": "withdrawn",
    }.items():
        assert part in await talk.chat(*sentences.split("|")), sentences
    assert talk.state("Back Door")["locked"]
