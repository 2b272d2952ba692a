"""A sentence through a real model to a device. It runs only if REAL_LLM_URL is set.

`prepare_smollm2.py FOLDER` makes a model for it. Serve that with one of:

    ollama create smollm2 -f FOLDER/Modelfile     and set REAL_LLM_MODEL=smollm2
    llama-server -m FOLDER/smollm2.gguf --jinja -c 4096 --chat-template-file FOLDER/template.jinja

It passes with conda-forge's Ollama 0.24.0 and llama.cpp 9222, each in its own environment:
installed together, Ollama crashes. It proves the protocol, and not that so small a model can run
a home.
"""

import json
import os
from datetime import datetime

import pytest

from homeagent_edge.sdk import Kind
from homeagent_edge.sdk.testing import FakeClock, fake_device
from tests.agent.models.asking import usage

URL = os.environ.get("REAL_LLM_URL")

pytestmark = [
    pytest.mark.skipif(not URL, reason="REAL_LLM_URL names no running model server"),
    pytest.mark.timeout(1800),
]


async def test_a_real_models_tool_call_switches_a_device(start_hub):
    env = {"HOMEAGENT_LLM_URL": URL, "HOMEAGENT_LLM_MODEL": os.environ.get("REAL_LLM_MODEL", "")}
    light = fake_device("Kitchen Light", Kind.LIGHT, "Kitchen")
    # The time is in the prompt, and a tiny model's answer can turn on any token.
    clock = FakeClock(datetime(2030, 1, 7, 9, 30).astimezone().timestamp())
    hub = await start_hub(env=env, devices=[light], clock=clock)
    await hub.api("POST", "/plugins/language/disable")  # or the hub would need no model for this
    settings = {"stall_seconds": 900, "total_seconds": 900, "reply_tokens": 512, "temperature": 0}
    for key, value in settings.items():
        await hub.api("PUT", "/settings", {"key": f"plugin.models.{key}", "value": value})

    reply = await hub.chat("Turn on the kitchen light.")

    turn = await hub.api("GET", f"/turns/{reply['turn']}")
    assert (reply["route"], turn.get("errors", [])) == ("model", []), reply
    assert hub.driver.sent[0] == ("kitchen-light", {"on": True}), reply
    assert reply["actions"][0]["status"] == "confirmed"
    # The server took its own call back, with the result, and answered again.
    *_, called, result = json.loads(turn["requests"][1]["body"])["messages"]
    assert called["tool_calls"][0]["function"]["name"] == "device_set"
    assert result["tool_call_id"] == called["tool_calls"][0]["id"]
    tally = (await usage(hub))["days"][0]["sources"]["environment"]
    assert (tally["requests"], tally["estimated"]) == (len(turn["requests"]), 0)
