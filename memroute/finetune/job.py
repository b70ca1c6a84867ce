"""One fine-tuning job: fold the current adapter in, train a fresh one, and see what is held."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from memroute.finetune.curriculum import curriculum
from memroute.finetune.loop import Loop, State
from memroute.finetune.resuming import discard_progress, load_progress, save_progress
from memroute.knowledge import Weights
from memroute.ledger.keys import assign_keys
from memroute.ledger.versions import Version
from memroute.models.skeleton import Skeleton
from memroute.models.trainee import Trainee
from memroute.records import Progress
from memroute.settings import TrainingSettings


@dataclass(frozen=True)
class Trained:
    """`held` has the key of each fact, by digest, that free generation gives back."""

    skeleton: Skeleton
    held: Mapping[str, str]
    state: State
    examples: int
    resumed_at: int


def train(
    facts: Sequence[Version], parent: Weights, settings: TrainingSettings, scratch: Path, progress: Progress
) -> Trained:
    base = parent.skeleton.base
    keys = assign_keys(facts, parent.held)
    lessons = curriculum(facts, parent.held, settings)
    folded = parent.skeleton.adapter.truncated(settings.max_rank - settings.rank)
    trainee = Trainee(base, folded, settings.layers, settings.rank, settings.seed)
    examples = trainee.examples([x.question for x in lessons], [keys[x.fact.digest] for x in lessons], progress)

    job = repr((parent.id, base.files.revision, base.model.dtype, settings, sorted(keys.items())))
    file = scratch / f"{hashlib.sha256(job.encode()).hexdigest()[:16]}.safetensors"
    loop = Loop(trainee, settings)
    state = load_progress(file, loop) or loop.start(examples, [n for n, x in enumerate(lessons) if x.known])
    resumed_at = state.steps
    stage = f"Training, resumed at step {resumed_at}" if resumed_at else "Training"
    taught = [n for n, lesson in enumerate(lessons) if lesson.taught]
    loop.run(
        examples,
        taught,
        state,
        lambda now: progress(stage, now.percent, 100),
        partial(save_progress, file, loop),
    )
    progress(stage, 100, 100)
    discard_progress(file)

    skeleton = Skeleton(base, trainee.adapter())
    main = [n for n in taught if lessons[n].question == lessons[n].fact.question]
    recalled = skeleton.recalls([examples[n] for n in main])
    held = {lessons[n].fact.digest for n, given_back in zip(main, recalled, strict=True) if given_back}
    return Trained(
        skeleton,
        {digest: key for digest, key in keys.items() if digest in held},
        state,
        len(examples),
        resumed_at,
    )
