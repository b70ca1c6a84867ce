"""Fitting evidence into the reader's window."""

from collections.abc import Callable, Sequence


def fit(texts: Sequence[str], room: int, count: Callable[[str], int]) -> list[str]:
    """The texts that fit whole, best first. Only the best is ever cut, and only if it does not fit alone."""
    kept: list[str] = []
    for text in texts:
        size = count(text)
        while not kept and text and size > room:
            text = text[: max(len(text) * room // size - 1, 0)]
            size = count(text)
        if size <= room and text:
            kept.append(text)
            room -= size
    return kept
