"""Checksums, signatures, the catalogue and the removal list."""

import asyncio
import json

import pytest
from click.testing import CliRunner
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from homeagent_edge.__main__ import main
from homeagent_edge.contracts.packages import Removal, Source
from homeagent_edge.host.packages.blocklist import Blocklist
from homeagent_edge.support.signatures import public_key, signed
from tests.support import eventually, notices
from tests.support.installed import install
from tests.support.packages import configure, offer, on_port, package, sha256, version

AUTHOR, STRANGER = (Ed25519PrivateKey.from_private_bytes(bytes([n]) * 32) for n in (1, 2))


async def terminal(hub, *arguments):
    command = ["plugin", *map(str, arguments), "--data-dir", str(hub.data_dir)]
    result = await asyncio.to_thread(CliRunner().invoke, main, command, catch_exceptions=False)
    return result.exit_code, result.output


async def refusal(hub, content, **fields):
    status, reply = await offer(hub, content, overwrite=True, **fields)
    assert status in (400, 403), reply
    return reply["error"]


def listing(plugins=(), removed=()):
    return json.dumps({"plugins": plugins, "removed": removed, "later": "ignored"}).encode()


async def test_the_checksum_must_match(hub):
    content = package()
    assert "checksum mismatch" in await refusal(hub, content, sha256="0" * 64)
    assert (await on_port(hub, "POST", f"/plugins?sha256={'0' * 64}", content))[0] == 400
    assert await hub.api("GET", "/plugins") == []
    assert (await hub.api("POST", f"/plugins?sha256={sha256(content)}", content))["running"]


async def test_a_signature_counts_only_by_a_key_that_the_owner_trusts(hub):
    own_key = [("key.pub", public_key(STRANGER))]
    forged = signed(package(extra=own_key, public_key=public_key(STRANGER)), STRANGER)
    good = signed(package(), AUTHOR)
    assert "do not trust" in await refusal(hub, good)
    assert (await terminal(hub, "trust", "nonsense"))[0] == 1
    assert await terminal(hub, "trust", public_key(AUTHOR)) == (0, public_key(AUTHOR) + "\n")
    assert "do not trust" in await refusal(hub, forged)
    assert (await on_port(hub, "POST", f"/plugins?sha256={sha256(forged)}", forged))[0] == 403

    comment = good[len(package()) - 2 :]
    moved = package(version="6.6")[:-2] + comment
    assert "changed after it was signed" in await refusal(hub, moved, sha256=sha256(moved))
    assert (await offer(hub, signed(signed(package(), STRANGER), AUTHOR)))[1][
        "signed_by"
    ] == public_key(AUTHOR)

    stripped = package(version="2.0")
    assert "installed version is signed" in await refusal(hub, stripped)
    await configure(hub, require_signature=True)
    assert "only signed" in await refusal(hub, stripped, sha256=sha256(stripped))
    assert await version(hub) == "1.0"
    await configure(hub, require_signature=False)
    assert (await offer(hub, stripped, overwrite=True, sha256=sha256(stripped)))[1]["running"]
    await terminal(hub, "trust", "--remove", public_key(AUTHOR))
    assert "do not trust" in await refusal(hub, good)


async def test_a_name_resolves_through_the_catalogue_or_fails(hub, server, tmp_path):
    async def install(name):
        return await hub.request("POST", "/plugins", {"name": name})

    assert "no catalogue is set" in (await install("sample"))[1]["error"]
    server.add("/store/a.hmap", content := package())
    entry = {"name": "sample", "url": "a.hmap", "sha256": sha256(content), "version": "1.0"}
    entries = [entry, entry | {"name": "swapped", "sha256": "0" * 64}, entry | {"name": "alias"}]
    await configure(hub, catalogue=server.add("/store/index.json", listing(entries)))
    assert (await install("other"))[0] == 404
    assert "checksum mismatch" in (await install("swapped"))[1]["error"]
    assert "calls itself sample" in (await install("alias"))[1]["details"]
    assert "sample 1.0" in (await terminal(hub, "catalogue"))[1]
    assert await terminal(hub, "install", "sample") == (0, "Installed sample 1.0.\n")
    assert await version(hub) == "1.0"

    for bad, cause in [
        ([{"name": "sample", "url": "a.hmap"}], "sha256"),
        ([entry, entry], "listed twice"),
        ([entry | {"url": (tmp_path / "a.hmap").as_uri()}], "not http or https"),
    ]:
        server.add("/store/index.json", listing(bad))
        assert cause in (await install("sample"))[1]["error"]

    await hub.api("DELETE", "/plugins/sample")
    (tmp_path / "a.hmap").write_bytes(content)
    (tmp_path / "index.json").write_bytes(listing([entry]).decode().encode("utf-16"))
    await configure(hub, catalogue=str(tmp_path / "index.json"))
    assert (await install("sample"))[1]["source"] == "catalogue"


@pytest.mark.parametrize("by", ["name", "url", "sha256"])
async def test_the_removal_list_holds_at_install_update_enable_and_load(hub, server, by):
    async def stopped():
        hub.clock.advance(24 * 3600)
        return not (await hub.api("GET", "/plugins"))[0]["alive"]

    real = server.add("/sample/1.hmap", content := package())
    url = server.redirect("/short", real)
    await configure(hub, catalogue=server.add("/index.json", listing()))
    await hub.api("POST", "/plugins", {"url": url})
    value = {"name": "Sample", "url": f"{server.url}/sample/", "sha256": sha256(content)}[by]
    server.add("/index.json", listing(removed=[{by: value, "reason": "it leaks"}]))
    await eventually(stopped)

    del server.files["/index.json"]
    await hub.api("POST", "/plugins/pluginmgr/disable")
    await hub.restart()
    assert (await version(hub), "it leaks" in await notices(hub)) == (None, True)
    assert "it leaks" in (await hub.request("POST", "/plugins/sample/enable"))[1]["error"]
    await hub.api("POST", "/plugins/pluginmgr/enable")
    wish = {"url": url, "overwrite": True}
    assert "it leaks" in (await hub.request("POST", "/plugins", wish))[1]["error"]
    await hub.api("DELETE", "/plugins/sample")
    assert "it leaks" in (await on_port(hub, "POST", body=wish))[1]["error"]
    for status, reply in [
        await hub.request("POST", "/plugins", wish | {"allow_removed": True}),
        await on_port(hub, "POST", body=wish | {"allow_removed": True}),
    ]:
        assert (status, "terminal" in reply["error"]) == (403, True)

    code, said = await terminal(hub, "install", url, "--dangerously-ignore-removal-list")
    assert (code, said.startswith("WARNING")) == (0, True)
    await hub.restart()
    assert await version(hub) == "1.0"
    assert (
        json.loads((await terminal(hub, "info", "sample"))[1])["provenance"]["removal_overridden"]
        == "it leaks"
    )
    assert "overriding the removal list" in str(await hub.api("GET", "/audit"))


@pytest.mark.parametrize(
    ("url", "listed"),
    [
        ("HTTP://me@WWW.Plugins.Example.:80/a/../bad//x.hmap?v=2#top", True),
        ("https://plugins.example:443/%62ad", True),
        ("https://plugins.example/bad.git/", True),
        ("https://plugins.example/get?t=1&id=7", True),
        ("https://plugins.example/get?id=8", False),
        ("https://plugins.example/badge.hmap", False),
        ("https://plugins.example:8443/bad", False),
        ("/bad", False),
    ],
)
def test_urls_are_compared_in_canonical_form(tmp_path, url, listed):
    removals = Blocklist(tmp_path / "removed.json")
    removals.replace([Removal(url=f"https://plugins.example/{end}") for end in ("bad", "get?id=7")])
    assert bool(removals.find("x", Source("url", (url,)), None)) is listed


async def test_the_terminal_installs_grants_and_removes(hub, tmp_path, caplog):
    (file := tmp_path / "my plugin.hmap").write_bytes(package(permissions=["network"]))
    code, said = await terminal(hub, "install", file)
    assert (code, said.endswith("homeagent plugin grant sample network\n")) == (0, True)
    assert "sample network: asks to use the network\n" in (await terminal(hub, "requests"))[1]
    assert (await terminal(hub, "grant", "sample", "network"))[1].endswith("holds: network.\n")
    assert await terminal(hub, "requests") == (0, "No plugin is asking for anything.\n")
    assert (await terminal(hub, "deny", "sample", "network"))[1].endswith("holds: nothing.\n")
    assert await terminal(hub, "call", "sample_version") == (0, "1.0\n")
    status, said = await terminal(hub, "call", "device_find", "qery=lamp")
    assert status and "has no argument qery; it takes query" in said
    assert await terminal(hub, "install", file) == (
        1,
        "Error: sample 1.0 is installed: --overwrite replaces it\n",
    )
    (tmp_path / "plg.json").touch()
    code, said = await terminal(hub, "install", tmp_path)
    assert (code, f"hmapdev build {tmp_path}" in said) == (1, True)
    file.write_bytes(b"text")
    code, said = await terminal(hub, "install", file, "--overwrite")
    assert (code, "not a zip file" in said) == (1, True)
    assert await terminal(hub, "remove", "sample", "--purge") == (0, "Removed sample.\n")
    assert not (hub.data_dir / "plugin_data/sample").exists()
    for verb in ("remove", "info", "log"):
        code, said = await terminal(hub, verb, "sample")
        assert (code, "no installed plugin called sample" in said) == (1, True)
    assert "vanished" not in caplog.text


async def test_a_skill_is_kept_and_said_to_be_unused(hub, tmp_path):
    (file := tmp_path / "skill.hmap").write_bytes(package(files={"SKILL.md": "Be brief."}))
    code, said = await terminal(hub, "install", file)
    assert (code, "keeps but does not use" in said) == (1, True)
    assert [plugin["channel"] for plugin in await hub.api("GET", "/plugins")] == ["skill"]


async def test_the_terminal_shows_a_plugins_log(hub):
    await install(hub, "lua", {"main.lua": "sdk.log('warn', 'low on tea')"})
    assert await terminal(hub, "log", "lua") == (0, "warning: low on tea\n")


async def test_a_demo_has_its_own_plugins_and_their_data(start_hub):
    real = await start_hub()
    await real.api("POST", "/plugins", package())
    (note := real.data_dir / "plugin_data/sample/note").write_text("kept")
    await real.stop()
    demo = await start_hub(demo=True)
    assert await demo.api("GET", "/plugins") == []
    assert (await demo.api("POST", "/plugins", package()))["running"]
    await demo.api("DELETE", "/plugins/sample?purge=true")
    await demo.stop()
    await real.start()
    assert (await real.tool("sample_version"), note.read_text()) == ({"result": "1.0"}, "kept")
