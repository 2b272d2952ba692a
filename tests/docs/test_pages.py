"""The manual's shape: its index, its links, and that no example goes unrun."""

import ast
import re

import pytest

from tests.docs import pages
from tests.docs.pages import GENERATED, INDEX, PAGES, WALKED_THROUGH, blocks, example, prose
from tests.support import ROOT

# A page, and text that is in just that block.
NOT_RUN = {
    ("README.md", "make test"): "It would run these tests. The demo's recipe is run",
    ("CONTRIBUTING.md", "make lint"): "It would run these tests",
    ("getting-started.md", "make install"): "It downloads every extra and 530 MB of models",
    ("voice.md", "apt install"): "It needs root",
    ("appliance.md", "install.sh"): "It needs root, and changes the system",
    ("appliance.md", "make image"): "It needs root and 12 GB. `make image-test` boots the result",
    ("upkeep.md", "age --decrypt"): "age asks at a terminal. tests/upkeep opens one with pyrage",
    ("architecture.md", "channel -> queue"): "It is a diagram",
}
MAX_WORDS = 25_000
EVERY_PAGE = PAGES | {f"generated/{path.name}": path for path in GENERATED}


def links(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page)):
        yield (EVERY_PAGE[page].parent / target).resolve() if target else EVERY_PAGE[page], anchor


def taken_by_tests():
    """The code of each block that some test asks `example` for."""
    for file in ROOT.glob("tests/**/test_*.py"):
        if pages.__name__ not in (source := file.read_text()) or file.samefile(__file__):
            continue
        for call in ast.walk(ast.parse(source)):
            if isinstance(call, ast.Call) and getattr(call.func, "id", "") == "example":
                page, holding = map(ast.literal_eval, call.args)
                yield page, example(page, holding)


def test_every_code_block_is_run_or_has_a_reason():
    run = {*taken_by_tests(), *((block.page, block.code) for block in blocks(*WALKED_THROUGH))}
    excused = {(page, example(page, holding)) for page, holding in NOT_RUN}
    assert not run & excused
    others = [block for block in blocks() if (block.page, block.code) not in run | excused]
    assert [block for block in others if block.language != "chat"] == []


@pytest.mark.parametrize("page", PAGES)
def test_code_is_fenced_and_names_its_language(page):
    assert all(block.language for block in blocks(page))
    assert re.findall(r"\n\n(?: {4}|\t).*|```.*|~~~.*", prose(page)) == []


@pytest.mark.parametrize("page", EVERY_PAGE)
def test_links_lead_somewhere(page):
    for path, anchor in links(page):
        assert path.exists(), path
        if anchor:
            headings = re.findall(
                r"^#+ (.*)", pages.FENCED.sub("", path.read_text()).lower(), re.MULTILINE
            )
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], path
    for picture in re.findall(r'src="(.+?)"', prose(page)):
        assert (EVERY_PAGE[page].parent / picture).exists()


def test_the_index_leads_to_every_page():
    assert len(PAGES) == len(pages.WRITTEN), "two pages have the same name"
    listed = {path for path, _ in links(INDEX)}
    assert set(EVERY_PAGE.values()) - listed == {PAGES["README.md"], PAGES[INDEX]}


def test_the_manual_is_short():
    written = [path for path in pages.WRITTEN if path.parent != ROOT]
    assert sum(len(path.read_text().split()) for path in written) <= MAX_WORDS


def test_the_pages_that_code_and_messages_name_exist():
    folders = "homeagent_edge homeagent_plugin device_drivers image systemd tests .github .ci"
    files = [file for folder in folders.split() for file in (ROOT / folder).rglob("*")]
    named = {
        (str(file.relative_to(ROOT)), page.decode())
        for file in [*files, ROOT / "Makefile", ROOT / "pyproject.toml"]
        if file.is_file() and file.suffix != ".pyc"
        for page in re.findall(rb"(?<![\w/])docs/[\w/-]+\.md", file.read_bytes())
    }
    assert named
    assert [(file, page) for file, page in named if not (ROOT / page).exists()] == []


def test_the_files_and_make_targets_that_pages_name_exist():
    whole = "\n".join(map(pages.text, PAGES))
    tops = "tests|homeagent_edge|homeagent_plugin|device_drivers|systemd|image|.ci|.github"
    paths = re.findall(rf"(?<=[` ])(?:{tops})/[\w./-]*[\w/]", whole)
    assert [path for path in paths if "/dist/" not in path and not (ROOT / path).exists()] == []
    modules = [ROOT / name.replace(".", "/") for name in re.findall(r"-m (tests[\w.]+)", whole)]
    assert [m for m in modules if not (m.is_dir() or m.with_suffix(".py").exists())] == []
    targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    assert set(re.findall(r"(?:`|^|sudo )make ([a-z-]+)", whole, re.MULTILINE)) <= set(targets)
