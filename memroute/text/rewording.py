"""Making up other wordings of a question.

A question is a subject, its rarest words, inside a frame. People who reword it keep the subject and
change the frame. Rarity finds the subject in lower-case and Chinese text too.
"""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from memroute.text.vocabulary import Vocabulary
from memroute.text.words import FUNCTION_WORDS, is_cjk, join_words, words

SUBJECT_RARITY = 0.8  # of the question's rarest word
_OPENINGS = ("kindly say", "quick one", "I wonder", "out of interest")
_CHINESE_OPENINGS = ("劳驾", "想了解")
SHORT_SUBJECT = 4  # words; a longer one is a whole sentence, and is reworded too


@dataclass(frozen=True)
class Parts:
    before: list[str]
    subject: list[str]
    after: list[str]

    def around(self, subject: Sequence[str]) -> str:
        return join_words([*self.before, *subject, *self.after])


def split_question(question: str, vocabulary: Vocabulary) -> Parts:
    parts = words(question) or [question]
    rarities = [vocabulary.rarity(word) for word in parts]
    rare = [n for n, rarity in enumerate(rarities) if rarity >= SUBJECT_RARITY * max(rarities)]
    return Parts(parts[: rare[0]], parts[rare[0] : rare[-1] + 1], parts[rare[-1] + 1 :])


class Reworder:
    def __init__(self, questions: Sequence[str], vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        frames = [split_question(question, vocabulary) for question in questions]
        self._fillers = [word for parts in frames for word in parts.before + parts.after] or ["please"]
        self._function_words = [word for word in self._fillers if word in FUNCTION_WORDS] or ["please"]

    def noisy(self, question: str, rng: random.Random) -> str:
        """For training: not fluent, but it teaches the weights which words matter."""
        parts = split_question(question, self._vocabulary)
        subject = parts.subject
        if len(subject) > SHORT_SUBJECT:
            subject = self._thinned(subject, 0.3, 0.1, rng) or subject
        frame = self._thinned(parts.before + parts.after, 0.4, 0.25, rng)
        for _ in range(rng.randint(0, 2)):
            frame.insert(rng.randint(0, len(frame)), rng.choice(self._fillers))
        if rng.random() < 0.5:
            rng.shuffle(frame)
        cut = rng.randint(min(1, len(frame)), len(frame))
        return join_words([*frame[:cut], *subject, *frame[cut:]])

    @staticmethod
    def _thinned(parts: list[str], function: float, content: float, rng: random.Random) -> list[str]:
        return [word for word in parts if rng.random() > (function if word in FUNCTION_WORDS else content)]


def reordered(question: str, rng: random.Random) -> str:
    """The same telling words, with some small ones gone and the opening moved to the end."""
    parts = [word for word in words(question) if word not in FUNCTION_WORDS or rng.random() > 0.3] or [question]
    cut = rng.randint(0, len(parts) // 3)
    return join_words(parts[cut:] + parts[:cut])


def untrained(question: str, rng: random.Random) -> str:
    """For probing: a wording that training never makes, since it adds no such opening."""
    openings = _CHINESE_OPENINGS if is_cjk(question) else _OPENINGS
    return join_words([rng.choice(openings), reordered(question, rng)])
