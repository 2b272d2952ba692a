"""Packages made without hmapdev, a server to fetch them from, and the plugin port."""

import contextlib
import hashlib
import io
import json
import zipfile

import aiohttp
from aiohttp import web

from homeagent_edge.host.packages.package import this_architecture

HERE = this_architecture()
ELSEWHERE = "arm64" if HERE == "amd64" else "amd64"

PYTHON = """
def start(sdk):
    sdk.register_tool("{name}_version", {{}}, lambda args: "{version}")
"""


def elf(architecture):
    """The start of an executable, which is all that the installer looks at."""
    machine = {"amd64": 62, "arm64": 183}[architecture]
    return b"\x7fELF\x02\x01\x01".ljust(18, b"\0") + machine.to_bytes(2, "little")


def zipped(members, method=zipfile.ZIP_DEFLATED):
    """`members` holds pairs of a name or `ZipInfo`, and its content."""
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as archive:
        for member, content in members:
            archive.writestr(member, content)
    return buffer.getvalue()


def package(name="sample", version="1.0", *, files=None, extra=(), **manifest):
    """By default a Python plugin whose one tool gives its version."""
    files = files or {"main.py": PYTHON.format(name=name, version=version)}
    manifest = {"name": name, "version": version, "entry": next(iter(files)), **manifest}
    return zipped([("plugin.json", json.dumps(manifest)), *files.items(), *extra])


def sha256(content):
    return hashlib.sha256(content).hexdigest()


class FileServer:
    """`files` maps a path to bytes, or to a handler."""

    def __init__(self, port=0):
        self.files, self.asked, self._port = {}, [], port

    async def __aenter__(self):
        self._runner = web.ServerRunner(web.Server(self._answer), shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self._port).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *error):
        await self._runner.cleanup()

    def add(self, path, content):
        self.files[path] = content
        return self.url + path

    def redirect(self, path, target):
        async def answer(request):
            return web.Response(status=302, headers={"Location": target})

        return self.add(path, answer)

    async def _answer(self, request):
        self.asked.append(request.path)
        content = self.files.get(request.path)
        if callable(content):
            return await content(request)
        return web.Response(status=404) if content is None else web.Response(body=content)


async def on_port(hub, method, path="/plugins", body=None, headers=None):
    payload = {"data" if isinstance(body, bytes) else "json": body}
    url = f"http://127.0.0.1:{hub.plugin_port}{path}"
    async with aiohttp.request(method, url, headers=headers, **payload) as response:
        text = await response.text()
        with contextlib.suppress(ValueError):
            return response.status, json.loads(text)
        return response.status, text


async def offer(hub, content, **fields):
    """Install by path through the web API; gives the status and the reply."""
    (path := hub.data_dir.parent / "offered.hmap").write_bytes(content)
    return await hub.request("POST", "/plugins", {"path": str(path), **fields})


async def version(hub, name="sample"):
    return (await hub.tool(f"{name}_version")).get("result")


async def configure(hub, **settings):
    for key, value in settings.items():
        await hub.api("PUT", "/settings", {"key": f"plugin.pluginmgr.{key}", "value": value})


def leftovers(hub):
    folder = hub.data_dir / "plugins"
    return [*folder.glob(".work/*"), *folder.glob(".incoming/*")]


def edit_project(folder, **keys):
    file = folder / "plg.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | keys))


def members(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}
