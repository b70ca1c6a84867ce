"""A user's private tree of files, kept among their memories. A folder is a row whose path ends in a slash."""

import time
from collections.abc import Callable

from memroute.errors import InputError
from memroute.memory.bank import Bank
from memroute.memory.writing import insert, new_row
from memroute.store.schema import memories

Tree = dict[str, str]
"""Each path's text."""


def read_tree(bank: Bank, key: str) -> Tree:
    with bank.reading(key) as rows:
        return {row.path: row.text for row in rows.select(memories.c.path.is_not(None))}


def edit_tree(bank: Bank, key: str, edit: Callable[[Tree], str]) -> str:
    """Apply an edit to the tree as a whole or not at all, and pass on what it returns."""
    embedder = bank.models.embedder
    with bank.writing(key) as rows:
        old = {row.path: row for row in rows.select(memories.c.path.is_not(None))}
        tree = {path: row.text for path, row in old.items()}
        result = edit(tree)
        if len(tree) > max(len(old), bank.settings.max_files):
            raise InputError(f"A user may have {bank.settings.max_files:,} files and folders. Delete some first.")
        changed = {path: text for path, text in tree.items() if path not in old or old[path].text != text}
        rows.delete(memories.c.id.in_([row.id for path, row in old.items() if path not in tree or path in changed]))
        if changed:
            vectors, now = embedder.questions(list(changed.values())), time.time()
            files = zip(changed.items(), vectors, strict=True)
            insert(
                bank, rows, [new_row(bank, text, "file", v, now, pinned=True, path=path) for (path, text), v in files]
            )
    return result
