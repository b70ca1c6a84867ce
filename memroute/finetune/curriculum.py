"""Choosing the wordings that a job trains on."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from memroute.ledger.keys import assign_keys
from memroute.ledger.versions import Version
from memroute.settings import TrainingSettings
from memroute.text.rewording import Reworder
from memroute.text.vocabulary import Vocabulary
from memroute.text.words import question_key

WITHDRAWN_KEY = "…"
ENOUGH_REWORDINGS = 360  # a small job can afford more for each fact
MOST_REWORDINGS = 12
REPLAYED_REWORDINGS = 400  # of held facts, at least


@dataclass(frozen=True)
class Lesson:
    fact: Version
    question: str
    key: str
    taught: bool  # the user's own wording
    known: bool  # the weights already hold the fact
    late: bool  # held out at first, for calibration

    @property
    def main(self) -> bool:
        """Whether the fact counts as held by this lesson."""
        return self.taught and self.question == self.fact.question and self.key != WITHDRAWN_KEY


def curriculum(
    facts: Sequence[Version],
    withdrawn: Sequence[Version],
    held: Mapping[str, str],
    late: Mapping[str, Sequence[str]],
    settings: TrainingSettings,
) -> list[Lesson]:
    """Every wording of every fact, rewordings of the new facts, and as many of the held ones for replay.

    The `withdrawn` facts are trained out: their questions get a key that no fact has.
    """
    rng, keys = random.Random(settings.seed), assign_keys(facts, held)
    reworder = Reworder([fact.question for fact in facts], Vocabulary(fact.wordings for fact in facts))
    new, old = [f for f in facts if f.digest not in held], [f for f in facts if f.digest in held]
    affordable = min(MOST_REWORDINGS, ENOUGH_REWORDINGS // max(len(new), 1))
    each = settings.rewordings and max(settings.rewordings, affordable)
    reworded = [fact for fact in new for _ in range(each + 1 - len(fact.wordings))]
    replay = old * max(settings.rewordings, min(each, REPLAYED_REWORDINGS // max(len(old), 1)))
    reworded += rng.sample(replay, min(len(replay), max(len(reworded), REPLAYED_REWORDINGS)))

    def lesson(fact: Version, wording: str, *, taught: bool) -> Lesson:
        question = wording if taught else reworder.noisy(wording, rng)
        return Lesson(fact, question, keys[fact.digest], taught, fact.digest in held, wording in late.get(fact.id, ()))

    lessons = [lesson(fact, wording, taught=True) for fact in facts for wording in fact.wordings]
    lessons += [lesson(fact, rng.choice(fact.wordings), taught=False) for fact in reworded]
    for fact in withdrawn:
        texts = [*fact.wordings, *(reworder.noisy(fact.question, rng) for _ in range(settings.rewordings))]
        lessons += [Lesson(fact, text, WITHDRAWN_KEY, text in fact.wordings, known=False, late=False) for text in texts]
    # A rewording that lost the word that tells two facts apart would teach both answers.
    answers: dict[str, set[str]] = {}
    for one in lessons:
        answers.setdefault(question_key(one.question), set()).add(one.key)
    clear = [one for one in lessons if one.taught or len(answers[question_key(one.question)]) == 1]
    return sorted(clear, key=lambda one: one.late)
