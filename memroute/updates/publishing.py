"""The one way by which weights become current: pass the guard, reach the disk, and find the parent unchanged."""

import shlex
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING

from memroute.knowledge import Knowledge
from memroute.ledger.planning import Plan
from memroute.ledger.versions import Version
from memroute.models.prompt import TEMPLATE
from memroute.probing.guard import Report
from memroute.records import Update
from memroute.router.calibration import Calibration
from memroute.store import history
from memroute.store.calibrations import write_calibration
from memroute.store.checkpoints import Manifest
from memroute.store.database import Head
from memroute.tracking.runs import Tracker

if TYPE_CHECKING:
    from memroute.models.skeleton import Skeleton


@dataclass(frozen=True)
class Job:
    """An update whose facts are committed. `revision` is the ledger's before that."""

    knowledge: Knowledge
    tracker: Tracker
    kind: str
    plan: Plan
    revision: int
    began: float

    @property
    def facts(self) -> list[Version]:
        """The live versions of the plan's facts that may enter the weights."""
        current = [change.before if change.action == "unchanged" else change.fact for change in self.plan.changes]
        return [fact for fact in current if fact and fact.trainable]

    def outcome(self, reason: str, facts: Sequence[Version] | None = None) -> Update:
        weights = self.knowledge.weights(self.knowledge.database.head())
        facts = self.facts if facts is None else facts
        missed = tuple(fact.id for fact in facts if fact.digest not in weights.held)
        return Update(
            added=self.plan.count("added"),
            changed=self.plan.count("changed"),
            removed=self.plan.count("removed"),
            unchanged=self.plan.count("unchanged"),
            in_weights=bool(facts) and not missed,
            checkpoint=weights.id,
            reason=reason,
            held=len(facts) - len(missed),
            missed=missed,
            seconds=time.time() - self.began,
        )

    def refusal(self, report: Report, facts: Sequence[Version]) -> Update:
        reason = f"The guard refused the new weights: {'; '.join(report.refusals)}. "
        reason += "The facts are live and answered by retrieval, and the weights are unchanged."
        forgotten = set(report.forgotten)
        folder = shlex.quote(str(self.knowledge.folder))
        undo = f"memroute rollback --with-facts --revision {self.revision} --workspace {folder}"
        ids = tuple(fact.id for fact in facts if fact.digest in forgotten)
        return replace(
            self.outcome(reason), refused=True, forgotten=ids, undo=None if self.kind == "consolidate" else undo
        )


@dataclass(frozen=True)
class Candidate:
    """`anchors` names the checkpoint with the anchors that it shares. Without it, they are among its own `files`."""

    skeleton: "Skeleton"
    report: Report
    held: dict[str, str]
    missed: list[str]
    ever_held: list[str]
    anchors: str | None = None
    files: Mapping[str, bytes] = field(default_factory=dict)
    calibration: Calibration | None = None


def publish(job: Job, parent: Head, candidate: Candidate, allowed: Callable[[], bool] = lambda: True) -> str | None:
    """The new checkpoint's id, or None if another update came first."""
    assert not candidate.report.refusals
    knowledge, base = job.knowledge, candidate.skeleton.base
    manifest = Manifest(
        base.files.name,
        base.files.revision,
        TEMPLATE,
        knowledge.settings.training.model_dump(),
        candidate.held,
        candidate.missed,
        lost=[fact for fact in candidate.ever_held if fact not in candidate.held],
        anchors=candidate.anchors,
    )
    id = knowledge.checkpoints.write(manifest, {**base.adapter_files(candidate.skeleton.adapter), **candidate.files})
    probe = candidate.report.metrics()
    report = {action: job.plan.count(action) for action in ("added", "changed", "removed")}
    number = None
    with knowledge.database.write() as connection:
        details = {**report, "revision_before": job.revision, "probe": probe}
        if allowed() and (
            number := history.publish(connection, id, parent, job.kind, candidate.anchors or id, details)
        ):
            if candidate.calibration:
                write_calibration(connection, replace(parent, checkpoint=id), asdict(candidate.calibration))
            kept, pruned = history.prune(connection, knowledge.settings.updates.keep_checkpoints)
    if not number:
        knowledge.checkpoints.delete(id)
        return None
    for gone in pruned:
        knowledge.checkpoints.delete(gone)
    knowledge.checkpoints.delete_strays(kept)
    knowledge.serve(id, candidate.skeleton)
    job.tracker.extend(
        "retention", number, {name: probe[name] for name in ("retention", "validation", "held", "general_knowledge")}
    )
    return id
