"""Any table, from a file or from dicts, as rows."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from memroute.errors import InputError
from memroute.inputs.delimited import read_delimited
from memroute.inputs.files import check_file
from memroute.inputs.headers import Columns
from memroute.inputs.objects import read_dicts, read_json, read_json_lines
from memroute.inputs.rows import Row, TableOptions
from memroute.inputs.workbooks import read_workbook

TableSource = str | Path | Iterable[Mapping[str, object]]
DEFAULT_OPTIONS = TableOptions()

_LOADERS = {
    ".csv": read_delimited,
    ".tsv": read_delimited,
    ".txt": read_delimited,  # Excel's name for a tab-separated export
    ".xlsx": read_workbook,
    ".xlsm": read_workbook,
    ".json": read_json,
    ".jsonl": read_json_lines,
    ".ndjson": read_json_lines,
}


def load_table(path: TableSource, options: TableOptions = DEFAULT_OPTIONS, required: Sequence[str] = ()) -> list[Row]:
    """The rows under the first header that has every required column."""
    return read_rows(path, Columns(options, [required]))


def read_rows(source: TableSource, columns: Columns) -> list[Row]:
    if not isinstance(source, str | Path):
        return read_dicts(source, columns)
    path = Path(source)
    check_file(path)
    loader = _LOADERS.get(path.suffix.lower())
    if loader is None:
        raise InputError(f"{path}: this is not a known kind of table. Save it as {', '.join(_LOADERS)}.")
    if rows := loader(path, columns):
        return rows
    raise InputError(f"{path}: there are no rows under the header. Check that it is the table you meant.")
