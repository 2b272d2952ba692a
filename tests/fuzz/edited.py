"""Every file that a person may edit or import: a sample, and how the product is made to read it.

Each reader gives what was read, which holds `WORD`, or raises `HubError`.
"""

import itertools
import json
from functools import partial

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from homeagent_edge.hmapdev.project import read_project
from homeagent_edge.host.profile import read_profile
from homeagent_edge.sdk import HubError
from homeagent_edge.support import signing_keys
from tests.support.installed import Installed, write_plugin

WORD = "Küche"
_NUMBERS = itertools.count()


def _json(**value):
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"


def _saved(hub, name, data):
    (folder := hub.data_dir.parent / f"edited{next(_NUMBERS)}").mkdir()
    (folder / name).write_bytes(data)
    return folder


async def _ask(hub, *request):
    status, reply = await hub.request(*request)
    if status >= 300:
        raise HubError(reply["error"])
    return reply


async def profile(hub, data):
    return read_profile(_saved(hub, "plugins.json", data))


async def project(hub, data):
    return read_project(_saved(hub, "plg.json", data)).manifest


async def requirements(hub, data):
    folder = _saved(hub, "requirements.txt", data)
    (folder / "plg.json").write_text(MANIFEST)
    return read_project(folder).dependencies()


LUA = """return {start = function(sdk)
  sdk.register_tool("word", {}, function() return "Küche" .. require("more") end)
end}
"""
PYTHON = """import more

def start(sdk):
    sdk.register_tool("word", {}, lambda args: "Küche" + more.WORD)
"""
SOURCES = {
    "lua": {"main.lua": LUA, "more.lua": "local word = [[\nKüche]]\nreturn word\n"},
    "py": {"main.py": PYTHON, "more.py": 'import os\nWORD = "Küche"\n'},
}
MANIFEST = _json(name="sample", version="1.0", entry="main.lua", description=WORD)


async def installed(name, hub, data):
    """A file of a plugin that was put in its folder by hand."""
    sources = SOURCES["py" if name.endswith(".py") else "lua"]
    await hub.request("DELETE", "/plugins/sample")
    write_plugin(hub.data_dir, "sample", sources | {name: data})
    await hub.api("POST", "/plugins/reload")
    state = await Installed(hub, "sample").state()
    if not state["enabled"]:
        raise HubError(state["reason"])
    return await _ask(hub, "POST", "/tools/word", {"arguments": {}}), (
        await hub.api("GET", "/plugins/sample")
    )["description"]


EXPORT = """{"type": "homeagent-memory", "format": 1}
{"type": "note", "private": false, "attachments": [], "time": 1, "name": "a", "content": "Küche"}
"""


async def _note(hub, path, data):
    await hub.request("DELETE", "/knowledge?name=a")
    await _ask(hub, "POST", path, data)
    return (await _ask(hub, "GET", "/knowledge?name=a"))["content"]


async def export(hub, data):
    return await _note(hub, "/memory/import", data)


async def document(hub, data):
    return await _note(hub, "/knowledge/upload?name=a", data)


RULE = _json(name=WORD, when={"at": "07:00"}, then=[{"message": "Up"}])


async def rule(hub, data):
    made = await _ask(hub, "POST", "/rules", data)
    await hub.api("DELETE", f"/rules/{made['id']}")
    return made["name"], made["when"], made["then"]


KEY = Ed25519PrivateKey.from_private_bytes(bytes(32)).private_bytes(
    serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
)


async def signing_key(hub, data):
    return WORD, signing_keys.load(_saved(hub, "key.pem", data) / "key.pem").private_bytes_raw()


FILES = {
    "plugins.json": (_json(disabled=["voice"], entries={"a": {"config": {"b": WORD}}}), profile),
    "plg.json": (MANIFEST, project),
    "requirements.txt": (f"a==1  # why\n{WORD}>=2\n", requirements),
    "plugin.json": (MANIFEST, partial(installed, "plugin.json")),
    "skill.json": (_json(room=WORD), partial(installed, "skill.json")),
    **{
        name: (text, partial(installed, name))
        for sources in SOURCES.values()
        for name, text in sources.items()
    },
    "export.jsonl": (EXPORT, export),
    "manual.md": (f"# Boiler\n\nIt hangs in the {WORD}.\n", document),
    "rule.json": (RULE, rule),
    "key.pem": (f"# {WORD}\n{KEY.decode()}", signing_key),
}
