"""Turning a document's headings, paragraphs and tables into sections."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from memroute.records import Document, Section


@dataclass(frozen=True)
class Heading:
    text: str
    level: int


Block = Heading | str


def assemble(id: str, title: str, blocks: Iterable[Block]) -> Document:
    parts: list[tuple[str, list[str]]] = [("", [])]
    for block in blocks:
        if isinstance(block, str):
            if block.strip():
                parts[-1][1].append(block)
        elif block.text:
            parts.append((block.text, []))
            title = title or (block.text if block.level == 1 else "")
    return Document(id, title, tuple(Section("\n\n".join(body), heading) for heading, body in parts if body))


def table_text(rows: Sequence[Sequence[str]], *, has_header: bool) -> str:
    """One line a row. Each cell carries its column's name, so that a row makes sense in any chunk."""
    header, body = (rows[0], rows[1:]) if has_header and len(rows) > 1 else ((), rows)
    lines = (
        "; ".join(f"{name}: {cell}" if name else cell for name, cell in zip_longest(header, row) if cell)
        for row in body
    )
    return "\n".join(filter(None, lines))
