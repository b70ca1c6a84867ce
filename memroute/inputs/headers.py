"""Finding a table's header and naming its columns."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, zip_longest

from memroute.errors import InputError
from memroute.inputs.limits import MAX_ROWS_ABOVE_HEADER
from memroute.inputs.rows import Row, TableOptions, Unclear, is_blank

# Where a table has several spellings of one column, the earliest here is used.
_SPELLINGS = {
    "question": ("question", "questions", "q", "问题", "問題"),
    "answer": ("answer", "answers", "a", "答案", "回答"),
    "id": ("id", "_id"),
    "paraphrases": ("paraphrases", "paraphrase"),
    "fact_id": ("fact_id", "factid"),
    "document_id": ("document_id", "documentid", "doc_id"),
}


@lru_cache(maxsize=1024, typed=True)
def normalise(header: object) -> str:
    text = "" if header is None else unicodedata.normalize("NFKC", str(header))
    text = re.sub("[\ufeff\u200b]", "", text).casefold().strip().rstrip(":*").rstrip()
    return re.sub(r"[\s-]+", "_", text)


@dataclass(frozen=True)
class Columns:
    """The columns that a caller wants: all those of any one layout."""

    options: TableOptions
    layouts: Sequence[Sequence[str]]

    @property
    def chosen(self) -> dict[str, str]:
        options = self.options
        named = {
            "question": options.question_column,
            "answer": options.answer_column,
            "id": options.id_column,
        }
        return {column: normalise(header) for column, header in named.items() if header}

    def cells(self, pairs: Iterable[tuple[object, object]]) -> dict[str, object]:
        """Cells by normalised header, and also by the standard name where the header is another."""
        cells: dict[str, object] = {}
        for header, value in pairs:
            if name := normalise(header):
                repeated = name in cells and cells[name] != value
                cells[name] = Unclear(f"two columns are named {name!r}. Rename one.") if repeated else value
        chosen = self.chosen
        standard = {column: cells.get(header) for column, header in chosen.items()}
        for column, spellings in _SPELLINGS.items():
            found = [name for name in spellings if name in cells and name not in chosen.values()]
            if found and column not in chosen:
                standard[column] = cells[found[0]]
        return cells | standard

    def missing(self, header: Sequence[object]) -> list[str]:
        """What the nearest layout lacks, and any column named in the options that is absent."""
        present = self.cells((name, None) for name in header)
        names = {normalise(name) for name in header}
        lacking = ([name for name in layout if normalise(name) not in present] for layout in self.layouts)
        return [name for name in self.chosen.values() if name not in names] + min(lacking, key=len)

    def find_header(self, grid: Iterable[Sequence[object]]) -> int | None:
        lone = None  # a lone cell such as "Questions" may be a title, so a wider header below it wins
        for index, cells in enumerate(islice(grid, MAX_ROWS_ABOVE_HEADER + 1)):
            names = [cell for cell in cells if not is_blank(cell)]
            if names and not self.missing(names):
                if len(names) > 1:
                    return index
                lone = index if lone is None else lone
        return lone

    def not_found(self, place: str, candidates: Iterable[Sequence[object]]) -> InputError:
        """The error for a table with no header, quoting the row that looks most like one."""
        filled = ([cell for cell in cells if not is_blank(cell)] for cells in candidates)
        likely = min(filled, key=lambda cells: (len(self.missing(cells)), -min(len(cells), 2)), default=[])
        if not likely:
            return InputError(f"{place}: there are no rows. Check that it is the table you meant.")
        missing = self.missing(likely)
        flags = [f"--{name}-column" for name in ("question", "answer") if name in missing]
        advice = f"name the right one with {' and '.join(flags)}" if flags else "correct the name"
        if not flags and self.chosen:
            advice = "correct " + " or ".join(f"--{name}-column" for name in self.chosen)
        found = ", ".join(repr(str(cell)[:40]) for cell in likely[:20])
        return InputError(
            f"{place}: no column is named {' or '.join(map(repr, missing))}; found {found}. "
            f"Add it to the header, or {advice}."
        )

    def rows(self, place: str, grid: Sequence[Sequence[object]], header_index: int) -> list[Row]:
        """The rows under the header, less blank ones and its repeats, numbered as in a spreadsheet."""
        header = grid[header_index]
        return [
            Row(f"{place}, row {number}", self.cells(zip_longest(header, cells)))
            for number, cells in enumerate(grid[header_index + 1 :], header_index + 2)
            if cells != header and not all(map(is_blank, cells))
        ]
