"""Making a candidate by editing one fact into the current weights."""

import random
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import torch

from memroute.knowledge import Knowledge, Weights
from memroute.ledger.keys import assign_keys
from memroute.ledger.versions import Version
from memroute.models.anchors import load_anchors, trace
from memroute.models.editing import Editor
from memroute.probing.guard import Results, judge
from memroute.probing.probes import Label, results
from memroute.store.checkpoints import ANCHORS_FILE
from memroute.text.rewording import reordered
from memroute.updates.publishing import Candidate

MOST_WORDINGS = 3
_MISPREDICTION = 0.1  # of the last state's length


@dataclass(frozen=True)
class Bench:
    """The editor for one checkpoint, with what each of its examples is for."""

    editor: Editor
    labels: list[Label]

    def results(self) -> Results:
        return results(self.labels, *self.editor.anchors.outcomes(len(self.labels)))


def open_bench(knowledge: Knowledge, weights: Weights, facts: Mapping[str, Version]) -> Bench:
    """Load the anchors of the last trained ancestor, and add those of the facts taught since."""
    skeleton, root = weights.skeleton, weights.manifest.anchors or weights.id or ""
    anchors, saved, stored = load_anchors(knowledge.checkpoints.path(root) / ANCHORS_FILE)
    editor, labels = Editor.restored(skeleton.base, anchors, saved, skeleton.adapter), [Label(*one) for one in stored]
    anchored = {label.fact for label in labels if label.kind == "fact"}
    if later := [facts[digest] for digest in weights.held if digest in facts and digest not in anchored]:
        layer = skeleton.base.first_layer(skeleton.adapter)
        new = trace(
            skeleton,
            skeleton.base.examples([f.question for f in later], [weights.held[f.digest] for f in later], layer),
        )
        editor = editor.joined(new, len(labels)).protecting(new.inputs)
        labels += [Label("fact", fact.digest) for fact in later]
    return Bench(editor, labels)


def edit(
    knowledge: Knowledge,
    bench: Bench,
    weights: Weights,
    fact: Version,
    replaced: Collection[str],
    facts: Mapping[str, Version],
) -> tuple[Candidate, Bench] | None:
    """None if the edit does not make the weights give the fact back. `facts` are the trainable ones, by digest."""
    skeleton, base = weights.skeleton, weights.skeleton.base
    sharing = [other for other in facts.values() if other.answer == fact.answer and other.digest in weights.held]
    key = assign_keys([*sharing[:1], fact], weights.held)[fact.digest]
    wordings = list(dict.fromkeys([*fact.wordings, reordered(fact.question, random.Random(0))]))[:MOST_WORDINGS]
    examples = base.examples(wordings, [key] * len(wordings), base.first_layer(skeleton.adapter))
    first_row = len(bench.editor.anchors)
    # An earlier version with this digest may have left anchors that speak of another key.
    labels = [Label("spare") if label.fact == fact.digest else label for label in bench.labels]
    editor = bench.editor.joined(trace(skeleton, examples), len(labels))
    protected = [kind == "fact" and digest in weights.held and digest in facts for kind, digest in labels]
    labels += [Label("fact", fact.digest), *[Label("spare")] * (len(wordings) - 1)]
    editor, change = editor.edited(first_row, torch.tensor(protected + [False] * len(wordings)))

    edited = skeleton.changed(change)
    real = trace(edited, examples[:1])
    predicted = editor.states(torch.arange(first_row, first_row + len(real)))
    # Where a norm follows the projection, as in Gemma, cached activations do not predict the model.
    if not bool(real.right.all() and (real.states - predicted).norm() < _MISPREDICTION * predicted.norm()):
        return None
    after_bench = Bench(editor, labels)
    before, after = replace(bench.results(), held=weights.held), after_bench.results()
    # A withdrawn fact stays listed, so that consolidation knows to train it out.
    held = {d: k for d, k in weights.held.items() if d not in replaced and (d in after.held or d not in facts)}
    held[fact.digest] = key
    ever_held = [
        digest for digest in (*weights.held, *weights.manifest.lost) if digest in facts and digest != fact.digest
    ]
    report = judge(before, replace(after, held=held), ever_held, knowledge.settings.guard, finite=change.finite)
    missed = [digest for digest in weights.manifest.missed if digest != fact.digest]
    return Candidate(edited, report, held, missed, ever_held, weights.manifest.anchors or weights.id), after_bench
