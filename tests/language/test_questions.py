"""Questions about the present. The sentences are model-labelled."""

from homeagent_edge.contracts.language import Unplaced


async def test_states(talk):
    talk.report("Office Window", open=True)
    talk.report("Desk Lamp", on=True)
    talk.report("Back Door", locked=False)
    await talk.check_replies(
        {
            "is the desk lamp on": "Yes, Desk Lamp is on.",
            "kettle on?": "No, Kettle is off.",
            "are the lights on": "No, Living Room Lamp and Living Room Light are off.",
            "is the front door locked": "Yes, Front Door Lock is locked.",
            "is the front door open": "No, Front Door is closed.",
            "are all the doors locked": "No, Back Door is unlocked.",
            "which doors aren't locked": "Back Door is unlocked.",
            "have I left any windows open": "Yes, Office Window is open.",
            "are any lights on downstairs": "No, none is on.",
            "how many lights are on": "1: Desk Lamp.",
            "what's open?": "Office Window is open.",
            "can you tell me if the garage door is shut": "Yes, Garage Door is closed.",
            "is the TV on or off": "TV is off.",
            "what's the status of the desk lamp": (
                "Desk Lamp is on, brightness 50%, colour temperature 3000 K."
            ),
            "is anyone in the hall": "No, Hall Motion is clear.",
            "is there a leak": "No, Sink Sensor is dry.",
            "turn on the kettle|is it on": "No, Kettle is off.",
        }
    )


async def test_readings(talk):
    talk.report("Front Door", battery=4)
    await talk.check_replies(
        {
            "how warm is the bedroom": "The temperature in Bedroom is 21.5 °C.",
            "office humidity": "The humidity in Office is 60%.",
            "bedroom temperature|what about the office?": "The temperature in Office is 17 °C.",
            "is it cold in the office": "The temperature in Office is 17 °C.",
            "what is the thermostat set to": "Thermostat is set to 20 °C.",
            "which room is the warmest": "Bedroom, at 21.5 °C.",
            "where is the humidity highest": "Office, at 60%.",
            "which rooms are below 18 degrees": "Office.",
            "any low batteries?": "Yes, Front Door is low on battery.",
            "which battery is lowest": "Front Door, at 4%.",
            "how warm is the porch": "I have no device in Porch that can tell me that.",
        }
    )
    assert await talk.says("how warm is it", area="Hall") == "The temperature in Hall is 19 °C."


async def test_unknown_and_out_of_reach_are_never_a_no(talk):
    assert await talk.says("are any windows open") == "No, none is open."
    talk.link.set_available("office-window", False)
    talk.link.set_available("office-sensor", False)
    talk.report("Back Door", locked=None)
    await talk.check_replies(
        {
            "is the office window open": "Office Window is out of reach, so I don't know.",
            "are any windows open": "None that I can see is open. Office Window is out of reach.",
            "how many windows are open": "0. Office Window is out of reach.",
            "is the back door locked": "Back Door has not reported that yet.",
            "are all doors locked": "Front Door Lock is locked. I have no report from Back Door.",
            "how warm is the office": "Office Sensor is out of reach, so I don't know.",
            "which room is coldest": "Hall, at 19 °C. Office Sensor is out of reach.",
            "which devices are offline": "Office Sensor and Office Window are out of reach.",
        }
    )


async def test_other_questions_are_left_to_the_model(talk):
    for sentence in ("what's up", "what is a thermostat", "what's the speed of light"):
        assert isinstance(await talk.read(sentence), Unplaced), sentence


async def test_the_present_is_not_given_for_another_time_or_place(talk):
    for sentence in (
        "was the front door open at dinner",
        "how warm is the bedroom tomorrow",
        "what is the lowest temperature tomorrow",
        "what will the temperature be",
        "what is the temperature in Paris",
    ):
        result = await talk.read(sentence)
        assert isinstance(result, Unplaced), sentence
        assert result.state_question, sentence
