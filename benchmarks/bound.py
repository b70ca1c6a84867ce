"""The error bound on simulated questions whose true risk is known, and the sweep on AdaRAGUE's scores."""

import numpy as np
from common import parser, report

from memroute import Workspace
from memroute.router.choosing import Objective, choose, split

THRESHOLDS = np.linspace(0.99, 0, 100)
RUNS = 1000


def simulate(questions: int, floor: float, slope: float) -> dict:
    """A score s is uniform, and its answer is wrong with probability floor + slope * (1 - s)."""
    rng, parts, objective = np.random.default_rng(0), split(list(map(str, range(questions)))), Objective("max-error")
    risks, passed, coverage = floor + slope * (1 - THRESHOLDS) / 2, 0, 0.0
    for _ in range(RUNS):
        scores = rng.random(questions)
        right = rng.random(questions) >= floor + slope * (1 - scores)
        row = choose(scores >= THRESHOLDS[:, None], right, right, parts, objective).setting
        if row is not None:
            passed, coverage = passed + (risks[row] > objective.max_error), coverage + 1 - THRESHOLDS[row]
    best = (1 - THRESHOLDS[risks <= objective.max_error]).max(initial=0)
    return {"bound_passed": passed / RUNS, "mean_coverage": coverage / RUNS, "best_possible_coverage": best}


if __name__ == "__main__":
    arguments = parser(__doc__).parse_args()
    for floor, slope in ((0.0, 0.12), (0.005, 0.03), (0.051, 0.0)):
        for questions in (500, 2000, 10_000):
            report(f"floor {floor}, slope {slope}, {questions} questions", **simulate(questions, floor, slope))
    for name in ("nq", "triviaqa", "squad") if arguments.data else ():
        swept = Workspace(arguments.keep, create=False).sweep(
            scores=arguments.data / f"adarague/{name}.csv", objective="accuracy"
        )
        report(f"AdaRAGUE {name}", **swept.overall)
