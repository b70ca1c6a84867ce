import pytest

from memroute.errors import InputError
from memroute.inputs import load_questions
from memroute.records import LabelledQuestion


def test_each_kind_of_label_is_read_and_none_means_unanswerable(tmp_path):
    path = tmp_path / "q.csv"
    path.write_text('Question,Answers,Fact ID,document_id\nA?,"[""x"", 1.10]"\nB?,,007\nC?,,,d.md\nD?,[]\n')
    assert load_questions(path) == [
        LabelledQuestion("A?", ("x", "1.10")),
        LabelledQuestion("B?", fact_id="007"),
        LabelledQuestion("C?", document_id="d.md"),
        LabelledQuestion("D?"),
    ]


def test_an_answer_in_brackets_is_still_one_answer():
    assert load_questions([{"q": "Key?", "a": "[Ctrl] | [C]"}])[0].answers == ("[Ctrl] | [C]",)


def test_a_table_without_labels_is_not_scored_as_all_unanswerable():
    with pytest.raises(InputError, match="--answer-column"):
        load_questions([{"question": "A?", "gold": "x"}])


@pytest.mark.parametrize(
    ("name", "header"), [("q.txt", ""), ("q.csv", "question\n"), ("q.csv", "Questions\nq;notes\n")]
)
def test_plain_questions_need_no_labels_and_keep_their_commas(tmp_path, name, header):
    (tmp_path / name).write_text(f"{header}Well, why?\n\nHow?\n")
    questions = load_questions(tmp_path / name, labelled=False)
    assert questions == [LabelledQuestion("Well, why?"), LabelledQuestion("How?")]
