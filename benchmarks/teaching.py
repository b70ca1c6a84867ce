"""Sequential `teach` calls, half of them corrections, beside naive LoRA steps with no guard."""

import random
import shutil
from statistics import median

import torch
import workload
from common import milliseconds, parser, report, share
from mixed import prepared, recall

from memroute import Workspace
from memroute.models.skeleton import Skeleton
from memroute.models.trainee import Trainee
from memroute.records import no_progress
from memroute.text.matching import holds

UNLIMITED = {"updates": {"max_per_hour": 10_000}}
LONG_ANSWER = " ".join(["Bring the receipt and the original box to any shop."] * 10)


def forward_pass_ms(ws: Workspace, fast: bool) -> float:
    """One pass over a prompt and its answer: by the plain model, or by this package's faster variant."""
    base = ws._knowledge.models.base
    tokens = torch.tensor([base.prompt_tokens(["Which family does Bolotridon belong to?"])[0] + [1] * 4])
    with torch.inference_mode():
        return milliseconds(
            lambda _: (base.fast if fast else base.model)(tokens, use_cache=False, logits_to_keep=5), range(20)
        )


def timed(ws: Workspace, title: str, lessons: list[tuple[str, str]]) -> list:
    updates = [ws.teach(question, answer) for question, answer in lessons]
    typical = 1000 * median(update.seconds for update in updates[1:])
    report(
        title,
        calls=len(updates),
        median_ms=typical,
        plain_passes=typical / forward_pass_ms(ws, fast=False),
        fast_passes=typical / forward_pass_ms(ws, fast=True),
        accepted=share(update.in_weights for update in updates),
        refused=sum(update.refused for update in updates),
    )
    return updates


def naive(skeleton: Skeleton, lessons: list[tuple[str, str]]) -> Skeleton:
    """AdamW steps on each new fact alone, until it is held."""
    trainee = Trainee(skeleton.base, skeleton.adapter, 4, 8, 0)
    optimizer = torch.optim.AdamW(trainee.parameters, 1e-3)
    for example in trainee.examples(*zip(*lessons, strict=True), no_progress):
        for _ in range(20):
            optimizer.zero_grad()
            if trainee.step([example], learn=True)[1][0] > 0.5:
                break
            optimizer.step()
    return Skeleton(skeleton.base, trainee.adapter())


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--calls", type=int, default=200)
    options.add_argument("--no-naive", action="store_true")
    arguments = options.parse_args()
    load, half, count = workload.build(arguments.data), arguments.half == "test", arguments.calls // 2
    prepared(arguments.keep, load).close()
    shutil.rmtree(arguments.keep / "taught", ignore_errors=True)
    ws = Workspace(shutil.copytree(arguments.keep / "mixed", arguments.keep / "taught"), settings=UNLIMITED)
    with ws._knowledge.snapshot() as snapshot:
        start = snapshot.weights.skeleton
    differ = [
        r
        for r in load.taught[half::2]
        if not any(holds(r["target_new"], a) or holds(a, r["target_new"]) for a in r["ground_truth"])
    ]
    corrected, added = differ[:count], load.untaught[half::2][:count]
    new = [(r, r["target_new"].strip()) for r in corrected] + [(r, r["ground_truth"][0]) for r in added]
    random.Random(0).shuffle(new)
    others = [record for record in load.taught if record not in corrected]
    answers = [record["ground_truth"][0] for record in others]
    ws.index(
        [{"id": f"old{n}", "text": f"{r['prompt']} It is {r['ground_truth'][0]}."} for n, r in enumerate(corrected)]
    )
    before = {field: recall(ws, [r[field] for r in others], answers) for field in ("prompt", "rephrase_prompt")}
    lessons = [(record["prompt"], answer) for record, answer in new]
    timed(ws, "teach on 800 facts", lessons)
    served = {field: ws.ask_many(record[field] for record, _ in new) for field in before}
    report(
        "afterwards",
        new_served={
            field: share(a.text == n for a, (_, n) in zip(given, new, strict=True)) for field, given in served.items()
        },
        old_served=sum(
            holds(answer.text, record["ground_truth"][0])
            for given in served.values()
            for answer, (record, _) in zip(given, new, strict=True)
            if record in corrected
        ),
        new_in_weights={
            field: recall(ws, [r[field] for r, _ in new], [answer for _, answer in new]) for field in before
        },
        others_before=before,
        others_after={field: recall(ws, [r[field] for r in others], answers) for field in before},
    )
    timed(ws, "100-word answers", [(f"How do I return item {n}?", f"Item {n}: {LONG_ANSWER}") for n in range(9)])
    if not arguments.no_naive:
        stepped = naive(start, lessons)
        report(
            "naive LoRA steps",
            new_in_weights=share(rank == 1 for rank, _ in stepped.ranks(*zip(*lessons, strict=True))),
            others_after={
                f: share(rank == 1 for rank, _ in stepped.ranks([r[f] for r in others], answers)) for f in before
            },
        )


if __name__ == "__main__":
    main()
