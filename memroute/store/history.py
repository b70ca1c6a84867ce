"""The rows that say where each checkpoint came from."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from memroute.store.database import Head, read_head, set_head
from memroute.store.schema import calibrations, checkpoints


@dataclass(frozen=True)
class Checkpoint:
    """`revision` is the ledger's when it was made. `probe` is the guard's report."""

    id: str
    parent: str | None
    created: datetime
    kind: str
    current: bool
    pruned: bool
    revision: int
    revision_before: int
    added: int
    changed: int
    removed: int
    probe: dict[str, Any]


def history(connection: sa.Connection) -> list[Checkpoint]:
    """Oldest first."""
    current = read_head(connection).checkpoint
    return [
        Checkpoint(
            row.id,
            row.parent,
            datetime.fromtimestamp(row.created, UTC),
            row.kind,
            row.id == current,
            row.pruned,
            row.revision,
            **row.report,
        )
        for row in connection.execute(sa.select(checkpoints).order_by(checkpoints.c.number))
    ]


def publish(
    connection: sa.Connection, id: str, parent: Head, kind: str, anchors: str, report: Mapping[str, Any]
) -> int | None:
    """Make a checkpoint current, if its parent still is. Returns its number."""
    head = read_head(connection)
    if head.checkpoint != parent.checkpoint:
        return None
    row: dict[str, Any] = {
        "id": id,
        "parent": head.checkpoint,
        "created": time.time(),
        "kind": kind,
        "revision": parent.revision,
    }
    row |= {"calibration": head.calibration, "anchors": anchors, "report": report, "pruned": False}
    set_head(connection, checkpoint=id)
    number: int = connection.execute(checkpoints.insert().values(row).returning(checkpoints.c.number)).scalar_one()
    return number


def restore(connection: sa.Connection, id: str) -> None:
    calibration = connection.scalar(sa.select(checkpoints.c.calibration).where(checkpoints.c.id == id))
    set_head(connection, checkpoint=id, calibration=calibration)


def made_since(connection: sa.Connection, kind: str, moment: float) -> int:
    recent = sa.select(sa.func.count()).where(checkpoints.c.kind == kind, checkpoints.c.created > moment)
    return connection.execute(recent).scalar_one()


def prune(connection: sa.Connection, keep: int) -> tuple[set[str], list[str]]:
    """Mark all but the newest checkpoints, and those whose anchors they use, as pruned. Returns both sets."""
    rows = connection.execute(sa.select(checkpoints).where(~checkpoints.c.pruned).order_by(-checkpoints.c.number)).all()
    needed = {id for row in rows[:keep] for id in (row.id, row.anchors)}
    gone = [row.id for row in rows if row.id not in needed]
    if gone:
        connection.execute(checkpoints.update().where(checkpoints.c.id.in_(gone)).values(pruned=True))
        used = [row.calibration for row in rows if row.id in needed and row.calibration]
        connection.execute(calibrations.delete().where(calibrations.c.id.not_in(used)))
    return needed, gone
