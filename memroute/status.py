"""What a workspace holds. Finding out loads no model."""

from dataclasses import dataclass

import sqlalchemy as sa

from memroute.knowledge import Knowledge
from memroute.ledger.versions import newest_versions
from memroute.records import Fact
from memroute.router.calibration import Calibration
from memroute.router.gate import LearnedGate, gate_for
from memroute.store import schema
from memroute.store.calibrations import is_inherited
from memroute.store.database import Head, read_head


@dataclass(frozen=True)
class GateStatus:
    """`calibration` says what the thresholds rest on: "none", "made-up" or "real" questions."""

    kind: str
    calibration: str
    questions: int
    inherited: bool
    certified: bool
    summary: str


@dataclass(frozen=True)
class Status:
    workspace: str
    facts: int
    in_weights: int
    volatile: int
    documents: int
    chunks: int
    revision: int
    checkpoint: str | None
    gate: GateStatus
    skeleton: str
    embedder: str
    reader: str
    notes: list[str]


def live_facts(knowledge: Knowledge) -> list[Fact]:
    with knowledge.database.read() as connection:
        held = knowledge.weights(read_head(connection)).held
        return [version.as_fact(held) for version in newest_versions(connection).values() if version.live]


def status(knowledge: Knowledge) -> Status:
    with knowledge.database.read() as connection:
        head = read_head(connection)
        inherited = is_inherited(connection, head)
        documents, chunks = (
            connection.execute(sa.select(sa.func.count()).select_from(table)).scalar_one()
            for table in (schema.documents, schema.chunks)
        )
    facts, models, notes = live_facts(knowledge), knowledge.settings.models, []
    if foreign := knowledge.weights(head).foreign:
        notes.append(
            f"The checkpoint was trained on another base model or revision ({foreign}) and is not used. "
            "Facts are answered by retrieval until they are learned again."
        )
    if head.embedder and head.embedder.rpartition("@")[0] != models.embedder:
        notes.append("The embedder has changed. Everything is embedded again when it is next needed.")
    return Status(
        workspace=str(knowledge.folder),
        facts=len(facts),
        in_weights=sum(fact.in_weights for fact in facts),
        volatile=sum(fact.volatile for fact in facts),
        documents=documents,
        chunks=chunks,
        revision=head.revision,
        checkpoint=head.checkpoint,
        gate=_gate_status(knowledge, head, inherited=inherited),
        skeleton=models.skeleton,
        embedder=models.embedder,
        reader=models.reader,
        notes=notes,
    )


def _gate_status(knowledge: Knowledge, head: Head, *, inherited: bool) -> GateStatus:
    calibration, settings = Calibration.from_content(knowledge.calibration(head)), knowledge.settings.gate
    gate = gate_for(calibration, settings)
    if isinstance(gate, LearnedGate):
        kind, summary = "xgboost", f"xgboost at {gate.threshold:g}"
    else:
        kind, summary = (
            "threshold",
            f"threshold (probability above {gate.min_probability:g}, entropy below {gate.max_entropy:g})",
        )
    basis = calibration.basis if kind == calibration.gate else "none"
    certified = basis == "real" and calibration.certified and not inherited
    if basis == "none":
        summary += ", strict and not calibrated" + (
            ": too little to train a classifier on" if settings.kind != kind else ""
        )
    else:
        summary += f", calibrated on {calibration.questions} {basis} questions" + " and inherited" * inherited
        bound = calibration.objective.get("max_error", settings.max_error)
        summary += f"; at most {bound:.1%} error is certified" if certified else "; its error is an estimate"
    return GateStatus(kind, basis, calibration.questions, inherited, certified, summary)
