import json

import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from memroute import InputError, Workspace
from memroute.models.hub import locate
from memroute.models.likelihood import Scorer

CAUSAL, MASKED = "openai-community/gpt2", "google-bert/bert-base-cased"
CAPITALS = {"France": "Paris", "Italy": "Rome", "Japan": "Tokyo"}
ROWS = [{"sub_label": country, "obj_label": city} for country, city in CAPITALS.items()]


def write(file, rows):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))


@pytest.fixture
def probe(tmp_path):
    return lambda **options: Workspace(tmp_path / "none", create=False).probe(tmp_path, **options)


def test_shared_prefixes_give_the_likelihoods_of_separate_sentences():
    texts = ["The cat sat.", "The cat ran away.", "The dog sat.", "A bird flew.", "The cat sat."]
    folder = locate(CAUSAL).folder
    model, tokenizer = AutoModelForCausalLM.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)
    expected = []
    for text in texts:
        tokens = torch.tensor([[tokenizer.bos_token_id, *tokenizer.encode(text)]])
        expected.append(-model(tokens, labels=tokens).loss.item() * (tokens.shape[1] - 1))
    assert Scorer(locate(CAUSAL), "cpu", "float32").sentences(texts) == pytest.approx(expected, abs=1e-2)


@pytest.mark.parametrize("model", [CAUSAL, MASKED])
def test_bear_ranks_whole_sentences(tmp_path, probe, model):
    about = {"templates": ["the capital of [X] is [Y].", "[Y] is in [X]."], "answer_space_labels": ["Paris", "Rome"]}
    write(tmp_path / "metadata_relations.json", [{"P36": about}])
    write(
        tmp_path / "P36.jsonl",
        [{"sub_label": name, "answer_idx": n} for name, n in (("France", 0), ("Italy", 1), ("Italy", 0))],
    )
    report = probe(model=model, template=0, k=2)
    assert (report.accuracy, report.p_at_k, report.mrr) == pytest.approx((2 / 3, 1, 2.5 / 3))
    assert [(miss.subject, miss.given) for miss in report.missed] == [("Italy", "Rome")]
    assert not (tmp_path / "none").exists()


def test_lama_drops_disputed_repeated_and_many_token_facts(tmp_path, probe):
    write(tmp_path / "relations.jsonl", [{"relation": "P36", "template": "The capital of [X] is [Y] ."}])
    write(tmp_path / "TREx/P36.jsonl", [*ROWS, ROWS[0], {"sub_label": "Peru", "obj_label": "Ciudad de Lima"}])
    votes = [{"judgment": vote} for vote in ("no", "no", "yes")]
    write(
        tmp_path / "Google_RE/place_of_birth_test.jsonl",
        [ROWS[0] | {"judgments": votes}, ROWS[1] | {"judgments": votes[2:]}],
    )
    write(
        tmp_path / "Squad/test.jsonl", [{"masked_sentences": ["The Eiffel Tower is in [MASK]."], "obj_label": "Paris"}]
    )
    report = probe(model=MASKED)
    assert {name: scores.facts for name, scores in report.relations.items()} == {
        "place_of_birth": 1,
        "SQuAD": 1,
        "P36": 3,
    }
    assert (report.skipped, report.relations["P36"].p_at_k, report.relations["SQuAD"].p_at_1) == (1, 1, 1)


@pytest.mark.parametrize("model", [CAUSAL, MASKED])
def test_pararel_measures_consistency(tmp_path, probe, model):
    write(
        tmp_path / "graphs_json/P36.jsonl",
        [{"pattern": p} for p in ("The capital of [X] is [Y].", "[X]'s capital is [Y].")],
    )
    write(tmp_path / "trex_lms_vocab/P36.jsonl", ROWS)
    report = probe(model=model)
    assert (report.accuracy, report.consistency) == (1, 1)


def test_another_folder_is_no_suite(probe):
    with pytest.raises(InputError, match="no BEAR, LAMA or ParaRel"):
        probe(model=CAUSAL)


def test_the_ledger_suite_tells_tuned_weights_from_the_base(trained, tiny_model):
    report = trained.probe()
    assert report.accuracy > 0.7 and not report.saturated
    assert trained.probe(model=tiny_model).accuracy == 0


def test_weights_that_hold_little_are_called_saturated(quick, facts):
    with Workspace(quick.path, settings={"training": {"learning_rate": 1e-9}}) as workspace:
        assert "saturated" in workspace.learn(facts[:2]).reason
        assert "training.rank" in workspace.probe().advice


def test_capacity_is_measured_and_plotted_without_touching_the_weights(quick, facts):
    checkpoint = quick.learn(facts).checkpoint
    result = quick.capacity(sizes=[2, 7], ranks=[16])
    assert [(point.facts, point.recall) for point in result.points] == [(2, 1), (7, 1)]
    assert (quick.path / "capacity.png").stat().st_size and quick.status().checkpoint == checkpoint
