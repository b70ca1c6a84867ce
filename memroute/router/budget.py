"""Fitting memories and passages into the reader's window."""

from collections.abc import Callable, Sequence

Count = Callable[[str], int]


def fit(texts: Sequence[str], room: int, count: Count) -> list[str]:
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


def share(
    memories: Sequence[str], passages: Sequence[str], room: int, memory_quota: float, count: Count
) -> tuple[list[str], list[str]]:
    """Each side has its quota of the room, and what one leaves goes to the other. Both come ranked."""
    room = max(room, 0)
    reserved = sum(map(count, fit(memories, int(room * memory_quota), count)))
    from_library = fit(passages, room - reserved, count)
    return fit(memories, room - sum(map(count, from_library)), count), from_library
