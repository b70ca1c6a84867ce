"""The guard: whether a candidate may become current. It is arithmetic on probe results."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from memroute.settings import GuardSettings

CONFIDENT = 0.8
MIN_FACTS_FOR_JUMP = 20  # weights that hold fewer give their few answers to anything


@dataclass(frozen=True)
class Results:
    """What one set of weights made of the probes. Facts are named by their digests."""

    held: Collection[str]
    reworded: Mapping[str, Sequence[bool]]
    untaught: Sequence[float]  # the first token's probability, for each question about an untaught subject
    general: Sequence[bool]

    @property
    def confident(self) -> float:
        return fmean([probability > CONFIDENT for probability in self.untaught] or [0])


@dataclass(frozen=True)
class Report:
    """`retention` is the share still held of the live facts that were ever held.

    `validation` is the accuracy on the parent's facts, under their own and untrained wordings.
    """

    refusals: list[str]
    held: int
    forgotten: list[str]
    retention: float
    validation: float | None
    validation_before: float | None
    untaught_confident: float
    untaught_confident_before: float
    general_knowledge: float

    def metrics(self) -> dict[str, float | None]:
        numbers = {name: value for name, value in vars(self).items() if not isinstance(value, list)}
        return numbers | {"forgotten": len(self.forgotten), "refused": bool(self.refusals)}


def judge(
    before: Results, after: Results, ever_held: Collection[str], settings: GuardSettings, *, finite: bool = True
) -> Report:
    """`ever_held` are the facts that an ancestor held and that should still be in the weights."""
    earlier = [fact for fact in ever_held if fact in before.held]
    forgotten = sorted(fact for fact in ever_held if fact not in after.held)

    def accuracy(results: Results, fact: str) -> float:
        return fmean([fact in results.held, *results.reworded.get(fact, ())])

    validated = [fact for fact in earlier if fact in before.reworded] or earlier
    was, now = ([accuracy(results, fact) for fact in validated] for results in (before, after))
    losses = [old - new for old, new in zip(was, now, strict=True)]
    refusals = [] if finite else ["the loss is not finite"]
    # The worst fact is left out of the count, so that one lost fact alone never refuses an update.
    if losses and sum(losses) > max(settings.max_accuracy_drop * len(losses), max(losses), 1):
        refusals.append(f"accuracy on earlier facts would fall from {fmean(was):.1%} to {fmean(now):.1%}")
    newly = any(fact in before.held for fact in forgotten)
    if newly and len(forgotten) > max(settings.max_forgotten * len(ever_held), 1):
        refusals.append(f"{len(forgotten)} of the {len(ever_held)} facts ever held would be forgotten")
    if len(earlier) >= MIN_FACTS_FOR_JUMP and after.confident - before.confident > settings.max_untaught_jump:
        jump = f"from {before.confident:.0%} to {after.confident:.0%}"
        refusals.append(f"confident answers about untaught subjects would jump {jump}")
    return Report(
        refusals,
        held=len(after.held),
        forgotten=forgotten,
        retention=1 - len(forgotten) / max(len(ever_held), 1),
        validation=fmean(now) if now else None,
        validation_before=fmean(was) if was else None,
        untaught_confident=after.confident,
        untaught_confident_before=before.confident,
        general_knowledge=fmean(after.general or [0]),
    )
