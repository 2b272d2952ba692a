import os

import aiohttp


async def approve(hub):
    [waiting] = (await hub.api("GET", "/approvals"))["approvals"]
    await hub.api("POST", f"/approvals/{waiting['id']}", {"approve": True})


async def test_files_are_written_and_read_and_lost_only_by_approval(example):
    files = await example("files")
    folder = files.hub.data_dir / "plugin_data/files/shared"
    await files.call("files_write", path="notes/café.txt", text="one")
    assert "exists" in await files.refusal("files_write", path="notes/café.txt", text="two")
    await files.call("files_write", path="notes/café.txt", text="two", append=True)
    assert await files.call("files_list") == {"files": {"notes/café.txt": 7}, "count": 1}
    await files.hub.tool("files_replace", path="notes/café.txt", text="three")
    assert await files.call("files_read", path="notes/café.txt") == {"text": "one\ntwo"}
    await approve(files.hub)
    await files.hub.tool("files_delete", path="notes/café.txt")
    assert (folder / "notes/café.txt").read_text() == "three"
    await approve(files.hub)
    assert "No such file" in await files.refusal("files_read", path="notes/café.txt")

    for encoding in ("utf-8-sig", "utf-16"):
        (folder / "saved.txt").write_text("é" * 4001, encoding)
        assert await files.call("files_read", path="saved.txt", offset=4000) == {"text": "é"}
    (folder / "saved.txt").write_text("£5", "cp1252")
    assert "UTF-8" in await files.refusal("files_read", path="saved.txt")
    (folder / "blob").write_bytes(bytes(1024 * 1024))
    assert "not a text file" in await files.refusal("files_read", path="blob")
    await files.set(quota_mib=1)
    assert "plugin.files.quota_mib" in await files.refusal("files_write", path="more", text="x")

    (folder / "up").symlink_to(folder.parent)
    for path in ("../out", str(folder.parent / "out"), "up/out", "."):
        assert "outside the folder" in await files.refusal("files_write", path=path, text="x")
    assert not (folder.parent / "out").exists()


async def test_members_download_shared_files_and_nothing_else(example, tmp_path):
    files = await example("files")
    hub, folder = files.hub, files.hub.data_dir / "plugin_data/files/shared"
    path = (await files.call("files_write", path="a b/é.html", text="<script>")).split()[-1]
    member, guest = await hub.add_user("Member", "member"), await hub.add_user("Guest", "guest")
    headers = {"Authorization": f"Bearer {member}"}
    async with aiohttp.request("GET", hub.url + path, headers=headers) as response:
        assert await response.read() == b"<script>"
        assert response.content_type == "application/octet-stream"
        assert response.content_disposition.type == "attachment"
    assert (await hub.request("GET", path.removeprefix("/api/v1"), key=guest))[0] == 403

    (folder.parent / "own").write_text("not shared")
    (folder / "link").symlink_to(folder.parent / "own")
    (folder / "up").symlink_to(folder.parent)
    os.mkfifo(folder / "pipe")
    for name in ("..%2Fown", "link", "up%2Fown", "pipe", "a%20b", "none", "a%00"):
        assert (await hub.request("GET", f"/plugins/files/shared/{name}"))[0] == 404, name
    (folder / "big").write_bytes(bytes(8 * 1024 * 1024 + 1))
    assert (await hub.request("GET", "/plugins/files/shared/big"))[0] == 413
