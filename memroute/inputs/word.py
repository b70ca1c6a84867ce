"""Word documents."""

import re
from collections.abc import Iterator
from pathlib import Path

import docx
from docx.document import Document as WordFile
from docx.oxml.table import CT_Tbl
from docx.oxml.xmlchemy import BaseOxmlElement
from docx.table import Table

from memroute.inputs.files import reading_office_file
from memroute.inputs.outline import Block, Heading, assemble, table_text
from memroute.records import Document

# python-docx's own iterators skip content controls and tracked insertions.
_BLOCKS = "(.//w:p | .//w:tbl)[not(ancestor::w:tbl or ancestor::w:p)]"
_RUNS = ".//w:r[not(ancestor::w:del or ancestor::w:moveFrom or ancestor::w:txbxContent)]"
_PLACEHOLDER_TITLE = "Word Document"  # python-docx supplies it for a file with no properties


def read_word(path: Path, id: str) -> Document:
    with reading_office_file(path, "Word"):
        file = docx.Document(str(path))
        title = file.core_properties.title.strip()
        return assemble(id, "" if title == _PLACEHOLDER_TITLE else title, _blocks(file))


def _blocks(file: WordFile) -> Iterator[Block]:
    style_names = {style.style_id: (style.name or "").lower() for style in file.styles}
    for element in file.element.body.xpath(_BLOCKS):
        if isinstance(element, CT_Tbl):
            rows = [
                [""] * row.grid_cols_before
                + [" ".join(map(_text, cell._tc.xpath(".//w:p"))).strip() for cell in row.cells]
                for row in Table(element, file).rows
            ]
            # Word rarely marks a header. Two columns are as often names beside values, so they get none.
            marked = bool(element.xpath("./w:tr[1]/w:trPr/w:tblHeader"))
            yield table_text(rows, has_header=marked or any(len(row) > 2 for row in rows))
        elif heading := re.fullmatch(r"title|heading (\d)", style_names.get(element.style, "")):
            yield Heading(_text(element), int(heading[1] or 1))
        else:
            yield _text(element)


def _text(paragraph: BaseOxmlElement) -> str:
    return "".join(run.text for run in paragraph.xpath(_RUNS)).strip()
