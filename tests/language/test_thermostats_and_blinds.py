"""Thermostats that cool, and blinds that only tilt. The sentences are model-labelled."""

from homeagent_edge.sdk import Kind, Property
from homeagent_edge.sdk.testing import fake_device
from tests.language.talk import Talk, each

BOTH = ("off", "heat", "cool", "auto")


async def with_thermostat(start_hub, modes, *more, limits=(5, 35), step=0.5, **state):
    low, high = limits
    target = Property("target_temperature", "number", True, minimum=low, maximum=high, step=step)
    mode = Property("mode", "choice", True, choices=modes)
    info = fake_device("Thermostat", Kind.CLIMATE, "Living Room", target, mode, *more)
    return await Talk.start(start_hub, [(info, {"mode": "off", "target_temperature": 20} | state)])


async def test_a_thermostat_that_is_off_starts_only_what_was_asked_for(start_hub):
    talk = await with_thermostat(start_hub, BOTH)
    await talk.check(
        {
            "turn the heating down": each("Thermostat", target_temperature=19),
            "lower the heating by 2 degrees": each("Thermostat", target_temperature=18),
            "turn the thermostat down": each("Thermostat", target_temperature=19),
            "turn the heating up": each("Thermostat", target_temperature=21, mode="heat"),
            "I'm cold": each("Thermostat", target_temperature=21, mode="heat"),
            "I'm hot": each("Thermostat", mode="cool"),
        }
    )


async def test_the_heating_is_not_a_thermostat_that_is_cooling(start_hub):
    talk = await with_thermostat(start_hub, BOTH, mode="cool")
    assert "is cooling, not heating" in await talk.says("turn the heating down")
    assert await talk.does("turn on the heating") == each("Thermostat", mode="heat")
    assert await talk.does("turn the thermostat down") == each("Thermostat", target_temperature=19)


async def test_warmer_does_not_start_a_unit_that_only_cools(start_hub):
    talk = await with_thermostat(start_hub, ("off", "cool"))
    assert await talk.does("make the thermostat warmer") == each(
        "Thermostat", target_temperature=21
    )


async def test_a_power_switch_does_not_bring_back_the_opposite_mode(start_hub):
    power = Property("on", "boolean", True)
    talk = await with_thermostat(start_hub, BOTH, power, on=False, mode="cool")
    assert await talk.does("I'm cold") == each(
        "Thermostat", target_temperature=21, on=True, mode="heat"
    )


async def test_a_step_never_lands_the_wrong_way_because_of_a_limit(start_hub):
    talk = await with_thermostat(start_hub, BOTH, limits=(-15, 4), mode="heat")
    assert "maximum" in await talk.says("turn the thermostat up")
    assert "outside its own limits" in await talk.says("turn the thermostat down")


async def test_fahrenheit_is_rounded_only_to_a_step_that_the_thermostat_has(start_hub):
    talk = await with_thermostat(start_hub, BOTH, step=None, mode="heat")
    assert await talk.does("set the thermostat to 72 °F") == each(
        "Thermostat", target_temperature=22.22
    )


async def test_a_command_to_many_names_those_that_cannot_follow_it(start_hub):
    target = Property("target_temperature", "number", True)
    rows = [
        (fake_device("Hall Radiator", Kind.CLIMATE, "Hall"), {"mode": "heat"}),
        (fake_device("Den Radiator", Kind.CLIMATE, "Hall", target), {}),
        (fake_device("Attic Radiator", Kind.CLIMATE, "Attic", target), {}),
    ]
    talk = await Talk.start(start_hub, rows)
    reply = await talk.chat("turn off the heating in the hall")
    assert reply.endswith(" Den Radiator cannot do that.")
    assert "Attic" not in reply
    assert talk.state("Hall Radiator")["mode"] == "off"
    reply = await talk.chat("turn off the heating", area=None)
    assert reply.endswith(" Attic Radiator and Den Radiator cannot do that.")


async def test_a_blind_that_only_tilts_opens_and_closes_by_its_slats(start_hub):
    tilt = Property("tilt", "number", True, minimum=0, maximum=100)
    blind = fake_device("Den Blind", Kind.COVER, "Den", tilt, device_class="blind")
    talk = await Talk.start(start_hub, [(blind, {"tilt": 50})])
    await talk.check(
        {
            "close the den blind": each("Den Blind", tilt=0),
            "open the den blind": each("Den Blind", tilt=100),
            "set the den blind to 30%": each("Den Blind", tilt=30),
        }
    )


async def with_two_targets(start_hub, **state):
    pair = [
        Property(name, "number", True, minimum=10, maximum=30, step=0.5)
        for name in ("target_low", "target_high")
    ]
    others = Property("mode", "choice", True, choices=BOTH), Property("temperature", "number")
    info = fake_device("Thermostat", Kind.CLIMATE, "Living Room", *pair, *others)
    return await Talk.start(start_hub, [(info, {"target_low": 19, "target_high": 25} | state)])


async def test_in_a_range_a_step_moves_both_targets_and_a_figure_the_one_at_work(start_hub):
    talk = await with_two_targets(start_hub, mode="auto", temperature=19.5)
    await talk.check(
        {
            "I'm cold": each("Thermostat", target_low=20, target_high=26),
            "turn the thermostat down": each("Thermostat", target_low=18, target_high=24),
            "turn the heating down": each("Thermostat", target_low=18),
            "set the thermostat to 21": each("Thermostat", target_low=21),
            "set the cooling to 23": each("Thermostat", target_high=23),
            "set the AC to 23": each("Thermostat", target_high=23),
            "set the thermostat to cooling": each("Thermostat", mode="cool"),
            "set the heating to 26": each("Thermostat", target_low=26, target_high=27),
        }
    )
    talk.report("Thermostat", temperature=25.5)
    assert await talk.does("set the thermostat to 21") == each("Thermostat", target_high=21)
    assert await talk.does("set the heating to 21") == each("Thermostat", target_low=21)


async def test_starting_one_of_two_targets_steps_from_that_one(start_hub):
    talk = await with_two_targets(start_hub, mode="off")
    await talk.check(
        {
            "I'm hot": each("Thermostat", mode="cool", target_high=24),
            "I'm cold": each("Thermostat", mode="heat", target_low=20),
            "turn the heating down": each("Thermostat", target_low=18),
        }
    )
    await talk.chat("I'm hot", "undo")
    assert talk.state("Thermostat").items() >= {"mode": "off", "target_low": 19}.items()
    assert talk.state("Thermostat")["target_high"] == 25


async def test_warmer_does_not_start_an_air_conditioner_that_has_no_modes(start_hub):
    target, power = Property("target_temperature", "number", True), Property("on", "boolean", True)
    info = fake_device("Air Conditioner", Kind.CLIMATE, "Living Room", target, power)
    talk = await Talk.start(start_hub, [(info, {"on": False, "target_temperature": 22})])
    await talk.check(
        {
            "make the air conditioner warmer": each("Air Conditioner", target_temperature=23),
            "I'm hot": each("Air Conditioner", target_temperature=21, on=True),
        }
    )
