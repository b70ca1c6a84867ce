"""A tour on a made-up company's FAQ and documents."""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memroute.cli.answering import render_answer, render_evaluation
from memroute.cli.knowledge import render_index, render_update
from memroute.cli.options import Json, opened
from memroute.cli.output import say, show
from memroute.errors import InputError

if TYPE_CHECKING:
    from memroute.workspace import Workspace

app = typer.Typer()
EXAMPLE = Path(__file__).parent / "example"
QUESTIONS = {
    "Questions that the FAQ answers": (
        "How long is the frame warranty?",
        "what does a spare battery cost",
        "What do I do if my bike was stolen?",
    ),
    "Questions that only the documents answer": (
        "What is the recommended tyre pressure?",
        "What does error E21 mean?",
    ),
    "Questions that nothing answers": ("How much does the Falcon cost?", "What is the capital of Australia?"),
}
NEXT_STEPS = """To do the same with your own files:
  memroute learn faq.csv          # columns: question, answer
  memroute index docs/
  memroute ask "How long is the warranty?"
  memroute eval questions.csv     # columns: question, answer (empty where there is none)"""


@app.command()
def demo(
    folder: Annotated[
        Path | None, typer.Option("--workspace", "-w", help="Keep the result in this new folder.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Learn, index and answer on a small example."""
    if folder and folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is not empty. The demo needs a new folder.")
    with tempfile.TemporaryDirectory() as scratch, opened(folder or Path(scratch), "create") as workspace:
        show(_tour(workspace, quiet=as_json), as_json, lambda _: say(f"\n{NEXT_STEPS}"))


def _tour(workspace: "Workspace", *, quiet: bool) -> dict[str, object]:
    if not quiet:
        say(f"Quillon Bikes is made up. Its files are in {EXAMPLE}.\n\n== Learning the FAQ")
    update = workspace.learn(EXAMPLE / "faq.csv")
    if not quiet:
        render_update(update)
        say("\n== Indexing the documents")
    report = workspace.index(EXAMPLE / "docs")
    evaluation = workspace.evaluate(EXAMPLE / "questions.csv")  # first, so that the models are warm below
    answers = {title: [workspace.ask(question) for question in asked] for title, asked in QUESTIONS.items()}
    if not quiet:
        render_index(report)
        say()
        for title, group in answers.items():
            say(f"== {title}")
            for answer in group:
                render_answer(answer, with_question=True)
        say("== All the labelled questions")
        render_evaluation(evaluation, mistakes=False)
    asked = [answer for group in answers.values() for answer in group]
    return {"update": update, "index": report, "answers": asked, "evaluation": evaluation}
