"""Made-up traffic for calibration: questions that mean a fact, and near misses that do not."""

import random
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from memroute.text.vocabulary import Vocabulary, stem
from memroute.text.words import FUNCTION_WORDS, WORD, fold, is_cjk, join_words

OFF_TOPIC = (
    "Hello, how are you today?",
    "Thanks, that is all",
    "Tell me a joke",
    "What is the weather like tomorrow?",
    "Who won the match last night?",
    "How do I boil an egg?",
    "What is the tallest mountain in the world?",
    "Can you write me a poem?",
    "How much is seven times eight?",
    "Where should I go on holiday?",
    "你好，今天怎么样？",
    "给我讲个笑话",
)
_OPENINGS = ("", "", "", "please tell me", "do you know", "quick question", "I wonder", "I want to find out")
_ASIDES = "usually normally again overall officially originally generally listed used involved given taken"
_ATTRIBUTES = "colour owner height history origin rating size country weight status purpose deadline address"


@dataclass(frozen=True)
class Template:
    """A question as written, with the span of its subject."""

    parts: list[str]
    start: int
    end: int

    @property
    def subject(self) -> list[str]:
        return self.parts[self.start : self.end]

    @property
    def frame(self) -> list[int]:
        """The places of the words outside the subject that carry meaning."""
        outside = [*range(self.start), *range(self.end, len(self.parts))]
        return [n for n in outside if fold(self.parts[n]) not in FUNCTION_WORDS]

    def about(self, subject: Sequence[str]) -> list[str]:
        return [*self.parts[: self.start], *subject, *self.parts[self.end :]]

    def stems(self) -> set[str]:
        return {stem(fold(self.parts[n])) for n in self.frame}


class Traffic:
    """`related` gives words close in meaning to a word. Each method returns None if it does not apply."""

    def __init__(
        self,
        facts: Sequence[tuple[str, str]],
        vocabulary: Vocabulary,
        related: Callable[[str], Sequence[str]],
        rng: random.Random,
    ) -> None:
        self._vocabulary, self._related, self._rng = vocabulary, related, rng
        self._templates = [self.template(question) for question, _ in facts]
        self._by_answer: dict[str, list[Template]] = {}
        for template, (_, answer) in zip(self._templates, facts, strict=True):
            self._by_answer.setdefault(answer, []).append(template)
        self._frame_words = [t.parts[n] for t in self._templates for n in t.frame] + _ATTRIBUTES.split()

    def template(self, question: str) -> Template:
        """The subject is the question's names if it has any, and else its rarest word."""
        parts = WORD.findall(question) or [question]
        span = [n for n, part in enumerate(parts) if n and part != "I" and re.search(r"[A-ZÀ-Þ\d]", part)]
        if not span:
            rarest = max(range(len(parts)), key=lambda n: (self._vocabulary.rarity(fold(parts[n])), n))
            span = [max(rarest - is_cjk(parts[rarest]), 0), rarest]
        return Template(parts, span[0], span[-1] + 1)

    def rewording(self, question: str, answer: str) -> str:
        template, rng = self.template(question), self._rng
        # Facts that share an answer often ask for the same relation in other words.
        kin = [other for other in self._by_answer.get(answer, ()) if other.stems() != template.stems()]
        if kin and _is_name(template) and len(answer) > 3 and rng.random() < 0.6 and _is_name(other := rng.choice(kin)):
            return self._loosened(other.about(template.subject))
        parts, frame = list(template.parts), template.frame
        for n in rng.sample(frame, min(len(frame), rng.choice((0, 1, 1, 1, 2, 2)))):
            near, change = self._related(fold(parts[n])), rng.random()
            if near and rng.random() < 0.5:  # people stray further than a thesaurus does
                near = self._related(rng.choice(near)) or near
            if change < 0.3 and sum(bool(parts[m]) for m in frame) > 1:
                parts[n] = ""
            elif near:
                parts[n] = rng.choice(near) if change < 0.8 else f"{parts[n]} {rng.choice(near)}"
        if rng.random() < 0.2 and not is_cjk(parts[-1] or " "):
            parts.append(rng.choice(_ASIDES.split()))
        if rng.random() < 0.5:
            parts = parts[: template.start] + parts[template.end :] + template.subject
        return self._loosened(parts)

    def other_relation(self, question: str) -> str | None:
        template, rng = self.template(question), self._rng
        other, word = rng.choice(self._templates), rng.choice(self._frame_words)
        mine = template.stems() | {stem(w) for n in template.frame for w in self._related(fold(template.parts[n]))}
        way = rng.random()
        if way < 0.4:
            return self._loosened(other.about(template.subject)) if other.frame and not mine & other.stems() else None
        if stem(fold(word)) in mine or word in template.parts:
            return None
        if way < 0.7 or not template.frame:
            chinese = is_cjk(template.subject[0])
            return self._loosened(
                [*template.subject, "的", word, "是什么"] if chinese else ["What is the", word, "of", *template.subject]
            )
        # In a long frame, one changed word is more often a rewording than another question.
        if len(template.frame) > 2:
            return None
        parts = list(template.parts)
        parts[rng.choice(template.frame)] = word
        return self._loosened(parts)

    def narrower(self, question: str) -> str | None:
        """As in "the Wren battery" for "the Wren"."""
        template, word = self.template(question), self._rng.choice(self._rng.choice(self._templates).subject)
        if word in template.parts or fold(word) in FUNCTION_WORDS:
            return None
        return self._loosened(template.about([*template.subject, word]))

    def look_alike(self, question: str) -> str | None:
        template, rng = self.template(question), self._rng
        subject = list(template.subject)
        n = rng.choice([n for n, part in enumerate(subject) if fold(part) not in FUNCTION_WORDS] or [0])
        if _is_name(template) and len(subject[n]) > 4 and rng.random() < 0.5:
            place = rng.randrange(1, len(subject[n]))
            subject[n] = subject[n][:place] + rng.choice("aeioulnrst") + subject[n][place + 1 :]
        else:
            subject[n] = rng.choice(rng.choice(self._templates).subject)
        changed = subject != template.subject and fold(subject[n]) not in FUNCTION_WORDS
        return self._loosened(template.about(subject)) if changed else None

    def other_number(self, question: str) -> str | None:
        changed = re.sub(r"\d+", lambda number: str(int(number[0][:9]) + self._rng.randint(1, 9)), question, count=1)
        template = self.template(question)
        if changed == question and _is_name(template):
            return join_words(template.about([*template.subject, str(self._rng.randint(2, 9))]))
        return changed if changed != question else None

    def negation(self, question: str) -> str | None:
        template = self.template(question)
        if not template.frame:
            return None
        parts = list(template.parts)
        parts.insert(template.frame[-1], "不" if is_cjk(parts[-1]) else "not")
        return join_words(parts)

    def _loosened(self, parts: Sequence[str]) -> str:
        """What people change without changing the meaning: small words, an opening, letter case."""
        rng = self._rng
        kept = [p for n, p in enumerate(parts) if p and (n < 2 or p not in FUNCTION_WORDS or rng.random() > 0.2)]
        opening = "" if any(map(is_cjk, kept)) else rng.choice(_OPENINGS)
        if opening and kept and fold(kept[0]) in FUNCTION_WORDS:
            kept[0] = kept[0].lower()
        text = join_words([opening, *kept]).strip()
        return text.lower() if rng.random() < 0.25 else text


def _is_name(template: Template) -> bool:
    return template.subject[0][0].isupper() or template.subject[0][0].isdigit()
