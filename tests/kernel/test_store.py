import asyncio
import os
import resource
import subprocess
import sys
import threading
from contextlib import closing

import apsw
import pytest

from homeagent_edge.contracts.kernel import STORE
from homeagent_edge.host.discovery import Candidate
from homeagent_edge.sdk import ConflictError, Manifest, Plugin, StorageError
from tests.support import eventually, program
from tests.support.homes import SMALL_HOME


def on_disk(hub, sql):
    """What another process would find, which is what a power cut would leave."""
    with closing(apsw.Connection(str(hub.data_dir / "hub.db"))) as db:
        return db.execute(sql).fetchall()


def with_migrations(folder, *scripts):
    (folder / "migrations").mkdir(parents=True, exist_ok=True)
    for file in folder.glob("migrations/*"):
        file.unlink()
    for number, script in enumerate(scripts, 1):
        (folder / f"migrations/{number:03}_step.sql").write_text(script)
    return [Candidate(Manifest("notes", ""), folder, Plugin)]


FIRST = "CREATE TABLE notes (text); INSERT INTO notes VALUES ('kept');"
SECOND = "ALTER TABLE notes ADD COLUMN done DEFAULT 0;"


async def test_one_private_file_in_wal_mode_with_full_syncs(start_hub):
    hub = await start_hub()
    assert on_disk(hub, "PRAGMA journal_mode") == [("wal",)]
    assert await hub.sdk.services.get(STORE).query("PRAGMA synchronous") == [(2,)]
    assert [path.name for path in hub.data_dir.glob("*.db")] == ["hub.db"]
    assert (hub.data_dir / "hub.db").stat().st_mode & 0o077 == 0


async def test_a_command_is_queryable_at_once_but_written_with_the_next_batch(start_hub):
    hub = await start_hub(devices=SMALL_HOME)
    await hub.api("POST", "/plugins/healthcheck/disable")  # its first check writes, and so commits
    await hub.set("Heater", on=True)
    assert len((await hub.api("GET", "/audit?device=fake.heater"))["entries"]) == 1
    assert on_disk(hub, "SELECT * FROM audit WHERE device = 'fake.heater'") == []
    hub.clock.advance(301)
    await eventually(lambda: on_disk(hub, "SELECT * FROM audit WHERE device = 'fake.heater'"))


async def test_a_guarded_command_is_on_the_disk_when_it_is_answered(start_hub):
    hub = await start_hub(devices=SMALL_HOME)
    await hub.set("Front Door", locked=False)
    query = "SELECT json_extract(entry, '$.status') FROM audit WHERE device = 'fake.front-door'"
    assert on_disk(hub, query) == [("confirmed",)]


async def test_a_failed_job_leaves_nothing_and_loses_no_deferred_write(start_hub):
    hub = await start_hub()
    store = hub.sdk.services.get(STORE)
    store.defer("INSERT INTO settings VALUES ('deferred', '1')")
    store.defer("INSERT INTO nowhere VALUES (1)")

    def job(db):
        db.execute("INSERT INTO settings VALUES ('half', '1')")
        raise ConflictError("no")

    with pytest.raises(ConflictError):
        await store.write(job)
    await hub.stop()
    assert on_disk(hub, "SELECT key FROM settings") == [("deferred",)]


async def test_slow_values_are_made_once_and_off_the_loop(start_hub):
    store, threads = (await start_hub()).sdk.services.get(STORE), []
    await store.execute("CREATE TABLE notes (text)")

    def values():
        threads.append(threading.current_thread())
        return ("second",)

    for given in (("first",), values, ("third",)):
        store.defer("INSERT INTO notes VALUES (?)", given)
    with pytest.raises(ZeroDivisionError):
        await store.write(lambda db: 1 / 0)
    assert await store.query("SELECT text FROM notes") == [("first",), ("second",), ("third",)]
    assert len(threads) == 1
    assert threads[0] is not threading.current_thread()


async def test_a_write_does_not_wait_for_the_end_of_a_scan(start_hub):
    store = (await start_hub()).sdk.services.get(STORE)
    await store.execute("CREATE TABLE numbers AS SELECT value FROM json_each('[1, 2, 3, 4, 5]')")
    odd, _ = await asyncio.gather(
        store.scan("numbers", "value", lambda row: row[0] % 2, page=2),
        store.execute("INSERT INTO numbers VALUES (7)"),
    )
    assert odd == [(1,), (3,), (5,), (7,)]


async def test_migrations_run_once_each_and_keep_the_data(start_hub, tmp_path):
    await (await start_hub(plugins=with_migrations(tmp_path / "p", FIRST))).stop()
    hub = await start_hub(plugins=with_migrations(tmp_path / "p", FIRST, SECOND))
    await hub.restart()
    assert on_disk(hub, "SELECT * FROM notes") == [("kept", 0)]


@pytest.mark.parametrize("part", ["kernel", "notes"])
async def test_a_newer_format_is_refused_untouched(start_hub, tmp_path, part):
    hub = await start_hub(plugins=with_migrations(tmp_path / "p", FIRST, SECOND))
    await hub.stop()
    if part == "kernel":
        on_disk(hub, "PRAGMA user_version = 999")
    before = (hub.data_dir / "hub.db").read_bytes()
    with pytest.raises(StorageError, match=f"newer HomeAgent Edge \\({part} format"):
        await start_hub(plugins=with_migrations(tmp_path / "p", FIRST))
    assert (hub.data_dir / "hub.db").read_bytes() == before


async def test_a_file_that_is_no_database_is_set_aside_each_time(start_hub):
    hub = await start_hub()
    junk = [b"first" * 1000, b"second" * 1000]
    for content in junk:
        await hub.stop()
        (hub.data_dir / "hub.db").write_bytes(content)
        await hub.start()
    aside = [path for path in hub.data_dir.glob("hub.db.corrupt-*") if path.name[-1].isdigit()]
    assert sorted(path.read_bytes() for path in aside) == junk
    assert "set aside as hub.db.corrupt-" in str((await hub.api("GET", "/status"))["notices"])


@pytest.mark.parametrize("harm", ["overwritten", "cut short"])
async def test_what_can_be_read_of_a_damaged_file_is_kept(start_hub, harm):
    hub = await start_hub(devices=SMALL_HOME)
    await hub.api("PATCH", await hub.path("Heater"), {"guarded": True})
    key = await hub.add_user("member", "member")
    for number in range(40):
        await hub.sdk.storage.set(f"filler {number}", "x" * 5000)
    await hub.stop()
    path = hub.data_dir / "hub.db"
    damaged = path.read_bytes()[:-40960] + (b"\xff" * 40960 if harm == "overwritten" else b"")
    path.write_bytes(damaged)

    await hub.start()
    assert (await hub.device("Heater"))["guarded"]
    assert (await hub.api("GET", "/me", key=key))["name"] == "member"
    assert damaged in [file.read_bytes() for file in hub.data_dir.glob("hub.db.corrupt-*")]


async def test_a_second_hub_on_the_folder_is_refused(hub_process):
    first, second = hub_process(), hub_process()
    await first.start()
    await second.spawn()
    assert await second.process.wait() == 1
    assert second.log.read_text().startswith("Error: another hub is already running")
    assert (await first.chat("hello"))["response"]


async def test_writes_that_fail_are_refused_and_commands_still_work(hub_process):
    hub = hub_process("--demo")
    await hub.start()
    path = await hub.path("Kitchen Light")
    await hub.api("PATCH", path, {"aliases": ["before"]})
    unlimited = resource.RLIM_INFINITY
    resource.prlimit(hub.process.pid, resource.RLIMIT_FSIZE, (4096, unlimited))

    status, reply = await hub.request("PATCH", path, {"aliases": ["during"]})
    assert (status, "disk may be full" in reply["error"]) == (507, True)
    assert (await hub.api("GET", path))["aliases"] == ["before"]
    turn = await hub.chat("turn on the kitchen light")
    assert turn["actions"][0]["status"] == "confirmed"

    resource.prlimit(hub.process.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
    await hub.api("PATCH", path, {"name": "After"})
    assert "Cannot use" not in str((await hub.api("GET", "/status"))["notices"])
    await hub.stop(kill=True)
    await hub.start()
    assert (await hub.device("After"))["aliases"] == ["before"]
    assert (await hub.api("GET", f"/audit?turn={turn['turn']}"))["entries"]


def on_own_disk(folder, options):
    """A command prefix that runs the hub on a small file system, in its own mount namespace."""
    folder.mkdir()
    script = f'mount -t tmpfs -o {options} disk "$0" && exec "$@"'
    prefix = [program("unshare"), "-rm", "sh", "-c", script, folder]
    if subprocess.run([*prefix, "true"], capture_output=True).returncode:
        pytest.skip("this system does not let users mount a file system of their own")
    return [*prefix, sys.executable, "-m", "homeagent_edge"]


async def test_a_full_disk_is_named(hub_process, tmp_path):
    hub = hub_process(command=on_own_disk(tmp_path / "data", "size=4m"))
    await hub.start()
    await hub.api("PUT", "/areas/Kept", {})
    filler = f"/proc/{hub.process.pid}/root{hub.data_dir}/filler"
    with pytest.raises(OSError, match="No space"), open(filler, "wb") as file:  # noqa: PTH123
        file.write(bytes(5_000_000))
    status, reply = await hub.request("PUT", "/areas/Lost", {})
    assert (status, "the disk is full" in reply["error"]) == (507, True)
    os.truncate(filler, 0)
    await hub.api("PUT", "/areas/Later", {})
    assert [a["name"] for a in (await hub.api("GET", "/areas"))["areas"]] == ["Kept", "Later"]


async def test_a_read_only_disk_is_named(hub_process, tmp_path):
    hub = hub_process(command=on_own_disk(tmp_path / "data", "ro"))
    await hub.spawn()
    assert await hub.process.wait() == 1
    expected = f"Error: cannot write to the data folder {hub.data_dir}: Read-only file system\n"
    assert hub.log.read_text() == expected


async def test_a_write_that_waits_its_turn_is_made_even_if_its_task_is_cancelled(start_hub):
    hub = await start_hub()
    free = threading.Event()
    busy = asyncio.create_task(hub.sdk.services.get(STORE).read(lambda db: free.wait(20)))
    writing = asyncio.create_task(hub.sdk.storage.set("mode", "cool"))
    await asyncio.sleep(0)
    writing.cancel()
    await asyncio.wait([writing])
    free.set()
    await busy
    assert await hub.sdk.storage.get("mode", str) == "cool"
