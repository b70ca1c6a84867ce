"""CSV and TSV files."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from memroute.errors import InputError
from memroute.inputs.files import read_text
from memroute.inputs.headers import Columns
from memroute.inputs.limits import MAX_FILE_BYTES, MAX_ROWS_ABOVE_HEADER
from memroute.inputs.rows import Row

# NUL never occurs in the text. It goes first so that a one-column table keeps its commas.
_DELIMITERS = "\0,;\t|"
_EXCEL_HINT = re.compile(r'\A"?sep=(.)"?[,;\t ]*\n', re.IGNORECASE)


def read_delimited(path: Path, columns: Columns) -> list[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_FILE_BYTES))
    text = _EXCEL_HINT.sub("", read_text(path, columns.options.encoding))  # Excel shows no row for it
    delimiter, header_index = _find_header(path, text, columns)
    grid = list(_records(path, text, delimiter))
    _check_widths(path, grid, header_index, delimiter)
    return columns.rows(str(path), grid, header_index)


def _records(path: Path, text: str, delimiter: str, *, strict: bool = True) -> Iterator[list[str]]:
    number = 1
    try:
        for cells in csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict):
            yield cells
            number += 1
    except csv.Error as error:
        raise InputError(
            f"{path}, row {number}: a quote is not closed where its cell ends. "
            'Put the whole cell in quotes, and write each quote inside it twice ("").'
        ) from error


def _find_header(path: Path, text: str, columns: Columns) -> tuple[str, int]:
    """The delimiter that splits out the widest header with the wanted columns, and that header's index."""
    tops = {
        delimiter: list(islice(_records(path, text, delimiter, strict=False), MAX_ROWS_ABOVE_HEADER + 1))
        for delimiter in _DELIMITERS
    }
    found = [(mark, index) for mark, top in tops.items() if (index := columns.find_header(top)) is not None]
    if not found:
        by_row = sorted((pair for top in tops.values() for pair in enumerate(top)), key=lambda pair: pair[0])
        raise columns.not_found(str(path), (cells for _, cells in by_row))
    return max(found, key=lambda pair: len(tops[pair[0]][pair[1]]))


def _check_widths(path: Path, grid: list[list[str]], header_index: int, delimiter: str) -> None:
    width = len(grid[header_index])
    body = [(n, cells) for n, cells in enumerate(grid, 1) if n > header_index + 1 and any(cells)]
    # Some programs end every row with a delimiter. In only some rows, it means that cells have shifted.
    even = len({len(cells) for _, cells in body}) == 1
    for number, cells in body:
        if len(cells) > width and (any(cells[width:]) or not even):
            raise InputError(
                f"{path}, row {number}: the row has {len(cells)} cells and the header has {width}. "
                f"Put quotes around any cell that holds {delimiter!r}."
            )
