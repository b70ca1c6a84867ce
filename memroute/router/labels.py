"""Judging replies against labelled questions."""

from collections.abc import Sequence

from memroute.ledger.versions import Version
from memroute.records import Answer, LabelledQuestion
from memroute.text.matching import holds


def is_right(answer: Answer, label: LabelledQuestion) -> bool:
    if answer.route == "abstain":
        return not label.answerable
    return _accepts(label, answer.text, [(source.kind, source.id) for source in answer.sources])


def fact_is_right(fact: Version, label: LabelledQuestion) -> bool:
    return _accepts(label, fact.answer, [("fact", fact.id)])


def _accepts(label: LabelledQuestion, text: str, cited: Sequence[tuple[str, str]]) -> bool:
    named = not {("fact", label.fact_id), ("document", label.document_id)}.isdisjoint(cited)
    return named or any(holds(text, accepted) for accepted in label.answers)
