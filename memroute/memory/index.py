"""One user's current memories, searchable. It is a cache that catches up to that user's revision."""

import re
import threading
import time
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np

from memroute.memory.claims import Claim, asked_attributes, claim_of, owner_of
from memroute.memory.rows import Row, Stamp, UserRows, importance, is_current
from memroute.records import Query, Vectors
from memroute.search import HybridIndex
from memroute.store.schema import memories
from memroute.text.words import words

# Chosen on the first two LoCoMo conversations.
CANDIDATES = 60
BEFORE, AFTER, TWO_BEFORE = 0.4, 0.35, 0.3  # what a stored turn gains from the turns around it
ANSWERING = 0.55  # instead of BEFORE, when the turn before asks a question
BEST_MATCHES = 3
SPEAKER = 0.15
LENGTH = 0.1
TURN_GAP_SECONDS = 3600
# What a statement gains by setting the attribute that is asked for, and loses by being about someone else.
ATTRIBUTE, OTHER_OWNER = 0.35, 0.15
IMPORTANCE = 0.02
ALIKE_COSINE, ALIKE_SCORE = 0.5, 0.08
_SPEAKER = re.compile(r"(\w+): ")


class UserIndex:
    stamp: Stamp
    _search: HybridIndex

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self._reset("")

    def catch_up(self, rows: UserRows) -> None:
        stamp = rows.stamp()
        if stamp == self.stamp:
            return
        if stamp.epoch != self.stamp.epoch:
            self._reset(stamp.epoch)
        changed = rows.select(memories.c.revision > self.stamp.revision)
        self.stamp = Stamp("interrupted", 0)  # until this is done
        old = {row.number: self.rows.pop(row.number) for row in changed if row.number in self.rows}
        kept = {row.number: row for row in changed if row.superseded_by is None and row.text.strip()}
        same = {number for number, row in kept.items() if number in old and old[number].text == row.text}
        added = [row for number, row in kept.items() if number not in same]
        vectors = np.array([vector_of(row) for row in added])
        self._search.update(
            [row.number for row in added], list(map(_searched, added)), vectors, list(old.keys() - same)
        )
        self.rows |= kept
        for row in added:
            self._link(row)
        self.stamp = stamp

    def stated(self) -> Iterator[Row]:
        """The current memories that were drawn from conversation."""
        now = time.time()
        return (row for number in self._stated if (row := self.rows.get(number)) and is_current(row, now))

    def instructions(self) -> list[Row]:
        now = time.time()
        return [row for number in self._instructions if (row := self.rows.get(number)) and is_current(row, now)]

    def setting(self, attributes: frozenset[str], owner: str) -> list[Row]:
        """The current statements that set one of these attributes, newest first."""
        numbers, now = {n for name in attributes for n in self._by_attribute.get((owner, name), ())}, time.time()
        rows = (row for number in numbers if (row := self.rows.get(number)) and is_current(row, now))
        return sorted(rows, key=lambda row: (-row.said, -row.number))

    def nearest(self, query: Query, k: int) -> list[Row]:
        now = time.time()
        return [row for hit in self._search.search([query], k)[0] if is_current(row := self.rows[hit.id], now)]

    def search(self, query: Query, k: int, half_life_days: float) -> list[tuple[Row, float]]:
        now, owner, asked = time.time(), owner_of(query.text), set(words(query.text))
        own = {hit.id: hit.score for hit in self._search.search([query], max(CANDIDATES, 2 * k))[0]}
        floor = min(own.values()) if len(own) >= CANDIDATES else 0.0
        scores = dict(own)
        for number, score in own.items():
            for other, share in self._context(number):
                scores[other] = scores.get(other, floor) + share * (score - floor)
        # Texts with no speaker may be unrelated notes, so their neighbours never lift them past the best matches.
        ceiling = min(sorted(own.values(), reverse=True)[:BEST_MATCHES], default=0.0) - 2 * IMPORTANCE
        for number, score in scores.items():
            if number in self.rows and not _SPEAKER.match(self.rows[number].text):
                scores[number] = max(own.get(number, 0.0), min(score, ceiling))
        for setter in self.setting(asked_attributes(query.text), owner):
            scores[setter.number] = scores.get(setter.number, floor) + ATTRIBUTE
        ranked = []
        for number, score in scores.items():
            if score > 0 and (row := self.rows.get(number)) and is_current(row, now):
                score += IMPORTANCE * importance(row, now, half_life_days) + _prior(row, owner, asked)
                ranked.append((row, score))
        ranked.sort(key=lambda pair: (-pair[1], -pair[0].said))
        return [(row, min(max(score, 0.0), 1.0)) for row, score in _newer_first(ranked[: k + 3])[:k]]

    def _reset(self, epoch: str) -> None:
        self.stamp, self._search = Stamp(epoch, 0), HybridIndex()
        self.rows: dict[int, Row] = {}
        self._stated: dict[int, None] = {}
        self._instructions: dict[int, None] = {}
        self._by_attribute: dict[tuple[str, str], list[int]] = {}
        self._next: dict[int, int] = {}
        self._previous: dict[int, int] = {}
        self._last_turn: Row | None = None

    def _link(self, row: Row) -> None:
        if row.kind == "instruction":
            self._instructions[row.number] = None
        if row.stated:
            self._stated[row.number] = None
            claim = stored_claim(row)
            for name in claim.attributes if claim.current else ():
                self._by_attribute.setdefault((claim.owner, name), []).append(row.number)
        elif not row.path:
            if self._last_turn and abs(row.said - self._last_turn.said) <= TURN_GAP_SECONDS:
                self._next[self._last_turn.number], self._previous[row.number] = row.number, self._last_turn.number
            self._last_turn = row

    def _context(self, number: int) -> Iterator[tuple[int, float]]:
        """The turns that a matching turn speaks for: an answer seldom repeats the words of its question."""
        if following := self._next.get(number):
            yield following, ANSWERING if "?" in self.rows[number].text[-80:] else BEFORE
            if later := self._next.get(following):
                yield later, TWO_BEFORE
        if earlier := self._previous.get(number):
            yield earlier, AFTER


def stored_claim(row: Row) -> Claim:
    attributes = frozenset(filter(None, row.attributes.split(",")))
    return replace(claim_of(row.text, row.kind == "instruction"), attributes=attributes)


def vector_of(row: Row) -> Vectors:
    return np.frombuffer(row.vector, np.float32)


def _searched(row: Row) -> str:
    """A memory is also found by its month, and a file by its path."""
    return f"{row.text} {row.path or format(datetime.fromtimestamp(row.said, UTC), '%B %Y')}"


def _prior(row: Row, owner: str, asked: set[str]) -> float:
    if row.stated:
        return -OTHER_OWNER * (owner_of(row.text) != owner)
    speaker = _SPEAKER.match(row.text)
    return SPEAKER * (speaker[1].casefold() in asked) + LENGTH * min(len(row.text) / 200, 1) if speaker else 0.0


def _newer_first(ranked: list[tuple[Row, float]]) -> list[tuple[Row, float]]:
    """Of two like statements that match about equally, the newer may be the truer."""
    rows, scores = [row for row, _ in ranked], [score for _, score in ranked]
    for n in range(len(rows) - 2, -1, -1):
        first, second = rows[n], rows[n + 1]
        newer = first.stated and second.stated and (second.said, second.number) > (first.said, first.number)
        if newer and scores[n] - scores[n + 1] < ALIKE_SCORE and vector_of(first) @ vector_of(second) >= ALIKE_COSINE:
            rows[n], rows[n + 1] = second, first
    return list(zip(rows, scores, strict=True))
