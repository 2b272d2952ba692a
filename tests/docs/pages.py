"""The manual, as the tests read it."""

import json
import re
from typing import NamedTuple

from tests.support import ROOT

INDEX = "docs/README.md"
GENERATED = sorted(ROOT.glob("docs/reference/generated/*.md"))
WRITTEN = sorted({*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")} - {*GENERATED})
PAGES = {INDEX if path == ROOT / INDEX else path.name: path for path in WRITTEN}
WALKED_THROUGH = [page for page in PAGES if page.startswith("add-")]
"""`test_guides.py` runs every block of these."""
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)


class Block(NamedTuple):
    page: str
    language: str
    code: str


def text(page):
    """By its name, or as `generated/NAME`."""
    return PAGES.get(page, ROOT / "docs/reference" / page).read_text()


def prose(page):
    return FENCED.sub("", text(page))


def section(page, title):
    return re.search(rf"^#+ {re.escape(title)}\n(.*?)(?=^#|\Z)", prose(page), re.M | re.S)[1]


def blocks(*pages):
    return [Block(page, *found) for page in pages or PAGES for found in FENCED.findall(text(page))]


def example(page, holding):
    """The page's one code block that holds this text.

    Give both as literals: `test_pages.py` reads the calls to learn which blocks are run.
    """
    found = [block.code for block in blocks(page) if holding in block.code]
    assert len(found) == 1, f"{len(found)} blocks of {page} hold {holding!r}"
    return found[0]


def json_lines(code):
    return [json.loads(line) for line in code.splitlines()]
