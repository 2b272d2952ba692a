import contextlib
import shutil
import signal
import subprocess
import sys

import aiohttp
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from homeagent_edge import __version__
from homeagent_edge.sdk import UnavailableError
from homeagent_edge.support import child_job
from homeagent_edge.upkeep import releases
from homeagent_edge.upkeep.update.bundle import PACKAGES
from tests.support import ROOT, eventually
from tests.support.installed import CONSOLE, write_plugin
from tests.upkeep.publisher import Publisher
from tests.upkeep.service import Service, answered
from tests.upkeep.steps import backups, rooms

pytestmark = pytest.mark.timeout(400)

# A release that ruins the data before it fails.
RUINOUS = """
import pathlib, sys, time
data = pathlib.Path(sys.argv[sys.argv.index("--data-dir") + 1])
(data / "hub.db").write_text("ruined")
(data / "litter").touch()
"""


@pytest.fixture
def publisher(tmp_path):
    return Publisher(tmp_path)


async def outcome(hub, version):
    def judged(reply):
        return reply["state"] == "idle" and reply["last"] and reply["last"]["version"] == version

    return await answered(hub, "/update", judged)


async def test_a_good_update_stays_and_broken_ones_go_back_with_the_data(hub_process, publisher):
    hub = hub_process(env=publisher.env | {"WATCHDOG_USEC": "200000"})
    write_plugin(hub.data_dir, "console", {"main.lua": CONSOLE["main.lua"]})
    write_plugin(hub.data_dir, "python", {"main.py": CONSOLE["main.py"]})
    good = publisher.bundle("9.0", *publisher.wheels("extra-1-py3-none-any"))

    async def serve(request):
        return web.Response(body=good)

    (site := web.Application()).router.add_get("/new", serve)
    async with Service(hub) as service, TestServer(site) as server:
        await eventually(lambda: service.heard("WATCHDOG=1") > 2)
        assert service.heard("READY=1") == 1
        await hub.api("PUT", "/areas/Attic", {})
        status, reply = await hub.request("POST", "/update", {"url": str(server.make_url("/old"))})
        assert (status, reply["error"]) == (503, f"{server.make_url('/old')} answered HTTP 404")
        await hub.api("POST", "/update", {"url": str(server.make_url("/new"))})

        reply = await outcome(hub, "9.0")
        assert (reply["version"], reply["last"]["outcome"]) == ("9.0", "installed")
        assert (service.exits, service.heard("STOPPING=1")) == ([75], 1)
        assert await hub.tool("console_run", code="return 6 * 7") == {"result": 42}
        assert await hub.tool("python_run", code="out = 6 * 7") == {"result": 42}
        offered = (await hub.api("GET", "/catalogue/bundled"))["plugins"]
        sources = sorted(file.parent.name for file in ROOT.glob("image/plugins/*/plg.json"))
        assert [one["name"] for one in offered] == sources and "ntfy" in sources
        await hub.api("POST", "/plugins", {"bundled": "ntfy"})
        command = [sys.executable, "-m", "homeagent_edge", "--version"]
        assert b"9.0" in subprocess.check_output(command, env=hub.env)
        release = publisher.folder / "releases/9.0/bin/python"
        assert subprocess.call([release, "-I", "-c", "import extra, aiohttp"]) == 0

        await hub.api("PUT", "/areas/Cellar", {})
        await hub.api("POST", "/update", publisher.stub("9.1", RUINOUS + "sys.exit(1)"))
        reply = await outcome(hub, "9.1")
        assert (reply["version"], reply["last"]["outcome"]) == ("9.0", "rolled_back")
        assert await rooms(hub) == ["Attic", "Cellar"]
        assert not (hub.data_dir / "litter").exists()
        assert len(list(hub.data_dir.glob("backups/*-failed-update/litter"))) == 1
        notices = (await hub.api("GET", "/status"))["notices"]
        assert any("9.1 was taken back" in notice["text"] for notice in notices)
        assert {p.name for p in release.parents[2].iterdir()} == {"9.0", "state.json"}

        hub.env["HOMEAGENT_UPDATE_DEADLINE"] = "1"
        await hub.api("POST", "/update", publisher.stub("9.2", RUINOUS + "time.sleep(600)"))
        assert (await outcome(hub, "9.2"))["last"]["outcome"] == "rolled_back"
        assert service.exits[-1] == -signal.SIGALRM
        assert await rooms(hub) == ["Attic", "Cellar"]


async def test_a_release_that_runs_but_is_unhealthy_goes_back(hub_process, publisher, tmp_path):
    for package in PACKAGES:
        unwanted = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / package, tmp_path / "source" / package, ignore=unwanted)
    lists = tmp_path / "source/homeagent_edge/skills/lists"
    (lists / "plugin.py").write_text("raise ValueError('a slip')")
    (lists / "migrations").mkdir(exist_ok=True)
    (lists / "migrations/999_newer.sql").write_text("CREATE TABLE newer (a);")
    hub = hub_process(env=publisher.env)
    await hub.start()  # with no systemd, it restarts itself
    await hub.api("PUT", "/areas/Attic", {})
    await hub.api("POST", "/update", publisher.bundle("9.0", "--source", tmp_path / "source"))

    reply = await outcome(hub, "9.0")
    assert (reply["version"], reply["last"]["outcome"]) == (__version__, "rolled_back")
    assert "lists" in reply["last"]["reason"] and "a slip" in reply["last"]["reason"]
    assert await rooms(hub) == ["Attic"]

    # This version could not start with what the other left behind.
    (left,) = await backups(hub)
    status, reply = await hub.request("POST", f"/backups/restore?name={left['name']}")
    assert status == 400 and "newer version" in reply["error"]


async def test_nothing_is_stored_during_a_trial_and_questions_still_work(hub_process, publisher):
    hub = hub_process(env=publisher.env | {"HOMEAGENT_UPDATE_PROBATION": "600"})

    async def on_trial():
        with contextlib.suppress(aiohttp.ClientError):
            return (await hub.request("GET", "/update"))[1].get("version") == "9.0"

    async with Service(hub):
        member = await hub.api("POST", "/users", {"name": "Member", "role": "member"})
        await hub.api("POST", "/update", publisher.bundle("9.0"))
        await eventually(on_trial, 90)
        for request in [
            ("PUT", "/areas/Attic", {}),
            ("POST", "/lists/shopping/items", {"items": ["milk"]}),
            ("DELETE", f"/users/{member['id']}"),
        ]:
            status, reply = await hub.request(*request)
            assert (status, "on trial" in reply["error"]) == (503, True)
        for wish in ("remember that the key is in the shed", "set a timer for 5 minutes"):
            assert "on trial" in (await hub.chat(wish))["response"]
        assert "no timers" in (await hub.chat("what timers do I have"))["response"]


async def test_what_is_refused_changes_nothing(start_hub, publisher):
    (folder := publisher.folder / "releases").mkdir()
    hub = await start_hub(env=publisher.env)
    good = publisher.stub("9.0")
    foreign = publisher.wheels("extra-1-cp27-cp27m-win32")
    for body, wanted, why in [
        (publisher.stub("9.0", key="other.pem"), 403, "does not trust"),
        (good[:40] + b"x" + good[41:], 400, "changed after it was signed"),
        (good[:-1], 400, "not signed"),
        (publisher.stub(__version__), 409, "not newer"),
        (publisher.stub("9.0", "", *foreign), 400, "another machine"),
        ({"url": "file:///nowhere"}, 400, "http://"),
        (b"hello", 400, "no bundle"),
    ]:
        status, reply = await hub.request("POST", "/update", body)
        assert status == wanted and why in reply["error"], reply
    member = await hub.add_user("Member", "member")
    assert (await hub.request("POST", "/update", good, key=member))[0] == 403
    assert list(folder.iterdir()) == []
    assert not hub.hub.lifecycle.restarting

    publisher.keys.write_text("")
    assert "no key" in (await hub.api("GET", "/update"))["reason"]


async def test_a_release_that_could_not_take_the_next_update_goes_back(
    start_hub, publisher, tmp_path, monkeypatch
):
    async def lacking(what, entry, *arguments):
        raise UnavailableError("no module named packaging")

    monkeypatch.setattr(child_job, "run_job", lacking)
    (folder := tmp_path / "releases").mkdir()
    releases.snapshot_of(data := tmp_path / "data").mkdir(parents=True)
    trial = releases.Trial(__version__, str(data), started=True)
    releases.write(folder, releases.State(trial=trial))
    hub = await start_hub(env=publisher.env)
    await eventually(lambda: hub.hub.lifecycle.restarting)
    assert "next update (no module" in releases.read(folder).trial.problem


async def test_a_trial_that_could_not_be_recorded_as_over_is_not_judged_again(
    start_hub, publisher, tmp_path
):
    (folder := tmp_path / "releases").mkdir()
    trial = releases.Trial("9.0", str(tmp_path / "data"), started=True)
    releases.write(folder, releases.State(trial=trial))
    hub = await start_hub(env=publisher.env)
    assert (await outcome(hub, "9.0"))["last"]["reason"] == "the disk was full"
    assert not hub.hub.lifecycle.restarting


async def test_off_the_appliance_it_says_why_not(start_hub):
    hub = await start_hub()
    assert not (await hub.api("GET", "/update"))["available"]
    status, reply = await hub.request("POST", "/update", {"url": hub.url})
    assert status == 503 and "git or pip" in reply["error"]
