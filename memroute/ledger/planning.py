"""Working out what an import changes. Nothing here reads or writes."""

import hashlib
from collections import ChainMap, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from memroute.errors import InputError, check_removal
from memroute.ledger.grouping import distinct
from memroute.ledger.versions import Imports, Version, import_differences
from memroute.records import Action, FactRow
from memroute.text.words import question_key


@dataclass(frozen=True)
class Change:
    """A fact as the user gave it, and the live version that it meets in the ledger."""

    action: Action
    fact: Version
    before: Version | None


@dataclass(frozen=True)
class Plan:
    changes: list[Change]
    versions: list[Version]
    imported_rows: list[dict[str, Any]] = field(default_factory=list)

    def count(self, action: Action) -> int:
        return sum(change.action == action for change in self.changes)


def plan_import(
    sources: Mapping[str | None, Sequence[FactRow]],
    facts: Mapping[str, Version],
    imports: Imports,
    *,
    yes: bool,
) -> Plan:
    """Apply the rows that each origin added, changed or deleted since its last import.

    Rows whose origin is None have no last import, and are always applied.
    """
    planner = _Planner(facts, imports)
    listed = {origin: planner.apply_rows(origin, rows) for origin, rows in sources.items()}
    after = {origin: rows for origin, rows in listed.items() if origin is not None}
    for origin, rows in after.items():
        previous = imports.get(origin, {})
        removed = sum(planner.drop_row(row, imports | after) for id, row in previous.items() if id not in rows)
        if not yes:
            check_removal(removed, len(previous), f"facts from {origin}")
    return Plan(planner.changes, list(planner.written.values()), import_differences(imports, after))


def plan_versions(versions: Iterable[Version], facts: Mapping[str, Version]) -> Plan:
    """Make these versions current."""
    planner = _Planner(facts, {}, steals=False)
    for version in versions:
        planner.write(version)
    return Plan(planner.changes, list(planner.written.values()))


class _Planner:
    def __init__(self, facts: Mapping[str, Version], imports: Imports, *, steals: bool = True) -> None:
        self.changes: list[Change] = []
        self.written: dict[str, Version] = {}
        self._facts = ChainMap(self.written, dict(facts))
        self._imports, self._steals = imports, steals
        self._owners: dict[str, list[str]] = defaultdict(list)
        for fact in sorted(facts.values(), key=lambda fact: fact.retracted) if steals else ():
            for key in fact.keys:
                self._owners[key].append(fact.id)

    def apply_rows(self, origin: str | None, rows: Sequence[FactRow]) -> dict[str, Version]:
        previous = self._imports.get(origin, {}) if origin else {}
        known = {fact.keys[0]: id for id, fact in previous.items()}
        taken = {row.id for row in rows if row.id}
        # A question that was imported before keeps its fact, even if a new row also words that fact.
        taken |= {known[key] for row in rows if (key := question_key(row.question)) in known and not row.id}
        listed = {}
        for row in rows:
            key = question_key(row.question)
            id = row.id or known.get(key)
            if id is None or (not row.id and id in listed):
                id = self._id_for(key, taken)
            taken.add(id)
            expires = row.expires.timestamp() if row.expires else None
            fact = Version(id, (row.question, *row.paraphrases), row.answer, row.source, row.volatile, expires)
            listed[id] = fact
            if fact == previous.get(id):
                self.changes.append(Change("unchanged", fact, self._live(id)))
                continue
            if origin and id not in previous:
                self._check_id_is_free(fact, row)
            old, now = previous.get(id), self._facts.get(id)
            if old and now and (old.keys[0], old.answer) == (key, fact.answer):
                # Only a side column changed, so a correction or retraction still stands.
                fact = replace(fact, answer=now.answer, retracted=now.retracted)
            self.write(self._with_other_wordings(fact, old))
        return listed

    def drop_row(self, row: Version, imports: Imports) -> bool:
        """Retract a deleted row's fact, unless another origin lists it with the same answer. True if it goes."""
        current = self._live(row.id)
        if not current or any(row.id in rows and rows[row.id].answer == current.answer for rows in imports.values()):
            return False
        self.write(replace(current, retracted=True))
        return True

    def write(self, fact: Version) -> None:
        before = self._live(fact.id)
        if fact == before or (fact.retracted and not before):
            self.changes.append(Change("unchanged", fact, before))
            return
        self.changes.append(Change("removed" if fact.retracted else "changed" if before else "added", fact, before))
        self.written[fact.id] = fact
        if not fact.retracted:
            self._take_wordings(fact)
            for key in fact.keys if self._steals else ():
                self._owners[key].append(fact.id)

    def _take_wordings(self, fact: Version) -> None:
        """A question has one answer, so a fact that gave it another one loses that wording.

        If that was its main wording, its others are as outdated, and it goes.
        """
        for id in {id for key in fact.keys for id in self._owners.get(key, ())}:
            rival = self._live(id)
            if rival and rival.answer != fact.answer and not set(rival.keys).isdisjoint(fact.keys):
                left = tuple(text for text in rival.wordings if question_key(text) not in fact.keys)
                self.write(
                    replace(rival, retracted=True) if rival.keys[0] in fact.keys else replace(rival, wordings=left)
                )

    def _live(self, id: str) -> Version | None:
        fact = self._facts.get(id)
        return fact if fact and not fact.retracted else None

    def _id_for(self, key: str, taken: set[str]) -> str:
        id = next((id for id in self._owners.get(key, ()) if id not in taken), None)
        seed = key
        while id is None:
            seed = hashlib.sha256(seed.encode()).hexdigest()[:10]
            id = None if seed in self._facts or seed in taken else seed
        return id

    def _with_other_wordings(self, fact: Version, previous_row: Version | None) -> Version:
        """Keep the wordings that came from elsewhere."""
        current = self._live(fact.id)
        if current is None or _unrelated(fact, current):
            return fact
        if previous_row is None:
            return replace(fact, wordings=distinct(current.wordings + fact.wordings))
        others = tuple(text for text in current.wordings if question_key(text) not in previous_row.keys)
        return replace(fact, wordings=distinct(fact.wordings + others))

    def _check_id_is_free(self, fact: Version, row: FactRow) -> None:
        """Two files that both number their rows from 1 must not overwrite each other."""
        current = self._live(fact.id)
        origin = next((origin for origin, rows in self._imports.items() if fact.id in rows), None)
        if current and _unrelated(fact, current):
            raise InputError(
                f'{row.where}: the id {fact.id} already names another fact, "{current.question}". Nothing '
                "was changed. Give each file its own ids"
                + (f", or pass --source '{origin}' if this file replaces that one." if origin else ".")
            )


def _unrelated(one: Version, other: Version) -> bool:
    return one.answer != other.answer and set(one.keys).isdisjoint(other.keys)
