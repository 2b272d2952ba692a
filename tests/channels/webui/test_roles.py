"""The page only hides what a role may not do. The server refuses it."""

import re

import pytest

from tests.support.openapi import OPERATIONS

ROLES = ["guest", "member", "owner"]
LEAST = {
    route: operation["x-least-role"]
    for route, operation in OPERATIONS.items()
    if "x-least-role" in operation
}


async def test_every_route_refuses_those_below_its_published_role(start_hub):
    hub = await start_hub()
    keys = {role: await hub.add_user(role, role) for role in ROLES[:-1]}
    answers = {}
    for (method, path), least in LEAST.items():
        for role in ROLES[: ROLES.index(least)]:
            address = "/../.." + re.sub(r"\{.*?\}", "x", path)
            answers[role, method, path] = (await hub.request(method, address, key=keys[role]))[0]
    assert len(answers) > 100
    assert {asked: status for asked, status in answers.items() if status != 403} == {}


@pytest.mark.parametrize(
    ("least", "routes"),
    [
        ("owner", "PUT /settings, GET /settings, POST /plugins, POST /users, GET /models/sources"),
        ("owner", "POST /drivers/gpio/devices, POST /mqtt/test, GET /plugins/{name}/log"),
        ("member", "POST /rules, POST /scenes, POST /scenes/draft, PATCH /devices/{id}"),
    ],
)
def test_what_the_screens_of_a_role_use_needs_that_role(least, routes):
    for route in routes.split(", "):
        method, path = route.split()
        assert LEAST[method, f"/api/v1{path}"] == least, route
