"""Published probe figures, and with --peer the speed against lm-pub-quiz (pip install lm-pub-quiz)."""

import time

from common import parser, report

from memroute import Workspace
from memroute.models.hub import locate

GPT2, RELATIONS = "openai-community/gpt2", ("P19", "P30", "P105")


def against_peer(ws: Workspace, folder) -> None:
    from lm_pub_quiz import Dataset, Evaluator

    ws.probe(folder, model=GPT2, template=0, relations=RELATIONS, limit=1)
    began = time.perf_counter()
    ours = ws.probe(folder, model=GPT2, template=0, relations=RELATIONS)  # loading the model included
    between = time.perf_counter()
    evaluator, dataset = Evaluator.from_model(str(locate(GPT2).folder), model_type="CLM"), Dataset.from_path(folder)
    loaded, theirs = time.perf_counter(), {}
    for name in RELATIONS:
        table = evaluator.evaluate_relation(dataset[name], template_index=0, batch_size=32).instance_table
        theirs[name] = (table["pll_scores"].map(lambda scores: scores.index(max(scores))) == table["answer_idx"]).mean()
    seconds = time.perf_counter() - loaded
    accuracy = {name: scores.p_at_1 for name, scores in ours.relations.items()}
    report(
        "lm-pub-quiz",
        seconds=seconds,
        ours_seconds=between - began,
        times=seconds / (between - began),
        theirs=theirs,
        ours=accuracy,
    )


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--peer", action="store_true")
    arguments = options.parse_args()
    ws = Workspace(arguments.keep, create=False)
    if arguments.peer:
        against_peer(ws, arguments.data / "bear")
    else:
        found = ws.probe(arguments.data / "lama/Google_RE", model="google-bert/bert-base-cased")
        report("Google-RE", **{name: (scores.p_at_1, scores.facts) for name, scores in found.relations.items()})
        found = ws.probe(arguments.data / "bear", model=GPT2, template=0)
        report("BEAR", accuracy=found.accuracy, facts=found.facts)
