"""`kill -9` at random moments of learn, teach and rollback, then two writers at once."""

import contextlib
import itertools
import multiprocessing
import random
import time
from collections import Counter

from common import parser, report

import memroute.models.embedder
import memroute.updates.online
import memroute.updates.training  # noqa: F401  (imported once here, so that each forked writer starts at once)
from memroute import InputError, Workspace

SETTINGS = {"updates": {"max_per_hour": 10_000}, "training": {"rewordings": 0}}
PROCESSES = multiprocessing.get_context("fork")


def write(folder, name, pipe, kinds) -> None:
    ws, rng = Workspace(folder, settings=SETTINGS), random.Random(name)
    ws.ask("What is the code of the gate?")
    for n, kind in enumerate(kinds):
        question, answer = f"What is the code of door {name}x{n}?", str(rng.randint(10, 99))
        pipe.send(("began", kind))
        with contextlib.suppress(InputError):  # there may be nothing to roll back to
            if kind == "rollback":
                ws.rollback()
            else:
                ws.teach(question, answer) if kind == "teach" else ws.learn([{"question": question, "answer": answer}])
                pipe.send((question, answer))


def started(*arguments, kinds):
    mine, theirs = PROCESSES.Pipe()
    process = PROCESSES.Process(target=write, args=(*arguments, theirs, kinds))
    process.start()
    return process, mine


def received(pipe) -> list:
    messages = []
    with contextlib.suppress(EOFError):
        while pipe.poll():
            messages.append(pipe.recv())
    return messages


def lost(folder, acknowledged) -> int:
    with Workspace(folder) as ws:
        return len(acknowledged.items() - {(fact.question, fact.answer) for fact in ws.facts()})


if __name__ == "__main__":
    folder, rng = parser(__doc__).parse_args().keep / "crashes", random.Random(7)
    acknowledged, during, losses = {}, Counter(), 0
    process, pipe = started(folder, "first", kinds=["learn", "teach", "teach"])
    process.join()
    for round in range(50):
        kinds = ("teach", "teach", "rollback"), ("teach", "rollback"), ("learn",), ("rollback",) * 50
        process, pipe = started(folder, f"r{round}", kinds=itertools.cycle(kinds[round % 4]))
        assert pipe.poll(60), "the workspace did not open and answer"
        messages = [pipe.recv()]
        if round % 4 < 2:  # a first teach loads its caches; the kill should land among warm writes
            messages.append(pipe.recv())
        time.sleep(rng.uniform(0, (1.0, 1.0, 4.0, 0.02)[round % 4]))
        process.kill()
        process.join()
        messages += received(pipe)
        acknowledged |= {question: answer for question, answer in messages if question != "began"}
        during[dict(messages)["began"]] += 1
        losses += lost(folder, acknowledged)
    report("kill -9", killed_during=during, acknowledged=len(acknowledged), lost=losses)

    writers = [started(folder, name, kinds=["teach"] * 10) for name in "ab"]
    for process, _ in writers:
        process.join()
    with Workspace(folder) as ws:
        written = sum(" ax" in fact.question or " bx" in fact.question for fact in ws.facts())
        report("two writers", exit_codes=[process.exitcode for process, _ in writers], written=written, of=20)
