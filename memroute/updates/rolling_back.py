"""Going back to an earlier checkpoint, and to earlier facts."""

import time
from dataclasses import replace

import sqlalchemy as sa

from memroute.errors import InputError
from memroute.knowledge import Knowledge
from memroute.ledger.planning import Plan, plan_versions
from memroute.ledger.versions import Imports, import_differences, newest_versions, read_imports
from memroute.records import Update
from memroute.retrieval.storage import stored_vectors
from memroute.store.database import read_head
from memroute.store.history import Checkpoint, history, restore
from memroute.tracking.runs import Tracker
from memroute.updates.facts import commit
from memroute.updates.publishing import Job


def rollback(
    knowledge: Knowledge, tracker: Tracker, to: str | None, revision: int | None, *, with_facts: bool
) -> Update:
    """With no `to`, undo the last update. A `revision` alone puts only the facts back."""
    began = time.time()
    with knowledge.database.read() as connection:
        known, head = {checkpoint.id: checkpoint for checkpoint in history(connection)}, read_head(connection)
        if with_facts and not to and revision is None:
            revision = _before_unlearned(connection, known.get(head.checkpoint or ""))
    if revision is not None and not 0 <= revision <= head.revision:
        raise InputError(f"There is no revision {revision}. The ledger is at {head.revision}.")
    target = None
    if to or revision is None:
        target, facts_then = _target(known, to, head.checkpoint)
        revision = facts_then if with_facts and revision is None else revision
        knowledge.open_weights(target)  # a checkpoint that cannot be read must not become current

    def switch(connection: sa.Connection) -> None:
        if target:
            _target({checkpoint.id: checkpoint for checkpoint in history(connection)}, target, None)
            restore(connection, target)

    plan, before = commit(knowledge, lambda c: Plan([], []) if revision is None else _as_it_was(c, revision), switch)
    weights = f"The weights and their calibration are those of {target}." if target else "The weights are unchanged."
    facts = f"The facts are as they were at revision {revision}."
    if revision is None:
        facts = "The ledger is unchanged: newer facts are still served, by retrieval. --with-facts puts them back too."
    return Job(knowledge, tracker, "rollback", plan, before, began).outcome(f"{weights} {facts}")


def _before_unlearned(connection: sa.Connection, current: Checkpoint | None) -> int | None:
    """The revision before the last change of facts, if that change made no checkpoint, as when it was refused."""
    now, then = newest_versions(connection), newest_versions(connection, current.revision if current else 0)
    if all(fact == then.get(id) or (fact.retracted and id not in then) for id, fact in now.items()):
        return None
    return max(fact.revision for fact in now.values()) - 1


def _target(known: dict[str, Checkpoint], to: str | None, current: str | None) -> tuple[str, int]:
    """The checkpoint to restore, and the revision whose facts go with it."""
    id = to or (known[current].parent if current else None)
    if id is None:
        advice = f" `--revision {known[current].revision_before}` undoes this one's import." if current else ""
        raise InputError(f"There is no earlier checkpoint to roll back to.{advice}")
    if id not in known or known[id].pruned:
        state = "has been pruned" if id in known else "does not exist"
        raise InputError(f"The checkpoint {id} {state}. `memroute history` lists those that are kept.")
    return id, known[id].revision if to or not current else known[current].revision_before


def _as_it_was(connection: sa.Connection, revision: int) -> Plan:
    now, then = newest_versions(connection), newest_versions(connection, revision)
    passages = stored_vectors(connection, [fact.passage for fact in then.values() if fact.passage])
    usable = {id: fact for id, fact in then.items() if not fact.passage or fact.passage in passages}
    wanted = [usable.get(id) or replace(fact, retracted=True) for id, fact in now.items()]
    plan = plan_versions([fact for fact in wanted if fact != now[fact.id]], now)
    imports = read_imports(connection)
    earlier: Imports = {origin: {} for origin in imports} | read_imports(connection, revision)
    return replace(plan, imported_rows=import_differences(imports, earlier))
