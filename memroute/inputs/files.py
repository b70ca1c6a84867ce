"""Opening a user's file, with every failure as an InputError that names it."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memroute.errors import InputError
from memroute.inputs.limits import MAX_FILE_BYTES, MAX_UNZIPPED_BYTES

_ENCODING_ADVICE = "Save it as UTF-8, or name its encoding with --encoding (cp1252, gb18030, utf-16, ...)."


def check_file(path: Path) -> None:
    """Refuse, without reading it, a file that is missing, unreadable, empty or too large."""
    try:
        size = path.stat().st_size
        if not path.is_file():
            raise InputError(f"{path}: this is not a file. Name the file to read.")
        path.open("rb").close()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path and its permissions.") from error
    if size == 0:
        raise InputError(f"{path}: the file is empty. Check that it was saved in full.")
    if size > MAX_FILE_BYTES:
        raise InputError(f"{path}: the file is over {MAX_FILE_BYTES // 10**6} MB. Split it into several.")


def read_text(path: Path, encoding: str) -> str:
    """The file's text, with "\\n" for every line ending."""
    try:
        text = path.read_text(encoding=encoding)
    except LookupError as error:
        raise InputError(f"{path}: {encoding!r} is not a known encoding. {_ENCODING_ADVICE}") from error
    except UnicodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1 if isinstance(error, UnicodeDecodeError) else 1
        name = encoding.removesuffix("-sig")
        raise InputError(f"{path}, line {line}: this is not {name} text. {_ENCODING_ADVICE}") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path and its permissions.") from error
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{path}, line {line}: the text holds a NUL character. {_ENCODING_ADVICE}")
    return text.removeprefix("\ufeff")


@contextmanager
def reading_office_file(path: Path, program: str) -> Iterator[None]:
    """Check an xlsx or docx file's unzipped size, and name the file in its parser's failures."""
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        if size > MAX_UNZIPPED_BYTES:
            limit = MAX_UNZIPPED_BYTES // 10**6
            raise InputError(f"{path}: the file unzips to over {limit} MB. Split it into several.")
        yield
    except InputError:
        raise
    except Exception as error:  # on a damaged file the parsers raise KeyError, zlib.error and many more
        raise InputError(
            f"{path}: the file is damaged, encrypted or not {path.suffix} ({error}). "
            f"Open it in {program} and save it again without a password."
        ) from error
