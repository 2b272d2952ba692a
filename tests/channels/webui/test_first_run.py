"""Claiming a new hub, and the names that it answers to."""

import asyncio

import aiohttp
import pytest

NEW = {"HOMEAGENT_API_KEY": "", "HOMEAGENT_APPLIANCE": "1"}
OWNER = {"name": "Keeper", "password": "a long password"}


async def claim(hub, headers=None, **fields):
    return await hub.request("POST", "/setup", OWNER | fields, key=None, headers=headers)


async def state(hub):
    return (await hub.api("GET", "/setup", key=None))["state"]


async def test_a_claim_names_the_owner_signs_them_in_and_works_once(start_hub):
    hub = await start_hub(env=NEW)
    assert await state(hub) == "open"
    assert "8 characters" in (await claim(hub, password="short"))[1]["error"]
    async with aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True)) as browser:
        assert (await browser.post(f"{hub.url}/api/v1/setup", json=OWNER)).status == 200
        me = await (await browser.get(f"{hub.url}/api/v1/me")).json()
    assert (me["name"], me["role"], me["units"]) == ("Keeper", "owner", "metric")
    await hub.restart()
    assert await state(hub) == "claimed"
    assert (await claim(hub, name="Stranger"))[0] == 409


async def test_a_hub_with_a_screen_takes_its_link_and_no_passing_visitor(start_hub):
    hub = await start_hub(env={"HOMEAGENT_API_KEY": ""})
    assert (await state(hub), (await claim(hub))[0]) == ("needs_link", 403)
    assert (await hub.request("POST", "/setup/restore", b"any", key=None))[0] == 403


async def test_of_two_claims_at_once_one_wins(start_hub):
    hub = await start_hub(env=NEW)
    replies = await asyncio.gather(claim(hub), claim(hub, name="Other"))
    assert sorted(status for status, _ in replies) == [200, 409]


async def test_a_setup_code_is_needed_where_set_and_cannot_be_guessed_quickly(start_hub):
    hub = await start_hub(env=NEW | {"HOMEAGENT_SETUP_CODE": "KXQ4-7MPD"})
    assert await state(hub) == "needs_code"
    assert [(await claim(hub, code=str(n)))[0] for n in range(6)] == [403] * 5 + [429]
    hub.clock.advance(2 * 3600)
    assert (await claim(hub, code="kxq4 7mpd"))[0] == 200


async def test_with_no_code_it_takes_the_first_hour_and_the_home_network(start_hub):
    hub = await start_hub(env=NEW)
    assert "own network" in (await claim(hub, {"X-Forwarded-For": "127.0.0.1"}))[1]["error"]
    assert (await claim(hub, {"Origin": "http://elsewhere.test"}))[0] == 403
    hub.clock.advance(3601)
    assert (await state(hub), (await claim(hub))[0]) == ("closed", 403)
    await hub.restart()
    assert (await claim(hub))[0] == 200


async def test_a_hub_that_is_in_use_with_no_password_cannot_be_claimed(start_hub):
    hub = await start_hub()
    assert await state(hub) == "claimed"
    await hub.api("POST", "/keys", {})
    hub.env |= NEW
    await hub.restart()
    assert (await claim(hub))[0] == 409


@pytest.mark.parametrize("left", [b"", b"ruined" * 1000])
async def test_losing_the_database_does_not_hand_the_hub_to_a_visitor(start_hub, left):
    hub = await start_hub(env=NEW)
    await claim(hub)
    await hub.stop()
    (hub.data_dir / "hub.db").write_bytes(left)
    await hub.start()
    await hub.restart()
    assert await state(hub) == "owner_lost"
    assert "has had an owner" in (await claim(hub, name="Stranger"))[1]["error"]
    assert (await hub.request("POST", "/setup/restore", b"any", key=None))[0] == 403
    hub.env |= {"HOMEAGENT_SETUP_CODE": "KXQ4-7MPD"}
    await hub.restart()
    assert (await claim(hub, code="KXQ4-7MPD"))[0] == 200


async def test_a_remembered_login_lasts_for_months(start_hub):
    hub = await start_hub(env=NEW)
    await claim(hub)
    login = {"username": "keeper", "password": OWNER["password"], "remember": True}
    async with aiohttp.request("POST", f"{hub.url}/api/v1/login", json=login) as response:
        token = response.cookies["homeagent_session"].value
    hub.clock.advance(179 * 86400)
    assert (await hub.request("GET", "/me", key=token))[0] == 200
    hub.clock.advance(2 * 86400)
    assert (await hub.request("GET", "/me", key=token))[0] == 401


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("homeagent.local", 200),
        ("HomeAgent.LAN.:8080", 200),
        ("pi", 200),
        ("192.168.1.9:80", 200),
        ("[::1]:8080", 200),
        ("rebound.example:8080", 421),
        ("hub.local.example", 421),
        ("127.0.0.1.example", 421),
    ],
)
async def test_a_browser_reaches_the_hub_only_by_a_home_networks_name(start_hub, host, status):
    hub = await start_hub(env=NEW)
    assert (await claim(hub, {"Host": host, "Origin": f"http://{host}"}))[0] == status


async def test_a_public_name_works_with_a_key_or_once_an_owner_has_listed_it(start_hub):
    hub, public = await start_hub(), {"Host": "home.example.org"}
    assert (await hub.request("GET", "/me", headers=public))[0] == 200
    assert (await hub.request("GET", "/setup", key="guess", headers=public))[0] == 421
    setting = {"key": "plugin.webui.hostnames", "value": "https://home.example.org"}
    assert "no scheme" in (await hub.request("PUT", "/settings", setting))[1]["error"]
    await hub.api("PUT", "/settings", setting | {"value": "a.example, Home.Example.org"})
    assert (await hub.request("GET", "/setup", key=None, headers=public))[0] == 200
