import numpy as np
import pytest

from memroute import InputError
from memroute.router.choosing import Objective, choose, split
from memroute.router.classifier import Sample, fit

THRESHOLDS = np.linspace(0.99, 0, 50)


def simulated(rng, questions, wrong):
    scores = rng.random(questions)
    return (
        scores >= THRESHOLDS[:, None],
        rng.random(questions) >= wrong(scores),
        split(list(map(str, range(questions)))),
    )


def test_the_bound_is_passed_no_more_often_than_its_confidence_allows():
    rng, true_risks, rows = np.random.default_rng(0), 0.2 * (1 - THRESHOLDS) / 2, []
    for _ in range(200):
        accepts, right, parts = simulated(rng, 3000, lambda scores: 0.2 * (1 - scores))
        rows.append(choose(accepts, right, right, parts, Objective("max-error")).setting)
    chosen = [row for row in rows if row is not None]
    assert len(chosen) > 100  # refusing everything would meet any bound
    assert sum(true_risks[row] > 0.05 for row in chosen) <= 10


def test_too_few_questions_certify_nothing_however_right():
    accepts, right, parts = simulated(np.random.default_rng(0), 100, lambda scores: 0)
    assert Objective().fewest_answers == 59
    assert choose(accepts, right, right, parts, Objective("max-error")).setting is None
    estimated = choose(accepts, right, right, parts, Objective("safe"))
    assert (accepts[estimated.setting].mean() > 0.9, estimated.certified) == (True, False)


def test_f1_finds_the_edge_and_a_budget_is_kept():
    accepts, right, parts = simulated(np.random.default_rng(0), 2000, lambda scores: scores < 0.6)
    assert THRESHOLDS[choose(accepts, right, right, parts, Objective("f1")).setting] == pytest.approx(0.6, abs=0.02)
    row = choose(accepts, right, np.ones_like(right), parts, Objective("budget", budget=0.2)).setting
    assert 0.8 <= accepts[row, parts.choose].mean() < 0.83


def test_each_question_is_in_one_split_whatever_the_order():
    names = [f"q{n % 40}" for n in range(80)]
    parts, backwards = split(names), split(names[::-1])
    assert (parts.fit.astype(int) + parts.choose + parts.report == 1).all()
    assert (parts.choose[:40] == parts.choose[40:]).all() and (parts.choose == backwards.choose[::-1]).all()


def test_two_objectives_at_once_are_refused():
    with pytest.raises(InputError, match="one thing"):
        Objective.named("f1", 0.05, None, 0.95, 0.05)


def test_the_classifiers_confidence_is_a_probability_that_rises_with_its_signal():
    rng = np.random.default_rng(0)
    classifier, _ = fit([Sample({"s": s}, rng.random() < s, "real", str(s)) for s in rng.random(3000)])
    truth = np.linspace(0, 1, 50)
    found = classifier.probabilities([{"s": s} for s in truth])
    assert np.abs(found - truth).mean() < 0.05 and (np.diff(found) >= 0).all()
