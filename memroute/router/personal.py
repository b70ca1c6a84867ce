"""Answers that rest on a user's own memory. They quote it, and say whose words they are."""

from collections.abc import Sequence

from memroute.records import Answer, Source
from memroute.router.findings import QUOTE_COVERAGE
from memroute.router.pending import PendingRead
from memroute.text.alignment import align, best_sentence, coverage
from memroute.text.words import is_cjk

MOST_QUOTED = 3
_WHOLE_CHARACTERS = 300  # of a longer memory, one sentence is quoted


def from_memories(
    pending: PendingRead, memories: Sequence[Source], confidence: float, reason: str, *, read: bool
) -> Answer:
    cited = list(memories[:MOST_QUOTED])
    quotes = [m.text if len(m.text) <= _WHOLE_CHARACTERS else best_sentence(m.text, pending.question) for m in cited]
    if any(map(is_cjk, pending.question)):
        text = "你说过：" + "".join(f"“{quote}”" for quote in quotes)
    else:
        text = "You told me: " + " ".join(f'"{quote}"' for quote in quotes)
    return pending.answer(text, "retrieval", confidence, cited, reason, read=read)


def answering(pending: PendingRead, output: str | None) -> list[Source]:
    """The memories in which the reader found `output`, and those that have the question's words as fully.

    `output` is None if the reader could not read them.
    """
    question, memories = pending.question, pending.recalled.memories
    covered = [coverage(question, memory.text) for memory in memories]
    found = [n for n, memory in enumerate(memories) if output and align(output, memory.text, question)][:1]
    if output is None or output.lower().strip(".") in ("yes", "no"):
        found = [n for n, share in enumerate(covered) if share >= QUOTE_COVERAGE][:1]
    # "What am I allergic to?" has as many answers as there are allergies.
    least = max(covered[found[0]], QUOTE_COVERAGE) if found else 1
    return [memory for n, memory in enumerate(memories) if n in found or (pending.personal and covered[n] >= least)]
