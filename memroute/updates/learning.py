"""Learning: commit the facts, train a candidate, and publish it if its parent is still current."""

import time
from dataclasses import replace

from memroute.finetune.curriculum import curriculum
from memroute.knowledge import Knowledge
from memroute.ledger.planning import Plan
from memroute.ledger.versions import Version
from memroute.ledger.view import Ledger
from memroute.models.prompt import TEMPLATE
from memroute.records import Update
from memroute.router.calibration import Calibration
from memroute.store.calibrations import read_questions, write_calibration
from memroute.store.checkpoints import Manifest, publish
from memroute.tracking.runs import Run, Tracker
from memroute.updates.calibrating import Rehearsal, calibrate, hold_out
from memroute.updates.facts import Planner, commit


def learn(knowledge: Knowledge, tracker: Tracker, planner: Planner) -> Update:
    began = time.time()
    plan, _ = commit(knowledge, planner)
    manifest = knowledge.weights(knowledge.database.head()).manifest
    tried = {*manifest.held, *manifest.missed}
    if all(fact.digest in tried for fact in concerned(plan)):
        return report(knowledge, plan, began, "There was nothing new to train.")
    while not _train(knowledge, tracker, began):
        pass  # another update came first: train on top of that one
    return report(knowledge, plan, began, "The weights were updated.")


def concerned(plan: Plan) -> list[Version]:
    """The live versions of the plan's facts that may enter the weights."""
    current = [change.before if change.action == "unchanged" else change.fact for change in plan.changes]
    return [fact for fact in current if fact and fact.trainable]


def report(knowledge: Knowledge, plan: Plan, began: float, reason: str) -> Update:
    weights, facts = knowledge.weights(knowledge.database.head()), concerned(plan)
    missed = tuple(fact.id for fact in facts if fact.digest not in weights.held)
    return Update(
        added=plan.count("added"),
        changed=plan.count("changed"),
        removed=plan.count("removed"),
        unchanged=plan.count("unchanged"),
        in_weights=bool(facts) and not missed,
        checkpoint=weights.id,
        reason=reason,
        held=len(facts) - len(missed),
        missed=missed,
        seconds=time.time() - began,
    )


def _train(knowledge: Knowledge, tracker: Tracker, began: float) -> bool:
    from memroute.finetune.job import train
    from memroute.models.skeleton import Skeleton

    settings, ledger = knowledge.settings.training, Ledger()
    knowledge.adopt_embedder()
    with knowledge.database.read() as connection:
        head, saved = knowledge.checked_head(connection), read_questions(connection)
        ledger.catch_up(connection, head.revision)
    parent, facts = knowledge.weights(head), [fact for fact in ledger.live() if fact.trainable]
    late = hold_out(facts, parent.held, settings.seed)
    lessons = curriculum(facts, parent.held, late, settings)
    trained = train(lessons, parent, settings, knowledge.folder / "training", knowledge.progress)
    base = trained.skeleton.base
    rehearsal = Rehearsal(Skeleton(base, trained.rehearsal), trained.held) if late else None
    earlier = Calibration.from_content(knowledge.calibration(head))
    calibration = calibrate(knowledge, ledger, trained, rehearsal, late, earlier, saved)
    missed = [fact.digest for fact in facts if fact.digest not in trained.held]
    manifest = Manifest(
        base.files.name, base.files.revision, TEMPLATE, settings.model_dump(), dict(trained.held), missed
    )
    id = knowledge.checkpoints.write(manifest, base.adapter_files(trained.skeleton.adapter))
    with knowledge.database.write() as connection:
        if published := publish(connection, id, head.checkpoint, "learn", head.revision):
            write_calibration(connection, replace(head, checkpoint=id), calibration.content())
    if not published:
        knowledge.checkpoints.delete(id)
        return False
    knowledge.serve(id, trained.skeleton)
    parameters = {**manifest.settings, "base": base.files.fingerprint, "checkpoint": id, "facts": len(facts)}
    metrics = {"recall": len(trained.held) / len(facts), "seconds": time.time() - began}
    series = {"loss": trained.state.losses, "examples_learned": trained.state.learned}
    tracker.log(Run("learn", began, [fact.digest for fact in facts], parameters, metrics, series)).result()
    return True
