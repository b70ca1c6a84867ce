"""Excel workbooks, read as their cells are displayed."""

import warnings
from collections.abc import Iterator
from datetime import datetime
from itertools import chain, islice
from pathlib import Path
from typing import Any

from memroute.errors import InputError
from memroute.inputs.cell_formats import displayed
from memroute.inputs.files import reading_office_file
from memroute.inputs.headers import Columns
from memroute.inputs.limits import MAX_ROWS_ABOVE_HEADER
from memroute.inputs.rows import Row, Unclear


def read_workbook(path: Path, columns: Columns) -> list[Row]:
    from openpyxl import load_workbook  # type: ignore[import-untyped, unused-ignore]

    with reading_office_file(path, "Excel"), path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # openpyxl warns of each style and extension that it skips
        # A workbook gives either its formulas or their saved results, and an unsaved result looks empty.
        values = load_workbook(file, read_only=True, data_only=True)
        formulas = load_workbook(file, read_only=True)
        tops = {
            name: list(islice(_grid(values[name], formulas[name]), MAX_ROWS_ABOVE_HEADER + 1))
            for name in _sheet_names(path, values, columns.options.sheet)
        }
        found = [(name, at) for name, top in tops.items() if (at := columns.find_header(top)) is not None]
        if not found:
            raise columns.not_found(str(path), chain.from_iterable(tops.values()))
        if len(found) > 1:
            names = ", ".join(repr(name) for name, _ in found)
            raise InputError(f"{path}: several sheets hold such a table ({names}). Choose one with --sheet.")
        name, header_index = found[0]
        place = f"{path}, sheet {name!r}" if len(values.worksheets) > 1 else str(path)
        return columns.rows(place, list(_grid(values[name], formulas[name])), header_index)


def _sheet_names(path: Path, workbook: Any, wanted: str | None) -> list[str]:
    if wanted is None:
        return [sheet.title for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
    names = [sheet.title for sheet in workbook.worksheets]
    if matches := [name for name in names if name.casefold() == wanted.casefold()]:
        return matches
    raise InputError(f"{path}: no sheet is named {wanted!r}. Give --sheet one of {', '.join(names)}.")


def _grid(values: Any, formulas: Any) -> Iterator[list[object]]:
    for sheet in (values, formulas):
        sheet.reset_dimensions()  # some exporters state too small a range
    for cells, sources in zip(values.iter_rows(), formulas.iter_rows(), strict=True):
        yield [_content(cell, source.data_type == "f") for cell, source in zip(cells, sources, strict=True)]


def _content(cell: Any, is_formula: bool) -> str | Unclear:
    value = cell.value
    if value is None:
        if is_formula and cell.data_type == "n":
            return Unclear(f"the formula in {cell.coordinate} has no saved result. Save the file from Excel.")
        return ""
    if cell.data_type == "e":
        return Unclear(f"cell {cell.coordinate} holds the error {value}. Correct the cell.")
    if (text := displayed(value, cell.number_format)) is not None:
        return text
    moment = None
    if isinstance(value, datetime):
        moment = value if "h" in cell.number_format.lower() else value.date()
    return Unclear(
        f"cell {cell.coordinate} holds {value} in the format {cell.number_format!r}, so what it displays "
        "is not sure. Type it as text, with a leading apostrophe, or save the sheet as CSV.",
        moment,
    )
