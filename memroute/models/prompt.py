"""The skeleton's prompt. A checkpoint answers only to the form that it was trained on."""

from memroute.text.words import join_words, words

TEMPLATE = "Q: {question}\nA:"
MAX_QUESTION_WORDS = 96


def prompt(question: str) -> str:
    """Case and punctuation are dropped, so that they cannot change a draft."""
    return TEMPLATE.format(question=join_words(words(question)[:MAX_QUESTION_WORDS]))
