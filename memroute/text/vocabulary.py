"""How much each word says about which fact is meant."""

import math
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

import Stemmer

from memroute.text.words import FUNCTION_WORDS, words


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    # A stemmer is not thread-safe, and making one is cheap.
    return str(Stemmer.Stemmer("english", 0).stemWord(word))


class Vocabulary:
    """Counts the facts that use each word."""

    def __init__(self, facts: Iterable[Iterable[str]] = ()) -> None:
        self._counts: Counter[str] = Counter()
        self.size = 0
        for wordings in facts:
            self.add(wordings)

    def add(self, wordings: Iterable[str], times: int = 1) -> None:
        """Count one fact's wordings. `times=-1` takes them out again."""
        self.size += times
        for word in {stem(word) for wording in wordings for word in words(wording)}:
            self._counts[word] += times

    def count(self, word: str) -> int:
        return self._counts[stem(word)]

    def rarity(self, word: str) -> float:
        """From 0, for a word that says nothing, to 1, for one that at most one fact uses."""
        if word in FUNCTION_WORDS:
            return 0.0
        return math.log((self.size + 2) / max(self.count(word), 1)) / math.log(self.size + 2)
