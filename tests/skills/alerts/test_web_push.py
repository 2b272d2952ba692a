"""Web Push, against a push service that follows RFC 8030, 8291 and 8292."""

import pytest

from tests.support import eventually
from tests.support.push_service import PushService, decrypt, from_base64

BODY = (
    "DGv6ra1nlYgDCS1FRnbzlwAAEABBBP4z9KsN6nGRTbVYI_c7VJSPQTBtkgcy27mlmlMoZIIgDll6e3vCYLocInmYWAmS"
    "6TlzAC8wEqKK6PBru3jl7A_yl95bQpu6cVPTpK4Mqgkf1CXztLVBSt2Ks3oZwbuwXPXLWyouBWLVWGNWQexSgSxsj_Qu"
    "lcy4a-fN"
)


def test_the_stand_in_reads_the_example_of_rfc_8291():
    assert decrypt(from_base64(BODY)) == b"When I grow up, I want to be a watermelon"


@pytest.fixture
async def push(hub):
    await hub.offer("")
    async with PushService(hub.clock) as service:
        service.key = (await hub.api("GET", "/alerts/push"))["key"]
        yield service


async def test_a_browser_gets_what_only_it_can_read(hub, push):
    for _ in range(2):
        await hub.api("POST", "/alerts/push", push.subscription | {"label": "iPhone"})
    await hub.restart()
    assert await hub.alert("Tür <b>offen</b>", to="me", private=True) == "It goes to iPhone."
    for long in ("€" * 8000, "\x01" * 8000, "x" * 3990):
        await hub.alert(long, urgent=True)
    await eventually(lambda: len(push.messages) == 4)
    first, *cut = push.messages
    assert (first["text"], first["headers"]["Urgency"]) == ("Tür <b>offen</b>", "normal")
    assert [(it["text"][-1], it["size"] > 4070, it["headers"]["Urgency"]) for it in cut] == [
        ("…", True, "high")
    ] * 3


async def test_a_busy_service_is_tried_again_and_an_ended_subscription_dropped(hub, push):
    await hub.api("POST", "/alerts/push", push.subscription)
    push.refusal = 429
    await hub.alert("Hello")

    async def shown(words):
        return words in await hub.notices()

    await eventually(lambda: shown("Its push service answered 429."))
    push.refusal = 410
    hub.clock.advance(5)
    await eventually(lambda: shown("has ended the subscription"))
    await hub.settle()
    assert (await hub.api("GET", "/alerts/setup"))["destinations"] == []


async def test_only_a_browsers_subscription_is_taken_and_only_an_owners_stays_at_home(hub, push):
    good = push.subscription
    for wrong in (
        {"endpoint": "ftp://127.0.0.1/x"},
        {"endpoint": "https://["},
        {"keys": good["keys"] | {"auth": "c2hvcnQ"}},
        {"keys": good["keys"] | {"p256dh": "né"}},
        {"keys": good["keys"] | {"p256dh": good["keys"]["p256dh"][:-4] + "AAAA"}},
    ):
        assert (await hub.request("POST", "/alerts/push", good | wrong))[0] == 400, wrong
    _, sam = await hub.person("Sam", phone=False)
    assert (await hub.request("POST", "/alerts/push", good, key=sam))[0] == 400
    secure = good | {"endpoint": good["endpoint"].replace("http", "https")}
    await hub.api("POST", "/alerts/push", secure, key=sam)
    await hub.alert("Hello")

    async def refused():
        return "not a public address" in await hub.notices()

    await eventually(refused)
