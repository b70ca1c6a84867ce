"""Commands that update the weights, or take an update back."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memroute.cli import options as o
from memroute.cli.knowledge import finish
from memroute.cli.output import brief, percent, say, show, table
from memroute.errors import InputError

if TYPE_CHECKING:
    from memroute.store.history import Checkpoint
    from memroute.updates.distilling import Promotion

app = typer.Typer()


@app.command(context_settings={"ignore_unknown_options": True})  # an answer may be "-5 °C"
def teach(
    question: str,
    answer: str,
    id: Annotated[str | None, typer.Option("--id", help="The fact to change, or the id of a new one.")] = None,
    folder: o.LongFolder = o.DEFAULT,
    as_json: o.Json = False,
) -> None:
    """Add or correct one fact. It is served at once, and edited into the weights."""
    if mistyped := next((text for text in (question, answer) if re.fullmatch(r"--[\w-]+", text)), None):
        raise InputError(f"teach has no option {mistyped}. Nothing was changed.")
    with o.opened(folder, "create") as workspace:
        update = workspace.teach(question, answer, id=id)
    finish(update, as_json)


@app.command()
def consolidate(folder: o.Folder = o.DEFAULT, as_json: o.Json = False) -> None:
    """Train waiting facts into the weights and retracted ones out, and check them all."""
    with o.opened(folder) as workspace:
        update = workspace.consolidate()
    finish(update, as_json)


@app.command()
def distill(
    file: Annotated[Path | None, typer.Argument(help="Questions to promote. Without it, the log is used.")] = None,
    min_times: Annotated[int, typer.Option(min=1, help="How often a logged question must have been asked.")] = 3,
    dry_run: o.DryRun = False,
    question_column: o.QuestionColumn = None,
    sheet: o.Sheet = None,
    encoding: o.Encoding = o.UTF8,
    folder: o.Folder = o.DEFAULT,
    as_json: o.Json = False,
) -> None:
    """Turn often-asked questions that the documents answer into facts."""
    from memroute.inputs import TableOptions

    options = TableOptions(question_column, encoding=encoding, sheet=sheet)
    with o.opened(folder) as workspace:
        if dry_run:
            show(workspace.promotions(file, min_times=min_times, options=options), as_json, _render_promotions)
            return
        update = workspace.distill(file, min_times=min_times, options=options)
    finish(update, as_json)


@app.command()
def history(folder: o.Folder = o.DEFAULT, as_json: o.Json = False) -> None:
    """List the checkpoints, oldest first, with what changed and how they probed."""
    with o.opened(folder) as workspace:
        show(workspace.history(), as_json, _render_history)


@app.command()
def rollback(
    checkpoint: Annotated[str | None, typer.Argument(help="By default, the one before the current.")] = None,
    with_facts: Annotated[bool, typer.Option("--with-facts", help="Put the facts back as they were, too.")] = False,
    revision: Annotated[int | None, typer.Option(help="Put the facts back as at this revision of the ledger.")] = None,
    folder: o.Folder = o.DEFAULT,
    as_json: o.Json = False,
) -> None:
    """Restore a checkpoint's weights and calibration."""
    with o.opened(folder) as workspace:
        update = workspace.rollback(checkpoint, with_facts=with_facts, revision=revision)
    finish(update, as_json)


def _render_promotions(found: "list[Promotion]") -> None:
    rows = ((one.times, brief(one.question), brief(one.answer, 40), one.document_id) for one in found)
    table(("Asked", "Question", "Answer", "Document"), rows)
    say(f"{len(found)} would become facts. This was a dry run.")


def _render_history(checkpoints: "list[Checkpoint]") -> None:
    rows = (
        (
            c.id + (" (current)" if c.current else " (pruned)" if c.pruned else ""),
            f"{c.created.astimezone():%Y-%m-%d %H:%M}",
            c.kind,
            f"+{c.added} ~{c.changed} -{c.removed}",
            c.revision,
            c.probe["held"],
            *(percent(c.probe[name]) for name in ("retention", "validation", "general_knowledge")),
        )
        for c in checkpoints
    )
    table(("Checkpoint", "Made", "By", "Facts", "Revision", "Held", "Retention", "Validation", "General"), rows)
