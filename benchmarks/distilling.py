"""A Zipf-distributed replay of XQuAD questions, before and after `distill`."""

import random
from statistics import fmean

import workload
from common import parser, report, share

from memroute import Workspace
from memroute.records import Answer, Explanation
from memroute.store.schema import asked
from memroute.text.matching import holds


def replay(title: str, ws: Workspace, traffic: list[dict]) -> None:
    ws.ask(traffic[0]["question"])  # loads the models
    answers = [ws.ask(qa["question"]) for qa in traffic]
    report(
        title,
        accuracy=share(holds(a.text, qa["answers"][0]["text"]) for a, qa in zip(answers, traffic, strict=True)),
        mean_ms=1000 * fmean(answer.seconds for answer in answers),
        parametric=share(answer.route == "parametric" for answer in answers),
    )


if __name__ == "__main__":
    arguments = parser(__doc__).parse_args()
    paragraphs, rng = workload.xquad(arguments.data), random.Random(7)
    questions = [qa for paragraph in paragraphs[arguments.half == "test" :: 2] for qa in paragraph["qas"]]
    rng.shuffle(questions)
    weights = [1 / rank for rank in range(1, len(questions) + 1)]
    past, future = rng.choices(questions, weights, k=2000), rng.choices(questions, weights, k=200)
    ws = Workspace(arguments.keep / "distilled")
    ws.index([{"id": paragraph["id"], "text": paragraph["text"]} for paragraph in paragraphs])
    replay("before", ws, future)
    # The log then holds the past traffic alone. Only its questions matter, so they are not answered.
    with ws._knowledge.database.write() as connection:
        connection.execute(asked.delete())
    ws._log.record([Answer(qa["question"].strip(), "", "retrieval", 0, [], Explanation("")) for qa in past], None)
    update = ws.distill()
    report("distill", promoted=update.added, held=update.held, seconds=update.seconds)
    replay("after", ws, future)
