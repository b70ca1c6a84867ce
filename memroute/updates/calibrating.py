"""Calibrating the gate for a candidate: on made-up questions, then on the saved real ones."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from memroute.knowledge import Knowledge
from memroute.ledger.versions import Version
from memroute.ledger.view import Ledger
from memroute.router.calibration import THRESHOLDS, Calibration, fit_classifiers
from memroute.router.choosing import Objective, choose, estimate, split
from memroute.router.classifier import Sample, can_fit
from memroute.router.observing import Case, Holder, observe
from memroute.router.signals import signals
from memroute.router.tuning import families, family_for, trial, tuned
from memroute.settings import SignalGroup
from memroute.store.calibrations import SavedSweep
from memroute.text.made_up import OFF_TOPIC, Traffic
from memroute.text.words import question_key

if TYPE_CHECKING:
    from memroute.models.skeleton import Skeleton

MIN_FACTS = 30  # with fewer, made-up questions say too little to train a classifier on
# Nearly half of the made-up questions are near misses. On the dev halves of the mixed workload and the
# made-up FAQs, they show over twice the error that the real questions do.
HARDER = 1.6
LOWEST_THRESHOLD = 0.7  # made-up questions are never trusted further than this
HELD_OUT_KINDS = ("held-out fact", "held-out wording")
ENOUGH_WORDINGS = 60
HELD_OUT_SHARE, MOST_HELD_OUT = 0.08, 400
# How many of each kind are made, whatever the ledger's size.
REWORDINGS = 500
NEAR_MISSES = {"other_relation": 260, "narrower": 40, "look_alike": 120, "other_number": 30, "negation": 20}
_BATCH = 128


@dataclass(frozen=True)
class Rehearsal:
    """Weights that have not yet seen the held-out facts and wordings."""

    skeleton: "Skeleton"
    held: Mapping[str, str]


@dataclass(frozen=True)
class _Probe:
    question: str
    answer: str | None
    kind: str
    group: str


def hold_out(facts: Sequence[Version], held: Mapping[str, str], seed: int) -> dict[str, tuple[str, ...]]:
    """Wordings, by fact id, that join training late, so that the gate can meet them as strangers."""
    new = [fact for fact in facts if fact.digest not in held]
    if len(new) < MIN_FACTS and sum(len(fact.wordings) for fact in new) < 5 * MIN_FACTS:
        return {}
    rng = random.Random(seed)
    rng.shuffle(new)
    whole = min(round(HELD_OUT_SHARE * len(new)), MOST_HELD_OUT * len(new) // sum(len(f.wordings) for f in new))
    several = [fact for fact in new[whole:] if len(fact.wordings) > 1][:MOST_HELD_OUT]
    each = MOST_HELD_OUT // max(len(several), 1)
    late = {fact.id: fact.wordings for fact in new[:whole]}
    return late | {fact.id: fact.wordings[-min(each, max(len(fact.wordings) // 4, 1)) :] for fact in several}


def calibrate(
    knowledge: Knowledge,
    ledger: Ledger,
    candidate: Holder,
    rehearsal: Rehearsal | None,
    late: Mapping[str, Sequence[str]],
    earlier: Calibration,
    sweep: SavedSweep,
) -> Calibration:
    settings = knowledge.settings.gate
    groups = settings.groups
    calibration = Calibration(signals=groups, **sweep.choice)
    objective = Objective(**calibration.objective) if calibration.objective else Objective(max_error=settings.max_error)
    live = ledger.live()
    if len(live) >= MIN_FACTS or sum(len(fact.wordings) for fact in live) >= 5 * MIN_FACTS:
        samples = _made_up_samples(knowledge, ledger, rehearsal or candidate, late, groups)
        # What is trained can never be a stranger again, so a small update keeps the earlier strangers.
        if not late and earlier.signals == groups:
            samples += [sample for sample in earlier.made_up if sample.kind in HELD_OUT_KINDS]
        calibration = _cold_start(replace(calibration, made_up=samples), objective.max_error)
    # A question that had no answer, and has since been taught, is no longer a mistake to answer.
    saved = [label for label in sweep.labels if label.answerable or not ledger.worded(label.question)]
    if not saved:
        return calibration
    cases = _observe(knowledge, [label.question for label in saved], ledger, candidate, groups)
    trials = [trial(case, label, groups) for case, label in zip(cases, saved, strict=True)]
    parts = split([question_key(label.question) for label in saved])
    classifiers, found = families(trials, calibration.made_up, parts)
    family, right = family_for(found, calibration.gate), np.array([t.right for t in trials])
    fallback = replace(objective, goal="safe") if objective.goal == "max-error" else objective
    choice = choose(family.accepts, right, np.array([label.retrieval_right for label in saved]), parts, fallback)
    return tuned(calibration, classifiers, family, choice, objective, len(saved))


def _cold_start(calibration: Calibration, max_error: float) -> Calibration:
    samples = calibration.made_up
    if not can_fit(samples):
        return calibration
    classifiers, scores, _ = fit_classifiers(samples)
    allowed = THRESHOLDS[THRESHOLDS >= LOWEST_THRESHOLD]
    accepts, right = scores >= allowed[:, None], np.array([sample.right for sample in samples])
    rows = [estimate(accepts, right, HARDER * max_error)]
    # The user's own held-out wordings are no harder than real questions, so they get no allowance.
    if sum(sample.kind == HELD_OUT_KINDS[1] for sample in samples) >= ENOUGH_WORDINGS:
        own = np.array([sample.kind in HELD_OUT_KINDS for sample in samples])
        rows.append(estimate(accepts[:, own], right[own], max_error))
    if None in rows:
        return calibration
    row = min(row for row in rows if row is not None)
    return replace(
        calibration, basis="made-up", classifiers=classifiers, threshold=float(allowed[row]), questions=len(samples)
    )


def _made_up_samples(
    knowledge: Knowledge,
    ledger: Ledger,
    weights: Holder,
    late: Mapping[str, Sequence[str]],
    groups: Sequence[SignalGroup],
) -> list[Sample]:
    live, probes = ledger.live(), []
    if late:
        kept = {fact.id: [text for text in fact.wordings if text not in late.get(fact.id, ())] for fact in live}
        for fact in live:
            kind = HELD_OUT_KINDS[bool(kept[fact.id])]
            probes += [_Probe(text, fact.answer, kind, fact.id) for text in late.get(fact.id, ())]
        ledger = ledger.keeping(kept)
        keys = {fact.id: weights.held[fact.digest] for fact in live if fact.digest in weights.held}
        weights = Rehearsal(weights.skeleton, {f.digest: keys[f.id] for f in ledger.live() if f.id in keys})
    probes += _made_up(knowledge, ledger, real_rewordings=sum(probe.kind == HELD_OUT_KINDS[1] for probe in probes))
    cases = _observe(knowledge, [probe.question for probe in probes], ledger, weights, groups)
    return [
        Sample(signals(e, groups), e.near.hint.fact.answer == probe.answer, probe.kind, probe.group)
        for probe, case in zip(probes, cases, strict=True)
        if (e := case.evidence) and not e.near.hint.exact
    ]


def _made_up(knowledge: Knowledge, ledger: Ledger, real_rewordings: int) -> list[_Probe]:
    rng, facts = random.Random(knowledge.settings.training.seed), ledger.live()
    related = cache(knowledge.models.embedder.related)
    traffic = Traffic([(fact.question, fact.answer) for fact in facts], ledger.vocabulary, related, rng)
    probes = [_Probe(text, None, "off topic", text) for text in OFF_TOPIC]
    for fact in rng.choices(facts, k=max(REWORDINGS - real_rewordings, REWORDINGS // 4)):
        probes.append(
            _Probe(traffic.rewording(rng.choice(fact.wordings), fact.answer), fact.answer, "rewording", fact.id)
        )
    # A fact with many wordings covers a whole topic: a changed word seldom leaves it.
    narrow = [fact for fact in facts if len(fact.wordings) <= 3]
    for kind, count in NEAR_MISSES.items():
        for fact in rng.choices(narrow, k=count * len(narrow) // len(facts)):
            if text := getattr(traffic, kind)(fact.question):
                probes.append(_Probe(text, None, kind.replace("_", " "), fact.id))
    return list({question_key(probe.question): probe for probe in probes}.values())


def _observe(
    knowledge: Knowledge, questions: Sequence[str], ledger: Ledger, weights: Holder, groups: Sequence[SignalGroup]
) -> list[Case]:
    embedder, cases = knowledge.models.embedder, []
    for start in range(0, len(questions), _BATCH):
        cases += observe(embedder.queries(questions[start : start + _BATCH]), ledger, embedder, weights, groups)
        knowledge.progress("Calibrating the gate", len(cases), len(questions))
    return cases
