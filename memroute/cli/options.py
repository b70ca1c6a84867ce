"""The options that commands share, and opening the workspace that they name."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from memroute.cli.progress import shown_progress
from memroute.errors import InputError

if TYPE_CHECKING:
    from memroute.workspace import Workspace

DEFAULT = Path(".memroute")
_READING = "Reading files"

Folder = Annotated[Path, Option("--workspace", "-w", envvar="MEMROUTE_WORKSPACE", help="The workspace folder.")]
# Where an argument may begin with a dash, -w would be found inside it.
LongFolder = Annotated[Path, Option("--workspace", envvar="MEMROUTE_WORKSPACE", help="The workspace folder.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
DryRun = Annotated[bool, Option("--dry-run", help="Show what would change, and change nothing.")]
Yes = Annotated[bool, Option("--yes", help="Go on even if over a fifth would be removed.")]
RouteOption = Annotated[
    Literal["auto", "retrieval", "parametric"],
    Option(help="retrieval skips the weights; parametric gives their raw draft, for diagnosis."),
]
AskingUser = Annotated[str | None, Option("--user", help="Read and write this user's memory.")]
Explain = Annotated[bool, Option("--explain", help="Show the signals, and why this route won.")]
Gate = Annotated[Literal["xgboost", "threshold"] | None, Option(help="Use this gate, whatever gate.kind says.")]
QuestionColumn = Annotated[str | None, Option(help="The column of questions.", rich_help_panel=_READING)]
AnswerColumn = Annotated[str | None, Option(help="The column of answers.", rich_help_panel=_READING)]
IdColumn = Annotated[str | None, Option(help="The column of fact ids.", rich_help_panel=_READING)]
Sheet = Annotated[str | None, Option(help="The sheet of a workbook.", rich_help_panel=_READING)]
Encoding = Annotated[str, Option(help="The text encoding, such as cp1252.", rich_help_panel=_READING)]
UTF8 = "utf-8-sig"


def gate_setting(gate: str | None) -> Mapping[str, Mapping[str, Any]]:
    return {"gate": {"kind": gate}} if gate else {}


@contextmanager
def opened(
    folder: Path,
    missing: Literal["error", "create", "empty"] = "error",
    settings: Mapping[str, Mapping[str, Any]] | None = None,
) -> Iterator["Workspace"]:
    from memroute.workspace import Workspace

    if missing == "error" and not Workspace.exists(folder):
        raise InputError(f"There is no workspace in {folder}. Run `memroute learn FILE`, or pass --workspace.")
    with (
        shown_progress() as progress,
        Workspace(folder, settings=settings, progress=progress, create=missing == "create") as workspace,
    ):
        yield workspace
