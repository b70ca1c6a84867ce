"""The library in memory: its chunks, searchable, caught up to a revision."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import sqlalchemy as sa

from memroute.records import Query
from memroute.retrieval.chunking import Chunk
from memroute.search import HybridIndex
from memroute.store.schema import chunks, removed_chunks


@dataclass(frozen=True)
class Passage:
    chunk: Chunk
    score: float
    revision: int


class Library:
    def __init__(self) -> None:
        self.revision = 0
        self._index = HybridIndex()
        self._chunks: dict[int, tuple[Chunk, int]] = {}

    def catch_up(self, connection: sa.Connection, revision: int) -> None:
        gone = connection.scalars(sa.select(removed_chunks.c.id).where(removed_chunks.c.revision > self.revision))
        removed = [id for id in gone if id in self._chunks]
        rows = connection.execute(sa.select(chunks).where(chunks.c.revision > self.revision)).all()
        for id in removed:
            del self._chunks[id]
        added = {row.id: (chunk_of(row), row.revision) for row in rows}
        vectors = np.array([np.frombuffer(row.vector, np.float32) for row in rows])
        self._index.update(list(added), [chunk.captioned for chunk, _ in added.values()], vectors, removed)
        self._chunks |= added
        self.revision = revision

    def search(self, queries: Sequence[Query], k: int) -> list[list[Passage]]:
        return [
            [Passage(self._chunks[hit.id][0], hit.score, self._chunks[hit.id][1]) for hit in hits]
            for hits in self._index.search(queries, k)
        ]


def chunk_of(row: sa.Row[*tuple[object, ...]]) -> Chunk:
    return Chunk(row.document_id, row.title, row.heading, row.page, row.text)
