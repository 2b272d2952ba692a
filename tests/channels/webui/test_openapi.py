from openapi_spec_validator import validate

from tests.support.openapi import DESCRIPTION, OPERATIONS


async def test_the_published_description_is_valid(start_hub):
    hub = await start_hub()
    assert await hub.request("GET", "/../../openapi.json", key=None) == (200, DESCRIPTION)
    validate(DESCRIPTION)


async def test_a_route_asks_for_credentials_unless_it_is_described_as_open(start_hub):
    hub = await start_hub()
    for (method, path), operation in OPERATIONS.items():
        status, _ = await hub.request(method, f"/../..{path}", key=None)
        assert (status == 401) == ("security" not in operation), f"{method} {path}"
