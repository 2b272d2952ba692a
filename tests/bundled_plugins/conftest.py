"""Each bundled plugin, built by hmapdev with no network and installed into a hub."""

import functools
import importlib.metadata
import json
import shutil

import pytest
from aiohttp import web
from click.testing import CliRunner
from packaging.requirements import Requirement

from homeagent_edge.contracts.installed import GRANTABLE
from homeagent_edge.hmapdev.__main__ import main
from homeagent_edge.host.packages.package import this_python
from tests.support import ROOT, eventually, missing
from tests.support.installed import Installed
from tests.support.packages import HERE, FileServer, edit_project, zipped

SOURCES = ROOT / "image/plugins"


def repack(requirements, folder):
    """Wheels made of this environment's installed copies, with all that those require."""
    for wanted in map(Requirement, requirements):
        if wanted.marker and not wanted.marker.evaluate({"extra": ""}):
            continue
        try:
            found = importlib.metadata.distribution(wanted.name)
        except importlib.metadata.PackageNotFoundError:
            missing(wanted.name)
        wheel = folder / f"{found.name.replace('-', '_')}-{found.version}-py3-none-any.whl"
        if not wheel.exists():
            files = [it for it in found.files if it.suffix != ".pyc" and ".." not in it.parts]
            wheel.write_bytes(zipped([(str(it), it.read_binary()) for it in files], method=0))
            repack(found.requires or (), folder)


def build(name, scratch):
    (wheels := scratch / "wheels").mkdir(parents=True, exist_ok=True)
    leave_out = shutil.ignore_patterns("plg.lock", "dist")  # it pins the published wheels
    project = shutil.copytree(SOURCES / name, scratch / name, ignore=leave_out)
    edit_project(project, python=[this_python()])
    repack(json.loads((project / "plg.json").read_text()).get("dependencies", ()), wheels)
    arguments = ["build", str(project), "--target", f"linux/{HERE}", "--wheels", str(wheels)]
    done = CliRunner().invoke(main, arguments, env={"XDG_CACHE_HOME": str(scratch / "cache")})
    assert done.exit_code == 0 and len(done.output.splitlines()) == 1, done.output
    return next(project.glob("dist/*.hmap"))


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    return functools.cache(functools.partial(build, scratch=tmp_path_factory.mktemp("examples")))


class Example(Installed):
    async def set(self, **settings):
        """In order, so a test names its own server before anything that would start a request."""
        for key, value in settings.items():
            change = {"key": f"plugin.{self.name}.{key}", "value": value}
            await self.hub.api("PUT", "/settings", change)

    async def call(self, tool, /, **arguments):
        reply = await self.hub.tool(tool, **arguments)
        assert "result" in reply, reply
        return reply["result"]

    async def refusal(self, tool, /, **arguments):
        reply = await self.hub.tool(tool, **arguments)
        assert "error" in reply, reply
        return reply["error"]

    async def says(self, message, part=""):
        """Its reply, once that holds `part`."""

        async def check():
            reply = await self.hub.chat(message)
            return reply["route"] == "local" and part in reply["response"] and reply["response"]

        return await eventually(check)

    async def shows(self, part):
        async def check():
            widgets = (await self.hub.api("GET", "/plugins/ui"))["widgets"]
            lines = [line for it in widgets if it["plugin"] == self.name for line in it["content"]]
            return any(part in line for line in lines) and lines

        return await eventually(check)

    async def press(self, action):
        await self.hub.api("POST", f"/plugins/{self.name}/actions/{self.name}/{action}", {})


@pytest.fixture
async def example(built, start_hub):
    """Afterwards, checks that no plugin has reached for more than it declares."""
    examples = []

    async def install(name, hub=None):
        hub = hub or await start_hub()
        declared = json.loads((SOURCES / name / "plg.json").read_text())["permissions"]
        order = {"path": str(built(name)), "grant": [it for it in declared if it in GRANTABLE]}
        reply = await hub.api("POST", "/plugins", order)
        assert reply.get("running"), reply
        examples.append(Example(hub, name))
        return examples[-1]

    yield install
    for plugin in examples:
        assert (await plugin.rights())["requested"] == []
        assert "Traceback" not in await plugin.log()


class Service(FileServer):
    def reply(self, path, body, status=200, kind="application/json"):
        """Gives a list that fills with each request's query, headers and JSON body."""
        requests = []
        content = body if isinstance(body, bytes) else json.dumps(body).encode()

        async def answer(request):
            sent = await request.json() if request.can_read_body else None
            requests.append({"query": request.query, "headers": request.headers, "body": sent})
            return web.Response(body=content, status=status, headers={"Content-Type": kind})

        self.add(path, answer)
        return requests


@pytest.fixture
async def service():
    async with Service() as server:
        yield server
