"""Converts an uploaded file to plain text."""

import unicodedata

from homeagent_edge.sdk import (
    Clock,
    HubError,
    InvalidError,
    TooLargeError,
    UnavailableError,
    parse_text,
)
from homeagent_edge.support.worker import Worker

PDF_SECONDS = 240
_CONTROL = [chr(code) for code in (*range(0x09), *range(0x0E, 0x1A), *range(0x1C, 0x20))]


async def read(name: str, data: bytes, charset: str, longest: int, clock: Clock) -> str:
    """Pages end in a form feed."""
    if b"%PDF-" in data[:1024] and (data.lstrip().startswith(b"%PDF-") or name.endswith(".pdf")):
        return await _read_pdf(name, data, clock)
    if name.lower().endswith(".pdf"):
        raise InvalidError(f"{name} is not a PDF file, despite its name")
    if len(data) > 4 * longest + 4:  # too long in any encoding, so it is not decoded
        raise TooLargeError(f"the text of {name} may be at most {longest} characters long")
    try:
        text = parse_text(data, name, charset)
    except InvalidError as error:
        raise InvalidError(
            f"{error}. Save it as UTF-8 text, Markdown or PDF, or say which character set it is in"
        ) from None
    if sum(map(text.count, _CONTROL)) > len(text) // 200:
        raise InvalidError(f"{name} is not text, Markdown or PDF. Save it as one of those")
    return text


def tidy(text: str) -> str:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    for unwanted in (*_CONTROL, "\ufeff", "\x1a"):
        text = text.replace(unwanted, "")
    return unicodedata.normalize("NFC", text)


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
