"""Commands that tune the router and show its runs."""

import csv
import io
import signal
import sys
import webbrowser
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from memroute.cli import options as o
from memroute.cli.answering import render_mistakes
from memroute.cli.output import percent, say, show, table
from memroute.errors import InputError

if TYPE_CHECKING:
    from memroute.experiments.comparing import Interval, Sweep
    from memroute.store.question_log import Asked

app = typer.Typer()


@app.command()
def sweep(
    file: Annotated[Path | None, typer.Argument(help="Labelled questions, as for eval.")] = None,
    scores: Annotated[Path | None, typer.Option(help="Sweep a table of another system's scores instead.")] = None,
    objective: Annotated[
        Literal["safe", "f1", "accuracy"] | None,
        typer.Option(help="safe, the default, keeps to gate.max_error: certified if it can be, else estimated."),
    ] = None,
    max_error: Annotated[float | None, typer.Option(help="Choose by a certified bound on error, such as 0.05.")] = None,
    confidence: Annotated[float, typer.Option(help="The confidence of that bound.")] = 0.95,
    budget: Annotated[float | None, typer.Option(help="Choose by the share that may go to retrieval.")] = None,
    gate: o.Gate = None,
    apply: Annotated[bool, typer.Option("--apply", help="Use the choice, now and after later updates.")] = False,
    question_column: o.QuestionColumn = None,
    answer_column: o.AnswerColumn = None,
    sheet: o.Sheet = None,
    encoding: o.Encoding = o.UTF8,
    folder: o.Folder = o.DEFAULT,
    as_json: o.Json = False,
) -> None:
    """Try every threshold of each gate on labelled questions, and choose one."""
    from memroute.inputs import TableOptions

    if (file is None) == (scores is None) or (scores and apply):
        raise InputError("Give a file of questions or --scores, and not both. Only the first can be applied.")
    options = TableOptions(question_column, answer_column, encoding=encoding, sheet=sheet)
    with o.opened(folder, "empty" if scores else "error", o.gate_setting(gate)) as workspace:
        result = workspace.sweep(
            file,
            scores=scores,
            objective=objective,
            max_error=max_error,
            confidence=confidence,
            budget=budget,
            apply=apply,
            options=options,
        )
    show(result, as_json, _render_sweep)


@app.command()
def questions(
    route: Annotated[Literal["parametric", "retrieval", "abstain"] | None, typer.Option(help="Only these.")] = None,
    folder: o.Folder = o.DEFAULT,
    as_json: o.Json = False,
) -> None:
    """Print the logged questions as CSV. Fill in the answers, and sweep can read it."""
    with o.opened(folder) as workspace:
        show(workspace.questions(route), as_json, _render_questions)


@app.command()
def dashboard(
    port: Annotated[int, typer.Option(min=1, max=65535)] = 5000,
    browser: Annotated[bool, typer.Option(help="Open it in a browser.")] = True,
    folder: o.Folder = o.DEFAULT,
    as_json: o.Json = False,
) -> None:
    """Show the MLflow runs, on this machine only."""
    from memroute.tracking.dashboard import serve_dashboard

    def ready(url: str) -> None:
        show({"url": url}, as_json, lambda _: say(f"The dashboard is at {url}"))
        sys.stdout.flush()
        if browser and sys.stdout.isatty():
            webbrowser.open(url)

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the server is stopped too
    with o.opened(folder) as workspace:
        uri = workspace.tracking_uri()
    serve_dashboard(uri, port, ready)


def _render_sweep(result: "Sweep") -> None:
    def spread(value: float | None, interval: "Interval | None") -> str:
        return f"{value:.1%} ({interval[0]:.0%} to {interval[1]:.0%})" if value is not None and interval else "-"

    def setting(values: dict[str, float] | None) -> str:
        return ", ".join(f"{name} {value:.4g}" for name, value in (values or {}).items())

    fit, chosen, reported = result.questions.values()
    say(
        f"{result.settings_tried} settings: fitted on {fit} questions, "
        f"chosen on {chosen}, and reported here on {reported}.\n"
    )
    table(
        ("Policy", "Accuracy", "Retrieval", "Error without it", "F1", "Mean ms", "Setting"),
        (
            (
                p.name,
                spread(p.accuracy, p.accuracy_interval),
                percent(p.retrieval_share),
                spread(p.error, p.error_interval),
                f"{p.f1:.2f}",
                "-" if p.mean_ms is None else f"{p.mean_ms:.0f}",
                setting(p.setting),
            )
            for p in result.policies
        ),
    )
    say("\nOn all the questions: " + ", ".join(f"{name} {value:.3f}" for name, value in result.overall.items()))
    render_mistakes("Questions that retrieval broke", result.broken_by_retrieval)
    render_mistakes("The worst mistakes", result.worst_mistakes)
    say()
    if result.chosen.setting:
        say(
            f"Chosen by {result.objective.goal}: {result.chosen.name}, "
            f"{setting(result.chosen.setting | result.abstention)}."
        )
    if result.chosen.certified:
        goal = result.objective
        say(f"With {goal.confidence:.0%} confidence, at most {goal.max_error:.1%} of its direct answers are wrong.")
    for note in result.notes:
        say(note)
    if result.abstention and result.chosen.setting:
        say("It is applied, and later updates keep it." if result.applied else "Pass --apply to use it.")


def _render_questions(asked: "list[Asked]") -> None:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(("question", "answer", "route", "times", "last_asked"))
    for one in asked:
        # A spreadsheet would run a cell that begins like a formula.
        question = f"'{one.question}" if one.question[0] in "=+-@" else one.question
        writer.writerow((question, one.answer, one.route, one.times, one.last_asked.isoformat(timespec="seconds")))
    say(text.getvalue().rstrip())
