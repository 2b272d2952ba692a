"""Files that are handed to the hub: packages, backups, and exports and documents for memory."""

import contextlib
import gzip
import io
import json
import tarfile
import zipfile
from unittest import mock

import apsw

from homeagent_edge.host.packages import package
from homeagent_edge.sdk import StorageError
from homeagent_edge.support import files
from homeagent_edge.support.signatures import signature_of
from homeagent_edge.support.zips import open_zip
from homeagent_edge.upkeep.backup import age, jobs
from tests.fuzz.dice import NUMBERS, encoded, names
from tests.fuzz.rig import Target
from tests.support.packages import HERE, elf, zipped

MANIFEST = {"name": "sample", "version": "1.0", "permissions": ["storage"], "capabilities": ["io"]}
NAMES = ["a/b", "a", "a/", "../a", "/a", "a\\b", ".", "./a", "a//b", "b" * 300, "a/" * 600 + "a"]
NAMES += ["/".join(["é" * 120] * 30), "main.py", "main.py/a", "plugin.bin.linux.arm64", "hub.db"]


class Packages(Target):
    """All that the installer does before it runs anything."""

    quick, round = 200, 2000

    async def start(self):
        self.dice.words = NAMES + names("homeagent_edge/contracts/installed.py")

    def _zip(self, members):
        dice, infos = self.dice, []
        for name, content in [*members, *dice.some(lambda: (dice.text()[:9000], b"a"), 2)]:
            info = zipfile.ZipInfo(name if dice.chance(0.97) else dice.edit(name)[:9000])
            info.compress_type = dice.choice((zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED))
            if dice.chance(0.03):
                info.external_attr = dice.getrandbits(32)
            if info.filename and info.filename not in [one.filename for one, _ in infos]:
                infos.append((info, content))
        data = zipped(infos)
        if dice.chance(0.4):  # the index, at the end, is what a reader trusts
            at = dice.choice((0, max(0, data.find(b"PK\1\2")), len(data) - 22))
            data = data[:at] + dice.damage(data[at:])
        return data

    def make(self):
        dice = self.dice
        contents = {"id": "0" * 16, "architecture": HERE, "python": [package.this_python()]}
        inner = [(package.CONTENTS, dice.payload(contents)), ("all/main.py", b"")]
        inner += [(f"{part}/{dice.choice(NAMES)}", b"") for part in ("all", package.this_python())]
        entry, name, content = dice.choice(
            [
                ("main.py", "main.py", b"pass"),
                ("plugin.bin", f"plugin.bin.linux.{HERE}", elf(HERE)),
                ("plugin.bin", "plugin.bin", package.PYTHON_LINE + self._zip(inner)),
            ]
        )
        top = dice.choice(("", "", "sample/"))
        manifest = dice.payload(MANIFEST | {"entry": entry})
        return self._zip([(f"{top}plugin.json", manifest), (top + name, content)])

    async def feed(self, given):
        (file := self.folder / "sample.hmap").write_bytes(given)
        files.remove(target := self.folder / "inner/target")
        try:
            signature_of(file)
            with open_zip(file) as archive:
                package.Package(archive).extract(target, HERE)
            package.check_python(target, HERE)
            package.unpack_python(target, package.this_python())
        finally:
            outside = [*self.folder.glob("*"), *self.folder.glob("inner/*")]
            assert {path.name for path in outside} <= {"sample.hmap", "inner", "target"}

    async def check(self):
        manifest = json.dumps(MANIFEST | {"entry": "main.py"})
        await self.feed(zipped([("plugin.json", manifest), ("main.py", "pass")]))
        assert (self.folder / "inner/target/main.py").read_text() == "pass"


KINDS = [tarfile.REGTYPE] * 4 + [tarfile.DIRTYPE, tarfile.SYMTYPE, tarfile.SYMTYPE, tarfile.LNKTYPE]
KINDS += [tarfile.FIFOTYPE, tarfile.GNUTYPE_SPARSE, tarfile.GNUTYPE_LONGNAME, tarfile.XHDTYPE]
PAX = ["size", "path", "linkpath", "mtime", "GNU.sparse.map", "GNU.sparse.size", "hdrcharset"]
FORMATS = ["('agent', 1)"] * 5 + [
    "('agent', 'x')",
    "('agent', NULL)",
    "(NULL, 1)",
    "(x'ff', x'00')",
]
FORMATS += ["(CAST(x'ff' AS TEXT), 1)"]


def database(row=FORMATS[0], columns="part, version"):
    with contextlib.closing(apsw.Connection(":memory:")) as db:
        db.execute(f"CREATE TABLE formats ({columns}); INSERT INTO formats VALUES {row}")
        db.pragma("user_version", 1)
        return db.serialize("main")


def tarred(label, content, others=()):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as tar:
        first = [(tarfile.TarInfo("backup.json"), label)]
        for info, data in (*first, (tarfile.TarInfo("data/hub.db"), content), *others):
            info.size = len(data)
            tar.addfile(info, io.BytesIO(data))
    return buffer.getvalue()


class Backups(Target):
    quick, round = 50, 1000

    async def start(self):
        self.dice.words = NAMES
        self.stack.enter_context(mock.patch.object(age, "WORK", 1))

    def _member(self):
        dice = self.dice
        info = tarfile.TarInfo(dice.choice(("data/plugins/", "data/", "")) + dice.text())
        info.type, info.linkname = dice.choice(KINDS), dice.choice(("a", "..", ".", dice.text()))
        if dice.chance(0.2):
            info.pax_headers = {dice.choice(PAX): dice.choice((dice.text(), "-512", "0,1,9,1"))}
        return info, b"a" * (info.type != tarfile.SYMTYPE)

    def make(self):
        dice = self.dice
        label = {"format": 1, "version": "0.0.1", "created": 1.7e9}
        content = database(dice.choice(FORMATS), dice.choice(["part, version"] * 9 + ["a, b"]))
        if dice.chance(0.2):
            content = dice.damage(content, dice.choice((120, 4096, None)))
        label = dice.payload(label) if dice.chance(0.2) else encoded(label)
        data = tarred(label, content, dice.some(self._member))
        data = gzip.compress(dice.damage(data) if dice.chance(0.1) else data, 1, mtime=0)
        if dice.chance(0.2):
            age.seal(io.BytesIO(data), sealed := io.BytesIO(), "secret")
            data = sealed.getvalue()
        return dice.damage(data, dice.choice((170, None))) if dice.chance(0.15) else data

    async def feed(self, given):
        (file := self.folder / "backup").write_bytes(given)
        files.remove(bench := self.folder / "bench")
        bench.mkdir()
        try:
            with mock.patch.object(files, "sync"):
                jobs.stage(self.folder, file, bench, "secret", "")
        except StorageError as error:
            assert "too little space" in str(error), (
                error
            )  # the disk is not to blame for anything else
            return False
        finally:
            outside = [*self.folder.glob("*"), *bench.glob("*"), *bench.glob("staged/*")]
            known = {"backup", "bench", "opened", "staged", "new", "old"}
            assert {path.name for path in outside} <= known
        return True

    async def check(self):
        data = tarred(b'{"format": 1}', database())
        assert await self.feed(gzip.compress(data))


DOCUMENT = "# Boiler\n\nPress **reset** für 3 s.\r\n\f" + "A long line of words. " * 60
CHARSETS = ["", "", "", "utf-16", "utf-7", "unicode_escape", "idna", "punycode", "hex", "cp1252"]
CHARSETS += ["raw_unicode_escape", "undefined", "%00"]
READ_BACK = ["/memory", "/memory/graph", "/memory/people", "/memory/text", "/documents"]
READ_BACK += ["/knowledge", "/memory/stats", "/memory/search?q=boiler", "/memory/context?q=key"]


class Imports(Target):
    quick, round = 60, 300

    async def start(self):
        self.dice.words = names(
            "homeagent_edge/memory/import_export.py", "homeagent_edge/memory/facts.py"
        )
        hub = await self.start_hub(demo=True)
        await hub.chat("remember that the spare key is in the shed")
        await hub.api(
            "POST", "/documents", {"documents": [{"title": "Boiler", "content": DOCUMENT}]}
        )
        event = {"role": "user", "content": "a", "attachments": [{"mime": "a/b", "data": "YQ=="}]}
        await hub.api("POST", "/memory/text", event)
        self.header, *lines = map(json.loads, (await self._export()).splitlines())
        kinds = {line["type"]: line for line in lines} | {"header": self.header}
        self.lines = [*kinds.values(), {"type": "alias", "key": "a", "name": "b"}]

    async def _export(self):
        return await self.hub.api("GET", "/memory/export")

    def make(self):
        dice = self.dice
        if dice.chance(0.25):
            text = dice.edit(DOCUMENT) + dice.choice(("", "", "+2AA-", "\\ud800"))
            data = text.encode(dice.choice(("utf-8", "utf-16", "utf-16-be", "cp1252")), "replace")
            path = f"/knowledge/upload?name=a.md&charset={dice.choice(CHARSETS)}"
            return path, dice.damage(data) if dice.chance(0.5) else data
        lines = [dice.choice(self.lines) for _ in range(2)]
        more = dict.fromkeys(dice.some(lambda: dice.choice(("time", "ended", "confidence")), 1))
        lines[0] = lines[0] | {key: dice.choice((*NUMBERS, -4e10, 2.2e11)) for key in more}
        return "/memory/import", b"\n".join([encoded(self.header), *map(dice.payload, lines)])

    async def feed(self, given):
        status, reply = await self.hub.request("POST", *given)
        assert status < 500, reply
        if status < 300:
            await self.hub.api("GET", self.dice.choice(READ_BACK))
        return status < 300

    async def check(self):
        """What it took in, it can give out and take in again."""
        await self.hub.restart()
        for path in READ_BACK:
            await self.hub.api("GET", path)
        await self.hub.api("POST", "/memory/import", (await self._export()).encode())
        assert "key" in (await self.hub.chat("what do you know about the spare key"))["response"]
