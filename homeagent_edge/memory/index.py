"""Database writes and search, shared by all the layers of memory."""

import asyncio
import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, TypeVar

from apsw import Connection
from msgspec.structs import replace

from homeagent_edge.contracts.agent import AGENT
from homeagent_edge.sdk import HubError, Origin, Sdk

from . import words
from .access import Visibility
from .items import PRIVATE_TURN, Item, Kind
from .vectors import Vectors

if TYPE_CHECKING:
    from .ranking import RankWeights

T = TypeVar("T")

MAX_QUERY = 1000
MAX_TERMS = 40
MAX_RESULTS = 200
SLICE_SECONDS = 0.015
SEARCH_PATIENCE = 10
TURN_PATIENCE = 0.25
"""Too short for the worker to start: a turn goes on with keywords, and finds it ready next time."""


class Index:
    def __init__(self, sdk: Sdk) -> None:
        self.sdk = sdk
        self.clock = sdk.clock
        self.store = sdk.database
        self.vectors = Vectors(sdk)
        self._slicing = asyncio.Lock()
        self.keep_private = sdk.services.get(AGENT).keep_private

    def note_private(self, recalled: Iterable[Item], origin: Origin) -> None:
        """A person's earlier talk is theirs alone too, but plugins heard most when it was said."""
        own = (item for item in recalled if item.owner)
        if any(item.kind != "turn" or item.id.endswith(PRIVATE_TURN) for item in own):
            self.keep_private(origin)

    async def write(self, job: Callable[[Connection], T]) -> T:
        """A durable write, after which whatever it added gets embedded."""

        def counted(db: Connection) -> T:
            result = job(db)
            self.vectors.count(db)
            return result

        result = await self.store.write(counted)
        self.vectors.wake()
        return result

    async def write_in_slices(self, job: Callable[[Connection], Iterator[object]]) -> None:
        """For long work: it is committed bit by bit, and other writes go between the bits.

        `job` is a generator that yields wherever it may be interrupted, with no query open. It
        must check its input first, as what has been committed stays. It runs to its end even if
        the caller is cancelled.
        """
        steps: list[Iterator[object]] = []

        def advance(db: Connection) -> bool:
            steps[:] = steps or [job(db)]
            until = time.monotonic() + SLICE_SECONDS
            return any(time.monotonic() > until for _ in steps[0])

        async def run() -> HubError | None:
            async with self._slicing:
                try:
                    while await self.store.write(advance):
                        pass
                except HubError as error:
                    return error
                await self.store.read(self.vectors.count)
                self.vectors.wake()
                return None

        if error := await asyncio.shield(self.sdk.spawn(run())):
            raise error

    async def search(
        self,
        text: str,
        visibility: Visibility,
        kinds: Sequence[Kind],
        limit: int,
        *,
        prefix: str = "",
        patience: float = SEARCH_PATIENCE,
        least_similarity: float = 0.15,
        weights: "RankWeights | None" = None,
    ) -> list[tuple[Item, float]]:
        from . import periods, ranking  # an idle hub needs neither

        text = text[:MAX_QUERY].encode(errors="replace").decode().strip()
        terms = list(dict.fromkeys(words.terms(text)))[:MAX_TERMS]
        weights = weights or ranking.RankWeights()
        speakers = await self._speakers(terms, visibility) if weights.speaker else []
        topic = _without(speakers, text) if weights.meaning else ""
        query = ranking.Query(
            terms,
            visibility,
            kinds,
            min(max(limit, 0), MAX_RESULTS),
            None,
            least_similarity,
            speakers,
            periods.spans(text, self.clock.local()),
            prefix,
            weights,
        )
        vector, ahead = await asyncio.gather(  # on two cores at once
            self.vectors.query(topic, patience),
            self.store.read(lambda db: ranking.keywords(db, query)),
        )
        query = replace(query, vector=vector)
        return await self.store.read(lambda db: ranking.rank(db, query, ahead))

    async def _speakers(self, terms: Sequence[str], visibility: Visibility) -> list[str]:
        spoke = "SELECT 1 FROM memory_items WHERE speaker = ? AND speaker != '' AND owner IN (?, ?)"
        return await self.store.read(
            lambda db: [t for t in terms if db.execute(f"{spoke} LIMIT 1", (t, *visibility)).get]
        )


def _without(speakers: Sequence[str], text: str) -> str:
    """A speaker's name draws the vector towards every greeting that holds it."""

    def kept(word: re.Match[str]) -> str:
        return "" if words.fold(word[1]) in speakers else word[0]

    return re.sub(r"(\w+)(?:['\u2019]s)?", kept, text).strip() or text
