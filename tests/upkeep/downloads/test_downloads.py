import asyncio
import hashlib
import os
import sys

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from aiohttp.test_utils import TestServer as Server

from homeagent_edge.sdk import BusyError, NotFoundError, UnavailableError
from homeagent_edge.sdk.testing import FakeClock
from homeagent_edge.support.model_files import ModelFiles, RemoteFile, declared
from homeagent_edge.upkeep.downloads import plugin
from homeagent_edge.upkeep.downloads.fetch import pull
from tests.support import eventually
from tests.support.weights import model_folder

DATA = bytes(range(256)) * 400
FILE = RemoteFile("sub/m.bin", hashlib.sha256(DATA).hexdigest(), len(DATA))


def weights(**more):
    return ModelFiles("m", "A model", "owner/m", "abc", (FILE,), **more)


class Mirror:
    def __init__(self):
        self.files, self.ranges = {"sub/m.bin": DATA}, []
        self.cut_after = self.ignores_ranges = None

    async def serve(self, request):
        if (data := self.files.get(request.match_info["path"])) is None:
            raise web.HTTPNotFound
        start = 0 if self.ignores_ranges else request.http_range.start or 0
        self.ranges.append(start)
        response = web.StreamResponse(status=206 if start else 200)
        response.content_length = len(data) - start
        await response.prepare(request)
        await response.write(data[start:][: self.cut_after])
        response.force_close()
        return response


@pytest.fixture
async def mirror():
    mirror, app = Mirror(), web.Application()
    app.router.add_get("/{owner}/{name}/resolve/{revision}/{path:.+}", mirror.serve)
    async with Server(app) as server:
        mirror.url = str(server.make_url("/"))
        yield mirror


async def fetch(mirror, folder, wanted=None, progress=lambda size: None):
    await pull(wanted := wanted or weights(), folder, mirror.url, progress)
    return wanted.folder(folder)


@pytest.mark.parametrize("ignores_ranges", [False, True])
async def test_a_broken_pull_shows_nothing_and_goes_on(mirror, tmp_path, ignores_ranges):
    mirror.cut_after = 10_000
    with pytest.raises(UnavailableError, match="broke off"):
        await fetch(mirror, tmp_path)
    assert not weights().ready(tmp_path)
    mirror.cut_after, mirror.ignores_ranges, seen = None, ignores_ranges, []
    folder = await fetch(mirror, tmp_path, progress=seen.append)
    assert (folder / "m.bin").read_bytes() == DATA
    assert (mirror.ranges[-1], seen[-1]) == (0 if ignores_ranges else 30_000, len(DATA))


async def test_a_wrong_or_missing_file_is_refused(mirror, tmp_path):
    for data, cause in ((DATA[::-1], "SHA-256"), (DATA * 2, "larger")):
        mirror.files["sub/m.bin"] = data
        with pytest.raises(UnavailableError, match=cause):
            await fetch(mirror, tmp_path)
    mirror.files.clear()
    with pytest.raises(NotFoundError, match=r"sub/m\.bin"):
        await fetch(mirror, tmp_path)
    assert not weights().ready(tmp_path)


async def test_two_pulls_do_not_write_the_same_files(mirror, tmp_path):
    pulls = [fetch(mirror, tmp_path) for _ in range(2)]
    folder, refusal = await asyncio.gather(*pulls, return_exceptions=True)
    assert ((folder / "m.bin").read_bytes(), type(refusal)) == (DATA, BusyError)


async def test_only_what_a_conversion_writes_is_kept(mirror, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "converters.py").write_text(
        "def bad(source: str, folder: str): raise OSError('no room')\n"
        "def good(source: str, folder: str):\n"
        "    import shutil; shutil.copy(source + '/m.bin', folder + '/m.onnx')"
    )
    with pytest.raises(UnavailableError, match=r"could not convert m: .*no room"):
        await fetch(mirror, tmp_path, weights(convert="converters:bad"))
    folder = await fetch(mirror, tmp_path, weights(convert="converters:good"))
    assert ([file.name for file in folder.iterdir()], mirror.ranges) == (["m.onnx"], [0])


def test_every_declared_file_is_pinned():
    files = [file for each in declared() for file in each.files]
    assert files and all(len(file.sha256) == 64 and file.size for file in files)


async def test_the_command_pulls_from_a_mirror(mirror, tmp_path):
    async def run(*arguments):
        env = os.environ | {"HF_ENDPOINT": mirror.url, "HOMEAGENT_MODEL_DIR": str(tmp_path)}
        command = [sys.executable, "-m", "homeagent_edge", "models", *arguments]
        child = await asyncio.create_subprocess_exec(*command, env=env, stdout=-1, stderr=-2)
        return (await child.communicate())[0].decode(), child.returncode

    mirror.files = {"onnx/model.onnx": b"model", "tokenizer.json": b"{}"}
    said, status = await run("pull", "embeddings", "someone/other", "--data-dir", "unused")
    assert status == 1
    assert "has no onnx/model_quantized.onnx" in said
    assert "someone/other is ready" in said
    assert "not fetched" in (await run("list"))[0]


async def test_an_owner_pulls_from_the_page_and_memory_starts_to_use_it(mirror, start_hub):
    real = model_folder("embeddings")
    hub = await start_hub(env={"HF_ENDPOINT": mirror.url})

    async def pulled(state):
        assert (await hub.request("POST", "/downloads", {"names": ["embeddings"]}))[0] == 202

        async def reached():
            entries = (await hub.api("GET", "/downloads"))["downloads"]
            return next((e for e in entries if (e["name"], e["state"]) == ("embeddings", state)), 0)

        return await eventually(reached)

    assert "has no" in (await pulled("failed"))["error"]
    assert not (await hub.api("GET", "/status"))["memory"]["vectors"]
    for path in ("onnx/model_quantized.onnx", "tokenizer.json"):
        mirror.files[path] = (real / path.removeprefix("onnx/")).read_bytes()
    entry = await pulled("ready")
    assert entry["fetched"] == entry["size"] == 23_684_031
    assert (await hub.api("GET", "/status"))["memory"]["vectors"]
    assert (await hub.request("POST", "/downloads", {"names": ["../x"]}))[0] == 404
    member = await hub.add_user("Tom", "member")
    assert (await hub.request("POST", "/downloads", {}, key=member))[0] == 403


async def test_a_signed_link_is_followed_as_it_was_given(tmp_path):
    signed = "/cdn?name=UTF-8%27%27m%2Fm&key=a%7Eb"

    async def serve(request):
        if request.path != "/cdn":
            return web.Response(status=302, headers={"Location": signed})
        return web.Response(body=DATA, status=200 if request.raw_path == signed else 403)

    (site := web.Application()).router.add_get("/{any:.*}", serve)
    async with TestServer(site) as server:
        await pull(weights(), tmp_path, str(server.make_url("")), print)
    assert weights().ready(tmp_path)


async def test_a_model_of_an_earlier_layout_is_fetched_again_until_it_arrives(
    mirror, start_hub, monkeypatch
):
    monkeypatch.setattr(plugin, "declared", lambda: (weights(layout=1),))
    hub = await start_hub(env={"HF_ENDPOINT": mirror.url}, clock=FakeClock())
    models = hub.data_dir / "models"
    assert mirror.ranges == []  # nobody has asked for it
    weights().folder(models).mkdir(parents=True)
    mirror.files.clear()
    await hub.restart()

    async def is_told():
        return "must fetch m again" in str((await hub.api("GET", "/status"))["notices"])

    await eventually(is_told)
    mirror.files["sub/m.bin"] = DATA
    hub.sdk.clock.advance(plugin.RENEW_SECONDS)
    await eventually(lambda: weights(layout=1).ready(models))

    async def is_quiet():
        return not await is_told()

    await eventually(is_quiet)
    assert weights().ready(models)
