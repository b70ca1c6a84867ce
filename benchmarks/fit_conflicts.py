"""Fit the weights in `memroute/memory/conflicts.py` on the dev cases, and print them."""

import json
import random
from functools import cache
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

from memroute.memory.claims import claim_of
from memroute.memory.conflicts import RELATED, by_rule, evidence, repeats
from memroute.memory.extraction import Statement, extract, is_safety_fact
from memroute.models.shelf import Models
from memroute.records import no_progress
from memroute.settings import ModelSettings

STRANGERS = 12  # statements from other cases, since a real user has many memories


def claims(message: str) -> list:
    found = [one for one in extract(message) if isinstance(one, Statement)]
    return [claim_of(one.text, one.kind == "instruction", one.context) for one in found]


def main() -> None:
    models, rng = Models(ModelSettings(), no_progress), random.Random(0)
    contradiction, embedded = (
        cache(models.inference.contradiction),
        cache(lambda text: models.embedder.queries([text])[0]),
    )

    def cosine(new, old) -> float:
        return float(embedded(new.text).vector @ embedded(old.text).vector) * embedded(new.text).legible

    files = sorted(Path(__file__).with_name("memory_cases").glob("dev*.jsonl"))
    cases = [json.loads(line) for file in files for line in file.read_text().splitlines()]
    cases = [case for case in cases if case["kind"] in ("changed", "both true")]
    others, pairs = [claim for case in cases for claim in claims(case["say"][0])], []
    for case in cases:
        news = claims(case["say"][-1])
        for old in claims(case["say"][-2]):
            dropped = any(text.casefold() in old.text.casefold() for text in case["drop"])
            if (
                not any(by_rule(new, old, contradiction, safety=is_safety_fact(old.text)) for new in news)
                or not dropped
            ):
                closest = sorted(news, key=lambda new: -len(new.topic & old.topic))
                pairs += [(new, old, dropped, True) for new in (closest[:1] if dropped else closest)]
        pairs += [(new, old, False, False) for new in news for old in rng.sample(others, STRANGERS)]
    rows, labels, own = [], [], []
    for new, old, label, from_case in pairs:
        undecided = by_rule(new, old, contradiction, safety=is_safety_fact(old.text)) is None
        if undecided and not repeats(new, old) and (cosine(new, old) >= RELATED or new.topic & old.topic):
            rows.append(evidence(new, old, cosine(new, old), contradiction))
            labels.append(label)
            own.append(from_case)
    table, labels, own = np.array([list(row.values()) for row in rows], float), np.array(labels), np.array(own)
    model = LogisticRegression(C=3).fit(table, labels)
    held_out = cross_val_predict(LogisticRegression(C=3), table, labels, cv=10, method="predict_proba")[:, 1]
    for least in (0.4, 0.5, 0.6, 0.7, 0.8):
        found, wrong = held_out[labels] > least, (held_out > least) & ~labels
        threshold = np.log(least / (1 - least)) - model.intercept_[0]
        print(
            f"THRESHOLD {threshold:.2f}: {found.sum()} of {len(found)} changes;",
            f"wrongly {wrong[own].sum()} of {(own & ~labels).sum()}, and {wrong[~own].sum()} strangers",
        )
    print(dict(zip(rows[0], model.coef_[0].round(2).tolist(), strict=True)))


if __name__ == "__main__":
    main()
