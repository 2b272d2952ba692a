"""Packages and records as earlier versions made them. Add to `frozen/`, and never rebuild one.

`original_lua.hmap` follows the original's layout, but did not come from its toolchain.
"""

from pathlib import Path

import pytest

from tests.support import notices
from tests.support.packages import configure, offer, package

FROZEN = Path(__file__).with_name("frozen")
AUTHOR = "ed25519:411cdeb18f60ac7345393be71c5b1063602a401f5d80f1898bc3b47caa7e447f"


@pytest.mark.parametrize(
    ("file", "name", "signer"),
    [
        ("frozen_py_bundle.hmap", "frozen_py", AUTHOR),
        ("frozen_lua_lua.hmap", "frozen_lua", AUTHOR),
        ("original_lua.hmap", "original", None),
    ],
    ids=["python", "lua", "original"],
)
async def test_a_frozen_package_installs_and_is_found_at_the_next_start(hub, file, name, signer):
    await configure(hub, trusted_keys=[AUTHOR])
    assert (await offer(hub, (FROZEN / file).read_bytes()))[1]["signed_by"] == signer
    await hub.restart()
    reply = await hub.tool(f"{name}_greet", name="Ada")
    assert reply == {"result": {"text": "HELLO ADA!", "count": 1}}


async def test_a_frozen_record_and_removal_list_are_read(hub):
    await offer(hub, package())
    await hub.api("POST", "/plugins/pluginmgr/disable")
    (hub.data_dir / "plugins/.records/sample.json").write_text(
        '{"version": "1.0", "sha256": "ab", "installed_at": "2026-12-01T10:00:00+00:00",'
        ' "source": {"kind": "url", "locations": ["https://plugins.example/a/1.hmap"]},'
        ' "installed_by": "owner", "channel": "cli", "signed_by": null, "removal_overridden": null}'
    )
    (hub.data_dir / "plugins/.removed.json").write_text(
        '[{"url": "https://plugins.example/a", "reason": "it leaks"}]'
    )
    await hub.restart()
    assert "sample is off: it is on the removal list: it leaks" in await notices(hub)
