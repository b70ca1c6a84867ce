"""Deciding whether a reply holds an answer, and finding a reader's output in its source."""

import re
from collections import Counter

from memroute.text.words import words

_ARTICLES = frozenset({"a", "an", "the"})
_AMOUNT = re.compile(r"([-+]?)([$€£¥₹])(.+)")


def _answer_words(text: str) -> list[str]:
    """Words without articles. A currency sign stands apart, so that "$5" holds "5"."""
    parts: list[str] = []
    for word in words(text):
        amount = _AMOUNT.fullmatch(word)
        parts += [amount[2], amount[1] + amount[3]] if amount else [word]
    return [word for word in parts if word not in _ARTICLES] or parts


def holds(reply: str, answer: str) -> bool:
    """Whether the reply holds the answer as whole words, ignoring case and articles."""
    wanted = _answer_words(answer)
    if not wanted:
        return bool(answer.strip()) and answer.strip() in reply
    # An answer that is itself an article, such as the grade "A", is sought among all the words.
    found = words(reply) if _ARTICLES.issuperset(wanted) else _answer_words(reply)
    return f" {' '.join(wanted)} " in f" {' '.join(found)} "


def token_f1(reply: str, answer: str) -> float:
    found, wanted = Counter(_answer_words(reply)), Counter(_answer_words(answer))
    shared = (found & wanted).total()
    return 2 * shared / (found.total() + wanted.total()) if shared else 0.0
