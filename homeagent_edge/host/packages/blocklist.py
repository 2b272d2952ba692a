"""The catalogue's list of banned plugins. A copy is kept, so that it applies offline."""

import logging
import posixpath
import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

import msgspec

from homeagent_edge.contracts.packages import Removal, Source
from homeagent_edge.sdk import InvalidError, parse_json
from homeagent_edge.support.files import replace_file

_LOG = logging.getLogger("homeagent.packages")


class Blocklist:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.entries: tuple[Removal, ...] = ()
        try:
            self.entries = parse_json(path.read_bytes(), tuple[Removal, ...], str(path))
        except FileNotFoundError:
            pass
        except (OSError, InvalidError) as error:
            _LOG.warning("the removal list is empty until the catalogue is read again: %s", error)

    def replace(self, entries: Sequence[Removal]) -> None:
        self._path.parent.mkdir(exist_ok=True)
        replace_file(self._path, msgspec.json.encode(entries))
        self.entries = tuple(entries)

    def find(self, name: str, source: Source, sha256: str | None) -> Removal | None:
        for entry in self.entries:
            if (
                (name and entry.name.casefold() == name.casefold())
                or (sha256 and (entry.sha256 or "").lower() == sha256.lower())
                or (entry.url and any(_covers(entry.url, url) for url in source.locations))
            ):
                return entry
        return None


def _covers(listed: str, url: str) -> bool:
    """A listed URL stands for all that is beneath it, with any further query."""
    try:
        (place, query), (other, other_query) = _canonical(listed), _canonical(url)
    except ValueError:
        return listed == url
    return other.startswith(place) and query <= other_query


def _canonical(url: str) -> tuple[str, set[tuple[str, str]]]:
    """Without what can differ between two spellings of one address."""
    parts = urlsplit(url.strip())
    host = (parts.hostname or "").rstrip(".").encode("idna").decode().removeprefix("www.")
    port = "" if parts.port in (None, 80, 443) else parts.port
    path = posixpath.normpath(re.sub("/+", "/", f"/{unquote(parts.path)}")).casefold()
    return f"{host}:{port}{path.rstrip('/').removesuffix('.git')}/", set(parse_qsl(parts.query))
