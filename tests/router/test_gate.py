from dataclasses import replace

import pytest

from memroute.ledger.versions import Version
from memroute.ledger.view import Hint
from memroute.records import Draft, Insight
from memroute.router.budget import fit
from memroute.router.gate import ThresholdGate
from memroute.router.nearness import Nearness
from memroute.router.signals import GROUPS, Evidence, signals
from memroute.text.kinds import kind_of

HINT = Hint(Version("a", ("Who?",), "Ana"), "Who?", 0.9, 0.9, exact=False)
DRAFT = Draft("Ana", finished=True, probability=0.95, entropy=0.1, margin=0.9)
GOOD = Evidence("Who?", Nearness(HINT, lead=0.3, extra_share=0.1), DRAFT, agrees=True, insight=Insight(0.9, 0.5))
WORSE = {
    "improbable": replace(GOOD, draft=replace(DRAFT, probability=0.8)),
    "spread": replace(GOOD, draft=replace(DRAFT, entropy=0.3)),
    "another answer": replace(GOOD, agrees=False),
    "another name": replace(GOOD, near=replace(GOOD.near, missing_names=1)),
    "a swapped word": replace(GOOD, near=replace(GOOD.near, missing_share=0.1)),
    "a rival as near": replace(GOOD, near=replace(GOOD.near, lead=0.01)),
}


@pytest.mark.parametrize("worse", WORSE)
def test_the_threshold_gate_needs_confidence_and_agreement(worse):
    good, bad = ThresholdGate(0.8, 0.3).judge([GOOD, WORSE[worse]], [])
    assert (good.sure, good.by_weights, bad.sure) == (True, True, False)


@pytest.mark.parametrize("worse", WORSE)
def test_every_signal_points_the_same_way(worse):
    good, bad = signals(GOOD, list(GROUPS)), signals(WORSE[worse], list(GROUPS))
    assert bad != good and all(bad[name] <= good[name] for name in good)


@pytest.mark.parametrize(
    ("question", "kind"),
    [
        ("How do I reset my password?", "factual"),
        ("Which plan am I on?", "personal"),
        ("where do I live", "personal"),
        ("我住在哪里？", "personal"),
        ("What is the offer this week?", "time-sensitive"),
        ("Why is the Heron heavier than the Wren?", "reasoning"),
    ],
)
def test_the_kind_of_a_question(question, kind):
    assert kind_of(question) == kind


def test_the_budget_keeps_whole_passages_and_cuts_only_a_lone_one():
    assert fit(["aaaa", "bbbbbb", "cc"], 7, len) == ["aaaa", "cc"]
    assert 0 < len(fit(["a" * 20], 7, len)[0]) <= 7
