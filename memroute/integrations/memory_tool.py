"""Anthropic's file-style memory tool (`memory_20250818`) on one user's memory. It needs the `anthropic` extra."""

from typing import Any

from anthropic.lib.tools import BetaAbstractMemoryTool, ToolError
from anthropic.types import beta

from memroute.conversation.user_memory import UserMemory
from memroute.errors import InputError
from memroute.inputs import MAX_ANSWER_CHARS, checked_text
from memroute.memory.files import Tree

ROOT = "/memories"
_MAX_PATH_CHARACTERS = 1000


class MemoryTool(BetaAbstractMemoryTool):
    """Pass it in the `tools` of the SDK's tool runner. Its replies have the forms that the model expects."""

    def __init__(self, memory: UserMemory) -> None:
        super().__init__()
        self._memory = memory

    def execute(self, command: beta.BetaMemoryTool20250818Command) -> Any:
        try:
            return super().execute(command)
        except InputError as error:
            raise ToolError(str(error)) from None

    def view(self, command: beta.BetaMemoryTool20250818ViewCommand) -> str:
        path, tree = _path(command.path, root=True), self._memory.read_files()
        if path == ROOT or f"{path}/" in tree:
            below = {name: name[len(path) + 1 :].rstrip("/").split("/") for name in sorted(_inside(tree, path))}
            shown = [
                name
                for name, parts in below.items()
                if parts[0] and len(parts) <= 2 and not any(p[0] == "." for p in parts)
            ]
            lines = [f"{_size(tree, path)}\t{command.path}", *(f"{_size(tree, name)}\t{name}" for name in shown)]
            title = f"Here're the files and directories up to 2 levels deep in {command.path}, excluding hidden items:"
            return "\n".join([title, *lines])
        lines = _text(tree, path).split("\n")
        first, last = command.view_range if command.view_range and len(command.view_range) == 2 else (1, -1)
        numbered = _numbered(lines, max(first, 1) - 1, len(lines) if last == -1 else last)
        return f"Here's the content of {command.path} with line numbers:\n{numbered}"

    def create(self, command: beta.BetaMemoryTool20250818CreateCommand) -> str:
        def edit(tree: Tree) -> str:
            _make_room(tree, path := _path(command.path))
            tree[path] = _content(command.file_text)
            return f"File created successfully at: {command.path}"

        return self._memory.edit_files(edit)

    def str_replace(self, command: beta.BetaMemoryTool20250818StrReplaceCommand) -> str:
        def edit(tree: Tree) -> str:
            text, old = _text(tree, path := _path(command.path)), _content(command.old_str)
            if (count := text.count(old)) != 1:
                raise ToolError(f"No replacement was performed: `{old}` stands {count} times in {path}, and not once.")
            tree[path] = _content(text.replace(old, _content(command.new_str)))
            line = text.count("\n", 0, text.index(old))
            snippet = _numbered(tree[path].split("\n"), max(line - 2, 0), line + 3)
            title = "The memory file has been edited. Here is the snippet showing the change (with line numbers):"
            return f"{title}\n{snippet}"

        return self._memory.edit_files(edit)

    def insert(self, command: beta.BetaMemoryTool20250818InsertCommand) -> str:
        def edit(tree: Tree) -> str:
            text, at = _text(tree, path := _path(command.path)), command.insert_line
            lines = text.removesuffix("\n").split("\n") if text else []
            if not isinstance(at, int) or not 0 <= at <= len(lines):
                raise ToolError(f"insert_line is {at}. It should be from 0 to {len(lines)}.")
            joined = "\n".join([*lines[:at], _content(command.insert_text).rstrip("\n"), *lines[at:]])
            tree[path] = _content(joined.removesuffix("\n") + "\n")
            return f"The file {command.path} has been edited."

        return self._memory.edit_files(edit)

    def delete(self, command: beta.BetaMemoryTool20250818DeleteCommand) -> str:
        def edit(tree: Tree) -> str:
            _take(tree, _path(command.path))
            return f"Successfully deleted {command.path}"

        return self._memory.edit_files(edit)

    def rename(self, command: beta.BetaMemoryTool20250818RenameCommand) -> str:
        def edit(tree: Tree) -> str:
            old, new = _path(command.old_path), _path(command.new_path)
            if f"{new}/".startswith(f"{old}/"):
                raise ToolError(f"{old} cannot be moved into itself.")
            _make_room(tree, new)
            tree.update({new + name.removeprefix(old): text for name, text in _take(tree, old).items()})
            return f"Successfully renamed {command.old_path} to {command.new_path}"

        return self._memory.edit_files(edit)

    def clear_all_memory(self) -> str:
        def edit(tree: Tree) -> str:
            tree.clear()
            return "All memory cleared"

        return self._memory.edit_files(edit)


def _path(given: str, *, root: bool = False) -> str:
    checked_text(given, "path", _MAX_PATH_CHARACTERS)
    parts = [part for part in given.split("/") if part not in ("", ".")]
    if (
        not f"{given}/".startswith(f"{ROOT}/")
        or ".." in given.replace("\\", "/").split("/")
        or "%2e%2e" in given.lower()
    ):
        raise ToolError(f"The path must be under {ROOT}, with no '..' in it: {given}")
    if len(parts) == 1 and not root:
        raise ToolError(f"{ROOT} itself cannot be changed.")
    return "/" + "/".join(parts)


def _content(text: object) -> str:
    if not isinstance(text, str):
        raise ToolError("The command lacks a text that it needs.")
    checked_text(f"{text}.", "file", MAX_ANSWER_CHARS + 1)  # a file may be empty
    return text


def _text(tree: Tree, path: str) -> str:
    if path not in tree:
        raise ToolError(f"There is no file {path}.")
    return tree[path]


def _inside(tree: Tree, path: str) -> Tree:
    """The file at this path, or the folder with all that it holds."""
    return {name: text for name, text in tree.items() if f"{name}/".startswith(f"{path.rstrip('/')}/")}


def _take(tree: Tree, path: str) -> Tree:
    if not (found := _inside(tree, path)):
        raise ToolError(f"The path {path} does not exist.")
    return {name: tree.pop(name) for name in found}


def _make_room(tree: Tree, path: str) -> None:
    parents = [path[:n] for n in range(len(ROOT) + 1, len(path)) if path[n] == "/"]
    if _inside(tree, path) or any(parent in tree for parent in parents):
        raise ToolError(f"{path} already exists, or a file stands in place of its folder.")
    tree.update({f"{parent}/": "" for parent in parents})


def _size(tree: Tree, path: str) -> str:
    size = sum(len(text.encode()) for text in _inside(tree, path).values())
    return f"{size}B" if size < 1024 else f"{round(size / 1024, 1):g}K"


def _numbered(lines: list[str], start: int, end: int) -> str:
    return "\n".join(f"{number:>6}\t{line}" for number, line in enumerate(lines[start:end], start + 1))
