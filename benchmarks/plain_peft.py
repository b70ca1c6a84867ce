"""`learn` against a plain PEFT loop: all layers, the same dtype, the same examples, to the same recall."""

import random
import time

import torch
import workload
from common import parser, peak_gigabytes, report
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForCausalLM

from memroute import Workspace
from memroute.finetune.curriculum import curriculum
from memroute.ledger.versions import Version
from memroute.models.shelf import Models
from memroute.records import no_progress
from memroute.settings import Settings

BATCH, RANK, RATE, EPOCHS = 32, 16, 1e-3, 8


def tensors(pairs: list[tuple[list[int], list[int]]]) -> dict[str, torch.Tensor]:
    def pad(rows, value):
        return torch.nn.utils.rnn.pad_sequence([torch.tensor(row) for row in rows], True, value)

    return {
        "input_ids": pad([prompt + key for prompt, key in pairs], 0),
        "attention_mask": pad([[1] * len(prompt + key) for prompt, key in pairs], 0),
        "labels": pad([[-100] * len(prompt) + key for prompt, key in pairs], -100),
    }


@torch.no_grad()
def recall(model, pairs) -> float:
    right = 0
    for start in range(0, len(pairs), BATCH):
        batch = tensors(pairs[start : start + BATCH])
        labels = batch.pop("labels")[:, 1:]
        right += int(((model(**batch).logits[:, :-1].argmax(-1) == labels) | (labels == -100)).all(1).sum())
    return right / len(pairs)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--facts", type=int, default=800)
    arguments.add_argument(
        "--give-up", type=float, default=3.5, help="stop the plain loop at this multiple of learn's time"
    )
    arguments = arguments.parse_args()
    rows, settings = workload.build(arguments.data).facts[: arguments.facts], Settings()
    base = Models(settings.models, no_progress).base
    update = Workspace(arguments.keep / "mixed").learn(rows)
    goal = update.held / len(rows)
    report("learn", seconds=update.seconds, recall=goal, peak_gigabytes=peak_gigabytes())

    facts = [Version(str(n), (row["question"],), row["answer"]) for n, row in enumerate(rows)]
    lessons = curriculum(facts, [], {}, {}, settings.training)
    prompts = base.prompt_tokens([lesson.question for lesson in lessons])
    pairs = list(zip(prompts, base.key_tokens([lesson.key for lesson in lessons]), strict=True))
    taught = [pair for pair, lesson in zip(pairs, lessons, strict=True) if lesson.taught]
    torch.manual_seed(0)
    model = AutoModelForCausalLM.from_pretrained(base.files.folder, dtype=base.model.dtype)
    model = get_peft_model(model, LoraConfig(r=RANK, lora_alpha=2 * RANK, target_modules="all-linear"))
    optimizer = torch.optim.AdamW([p for p in model.parameters() if p.requires_grad], RATE)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0.05, EPOCHS * len(pairs) // BATCH)
    rng, spent = random.Random(0), 0.0
    for epoch in range(1, EPOCHS + 1):
        began = time.perf_counter()
        rng.shuffle(pairs)
        for start in range(0, len(pairs), BATCH):
            model(**tensors(pairs[start : start + BATCH])).loss.backward()
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
        spent += time.perf_counter() - began  # its recall checks are not counted
        reached = recall(model, taught)
        report("plain loop", epoch=epoch, seconds=spent, recall=reached, times_slower=spent / update.seconds)
        if reached >= goal or spent > arguments.give_up * update.seconds:
            break


if __name__ == "__main__":
    main()
