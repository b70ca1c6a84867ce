"""The mixed workload: zsRE facts, XQuAD paragraphs, and traffic of five kinds."""

import json
import random
import re
from dataclasses import dataclass
from pathlib import Path

from memroute.text.matching import holds

SEED = 7


@dataclass(frozen=True)
class Question:
    text: str
    kind: str
    answers: tuple[str, ...] = ()

    def row(self) -> dict:
        return {"question": self.text, "answer": list(self.answers)}


@dataclass(frozen=True)
class Workload:
    taught: list[dict]
    untaught: list[dict]
    facts: list[dict]
    documents: list[dict]
    dev: list[Question]
    test: list[Question]


def xquad(data: Path, language: str = "en") -> list[dict]:
    """The paragraphs, each with an id, its text and its questions."""
    articles = json.loads((data / f"xquad/xquad.{language}.json").read_text())["data"]
    paragraphs = [paragraph for article in articles for paragraph in article["paragraphs"]]
    return [{"id": f"p{n}", "text": p["context"], "qas": p["qas"]} for n, p in enumerate(paragraphs)]


def look_alike(subject: str, others: list[str], rng: random.Random) -> str:
    """Another number, another first or last name, or another ending."""
    if re.search(r"\d", subject):
        return re.sub(r"\d+", lambda number: str(int(number[0]) + rng.randint(1, 9)), subject, count=1)
    parts = subject.split()
    if len(parts) > 1:
        side = rng.choice([0, -1])
        names = [other.split()[side] for other in others if " " in other]
        parts[side] = rng.choice([name for name in names if name not in parts and len(name) > 3])
        return " ".join(parts)
    return subject[:-2] + rng.choice([end for end in ("ia", "on", "us", "el") if not subject.endswith(end)])


def other_relation(record: dict) -> str | None:
    for neighbour in record["locality"]["Relation_Specificity"]:
        asked = re.fullmatch(r"The (.+) is", neighbour["prompt"])
        taught = record["ground_truth"]
        if asked and not any(holds(a, b) or holds(b, a) for a in neighbour["ground_truth"] for b in taught):
            return f"What is the {asked[1]}?"
    return None


def build(data: Path, size: int = 800) -> Workload:
    rng = random.Random(SEED)
    records = json.loads((data / "zsre/ZsRE-test-all.json").read_text())
    records = list({record["subject"].casefold(): record for record in records}.values())
    rng.shuffle(records)
    taught, untaught = records[:size], records[size:]
    subjects = [record["subject"] for record in records]
    paragraphs = xquad(data)
    rng.shuffle(paragraphs)

    def traffic(half: int) -> list[Question]:
        mine = taught[half::2]
        reading, each = round(len(mine) * 25 / 60), round(len(mine) * 5 / 60)
        asked = [Question(r["rephrase_prompt"], "rewording", (r["ground_truth"][0],)) for r in mine]
        for qa in rng.sample([qa for p in paragraphs[half::2] for qa in p["qas"]], reading):
            asked.append(Question(qa["question"], "document", tuple(a["text"] for a in qa["answers"])))
        asked += [Question(r["prompt"], "untaught subject") for r in rng.sample(untaught[half::2], each)]
        for r in rng.sample([r for r in mine if r["subject"] in r["prompt"]], each):
            text = r["prompt"].replace(r["subject"], look_alike(r["subject"], subjects, rng))
            asked.append(Question(text, "look-alike name"))
        others = [text for r in mine if (text := other_relation(r))]
        asked += [Question(text, "other relation") for text in rng.sample(others, each)]
        rng.shuffle(asked)
        stripped = [Question(q.text.rstrip("?.! "), q.kind, q.answers) for q in asked[::2]]
        return rng.sample(stripped + asked[1::2], len(asked))

    return Workload(
        taught=taught,
        untaught=untaught,
        facts=[{"question": r["prompt"], "answer": r["ground_truth"][0]} for r in taught],
        documents=[{"id": p["id"], "text": p["text"]} for p in paragraphs],
        dev=traffic(0),
        test=traffic(1),
    )
