"""The largest inputs that are read."""

MAX_FILE_BYTES = 100_000_000
MAX_UNZIPPED_BYTES = 500_000_000  # xlsx and docx files are zip archives
MAX_QUESTION_CHARS = 2_000
MAX_ANSWER_CHARS = 100_000
MAX_ROWS_ABOVE_HEADER = 50
