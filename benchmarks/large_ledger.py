"""`learn` and `teach` on 8,000 ParaRel facts."""

import json
import random

from common import parser, peak_gigabytes, report
from teaching import UNLIMITED, timed

from memroute import Workspace

if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--rewordings", type=int, default=0, help="the default setting, 3, takes over 15 minutes")
    options.add_argument("--epochs", type=int, default=5)
    arguments = options.parse_args()
    facts = {}
    for file in sorted((arguments.data / "pararel/trex_lms_vocab").glob("*.jsonl")):
        if (patterns := file.parent.parent / "graphs_json" / file.name).exists():
            pattern = json.loads(patterns.read_text().splitlines()[0])["pattern"].replace("[Y]", "what").rstrip(" .")
            for row in map(json.loads, file.read_text().splitlines()):
                facts[row["sub_label"].casefold()] = pattern.replace("[X]", row["sub_label"]) + "?", row["obj_label"]
    pairs = random.Random(7).sample(sorted(facts.values()), 8030)
    ws = Workspace(
        arguments.keep / "large",
        settings=UNLIMITED | {"training": {"rewordings": arguments.rewordings, "max_epochs": arguments.epochs}},
    )
    update = ws.learn(
        [{"question": question, "answer": answer} for question, answer in pairs[:8000]], on_conflict="first"
    )
    report("learn", seconds=update.seconds, held=update.held, of=len(ws.facts()), peak_gigabytes=peak_gigabytes())
    timed(ws, "teach on 8,000 facts", pairs[8000:])
