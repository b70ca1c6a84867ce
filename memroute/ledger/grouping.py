"""Turning a file's rows into facts: rows with one id, or one question, are one fact."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Literal

from memroute.errors import InputError
from memroute.records import FactRow
from memroute.text.words import question_key

OnConflict = Literal["error", "first", "last"]
_CONFLICTS_SHOWN = 5


def distinct(wordings: Iterable[str]) -> tuple[str, ...]:
    first: dict[str, str] = {}
    for wording in wordings:
        first.setdefault(question_key(wording), wording)
    return tuple(first.values())


def without_conflicts(rows: Sequence[FactRow], on_conflict: OnConflict) -> list[FactRow]:
    """Drop or refuse the rows that give a question, or an id, a second answer."""
    step = -1 if on_conflict == "last" else 1
    seen: dict[tuple[str, str], FactRow] = {}
    kept, conflicts = [], []
    for row in rows[::step]:
        names = {("question", question_key(text)): f'"{text}"' for text in (row.question, *row.paraphrases)}
        if row.id:
            names["id", row.id] = f"the id {row.id}"
        clash = next((name for name in names if seen.get(name, row).answer != row.answer), None)
        if clash:
            conflicts.append(f"{row.where}: {names[clash]} has a different answer at {seen[clash].where}.")
        else:
            kept.append(row)
            seen.update({name: seen.get(name, row) for name in names})
    if conflicts and on_conflict == "error":
        more = len(conflicts) - _CONFLICTS_SHOWN
        lines = conflicts[:_CONFLICTS_SHOWN] + [f"And {more} more."] * (more > 0)
        advice = "Keep one answer for each, or choose with --on-conflict first or --on-conflict last."
        raise InputError("\n".join([*lines, f"Nothing was changed. {advice}"]))
    return kept[::step]


def grouped(rows: Sequence[FactRow]) -> list[FactRow]:
    """One row for each fact, in file order, with its other wordings as paraphrases."""
    groups: list[list[FactRow]] = []
    by_id: dict[str | None, list[FactRow]] = {}
    by_question: dict[str, list[FactRow]] = {}
    for row in rows:
        group = by_id.get(row.id) if row.id else by_question.get(question_key(row.question))
        if group is None:
            groups.append(group := [])
        group.append(row)
        by_id[row.id] = group
        by_question.update({question_key(text): group for text in (row.question, *row.paraphrases)})
    return [_merged(group) for group in groups]


def _merged(group: list[FactRow]) -> FactRow:
    wordings = distinct(text for row in group for text in (row.question, *row.paraphrases))
    return replace(
        group[0],
        paraphrases=wordings[1:],
        source=next((row.source for row in group if row.source), None),
        volatile=any(row.volatile for row in group),
        expires=min((row.expires for row in group if row.expires), default=None),
    )
