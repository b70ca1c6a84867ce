"""Finding the memories that "forget …" refers to."""

import re

from memroute.memory.bank import Bank
from memroute.memory.claims import asked_attributes, claim_of, owner_of
from memroute.memory.index import vector_of
from memroute.memory.rows import Row

_PADDING = re.compile(
    r"""\b(?:(?:what|that|which)\ )?i\ (?:just\ )?(?:said|told\ you|mentioned|gave\ you|shared)|\b(?:everything
    |anything|all|please|about|regarding
    |from\ (?:your\ )?(?:memory|records)|the\ (?:fact|bit|part|memory|note|thing)|you\ (?:know|remember)|info\w*
    |details?|earlier|ever
    |rather|didn['’]?t|keep|store|record|erase|delete|remove|wipe|forgot(?:ten)?)\b
    |这件?事情?|这个|那个|关于|的?信息|我?刚才?说的话?|我说过的?|忘[掉了记]|所有|一切|都|删掉|吧|的事""",
    re.IGNORECASE | re.VERBOSE,
)
_EVERYTHING = re.compile(
    r"""(?i)\W*(?:(?:everything|all)(?: that)?(?: you (?:know|remember|have))? about me|everything
    |(?:关于)?我的(?:一切|所有\w{0,2}))\W*"""
)
_LAST_MESSAGE = re.compile(r"(?i)\b(?:that|this|just)\b|[这那]|刚")
NEAR_COSINE = 0.5


def meant(bank: Bank, key: str, about: str) -> list[Row]:
    """By attribute, else by words, else by meaning. "Forget that" is the last message's memories."""
    asked = _PADDING.sub(" ", about).strip()
    topic, owner = claim_of(asked).topic, owner_of(asked)
    with bank.index(key) as index:
        if _EVERYTHING.fullmatch(about):
            with bank.reading(key) as rows:
                return list(rows.select())
        if not topic and not claim_of(asked).quantities:
            stated = list(index.stated()) if _LAST_MESSAGE.search(about) else []
            last = max((row.said for row in stated), default=0)
            return [row for row in stated if row.said == last]
        if found := index.setting(asked_attributes(asked), owner):
            return found
        (query,) = bank.models.embedder.queries([asked])
        near = index.nearest(query, 50)
    if found := [
        row
        for row in near
        if topic <= claim_of(row.text).topic and claim_of(asked).quantities <= claim_of(row.text).quantities
    ]:
        return found
    return [
        row
        for row in near[:1]
        if vector_of(row) @ query.vector * query.legible >= NEAR_COSINE and claim_of(row.text).owner == owner
    ]
