import json
import re
import socket

import pytest

from tests.support import notices

PROFILE = "/v1/plugins/profile"


@pytest.fixture
def file(tmp_path):
    (tmp_path / "data").mkdir()
    return tmp_path / "data/plugins.json"


async def enabled(hub):
    return {p["name"] for p in (await hub.api("GET", "/v1/plugins"))["plugins"] if p["enabled"]}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
async def test_a_disabled_plugin_touches_no_network(start_hub, file, encoding):
    file.write_bytes('{\r\n "disabled": ["mqtt"]\r\n}\r\n'.encode(encoding))
    with socket.create_server(("127.0.0.1", 0)) as broker:
        url = f"mqtt://127.0.0.1:{broker.getsockname()[1]}"
        hub = await start_hub(env={"HOMEAGENT_MQTT_URL": url})
        running = await enabled(hub)
        await hub.stop()
        broker.setblocking(False)
        with pytest.raises(BlockingIOError):
            broker.accept()
    assert "home" in running
    assert not running & {"mqtt", "zigbee2mqtt"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{\n "disabled": ["mqtt",]\n}', "line 2 column"),
        (b'{"disabled": "mqtt"}', "“disabled” must be a list"),
        (b'{"disable": ["mqtt"]}', "“disable” is not a known field"),
        (b'{\n"disabled": ["caf\xe9"]}', "byte 0xe9 on line 2"),
        (b"", "it is empty"),
    ],
)
async def test_a_malformed_profile_gives_safe_mode_and_says_where(start_hub, file, content, cause):
    file.write_bytes(content)
    hub = await start_hub()
    assert re.search(f"safe mode.*plugins.json .*{cause}", await notices(hub))
    assert (await hub.chat("hello"))["response"]
    assert file.read_bytes() == content


async def test_unknown_names_and_kernel_parts_are_warned_of(start_hub, file):
    file.write_text('{"disabled": ["audit", "mqqt"]}')
    warnings = (await (await start_hub()).api("GET", "/v1/plugins"))["warnings"]
    assert "audit is part of the kernel" in warnings[0]
    assert "mqqt" in warnings[1]


async def test_a_replaced_profile_applies_after_a_restart(start_hub, file):
    hub = await start_hub()
    assert await hub.api("GET", PROFILE) == {"disabled": [], "entries": {}}
    assert not (await hub.api("PUT", PROFILE, {}))["restartRequired"]
    assert (await hub.api("PUT", PROFILE, {"disabled": ["models"]}))["restartRequired"]
    assert (await hub.request("PUT", PROFILE, {"disabled": 1}))[0] == 400
    assert "models" in await enabled(hub)
    await hub.restart()
    assert "models" not in await enabled(hub)
    await hub.api("POST", "/plugins/models/enable")
    assert "models" in await enabled(hub)
    assert json.loads(file.read_text())["disabled"] == []


async def test_secrets_in_the_profile_are_masked_and_survive_a_round_trip(start_hub, file):
    entries = {"models": {"config": {"key": "sk-in-profile"}}, "gone": {"config": {"token": "t0k"}}}
    file.write_text(json.dumps({"disabled": [], "entries": entries}))
    hub = await start_hub()
    shown = await hub.api("GET", PROFILE)
    reply = await hub.api("PUT", PROFILE, shown)
    assert "sk-in-profile" not in str([shown, reply])
    assert "t0k" not in str([shown, reply])
    assert json.loads(file.read_text())["entries"] == entries


async def test_a_demo_leaves_the_real_hubs_profile_alone(start_hub, tmp_path):
    (file := tmp_path / "data/plugins.json").parent.mkdir(exist_ok=True)
    file.write_text(text := '{"disabled": ["healthcheck"]}')
    demo = await start_hub(demo=True)
    assert await demo.api("POST", "/plugins/healthcheck/enable") == {"status": "enabled"}
    assert (await demo.request("PUT", "/v1/plugins/profile", {}))[0] == 409
    assert file.read_text() == text
