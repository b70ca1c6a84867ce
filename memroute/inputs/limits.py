"""The largest inputs that are read."""

from memroute.errors import InputError

MAX_FILE_BYTES = 100_000_000
MAX_UNZIPPED_BYTES = 500_000_000  # xlsx and docx files are zip archives
MAX_QUESTION_CHARS = 2_000
MAX_ANSWER_CHARS = 100_000
MAX_ROWS_ABOVE_HEADER = 50


def checked_text(text: object, what: str, limit: int) -> str:
    """An argument that must be text, without its outer white space."""
    if not isinstance(text, str) or not text.strip():
        raise InputError(f"The {what} is empty, or is not text.")
    if len(text) > limit:
        raise InputError(f"The {what} has {len(text):,} characters. The limit is {limit:,}.")
    if "\0" in text or text != text.encode(errors="replace").decode():
        raise InputError(f"The {what} holds bytes that are not text. Send it as UTF-8.")
    return text.strip()
