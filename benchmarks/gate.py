"""The gate on the mixed workload: AUROC, what the weights add, each signal's worth and cost, and overheads."""

from statistics import median

import numpy as np
import workload
from common import milliseconds, parser, report
from mixed import prepared

from memroute.experiments.comparing import Outcomes, auroc, compare
from memroute.records import LabelledQuestion
from memroute.router.calibration import Calibration
from memroute.router.choosing import Objective, choose, split
from memroute.router.classifier import Sample, fit
from memroute.router.gate import gate_for
from memroute.router.observing import observe
from memroute.router.signals import GROUPS, WITHOUT_WEIGHTS, only, signals
from memroute.router.tuning import families, trial

DEFAULT = ("nearness", "tokens", "agreement")
TRIED = {
    "lookup only": ["nearness"],
    "+ kind": ["nearness", "kind"],
    "+ agreement": ["nearness", "agreement"],
    "+ tokens": ["nearness", "tokens"],
    "+ hidden": ["nearness", "hidden"],
    "+ attention": ["nearness", "attention"],
    "default": DEFAULT,
    "all": list(GROUPS),
}


def observed(ws, texts, groups, *, use_weights=True):
    knowledge = ws._knowledge
    with knowledge.snapshot() as snapshot:
        embedder, weights = knowledge.models.embedder, snapshot.weights if use_weights else None
        return observe(embedder.queries(texts), snapshot.ledger, embedder, weights, groups)


def trials(ws, traffic):
    cases = observed(ws, [question.text for question in traffic], list(GROUPS))
    return [trial(c, LabelledQuestion(q.text, q.answers), list(GROUPS)) for c, q in zip(cases, traffic, strict=True)]


def quality(probabilities, found, traffic, groups) -> dict:
    """The threshold for 95% precision is picked after the fact, alike for every gate."""
    judged = [n for n, one in enumerate(found) if one.signals]
    scores = np.full(len(found), -1.0)
    scores[judged] = probabilities([only(found[n].signals, groups) for n in judged])
    scores[[one.exact for one in found]] = 1
    right = np.array([one.right for one in found])
    accepts = scores >= np.unique(scores[judged])[:, None]
    good, rewordings = (accepts & right).sum(1), sum(question.kind == "rewording" for question in traffic)
    right_at = {f"right_at_{p}": good[good >= p * accepts.sum(1)].max(initial=0) / rewordings for p in (0.95, 0.99)}
    return {"auroc": auroc(scores, right), **right_at}


def main() -> None:
    arguments = parser(__doc__).parse_args()
    load = workload.build(arguments.data)
    ws, traffic = prepared(arguments.keep, load), getattr(load, arguments.half)
    calibration = Calibration.from_content(ws._knowledge.calibration(ws._knowledge.database.head()))
    dev, found = trials(ws, load.dev), trials(ws, traffic)
    report("cold start", **quality(calibration.classifiers.probabilities, found, traffic, DEFAULT))
    report("cold start, lookup only", **quality(calibration.classifiers.probabilities, found, traffic, WITHOUT_WEIGHTS))
    report("cosine alone", **quality(lambda rows: [row["nearness.cosine"] for row in rows], found, traffic, DEFAULT))
    for name, groups in TRIED.items():
        samples = [Sample(only(t.signals, groups), t.right, "real", str(n)) for n, t in enumerate(dev) if t.signals]
        report(f"fitted on dev, {name}", **quality(fit(samples)[0].probabilities, found, traffic, groups))

    texts = [question.text for question in traffic if question.kind == "rewording"][:100]
    evidence = [case.evidence for case in observed(ws, texts, DEFAULT) if case.evidence]
    gate = gate_for(calibration, ws.settings.gate)
    lookup = milliseconds(lambda text: observed(ws, [text], DEFAULT, use_weights=False), texts)
    drafted = milliseconds(lambda text: observed(ws, [text], DEFAULT), texts)
    report(
        "cost in ms",
        embedding_and_nearness=lookup,
        tokens_and_agreement=drafted - lookup,
        hidden_and_attention=milliseconds(lambda text: observed(ws, [text], list(GROUPS)), texts) - drafted,
        kind=milliseconds(GROUPS["kind"], evidence),
        classifier=milliseconds(lambda one: gate.judge([one], [signals(one, DEFAULT)]), evidence),
        parametric_answer=1000 * median(a.seconds for a in map(ws.ask, texts) if a.route == "parametric"),
    )

    def sweep(_):
        parts, right = split([question.text for question in load.dev]), np.array([one.right for one in dev])
        _, gates = families(dev, calibration.made_up, parts)
        choices = [choose(family.accepts, right, right, parts, Objective()) for family in gates]
        sweep.settings = compare(gates, choices, "xgboost", Outcomes(right, right), parts, Objective()).settings_tried

    sweeping, answering = milliseconds(sweep, range(3)), sum(ws.ask(q.text).seconds for q in traffic[:100]) / 5
    report("sweep, with fitting", settings=sweep.settings, ms=sweeping, twenty_answers_ms=1000 * answering)


if __name__ == "__main__":
    main()
