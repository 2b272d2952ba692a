"""A heading is no answer, but tells what the line under it is about."""

import pytest


@pytest.mark.parametrize("heading", ["Boiler pressure\n", "## Boiler pressure\n\n"])
async def test_the_line_under_a_heading_answers(start_hub, heading):
    hub = await start_hub()
    content = f"Bleeding\nOpen the valve slowly.\n{heading}Keep it between 1 and 1.5 bar."
    await hub.api("POST", "/documents", {"documents": [{"id": "Manual", "content": content}]})
    reply = await hub.chat("what should the boiler pressure be?")
    assert reply["response"] == "From Manual: “Boiler pressure: Keep it between 1 and 1.5 bar.”"
