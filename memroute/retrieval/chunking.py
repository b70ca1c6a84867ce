"""Cutting documents into chunks that follow headings, paragraphs and sentences."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property

from semantic_text_splitter import TextSplitter

from memroute.records import Document, Source

OVERLAP = 0.15


@dataclass(frozen=True)
class Chunk:
    document_id: str
    title: str
    heading: str
    page: int | None
    text: str

    @property
    def caption(self) -> str:
        return " - ".join(dict.fromkeys(filter(None, (self.title, self.heading))))

    @property
    def captioned(self) -> str:
        """The text as it is searched and read."""
        return f"{self.caption}: {self.text}" if self.caption else self.text

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps([self.document_id, self.captioned]).encode()).hexdigest()[:20]

    def as_source(self, score: float) -> Source:
        return Source(
            "document", self.document_id, self.text, score, f"page {self.page}" if self.page else self.heading
        )


def split(document: Document, characters: int) -> list[Chunk]:
    chunks = []
    for section in document.sections:
        # A character of three bytes, as in Chinese, costs a model about three times as much.
        size = characters * len(section.text) // max(len(section.text.encode()), 1) or characters
        for text in TextSplitter(size, overlap=int(size * OVERLAP)).chunks(section.text):
            chunks.append(Chunk(document.id, document.title, section.heading, section.page, text))
    return chunks
