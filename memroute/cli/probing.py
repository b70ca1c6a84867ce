"""The probe command."""

from typing import TYPE_CHECKING, Annotated

import typer

from memroute.cli import options as o
from memroute.cli.output import brief, percent, say, show, table

if TYPE_CHECKING:
    from memroute.experiments.capacity import Capacity
    from memroute.probing.reporting import ProbeReport

app = typer.Typer()
_MISSES_SHOWN = 10


@app.command()
def probe(
    suite: Annotated[str, typer.Argument(help="A BEAR, LAMA or ParaRel folder, or `ledger`.")] = "ledger",
    model: Annotated[str | None, typer.Option(help="Probe this causal or masked model, not the checkpoint.")] = None,
    template: Annotated[int | None, typer.Option(help="Use only this template. The first is 0.")] = None,
    relation: Annotated[list[str] | None, typer.Option(help="Use only this relation. May be repeated.")] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Use only this many facts of each relation.")] = None,
    k: Annotated[int, typer.Option("--k", "-k", min=1, help="The k of P@k.")] = 10,
    capacity: Annotated[bool, typer.Option("--capacity", help="Train trial adapters, and plot their recall.")] = False,
    size: Annotated[list[int] | None, typer.Option(help="With --capacity: a number of facts to try.")] = None,
    rank: Annotated[list[int] | None, typer.Option(help="With --capacity: a rank to try.")] = None,
    folder: o.Folder = o.DEFAULT,
    as_json: o.Json = False,
) -> None:
    """Measure which facts a model knows."""
    with o.opened(folder, "empty" if model and not capacity else "error") as workspace:
        if capacity:
            show(workspace.capacity(size or (), rank or ()), as_json, _render_capacity)
            return
        report = workspace.probe(suite, model=model, template=template, k=k, relations=relation or (), limit=limit)
    show(report, as_json, _render_report)


def _render_report(report: "ProbeReport") -> None:
    rows = [(name, s.facts, s.p_at_1, s.p_at_k, s.mrr, s.consistency) for name, s in report.relations.items()]
    rows.append(("All", report.facts, report.accuracy, report.p_at_k, report.mrr, report.consistency))
    table(
        ("Relation", "Facts", "P@1", f"P@{report.k}", "MRR", "Consistency"),
        (
            (name, facts, percent(first), percent(top), f"{mrr:.3f}", percent(same))
            for name, facts, first, top, mrr, same in rows
        ),
    )
    if report.skipped:
        say(f"{report.skipped} facts were skipped: the answer is not one token of this model, or precedes its subject.")
    if report.missed:
        say(f"\nMissed ({len(report.missed)} in all; --json lists them):")
        misses = (
            (m.relation, brief(m.subject), brief(m.answer, 40), brief(m.given, 40))
            for m in report.missed[:_MISSES_SHOWN]
        )
        table(("Relation", "Subject", "Answer", "Given"), misses)
    if report.advice:
        say(f"\n{report.advice}")


def _render_capacity(result: "Capacity") -> None:
    rows = (
        (p.facts, p.rank, percent(p.recall), percent(p.reworded_recall), "saturated" * p.saturated)
        for p in result.points
    )
    table(("Facts", "Rank", "Recall", "Reworded", ""), rows)
    say(f"The plot is in {result.plot}.")
