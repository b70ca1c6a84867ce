"""Stored calibrations, and the real questions that they are fitted on."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import sqlalchemy as sa

from memroute.records import LabelledQuestion
from memroute.store.database import Head, set_head
from memroute.store.schema import calibrations, checkpoints, saved_choice, saved_questions


def read_calibration(connection: sa.Connection, head: Head) -> Mapping[str, Any] | None:
    """The current one, unless it was fitted on another embedder's scores."""
    current = (calibrations.c.id == head.calibration) & (calibrations.c.embedder == head.embedder)
    content: Mapping[str, Any] | None = connection.scalar(sa.select(calibrations.c.content).where(current))
    return content


def is_inherited(connection: sa.Connection, head: Head) -> bool:
    """Whether `teach` or `rollback` has carried the calibration to a state that it was not fitted in."""
    newest = connection.execute(
        sa.select(calibrations.c.id, calibrations.c.checkpoint).order_by(-calibrations.c.id)
    ).first()
    return head.calibration is not None and tuple(newest or ()) != (head.calibration, head.checkpoint)


def write_calibration(connection: sa.Connection, head: Head, content: Mapping[str, Any]) -> None:
    """Make it current, and the one that a rollback to the head's checkpoint restores."""
    row = calibrations.insert().values(checkpoint=head.checkpoint, embedder=head.embedder, content=content)
    id = connection.scalar(row.returning(calibrations.c.id))
    connection.execute(checkpoints.update().where(checkpoints.c.id == head.checkpoint).values(calibration=id))
    set_head(connection, calibration=id)


@dataclass(frozen=True)
class SavedSweep:
    """An applied sweep. `choice` has the fields of a calibration that later ones keep."""

    labels: Sequence[LabelledQuestion]
    choice: Mapping[str, Any]


def read_sweep(connection: sa.Connection) -> SavedSweep:
    labels = [
        LabelledQuestion(row.question, **row.label | {"answers": tuple(row.label["answers"])})
        for row in connection.execute(sa.select(saved_questions).order_by(saved_questions.c.id))
    ]
    return SavedSweep(labels, connection.scalar(sa.select(saved_choice.c.content)) or {})


def write_sweep(connection: sa.Connection, sweep: SavedSweep) -> None:
    connection.execute(saved_questions.delete())
    connection.execute(saved_choice.delete())
    rows = [{"question": label.pop("question"), "label": label} for label in map(asdict, sweep.labels)]
    connection.execute(saved_questions.insert(), rows)
    connection.execute(saved_choice.insert().values(content=sweep.choice))
