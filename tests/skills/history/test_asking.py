import csv
import io
from urllib.parse import urlencode

import pytest

from tests.skills.history.conftest import MONDAY
from tests.support import eventually


async def get(hub, path, **query):
    return await hub.api("GET", f"/history{path}?{urlencode(query)}")


@pytest.fixture
async def morning(home):
    """An hour each of 10, 20 and 15 degrees, with the door open for the second."""
    for temperature in (10, 20, 15):
        await home.report("door", open=temperature == 20)
        await home.report("sensor", temperature=temperature, lasting=3600)
    return home.hub


async def test_the_routes_answer_by_name_and_know_a_devices_main_reading(morning):
    assert await get(morning, "/points", device="Sensor", limit=2) == {
        "device": "fake.sensor",
        "property": "temperature",
        "unit": "°C",
        "points": [
            {"time": MONDAY, "value": 10},
            {"time": MONDAY + 3600, "value": 20, "changed": True},
        ],
        "has_more": True,
    }
    summary = (await get(morning, "/summary", device="fake.sensor"))["summary"]
    assert (summary["mean"], summary["maximum"]) == (15, {"time": MONDAY + 3600, "value": 20})
    opened = await get(morning, "/last_change", device="Door", to="true")
    assert opened["last_change"]["time"] == MONDAY + 3600
    assert (await get(morning, ""))["devices"]["fake.door"] == ["open"]


async def test_a_removed_device_keeps_its_past(morning):
    morning.driver.link.remove("sensor")
    points = (await get(morning, "/points", device="fake.sensor"))["points"]
    assert [point["value"] for point in points] == [10, 20, 15, None]


async def test_many_charts_come_in_one_call(morning):
    morning.driver.link.press("button", "single")
    morning.driver.link.report("display", {"text": "hello"})
    series = "fake.sensor/temperature,fake.door,fake.button,fake.display,fake.heater"
    reply = await get(morning, "/charts", series=series, start="-6h", steps=3)
    assert reply["step"] == 7200
    assert [chart["values"] for chart in reply["charts"]] == [
        [None, 10, 17.5],
        [None, 0, 0.5],
        [0, 0, 1],
        [None, None, "hello"],
        [None, None, None],
    ]
    assert (reply["charts"][0]["minimum"][2], reply["charts"][0]["maximum"][2]) == (15, 20)


async def test_the_tools_speak_in_the_households_time(morning):
    await morning.api("PUT", "/settings", {"key": "core.timezone", "value": "Europe/Paris"})
    summary = (await morning.tool("history_summary", device="Sensor", start="today"))["result"]
    assert summary["maximum"] == {"value": 20, "time": "2026-01-05 02:00:00"}
    assert (await morning.tool("history_summary", device="Door"))["result"]["hours_true"] == 1
    last = await morning.tool("history_last_change", device="Door", to=False)
    assert last["result"]["time"] == "2026-01-05 03:00:00"
    for start in ("2026-01-05T02:30", "2026-01-05T01:30Z", "2026-01-05 03:30 02:00", "-90m"):
        values = (await morning.tool("history_range", device="Sensor", start=start))["result"]
        assert values["values"] == [["2026-01-05 02:30:00", 20], ["2026-01-05 03:00:00", 15]]
    nothing = await morning.tool("history_range", device="Sensor", start="yesterday", end="today")
    assert nothing["result"] == "Nothing is recorded for that time."


async def test_a_model_gets_a_long_range_in_a_few_lines(home):
    for number in range(240):
        await home.report("sensor", temperature=number // 10 + number % 2, lasting=10)
    result = (await home.hub.tool("history_range", device="Sensor", start=MONDAY))["result"]
    assert [value for _, value in result["values"]] == [hour + 0.5 for hour in range(24)]


async def test_bad_questions_are_told_what_is_wrong(morning):
    for query, status, words in [
        ("points?device=Sensor&start=soon", 400, "is not a time"),
        ("points?device=Sensor&start=" + "9" * 400, 400, "is not a time"),
        ("points?device=Sensor&start=0001-01-01", 400, "is not a time"),
        ("summary?device=Sensor&start=now&end=-1h", 400, "start is after end"),
        ("points?device=Sensor&property=noise", 404, "it has temperature, humidity"),
        ("points?device=Nothing", 404, "Nothing"),
        ("points", 400, "device"),
        ("last_change?device=Door&to=ajar", 400, "true or false"),
        ("charts?series=" + ",".join(["Door"] * 11) + "&steps=2000", 400, "at most"),
        ("export.csv?device=Sensor&property=noise", 404, "no reading"),
    ]:
        got, reply = await morning.request("GET", f"/history/{query}")
        assert (got, words in reply["error"]) == (status, True), query
    guest = await morning.add_user("Guest", "guest")
    assert (await morning.request("GET", "/history/points?device=Door", key=guest))[0] == 403


async def test_the_export_is_data_to_a_spreadsheet(home):
    await home.hub.api("PATCH", "/devices/fake.sensor", {"name": "=1+1"})
    await home.report("sensor", temperature=-3.5)
    texts = ["=2+2", " +1", "-1", "@SUM(A1)", "\t=1", "＝1", "a;=1", 'plain, "é"\nline']
    for text in texts:
        await home.report("display", text=text, lasting=1)
    text = await get(home.hub, "/export.csv")
    assert text.startswith("\ufefftime,device,property,value,unit,minimum,maximum,changed\r\n")
    cold, *rows = list(csv.reader(io.StringIO(text)))[1:]
    assert cold[:5] == ["2026-01-05T00:00:00.000+00:00", "'=1+1", "temperature", "-3.5", "°C"]
    safe = ["'=2+2", "' +1", "'-1", "'@SUM(A1)", "'\t'=1", "'＝1", "a;'=1", texts[-1]]
    assert [row[3] for row in rows] == safe


async def test_the_export_is_in_the_households_degrees(home):
    await home.hub.api("PUT", "/settings", {"key": "core.units", "value": "us"})
    await home.report("sensor", temperature=25.56)
    assert ",temperature,78.0,°F," in await get(home.hub, "/export.csv")


async def test_a_long_export_is_whole(home):
    for number in range(4500):
        await home.report("sensor", temperature=number, humidity=1)
    text = await get(home.hub, "/export.csv", device="Sensor", property="temperature")
    assert [line.split(",")[3] for line in text.split()[1:]] == list(map(str, range(4500)))


async def test_the_demo_has_a_made_up_week_once(start_hub):
    hub = await start_hub(demo=True)

    async def window():
        await hub.path("Greenhouse Sensor")
        reply = await get(hub, "/points", device="Greenhouse Sensor", start="-8d", end="-1d")
        return reply["points"]

    before = await eventually(window)
    reply = await get(hub, "/charts", series="Kitchen Sensor,Coffee Maker/power", start="-6d")
    warmth, power = reply["charts"]
    assert reply["simulated"]
    assert 17 < min(warmth["values"]) < max(warmth["values"]) - 2 < 24
    assert max(power["maximum"]) == 900
    await hub.restart()
    assert (await window())[: len(before)] == before


async def test_the_mean_of_a_steady_value_is_that_value(home):
    await home.report("sensor", temperature=21.4)
    for _ in range(60):
        await home.wait(0.003)
        assert (await home.summary("sensor", "temperature", end=2 * MONDAY)).mean == 21.4
