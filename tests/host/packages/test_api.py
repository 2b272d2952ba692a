"""Installing, updating and removing, with the original's replies."""

import asyncio
import os
import socket

import aiohttp
import pytest
from aiohttp import web

from tests.support import eventually, free_port, notices
from tests.support.hub import KEY
from tests.support.installed import CONSOLE, Installed, install
from tests.support.model_server import ModelServer, call
from tests.support.packages import configure, leftovers, offer, on_port, package, sha256, version

BROKEN = {"main.py": "def start(sdk):\n    raise RuntimeError('no good')\n"}


def console(version="1.0", **manifest):
    return package("sample", version, files={"main.lua": CONSOLE["main.lua"]}, **manifest)


async def on_api(hub, method, path="/plugins", body=None):
    return await hub.request(method, path, body)


@pytest.mark.parametrize("ask", [on_port, on_api])
async def test_the_replies_are_the_originals(hub, server, tmp_path, ask):
    first = package(version="1.9", author="Someone", tags=None)
    status, reply = await ask(hub, "POST", body={"url": server.add("/a.hmap", first)})
    assert status == 200
    assert reply.items() >= {
        "status": "installed",
        "name": "sample",
        "version": "1.9",
        "entry": "main.py",
        "checksum": sha256(first),
        "action": "reload_required",
        "source": "url",
    }.items()  # fmt: skip
    await hub.api("POST", "/plugins/sample/enable")
    assert await version(hub) == "1.9"

    [listed] = (await ask(hub, "GET"))[1]
    assert listed.pop("pid") > 0
    assert listed == {
        "name": "sample",
        "version": "1.9",
        "description": "",
        "author": "Someone",
        "entry": "main.py",
        "deprecated": False,
        "channel": "proc",
        "loaded": True,
        "alive": True,
        "disabled": False,
    }
    details = (await ask(hub, "GET", "/plugins/sample"))[1]
    assert (details["files"], details["tags"]) == (["main.py", "plugin.json"], [])
    assert details.keys() >= {"license", "homepage", "repository", "min_version"}

    status, reply = await ask(hub, "POST", body=package(version="2.0"))
    assert (status, reply["error"], reply["action"]) == (
        200,
        "plugin already exists",
        "remove_first",
    )
    assert (reply["name"], reply["version"], reply["current"]) == ("sample", "2.0", "1.9")

    before = "1.9"
    for new, action in [
        ("1.10", "upgraded"),
        ("1.10.0", "reinstalled"),
        ("1.10-rc1", "downgraded"),
    ]:
        (path := tmp_path / "next one.hmap").write_bytes(package(version=new))
        reply = (await ask(hub, "POST", body={"path": str(path), "overwrite": True}))[1]
        assert (reply["action"], reply["previous_version"]) == (action, before)
        assert reply["reload_required"] is reply["config_kept"] is True
        await hub.api("POST", "/plugins/sample/enable")
        assert await version(hub) == (before := new)

    removed = {"status": "removed", "name": "sample", "reload_required": False}
    assert await ask(hub, "DELETE", "/plugins/sample") == (200, removed)
    assert (await version(hub), await ask(hub, "GET"), leftovers(hub)) == (None, (200, []), [])
    status, reply = await ask(hub, "DELETE", "/plugins/sample")
    assert (status, reply["name"]) == (404, "sample")
    status, reply = await ask(hub, "DELETE", "/plugins/agent")
    assert (status, reply["plugin_type"]) == (409, "builtin")
    status, reply = await ask(hub, "GET", "/plugins/sample")
    assert (status, type(reply)) == (404, str)
    assert await ask(hub, "GET", "/plugins/a..b") == (400, {"error": "invalid plugin name"})
    assert await ask(hub, "POST", body={}) == (400, "url or path is required\n")
    assert (await ask(hub, "PUT"))[0] == 405
    assert (await ask(hub, "POST", body=package()))[1]["status"] == "installed"


async def test_a_source_that_cannot_be_read_names_the_cause(hub, server, tmp_path):
    async def cut_short(request):
        response = web.StreamResponse(headers={"Content-Length": "5000"})
        await response.prepare(request)
        await response.write(b"PK")
        request.transport.close()
        return response

    async def huge(request):
        response = web.StreamResponse(headers={"Content-Length": str(101 << 20)})
        await response.prepare(request)
        await response.write(b"PK")
        return response

    os.mkfifo(tmp_path / "pipe")
    secret = server.url.replace("//", "//me:hunter2@") + "/none?token=hunter2"
    for wish, status, cause in [
        ({"url": secret}, 500, "/none answered HTTP 404"),
        ({"url": server.add("/short", cut_short)}, 500, "broke off"),
        ({"url": server.add("/huge", huge)}, 413, "limit is 104,857,600 bytes"),
        ({"url": server.redirect("/loop", "/loop")}, 500, "more than 10 times"),
        ({"url": server.redirect("/file", (tmp_path / "x").as_uri())}, 500, "redirects to file"),
        ({"url": (tmp_path / "x").as_uri()}, 400, "http://"),
        ({"path": str(tmp_path / "none")}, 500, "No such file"),
        ({"path": str(tmp_path / "pipe")}, 500, "not a file"),
        ({"path": str(tmp_path)}, 500, "not a file"),
        ({"path": "a\0b"}, 400, "not a usable path"),
        ({"path": "x", "sha256": ""}, 400, "64 hex digits"),
        ({"path": "x", "grant": ["root"]}, 400, "'root' is not a permission"),
    ]:
        got, reply = await hub.request("POST", "/plugins", wish)
        assert (got, cause in reply["error"], "hunter2" in str(reply)) == (status, True, False), (
            reply
        )
    as_json = {"Content-Type": "application/json; charset=utf-8"}
    assert await on_port(hub, "POST", body=b"{", headers=as_json) == (400, "invalid json\n")
    assert leftovers(hub) == []


async def test_a_download_with_no_stated_length_is_capped(hub, server, monkeypatch):
    async def endless(request):
        await (response := web.StreamResponse()).prepare(request)
        while True:
            await response.write(bytes(65536))

    monkeypatch.setattr("homeagent_edge.upkeep.plugin_manager.manager.MAX_PACKAGE_BYTES", 1 << 20)
    assert (await on_port(hub, "POST", body={"url": server.add("/x", endless)}))[0] == 413
    assert (await on_port(hub, "POST", body=bytes((1 << 20) + 1)))[0] == 413
    assert leftovers(hub) == []


async def test_a_stalled_download_shows_progress_and_is_given_up(hub, server):
    async def stall(request):
        response = web.StreamResponse(headers={"Content-Length": "5000"})
        await response.prepare(request)
        await response.write(bytes(1000))
        await asyncio.Event().wait()

    events = hub.record("plugin_install")
    asking = asyncio.create_task(hub.request("POST", "/plugins", {"url": server.add("/x", stall)}))
    await eventually(lambda: events)
    assert (events[0].payload["received"], events[0].payload["total"]) == (1000, 5000)
    hub.clock.advance(31)
    assert await asking == (500, {"error": "the package took too long to arrive"})
    await eventually(lambda: events[-1].payload["stage"] == "failed")
    assert leftovers(hub) == []


async def test_progress_reaches_the_page_and_provenance_is_the_installers(hub, server):
    content = package(extra=[("provenance.json", '{"signed_by": "me"}')], signed_by="me")
    final = server.add("/v1.hmap", content)
    first = server.redirect("/latest", final)
    headers, stages = {"Authorization": f"Bearer {KEY}"}, []
    async with aiohttp.request("GET", f"{hub.url}/api/v1/chat/events", headers=headers) as feed:
        await feed.content.readline()
        wish = {"url": first.replace("//", "//me:pw@"), "sha256": sha256(content).upper()}
        await hub.api("POST", "/plugins", wish)
        while "installed" not in stages:
            if b'"plugin_install"' in (line := await feed.content.readline()):
                stages.append(line.partition(b'"stage":"')[2].partition(b'"')[0].decode())
    assert [*dict.fromkeys(stages)] == "receiving checking unpacking starting installed".split()
    await hub.restart()
    record = (await hub.api("GET", "/plugins/sample"))["provenance"]
    assert record["source"] == {"kind": "url", "locations": [first, final]}
    assert (record["sha256"], record["signed_by"]) == (sha256(content), None)
    assert "provenance" not in (await on_port(hub, "GET", "/plugins/sample"))[1]
    assert sha256(content) in str(await hub.api("GET", "/audit"))


async def test_only_an_owner_may_use_the_web_api(hub):
    member = await hub.add_user("Sam", "member")
    for method, path in [("POST", "/plugins"), ("GET", "/plugins"), ("DELETE", "/plugins/x")]:
        assert (await hub.request(method, path, package(), key=member))[0] == 403
        assert (await hub.request(method, path, package(), key=None))[0] == 401


async def test_an_update_that_fails_to_start_rolls_back_with_all_that_it_had(hub):
    await offer(hub, console(), grant=["network"])
    sample = Installed(hub, "sample")
    await sample.run('sdk.settings.register_def{key="town"}; sdk.set_setting("town", "Oslo")')
    await sample.run('sdk.storage.set("count", 3)')
    (note := hub.data_dir / "plugin_data/sample/note").write_text("kept")
    kept = 'return {sdk.get_setting("town"), (sdk.storage.get("count"))}'

    broken = package(version="2.0", files=BROKEN)
    status, reply = await offer(hub, broken, overwrite=True, grant=["devices.control"])
    assert (status, reply["rolled_back"]) == (422, True)
    assert "version 1.0 is back" in reply["error"] and "no good" in reply["error"]
    details = await hub.api("GET", "/plugins/sample")
    assert (details["version"], details["provenance"]["version"]) == ("1.0", "1.0")
    assert (details["permissions"]["granted"], details["permissions"]["suspended"]) == (
        ["network"],
        False,
    )
    assert (await sample.run(kept), leftovers(hub)) == (["Oslo", 3], [])

    reply = (
        await offer(hub, console("2.0", permissions=["network", "devices.read"]), overwrite=True)
    )[1]
    assert reply["requested"] == ["devices.read"]
    assert (await sample.run(kept), note.read_text()) == (["Oslo", 3], "kept")

    await hub.api("DELETE", "/plugins/sample")
    await offer(hub, console())
    assert await sample.run('return sdk.get_setting("town") or sdk.storage.get("count")') == 3
    assert ((await sample.rights())["granted"], note.exists()) == ([], True)
    await hub.api("DELETE", "/plugins/sample?purge=true")
    assert not note.exists()
    await offer(hub, console())
    assert await sample.run('return (sdk.storage.get("count"))') is None


async def test_removing_a_hidden_plugin_spares_the_built_ins_data(hub):
    (kept := hub.sdk.data_dir / "kept").touch()
    await install(hub, hub.sdk.name, "main.lua")
    await hub.api("DELETE", f"/plugins/{hub.sdk.name}?purge=true")
    assert (await hub.api("GET", "/plugins"), kept.exists()) == ([], True)


async def test_a_first_version_that_fails_stays_and_says_why(hub):
    reply = (await offer(hub, package(files=BROKEN)))[1]
    assert (reply["status"], reply["running"], "no good" in reply["reason"]) == (
        "installed",
        False,
        True,
    )
    await offer(hub, package(version="1.1"), overwrite=True)
    assert await version(hub) == "1.1"
    assert "no good" not in await notices(hub)


async def test_a_full_disk_leaves_the_old_version_running(hub, monkeypatch):
    def full(*arguments):
        raise OSError(28, "No space left on device")

    await offer(hub, package())
    for step in ("prepare", "swap", "commit"):
        with monkeypatch.context() as patch:
            patch.setattr(f"homeagent_edge.host.packages.plugin_folder.PluginFolder.{step}", full)
            status, reply = await offer(hub, package(version="2.0"), overwrite=True)
        assert (status, "No space left" in reply["error"]) == (507, True)
        assert (await version(hub), leftovers(hub)) == ("1.0", [])


async def test_installs_at_the_same_time_take_turns(hub):
    asked = [hub.api("POST", "/plugins", package(version=f"{n}")) for n in range(3)]
    [winner] = [reply for reply in await asyncio.gather(*asked) if "error" not in reply]
    assert await version(hub) == winner["version"]


async def test_the_port_refuses_browsers(hub):
    for headers in [
        {"Origin": "https://shop.example"},
        {"Origin": "null"},
        {"Origin": f"http://127.0.0.1:{hub.plugin_port}"},
        {"Sec-Fetch-Site": "none"},
        {"Host": "rebound.example"},
        {"Host": "localhost.example"},
    ]:
        assert (await on_port(hub, "POST", body=package(), headers=headers))[0] == 403
    assert await on_port(hub, "GET", headers={"Host": "localhost:9876"}) == (200, [])


async def test_the_port_grants_nothing_and_suspends_what_it_overwrites(hub, server):
    url, sample = server.add("/a", console(permissions=["network"])), Installed(hub, "sample")
    reply = (await on_port(hub, "POST", body={"url": url, "grant": ["network"]}))[1]
    assert (reply["requested"], "nothing was granted" in reply["warning"]) == (["network"], True)
    await hub.restart()
    assert "no tool" in (await sample.attempt("return 1"))["error"]
    [notice] = (await hub.api("GET", "/status"))["notices"]
    await hub.api("POST", notice["offer"]["path"], notice["offer"]["body"])
    await sample.rights(grant=["network"])
    fetch = f'local reply, problem = sdk.http.get("{url}"); return problem or reply.status'
    server.add("/a", console("2.0"))
    assert await sample.run(fetch) == 200

    assert "error" in (await on_port(hub, "POST", "/plugins?overwrite=true", console("2.0")))[1]
    wish = {"url": url, "overwrite": True, "grant": ["network"]}
    assert (await on_port(hub, "POST", body=wish))[1]["suspended"]
    await hub.restart()
    assert "no tool" in (await sample.attempt(fetch))["error"]
    await hub.api("POST", "/plugins/sample/enable")
    assert "permission network" in await sample.run(fetch)
    await sample.rights(grant=[])
    assert await sample.run(fetch) == 200


async def test_grants_do_not_pass_to_another_plugin_of_the_same_name(hub):
    await offer(hub, package(), grant=["network"])
    (hub.data_dir / "plugins/sample").rename(hub.data_dir / "moved by hand")
    await hub.restart()
    await on_port(hub, "POST", body=package())
    assert "network" not in (await Installed(hub, "sample").rights())["held"]


async def test_the_appliance_opens_the_port_only_in_developer_mode(start_hub):
    async def port():
        return (await hub.api("GET", "/status"))["pluginmgr"]["port"]

    async def closed():
        return await port() is None

    hub = await start_hub(env={"HOMEAGENT_APPLIANCE": "1"})
    assert await closed()
    await configure(hub, developer_mode=True)
    assert await eventually(port) == hub.plugin_port
    assert await on_port(hub, "GET") == (200, [])
    await configure(hub, developer_mode=None)
    await eventually(closed)
    socket.create_server(("127.0.0.1", hub.plugin_port)).close()
    assert (await offer(hub, package()))[1]["running"]


async def test_a_hub_starts_although_its_plugin_port_is_taken(hub):
    await hub.stop()
    with socket.create_server(("127.0.0.1", 0)) as other:
        hub.plugin_port = other.getsockname()[1]
        await hub.start()
        assert f"plugin port {hub.plugin_port} is closed: it is in use" in await notices(hub)
        assert (await offer(hub, package()))[1]["running"]
    hub.plugin_port = free_port()
    await hub.restart()
    assert "plugin port" not in await notices(hub)


async def test_a_model_proposes_and_only_an_owner_approves(start_hub, server):
    url = server.add("/a.hmap", package(permissions=["network"]))
    async with ModelServer() as model:
        hub = await start_hub(env=model.env)
        member = await hub.add_user("Sam", "member")
        await hub.api("PUT", "/pin", {"pin": "246810"})
        model.script(
            call("tool_load", names=["plugin_install"]), call("plugin_install", url=url), "Asked."
        )
        await hub.chat("get me something that tells the forecast")
    [approval] = (await hub.api("GET", "/approvals"))["approvals"]
    assert url in approval["summary"]
    path, yes = f"/approvals/{approval['id']}", {"approve": True, "pin": "246810"}
    assert (await hub.request("POST", path, yes, key=member))[0] == 403
    assert "error" in await hub.tool("plugin_install", url=url, grant=["network"])
    assert (server.asked, await version(hub)) == ([], None)
    assert (await hub.api("POST", path, yes))["result"]["requested"] == ["network"]
    assert await version(hub) == "1.0"

    [listed] = (await hub.tool("plugin_list"))["result"]
    assert (await hub.tool("plugin_restart", name="sample"))["result"]["pid"] != listed["pid"]
    assert (await hub.tool("plugin_info", name="sample"))["result"]["version"] == "1.0"
    assert (await hub.tool("plugin_status", name="sample"))["result"][0]["running"]
    assert (await hub.tool("plgreload"))["result"] == {"status": "reloaded"}
    held = (await hub.tool("plugin_remove", name="sample"))["result"]
    assert await version(hub) == "1.0"
    await hub.api("POST", f"/approvals/{held['approval']}", {"approve": True})
    assert await version(hub) is None


async def test_bundled_plugins_are_installed_once_and_switched_off(start_hub, tmp_path):
    async def settled(**versions):
        async def check():
            listed = await hub.api("GET", "/plugins")
            same = {plugin["name"]: plugin["version"] for plugin in listed} == versions
            return same and "zz.hmap" in await notices(hub) and listed

        return await eventually(check)

    (folder := tmp_path / "image").mkdir()
    (folder / "zz.hmap").write_bytes(b"damaged")
    for name in "abc":
        (folder / f"{name}.hmap").write_bytes(package(name))
    hub = await start_hub(env={"HOMEAGENT_BUNDLED_PLUGINS": str(folder)})
    listed = await settled(a="1.0", b="1.0", c="1.0")
    assert {(plugin["disabled"], plugin["alive"]) for plugin in listed} == {(True, False)}
    assert not (hub.data_dir / "plugin_data/a").exists()  # it has never run
    await hub.api("POST", "/plugins/a/enable")
    await hub.api("DELETE", "/plugins/b")
    await offer(hub, package("c", "mine"), overwrite=True)
    for name in "abc":
        (folder / f"{name}.hmap").write_bytes(package(name, "2.0"))
    await hub.restart()
    await settled(a="2.0", c="mine")
    assert (await version(hub, "a"), await version(hub, "c")) == ("2.0", None)
