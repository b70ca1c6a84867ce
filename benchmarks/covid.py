"""A real FAQ export with long answers, asked with its similar and dissimilar question pairs."""

import csv
from collections import Counter, defaultdict

from common import parser, report, share

from memroute import Workspace
from memroute.text.words import question_key


def pairs(data, half: str) -> list[dict]:
    """Every other FAQ question, with its pairs, is dev."""
    with (data / "covid/eval_question_similarity_en.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    mine = set(sorted({question_key(row["question_1"]) for row in rows})[half == "test" :: 2])
    return [row for row in rows if question_key(row["question_1"]) in mine]


def main() -> None:
    arguments = parser(__doc__).parse_args()
    ws = Workspace(arguments.keep / "covid")
    update = ws.learn(arguments.data / "covid/faq_covidbert.csv", on_conflict="first")
    report("learn", seconds=update.seconds, facts=len(ws.facts()), held=update.held)
    answer_of = {question_key(fact.question): fact.answer for fact in ws.facts()}
    rows = pairs(arguments.data, arguments.half)
    results = defaultdict(list)
    for row, answer in zip(rows, ws.ask_many([row["question_2"] for row in rows]), strict=True):
        results[row["similar"]].append((answer.route, answer.text == answer_of[question_key(row["question_1"])]))
    similar = results["1"]
    report(
        "similar pairs",
        questions=len(similar),
        accuracy=share(paired for _, paired in similar),
        shares={route: count / len(similar) for route, count in Counter(route for route, _ in similar).items()},
        precision={
            route: share(ok for taken, ok in similar if taken == route) for route in ("parametric", "retrieval")
        },
    )
    report(
        "dissimilar pairs",
        questions=len(results["0"]),
        shares={route: count / len(results["0"]) for route, count in Counter(r for r, _ in results["0"]).items()},
        given_the_dissimilar_answer=share(paired for _, paired in results["0"]),
    )


if __name__ == "__main__":
    main()
