"""The configured model sources, in the order in which they are tried."""

import asyncio
import re
from collections.abc import Callable, Sequence
from typing import Literal

from msgspec import Struct
from yarl import URL

from homeagent_edge.sdk import ConflictError, InvalidError, NotFoundError, Sdk

from . import settings

Api = Literal["openai", "anthropic"]

ENVIRONMENT = "environment"
MAX_SOURCES = 8
_NAME = re.compile(r"\w[\w .-]{0,39}")


class Source(Struct, frozen=True):
    name: str
    url: str
    api: Api = "openai"
    model: str = ""
    """Blank takes the first chat model that the server lists."""
    key: str = ""
    free: bool = False
    """Costs nothing, so the daily cap leaves it alone."""

    def __repr__(self) -> str:
        return f"Source({self.name!r})"


class SourceForm(Struct, frozen=True, forbid_unknown_fields=True):
    """A source as an owner gives it."""

    url: str
    api: Api | None = None
    model: str = ""
    key: str | None = None
    """Left out, the stored key is kept."""
    free: bool = False


def base_url(text: str) -> str:
    """The API's base, from any of the forms that providers print. Errors never repeat `text`."""
    try:
        url = URL(text.strip())
        sound = url.scheme in ("http", "https") and url.port and (url.host or "").encode("idna")
    except ValueError:
        sound = False
    if not sound or len(text) > 500 or len(text.split()) > 1:
        raise InvalidError("the model server's URL must look like http://localhost:11434/v1")
    if url.user or url.password or url.query_string or url.fragment:
        raise InvalidError(
            "the model server's URL cannot hold a login or a query; give the key by itself"
        )
    path = re.sub(r"/(chat/completions|messages)$", "", url.raw_path.rstrip("/"))
    return f"{url.origin()}{path or '/v1'}"


def _checked(name: str, form: SourceForm, stored: Source | None = None) -> Source:
    url = base_url(form.url)
    key = (form.key or "").strip()
    if form.key is None and stored and stored.key:
        if url != stored.url:
            raise InvalidError(
                f"the URL of {name} has changed, so give its key again, or an empty one for none"
            )
        key = stored.key
    if not re.fullmatch(r"[ -~]{0,4096}", key):
        raise InvalidError("the key must be one line of plain ASCII, up to 4096 characters")
    if len(form.model) > 200:
        raise InvalidError("the model's name is longer than 200 characters")
    api = form.api or ("anthropic" if URL(url).host == "api.anthropic.com" else "openai")
    return Source(name, url, api, form.model.strip(), key, form.free)


class Sources:
    def __init__(self, sdk: Sdk, changed: Callable[[], None]) -> None:
        self._sdk = sdk
        self._changed = changed
        self._fixed: list[Source] = []
        self._stored: list[Source] = []
        self._editing = asyncio.Lock()

    async def load(self) -> None:
        self._stored = await self._sdk.storage.get("sources", list[Source]) or []
        self._read_environment()
        for source in self.all():
            self._protect(source)

    def all(self) -> list[Source]:
        return self._fixed + self._stored

    def get(self, name: str) -> Source:
        if source := self._find(name):
            return source
        raise NotFoundError(f"there is no model source called {name}")

    def preview(self, name: str, form: SourceForm) -> Source:
        """What saving `form` would give."""
        if not _NAME.fullmatch(name):
            raise InvalidError(
                "a source's name is 1 to 40 letters, digits, spaces, dots and dashes"
            )
        source = _checked(name, form, self._find(name))
        self._protect(source)
        return source

    async def put(self, name: str, form: SourceForm) -> Source:
        """A new source goes last; a replaced one keeps its place."""
        _refuse_fixed(name)
        async with self._editing:
            source = self.preview(name, form)
            by_name = {stored.name: stored for stored in self._stored} | {name: source}
            if len(by_name) > MAX_SOURCES:
                raise ConflictError(f"there can be at most {MAX_SOURCES} model sources")
            await self._save(list(by_name.values()))
        return source

    async def remove(self, name: str) -> None:
        async with self._editing:
            gone = self.get(name)
            _refuse_fixed(name)
            await self._save([source for source in self._stored if source != gone])

    async def reorder(self, names: Sequence[str]) -> None:
        """Put these first. The rest follow as they were."""
        async with self._editing:
            order = list(dict.fromkeys([*map(self.get, names), *self._stored]))
            if any(source in self._fixed for source in order[1:]):
                raise ConflictError("the source set by HOMEAGENT_LLM_URL always comes first")
            await self._save([source for source in order if source not in self._fixed])

    def _find(self, name: str) -> Source | None:
        return next((source for source in self.all() if source.name == name), None)

    def _protect(self, source: Source) -> None:
        # Ollama's docs give its name as a dummy key. Masking that would garble every mention.
        if source.key not in ("", "ollama"):
            self._sdk.secrets.protect(source.key)

    async def _save(self, sources: list[Source]) -> None:
        await self._sdk.storage.set("sources", sources)
        self._stored = sources
        self._changed()

    def _read_environment(self) -> None:
        url, model, key = map(self._sdk.settings.get, (settings.URL, settings.MODEL, settings.KEY))
        if url:
            try:
                self._fixed = [_checked(ENVIRONMENT, SourceForm(url, model=model, key=key))]
            except InvalidError as error:
                self._sdk.status.warn(ENVIRONMENT, f"HOMEAGENT_LLM_URL is not used: {error}")
        elif model or key:
            self._sdk.status.warn(
                ENVIRONMENT,
                "HOMEAGENT_LLM_MODEL and HOMEAGENT_LLM_KEY do nothing without HOMEAGENT_LLM_URL",
            )


def _refuse_fixed(name: str) -> None:
    if name == ENVIRONMENT:
        raise ConflictError(f"the source called {name} is set by HOMEAGENT_LLM_URL alone")
