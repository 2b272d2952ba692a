"""Web search through SearXNG, and the text of a page."""

import re
from typing import Annotated

from markup import words
from remote import UNTRUSTED, fetch, line, link, record, setting

from homeagent_plugin import Error, Sdk, decode

MAX_RESULTS = 6
PART_CHARS = 4000
_CHARSET = re.compile(rb"charset=[\"']?([\w-]+)", re.I)


def decoded(body: bytes, content_type: str) -> str:
    named = _CHARSET.search(content_type.encode()) or _CHARSET.search(body[:2048])
    try:
        return decode(body, named[1].decode() if named else "", "replace")
    except (LookupError, UnicodeError):  # the page names no character set that exists
        return decode(body, errors="replace")


def search(sdk: Sdk, query: str) -> object:
    url = setting(sdk, "base_url", "the address of a SearXNG server").rstrip("/")
    url = url.removesuffix("/search") + "/search"
    status, _, body = fetch(sdk, "SearXNG", url, query={"q": query, "format": "json"}, timeout=20)
    if status == 403:
        raise Error("SearXNG refuses JSON: add json to search.formats in its settings.yml")
    if status == 429:
        raise Error("SearXNG's limiter turns programs away: add the hub to pass_ip in limiter.toml")
    if status != 200:
        raise Error(f"SearXNG answered {status}")
    reply = record(body)
    if not isinstance(results := reply.get("results"), list):
        raise Error("the reply is not SearXNG's: check plugin.web.base_url")
    if not results and (failed := reply.get("unresponsive_engines")):
        raise Error(f"nothing was found, and these engines did not answer: {line(failed)}")
    found = [
        {"title": line(it.get("title")), "url": it["url"], "text": line(it.get("content"), 300)}
        for it in results
        if isinstance(it, dict) and link(it.get("url"))
    ]
    return {"note": UNTRUSTED, "results": found[:MAX_RESULTS]}


def read_page(sdk: Sdk, url: str, offset: int) -> object:
    if not link(url):
        raise Error("the address must start with http:// or https://, and hold no spaces")
    # The model chose this address, perhaps on a page's advice.
    public_only = not sdk.settings.all()["allow_private"]
    status, headers, body = fetch(sdk, "the page", url, public_only=public_only, timeout=20)
    if status != 200:
        raise Error(f"the page answered {status}")
    kind = headers.get("Content-Type", "text/html").lower()
    if not re.match(r"text/|application/([\w.-]+\+)?(json|xml)", kind):
        raise Error(f"the page is {line(kind, 60)}, which is not text")
    text = decoded(body, kind)
    text = words(text) if "html" in kind else text
    start = max(offset, 0)
    end = start + PART_CHARS
    part = "\n".join(line(row, PART_CHARS) for row in text[start:end].split("\n"))
    return {"note": UNTRUSTED, "text": part} | ({"next_offset": end} if end < len(text) else {})


def start(sdk: Sdk) -> None:
    def web_search(query: str) -> object:
        """Search the web."""
        return search(sdk, query)

    def web_fetch(url: str, offset: Annotated[int, "A next_offset, to read on"] = 0) -> object:
        """Read the text of a web page."""
        return read_page(sdk, url.strip(), offset)

    for tool in (web_search, web_fetch):
        sdk.tool(
            tool, role="member", read_only=True, parallel_safe=True, on_demand=True, no_memory=True
        )
