"""Headlines from RSS and Atom feeds."""

import io
from typing import Annotated, Any, NamedTuple

from kept import Kept
from markup import words
from remote import UNTRUSTED, fetch, line, link, setting

from homeagent_plugin import Error, Sdk

MAX_FEEDS = 10
MAX_ITEMS = 50
NEWS = {
    "sentences": [
        "(what's|what is|what are) [in|on] the [latest] (news|headlines) [today]",
        "(read|tell|give) [me|us] (the|today's) [latest] (news|headlines) [today]",
        "[the|any] [latest] (news|headlines) [today]",
    ],
    "sample": "what's the news?",
    "read_only": True,
    "no_memory": True,
}


class Item(NamedTuple):
    published: str
    feed: str
    title: str
    link: str
    summary: str


class News(NamedTuple):
    items: list[Item]
    problems: list[str]


def read_feed(sdk: Sdk, name: str, url: str) -> list[Item]:
    import feedparser  # type: ignore[import-untyped, unused-ignore]  # loaded on first use

    status, headers, body = fetch(sdk, name, url)
    if status != 200:
        raise Error(f"{name} answered {status}")
    # As a stream, since the parser would open text or bytes that look like an address or a path.
    parsed = feedparser.parse(
        io.BytesIO(body),
        response_headers={"content-type": headers.get("Content-Type", ""), "content-location": url},
        sanitize_html=False,  # only the words are kept
        resolve_relative_uris=False,
    )
    if not parsed.get("version"):
        raise Error(f"{name} is not an RSS or Atom feed: check plugin.rss.urls")
    source = plain(parsed.feed, "title", 60) or name
    return [
        Item(dated(it), source, plain(it, "title", 160), link(it.get("link")), plain(it, "summary"))
        for it in sorted(parsed.entries, key=dated, reverse=True)[:MAX_ITEMS]
    ]


def plain(entry: Any, key: str, most: int = 300) -> str:
    text = entry.get(key, "")[:5000]
    is_text = entry.get(f"{key}_detail", {}).get("type") == "text/plain"
    return line(text if is_text else words(text), most)


def dated(entry: Any) -> str:
    when = entry.get("published_parsed") or dict(entry).get("updated_parsed")
    return "{:04}-{:02}-{:02} {:02}:{:02} UTC".format(*when) if when else ""


def read_all(sdk: Sdk) -> News:
    urls = setting(sdk, "urls", "the address of each feed").split()
    if len(urls) > MAX_FEEDS:
        raise Error(f"plugin.rss.urls may hold at most {MAX_FEEDS} addresses")
    items, problems = [], []
    for number, url in enumerate(urls, 1):
        try:
            items += read_feed(sdk, f"feed {number}", url)
        except Error as error:
            problems.append(str(error))
    if len(problems) == len(urls):
        raise Error("; ".join(problems))
    return News(sorted(items, key=lambda item: item.published, reverse=True), problems)


def headlines(news: News) -> list[str]:
    lines = [f"{it.feed}: {it.title or line(it.summary, 160)}" for it in news.items[:5]]
    return (lines or ["The feeds are empty."]) + [f"But {problem}." for problem in news.problems]


def start(sdk: Sdk) -> None:
    def rss_latest(about: Annotated[str, "Words that an item must hold"] = "") -> object:
        """The newest items of the household's news feeds."""
        news, wanted = kept.get(40), about.casefold().split()
        found = [
            item._asdict()
            for item in news.items
            if all(word in f"{item.feed} {item.title} {item.summary}".casefold() for word in wanted)
        ]
        return {"note": UNTRUSTED, "items": found[:8], "problems": news.problems}

    def answer(slots: dict[str, Any]) -> str:
        return kept.answer(lambda news: "\n".join(headlines(news)))

    kept = Kept(sdk, "News", lambda: read_all(sdk), headlines)
    kept.start()
    sdk.tool(rss_latest, read_only=True, on_demand=True, no_memory=True)
    sdk.intents.add("rss_headlines", NEWS, answer)
