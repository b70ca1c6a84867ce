"""PDF documents, one section a page."""

import re
from contextlib import closing
from itertools import pairwise
from pathlib import Path

import pypdfium2

from memroute.errors import InputError
from memroute.records import Document, Section

_FULL_LINE = 0.7  # a line this long, relative to the page's longest, is taken to have wrapped
_LIST_ITEM = re.compile(r"[•◦▪*–-]\s|\d{1,2}[.)]\s")
_CHINESE = re.compile("[\u3000-\u9fff\uff00-\uffef]")
_LINE_END_HYPHEN = re.compile("[\x02\ufffe]")  # PDFium's marks; it has already joined the two lines


def read_pdf(path: Path, id: str) -> Document:
    try:
        with closing(pypdfium2.PdfDocument(path)) as pdf:
            title = pdf.get_metadata_value("Title").strip()
            pages = [_rejoin(_page_text(page)) for page in pdf]
    except (pypdfium2.PdfiumError, UnicodeError) as error:
        if "password" in str(error).lower():
            raise InputError(f"{path}: the PDF is encrypted. Save a copy without its password.") from error
        raise InputError(f"{path}: the file is damaged or not a PDF. Export it again.") from error
    if not any(pages):
        raise InputError(f"{path}: the PDF holds no text, so it is probably scanned. Run OCR on it first.")
    sections = (Section(text, page=number) for number, text in enumerate(pages, 1) if text)
    return Document(id, "" if title.lower() == "untitled" else title, tuple(sections))


def _page_text(page: pypdfium2.PdfPage) -> str:
    with closing(page), closing(page.get_textpage()) as text:
        return str(text.get_text_range()).replace("\0", "")


def _rejoin(text: str) -> str:
    """Undo the page's line wrapping, and keep the breaks after short lines and before list items."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    longest = max((len(part) for line in lines for part in _LINE_END_HYPHEN.split(line)), default=0)
    joined = lines[:1]
    for previous, line in pairwise(lines):
        wrapped = len(previous) >= _FULL_LINE * longest or line[0].islower()
        if not wrapped or _LIST_ITEM.match(line):
            joined.append("\n")
        elif not (_CHINESE.match(previous[-1]) and _CHINESE.match(line)):
            joined.append(" ")
        joined.append(line)
    return _LINE_END_HYPHEN.sub("", "".join(joined))
