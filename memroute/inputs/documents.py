"""Finding documents and loading each with the parser for its type."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from memroute.errors import InputError
from memroute.inputs.files import check_file, read_text
from memroute.inputs.headers import Columns
from memroute.inputs.objects import read_dicts, read_json_lines
from memroute.inputs.outline import assemble
from memroute.inputs.rows import Row, TableOptions
from memroute.records import Document, Section

_MARKDOWN = (".md", ".markdown")
_HTML = (".html", ".htm")
_JSON_LINES = (".jsonl", ".ndjson")
_SUFFIXES = (".txt", *_MARKDOWN, *_HTML, ".pdf", ".docx", *_JSON_LINES)
_SKIPPED = (".", "~$")  # hidden files and Office lock files
_LAYOUTS = (("id", "text"),)


def is_supported(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES


def find_documents(root: Path) -> list[tuple[str, Path]]:
    """The id and path of a file, or of every file under a folder, whether supported or not."""
    if not os.path.exists(root):  # noqa: PTH110 (Path.exists raises for a path that cannot be reached)
        raise InputError(f"{root}: there is no such file or folder. Check the path and its permissions.")
    if not root.is_dir():
        return [(root.name, root)]
    paths: list[Path] = []
    for folder, folders, names in os.walk(root, onerror=_refuse_folder):
        folders[:] = [name for name in folders if not name.startswith(".") and name != "__MACOSX"]
        paths += (Path(folder, name) for name in names if not name.startswith(_SKIPPED))
    return sorted((path.relative_to(root).as_posix(), path) for path in paths)


def load_documents(path: Path, id: str, encoding: str = "utf-8-sig") -> list[Document]:
    """The file's document. A JSON Lines file has one on each line, with its own id."""
    check_file(path)
    if not is_supported(path):
        raise InputError(f"{path}: this is not a known kind of document. Save it as {', '.join(_SUFFIXES)}.")
    if path.suffix.lower() in _JSON_LINES:
        return _from_rows(read_json_lines(path, Columns(TableOptions(encoding=encoding), _LAYOUTS)))
    if id != id.encode(errors="replace").decode():
        raise InputError(f"{str(path)!a}: the file's name is not UTF-8. Rename it.")
    try:
        document = _read(path, id, encoding)
    except RecursionError as error:
        raise InputError(f"{path}: the markup is nested too deeply. Save it as plain text.") from error
    if not document.sections:
        raise InputError(f"{path}: the document has no body text. Add some, or remove the file.")
    return [document]


def documents_from(rows: Iterable[Mapping[str, object]]) -> list[Document]:
    """Documents from dicts with `id`, `text` and an optional `title`."""
    return _from_rows(read_dicts(rows, Columns(TableOptions(), _LAYOUTS)))


def _read(path: Path, id: str, encoding: str) -> Document:
    # Each parser is imported when its format is first read.
    suffix = path.suffix.lower()
    if suffix == ".pdf":
        from memroute.inputs.pdf import read_pdf

        return read_pdf(path, id)
    if suffix == ".docx":
        from memroute.inputs.word import read_word

        return read_word(path, id)
    text = read_text(path, encoding)
    if suffix == ".txt":
        return assemble(id, "", [text.strip()])
    from memroute.inputs.markup import read_html, read_markdown

    return read_markdown(text, id) if suffix in _MARKDOWN else read_html(text, id)


def _from_rows(rows: list[Row]) -> list[Document]:
    seen: dict[str, Row] = {}
    for row in rows:
        id = row.required("id")
        if seen.setdefault(id, row) is not row:
            raise row.error(f"the id {id!r} is also used by {seen[id].where}. Give each document its own.")
    return [Document(id, row.text("title"), (Section(row.required("text")),)) for id, row in seen.items()]


def _refuse_folder(error: OSError) -> None:
    # Skipping it would make its documents look deleted.
    raise InputError(f"{error.filename}: {error.strerror}. Make the folder readable, or move it.") from error
