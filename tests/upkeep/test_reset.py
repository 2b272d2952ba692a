"""An owner who has lost their password, and holds the card."""

import json

CODE = {"HOMEAGENT_RESET_CODE": "Blue Otter 42"}


async def reset(hub, code="blue-otter-42", password="a new password", **headers):
    body = {"code": code, "password": password}
    return await hub.request("POST", "/setup/reset", body, key=None, headers=headers)


async def test_the_code_sets_a_new_password_once(start_hub):
    hub = await start_hub(env=CODE)

    async def sign_in(password):
        login = {"username": "Head", "password": password}
        return (await hub.request("POST", "/login", login, key=None))[0]

    await hub.api("PATCH", "/me", {"name": "Head", "password": "the lost one"})
    assert await sign_in("the lost one") == 200
    assert (await reset(hub, Origin="http://elsewhere.invalid"))[0] == 403
    assert (await reset(hub, "a guess"))[0] == 403
    assert (await reset(hub, password="short"))[0] == 400
    assert await reset(hub) == (200, {"name": "Head"})
    assert await hub.api("GET", "/keys") == {"keys": []}
    assert "with the reset code" in json.dumps(await hub.api("GET", "/audit"))

    assert (await reset(hub, password="yet another"))[0] == 403
    await hub.restart()
    assert "has been used" in (await reset(hub, password="yet another"))[1]["error"]
    assert (await sign_in("the lost one"), await sign_in("a new password")) == (401, 200)


async def test_it_cannot_be_guessed_or_kept(start_hub):
    hub = await start_hub(env=CODE)
    assert [(await reset(hub, "a guess"))[0] for _ in range(6)] == [403] * 5 + [429]
    assert (await reset(hub))[0] == 429
    hub.clock.advance(3601)
    assert "in the last hour" in (await reset(hub))[1]["error"]
    for code in ("", "--------", "1234567"):
        hub.env["HOMEAGENT_RESET_CODE"] = code
        await hub.restart()
        assert "no reset code" in (await reset(hub, code))[1]["error"]
