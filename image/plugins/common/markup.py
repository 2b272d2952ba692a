"""The words of an HTML page or fragment."""

from html.parser import HTMLParser

from remote import line

MAX_CHARS = 1_000_000
_SKIPPED = {"script", "style", "template", "noscript", "svg", "nav", "select", "iframe"}
_BLOCKS = set("p div br li tr dt dd h1 h2 h3 h4 h5 h6 pre title section article blockquote".split())


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._skipping: list[str] = []

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag in _SKIPPED:
            self._skipping.append(tag)
        self._separate(tag)

    def handle_endtag(self, tag: str) -> None:
        if self._skipping[-1:] == [tag]:
            self._skipping.pop()
        self._separate(tag)

    def handle_data(self, data: str) -> None:
        if not self._skipping:
            self.parts.append(data.replace("\n", " "))

    def _separate(self, tag: str) -> None:
        self.parts.append("\n" if tag in _BLOCKS else " " if tag in ("td", "th") else "")


def words(html: str) -> str:
    reader = _Reader()
    reader.feed(html[:MAX_CHARS].replace("<![", "<!"))  # the parser raises at an unknown `<![`
    reader.close()
    lines = (line(text, MAX_CHARS) for text in "".join(reader.parts).split("\n"))
    return "\n".join(filter(None, lines))
