import json
import os
import runpy
import shutil
import subprocess
from pathlib import Path

import pytest

import homeagent_plugin
from homeagent_edge import __version__
from homeagent_edge.hmapdev.testing import Bench
from homeagent_edge.sdk import HubError, Kind
from homeagent_edge.sdk.testing import fake_device
from tests.support import program
from tests.support.packages import edit_project, elf, members, sha256, zipped

BUNDLE = Path("hi/dist/hi_bundle.hmap")


@pytest.fixture
def project(hmapdev):
    hmapdev("init", "hi")
    return Path("hi")


@pytest.mark.parametrize("flags", [(), ("--lua",)])
def test_a_new_project_passes_its_own_test_and_can_be_traced(hmapdev, flags):
    hmapdev("init", "My-plug", *flags)
    runpy.run_path("My-plug/test_plugin.py")["test_it_greets_by_name"]()
    assert "It is valid" in hmapdev("validate", "My-plug")
    built = hmapdev("build", "My-plug")
    file = Path("My-plug/dist/My-plug_lua.hmap" if flags else "My-plug/dist/My-plug_bundle.hmap")
    assert built == f"{sha256(file.read_bytes())}  {file}\n"
    trace = hmapdev("debug", file, "--call", 'My-plug_hello {"name": "Zoë"}', "--say", "undo")
    assert trace.index("tool.register") < trace.index("tool.invoke") < trace.index("reply: ")
    assert 'result: "Hello, Zoë!"' in trace
    if flags:
        assert sorted(members(file.read_bytes())) == ["README.md", "main.lua", "plugin.json"]
        alone = subprocess.check_output([program("lua5.1"), "main.lua"], cwd="My-plug", text=True)
        assert alone.endswith("Hello, world!\n")


def test_init_refuses_what_could_not_work(hmapdev, project):
    for name, cause in [
        ("hi", "already there"),
        ("my plugin", "a name is"),
        ("agent", "built-in"),
        ("doc", "start with doc_"),
    ]:
        assert cause in hmapdev("init", name, status=1)
    assert "hmapdev init" in hmapdev("build", status=1)


def test_a_bundle_holds_both_architectures_and_is_reproducible(hmapdev, project):
    hmapdev("build", project)
    first = BUNDLE.read_bytes()
    files = members(first)
    assert sorted(files) == [
        "README.md",
        "plugin.bin.linux.amd64",
        "plugin.bin.linux.arm64",
        "plugin.json",
    ]
    manifest = json.loads(files["plugin.json"])
    assert (manifest["entry"], manifest["platforms"]) == ("plugin.bin", ["linux"])
    assert manifest["python"] == ["3.11", "3.13"]

    copy = Path(shutil.copytree(project, "else where/[x]"))
    os.utime(copy / "main.py", (0, 0))
    (copy / "main.py").chmod(0o700)
    for clutter in (".env", "__pycache__/main.pyc", "tests/a.py", "env/pyvenv.cfg", "main.py~"):
        (copy / clutter).parent.mkdir(exist_ok=True)
        (copy / clutter).write_text("secret")
    hmapdev("build", copy)
    assert (copy / "dist/hi_bundle.hmap").read_bytes() == first


def test_targets_and_file_names_follow_the_original(hmapdev, project):
    edit_project(project, name_en="Say Hi", permisions=[], go_version="1.22")
    said = hmapdev("build", project, "--no-bundle", "--target", "linux/arm64", "--outdir", "out")
    assert ("'permisions'" in said, "go_version" in said) == (True, False)
    files = members(Path("out/say_hi_linux_arm64.hmap").read_bytes())
    assert "plugin.bin" in files and "platforms" not in json.loads(files["plugin.json"])
    assert "not a target" in hmapdev("build", project, "--target", "darwin/amd64", status=1)


def test_prebuilt_executables_are_bundled_and_checked(hmapdev, project):
    (project / "main.py").unlink()
    edit_project(project, entry="plugin.bin")
    assert '"prebuilt"' in hmapdev("build", project, status=1)
    for name in ("arm64", "amd64"):
        (project / name).write_bytes(elf(name))
    edit_project(project, prebuilt={"linux/arm64": "amd64"})
    assert "wrong architecture" in hmapdev("build", project, status=1)
    edit_project(project, prebuilt={"linux/amd64": "amd64"})
    assert "not install on a Raspberry Pi" in hmapdev("validate", project)
    edit_project(project, prebuilt={"linux/arm64": "arm64", "linux/amd64": "amd64"})
    hmapdev("build", project)
    assert members(BUNDLE.read_bytes())["plugin.bin.linux.arm64"] == elf("arm64")


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("main.py", "\n\ndef start(", "line 3"),
        ("plg.json", '{"name": "hi",\n}', "plg.json is not valid JSON"),
        ("plg.json", '{"name": "hi", "entry": "main.py"}', "no version"),
        ("plg.json", '{"name": "a", "version": "1", "entry": "a.so"}', "legacy"),
        ("plg.json", '{"name": "a", "version": "1", "entry": "SKILL.md"}', "does not use skills"),
        ("plg.json", '{"name": "a", "version": "1", "entry": "main.py", "python": ["2.7"]}', "2.7"),
        ("requirements.txt", "-e .", "dependency"),
        ("key.pem", "-----BEGIN PRIVATE KEY-----\n", "private key"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(hmapdev, project, file, content, cause):
    (project / file).write_text(content)
    assert cause in hmapdev("build", project, status=1)
    assert not BUNDLE.parent.exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("flags", [(), ("--lua",)])
def test_files_saved_on_windows_work(hmapdev, encoding, flags):
    hmapdev("init", "hi", *flags)
    for file in [Path("hi/plg.json"), *Path("hi").glob("main.*")]:
        file.write_text(file.read_text().replace("Hello", "Hallå"), encoding, newline="\r\n")
    with Bench("hi") as bench:
        assert bench.call("hi_hello") == "Hallå, world!"


def test_lua_libraries_are_flattened_and_checked(hmapdev):
    hmapdev("init", "hi", "--lua")
    Path("hi/thirdpart").mkdir()
    Path("hi/thirdpart/util.lua").write_text("return {}")
    hmapdev("build", "hi")
    assert "util.lua" in members(Path("hi/dist/hi_lua.hmap").read_bytes())
    Path("hi/thirdpart/util.lua").write_text("\nif then")
    assert "thirdpart/util.lua:2" in hmapdev("build", "hi", status=1)


def test_signing_keeps_the_package_and_can_be_checked(hmapdev, project, monkeypatch):
    monkeypatch.chdir(project)
    assert "hmapdev build" in hmapdev("sign", status=1)
    hmapdev("build")
    file = Path("dist/hi_bundle.hmap")
    unsigned, key = file.read_bytes(), hmapdev("sign").split()[-1]
    once = file.read_bytes()
    assert (hmapdev("sign", file).split()[-1], file.read_bytes()) == (key, once)
    assert members(once) == members(unsigned)
    assert Path("../home/CONFIG/hmapdev/key.pem").stat().st_mode & 0o777 == 0o600
    assert "signed by that key" in hmapdev("validate", file, "--key", key)
    subprocess.run(
        [program("openssl"), "genpkey", "-algorithm", "ed25519", "-out", "../k.pem"], check=True
    )
    hmapdev("sign", file, "--key", "../k.pem")
    assert "not signed by that key" in hmapdev("validate", file, "--key", key, status=1)
    assert "not an Ed25519" in hmapdev("sign", file, "--key", "plg.json", status=1)


def test_another_sdk_can_be_installed_and_is_then_carried(hmapdev, project):
    client = Path(homeagent_plugin.__file__).parent
    files = {f"{client.name}/{f.name}": f.read_text() for f in client.iterdir() if f.is_file()}
    files["homeagent_plugin/__init__.py"] += "\nMARK = 'carried'\n"
    files["homeagent_edge/__init__.py"] = '__version__ = "99.1"'
    Path("later.whl").write_bytes(zipped(files.items()))
    (project / "main.py").write_text(
        "import homeagent_plugin as client\n"
        "def start(sdk):\n"
        "    sdk.register_tool('mark', {}, lambda args: getattr(client, 'MARK', 'the hub'))\n"
    )

    def mark():
        with Bench(project) as bench:
            return bench.call("mark")

    assert hmapdev("sdk", "path") == f"{client}\n"
    assert "not installed" in hmapdev("sdk", "use", "99.1", status=1)
    assert "not a checkout" in hmapdev("sdk", "install", project, status=1)
    hmapdev("sdk", "install", "later.whl")
    assert (hmapdev("sdk", "current"), hmapdev("sdk", "latest")) == (f"{__version__}\n", "99.1\n")
    assert mark() == "the hub"
    hmapdev("sdk", "use", "latest")
    assert ("* 99.1" in hmapdev("sdk", "list"), mark()) == (True, "carried")
    hmapdev("build", project)
    carrying, folder = BUNDLE.read_bytes(), hmapdev("sdk", "path").strip()
    hmapdev("sdk", "use", __version__)
    hmapdev("build", project, "--sdk-path", folder)
    assert BUNDLE.read_bytes() == carrying


PORCH = """
from pathlib import Path

def start(sdk):
    print("porch is starting")
    sdk.storage.set("starts", sdk.storage.get("starts", 0) + 1)
    sdk.cron.add("@every 1h", lambda: sdk.events.publish("hour"))

    @sdk.tool
    def porch_on():
        return sdk.devices.set("Porch", {"brightness": sdk.settings.all()["level"]})["status"]

    @sdk.tool
    def porch_facts():
        return [sdk.storage.get("starts"), Path(__file__).with_name("note.txt").read_text()]
"""


def test_the_test_kit_has_devices_settings_time_and_permissions(hmapdev, project):
    (project / "main.py").write_text(PORCH)
    (project / "note.txt").write_text("packed")
    form = {"configuration": {"properties": {"level": {"type": "number", "default": 10}}}}
    edit_project(project, permissions=["devices.control"], contributes=form)
    devices = [fake_device("Porch", Kind.LIGHT)]
    with Bench(project, settings={"level": 20}, devices=devices) as bench:
        assert bench.call("porch_on") == "confirmed"
        bench.set("level", 30)
        bench.call("porch_on")
        assert bench.sent == [("porch", {"brightness": 20}), ("porch", {"brightness": 30})]
        bench.advance(3600)
        assert bench.wait_for("plugin.hi.hour").source == "hi"
        with pytest.raises(HubError, match=r"no event plugin\.hi\.hour"):
            bench.wait_for("plugin.hi.hour", seconds=0)
        bench.restart()
        assert bench.call("porch_facts") == [2, "packed"]
    with (
        Bench(project, grant=[], devices=devices) as bench,
        pytest.raises(HubError, match="permission"),
    ):
        bench.call("porch_on")
    (project / "main.py").write_text("print('on the way')\nimport absent_module")
    said = hmapdev("debug", project, status=1)
    assert "log: on the way" in said and "No module named 'absent_module'" in said
