"""Evidence recall on LoCoMo, and memory's speed. --peer runs mem0 beside it (pip install mem0ai)."""

import json
import os
from datetime import datetime
from statistics import fmean

from common import milliseconds, parser, report

from memroute import Workspace


class Ours:
    def __init__(self, folder) -> None:
        self.ws = Workspace(folder / "locomo")

    def add(self, user: str, text: str, at: datetime | None = None, turn: str = "") -> None:
        self.ws.memory(user).add(text, at, {"turn": turn})

    def fill(self, user: str, texts: list[str]) -> None:
        self.ws.memory(user).add_many(texts)

    def search(self, user: str, query: str) -> list[str]:
        return [memory.metadata.get("turn") for memory in self.ws.memory(user).search(query, 10)]


class Mem0:
    """With `infer=False` and a local Qdrant, so that it needs no large model either."""

    def __init__(self, folder, embedder: str) -> None:
        os.environ |= {"MEM0_TELEMETRY": "False", "MEM0_DIR": str(folder / "mem0")}
        from mem0 import Memory

        store = {"path": str(folder / "qdrant"), "embedding_model_dims": 384, "on_disk": True}
        self.memory = Memory.from_config(
            {
                "embedder": {"provider": "huggingface", "config": {"model": embedder}},
                "vector_store": {"provider": "qdrant", "config": store},
                "llm": {"provider": "openai", "config": {"api_key": "unused"}},
            }
        )

    def add(self, user: str, text: str, at: datetime | None = None, turn: str = "") -> None:
        self.memory.add(text, user_id=user, infer=False, metadata={"turn": turn})

    def fill(self, user: str, texts: list[str]) -> None:
        vectors = self.memory.embedding_model.model.encode(texts).tolist()
        payloads = [{"user_id": user, "data": text} for text in texts]
        self.memory.vector_store.insert(vectors, payloads, list(range(len(texts))))

    def search(self, user: str, query: str) -> list[str]:
        found = self.memory.search(query, filters={"user_id": user}, top_k=10)["results"]
        return [(one.get("metadata") or {}).get("turn") for one in found]


def turns(conversation: dict) -> list[tuple[str, datetime, str]]:
    return [
        (
            f"{turn['speaker']}: {turn['text']}",
            datetime.strptime(conversation[f"{name}_date_time"], "%I:%M %p on %d %B, %Y"),
            turn["dia_id"],
        )
        for name, session in conversation.items()
        if isinstance(session, list)
        for turn in session
    ]


def recall(system, samples: list[dict]) -> float:
    asked = [(s["sample_id"], qa) for s in samples for qa in s["qa"] if qa["category"] != 5 and qa["evidence"]]
    return fmean(
        len({*qa["evidence"]} & {*system.search(user, qa["question"])}) / len({*qa["evidence"]}) for user, qa in asked
    )


def crowded(ours: Ours, texts: list[str], questions: list[str]) -> None:
    """A small user's search, alone and then beside 10,000 users and one with 100,000 memories."""
    ours.fill("small", texts[:5])
    found, alone = ours.ws.memory("small").search(texts[2]), milliseconds(lambda q: ours.search("small", q), questions)
    with ours.ws._knowledge.database.write() as connection:
        columns = "revision, text, kind, said, used, strength, pinned, stated, attributes, metadata, vector"
        connection.exec_driver_sql(
            "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 149999) "
            f"INSERT INTO memories (user, id, {columns}) SELECT 'u' || min(i / 5, 10000), i, {columns} "
            "FROM n, (SELECT * FROM memories LIMIT 1)"
        )
        connection.exec_driver_sql(
            "INSERT INTO memory_users SELECT DISTINCT user, 'e', 1 FROM memories WHERE user LIKE 'u%'"
        )
    ours.ws = Workspace(ours.ws.path)
    same = [memory.id for memory in ours.ws.memory("small").search(texts[2])] == [memory.id for memory in found]
    report(
        "10,000 users",
        alone_ms=alone,
        crowded_ms=milliseconds(lambda q: ours.search("small", q), questions),
        same_results=same,
    )


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--peer", action="store_true")
    arguments = options.parse_args()
    everything = json.loads((arguments.data / "locomo/locomo_first5.json").read_text())
    samples = everything[2:] if arguments.half == "test" else everything[:2]
    ours = Ours(arguments.keep)
    systems = {"memroute": ours} | (
        {"mem0": Mem0(arguments.keep, ours.ws.settings.models.embedder)} if arguments.peer else {}
    )
    texts = [text for sample in everything for text, _, _ in turns(sample["conversation"])]
    questions = [qa["question"] for qa in everything[0]["qa"][:50]]
    for name, system in systems.items():
        for sample in samples:
            for turn in turns(sample["conversation"]):
                system.add(sample["sample_id"], *turn)
        report(name, recall_at_10=recall(system, samples))
        system.fill("large", [f"{texts[n % len(texts)]} ({n})" for n in range(10_000)])
        report(
            f"{name} at 10,000 memories",
            search_ms=milliseconds(lambda q, system=system: system.search("large", q), questions),
            write_ms=milliseconds(lambda text, system=system: system.add("large", text), texts[:50]),
        )
    crowded(ours, texts, questions)


if __name__ == "__main__":
    main()
