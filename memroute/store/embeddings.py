"""Replacing every stored vector when the embedder changes."""

from collections.abc import Callable, Mapping, Sequence

import sqlalchemy as sa

from memroute.records import Vectors

Embed = Callable[[Sequence[str]], Vectors]


def replace_vectors(
    connection: sa.Connection, column: sa.Column[bytes], texts: Mapping[int, Sequence[str]], embed: Embed
) -> None:
    """Give each row, named by its primary key, the vectors of its texts."""
    unique = list({text for listed in texts.values() for text in listed})
    vectors = dict(zip(unique, embed(unique), strict=True))
    (key,) = column.table.primary_key
    rows = [{"row": id, "new": b"".join(vectors[text].tobytes() for text in listed)} for id, listed in texts.items()]
    if rows:
        change = column.table.update().where(key == sa.bindparam("row")).values({column: sa.bindparam("new")})
        connection.execute(change, rows)
