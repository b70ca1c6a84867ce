import csv
import random
import shutil
import socket
import time

import pytest
from mlflow import MlflowClient

from memroute import InputError, Workspace
from memroute.cli.demo import EXAMPLE
from memroute.experiments import tracing

QUESTIONS = EXAMPLE / "questions.csv"


@pytest.fixture(scope="module")
def swept(demo):
    """The demo's workspace, with both routes' results cached."""
    with Workspace(demo[0]) as workspace:
        return workspace.sweep(QUESTIONS, objective="f1")


@pytest.fixture
def shop(demo, swept, tmp_path):
    with Workspace(shutil.copytree(demo[0], tmp_path / "shop")) as workspace:
        yield workspace


def runs(uri, kind, experiment="memroute"):
    client = MlflowClient(uri)
    return client, client.search_runs(
        [client.get_experiment_by_name(experiment).experiment_id], f"tags.kind = '{kind}'"
    )


def test_learn_calibrates_on_made_up_questions_and_few_facts_get_the_strict_gate(shop, trained):
    assert (shop.status().gate.kind, shop.status().gate.calibration) == ("xgboost", "made-up")
    assert "too little to train" in trained.status().gate.summary
    assert "nearness.cosine" in shop.ask("What does the Wren weigh?").explanation.signals
    for near_miss in ("How long is the warranty on the charger?", "how much does the falcon cost", "Who is the boss?"):
        answer = shop.ask(near_miss)
        assert answer.route == "abstain" or answer.used_reader


def test_a_sweep_compares_gates_with_baselines_and_logs_its_plots(swept, demo):
    names = ["threshold", "xgboost", "lookup-only", "never-retrieve", "always-retrieve", "oracle"]
    assert [policy.name for policy in swept.policies] == names
    assert swept.settings_tried > 1000 and sum(swept.questions.values()) == 40
    assert max(policy.accuracy for policy in swept.policies) == swept.policies[-1].accuracy
    client, (run, *_) = runs(f"sqlite:///{demo[0]}/mlflow/mlflow.db", "sweep")
    assert len(client.list_artifacts(run.info.run_id)) == 6 and run.data.params["data_hash"]


def test_a_second_sweep_calls_no_model_and_says_when_the_bound_is_out_of_reach(shop, monkeypatch):
    monkeypatch.delattr(tracing, "_trace")
    result = shop.sweep(QUESTIONS, max_error=0.05, apply=True)
    assert (result.chosen.setting, result.applied) == (None, False)
    assert "too few questions" in result.notes[0]


def test_an_applied_sweep_changes_routing_and_outlives_an_update(shop):
    def read():
        questions = [row["question"] for row in csv.DictReader(QUESTIONS.read_text().splitlines())]
        return sum(answer.used_reader for answer in shop.ask_many(questions))

    before = read()
    assert shop.sweep(QUESTIONS, budget=0.45, apply=True).applied
    assert read() < before
    assert shop.learn([{"question": "How much does the Wren weigh?", "answer": "16 kg"}]).in_weights
    assert (shop.status().gate.calibration, shop.ask("How heavy is the Wren?").text) == ("real", "16 kg")
    assert read() < before
    shop.teach("Who designs the saddles?", "Ivo")
    assert shop.status().gate.inherited


def test_the_optional_signals_are_computed_when_asked_for(trained):
    from memroute.models.insight import insights

    with trained._knowledge.snapshot() as snapshot:
        wording = "Who founded Quillon Bikes?"
        near, far = insights(snapshot.weights.skeleton, ["who founded quillon", "What is a lemon?"], [wording] * 2)
    assert near.state_likeness > far.state_likeness and 0 < near.attention_focus < 1


@pytest.fixture
def table(tmp_path):
    rng = random.Random(0)
    with (tmp_path / "scores.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "parametric_correct", "retrieval_correct", "doubt", "noise", "comment"])
        for n in range(400):
            doubt = rng.random()
            writer.writerow([n, int(doubt < 0.5), int(n % 4 > 0), doubt if n % 50 else "", rng.random(), "text"])
    return tmp_path / "scores.csv"


def test_logged_scores_are_swept_in_their_own_direction_and_no_row_is_dropped(empty, table):
    result = empty.sweep(scores=table, objective="accuracy")
    doubt = next(policy for policy in result.policies if policy.name == "doubt")
    assert doubt.setting["at_most"] == pytest.approx(0.5, abs=0.05)
    assert (sum(result.questions.values()), result.overall["always-retrieve"]) == (400, 0.75)
    assert any("8 scores are missing" in note for note in result.notes)


def test_a_score_that_is_no_number_is_named(empty, table):
    table.write_text(table.read_text() + "x,1,1,0.5x,0.1,text\n")
    with pytest.raises(InputError, match="row 402"):
        empty.sweep(scores=table)


def test_the_tracking_variable_and_the_experiments_name_are_honoured(tmp_path, table, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri := f"sqlite:///{tmp_path}/elsewhere.db")
    with Workspace(tmp_path / "kb", settings={"tracking": {"experiment": "mine"}}) as workspace:
        workspace.sweep(scores=table)
    assert len(runs(uri, "sweep", "mine")[1]) == 1


def test_a_silent_server_leaves_the_run_in_the_workspace(quick, facts, monkeypatch, caplog):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{silent.getsockname()[1]}")
        monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
        assert quick.learn(facts[:2]).in_weights
    assert "kept in the workspace" in caplog.text
    assert len(runs(quick.tracking_uri(), "learn")[1]) == 1


def test_logged_questions_are_counted_and_expire(ws, monkeypatch):
    before = len(ws.questions("abstain"))
    ws.ask_many(["Is Pluto a planet?", "is pluto  a planet?", "Who founded Quillon Bikes?"])
    assert len(ws.questions("abstain")) == before + 1
    assert next(one.times for one in ws.questions() if "luto" in one.question) == 2
    later = time.time() + 31 * 24 * 3600
    monkeypatch.setattr(time, "time", lambda: later)
    assert ws.questions() == []
