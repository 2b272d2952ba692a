"""Two packages, installed as a user would. Each has a tool that ends it."""

from tests.support.installed import Installed
from tests.support.packages import package

PYTHON = """
import os
import signal

def start(sdk):
    def end(args):
        if args["how"] == "exit":
            os._exit(3)
        signal.raise_signal(getattr(signal, args["how"]))  # in this thread, which must not reply

    tools = {
        "put": lambda args: sdk.storage.set(args["name"], 1),
        "drop": lambda args: sdk.storage.delete(args["name"]),
        "keys": lambda args: sdk.storage.keys(),
        "dim": lambda args: sdk.devices.set("Garden Lamp", args),
        "end": end,
    }
    for name, tool in tools.items():
        sdk.register_tool("keeper_" + name, {"on_demand": True}, tool)
    sdk.register_stage("on_input", lambda context: None)
    sdk.events.subscribe("device_state", lambda event: None)
"""
LUA = """
return {start = function(sdk)
  sdk.register_tool("parrot_say", {on_demand = true}, function(args) return args.text end)
  sdk.register_tool("parrot_end", {on_demand = true}, function(args)
    if args.how == "spin" then while true do end end
    local hoard = {}
    while true do hoard[#hoard + 1] = string.rep("x", 1000000) .. #hoard end
  end)
end}
"""
ENDINGS = {"keeper": ["exit", "SIGSEGV", "SIGKILL"], "parrot": ["hoard", "spin"]}


async def install(hub, folder):
    for name, files in {"keeper": {"main.py": PYTHON}, "parrot": {"main.lua": LUA}}.items():
        (path := folder / f"{name}.hmap").write_bytes(package(name, files=files))
        await hub.api("POST", "/plugins", {"path": str(path)})
    await Installed(hub, "keeper").rights(grant=["devices.read", "devices.control"])
