"""Embedding in the background, and of queries. Without a model, search uses keywords alone."""

import asyncio
import contextlib
from collections import Counter

import apsw

from homeagent_edge.sdk import HubError, Sdk
from homeagent_edge.support.worker import Worker

from . import items
from .embedding_model import EmbeddingModel, chosen, load_extension
from .settings import MODEL

BATCH = 64
BATCH_CHARS = 1000
"""The worker is given so much at a time, so that a query is never stuck behind it for long."""
MAX_TEXT = 2000
LOOK_SECONDS = 60
RETRY_SECONDS = 300
KEPT_QUERIES = 64
_BINARY = bytes(b"01"[0 < byte < 128] for byte in range(256))


def signs(vector: bytes) -> bytes:
    """One bit for each dimension: an eighth of the size, and enough to pick candidates."""
    return int(vector.translate(_BINARY), 2).to_bytes(len(vector) // 8)


class Vectors:
    def __init__(self, sdk: Sdk) -> None:
        self.pending = 0
        self.counts: Counter[str] = Counter()
        self._sdk = sdk
        self._store = sdk.database
        self._wake = asyncio.Event()
        self._changing = asyncio.Lock()
        self._worker: Worker | None = None
        self._model: EmbeddingModel | None = None
        self._stored = ""
        self._failure = ""
        self._queries: dict[str, bytes] = {}

    async def start(self) -> None:
        [(self._stored, self.pending)] = await self._store.query(
            "SELECT ifnull((SELECT value FROM memory_state WHERE key = 'model'), ''),"
            " (SELECT count(*) FROM memory_pending)"
        )
        self._sdk.settings.watch(self._wake.set)
        self._sdk.events.subscribe("plugin.downloads.ready", lambda _event: self._wake.set())
        self._sdk.spawn(self._keep_up())

    async def close(self) -> None:
        if worker := self._worker:
            self._worker = self._model = None
            await worker.close()

    def status(self) -> dict[str, object]:
        try:
            if chosen(self._sdk) != self._model and not self._failure:
                self._wake.set()
            problem = self._failure
        except HubError as error:
            problem = str(error)
        return {
            "pending": self.pending,
            "vectors": not problem,
            "search": f"Keywords only: {problem}." if problem else "Keywords and meaning.",
            "model": self._sdk.settings.get(MODEL),
            "worker": self._worker.pid if self._worker else None,
        }

    def count(self, db: apsw.Connection) -> None:
        """Call at the end of a write that touched items, and `wake` after it."""
        self.pending = db.execute("SELECT count(*) FROM memory_pending").get

    def wake(self) -> None:
        if self.pending and not self._failure:
            self._wake.set()

    def forget_queries(self) -> None:
        self._queries.clear()

    async def query(self, text: str, patience: float) -> bytes | None:
        """None if there is no model, or no vector within `patience` seconds."""
        try:
            model = chosen(self._sdk)
            if not text or model.identity != self._stored or self._failure:
                return None
            worker = await self._worker_for(model)
        except HubError:
            return None
        if text in self._queries:
            self.counts["hits"] += 1
            return self._queries[text]
        try:
            async with asyncio.timeout(patience):
                [vector] = await worker.call([text[:MAX_TEXT]], list[bytes])
        except (TimeoutError, HubError):
            return None
        if model != self._model:
            return None
        self.counts["misses"] += 1
        if len(self._queries) >= KEPT_QUERIES:
            del self._queries[next(iter(self._queries))]
        self._queries[text] = vector
        return vector

    async def _keep_up(self) -> None:
        while True:
            self._wake.clear()
            try:
                model = chosen(self._sdk)
            except HubError:
                await self.close()
            else:
                await self._try(model)
            with contextlib.suppress(TimeoutError):
                async with self._sdk.clock.timeout(
                    RETRY_SECONDS if self._failure else LOOK_SECONDS
                ):
                    await self._wake.wait()

    async def _try(self, model: EmbeddingModel) -> None:
        for last in (False, True):  # a worker that was killed once deserves another start
            try:
                await self._catch_up(model)
            except HubError as error:
                if last:
                    self._failure = str(error)
                    self._sdk.status.warn("vectors", f"Memory searches by keyword only: {error}")
            else:
                self._failure = ""
                self._sdk.status.clear("vectors", "Memory searches by meaning again")
                return

    async def _worker_for(self, model: EmbeddingModel) -> Worker:
        """Its process starts only with the first call."""
        async with self._changing:
            if model != self._model or not self._worker:
                await self.close()
                await self._store.read(load_extension)
                self._queries.clear()
                module = f"{__package__}.embedder"
                self._worker = Worker("the embedding model", module, model.files, self._sdk.clock)
                self._model = model
            return self._worker

    async def _catch_up(self, model: EmbeddingModel) -> None:
        worker = await self._worker_for(model)
        if self._stored not in ("", model.identity):
            await worker.call(["a test"], list[bytes])  # the old vectors stay if this one is broken
        if self._stored != model.identity and (self._stored or self.pending):
            await self._store.write(lambda db: self._start_over(db, model))
            self._stored = model.identity
        while self.pending and chosen(self._sdk) == model:
            await self._embed_some(worker)

    def _start_over(self, db: apsw.Connection, model: EmbeddingModel) -> None:
        db.execute(
            "DELETE FROM memory_signs; DELETE FROM memory_vectors;"
            " INSERT OR IGNORE INTO memory_pending SELECT seq FROM memory_items;"
            " INSERT OR REPLACE INTO memory_state VALUES ('model', ?)",
            (model.identity,),
        )
        self.count(db)

    async def _embed_some(self, worker: Worker) -> None:
        rows = await self._store.query(
            "SELECT item, digest, vector, title, substr(content, 1, ?1), substr(cleaned, 1, ?1)"
            " FROM memory_pending LEFT JOIN memory_items ON seq = item"
            " LEFT JOIN memory_vectors USING (digest) ORDER BY item DESC LIMIT ?2",
            (MAX_TEXT, BATCH),
        )
        vectors = {row[1]: row[2] for row in rows if row[2]}
        texts = {row[1]: items.indexed(*row[3:]) for row in rows if row[1] and not row[2]}
        self.counts.update(hits=len(rows) - len(texts), misses=len(texts))
        while texts:
            some: dict[bytes, str] = {}
            while texts and sum(map(len, some.values())) < BATCH_CHARS:
                some.update([texts.popitem()])
            made = await worker.call(list(some.values()), list[bytes])
            vectors.update(zip(some, made, strict=True))

        def save(db: apsw.Connection) -> None:
            for seq, digest, *_ in rows:
                now = db.execute("SELECT digest FROM memory_items WHERE seq = ?", (seq,)).get
                if now != digest:  # changed or forgotten in the meantime
                    continue
                db.execute("DELETE FROM memory_pending WHERE item = ?", (seq,))
                if digest:
                    db.execute(
                        "INSERT OR IGNORE INTO memory_vectors VALUES (?, ?);"
                        " INSERT OR REPLACE INTO memory_signs"
                        " SELECT seq, owner, kind, ? FROM memory_items WHERE seq = ?",
                        (digest, vectors[digest], signs(vectors[digest]), seq),
                    )
            self.count(db)

        await self._store.write(save)
