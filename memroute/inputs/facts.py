"""Tables of facts."""

import re
from contextlib import suppress
from datetime import UTC, datetime, time

from memroute.inputs.headers import Columns
from memroute.inputs.limits import MAX_ANSWER_CHARS, MAX_QUESTION_CHARS
from memroute.inputs.rows import Row, TableOptions, Unclear
from memroute.inputs.tables import DEFAULT_OPTIONS, TableSource, read_rows
from memroute.records import FactRow

_LAYOUTS = (("question", "answer"), ("subject", "relation", "object"))
_SUBJECT_SLOT = re.compile(r"\[X\]|\{\}")
_OBJECT_SLOT = re.compile(r"\s*\[Y\]\s*\.?$")
# Only spellings in which day and month cannot be confused.
_DATE_SPELLINGS = ("%Y-%m-%d", "%Y/%m/%d", "%Y年%m月%d日", "%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y")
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
    for spelling in _DATE_SPELLINGS:
        with suppress(ValueError):
            return datetime.combine(datetime.strptime(text, spelling), time.max, UTC)
    if ":" in text:  # fromisoformat would also take some Unix times, as compact dates
        with suppress(ValueError, OverflowError):
            moment = datetime.fromisoformat(text)
            return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    raise row.error(
        f"expires is {text[:40]!r}, which is ambiguous or not a date. "
        "Write year-month-day, as in 2027-01-31 or 2027-01-31T18:00+01:00."
    )
