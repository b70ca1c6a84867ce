"""XQuAD's Chinese questions, asked of its English ones learned as facts."""

import workload
from common import parser, report, share

from memroute import Workspace
from memroute.settings import MULTILINGUAL_EMBEDDER
from memroute.text.words import question_key

if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--paragraphs", type=int, default=60)
    arguments = options.parse_args()
    english, chinese = (
        [
            qa
            for p in workload.xquad(arguments.data, code)[arguments.half == "test" :: 2][: arguments.paragraphs]
            for qa in p["qas"]
        ]
        for code in ("en", "zh")
    )
    facts = [{"question": qa["question"], "answer": qa["answers"][0]["text"]} for qa in english]
    for name, settings in {"default": {}, "multilingual": {"models": {"embedder": MULTILINGUAL_EMBEDDER}}}.items():
        ws = Workspace(arguments.keep / f"xquad-{arguments.half}-{name}", settings=settings)
        ws.learn(facts, on_conflict="first")
        answers = ws.ask_many(qa["question"] for qa in chinese)
        right = [
            question_key(a.text) == question_key(f["answer"])
            for a, f in zip(answers, facts, strict=True)
            if a.route != "abstain"
        ]
        report(name, questions=len(answers), coverage=len(right) / len(answers), precision=share(right))
