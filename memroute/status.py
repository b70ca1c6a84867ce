"""What a workspace holds. Finding out loads no model."""

from dataclasses import dataclass

import sqlalchemy as sa

from memroute.knowledge import Knowledge
from memroute.ledger.versions import newest_versions
from memroute.records import Fact
from memroute.store import schema
from memroute.store.database import read_head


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
        skeleton=models.skeleton,
        embedder=models.embedder,
        reader=models.reader,
        notes=notes,
    )
