"""Finding the memories that "forget …" refers to."""

import re

from memroute.memory.bank import Bank
from memroute.memory.claims import asked_attributes, claim_of, owner_of
from memroute.memory.index import vector_of
from memroute.memory.rows import Row

_PADDING = re.compile(
    r"""\b(?:what|that|which)\ i\ (?:just\ )?(?:said|told\ you|mentioned|gave\ you|shared)|\b(?:everything|anything|all|please|about|regarding
    |from\ (?:your\ )?(?:memory|records)|the\ (?:fact|bit|part|memory|note|thing)|you\ (?:know|remember)|info\w*|details?|earlier|ever)\b
    |这件?事情?|这个|那个|关于|的?信息|我?刚才?说的话?|我说过的?|忘[掉了记]|所有|一切|都""",
    re.IGNORECASE | re.VERBOSE,
)
_EVERYTHING = re.compile(r"(?i)\b(?:everything|all|me)\b|所有|一切")
NEAR_COSINE = 0.5


def meant(bank: Bank, key: str, about: str) -> list[Row]:
    """By attribute, else by words, else by meaning. "Forget that" is the last message's memories."""
    asked = _PADDING.sub(" ", about).strip()
    topic, owner = claim_of(asked).topic, owner_of(asked)
    with bank.index(key) as index:
        if not topic and _EVERYTHING.search(about):
            with bank.reading(key) as rows:
                return list(rows.select())
        if not topic:
            stated = list(index.stated())
            return [row for row in stated if row.said == max(one.said for one in stated)]
        if found := index.setting(asked_attributes(asked), owner):
            return found
        (query,) = bank.models.embedder.queries([asked])
        near = index.nearest(query, 50)
    if found := [row for row in near if topic <= claim_of(row.text).topic]:
        return found
    return [
        row
        for row in near[:1]
        if vector_of(row) @ query.vector * query.legible >= NEAR_COSINE and claim_of(row.text).owner == owner
    ]
