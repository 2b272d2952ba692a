"""The worker process that reads the text of a PDF, page by page."""

import contextlib
import io
import logging
import re
import resource
from collections.abc import Callable

from homeagent_edge.support.worker_child import serve

MAX_MEMORY = 768 * 1024 * 1024


def load() -> Callable[[bytes], list[str]]:
    import pypdf

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))

    def read(data: bytes) -> list[str]:
        reader = pypdf.PdfReader(io.BytesIO(data))
        if reader.is_encrypted and not reader.decrypt(""):
            raise ValueError("it is protected by a password")
        return [_unwrapped(page.extract_text()) for page in reader.pages]

    return read


def _unwrapped(text: str) -> str:
    text = text.encode(errors="replace").decode().replace("\f", "\n")
    return re.sub(r"(?<=[a-z])-\n(?=[a-z])", "", text)


if __name__ == "__main__":
    serve(load, bytes)
