"""Tables of questions, with or without their right replies."""

from pathlib import Path

from memroute.errors import InputError
from memroute.inputs.files import check_file, read_text
from memroute.inputs.headers import Columns
from memroute.inputs.limits import MAX_ANSWER_CHARS, MAX_QUESTION_CHARS
from memroute.inputs.rows import Row, TableOptions
from memroute.inputs.tables import DEFAULT_OPTIONS, TableSource, read_rows
from memroute.records import LabelledQuestion

_LABELLED = (("question", "answer"), ("question", "fact_id"), ("question", "document_id"))


def load_questions(
    source: TableSource, options: TableOptions = DEFAULT_OPTIONS, *, labelled: bool = True
) -> list[LabelledQuestion]:
    """The questions in order. With `labelled=False`, labels are neither needed nor read."""
    if labelled:
        return [_labelled(row) for row in read_rows(source, Columns(options, _LABELLED))]
    if isinstance(source, str | Path) and Path(source).suffix.lower() == ".txt":
        rows = _lines(Path(source), options.encoding)
    else:
        rows = read_rows(source, Columns(options, [("question",)]))
    return [LabelledQuestion(row.required("question", MAX_QUESTION_CHARS)) for row in rows]


def _labelled(row: Row) -> LabelledQuestion:
    return LabelledQuestion(
        question=row.required("question", MAX_QUESTION_CHARS),
        answers=row.texts("answer", MAX_ANSWER_CHARS),
        fact_id=row.text("fact_id") or None,
        document_id=row.text("document_id") or None,
    )


def _lines(path: Path, encoding: str) -> list[Row]:
    check_file(path)
    lines = enumerate(read_text(path, encoding).split("\n"), 1)
    if rows := [Row(f"{path}, line {number}", {"question": line}) for number, line in lines if line.strip()]:
        return rows
    raise InputError(f"{path}: there are no questions. Write one on each line.")
