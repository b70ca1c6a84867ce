"""The mixed workload from end to end: recall, routes, accuracy and latency."""

from statistics import fmean, median

import workload
from common import milliseconds, parser, peak_gigabytes, report, share

from memroute import Workspace
from memroute.experiments.evaluation import score
from memroute.records import LabelledQuestion
from memroute.router.labels import is_right
from memroute.text.words import question_key


def prepared(folder, load: workload.Workload) -> Workspace:
    ws = Workspace(folder / "mixed")
    update = ws.learn(load.facts)
    if update.added:
        report("learn", seconds=update.seconds, held=update.held, peak_gigabytes=peak_gigabytes())
    ws.index(load.documents)
    return ws


def recall(ws: Workspace, questions: list[str], answers: list[str]) -> float | None:
    drafts = ws.ask_many(questions, route="parametric")
    return share(
        question_key(draft.text) == question_key(answer) for draft, answer in zip(drafts, answers, strict=True)
    )


def measure(title: str, ws: Workspace, traffic: list[workload.Question], route: str = "auto") -> None:
    labels = [LabelledQuestion(question.text, question.answers) for question in traffic]
    ws.ask_many([question.text for question in traffic[:20]], route=route)  # loads every model
    answers = [ws.ask(question.text, route=route) for question in traffic]
    rows = list(zip(traffic, answers, map(is_right, answers, labels), strict=True))
    result = score(answers, labels)
    parametric = [answer.seconds for answer in answers if answer.route == "parametric"]
    read = [answer.seconds for q, answer, _ in rows if answer.used_reader and q.kind == "document"]
    report(
        title,
        accuracy=result.accuracy,
        token_f1=result.token_f1,
        coverage=result.coverage,
        right={kind: share(ok for q, _, ok in rows if q.kind == kind) for kind in sorted({q.kind for q in traffic})},
        unanswerable_refused=share(ok for q, _, ok in rows if not q.answers),
        parametric_precision=result.routes["parametric"].precision,
        rewordings_parametric=share(a.route == "parametric" for q, a, _ in rows if q.kind == "rewording"),
        precision_without_reader=share(ok for _, a, ok in rows if a.route != "abstain" and not a.used_reader),
        mean_ms=1000 * fmean(answer.seconds for answer in answers),
        parametric_median_ms=1000 * median(parametric or [0]),
        passage_reader_median_ms=1000 * median(read),
        any_reader_median_ms=1000 * median(answer.seconds for answer in answers if answer.used_reader),
    )


def main() -> None:
    arguments = parser(__doc__).parse_args()
    load = workload.build(arguments.data)
    traffic = getattr(load, arguments.half)
    ws = prepared(arguments.keep, load)
    reworded = [question for question in traffic if question.kind == "rewording"]
    report(
        "recall by the weights alone",
        taught=recall(ws, [fact["question"] for fact in load.facts], [fact["answer"] for fact in load.facts]),
        reworded=recall(ws, [q.text for q in reworded], [q.answers[0] for q in reworded]),
    )
    measure("default", ws, traffic)
    measure("--route retrieval", ws, traffic, "retrieval")
    sure = [q.text for q in reworded[:120] if ws.ask(q.text).route == "parametric"]
    ws.memory("ana").observe("I live in Porto, I have two cats, and I am allergic to peanuts.")
    times = {user: milliseconds(lambda text, user=user: ws.ask(text, user=user), sure) for user in (None, "ana")}
    report("a parametric answer", without_user_ms=times[None], with_user_ms=times["ana"])
    ws.memory("ana").erase()
    plain = Workspace(ws.path, settings={"gate": {"kind": "threshold"}})
    decided = plain._router.decide([question.text for question in traffic], "auto")
    direct = [(q, a) for q, a in zip(traffic, decided, strict=True) if getattr(a, "route", None) == "parametric"]
    report(
        "--gate threshold",
        parametric_precision=share(is_right(a, LabelledQuestion(q.text, q.answers)) for q, a in direct),
        rewordings_parametric=sum(q.kind == "rewording" for q, _ in direct) / len(reworded),
    )


if __name__ == "__main__":
    main()
