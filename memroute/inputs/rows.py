"""A table's row, whatever file it came from, and its cells as text."""

import ast
import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from numbers import Number

from memroute.errors import InputError

_NOT_TEXT = re.compile("[\0\ud800-\udfff]")


@dataclass(frozen=True)
class TableOptions:
    question_column: str | None = None
    answer_column: str | None = None
    id_column: str | None = None
    encoding: str = "utf-8-sig"
    sheet: str | None = None


@dataclass(frozen=True)
class Unclear:
    """A cell with no one sure text. It is an error only in a column that is used."""

    problem: str
    moment: date | None = None  # a date cell's value is sure even when its spelling is not


@dataclass(frozen=True)
class Row:
    """`cells` is keyed by normalised header. `where` names the file and row, for messages."""

    where: str
    cells: Mapping[str, object]

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.where}: {problem}")

    def text(self, column: str, limit: int | None = None) -> str:
        """The cell without outer white space; "" when it is empty or absent."""
        return self.checked(self.cells.get(column), column, limit)

    def required(self, column: str, limit: int | None = None) -> str:
        if text := self.text(column, limit):
            return text
        raise self.error(f"the {column} is empty. Fill it in or remove the row.")

    def texts(self, column: str, limit: int | None = None, separator: str | None = None) -> tuple[str, ...]:
        """The items of a list, of a list written in a cell, or of a cell split at a regular expression."""
        items = self.cells.get(column)
        if not isinstance(items, list | tuple):
            text = self.text(column)
            items = _written_list(text)
            if items is None:
                items = re.split(separator, text) if separator else [text]
        return tuple(filter(None, (self.checked(item, column, limit) for item in items)))

    def checked(self, value: object, column: str, limit: int | None = None) -> str:
        if is_blank(value):
            return ""
        if isinstance(value, Unclear):
            raise self.error(value.problem)
        if not isinstance(value, str | Number | date):
            raise self.error(f"the {column} is a {type(value).__name__}. Write it as one piece of text.")
        text = json.dumps(value) if isinstance(value, bool) else str(value).strip()
        if found := _NOT_TEXT.search(text):
            raise self.error(f"the {column} holds U+{ord(found[0]):04X}, which is not text. Remove it.")
        if limit is not None and len(text) > limit:
            raise self.error(f"the {column} has {len(text):,} characters. Shorten it to {limit:,} or fewer.")
        return text


def is_blank(value: object) -> bool:
    if isinstance(value, float):
        return math.isnan(value)  # a data frame's empty cell
    return value is None or (isinstance(value, str) and not value.strip())


def _written_list(text: str) -> list[object] | None:
    if not (text.startswith("[") and text.endswith("]")):
        return None
    try:
        # pandas writes a list into a cell as Python does, in single quotes.
        items = ast.literal_eval(text) if text[1] == "'" else json.loads(text, parse_int=str, parse_float=str)
    except (ValueError, SyntaxError, TypeError, RecursionError):
        return None
    return items if isinstance(items, list) else None
