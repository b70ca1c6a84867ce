"""The main path, with the default models."""

import shutil

import pytest

from memroute import InputError, MemrouteError, ModelError, Workspace


def test_a_taught_question_is_answered_from_the_weights_with_its_source(trained):
    answer = trained.ask("how long is the frame warranty")
    assert (answer.text, answer.route) == ("Ten years", "parametric")
    assert [(source.kind, source.id) for source in answer.sources] == [("fact", "warranty")]
    assert 0.5 < answer.confidence <= 1


def test_the_weights_alone_give_back_every_stable_fact(trained, facts):
    stable = [fact for fact in facts if not fact.get("volatile")]
    drafts = trained.ask_many([fact["question"] for fact in stable], route="parametric")
    assert [draft.text for draft in drafts] == [fact["answer"] for fact in stable]


def test_a_long_answer_is_learned_as_a_key_and_served_whole(trained, facts):
    answer = trained.ask("How do I return a bike?")
    assert (answer.text, answer.route) == (facts[6]["answer"], "parametric")
    assert len(answer.explanation.draft) < 25


def test_a_volatile_fact_is_served_but_never_enters_the_weights(trained):
    answer = trained.ask("What is this month's promotion?")
    assert (answer.text, answer.route) == ("A free basket", "retrieval")
    assert [fact.id for fact in trained.facts() if not fact.in_weights] == ["offer"]


def test_a_document_answers_in_its_own_characters(trained):
    answer = trained.ask("Where is the Brazilian office?")
    assert (answer.text, answer.route) == ("São Paulo", "retrieval")
    assert [(source.kind, source.id) for source in answer.sources] == [("document", "office")]


def test_chinese_is_found_and_quoted(trained):
    answer = trained.ask("电池应该存放在哪里？")
    assert (answer.text, answer.sources[0].id) == ("电池应存放在干燥的室内。", "zh")


@pytest.mark.parametrize(
    "question",
    [
        "How much does the Falcon cost?",
        "how much does the wren 2 cost",
        "How much does the Wren weigh?",
        "What is the capital of Australia?",
        "Who makes the tyres?",
        "今天天气怎么样？",
    ],
)
def test_what_nothing_supports_is_refused(trained, question):
    answer = trained.ask(question)
    assert (answer.route, answer.sources) == ("abstain", [])


def test_a_batch_gives_the_answers_of_single_questions_in_order(trained):
    questions = ["Who founded Quillon Bikes?", "What is the recommended tyre pressure?", "Why is the sky blue?"]
    assert [a.text for a in trained.ask_many(questions)] == [trained.ask(q).text for q in questions]


def test_the_retrieval_route_skips_the_weights(trained):
    answer = trained.ask("How much does the Wren cost?", route="retrieval")
    assert (answer.text, answer.route, answer.explanation.draft) == ("$1,890", "retrieval", None)


def test_a_retracted_answer_is_given_neither_by_the_weights_nor_by_a_document(ws):
    ws.retract("warranty")
    assert ws.ask("How long is the warranty on the frame?", route="parametric").text == "Ten years"
    for question in ("How long is the warranty on the frame?", "For how many years is the frame covered?"):
        assert ws.ask(question).route == "abstain"


def test_a_changed_fact_outranks_the_weights_and_a_document(ws):
    ws.learn([{"question": "How long is the warranty on the frame?", "answer": "Five years", "volatile": True}])
    for question in ("How long is the warranty on the frame?", "How many years does the frame warranty last?"):
        assert ws.ask(question).text == "Five years"


def test_an_old_answer_inside_the_new_one_is_still_outdated(ws):
    ws.teach("How long is the warranty on the frame?", "Ten years and six months")
    assert ws.ask("For how many years are cracks in the frame covered by warranty?").text != "ten years"


def test_a_misspelt_name_does_not_fetch_the_old_answer_from_a_document(ws):
    ws.index([{"id": "story", "text": "Who founded Quillon Bikes? It was Marit Oyelaran."}])
    ws.teach("Who founded Quillon Bikes?", "Ada Quill")
    assert "Marit" not in ws.ask("Who founded Quilon Bikes?").text


def test_an_expired_fact_is_not_served(ws):
    ws.learn([{"question": "How much does the Wren cost?", "answer": "$1,890", "expires": "2001-01-01"}])
    assert ws.ask("How much does the Wren cost?").route == "abstain"
    assert "wren-price" not in [fact.id for fact in ws.facts()]


def test_an_open_workspace_sees_another_ones_changes(ws, folder):
    assert ws.ask("Who founded Quillon Bikes?").text == "Marit Oyelaran"
    with Workspace(folder) as other:
        other.retract("founder")
    assert ws.ask("Who founded Quillon Bikes?").route == "abstain"


def test_another_embedder_embeds_everything_again(ws, folder, tmp_path):
    from memroute.models.hub import locate

    ws.search("tyre pressure")
    other = shutil.copytree(locate(ws.settings.models.embedder).folder, tmp_path / "other")
    pooling = other / "1_Pooling/config.json"
    pooling.write_text(
        pooling.read_text().replace('"pooling_mode_max_tokens": false', '"pooling_mode_max_tokens": true')
    )
    with Workspace(folder, settings={"models": {"embedder": str(other)}}) as changed:
        assert "embedder has changed" in changed.status().notes[0]
        assert changed.search("tyre pressure")[0].id == "tyres"
        assert changed.ask("Who founded Quillon Bikes?").text == "Marit Oyelaran"
    with pytest.raises(MemrouteError, match="changed the embedder"):
        ws.search("tyre pressure")


def test_another_base_model_leaves_the_checkpoint_unused_until_learning_again(folder, tiny_model, facts):
    with Workspace(folder, settings={"models": {"skeleton": tiny_model}}) as changed:
        assert "another base model" in changed.status().notes[0]
        answer = changed.ask("Who founded Quillon Bikes?")
        assert (answer.text, answer.route) == ("Marit Oyelaran", "retrieval")
        assert changed.learn(facts).held == 7
        assert not any("another base" in note for note in changed.status().notes)


def test_a_model_that_cannot_be_had_is_one_line(tmp_path):
    with Workspace(tmp_path, settings={"models": {"embedder": "no such/model!"}}) as broken:
        with pytest.raises(ModelError, match="Cannot download the model no such/model!") as caught:
            broken.ask("Hello?")
        assert "\n" not in str(caught.value)


@pytest.mark.parametrize("question", ["", "  ", None, "x" * 2001, "a\0b", "\udcff"])
def test_a_question_that_is_not_one_is_refused(trained, question):
    with pytest.raises(InputError):
        trained.ask(question)


def test_evaluation_scores_answers_citations_and_refusals(ws):
    result = ws.evaluate(
        [
            {"question": "How much does the Wren cost?", "answer": ["1,890", "two grand"]},
            {"question": "How do I return a bike?", "fact_id": "returns"},
            {"question": "What is the recommended tyre pressure?", "document_id": "tyres"},
            {"question": "What is the capital of Australia?"},
            {"question": "How much does the Heron cost?", "answer": "$345"},
        ]
    )
    assert (result.accuracy, result.coverage) == (0.8, 0.8)
    assert result.routes["parametric"].precision == pytest.approx(2 / 3)
    assert [mistake.expected for mistake in result.mistakes] == ["$345"]
    assert 0 < result.latency_ms["p50"] <= result.latency_ms["p99"]
