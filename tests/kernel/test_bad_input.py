import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from homeagent_edge.sdk import InvalidError, parse_json
from tests.support.homes import SMALL_HOME

BODIES = [
    (b'{"message": ', 400, "line 1 column 13"),
    (b'{"message": "caf\xe9"}', 400, "not UTF-8 text (byte 0xe9"),
    (b'{"message": "\\ud800"}', 400, "not valid JSON"),
    (b"[" * 100_000, 400, "nested more than 32"),
    (b'{"message": "x", "extra": ' + b'{"a":' * 40 + b"1" + b"}" * 41, 400, "nested more than 32"),
    (b"[]", 400, "must be a set of fields"),
    (b"", 400, "“message” is missing"),
    (b'{"message": 5}', 400, "“message” must be text"),
    (b'{"message": "  "}', 400, "empty"),
    (json.dumps({"message": "x" * 8001}).encode(), 413, "at most 8000 characters"),
    (json.dumps({"message": "x", "conversation": "c" * 201}).encode(), 400, "conversation"),
    (json.dumps({"message": "x", "images": ["file:///etc/passwd"]}).encode(), 400, "image"),
]


async def test_a_bad_chat_request_is_told_why(start_hub):
    hub = await start_hub()
    for body, status, cause in BODIES:
        got, reply = await hub.request("POST", "/chat", body)
        assert (got, cause in reply["error"]) == (status, True), (body[:40], reply)


async def test_no_route_breaks_on_a_wrong_body(start_hub):
    hub = await start_hub(devices=SMALL_HOME)
    device = await hub.path("Kitchen Light")
    before = await hub.devices()
    routes = [
        ("PATCH", device),
        ("POST", f"{device}/set"),
        ("PUT", "/areas/Hall"),
        ("POST", "/approvals/1"),
        ("POST", "/tools/device_set"),
        ("POST", "/users"),
        ("PUT", "/settings"),
        ("PUT", "/pin"),
        ("PUT", "/v1/plugins/profile"),
    ]
    for method, path in routes:
        for body in (b"{", b"null", b"\xff\x00", b'{"name": 1e999}', b'{"zzz": []}', b"[" * 9999):
            status, reply = await hub.request(method, path, body)
            assert (status, bool(reply["error"])) == (400, True), (path, body[:20], reply)
    assert (await hub.devices(), hub.driver.sent) == (before, [])


async def test_unknown_routes_methods_and_queries(start_hub):
    hub = await start_hub()
    assert (await hub.request("GET", "/nothing"))[0] == 404
    assert await hub.request("DELETE", "/chat") == (
        405,
        {"error": "/api/v1/chat takes POST, not DELETE"},
    )
    status, reply = await hub.request("GET", "/audit?limit=lots")
    assert (status, "limit" in reply["error"]) == (400, True)


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-99, 99) | st.text('[]{}"\\é鍵 '),
    lambda inner: (
        st.lists(inner, max_size=4) | st.dictionaries(st.text('[{"\\'), inner, max_size=4)
    ),
)


@given(VALUES, st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_ordinary_json_is_read_however_it_was_saved(value, encoding):
    value = [value, "[" * 50]
    text = json.dumps(value, ensure_ascii=False, indent=1).replace("\n", "\r\n")
    assert parse_json(text.encode(encoding), list) == value


def test_the_depth_limit_is_exact():
    assert parse_json("[" * 32 + "]" * 32, list)
    with pytest.raises(InvalidError, match="nested"):
        parse_json("[" * 33 + "]" * 33, list)
