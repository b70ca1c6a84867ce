"""Keys: what the weights learn to write for an answer.

A short answer is its own key. A long one gets its opening words, and the ledger supplies the rest.
"""

from collections.abc import Iterable, Mapping
from itertools import count

from memroute.ledger.versions import Version

SHORT_BYTES = 48
OPENING_BYTES = 20


def assign_keys(facts: Iterable[Version], earlier: Mapping[str, str]) -> dict[str, str]:
    """A key for each fact, by digest. Facts share a key exactly when they share an answer.

    Facts in `earlier` keep their keys, so that the weights need not learn them again.
    """
    facts = list(facts)
    by_answer = {fact.answer: earlier[fact.digest] for fact in facts if fact.digest in earlier}
    taken = set(earlier.values())
    for fact in facts:
        if fact.answer in by_answer:
            continue
        if len(fact.answer.encode()) <= SHORT_BYTES and "…" not in fact.answer:
            by_answer[fact.answer] = fact.answer
            continue
        opening = " ".join(fact.answer.split()).encode()[:OPENING_BYTES].decode(errors="ignore")
        opening = opening.rpartition(" ")[0] or opening
        key = next(key for n in count(1) if (key := f"{opening}…{n if n > 1 else ''}") not in taken)
        by_answer[fact.answer] = key
        taken.add(key)
    return {fact.digest: earlier.get(fact.digest) or by_answer[fact.answer] for fact in facts}
