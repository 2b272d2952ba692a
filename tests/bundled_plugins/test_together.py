import json
import re
import shutil

from homeagent_edge.contracts.installed import GRANTABLE
from tests.agent.test_prompt import tokens
from tests.bundled_plugins.conftest import Example
from tests.docs import pages
from tests.support import ROOT, eventually
from tests.support.homes import SMALL_HOME
from tests.support.installed import Installed
from tests.support.model_server import ModelServer, call

PROJECTS = {
    file.parent.name: json.loads(file.read_text()) for file in ROOT.glob("image/plugins/*/plg.json")
}


async def test_all_come_with_an_image_and_leave_the_home_working(built, start_hub, tmp_path):
    (folder := tmp_path / "bundled").mkdir()
    for name in PROJECTS:
        shutil.copy(built(name), folder)
    async with ModelServer() as model:
        env = model.env | {"HOMEAGENT_BUNDLED_PLUGINS": str(folder)}
        hub = await start_hub(env=env, devices=SMALL_HOME)

        async def all_off():
            return len((await hub.api("GET", "/settings"))["disabled_plugins"]) == len(PROJECTS)

        async def all_there():
            return len(await hub.api("GET", "/plugins")) == len(PROJECTS)

        await eventually(all_there, 90)
        await eventually(all_off)
        for name, project in PROJECTS.items():
            plugin = Installed(hub, name)
            await plugin.rights(grant=[it for it in project["permissions"] if it in GRANTABLE])
            await hub.api("POST", f"/plugins/{name}/enable", {})
            await plugin.until(running=True)
        model.script(call("device_set", device="Hall Light", on=True), "Done.")
        await hub.chat("I cannot find my shoes in this gloom")
        assert hub.driver.sent == [("hall-light", {"on": True})]
        assert max(map(tokens, model.requests)) < 2000

        guest = await hub.add_user("Visitor", "guest")
        listing = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
        offered = (await hub.api("POST", "/mcp", listing, key=guest))["result"]["tools"]
        names = {tool["name"] for tool in offered}
        theirs = {name for name in names if name.partition("_")[0] in PROJECTS}
        assert theirs == {"weather_forecast", "rss_latest", "tour_visit"}
        assert "output_send__phone" not in names
        await hub.tool("memos_add", text="the key is under the mat")
        await Example(hub, "calendar").shows("")
        widgets = (await hub.api("GET", "/plugins/ui", key=guest))["widgets"]
        assert not {"memos", "calendar"} & {widget["plugin"] for widget in widgets}
        for question in ("read my memos", "what is on my calendar"):
            assert "not for guests" in (await hub.chat(question, key=guest))["response"]

        manual = " ".join(pages.prose("using-plugins.md").split())
        listed = re.findall(r'(?:With no model:|Say) ((?:"[^"]+"[^".]*)+)', manual)
        assert len(listed) == 5
        for sentence in re.findall(r'"(.+?)"', " ".join(listed)):
            await Example(hub, "any").says(sentence)


def test_the_manual_names_every_setting_and_the_locks_are_current():
    manual = pages.text("using-plugins.md")
    for name, project in PROJECTS.items():
        section = manual.split(f"## {name}\n")[1].split("\n#")[0]
        fields = project.get("contributes", {}).get("configuration", {}).get("properties", {})
        assert [key for key in fields if f"`{key}`" not in section] == []
        if "dependencies" in project:
            lock = json.loads((ROOT / "image/plugins" / name / "plg.lock").read_text())
            assert (lock["dependencies"], len(lock["wheels"])) == (project["dependencies"], 4)
