"""Loaders for tables of facts and questions, and for documents."""

from memroute.inputs.documents import documents_from, find_documents, is_supported, load_documents
from memroute.inputs.facts import load_facts
from memroute.inputs.limits import MAX_ANSWER_CHARS, MAX_FILE_BYTES, MAX_QUESTION_CHARS, checked_text
from memroute.inputs.questions import load_questions
from memroute.inputs.rows import Row, TableOptions
from memroute.inputs.tables import load_table

__all__ = [
    "MAX_ANSWER_CHARS",
    "MAX_FILE_BYTES",
    "MAX_QUESTION_CHARS",
    "Row",
    "TableOptions",
    "checked_text",
    "documents_from",
    "find_documents",
    "is_supported",
    "load_documents",
    "load_facts",
    "load_questions",
    "load_table",
]
