"""Wrong values go to every route that takes a form, and no answer shows the hub's insides."""

import json
import re
import socket

import pytest

from homeagent_edge.contracts.sun import parse_place
from tests.support.openapi import OPERATIONS, body_of

RAW = re.compile(
    r"Expected `|`(int|str|float|bool|array|object|null)\b|\$\.\w|\$\[|enum value"  # msgspec's
    r"|\b(plugin\.\w+|core)\.(?!sample|x)[a-z_]+\b"  # a setting's key, unless it was sent
    r"|Traceback|\b[A-Z]\w+(Error|Exception)\b|<class|\bNoneType\b|\bNone\b| object at 0x"
    r"|\b(int|str|bool|dict|tuple|float)\b|\binf\b|Errno|ssl:|Connect call|gzip"
    r"|something went wrong"
)
WRONG = [None, True, -1, 1.5, 1e300, "", "x" * 5000, [7], {"a": 7}]
UNREADABLE = [True, 1.5, [7], {"a": 7}]
"""All that signing in gets, as each wrong password takes long on purpose."""
ADDRESSES = ("url", "host", "port", "endpoint", "command", "path", "names")
"""These get only what cannot be read, so that not even a default is called, fetched or run."""


@pytest.fixture
async def hub(start_hub):
    return await start_hub(demo=True)


@pytest.fixture
def closed():
    """A port of the test's own, on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def forms():
    for (method, path), operation in OPERATIONS.items():
        if schema := body_of(operation):
            for one in schema.get("anyOf", [schema]):
                yield method, path.removeprefix("/api/v1"), one


def plausible(schema, key, closed):
    """A value of the right type, so that a request gets as far as the field that is wrong."""
    schema = schema.get("anyOf", [schema])[0]
    if "enum" in schema:
        return schema["enum"][0]
    if schema.get("type") == "object":
        fields = schema.get("properties", {})
        wanted = [*schema.get("required", ()), *({"port"} & {*fields} if "host" in fields else ())]
        return {name: plausible(fields[name], name, closed) for name in wanted}
    if schema.get("type") == "array":
        return [plausible(schema.get("items", {}), key, closed)]
    own = {"url": f"http://127.0.0.1:{closed}/", "host": "127.0.0.1", "command": "/no/such"}
    number = closed if key == "port" else 5
    usual = {"integer": number, "number": number, "boolean": False}
    return usual.get(schema.get("type"), own.get(key, "sample"))


async def test_no_form_is_answered_with_raw_text(hub, closed):
    lamp = (await hub.path("Kitchen Light")).removeprefix("/devices/")
    user = (await hub.api("POST", "/users", {"name": "Visitor", "role": "guest"}))["id"]
    rule = (await hub.api("GET", "/rules"))["rules"][0]["id"]
    existing = {"devices": lamp, "users": user, "rules": rule, "areas": "Hall", "lists": "shopping"}
    raw, refused, tried = {}, set(), set()
    for method, path, schema in forms():
        address = re.sub(r"{\w+}", existing.get(path.split("/")[1], "sample"), path)
        usual = plausible(schema, "", closed)
        bodies = [[], 7, {"colour_of": 1}, b"{", b"\xff"]
        for key in schema.get("properties", {"on": 0, "brightness": 0, "color_temp": 0}):
            wrong = UNREADABLE if key in ADDRESSES or path == "/login" else WRONG
            if (field := (path.removesuffix("/{id}"), key)) not in tried:
                tried.add(field)
                bodies += [usual | {key: one} for one in wrong]
        for body in bodies:
            json_type = {"Content-Type": "application/json"}
            status, reply = await hub.request(method, address, body, headers=json_type)
            if status >= 400:
                refused.add((method, path))
                if RAW.search(text := json.dumps(reply, ensure_ascii=False)):
                    raw[text[:200]] = f"{method} {path} {str(body)[:100]}"
    assert not raw, "\n".join(f"{sent}\n    {text}" for text, sent in raw.items())
    assert refused == {(method, path) for method, path, _ in forms()}


async def test_a_setting_is_called_by_its_label(hub):
    described = (await hub.api("GET", "/settings"))["meta"]
    for key, about in described.items():
        for value in ({"a": 1}, [7], *([1e300, "many"] if about["type"] == "number" else [])):
            status, reply = await hub.request("PUT", "/settings", {"key": key, "value": value})
            if status != 200 or value != 1e300:
                assert f"“{about['label']}”" in reply["error"], key
                assert not RAW.search(reply["error"])


@pytest.mark.parametrize(
    ("path", "body", "said"),
    [
        ("/users", {}, "“name” is missing"),
        ("/users", {"name": "A", "role": "boss"}, "“role” must be one of: guest, member, owner"),
        ("/drivers/gpio/devices", {"name": "A", "type": "relay", "pin": 4.5}, "a whole number"),
        ("/rules", {"when": {"for_seconds": -1}}, "“for_seconds” of “when” must be at least 0"),
        ("/scenes", {"name": "A", "devices": ["B", 2]}, "item 2 of “devices” must be text"),
    ],
)
async def test_the_field_and_its_fault_are_named(hub, path, body, said):
    assert said in (await hub.request("POST", path, body))[1]["error"]


async def test_a_failed_connection_and_a_wrong_file_are_told_plainly(start_hub, closed):
    hub = await start_hub()
    _, reply = await hub.request("POST", "/plugins", {"url": f"http://127.0.0.1:{closed}/a.hmap"})
    assert "connection refused" in str(reply)
    assert not RAW.search(str(reply))
    status, reply = await hub.request("POST", "/backups/restore", b"a shopping list")
    assert (status, reply["error"]) == (400, "this is not a backup, or it is damaged")


@pytest.mark.parametrize(
    "key",
    [
        "core.model_provider",
        "core.image_provider",
        "plugin.memory.provider",
        "plugin.memory.context_engine",
        "plugin.voice.wake_word",
    ],
)
async def test_a_name_that_nothing_goes_by_is_refused(hub, key):
    assert (await hub.request("PUT", "/settings", {"key": key, "value": "banana"}))[0] == 400
    default = (await hub.api("GET", "/settings"))["meta"][key]["default"]
    await hub.api("PUT", "/settings", {"key": key, "value": default})


@pytest.mark.parametrize(
    "typed",
    ["47.6062° N, 122.3321° W", "47.6062n 122.3321w", "(47.6062, \u2212122.3321)"],
)
def test_a_location_is_read_as_maps_give_it(typed):
    assert parse_place(typed) == (47.6062, -122.3321)
    assert parse_place("33°52'12.0\"S 151°12'36.0\"E") == pytest.approx((-33.87, 151.21))
