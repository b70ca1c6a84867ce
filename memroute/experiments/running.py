"""Running an evaluation, and logging it."""

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from memroute.experiments.evaluation import Evaluation, score
from memroute.inputs import TableOptions, load_questions
from memroute.knowledge import Knowledge
from memroute.records import LabelledQuestion
from memroute.router.labels import is_right
from memroute.router.path import RouteChoice, Router
from memroute.tracking.runs import Run, Tracker
from memroute.updates.facts import Input, paths_or_rows

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def labelled(given: Input, options: TableOptions, *, needed: bool = True) -> list[LabelledQuestion]:
    """Questions from files or dicts. Their labels are read only if they are `needed`."""
    paths, rows = paths_or_rows(given)
    if not paths:
        return load_questions(rows, options, labelled=needed)
    return [label for path in paths for label in load_questions(path, options, labelled=needed)]


def evaluate(
    knowledge: Knowledge, tracker: Tracker, labels: Sequence[LabelledQuestion], route: RouteChoice
) -> Evaluation:
    """Ask one question at a time, so that the latencies are those that a user would see."""
    began, router, answers = time.time(), Router(knowledge), []
    for label in labels:
        loaded = knowledge.models.loaded
        (answer,) = router.answer([label.question], route)
        if knowledge.models.loaded != loaded:  # loading a model is no part of an answer's time
            (answer,) = router.answer([label.question], route)
        answers.append(answer)
        knowledge.progress("Answering", len(answers), len(labels))
    result = score(answers, labels)
    parameters = {
        "route": route,
        "checkpoint": knowledge.database.head().checkpoint,
        "questions": len(labels),
    }
    parameters |= knowledge.settings.gate.model_dump()
    given = [
        (a.confidence, is_right(a, label)) for a, label in zip(answers, labels, strict=True) if a.route != "abstain"
    ]

    def figures() -> "dict[str, Figure]":
        from memroute.tracking import plots

        return plots.confidence_plots([c for c, _ in given], [right for _, right in given], len(labels), None)

    tracker.log(Run("eval", began, labels, parameters, result.metrics(), figures=figures)).result()
    return result
