import subprocess
import sys
from datetime import UTC, datetime

import pytest

from memroute.errors import InputError
from memroute.inputs import MAX_FILE_BYTES, MAX_QUESTION_CHARS, TableOptions, load_facts, load_table

FACTS = [("Café code?", "007"), ("Version?", "1.10")]


def write(folder, name, content):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def pairs(facts):
    return [(fact.question, fact.answer) for fact in facts]


def one_fact(**fields):
    return load_facts([{"question": "Why?", "answer": "Because", **fields}])[0]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "question,answer\nCafé code?,007\nVersion?,1.10\n"),
        ("a.CSV", "\ufeffsep=;\r\nQuestion;Answer\r\nCafé code?;007\r\nVersion?;1.10"),
        ("a.csv", 'Our FAQ, 2027\n\n A ,Notes, Q \n007,x, "Café code?"\n,,\n1.10,,Version?\n'),
        ("a.csv", "question,answer\nCafé code?,007,\nVersion?,1.10,\n"),
        ("a.csv", "question,answer\nCafé code?,007\nquestion,answer\nVersion?,1.10\n"),
        ("a.tsv", "问题\t答案\nCafé code?\t007\nVersion?\t1.10\n"),
        ("a.json", '[{"Q": "Café code?", "A": "007"}, {"question": "Version?", "answer": 1.10}]'),
        ("a.json", '{"faq": [{"q": "Café code?", "a": "007"}, {"q": "Version?", "a": 1.10}]}'),
        ("a.jsonl", '{"q": "Café code?", "a": "007"}\r\n\r\n{"q": "Version?", "a": 1.10}\r\n'),
    ],
)
def test_a_table_gives_the_same_facts_however_it_was_saved(tmp_path, name, content):
    assert pairs(load_facts(write(tmp_path, name, content))) == FACTS


def test_answers_that_look_like_missing_values_stay_text(tmp_path):
    path = write(tmp_path, "a.csv", "q,a\nOne?,NA\nTwo?,None\nThree?,0\n")
    assert [fact.answer for fact in load_facts(path)] == ["NA", "None", "0"]


def test_rows_are_numbered_as_in_a_spreadsheet(tmp_path):
    path = write(tmp_path, "a.csv", 'Title\r\nq,a\r\nOne?,"two\r\nlines"\r\n\r\nTwo?,x\r\n')
    first, second = load_facts(path)
    assert first.answer == "two\nlines"
    assert (first.where, second.where) == (f"{path}, row 3", f"{path}, row 5")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "q,a\nOne?,x\nTwo?,\n", "row 3: the answer is empty"),
        ("a.csv", "q,a\n,x\n", "row 2: the question is empty"),
        ("a.csv", "q,a\nOne?,red, green\n", "row 2: the row has 3 cells"),
        ("a.csv", "q,a,source\nOne?,x,\nTwo?,red, green,\n", "row 3: the row has 4 cells"),
        ("a.csv", 'q,a\nOne?,"open\nTwo?,x\n', "row 2: a quote is not closed"),
        ("a.csv", "q,a,A\nOne?,x,y\n", "two columns are named 'a'"),
        ("a.csv", "Frage;Antwort\nOne?;x\n", "found 'Frage', 'Antwort'.*--question-column"),
        ("a.csv", "q,a\n", "no rows"),
        ("a.csv", "", "empty"),
        ("a.csv", "q,a\nCafé?,x\n".encode("cp1252"), "line 2.*--encoding"),
        ("a.csv", "q,a\nOne?,x\n".encode("utf-16-le"), "NUL.*--encoding"),
        ("a.csv", f"q,a\n{'x' * (MAX_QUESTION_CHARS + 1)},y\n", "2,001 characters"),
        ("a.jsonl", '{"q": "One?", "a": "x"}\n{"q"\n', "line 2: this is not valid JSON"),
        ("a.json", '[{"q": "One?", "a": "\\ud800"}]', r"item 1.*U\+D800"),
        ("a.json", '[{"q": "One?", "a": ["x", "y"]}]', "item 1: the answer is a list"),
        ("a.json", '[{"q": "One?", "a": "x", "a": "y"}]', "appears twice"),
        ("a.json", '["One?"]', "item 1: this is not an object"),
        ("a.xlsx", "q,a\n", "damaged"),
        ("a.xls", "q,a\n", "Save it as .csv"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_table_is_refused_with_its_file_row_and_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        load_facts(write(tmp_path, name, content))


def test_missing_and_oversized_files_are_refused(tmp_path):
    path = tmp_path / "a.csv"
    with pytest.raises(InputError, match="No such file"):
        load_facts(path)
    with path.open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="over 100 MB"):
        load_facts(path)


def test_options_name_other_columns_and_another_encoding(tmp_path):
    path = write(tmp_path, "a.csv", "Nr;Die Frage;Antwort;answer\n1;Café?;Ja;x\n".encode("cp1252"))
    (fact,) = load_facts(path, TableOptions("die frage", "Antwort", "Nr", "cp1252"))
    assert (fact.id, fact.question, fact.answer) == ("1", "Café?", "Ja")


def test_a_mistyped_id_column_is_not_ignored():
    with pytest.raises(InputError, match=r"'key'.*--id-column"):
        load_facts([{"q": "One?", "a": "x"}], TableOptions(id_column="key"))


@pytest.mark.parametrize("cell", [["A?", "B?"], "A? | B?", "A?\nB?", '["A?", "B?"]', "['A?', 'B?']"])
def test_paraphrases_come_as_a_list_or_in_one_cell(cell):
    assert one_fact(paraphrases=cell).paraphrases == ("A?", "B?")


@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        ("2027-02-01", datetime(2027, 2, 1, 23, 59, 59, 999999, UTC)),
        ("1 Feb 2027", datetime(2027, 2, 1, 23, 59, 59, 999999, UTC)),
        ("2027-02-01 09:30", datetime(2027, 2, 1, 9, 30, tzinfo=UTC)),
        ("2027-02-01T09:30+02:00", datetime(2027, 2, 1, 7, 30, tzinfo=UTC)),
        (float("nan"), None),
    ],
)
def test_expiry_is_in_utc_and_a_date_lasts_all_day(cell, moment):
    assert one_fact(expires=cell).expires == moment


@pytest.mark.parametrize("field", [{"expires": "01/02/2027"}, {"expires": 1801011200}, {"volatile": "maybe"}])
def test_an_ambiguous_value_is_never_guessed(field):
    with pytest.raises(InputError, match="item 1"):
        one_fact(**field)


def test_volatile_takes_the_usual_spellings():
    assert [one_fact(volatile=cell).volatile for cell in (True, "YES", 0, "")] == [True, True, False, False]


@pytest.mark.parametrize(
    ("relation", "question"),
    [
        ("top_speed", "What is the top speed of Wren?"),
        ("Who makes {}?", "Who makes Wren?"),
        ("[X] is made by [Y] .", "Wren is made by"),
    ],
)
def test_a_triple_becomes_a_question(relation, question):
    assert pairs(load_facts([{"subject": "Wren", "relation": relation, "object": 25}])) == [(question, "25")]


def test_any_table_loads_by_its_normalised_headers(tmp_path):
    (row,) = load_table(write(tmp_path, "a.csv", "Title\nSub Label;N\nx;01\n"), required=["sub_label"])
    assert row.cells == {"sub_label": "x", "n": "01"}


def test_importing_the_loaders_imports_no_parser():
    heavy = {"openpyxl", "docx", "pypdfium2", "selectolax", "markdown_it"}
    code = f"import sys, memroute.inputs; assert not {heavy} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
