"""Commands about one user: chat, and their memory."""

import json
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from memroute.cli import options as o
from memroute.cli.answering import render_answer
from memroute.cli.output import brief, say, show, table, warn
from memroute.errors import InputError

if TYPE_CHECKING:
    from memroute.records import Memory

app = typer.Typer()
memory = typer.Typer(help="Read and change one user's memory.", no_args_is_help=True)
app.add_typer(memory, name="memory")
User = Annotated[str, typer.Option("--user", help="Whose memory.")]


@app.command()
def chat(
    user: o.AskingUser = None, explain: o.Explain = False, folder: o.Folder = o.DEFAULT, as_json: o.Json = False
) -> None:
    """Talk, a line at a time, with follow-ups. End with Ctrl-D."""
    with o.opened(folder) as workspace, workspace.chat(user) as conversation:
        while True:
            if sys.stdin.isatty():
                print("> ", end="", file=sys.stderr, flush=True)
            if not (line := sys.stdin.readline()):
                return
            try:
                if line.strip():
                    show(conversation.ask(line), as_json, lambda answer: render_answer(answer, explain=explain))
                    sys.stdout.flush()
            except InputError as error:
                warn(f"error: {error}")


@memory.command()
def add(
    text: str,
    user: User,
    at: Annotated[str | None, typer.Option(help="When it was said, such as 2027-01-31T09:30.")] = None,
    expires: Annotated[str | None, typer.Option(help="When it is to be forgotten.")] = None,
    folder: o.Folder = o.DEFAULT,
    as_json: o.Json = False,
) -> None:
    """Keep a text as it is."""
    with o.opened(folder, "create") as workspace:
        show(workspace.memory(user).add(text, at, expires=expires), as_json, lambda kept: say(f"Kept as {kept.id}."))


@memory.command()
def search(
    query: str,
    user: User,
    k: Annotated[int, typer.Option("--k", "-k", help="How many memories.")] = 5,
    folder: o.Folder = o.DEFAULT,
    as_json: o.Json = False,
) -> None:
    """Find current memories."""
    with o.opened(folder) as workspace:
        show(workspace.memory(user).search(query, k), as_json, _render)


@memory.command("list")
def list_memories(user: User, folder: o.Folder = o.DEFAULT, as_json: o.Json = False) -> None:
    """List current memories."""
    with o.opened(folder) as workspace:
        show(workspace.memory(user).list(), as_json, _render)


@memory.command()
def history(id: str, user: User, folder: o.Folder = o.DEFAULT, as_json: o.Json = False) -> None:
    """Show a memory with those that it superseded."""
    with o.opened(folder) as workspace:
        show(workspace.memory(user).history(id), as_json, _render)


@memory.command()
def forget(id: str, user: User, folder: o.Folder = o.DEFAULT, as_json: o.Json = False) -> None:
    """Delete a memory with its history."""
    with o.opened(folder) as workspace:
        show(workspace.memory(user).forget(id), as_json, lambda count: say(f"Memories deleted: {count}."))


@memory.command()
def export(user: User, folder: o.Folder = o.DEFAULT, as_json: o.Json = False) -> None:
    """Print all that is kept of the user, as JSON."""
    with o.opened(folder) as workspace:
        show(workspace.memory(user).export(), as_json, lambda everything: print(json.dumps(everything, indent=2)))


@memory.command()
def erase(user: User, folder: o.Folder = o.DEFAULT, as_json: o.Json = False) -> None:
    """Remove all of the user from every file, logged questions included."""
    with o.opened(folder) as workspace:
        show(
            workspace.memory(user).erase(),
            as_json,
            lambda count: say(f"The user is erased. Memories deleted: {count}."),
        )


def _render(memories: "list[Memory]") -> None:
    rows = (
        (m.id, f"{m.at.astimezone():%Y-%m-%d}", "superseded" if m.superseded_by else m.kind, brief(m.text, 100))
        for m in memories
    )
    table(("Id", "Said", "Kind", "Text"), rows)
