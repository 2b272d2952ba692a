import re

import pytest
from openapi_spec_validator import validate

from tests.support.homes import SMALL_HOME
from tests.support.hub import Client
from tests.support.openapi import DESCRIPTION, OPERATIONS, check_reply

# An endless stream, and what depends on the machine.
LEFT_OUT = re.compile(r"/chat/events|/appliance|/sticks|/ports|/header|/thermometers|/healthcheck")


async def test_the_published_description_is_valid(start_hub):
    hub = await start_hub()
    assert await hub.request("GET", "/../../openapi.json", key=None) == (200, DESCRIPTION)
    validate(DESCRIPTION)


async def test_a_route_asks_for_credentials_unless_it_is_described_as_open(start_hub):
    hub = await start_hub()
    for (method, path), operation in OPERATIONS.items():
        status, _ = await hub.request(method, f"/../..{path}", key=None)
        assert (status == 401) == ("security" not in operation), f"{method} {path}"


async def test_what_a_furnished_home_lists_is_as_described(start_hub, monkeypatch):
    monkeypatch.setattr(Client, "check_reply", check_reply)
    hub = await start_hub(devices=SMALL_HOME)
    for sentence in ("turn on the hall light", "set a timer for an hour", "we are out of eggs"):
        await hub.chat(sentence)
    for path, body in {
        "/rules": {"when": {"phrase": "tea time"}, "then": [{"message": "Tea"}]},
        "/scenes": {"name": "Evening", "devices": ["Hall Light"]},
        "/modes": {"name": "Guests"},
        "/people": {"name": "Sam"},
        "/alerts": {"text": "Dinner is ready"},
        "/knowledge": {"name": "boiler", "content": "It is in the loft."},
    }.items():
        await hub.api("POST", path, body)
    reads = [path for method, path in OPERATIONS if method == "GET" and "{" not in path]
    statuses = [
        (await hub.request("GET", f"/../..{path}"))[0]
        for path in reads
        if not LEFT_OUT.search(path)
    ]
    assert statuses.count(200) > 50


@pytest.mark.parametrize(
    ("status", "reply"),
    [(200, {}), (200, {"set": 1}), (200, {"set": True, "more": 1}), (201, {}), (400, {})],
)
def test_a_reply_that_is_unlike_its_description_is_noticed(status, reply):
    check_reply("GET", "/api/v1/pin", 200, "application/json", {"set": True})
    with pytest.raises(AssertionError, match="docgen/replies"):
        check_reply("GET", "/api/v1/pin", status, "application/json", reply)
