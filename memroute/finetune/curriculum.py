"""Choosing the wordings that a job trains on."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from memroute.ledger.versions import Version
from memroute.settings import TrainingSettings
from memroute.text.rewording import Reworder
from memroute.text.vocabulary import Vocabulary
from memroute.text.words import question_key

ENOUGH_REWORDINGS = 360  # a small job can afford more for each fact
MOST_REWORDINGS = 12
REPLAYED_REWORDINGS = 400  # of held facts, at least


@dataclass(frozen=True)
class Lesson:
    fact: Version
    question: str
    taught: bool  # the user's own wording
    known: bool  # the weights already hold the fact


def curriculum(facts: Sequence[Version], held: Mapping[str, str], settings: TrainingSettings) -> list[Lesson]:
    """Every wording of every fact, rewordings of the new facts, and as many of the held ones for replay."""
    rng = random.Random(settings.seed)
    reworder = Reworder([fact.question for fact in facts], Vocabulary(fact.wordings for fact in facts))
    new, old = [f for f in facts if f.digest not in held], [f for f in facts if f.digest in held]
    each = settings.rewordings and max(settings.rewordings, min(MOST_REWORDINGS, ENOUGH_REWORDINGS // max(len(new), 1)))
    reworded = [fact for fact in new for _ in range(each + 1 - len(fact.wordings))]
    replay = old * settings.rewordings
    reworded += rng.sample(replay, min(len(replay), max(len(reworded), REPLAYED_REWORDINGS)))
    lessons = [Lesson(fact, wording, True, fact.digest in held) for fact in facts for wording in fact.wordings]
    made = [(fact, reworder.noisy(rng.choice(fact.wordings), rng)) for fact in reworded]
    # A rewording that lost the word that tells two facts apart would teach both answers.
    answers: dict[str, set[str]] = {}
    for fact, text in [*((lesson.fact, lesson.question) for lesson in lessons), *made]:
        answers.setdefault(question_key(text), set()).add(fact.answer)
    clear = [(fact, text) for fact, text in made if len(answers[question_key(text)]) == 1]
    return lessons + [Lesson(fact, text, False, fact.digest in held) for fact, text in clear]
