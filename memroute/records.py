"""The frozen records that pass between stages and reach callers."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class FactRow:
    """A fact as the user wrote it. `where` names its file and row, for messages."""

    question: str
    answer: str
    id: str | None = None
    paraphrases: tuple[str, ...] = ()
    source: str | None = None
    volatile: bool = False
    expires: datetime | None = None
    where: str = ""


@dataclass(frozen=True)
class LabelledQuestion:
    """A question with its right reply. With no label, that is "I don't know"."""

    question: str
    answers: tuple[str, ...] = ()
    fact_id: str | None = None
    document_id: str | None = None

    @property
    def answerable(self) -> bool:
        return bool(self.answers or self.fact_id or self.document_id)


@dataclass(frozen=True)
class Section:
    """A stretch of a document under one heading or on one page."""

    text: str
    heading: str = ""
    page: int | None = None


@dataclass(frozen=True)
class Document:
    id: str
    title: str
    sections: tuple[Section, ...]
