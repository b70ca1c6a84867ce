"""Writing memories: as they are, or drawn from a message with their conflicts resolved."""

import secrets
import time
from collections.abc import Mapping, Sequence
from typing import Any

from memroute.memory.bank import Bank
from memroute.memory.claims import claim_of
from memroute.memory.conflicts import repeats, supersedes
from memroute.memory.extraction import Statement, is_safety_fact
from memroute.memory.index import UserIndex, vector_of
from memroute.memory.rows import Row, UserRows, importance
from memroute.records import MemoryKind, Query, Vectors
from memroute.store.schema import memories

RIVALS = 12  # the nearest memories, which a statement is compared with beside those that share its attribute
_DAY = 24 * 3600
_EVICTED_AT_ONCE = 0.01  # of the cap, since each eviction makes the user's index start again


def new_row(
    bank: Bank, text: str, kind: MemoryKind, vector: Vectors, said: float, *, pinned: bool, **more: Any
) -> dict[str, Any]:
    days = bank.settings.expire_days
    return {
        "id": f"m{secrets.token_hex(8)}",
        "text": text,
        "kind": kind,
        "said": said,
        "used": said,
        "strength": 1,
        "pinned": pinned,
        "stated": False,
        "expires": said + days * _DAY if days and not pinned else None,
        "metadata": {},
        "superseded_by": None,
        "path": None,
        "vector": vector.tobytes(),
    } | {name: value for name, value in more.items() if value is not None}


def insert(bank: Bank, rows: UserRows, new: Sequence[Mapping[str, Any]]) -> None:
    """Expired memories are deleted here, and past the cap the least important ones."""
    now, cap = time.time(), bank.settings.max_per_user
    rows.delete(memories.c.expires < now)
    if (excess := rows.count() + len(new) - cap) > 0:
        spare = sorted(
            rows.select(~memories.c.pinned | memories.c.superseded_by.is_not(None)),
            key=lambda row: (row.superseded_by is None, importance(row, now, bank.settings.half_life_days)),
        )
        rows.delete(memories.c.id.in_([row.id for row in spare[: excess + int(cap * _EVICTED_AT_ONCE)]]))
    rows.insert(new)


def keep(bank: Bank, key: str, statement: Statement, said: float, siblings: Sequence[str]) -> str | None:
    """Store a statement, and return its memory's id. It never supersedes `siblings`, from the same message."""
    claim = claim_of(statement.text, False, statement.context)
    if not statement.stands and not claim.signals_change:
        return None
    (query,) = bank.models.embedder.queries([statement.text])
    while True:
        with bank.index(key) as index:
            rivals = _rivals(index, query, statement)
            same, older, newer = _compare(
                bank, statement, query, said, [r for r in rivals if r.id not in siblings or _corrects(statement)]
            )
            if not (statement.stands or older or claim.owner or (claim.now and claim.attributes)):
                return None
            with bank.writing(key) as rows:
                if rows.stamp() != index.stamp:
                    continue  # another process wrote for this user meanwhile
                if same:
                    used, pinned = max(same.used, said), same.pinned or statement.pinned
                    expires = None if pinned or same.expires is None else same.expires + max(said - same.said, 0)
                    values = {"said": max(same.said, said), "used": used, "pinned": pinned, "expires": expires}
                    rows.update([same.id], strength=same.strength + 1, **values)
                    rows.update([row.id for row in older], superseded_by=same.id)
                    return str(same.id)
                successor = newer.id if newer else None
                row = new_row(
                    bank,
                    statement.text,
                    statement.kind,
                    query.vector,
                    said,
                    pinned=statement.pinned,
                    stated=True,
                    superseded_by=successor,
                )
                rows.update([old.id for old in older], superseded_by=row["id"])
                insert(bank, rows, [row])
                return str(row["id"])


def _corrects(statement: Statement) -> bool:
    claim = claim_of(statement.text)
    return claim.replaced or claim.now


def _rivals(index: UserIndex, query: Query, statement: Statement) -> list[Row]:
    claim = claim_of(statement.text, statement.kind == "instruction")
    near = [row for row in index.nearest(query, RIVALS) if row.stated]
    return list({row.id: row for row in (*near, *index.setting(claim.attributes, claim.owner))}.values())


def _compare(
    bank: Bank, statement: Statement, query: Query, said: float, rivals: Sequence[Row]
) -> tuple[Row | None, list[Row], Row | None]:
    """The memory that it repeats, those that it supersedes, and one said later that supersedes it."""
    claim = claim_of(statement.text, statement.kind == "instruction", statement.context)
    same, older, newer = None, [], None

    def contradiction(earlier: str, later: str) -> float:
        return bank.models.inference.contradiction(earlier, later)

    for row in rivals:
        other, cosine = (
            claim_of(row.text, row.kind == "instruction"),
            float(vector_of(row) @ query.vector) * query.legible,
        )
        if repeats(claim, other):
            same = row
        elif row.said <= said and supersedes(claim, other, cosine, contradiction, safety=is_safety_fact(row.text)):
            older.append(row)
        elif row.said > said and supersedes(other, claim, cosine, contradiction, safety=is_safety_fact(statement.text)):
            newer = row
    return same, older, newer
