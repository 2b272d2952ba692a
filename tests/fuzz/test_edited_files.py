import codecs
import re

import pytest

from homeagent_edge.sdk import HubError, InvalidError, parse_json
from tests.fuzz.edited import FILES, WORD

SAVED = {
    "with a byte order mark": lambda text: text.encode("utf-8-sig"),
    "with CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "by PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "as big-endian UTF-16": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
}


async def test_a_file_reads_the_same_however_it_was_saved(start_hub):
    hub, wrong = await start_hub(), []
    for name, (text, read) in FILES.items():
        plain = await read(hub, text.encode())
        assert WORD in str(plain), name
        for how, save in SAVED.items():
            try:
                found = await read(hub, save(text))
            except HubError as error:
                found = error
            if found != plain:
                wrong.append(f"{name} {how}: {found}")
    assert not wrong, "\n".join(wrong)


async def test_a_windows_code_page_is_read_right_or_its_line_is_named(start_hub):
    hub, wrong = await start_hub(), []
    for name, (text, read) in FILES.items():
        line = text[: text.index(WORD)].count("\n") + 1
        try:
            found = str(await read(hub, text.encode("cp1252")))
            right = WORD in found and "\ufffd" not in found
        except HubError as error:
            found = str(error)
            right = re.search(rf"line {line}\b", found) and "utf-8" in found.lower()
        if not right:
            wrong.append(f"{name}: {found}")
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (codecs.BOM_UTF8 + b"[\n\n\xe9]", "not UTF-8 text (byte 0xe9 on line 3)"),
        ("[\n1,\n2]".encode("utf-16")[:-1], "not UTF-16 text (byte 0x5d on line 3)"),
        (b"\r\n", "it is empty"),
        (b"[\r\n1,\r\n// a\r\n2]", "line 3"),
    ],
)
def test_what_cannot_be_read_gets_its_cause(data, cause):
    with pytest.raises(InvalidError, match=re.escape(cause)):
        parse_json(data, list)
