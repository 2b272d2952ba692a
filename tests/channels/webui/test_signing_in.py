import re

import aiohttp
import pytest

from homeagent_edge.contracts.kernel import AUTH
from tests.support.hub import KEY

LOGIN = {"username": "owner", "password": "a long password"}
UNAUTHORIZED = (401, {"error": "unauthorized"})


@pytest.fixture
async def hub(start_hub):
    hub = await start_hub()
    await hub.api("PATCH", "/me", {"password": LOGIN["password"]})
    return hub


@pytest.fixture
async def browser():
    async with aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True)) as session:

        async def fetch(method, url, **options):
            async with session.request(method, url, allow_redirects=False, **options) as response:
                await response.read()
                return response

        yield fetch


async def test_everything_under_the_api_needs_credentials(hub):
    for path in ("/status", "/chat/events", "/unknown", "/login", "/v1", "/v1/models", "/v1/x"):
        for key in (None, "wrong"):
            assert await hub.request("GET", path, key=key) == UNAUTHORIZED
    assert (await hub.request("GET", "/unknown"))[0] == 404


@pytest.mark.parametrize(
    "headers",
    [
        {"X-API-Key": KEY},
        {"Authorization": f"bearer  {KEY}"},
        {"Authorization": "Basic cHJveHk6bG9naW4=", "X-API-Key": KEY},
    ],
)
async def test_a_key_goes_in_either_header(hub, headers):
    assert (await hub.request("GET", "/me", key=None, headers=headers))[0] == 200


async def test_login_sets_a_guarded_cookie_and_logout_revokes_it(hub, browser):
    login = await browser("POST", f"{hub.url}/api/v1/login", json=LOGIN)
    assert await login.json() == {"status": "ok"}
    cookie = login.cookies["homeagent_session"]
    assert (cookie["httponly"], cookie["samesite"], cookie["max-age"]) == (True, "Strict", "86400")
    assert (await browser("GET", f"{hub.url}/api/v1/me")).status == 200

    logout = await browser("POST", f"{hub.url}/api/v1/logout")
    assert logout.cookies["homeagent_session"]["max-age"] == "0"
    kept = {"Cookie": f"homeagent_session={cookie.value}"}
    assert await hub.request("GET", "/me", key=None, headers=kept) == UNAUTHORIZED


async def test_the_cookie_is_secure_behind_an_https_proxy(hub, browser):
    headers = {"X-Forwarded-Proto": "https"}
    login = await browser("POST", f"{hub.url}/api/v1/login", json=LOGIN, headers=headers)
    assert login.cookies["homeagent_session"]["secure"]


async def test_bad_logins_are_refused_and_then_slowed(hub):
    async def login(body):
        return await hub.request("POST", "/login", body, key=None)

    assert "password" in (await login({"username": "owner"}))[1]["error"]
    assert (await login(b"x" * 5000))[0] == 413
    replies = [await login(LOGIN | {"password": "wrong"}) for _ in range(7)]
    assert (replies[0], replies[-1][0]) == (UNAUTHORIZED, 429)


async def test_a_cookie_cannot_be_used_to_write_from_another_origin(hub, browser):
    async def rename(headers):
        url = f"{hub.url}/api/v1/me"
        return (await browser("PATCH", url, json={"name": "owner"}, headers=headers)).status

    await browser("POST", f"{hub.url}/api/v1/login", json=LOGIN)
    for foreign in (
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Origin": f"{hub.url}.example"},
        {"Sec-Fetch-Site": "same-site"},
        {"Sec-Fetch-Site": "cross-site", "Origin": hub.url},
    ):
        assert await rename(foreign) == 403
        assert await rename(foreign | {"X-API-Key": KEY}) == 200
        for route in ("login", "logout"):
            assert (await hub.request("POST", f"/{route}", LOGIN, headers=foreign))[0] == 403
    for own in ({"Origin": hub.url}, {"Sec-Fetch-Site": "same-origin"}, {}):
        assert await rename(own) == 200


def link_in(printed):
    return re.search(r"http://\S+/login\?code=\S+", printed)[0]


async def test_a_new_hub_prints_a_link_that_works_once(start_hub, browser, capsys, caplog):
    hub = await start_hub(env={"HOMEAGENT_API_KEY": ""})
    link = link_in(capsys.readouterr().out)
    assert link.partition("=")[2] not in caplog.text
    assert not (await browser("HEAD", link)).cookies
    assert not (await browser("GET", link, headers={"Sec-Purpose": "prefetch"})).cookies

    opened = await browser("GET", link)
    assert (opened.status, opened.headers["Location"]) == (303, "/")
    assert (await (await browser("GET", f"{hub.url}/api/v1/me")).json())["role"] == "owner"
    assert (await browser("GET", link)).status == 303, "whoever is signed in just goes on"

    await browser("POST", f"{hub.url}/api/v1/logout")
    used = await browser("GET", link)
    assert (used.status, "homeagent link" in await used.text()) == (410, True)


async def test_a_link_lapses_after_an_hour(hub, browser):
    code = hub.sdk.services.get(AUTH).new_link()
    hub.clock.advance(3601)
    assert (await browser("GET", f"{hub.url}/login?code={code}")).status == 410


async def test_a_claimed_hub_prints_only_its_address(start_hub, capsys):
    hub = await start_hub()
    assert capsys.readouterr().out == f"HomeAgent Edge is running at {hub.url}\n"


async def test_the_demo_says_so_and_its_link_lasts(start_hub, browser, capsys):
    hub = await start_hub(demo=True)
    printed = capsys.readouterr().out
    assert "simulated home" in printed
    hub.clock.advance(2 * 3600)
    for _ in range(2):
        opened = await browser("GET", link_in(printed))
        assert "homeagent_session" in opened.cookies
