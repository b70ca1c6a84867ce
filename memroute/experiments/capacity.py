"""How recall depends on the number of facts and on the rank. The workspace's weights are not touched."""

import random
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING

from memroute.errors import InputError
from memroute.finetune.curriculum import curriculum
from memroute.knowledge import Knowledge
from memroute.ledger.versions import newest_versions
from memroute.probing.reporting import SATURATED
from memroute.text.rewording import untrained
from memroute.tracking.runs import Run, Tracker

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class CapacityPoint:
    facts: int
    rank: int
    recall: float
    reworded_recall: float
    saturated: bool


@dataclass(frozen=True)
class Capacity:
    """`accuracy` is the recall with the most facts and the highest rank."""

    accuracy: float
    points: list[CapacityPoint]
    plot: str


def capacity(knowledge: Knowledge, tracker: Tracker, sizes: Sequence[int], ranks: Sequence[int]) -> Capacity:
    from memroute.finetune.job import train

    began, rng, training = time.time(), random.Random(0), knowledge.settings.training
    with knowledge.database.read() as connection:
        facts = [fact for fact in newest_versions(connection).values() if fact.trainable]
    if not facts or min([*sizes, *ranks], default=1) < 1:
        raise InputError("Capacity is measured on the ledger's facts, with sizes and ranks of at least 1.")
    rng.shuffle(facts)
    sizes = sorted({min(size, len(facts)) for size in sizes} or {max(len(facts) // n, 1) for n in (1, 2, 4)})
    ranks, points = sorted(set(ranks) or {max(training.rank // 16, 1), training.rank}), []
    for size, rank in ((size, rank) for size in sizes for rank in ranks):
        settings = training.model_copy(update={"rank": rank})
        lessons = curriculum(facts[:size], [], {}, {}, settings)
        with tempfile.TemporaryDirectory() as scratch:
            trained = train(lessons, knowledge.open_weights(None), settings, Path(scratch), knowledge.progress)
        main = [n for n, lesson in enumerate(lessons) if lesson.main]
        recall = fmean(trained.skeleton.recalls([trained.examples[n] for n in main]))
        reworded = trained.skeleton.ranks(
            [untrained(lessons[n].question, rng) for n in main], [lessons[n].key for n in main]
        )
        points.append(CapacityPoint(size, rank, recall, fmean(r == 1 for r, _ in reworded), recall < SATURATED))
    figure, file = _plot(points), knowledge.folder / "capacity.png"
    figure.savefig(file)
    metrics = {f"recall/rank_{point.rank}/facts_{point.facts}": point.recall for point in points}
    run = Run("capacity", began, facts, training.model_dump(), metrics, figures=lambda: {"capacity": figure})
    tracker.log(run).result()
    return Capacity(points[-1].recall, points, str(file))


def _plot(points: Sequence[CapacityPoint]) -> "Figure":
    from memroute.tracking import plots

    curves = {}
    for rank in sorted({point.rank for point in points}):
        mine = [point for point in points if point.rank == rank]
        curves[f"rank {rank}"] = [p.facts for p in mine], [p.recall for p in mine]
        curves[f"rank {rank}, reworded"] = [p.facts for p in mine], [p.reworded_recall for p in mine]
    return plots.lines("Capacity", "Facts taught", "Recall", curves)
