"""An uploaded file as plain text, however it was saved."""

import io
import re
import unicodedata
from itertools import islice

from ..sdk import Clock, HubError, InvalidError, TooLargeError, UnavailableError
from ..sdk._hub.encodings import marked_encoding
from ..sdk._hub.worker import Worker

PDF_SECONDS = 240
# Windows code pages, each with the commonest letters of a language that is written in it.
_LATIN = (
    ("cp1252", "éèàçêâîôûùëïœ"),
    ("cp1252", "äöüß"),
    ("cp1252", "áéíóúñü¿¡"),
    ("cp1252", "ãõçáéíóúâêôà"),
    ("cp1252", "àèéìòù"),
    ("cp1252", "åäöæøé"),
    ("cp1250", "ąćęłńóśźż"),
    ("cp1250", "áčďéěíňóřšťúůýžľ"),
    ("cp1250", "áéíóöőúüű"),
    ("cp1250", "ăâîşţ"),
    ("cp1250", "čćđšž"),
    ("cp1254", "çğ\u0131öşü"),
)
_OTHERS = {
    "cp1251": "оеаинтсрвлкмдпуяыь",
    "cp1253": "αοιετνσςηυρπκμλάέίόή",
    "gb18030": "的一是不了在人有我他这中大来上个到说们为子和你地出道也时年得就那要下以生会自着去之"
    "过家用水电开关门机器后前里面请按将把每次或如果可使",
    "cp950": "的一是不了在人有我他這中大來上個到說們為子和你地出道也時年得就那要下以生會自著去之"
    "過家用水電開關門機器後前裡面請按將把每次或如果可使",
    "cp932": "のにはをたがでてとしれさあいうかくこすっなまもよらりるんーンスルト",
    "cp949": "이다는의에을를하고가지한로서기니요은사시",
}
_CONTROL = [chr(code) for code in (*range(0x09), *range(0x0E, 0x1A), *range(0x1C, 0x20))]


async def read(name: str, data: bytes, charset: str, longest: int, clock: Clock) -> str:
    """Pages end in a form feed."""
    if b"%PDF-" in data[:1024] and (data.lstrip().startswith(b"%PDF-") or name.endswith(".pdf")):
        return await _read_pdf(name, data, clock)
    if name.lower().endswith(".pdf"):
        raise InvalidError(f"{name} is not a PDF file, despite its name")
    if len(data) > 4 * longest + 4:  # too long in any encoding, so it is not decoded
        raise TooLargeError(f"the text of {name} may be at most {longest} characters long")
    text = decode(name, data, charset)
    if sum(map(text.count, _CONTROL)) > len(text) // 200:
        raise InvalidError(f"{name} is not text, Markdown or PDF. Save it as one of those")
    return text


def tidy(text: str) -> str:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    for unwanted in (*_CONTROL, "\ufeff", "\x1a"):
        text = text.replace(unwanted, "")
    return unicodedata.normalize("NFC", text)


def decode(name: str, data: bytes, charset: str = "") -> str:
    if encoding := marked_encoding(data) or charset or _bare_utf16(data):
        try:
            return data.decode(encoding)
        except (LookupError, ValueError):
            raise InvalidError(f"{name} cannot be read as {encoding[:40]}") from None
    try:
        return data.decode()
    except UnicodeDecodeError:
        lines = (line for line in io.BytesIO(data.replace(b"\r", b"\n")) if not line.isascii())
        sample = b"".join(islice(lines, 5000))[:10_000]
        best, _ = max((*_LATIN, *_OTHERS.items()), key=lambda way: _plausibility(sample, *way))
        return data.decode(best, errors="replace")


def _bare_utf16(data: bytes) -> str | None:
    even, odd = data[::2].count(0), data[1::2].count(0)
    if len(data) % 2 or max(even, odd) <= len(data) // 20 or min(even, odd) * 4 > max(even, odd):
        return None
    return "utf-16-le" if odd > even else "utf-16-be"


def _plausibility(data: bytes, page: str, common: str) -> float:
    """Bytes that read as common letters in believable words, less those that cannot be right."""
    latin = page not in _OTHERS
    score = 0.0
    for word in re.findall(r"[^\s\x21-\x40\x5b-\x60]+", data.decode(page, errors="replace")):
        foreign = [char for char in word.lower() if not char.isascii()]
        mixed = len(foreign) < len(word)
        if (mixed or len(word) < 3) if latin else not (mixed and len(word) < 25):
            score += sum(
                len(char.encode(page, "ignore")) ** 2 for char in foreign if char in common
            )
        score -= 5 * word.count("\ufffd") + len(re.findall(r"[a-z][¹³¿¡£¥¯][a-z]", word))
    return score


async def _read_pdf(name: str, data: bytes, clock: Clock) -> str:
    """In a child, as a broken or hostile file can take any amount of time and memory."""
    worker = Worker("the PDF reader", f"{__package__}.pdf", [], clock)
    try:
        try:
            await worker.start()
        except HubError as error:
            raise UnavailableError(f"{error}. PDFs need homeagent-edge[memory]") from None
        try:
            pages = await worker.call(data, list[str], PDF_SECONDS)
        except HubError as error:
            raise InvalidError(f"{name} could not be read: {error}") from None
    finally:
        await worker.close()
    if not any(char.isalnum() for page in pages for char in page):
        raise InvalidError(
            f"{name} has no text, so it is probably a scan. Run text recognition (OCR) on it first"
        )
    return "".join(f"{page}\f" for page in pages)
