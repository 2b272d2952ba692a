import asyncio
import random
import shutil

import apsw
import pytest

from homeagent_edge.contracts.history import PRESS, Extreme
from homeagent_edge.contracts.kernel import STORE
from homeagent_edge.skills.history import archive
from tests.skills.history.conftest import DEVICES, MONDAY, Home, StillClock
from tests.support import eventually

DAY = 86400


def on_disk(home, table):
    db = apsw.Connection(str(home.hub.data_dir / "hub.db"), flags=apsw.SQLITE_OPEN_READONLY)
    try:
        return db.execute(f"SELECT count(*) FROM {table}").get
    finally:
        db.close()


async def test_a_change_can_be_asked_about_at_once(home):
    home.link.report("door", {"open": False})
    home.link.report("door", {"open": True})
    assert await home.points("door", "open") == [(0, False, False), (0, True, True)]
    assert await home.history.value_at("fake.door", "open", MONDAY) is True


async def test_the_mean_is_weighted_by_time_and_leaves_gaps_out(home):
    await home.report("sensor", temperature=10, lasting=30)
    await home.report("sensor", temperature=20.5, lasting=10)
    home.link.set_available("sensor", False)
    await home.wait(100)
    home.link.set_available("sensor", True)
    await home.wait(20)
    assert await home.points("sensor", "temperature", 5) == [
        (5, 10, False),
        (30, 20.5, True),
        (40, None, False),
        (140, 20.5, False),
    ]
    summary = await home.summary("sensor", "temperature")
    assert (summary.known_seconds, summary.changes, summary.mean) == (60, 1, 15.25)
    assert (summary.minimum, summary.maximum) == (Extreme(MONDAY, 10), Extreme(MONDAY + 30, 20.5))
    assert await home.summary("sensor", "temperature", 50, 100) is None
    assert await home.summary("sensor", "temperature", 1000, 2000) is None
    assert await home.history.value_at("fake.sensor", "temperature", MONDAY + 50) is None


async def test_only_what_was_seen_to_happen_is_a_last_change(home):
    await home.report("door", open=False, lasting=10)
    assert await home.history.last_change("fake.door", "open") is None
    await home.report("door", open=True, lasting=10)
    await home.report("door", open=False, lasting=10)
    await home.report("door", open=True, live=False, lasting=10)
    for _ in range(2):
        assert (await home.history.last_change("fake.door", "open")).time == MONDAY + 20
        assert (await home.history.last_change("fake.door", "open", True)).time == MONDAY + 10
        await home.next_day()
    assert (await home.summary("door", "open", 0, 40)).mean == 0.5


async def test_every_press_counts_and_none_holds(home):
    for action in ("single", "single", "double"):
        home.link.press("button", action)
        await home.wait(10)
    await home.hub.restart()
    assert await home.points("button", PRESS, 5) == [(10, "single", True), (20, "double", True)]
    assert (await home.summary("button", PRESS)).changes == 3
    assert (await home.history.last_change("fake.button", PRESS, "single")).time == MONDAY + 10


async def test_it_is_written_in_one_row_every_five_minutes(home):
    for number in range(299):
        await home.report("sensor", temperature=number, humidity=number, lasting=0.9)
    assert len(await home.points("sensor", "humidity")) == 299
    assert on_disk(home, "history_journal") == 0
    await home.wait(40)
    await eventually(lambda: on_disk(home, "history_journal") == 1)


@pytest.mark.parametrize("days", [0, 2])
async def test_a_restart_keeps_everything_and_leaves_a_gap(home, days):
    await home.report("sensor", temperature=1, lasting=10)
    for _ in range(days):
        await home.next_day()
    await home.report("sensor", humidity=50)
    await home.hub.stop()
    home.clock.advance(100)
    await home.hub.start()
    await home.report("sensor", temperature=2, lasting=5)
    stopped = 10 + days * DAY
    expected = [(0, 1, False), (stopped, None, False), (stopped + 100, 2, False)]
    assert await home.points("sensor", "temperature") == expected
    assert (await home.points("sensor", "humidity"))[0] == (stopped, 50, False)


async def test_a_power_cut_loses_only_what_came_after_the_last_flush(home, start_hub, tmp_path):
    await home.report("sensor", temperature=1, lasting=300)
    await eventually(lambda: on_disk(home, "history_journal"))
    await home.report("sensor", temperature=2, lasting=10)
    (tmp_path / "cut").mkdir()
    for name in ("hub.db", "hub.db-wal"):
        shutil.copy(home.hub.data_dir / name, tmp_path / "cut")
    clock = StillClock()
    clock.advance(1000)
    after = Home(await start_hub(tmp_path / "cut", devices=DEVICES, clock=clock))
    assert await after.points("sensor", "temperature") == [(0, 1, False), (300, None, False)]


async def test_a_clock_that_is_set_invents_no_time_and_stops_nothing(home):
    await home.report("sensor", temperature=1, lasting=10)
    home.clock.jump(5000)
    await home.report("sensor", temperature=2, lasting=10)
    assert (await home.summary("sensor", "temperature")).known_seconds == 20
    home.clock.jump(-4000)
    await home.report("sensor", temperature=3, lasting=10)
    assert (await home.points("sensor", "temperature"))[-1] == (1020, 3, True)
    assert (await home.history.last_change("fake.sensor", "temperature")).value == 3


async def test_odd_values_are_kept_or_count_as_unknown(home):
    kept = ['a,"b"\n]', "é" * 255, 2**70, -1e-9]
    for value in [*kept, float("nan"), "x" * 999, [1], "\ud800", 10**400]:
        await home.report("display", text=value, lasting=1)
    await home.hub.restart()
    values = [value for _, value, _ in await home.points("display", "text")]
    assert values == [*kept, None, "x" * 255, None, "?", None]


async def test_old_numbers_are_rolled_up_and_give_the_same_answers(home):
    await home.hub.api("PUT", "/settings", {"key": "plugin.history.detail_days", "value": 1})
    chance = random.Random(1)
    for number in range(600):
        await home.report("sensor", temperature=round(chance.uniform(-5, 30), 2))
        await home.report("door", open=number % 2 == 0, lasting=chance.randrange(1, 60))
        home.link.set_available("sensor", number % 200 != 150)
    await home.next_day()
    before = await home.summary("sensor", "temperature", 0, DAY)
    last = await home.history.last_change("fake.sensor", "temperature")
    door = await home.points("door", "open")
    for _ in range(9):
        await home.next_day()
    points = await home.history.points("fake.sensor", "temperature", MONDAY, MONDAY + DAY)
    assert len(points) < 30
    assert points[0].minimum < points[0].value < points[0].maximum
    after = await home.summary("sensor", "temperature", 0, DAY)
    assert (after.minimum, after.maximum) == (before.minimum, before.maximum)
    assert (after.changes, after.known_seconds) == (before.changes, before.known_seconds)
    assert after.mean == pytest.approx(before.mean, abs=0.001)
    assert await home.history.last_change("fake.sensor", "temperature") == last
    assert await home.points("door", "open") == door
    later = await home.summary("sensor", "temperature", before.maximum.time - MONDAY + 61, DAY)
    assert later.maximum.time > before.maximum.time


async def test_old_history_expires_but_not_because_the_clock_is_wrong(home):
    await home.hub.api("PUT", "/settings", {"key": "plugin.history.keep_days", "value": 2})
    await home.report("door", open=True)
    for day in range(7):
        await home.report("sensor", temperature=day)
        await home.next_day()
    kept = [value for _, value, _ in await home.points("sensor", "temperature")]
    assert kept == [3, 4, 5, 6]
    assert await home.history.value_at("fake.door", "open", home.clock.time()) is True
    home.clock.jump(3650 * DAY)
    await home.next_day()
    assert (await home.points("sensor", "temperature"))[0][1] <= 4


async def test_a_flood_is_cut_into_blocks_and_nothing_is_lost_or_doubled(home):
    count = 9000
    for number in range(count):
        home.link.report("display", {"text": f"{number:0250}"})
        if number % 500 == 0:
            assert len(await home.points("display", "text")) == number + 1
    await eventually(lambda: home.query("SELECT 1 FROM history_blocks"))
    await home.hub.restart()
    points = await home.points("display", "text")
    assert [int(value) for _, value, _ in points[:-1]] == list(range(count))


async def test_a_full_disk_delays_history_but_loses_none(home):
    store = home.hub.sdk.services.get(STORE)
    chance = random.Random(2)
    for _ in range(400):
        await home.report("display", text=chance.randbytes(100).hex())
    await store.read(lambda db: db.pragma("max_page_count", 1))
    await home.wait(DAY)

    async def noticed():
        return "full" in str((await home.hub.api("GET", "/status"))["notices"])

    await eventually(noticed)
    assert len(await home.points("display", "text")) == 400
    await store.read(lambda db: db.pragma("max_page_count", 10**9))
    await home.next_day()
    await home.hub.restart()
    assert len(await home.points("display", "text")) == 401


async def test_a_damaged_block_is_a_gap(home):
    for day in range(2):
        await home.report("sensor", temperature=day)
        await home.next_day()
    store = home.hub.sdk.services.get(STORE)
    await store.execute(
        "UPDATE history_blocks SET track = x'00' WHERE id = (SELECT min(id) FROM history_blocks)"
    )
    assert await home.points("sensor", "temperature") == [(DAY, 1, True)]


async def test_a_damaged_journal_keeps_what_came_before(home):
    for temperature in (1, 2):
        await home.report("sensor", temperature=temperature, lasting=10)
        await home.hub.restart()
    store = home.hub.sdk.services.get(STORE)
    await store.execute("UPDATE history_journal SET tracks = x'00' WHERE id = 2")
    await home.hub.restart()
    await home.report("sensor", temperature=3)
    await home.next_day()
    await home.hub.restart()
    values = [value for _, value, _ in await home.points("sensor", "temperature")]
    assert values == [1, None, 3, None]


@pytest.mark.parametrize("turns", [0, 8, 30])
async def test_a_change_that_a_flood_pushed_off_the_bus_is_found_at_a_later_flush(
    home, monkeypatch, turns
):
    monkeypatch.setattr("homeagent_edge.kernel.bus.BURST", 4096)
    home.link.report("door", {"open": True})
    for number in range(5000):
        home.link.report("sensor", {"temperature": number})
    for _ in range(turns):  # the first flush may come before the bus has caught up
        await asyncio.sleep(0)

    async def found():
        await home.wait(300)
        return await home.points("door", "open")

    assert [point[1:] for point in await eventually(found)] == [(True, False)]


async def test_a_flood_is_noticed_though_it_is_heard_over_many_flushes(home, monkeypatch):
    monkeypatch.setattr("homeagent_edge.kernel.bus.BURST", 4096)
    home.link.report("door", {"open": True})
    for number in range(5000):
        home.link.report("sensor", {"temperature": number})
    for _ in range(30):  # without waiting for the disk, during which the bus would catch up
        await asyncio.sleep(0)
        home.hub.sdk.services.get(STORE)._before_flush.call()
    assert await home.points("door", "open") == [(0, True, False)]


async def test_a_cut_writes_no_more_for_the_days_that_are_stored_already(home):
    store, names = home.hub.sdk.services.get(STORE), [f"reading {n}" for n in range(250)]
    pages = []
    for day in range(18):
        await home.report("sensor", **dict.fromkeys(names, day))
        await store.write(lambda db: None)
        await store.read(lambda db: db.in_transaction or db.wal_checkpoint())
        await home.next_day()
        await store.write(lambda db: None)
        pages.append((await store.read(lambda db: db.wal_checkpoint()))[0])
    assert 0 < pages[-1] <= pages[1] + 4


async def test_a_roll_up_that_is_cut_short_loses_nothing_and_is_finished_later(home, monkeypatch):
    await home.hub.api("PUT", "/settings", {"key": "plugin.history.detail_days", "value": 1})
    for number in range(50):
        await home.report("sensor", temperature=number, humidity=number, lasting=10)
    before = [await home.summary("sensor", name, 0, 500) for name in ("temperature", "humidity")]

    async def lengths():
        for name, summary in zip(("temperature", "humidity"), before, strict=True):
            assert await home.summary("sensor", name, 0, 500) == summary
        return [len(await home.points("sensor", name)) for name in ("temperature", "humidity")]

    move, failed = archive._move, []

    def fail_second_step(due, up_to, target, new, db):
        if target and not failed:
            failed.append(True)
            raise apsw.FullError
        return move(due, up_to, target, new, db)

    monkeypatch.setattr(archive, "STEP_SERIES", 1)
    monkeypatch.setattr(archive, "_move", fail_second_step)
    for _ in range(7):
        await home.next_day()
    await home.query("SELECT 1")
    await home.wait(2 * DAY)
    await eventually(lambda: failed or home.clock.run_out_timers(300))
    assert await lengths() == [2, 50]
    await home.next_day()
    assert await lengths() == [2, 2]


async def test_blocks_are_found_again_when_damage_took_the_list_of_their_batches(home):
    for day in range(2):
        await home.report("sensor", temperature=day)
        await home.next_day()
    await home.hub.sdk.services.get(STORE).execute("DELETE FROM history_batches")
    await home.hub.restart()
    assert [point[1] for point in await home.points("sensor", "temperature")] == [0, 1, None]
