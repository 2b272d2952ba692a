import pytest
from hypothesis import given
from hypothesis import strategies as st

from device_drivers.gpio import onewire
from device_drivers.gpio.signals import Debouncer, Presses
from tests.device_drivers.gpio.wiring import RecordedPin, add, refusal, state
from tests.support import eventually, in_time

SLOW = {"debounce_seconds": 10, "double_seconds": 60, "long_seconds": 600}
"""Times that only the fake clock can reach."""


@pytest.mark.parametrize(
    ("seconds", "actions"),
    [
        ([20], ["single"]),
        ([20, 20, 20], ["double"]),
        ([20, 100, 20], ["single", "single"]),
        ([700], ["long"]),
        ([1], []),
    ],
)
async def test_a_bouncing_button(hub, board, seconds, actions):
    """Case 6: one press fires once. The edges come from another thread."""
    await add(hub, "Bell", "button", 27, **SLOW)
    presses = hub.record("device_action")
    for index, held in enumerate([*seconds, 1000]):
        level = index % 2
        await board.drive(27, *[level, 1 - level] * 5, level)
        hub.clock.advance(held)
    await board.drive(27, 0)
    await in_time(hub, lambda: len(presses) > len(actions), 100)
    assert [press.payload["action"] for press in presses] == [*actions, "long"]


async def test_what_is_found_at_start_is_no_event(hub, board, monkeypatch):
    """Case 1, replayed press: a button held through a restart, and a door left open."""
    await add(hub, "Bell", "button", 27, **SLOW)
    monkeypatch.setattr(RecordedPin, "_set_pull", lambda pin, pull: pin.drive_low())
    await hub.restart()
    presses, changes = hub.record("device_action"), hub.record("device_state")
    await add(hub, "Shed", "contact", 4, active_low=True)
    for level, held in ((0, 700), (1, 100), (0, 20), (1, 20), (0, 20), (1, 20)):
        await board.drive(27, level)
        hub.clock.advance(held)
    await eventually(lambda: presses)
    assert [press.payload["action"] for press in presses] == ["double"]
    assert [(e.payload["changes"], e.payload["live"]) for e in changes] == [({"open": True}, False)]


@pytest.mark.parametrize(
    ("kind", "name", "rest"), [("contact", "open", 1), ("motion", "occupancy", 0)]
)
async def test_a_storm_of_edges_gives_one_change(hub, board, kind, name, rest):
    await add(hub, "Shed", kind, 24, debounce_seconds=60)
    assert state(hub, "Shed") == {name: bool(rest)}
    changes = hub.record("device_state")
    await board.drive(24, *[0, 1] * 2000, 1 - rest)
    await in_time(hub, lambda: changes, 20)
    assert [(e.payload["changes"], e.payload["live"]) for e in changes] == [
        ({name: not rest}, True)
    ]


async def test_an_input_that_fails_is_unavailable_until_it_works(hub, board, monkeypatch, caplog):
    def broken(pin):
        raise OSError("the chip has gone")

    await add(hub, "Shed", "contact", 24)
    with monkeypatch.context() as patch:
        patch.setattr(RecordedPin, "_get_state", broken)
        await board.drive(24, 0)
        await in_time(hub, lambda: not hub.sdk.devices.find("Shed").available)
    await in_time(hub, lambda: hub.sdk.devices.find("Shed").available)
    assert state(hub, "Shed") == {"open": False}
    assert (caplog.text.count("Shed is unavailable"), caplog.text.count("works again")) == (1, 1)


@given(st.lists(st.integers(1, 1200), max_size=20))
def test_presses_do_not_depend_on_how_often_the_hub_looks(gaps):
    def actions(step):
        told, now = [], 0
        debouncer = Debouncer(False, 20, Presses(350, 800, told.append))
        for index, gap in enumerate([*gaps, 5000]):
            for moment in (*range(now, now + gap, step), now + gap):
                debouncer.see(index % 2 == 0, moment)
            now += gap
        return told

    assert actions(7) == actions(10_000)


SENSOR = "28-0316a2794bff"
GOOD = "72 01 4b 46 7f ff 0e 10 57"


def reading(millidegrees, data=GOOD, verdict="YES"):
    return f"{data} : crc=57 {verdict}\n{data} t={millidegrees}\n"


@pytest.fixture
def probe(tmp_path, monkeypatch):
    monkeypatch.setattr(onewire, "BUS", tmp_path / "w1")
    (tmp_path / "w1" / SENSOR).mkdir(parents=True)
    return tmp_path / "w1" / SENSOR / "w1_slave"


async def test_a_thermometer_is_found_read_lost_and_found_again(hub, probe, caplog):
    probe.write_text(reading(23125))
    listed = await hub.api("GET", "/drivers/gpio/thermometers")
    assert listed == {"thermometers": [{"sensor": SENSOR, "device": None}]}
    await add(hub, "Tank", "temperature", sensor=SENSOR)
    await eventually(lambda: state(hub, "Tank") == {"temperature": 23.1})
    assert "used by Tank" in (await refusal(hub, type="temperature", sensor=SENSOR))[1]
    probe.unlink()
    await in_time(hub, lambda: not hub.sdk.devices.find("Tank").available, 30)
    probe.write_text(reading(-10500))
    await in_time(hub, lambda: state(hub, "Tank") == {"temperature": -10.5}, 30)
    assert hub.sdk.devices.find("Tank").available
    assert (caplog.text.count("Tank is unavailable"), caplog.text.count("works again")) == (1, 1)


async def test_a_false_temperature_is_never_taken(hub, probe):
    for text, cause in (
        (reading(23125, verdict="NO"), "garbled"),
        (reading(0, " ".join(["00"] * 9)), "garbled"),
        ("", "garbled"),
        (reading(85000, "50 05 4b 46 7f ff 0c 10 1c"), "lost power"),
    ):
        probe.write_text(text)
        assert cause in (await refusal(hub, type="temperature", sensor=SENSOR))[1]
    probe.write_text(reading(85000, "50 05 4b 46 7f ff 10 10 bd"))
    await add(hub, "Sauna", "temperature", sensor=SENSOR)
    await eventually(lambda: state(hub, "Sauna") == {"temperature": 85})
