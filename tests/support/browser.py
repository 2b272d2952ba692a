"""The system's Chromium, driven by Playwright, with no traffic beyond loopback."""

import os
import re
import shutil
from contextlib import asynccontextmanager
from pathlib import Path

import pytest_asyncio
from axe_playwright_python.async_playwright import Axe
from playwright.async_api import async_playwright, expect

from tests.support import program

PHONE = {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True}
DESKTOP = {"viewport": {"width": 1280, "height": 800}, "is_mobile": False, "has_touch": False}
PLAIN_HOST = "hub.local"
"""Loopback under a name that the browser does not count as secure."""

page_fixture = pytest_asyncio.fixture(loop_scope="session")
"""For async fixtures in tests/channels/page, whose tests share the browser's event loop."""

_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
    f"--host-resolver-rules=MAP {PLAIN_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
# Chromium logs each refused or failed request, which tests cause on purpose.
_EXPECTED = re.compile("Failed to load resource")
_AXE = """async (only) => {
  const rules = only ? { runOnly: only } : {};
  const { violations } = await axe.run({ preload: false, resultTypes: ["violations"], ...rules });
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`));
}"""
_TOO_WIDE = """() => [...document.querySelectorAll("html, .screen, .home, .scroll, dialog")]
  .filter((part) => part.scrollWidth > part.clientWidth)
  .map((part) => `${part.tagName} ${part.className} scrolls sideways`)"""

PATIENCE_MS = 40_000
expect.set_options(timeout=PATIENCE_MS)


@asynccontextmanager
async def chromium(*flags, whole=False):
    """The headless shell is the same engine for less CPU, but lacks the rest of a browser."""
    path = (not whole and shutil.which("chromium-headless-shell")) or program("chromium")
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=path, args=[*_FLAGS, *flags])
        try:
            yield browser
        finally:
            await browser.close()


@asynccontextmanager
async def open_page(browser, url, *, key=None, **options):
    """A page of a new profile, by default a phone's, signed in with `key` if one is given.

    A script error, a breach of the content policy or a request to another site fails the test.
    """
    faults = []

    def logged(message):
        if message.type == "error" and not _EXPECTED.match(message.text):
            faults.append(message.text)

    def asked(request):
        if not request.url.removeprefix("blob:").startswith(site):
            faults.append(request.url)

    site = re.match(r"https?://[^/]+", url)[0]
    options = PHONE | {"reduced_motion": "reduce", "service_workers": "block"} | options
    async with await browser.new_context(**options) as context:
        context.set_default_timeout(PATIENCE_MS)
        if key:
            await context.add_cookies([{"name": "homeagent_session", "value": key, "url": site}])
        page = await context.new_page()
        page.on("console", logged)
        page.on("pageerror", faults.append)
        page.on("request", asked)
        await page.goto(url)
        try:
            yield page
        finally:
            assert not faults, faults


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


async def answer(page, name):
    """Tap a button of the topmost dialog."""
    await button(page.get_by_role("dialog").last, name).tap()


async def shows(within, text):
    await expect(within.get_by_text(text).filter(visible=True).last).to_be_visible()


async def go(page, route):
    """Open a screen, such as "rules/42", without loading the page again."""
    await page.evaluate("route => { location.hash = `#/${route}` }", route)


async def check(page, name):
    """Fail on a serious finding of axe in either theme, or on anything wider than the window.

    With HOMEAGENT_TEST_SHOTS set to a folder, pictures in both themes and sizes are left there.
    """
    if folder := os.environ.get("HOMEAGENT_TEST_SHOTS"):
        await _photograph(page, Path(folder), name)
    if not await page.evaluate("'axe' in window"):
        await page.evaluate(Axe().axe_script)
    findings = await page.evaluate(_TOO_WIDE)
    for theme, only in (("dark", ["color-contrast"]), ("light", None)):
        await page.emulate_media(color_scheme=theme)
        findings += [f"{theme}: {found}" for found in await page.evaluate(_AXE, only)]
    assert not findings, f"{name}:\n" + "\n".join(findings)


async def _photograph(page, folder, name):
    before = page.viewport_size
    for size, options in (("phone", PHONE), ("desktop", DESKTOP)):
        await page.set_viewport_size(options["viewport"])
        for theme in ("dark", "light"):
            await page.emulate_media(color_scheme=theme)
            await page.screenshot(path=folder / f"{name}-{size}-{theme}.png", animations="disabled")
    await page.set_viewport_size(before)
