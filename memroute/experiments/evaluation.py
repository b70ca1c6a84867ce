"""Scoring answers against labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import get_args

import numpy as np

from memroute.records import Answer, LabelledQuestion, Route
from memroute.router.labels import is_right
from memroute.text.matching import token_f1


@dataclass(frozen=True)
class RouteScore:
    count: int
    share: float
    precision: float | None
    median_ms: float | None


@dataclass(frozen=True)
class Mistake:
    question: str
    expected: str
    text: str
    route: Route
    confidence: float


@dataclass(frozen=True)
class Evaluation:
    """`token_f1` is over the questions with an accepted answer. `coverage` is the share not refused."""

    questions: int
    accuracy: float
    token_f1: float | None
    coverage: float
    routes: dict[str, RouteScore]
    latency_ms: dict[str, float]
    mistakes: list[Mistake]

    def metrics(self) -> dict[str, float | None]:
        routes = {
            f"{route}_{name}": value for route, score in self.routes.items() for name, value in vars(score).items()
        }
        latencies = {f"latency_{name}_ms": value for name, value in self.latency_ms.items()}
        return {
            "accuracy": self.accuracy,
            "token_f1": self.token_f1,
            "coverage": self.coverage,
            **routes,
            **latencies,
        }


def expected(label: LabelledQuestion) -> str:
    return " | ".join(label.answers) or label.fact_id or label.document_id or "(no answer)"


def mistake(answer: Answer, label: LabelledQuestion) -> Mistake:
    return Mistake(label.question, expected(label), answer.text, answer.route, answer.confidence)


def score(answers: Sequence[Answer], labels: Sequence[LabelledQuestion]) -> Evaluation:
    pairs = list(zip(answers, labels, strict=True))
    overlaps = [
        0.0 if answer.route == "abstain" else max(token_f1(answer.text, accepted) for accepted in label.answers)
        for answer, label in pairs
        if label.answers
    ]
    routes = {}
    for route in get_args(Route):
        taken = [(answer, label) for answer, label in pairs if answer.route == route]
        precision = fmean(is_right(*pair) for pair in taken) if taken else None
        median = float(np.median([answer.seconds * 1000 for answer, _ in taken])) if taken else None
        routes[route] = RouteScore(len(taken), len(taken) / len(pairs), precision, median)
    times = [answer.seconds * 1000 for answer in answers]
    latencies = {"mean": fmean(times), **{f"p{n}": float(np.percentile(times, n)) for n in (50, 90, 95, 99)}}
    mistakes = sorted((mistake(*pair) for pair in pairs if not is_right(*pair)), key=lambda m: -m.confidence)
    accuracy, coverage = 1 - len(mistakes) / len(pairs), 1 - routes["abstain"].share
    return Evaluation(
        len(pairs), accuracy, fmean(overlaps) if overlaps else None, coverage, routes, latencies, mistakes
    )
