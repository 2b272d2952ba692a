"""Rules keep secrets: what a prompt finds out in one person's name, and a webhook's address."""

import pytest

ASK = {"prompt": "what are my reminders"}


@pytest.mark.parametrize(
    "then",
    [[ASK], [ASK | {"to": "Other"}], [ASK | {"urgency": "urgent"}], [{"wait_seconds": 1}, ASK]],
)
async def test_running_someone_elses_rule_tells_them_nothing_private(hub, then):
    key = await hub.add_user("Other", "member")
    await hub.chat("remind me to buy the quokka in 3 hours")
    rule = {"when": {"phrase": "briefing"}, "then": then}
    rule = await hub.api("POST", "/rules", rule, key=key)
    told = hub.record("agent_output")
    reply = await hub.chat("briefing")
    await hub.api("POST", f"/rules/{rule['id']}/run")
    await hub.wait(5, 1)
    assert ("quokka" in reply["response"]) == (then == [ASK])
    for path in ("/alerts", f"/rules/{rule['id']}", "/chat/history"):
        assert "quokka" not in str(await hub.request("GET", path, key=key))
    assert not [it for it in told if it.payload.get("follow_up") and "quokka" in str(it.payload)]


async def test_undo_does_not_bring_back_a_webhook_address_that_was_ended(hub):
    rule = await hub.rule({"webhook": True}, {"device": "Heater", "toggle": True}, name="Hook")
    await hub.ask("rule_change", rule="Hook", name="Other")
    await hub.api("POST", f"/rules/{rule['id']}/webhook")
    assert "back as it was" in await hub.ask("device_undo")
    assert (await hub.rules())[0]["webhook_path"] not in (None, rule["webhook_path"])
