"""Whoever holds the key that a card trusts."""

import zipfile

from click.testing import CliRunner

from homeagent_edge.__main__ import main


class Publisher:
    def __init__(self, folder):
        self.folder, self.keys = folder, folder / "keys"
        self.env = {
            "HOMEAGENT_RELEASES_DIR": str(folder / "releases"),
            "HOMEAGENT_UPDATE_KEY": str(self.keys),
            "HOMEAGENT_UPDATE_PROBATION": "0",
        }
        self.stub("0")
        self.keys.write_text(f"# ours\r\n{self.said.split()[-1]}\r\n")

    def bundle(self, version, *flags, key="key.pem"):
        file = self.folder / "bundle"
        flags = ["--key", self.folder / key, "--version", version, "-o", file, *flags]
        result = CliRunner().invoke(main, ["bundle", *map(str, flags)])
        assert result.exit_code == 0, result.output
        self.said = result.stdout
        return file.read_bytes()

    def stub(self, version, code="", *flags, **options):
        (package := self.folder / "stub/homeagent_edge").mkdir(parents=True, exist_ok=True)
        (package / "__init__.py").write_text('__version__ = "0"\n')
        (package / "__main__.py").write_text(code)
        return self.bundle(version, "--source", package.parent, *flags, **options)

    def wheels(self, name):
        (folder := self.folder / name).mkdir()
        with zipfile.ZipFile(folder / f"{name}.whl", "w") as wheel:
            wheel.writestr("extra.py", "WORD = 'from the wheel'")
        return "--wheels", folder
