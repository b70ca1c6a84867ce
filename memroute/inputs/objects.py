"""JSON, JSON Lines and Python dicts."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from memroute.errors import InputError
from memroute.inputs.files import read_text
from memroute.inputs.headers import Columns
from memroute.inputs.rows import Row, Unclear, is_blank


def read_json(path: Path, columns: Columns) -> list[Row]:
    value = _parse(read_text(path, columns.options.encoding), path, 1)
    if isinstance(value, dict) and columns.missing(list(value)):  # a wrapper, such as {"faq": [...]}
        lists = [item for item in value.values() if isinstance(item, list) and item]
        tables = [items for items in lists if isinstance(items[0], dict)]
        value = tables[0] if len(tables) == 1 else value
    items = value if isinstance(value, list) else [value]
    return _rows(str(path), ((f"{path}, item {n}", item) for n, item in enumerate(items, 1)), columns)


def read_json_lines(path: Path, columns: Columns) -> list[Row]:
    lines = enumerate(read_text(path, columns.options.encoding).split("\n"), 1)
    items = ((f"{path}, line {n}", _parse(line, path, n)) for n, line in lines if line.strip())
    return _rows(str(path), items, columns)


def read_dicts(items: Iterable[object], columns: Columns) -> list[Row]:
    items = [items] if isinstance(items, Mapping) else items
    return _rows("the input", ((f"item {n}", item) for n, item in enumerate(items, 1)), columns)


def _parse(text: str, path: Path, first_line: int) -> object:
    try:
        # Numbers keep their spelling: 1.10 is not 1.1.
        return json.loads(text, parse_int=str, parse_float=str, object_pairs_hook=_mark_repeats)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}, line {first_line + error.lineno - 1}: this is not valid JSON "
            f"({error.msg}, column {error.colno}). "
            "Correct it: a .json file holds one list, and a .jsonl file one object a line."
        ) from error
    except RecursionError as error:
        raise InputError(f"{path}, line {first_line}: the JSON is nested too deeply. Flatten it.") from error


def _mark_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    result: dict[str, object] = {}
    for key, value in pairs:
        repeated = key in result and result[key] != value
        result[key] = Unclear(f"the key {key!r} appears twice. Keep one.") if repeated else value
    return result


def _rows(place: str, items: Iterable[tuple[str, object]], columns: Columns) -> list[Row]:
    rows = []
    keys: dict[object, None] = {}
    for where, item in items:
        if not isinstance(item, Mapping):
            wanted = ", ".join(columns.layouts[0]) or "named fields"
            raise InputError(f"{where}: this is not an object. Write each row as an object with {wanted}.")
        if not all(map(is_blank, item.values())):
            keys |= dict.fromkeys(item)
            rows.append(Row(where, columns.cells(item.items())))
    if not rows or columns.missing(list(keys)):
        raise columns.not_found(place, [list(keys)])
    return rows
