import codecs

import pytest

from tests.memory.looking import get, say, tables_holding

MANUAL = "# Café\nDescale – it’s easy.\n\n## Faults\nError E21 means a blocked pump.\n"


def pdf(*pages):
    """A small PDF with one line of text on each page, or a grey box where there is none."""
    kids = " ".join(f"{4 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ]
    for n, text in enumerate(pages):
        stream = f"BT /F1 12 Tf 50 700 Td ({text}) Tj ET" if text else "0.5 g 9 9 99 99 re f"
        objects += [
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Contents {5 + 2 * n} 0 R"
            " /Resources << /Font << /F1 3 0 R >> >> >>",
            f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream",
        ]
    body, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, each in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{each}\nendobj\n"
    end = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R >>\nstartxref\n{len(body)}\n%%EOF\n"
    return (body + table + end).encode()


async def upload(hub, name, data):
    return await hub.request("POST", f"/knowledge/upload?name={name}", data)


async def test_notes_are_listed_searched_by_category_and_deleted(hub):
    note = {"name": "manuals/coffee", "content": MANUAL}
    created = {"status": "created", "name": "manuals/coffee", "media": []}
    assert await hub.request("POST", "/knowledge", note) == (201, created)
    await hub.tool("knowledge_add", name="bike", content="The pump is in the shed.")
    listing = await get(hub, "/knowledge")
    assert (listing["names"], listing["dense"]) == (["bike", "manuals/coffee"], False)
    passages = await hub.sdk.memory.knowledge.search("pump", 2)
    assert {passage.category for passage in passages} == {"", "manuals"}
    best = (await get(hub, "/knowledge", q="pump", category="manuals"))["results"][0]
    assert best == {
        "name": "manuals/coffee",
        "preview": "Error E21 means a blocked pump.",
        "size": len(MANUAL.encode()),
        "source": "manuals/coffee, Faults",
    }
    cited = "From manuals/coffee, Faults: “Error E21 means a blocked pump.”"
    assert await say(hub, "what is error E21") == cited
    assert "manuals/coffee, Faults" in (await hub.tool("knowledge_search", query="E21"))["result"]
    assert "blocked" not in await say(hub, "what is error E22")
    assert "already" in (await hub.tool("knowledge_add", name="bike", content="x"))["error"]
    deleted = await hub.api("DELETE", "/knowledge?name=manuals/coffee")
    assert deleted == {"status": "deleted", "name": "manuals/coffee"}
    assert await tables_holding(hub, "descale") == set()


async def test_a_long_note_is_cut_into_passages_and_replaced_whole(hub):
    long = " ".join(f"Step {n} is to turn screw s{n}." for n in range(200)) + " " + "x" * 2000
    await hub.sdk.memory.knowledge.add("steps", long)
    best = (await hub.sdk.memory.knowledge.search("s150"))[0]
    assert "Step 150 is to turn screw s150." in best.content
    assert len(best.content) <= 610
    await hub.sdk.memory.knowledge.add("steps", "Just glue it.")
    assert await hub.sdk.memory.knowledge.search("s150") == []


async def test_a_file_gives_the_same_result_however_it_was_saved(hub):
    windows = MANUAL.replace("\n", "\r\n")
    encodings = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
    saved = [windows.encode(encoding) for encoding in encodings]
    saved += [codecs.BOM_UTF16_BE + MANUAL.encode("utf-16-be")]
    saved += [MANUAL.replace("\n", "\r").replace("é", "e\u0301").encode()]
    for data in saved:
        assert (await upload(hub, "m.md", data))[0] == 201
        assert (await get(hub, "/knowledge", name="m.md"))["content"] == MANUAL


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("cp1252", "Größe prüfen: 20 °C, 5 €"),
        ("cp1252", "Set it to 60° — that’s “eco”"),
        ("cp1252", "La clé est à côté de la fenêtre, très près"),
        ("cp1252", "¿Dónde está la llave del baño? Mañana"),
        ("cp1250", "Klucz leży pod wycieraczką, proszę go odłożyć"),
        ("cp1250", "Klíč je pod rohožkou, děkuji, přijďte zítra"),
        ("cp1254", "Anahtar kapının dışındaki paspasın altında"),
        ("cp1251", "Запасной ключ лежит под ковриком у двери"),
        ("cp1253", "Το κλειδί είναι κάτω από το χαλάκι της πόρτας"),
        ("gbk", "备用钥匙在门口的垫子下面，请不要拿走"),
        ("cp950", "備用鑰匙在門口的墊子下面，請不要拿走"),
        ("cp932", "予備の鍵はマットの下にあります"),
        ("cp949", "예비 열쇠는 매트 아래에 있습니다"),
    ],
)
async def test_a_windows_code_page_is_never_guessed(hub, page, text):
    status, reply = await upload(hub, "note.txt", text.encode(page))
    assert (status, "note.txt is not UTF-8" in reply["error"]) == (400, True)
    await upload(hub, f"note.txt&charset={page}", text.encode(page))
    assert (await get(hub, "/knowledge", name="note.txt"))["content"] == text


async def test_a_pdf_is_cited_by_page_and_a_scan_says_so(hub):
    assert (await upload(hub, "oven.pdf", pdf("Welcome.", "", "The fuse is behind the panel.")))[
        0
    ] == 201
    cited = "From oven.pdf, page 3: “The fuse is behind the panel.”"
    assert await say(hub, "where is the fuse") == cited
    for name, data, cause in [
        ("oven.pdf", pdf("", ""), "probably a scan"),
        ("oven.pdf", b"%PDF-1.4\nbroken", "could not be read"),
        ("oven.pdf", b"<html>", "not a PDF"),
        ("photo.png", b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not UTF-8 text"),
        ("empty.txt", b"", "is empty"),
    ]:
        status, reply = await upload(hub, name, data)
        assert (status, cause in reply["error"]) == (400, True), reply
    assert await say(hub, "where is the fuse") == cited
