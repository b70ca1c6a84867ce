import pytest

from memroute.probing.guard import Results, judge
from memroute.settings import GuardSettings

FACTS = [str(n) for n in range(200)]


def results(lost=0, reworded_wrong=0, confident=0, facts=FACTS):
    reworded = {fact: [n >= reworded_wrong] for n, fact in enumerate(facts[::-1])}
    return Results(set(facts[lost:]), reworded, [0.9] * confident + [0.1] * (10 - confident), [True, False])


@pytest.mark.parametrize(
    ("before", "after", "refusal"),
    [
        (results(), results(lost=4, reworded_wrong=4), None),
        (results(), results(reworded_wrong=9), "accuracy on earlier facts"),
        (results(lost=9), results(lost=10), None),
        (results(lost=10), results(lost=11), "11 of the 200 facts ever held"),
        (results(lost=30), results(lost=30), None),
        (results(confident=1), results(confident=5), "untaught subjects"),
    ],
)
def test_each_limit_refuses_only_past_it(before, after, refusal):
    refusals = judge(before, after, FACTS, GuardSettings()).refusals
    assert [refusal in text for text in refusals] == ([True] if refusal else [])


def test_one_lost_fact_alone_never_refuses_but_two_of_three_do():
    few = FACTS[:3]
    one = Results({"1", "2"}, {"0": [False], "1": [True], "2": [True]}, [], [])
    assert judge(results(facts=few), one, few, GuardSettings()).refusals == []
    assert judge(results(facts=few), results(lost=2, facts=few), few, GuardSettings()).forgotten == ["0", "1"]
    assert judge(results(facts=few), results(lost=2, facts=few), few, GuardSettings()).refusals


def test_a_changed_or_evicted_fact_is_not_forgotten():
    report = judge(results(), results(lost=100), FACTS[100:], GuardSettings())
    assert (report.refusals, report.retention) == ([], 1)


def test_a_loss_that_is_not_finite_is_refused():
    assert judge(results(), results(), FACTS, GuardSettings(), finite=False).refusals == ["the loss is not finite"]
