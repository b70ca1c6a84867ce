"""What `observe` keeps and supersedes, on model-written and model-labelled cases."""

import csv
import json
from collections import defaultdict
from pathlib import Path

import numpy as np
from common import parser, report, share

from memroute import Workspace

SAME_FACT = 0.6  # cosine


def cases(ws: Workspace, file: Path, *, show: bool) -> None:
    passed, superseded, survived, missed_at_once = defaultdict(list), [], [], []
    for number, case in enumerate(map(json.loads, file.read_text().splitlines())):
        memory = ws.memory(f"{file} {number}")
        for line in case["say"]:
            memory.observe(line)
        current = [one.text.casefold() for one in memory.list()]
        ever = [one["text"].casefold() for one in memory.export()["memories"]]
        counts = [sum(wanted.casefold() in text for text in current) for wanted in case["keep"]]
        dropped = not any(unwanted.casefold() in text for unwanted in case["drop"] for text in current)
        passed[case["kind"]].append(dropped and set(counts) <= {1})
        superseded += [dropped] * (case["kind"] == "changed")
        stored = [any(wanted.casefold() in text for text in ever) for wanted in case["keep"]]
        survived += [count > 0 for count, was in zip(counts, stored, strict=True) if was]
        missed_at_once += [not was for was in stored]
        if show and not passed[case["kind"]][-1]:
            print(case["kind"], case["say"], "->", current)
    report(
        file.name,
        changes_superseded=share(superseded),
        true_memories_dropped=1 - share(survived),
        true_memories_never_kept=share(missed_at_once),
        passed={kind: share(flags) for kind, flags in passed.items()},
    )


def personas(ws: Workspace, data: Path, count: int = 100) -> None:
    """A persona fact counts as said, or kept, if a sentence or memory is near it in meaning."""
    from memroute.text.words import sentences

    with (data / "persona_chat/Synthetic-Persona-Chat_valid.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))[-count:]
    embed, kept, on_persona, turns = ws._knowledge.models.embedder.questions, [], [], 0
    for number, row in enumerate(rows):
        lines = [
            line.removeprefix("User 1: ")
            for line in row["Best Generated Conversation"].splitlines()
            if line.startswith("User 1: ")
        ]
        memory, turns = ws.memory(f"persona {number}"), turns + len(lines)
        for line in filter(str.strip, lines):
            memory.observe(line)
        facts, texts = embed(row["user 1 personas"].splitlines()), [one.text for one in memory.list()]
        if lines:
            said = (facts @ embed([s for line in lines for s in sentences(line)]).T).max(1) >= SAME_FACT
            near = facts @ embed(texts).T >= SAME_FACT if texts else np.zeros((len(facts), 0), bool)
            kept, on_persona = kept + near.any(1)[said].tolist(), on_persona + near.any(0).tolist()
    report(
        "persona_chat",
        turns=turns,
        memories=len(on_persona),
        said_facts_kept=share(kept),
        not_persona=1 - share(on_persona),
    )


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--cases", type=Path, help="another file of cases")
    arguments = options.parse_args()
    with Workspace(arguments.keep / "cases") as workspace:
        own = Path(__file__).with_suffix("") / f"{arguments.half}.jsonl"
        cases(workspace, arguments.cases or own, show=arguments.half == "dev")
        if arguments.data:
            personas(workspace, arguments.data)
