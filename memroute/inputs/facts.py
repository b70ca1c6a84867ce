"""Tables of facts."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time

from memroute.inputs.headers import Columns
from memroute.inputs.limits import MAX_ANSWER_CHARS, MAX_QUESTION_CHARS
from memroute.inputs.rows import Row, TableOptions, Unclear
from memroute.inputs.tables import DEFAULT_OPTIONS, TableSource, read_rows
from memroute.records import FactRow

_LAYOUTS = (("question", "answer"), ("subject", "relation", "object"))
_SUBJECT_SLOT = re.compile(r"\[X\]|\{\}")
_OBJECT_SLOT = re.compile(r"\s*\[Y\]\s*\.?$")
_YES = {"true", "yes", "y", "t", "1", "1.0", "x", "是"}
_NO = {"false", "no", "n", "f", "0", "0.0", "", "否"}


def load_facts(source: TableSource, options: TableOptions = DEFAULT_OPTIONS) -> list[FactRow]:
    """One FactRow for each row, in order. Rows are neither merged nor compared."""
    return [_fact(row) for row in read_rows(source, Columns(options, _LAYOUTS))]


def _fact(row: Row) -> FactRow:
    is_triple = "relation" in row.cells and not row.text("question") and not row.text("answer")
    return FactRow(
        question=_triple_question(row) if is_triple else row.required("question", MAX_QUESTION_CHARS),
        answer=row.required("object" if is_triple else "answer", MAX_ANSWER_CHARS),
        id=row.text("id") or None,
        paraphrases=row.texts("paraphrases", MAX_QUESTION_CHARS, separator=r"[\n|]"),
        source=row.text("source") or None,
        volatile=_volatile(row),
        expires=_expires(row),
        where=row.where,
    )


def _triple_question(row: Row) -> str:
    subject, relation = row.required("subject"), row.required("relation")
    if _SUBJECT_SLOT.search(relation):
        question = subject.join(_SUBJECT_SLOT.split(_OBJECT_SLOT.sub("", relation)))
    else:
        question = f"What is the {relation.replace('_', ' ')} of {subject}?"
    return row.checked(question, "question", MAX_QUESTION_CHARS)


def _volatile(row: Row) -> bool:
    text = row.text("volatile")
    if text.casefold() not in _YES | _NO:
        raise row.error(f"volatile is {text[:40]!r}. Write true or false, or leave it empty.")
    return text.casefold() in _YES


def _expires(row: Row) -> datetime | None:
    cell = row.cells.get("expires")
    text = str(cell.moment) if isinstance(cell, Unclear) and cell.moment else row.text("expires")
    if not text:
        return None
    with suppress(ValueError):
        return datetime.combine(date.fromisoformat(text), time.max, UTC)
    with suppress(ValueError, OverflowError):
        # fromisoformat would take some Unix times for compact dates.
        if not text.isdigit():
            moment = datetime.fromisoformat(text)
            return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    raise row.error(
        f"expires is {text[:40]!r}, which is not an ISO date. "
        "Write year-month-day, as in 2027-01-31 or 2027-01-31T18:00+01:00."
    )
