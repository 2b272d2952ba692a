"""Plugins put straight into a hub's data folder."""

import json
import textwrap

from tests.support import eventually

# Tools that run whatever code a test sends, inside a real child.
CONSOLE = {
    "main.py": """
        import homeagent_plugin

        def start(sdk):
            names = {"sdk": sdk, "seen": [], "Error": homeagent_plugin.Error}

            def run(args):
                exec(args["code"], names)
                return names.pop("out", None)

            sdk.register_tool(sdk.name + "_run", {}, run)
    """,
    "main.lua": """
        seen = {}
        return {start = function(sdk)
          sdk.register_tool(sdk.session().plugin .. "_run", {}, function(args)
            return assert(loadstring(args.code))()
          end)
        end}
    """,
}


def write_plugin(data_dir, name, files, **manifest):
    """The first of `files` is the entry."""
    folder = data_dir / "plugins" / name
    folder.mkdir(parents=True, exist_ok=True)
    manifest = {"name": name, "version": "1.0", "entry": next(iter(files)), **manifest}
    (folder / "plugin.json").write_text(json.dumps(manifest))
    for path, content in files.items():
        (file := folder / path).parent.mkdir(exist_ok=True)
        text = isinstance(content, str)
        file.write_bytes(textwrap.dedent(content).lstrip().encode() if text else content)
        file.chmod(0o755)
    return folder


class Installed:
    def __init__(self, hub, name):
        self.hub, self.name = hub, name

    async def attempt(self, code):
        return await self.hub.tool(f"{self.name}_run", code=textwrap.dedent(code))

    async def run(self, code):
        reply = await self.attempt(code)
        assert "error" not in reply, reply
        return reply["result"]

    async def state(self):
        plugins = (await self.hub.api("GET", "/v1/plugins"))["plugins"]
        return next(plugin for plugin in plugins if plugin["name"] == self.name)

    async def until(self, *, running):
        async def check():
            state = await self.state()
            return state["enabled"] is running and (running or state["reason"]) and state

        return await eventually(check)

    async def rights(self, **decision):
        path = f"/plugins/{self.name}/permissions"
        return await self.hub.api("POST" if decision else "GET", path, decision or None)

    async def log(self):
        lines = (await self.hub.api("GET", f"/plugins/{self.name}/log"))["lines"]
        return "\n".join(line["text"] for line in lines)

    async def logs(self, text):
        """Wait for it, since a line may follow the answer to the call that wrote it."""

        async def found():
            return text in (log := await self.log()) and log

        return await eventually(found)


async def install(hub, name, files, *, grant=(), **manifest):
    """`files` may be just an entry's name, for a console in that language."""
    files = {files: CONSOLE[files]} if isinstance(files, str) else files
    demo = (await hub.api("GET", "/status"))["demo"]
    write_plugin(hub.data_dir / "demo" if demo else hub.data_dir, name, files, **manifest)
    await hub.api("POST", "/plugins/reload")
    plugin = Installed(hub, name)
    if grant:
        await plugin.rights(grant=list(grant))
    return plugin
