"""What a package may hold, and how people save one."""

import json
import stat
import warnings
import zipfile

from hypothesis import given, settings
from hypothesis import strategies as st

from homeagent_edge.hmapdev.validate import validate
from homeagent_edge.sdk import HubError
from tests.support.packages import (
    ELSEWHERE,
    HERE,
    PYTHON,
    elf,
    leftovers,
    offer,
    package,
    version,
    zipped,
)

MANIFEST = json.dumps({"name": "sample", "version": "1.0", "entry": "main.py", "author": "Zoë"})
CODE = PYTHON.format(name="sample", version="1.0")


def link(name):
    member = zipfile.ZipInfo(name)
    member.external_attr = (stat.S_IFLNK | 0o777) << 16
    return member


def bundle(**programs):
    files = {f"plugin.bin.{name.replace('_', '.')}": data for name, data in programs.items()}
    return package(files=files, entry="plugin.bin", platforms=["linux", "darwin"])


def python_program(members, **contents):
    described = json.dumps({"id": "0" * 16, "architecture": "", "python": [], **contents})
    inner = zipped([("hmap-contents.json", described), *members])
    return package(files={"plugin.bin": b"#!/usr/bin/env python3\n" + inner})


def understated():
    """Says that a file is 10 bytes long, which is 1 MiB."""
    content = bytearray(package(extra=[("data", bytes(1 << 20))]))
    at = content.rindex(b"PK\x01\x02") + 24
    content[at : at + 4] = (10).to_bytes(4, "little")
    return bytes(content)


def refused(tmp_path):
    with warnings.catch_warnings(action="ignore"):
        twice = package(extra=[("main.py", "")])
    return [
        (b"", "not a zip file"),
        (b"<html>Sign in</html>", "not a zip file"),
        (package()[:-30], "not a zip file"),
        (understated(), "damaged"),
        (zipped([("main.py", "")]), "no plugin.json"),
        (zipped([("plugin.json", '{\n"name": }')]), "line 2"),
        (zipped([("plugin.json", "[]")]), "not as expected"),
        (package(version=""), "no version"),
        (package("../up"), "cannot be a plugin's name"),
        (package(".records"), "cannot be a plugin's name"),
        (package("disabled"), "cannot be a plugin's name"),
        (package(entry="../main.py"), "not one of"),
        (package(entry="main.lua"), "no main.lua"),
        (package(permissions=["*"]), "not a permission"),
        (package(extra=[("../../escaped", "")]), "outside"),
        (package(extra=[("a\\..\\..\\..\\escaped", "")]), "outside"),
        (package(extra=[(f"{tmp_path}/escaped", "")]), "outside"),
        (package(extra=[(link("shortcut"), str(tmp_path))]), "'shortcut' is a link"),
        (package(extra=[("x" * 300, "")]), "not a usable file name"),
        (twice, "twice"),
        (package(extra=[("main.py/inner", "")]), "both a file and a folder"),
        (package(extra=[("zeros", bytes(9 << 20))]), "zip bomb"),
        (package(extra=[(f"{n}", "") for n in range(20_001)]), "too many files"),
        (package(extra=[(f"{n:01000}", "") for n in range(4200)]), "too many files"),
        (zipped([("plugin.json", MANIFEST)], zipfile.ZIP_BZIP2), "deflate"),
        (package(files={"plugin.so": elf(HERE)}), "plugin.so is a legacy"),
        (package(files={"plugin.dll": b"MZ"}, entry="plugin.bin"), "plugin.dll is a legacy"),
        (package(files={"plugin.bin": elf(ELSEWHERE)}), f"built for linux/{ELSEWHERE}, not"),
        (package(files={"plugin.bin": b"MZ"}), "built for Windows"),
        (package(files={"plugin.bin": b"text"}), "not a program"),
        (bundle(**{f"linux_{ELSEWHERE}": elf(ELSEWHERE)}), f"--target linux/{HERE}"),
        (bundle(**{f"linux_{HERE}": elf(ELSEWHERE)}), "wrong architecture"),
        (python_program([], architecture=ELSEWHERE), "wrong architecture"),
        (python_program([], python=["3.99"]), "wheels are for Python 3.99"),
        (python_program([], id="../../../escaped"), "16 hex digits"),
        (python_program([("all/../../../escaped", "")]), "outside"),
        (python_program([("all/zeros", bytes(9 << 20))]), "zip bomb"),
    ]


async def test_a_bad_package_is_refused_by_name_and_changes_nothing(hub, tmp_path):
    await offer(hub, package())
    [before] = await hub.api("GET", "/plugins")
    for content, cause in refused(tmp_path):
        status, reply = await offer(hub, content, overwrite=True)
        assert (status, reply.get("error")) == (200, "invalid package"), (cause, reply)
        assert cause in reply["details"]
    status, reply = await offer(hub, package("agent"))
    assert (status, "built-in" in reply["error"]) == (409, True)
    assert await hub.api("GET", "/plugins") == [before]
    assert (leftovers(hub), list(tmp_path.rglob("escaped"))) == ([], [])


async def test_a_package_works_however_it_was_zipped(hub):
    plain = [("plugin.json", MANIFEST), ("main.py", CODE), ("data/a..b.txt", "x")]
    for members in [
        [("sample/", ""), *((f"sample/{name}", text) for name, text in plain)],
        [(f"s/{name}", text) for name, text in plain] + [("__MACOSX/s/._a", ""), (".DS_Store", "")],
        [(name.replace("/", "\\"), text.replace("\n", "\r\n")) for name, text in plain],
        [("./", ""), *((f"./{name}", text) for name, text in plain)],
        [("plugin.json", MANIFEST.encode("utf-8-sig")), *plain[1:]],
        [("plugin.json", MANIFEST.encode("utf-16")), *plain[1:]],
    ]:
        assert (await offer(hub, zipped(members, zipfile.ZIP_STORED), overwrite=True))[1]["running"]
        details = await hub.api("GET", "/plugins/sample")
        assert details["files"] == ["data/a..b.txt", "main.py", "plugin.json"]
        assert (details["author"], await version(hub)) == ("Zoë", "1.0")


async def test_a_bundle_leaves_only_this_machines_program(hub):
    programs = {f"linux_{name}": elf(name) for name in (HERE, ELSEWHERE)}
    await offer(hub, bundle(**programs, darwin_amd64=b"\xcf\xfa\xed\xfe"), disabled=True)
    program = hub.data_dir / "plugins/sample/plugin.bin"
    assert sorted(path.name for path in program.parent.iterdir()) == ["plugin.bin", "plugin.json"]
    assert (program.read_bytes(), stat.S_IMODE(program.stat().st_mode)) == (elf(HERE), 0o755)


def test_damage_anywhere_is_refused_or_harmless(tmp_path):
    whole, file = package(extra=[("data/é.txt", "text")]), tmp_path / "a.hmap"

    @settings(max_examples=400)
    @given(st.dictionaries(st.integers(0, len(whole) - 1), st.integers(0, 255), max_size=3))
    def check(damage):
        file.write_bytes(bytes(damage.get(at, byte) for at, byte in enumerate(whole)))
        try:
            assert validate(file) == ["sample 1.0, for any hub"]
        except HubError as error:
            assert error.status == 400

    check()
