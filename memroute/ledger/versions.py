"""Versions of facts, and the tables that hold them."""

import hashlib
import json
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

import numpy as np
import sqlalchemy as sa

from memroute.records import Fact, Vectors
from memroute.store.schema import chunks, fact_versions, imported_rows
from memroute.text.words import question_key


@dataclass(frozen=True)
class Version:
    """One state of a fact. `passage` is the digest of the chunk that a distilled fact rests on."""

    id: str
    wordings: tuple[str, ...]
    answer: str
    source: str | None = None
    volatile: bool = False
    expires: float | None = None
    passage: str | None = None
    retracted: bool = False
    revision: int = field(default=0, compare=False)

    @property
    def question(self) -> str:
        return self.wordings[0]

    @cached_property
    def keys(self) -> tuple[str, ...]:
        return tuple(map(question_key, self.wordings))

    @cached_property
    def digest(self) -> str:
        """Names what the weights learn of this version, so that restoring a fact restores its place there."""
        return hashlib.sha256(json.dumps([self.id, self.wordings, self.answer]).encode()).hexdigest()[:16]

    @property
    def live(self) -> bool:
        return not self.retracted and (self.expires is None or time.time() < self.expires)

    @property
    def trainable(self) -> bool:
        return self.live and not self.volatile

    def content(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _CONTENT}

    def as_fact(self, held: Mapping[str, object]) -> Fact:
        expires = None if self.expires is None else datetime.fromtimestamp(self.expires, UTC)
        in_weights = self.trainable and self.digest in held
        return Fact(
            self.id,
            self.question,
            self.answer,
            self.wordings[1:],
            self.source,
            self.volatile,
            expires,
            in_weights,
        )


_CONTENT = ("wordings", "answer", "source", "volatile", "expires", "passage", "retracted")
Imports = dict[str, dict[str, Version]]
"""Each origin's rows at its last import, by fact id."""


def _version(id: str, content: Mapping[Any, Any], revision: int = 0) -> Version:
    values: dict[str, Any] = {name: content[name] for name in _CONTENT} | {"wordings": tuple(content["wordings"])}
    return Version(id, **values, revision=revision)


def versions_after(connection: sa.Connection, revision: int) -> Iterator[tuple[Version, Vectors]]:
    query = sa.select(fact_versions).where(fact_versions.c.revision > revision).order_by("revision", "version")
    for row in connection.execute(query).mappings():
        version = _version(row["fact_id"], row, row["revision"])
        yield version, np.frombuffer(row["vectors"], np.float32).reshape(len(version.wordings), -1)


def newest_versions(connection: sa.Connection, until: int | None = None) -> dict[str, Version]:
    """Each fact, retracted ones included, as it is now or as it was at a revision."""
    query = sa.select(*fact_versions.c["fact_id", "revision", *_CONTENT]).order_by(fact_versions.c.version)
    if until is not None:
        query = query.where(fact_versions.c.revision <= until)
    rows = connection.execute(query).mappings()
    return {row["fact_id"]: _version(row["fact_id"], row, row["revision"]) for row in rows}


def append_versions(
    connection: sa.Connection, versions: Sequence[Version], vectors: Mapping[str, Vectors], revision: int
) -> None:
    rows = [
        version.content()
        | {"fact_id": version.id, "revision": revision}
        | {"vectors": b"".join(vectors[wording].tobytes() for wording in version.wordings)}
        for version in versions
    ]
    if rows:
        connection.execute(fact_versions.insert(), rows)


def read_imports(connection: sa.Connection, until: int | None = None) -> Imports:
    query = sa.select(imported_rows).order_by(imported_rows.c.revision)
    if until is not None:
        query = query.where(imported_rows.c.revision <= until)
    imports: Imports = defaultdict(dict)
    for row in connection.execute(query):
        if row.content is None:
            del imports[row.origin][row.fact_id]
        else:
            imports[row.origin][row.fact_id] = _version(row.fact_id, row.content)
    return dict(imports)


def import_differences(before: Imports, after: Imports) -> list[dict[str, Any]]:
    """The rows of `imported_rows` that turn `before` into `after`, for the origins in `after`."""
    return [
        {"origin": origin, "fact_id": id, "content": rows[id].content() if id in rows else None}
        for origin, rows in after.items()
        for id in rows.keys() | before.get(origin, {}).keys()
        if rows.get(id) != before.get(origin, {}).get(id)
    ]


def retract_unsupported(connection: sa.Connection, revision: int) -> None:
    """Retract the distilled facts whose passage has changed or gone."""
    newest = sa.select(sa.func.max(fact_versions.c.version)).group_by(fact_versions.c.fact_id)
    query = sa.select(fact_versions).where(
        fact_versions.c.passage.is_not(None),
        ~fact_versions.c.retracted,
        fact_versions.c.version.in_(newest),
        fact_versions.c.passage.not_in(sa.select(chunks.c.digest)),
    )
    rows = [
        {name: value for name, value in row.items() if name != "version"} | {"revision": revision, "retracted": True}
        for row in connection.execute(query).mappings()
    ]
    if rows:
        connection.execute(fact_versions.insert(), rows)
