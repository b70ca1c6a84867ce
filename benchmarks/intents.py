"""Free-form FAQ traffic: BANKING77 and CLINC150, with each intent's name as its answer."""

import csv
import json
import random
from collections import defaultdict

from common import parser, report, share

from memroute import Workspace


def taught_and_rest(pairs: list[tuple[str, str]], wordings: int) -> tuple[list[dict], list[tuple[str, str]]]:
    """Facts with this many wordings an intent, and the pairs that are left."""
    by_intent = defaultdict(list)
    for text, intent in pairs:
        by_intent[intent].append(text.strip())
    rng, facts, rest = random.Random(7), [], []
    for intent, texts in by_intent.items():
        rng.shuffle(texts)
        facts += [{"id": intent, "question": text, "answer": intent} for text in texts[:wordings]]
        rest += [(text, intent) for text in texts[wordings:]]
    return facts, rng.sample(rest, len(rest))


def banking_data(data, half: str):
    def read(name):
        with (data / f"banking77/{name}.csv").open(newline="") as file:
            return [(row["text"], row["category"]) for row in csv.DictReader(file)]

    facts, rest = taught_and_rest(read("train"), 10)
    return facts, read("test") if half == "test" else rest[:2000]


def banking(arguments) -> None:
    facts, questions = banking_data(arguments.data, arguments.half)
    ws = Workspace(arguments.keep / "banking")
    ws.learn(facts)
    answers = ws.ask_many([text for text, _ in questions[:: arguments.every]])
    rows = list(zip(answers, [intent for _, intent in questions[:: arguments.every]], strict=True))
    report(
        "BANKING77",
        questions=len(rows),
        right_when_made_to_answer=share(answer.explanation.nearest_fact == intent for answer, intent in rows),
        default_accuracy=share(answer.text == intent for answer, intent in rows),
        without_reader=share(a.route != "abstain" and not a.used_reader for a, _ in rows),
        precision_without_reader=share(a.text == i for a, i in rows if a.route != "abstain" and not a.used_reader),
    )


def clinc(arguments) -> None:
    data = json.loads((arguments.data / "clinc150/data_full.json").read_text())
    ws = Workspace(arguments.keep / "clinc")
    ws.learn(taught_and_rest(data["train"], 20)[0], on_conflict="first")
    validation = data["val"][::4] + data["oos_val"] + data["oos_train"]
    labels = [{"question": text, "fact_id": "" if intent == "oos" else intent} for text, intent in validation]
    ws.sweep(labels, objective="accuracy", apply=True)
    split = "test" if arguments.half == "test" else "val"
    inside, outside = data[split][1 :: 2 * arguments.every], data[f"oos_{split}"][:: arguments.every]
    answers = ws.ask_many([text for text, _ in inside])
    report(
        "CLINC150",
        questions=len(inside) + len(outside),
        in_scope_right=share(answer.text == intent for answer, (_, intent) in zip(answers, inside, strict=True)),
        out_of_scope_refused=share(a.route == "abstain" for a in ws.ask_many([text for text, _ in outside])),
        without_reader=share(not answer.used_reader for answer in answers),
    )


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--every", type=int, default=3, help="ask every Nth question")
    options.add_argument("sets", nargs="*", default=["banking", "clinc"])
    given = options.parse_args()
    for name in given.sets:
        {"banking": banking, "clinc": clinc}[name](given)
