"""Putting a suite's facts, or the ledger's, to a model."""

import random
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from memroute.errors import InputError
from memroute.knowledge import Knowledge
from memroute.ledger.keys import assign_keys
from memroute.ledger.versions import newest_versions
from memroute.models.hub import locate
from memroute.probing.reporting import Guess, ProbeReport, Tried, saturation_advice, summarise
from memroute.probing.suites import Relation, load_suite
from memroute.store.database import read_head
from memroute.text.rewording import untrained

if TYPE_CHECKING:
    from memroute.models.likelihood import Scorer

LEDGER_WORDINGS = 2


def probe_suite(
    knowledge: Knowledge,
    path: Path,
    model: str | None,
    template: int | None,
    k: int,
    only: Sequence[str],
    limit: int | None,
) -> ProbeReport:
    relations = [replace(one, facts=one.facts[:limit]) for one in load_suite(path) if not only or one.name in only]
    if unknown := set(only) - {relation.name for relation in relations}:
        raise InputError(f"{path} has no relation {', '.join(sorted(unknown))}.")
    if template is not None:
        relations = [
            replace(one, templates=[one.templates[template]]) for one in relations if 0 <= template < len(one.templates)
        ]
        if not relations:
            raise InputError(f"{path} has no template {template}. The first is 0.")
    scorer, name = _scorer(knowledge, model)
    tried: dict[str, list[Tried]] = {}
    for relation in relations:
        knowledge.progress("Probing", len(tried), len(relations))
        tried[relation.name] = (
            _by_sentence(scorer, relation) if relation.whole_sentences else _by_blank(scorer, relation)
        )
    knowledge.progress("Probing", 1, 1)
    skipped = sum(len(relation.facts) - len(tried[relation.name]) for relation in relations)
    if not any(tried.values()):
        raise InputError(f"{name} can be asked none of these facts: no answer is one of its tokens, after its subject.")
    return summarise(str(path), name, tried, k, skipped, by_relation=not relations[0].whole_sentences)


def probe_ledger(knowledge: Knowledge, model: str | None, k: int, limit: int | None) -> ProbeReport:
    """Free generation, on wordings that were not trained. Facts are grouped by their source."""
    from memroute.models.adapter import Adapter
    from memroute.models.base import Base
    from memroute.models.skeleton import Skeleton

    with knowledge.database.read() as connection:
        weights = knowledge.weights(read_head(connection))
        facts = [fact for fact in newest_versions(connection).values() if fact.trainable]
    if not facts:
        raise InputError("The ledger has no facts that may enter the weights. Run `memroute learn FILE`.")
    models, rng = knowledge.settings.models, random.Random(1)
    skeleton = Skeleton(Base(locate(model), models.device, models.dtype), Adapter()) if model else weights.skeleton
    keys, facts = assign_keys(facts, weights.held), facts[:limit]
    questions = [untrained(fact.question, rng) for fact in facts for _ in range(LEDGER_WORDINGS)]
    wanted = [keys[fact.digest] for fact in facts for _ in range(LEDGER_WORDINGS)]
    guesses = iter(Guess(*pair) for pair in skeleton.ranks(questions, wanted, knowledge.progress))
    tried: dict[str, list[Tried]] = {}
    for fact in facts:
        answers = [next(guesses) for _ in range(LEDGER_WORDINGS)]
        tried.setdefault(fact.source or "facts", []).append(Tried(fact.question, keys[fact.digest], answers))
    report = summarise("ledger", model or weights.id or models.skeleton, tried, k, 0, by_relation=False)
    advice = saturation_advice(report.accuracy) if weights.id and not model else None
    return replace(report, saturated=bool(advice), advice=advice)


def _scorer(knowledge: Knowledge, model: str | None) -> tuple["Scorer", str]:
    from memroute.models.adapter import Adapter
    from memroute.models.likelihood import Scorer

    settings, weights = knowledge.settings.models, knowledge.weights(knowledge.database.head())
    id = None if model or weights.foreign else weights.id
    adapter = Adapter.load(knowledge.checkpoints.path(id)) if id else None
    dtype = "float32" if settings.dtype == "auto" else settings.dtype  # published figures are in float32
    return Scorer(locate(model or settings.skeleton), settings.device, dtype, adapter), id or model or settings.skeleton


def _by_sentence(scorer: "Scorer", relation: Relation) -> list[Tried]:
    options, tried = relation.options or [], [Tried(*fact, []) for fact in relation.facts]
    for template in relation.templates:
        texts = [_filled(template, subject, option) for subject, _ in relation.facts for option in options]
        totals = iter(scorer.sentences([text[:1].upper() + text[1:] for text in texts]))
        for fact in tried:
            ranked = [option for _, option in sorted(((next(totals), o) for o in options), key=lambda pair: -pair[0])]
            fact.guesses.append(Guess(ranked.index(fact.answer) + 1, ranked[0]))
    return tried


def _by_blank(scorer: "Scorer", relation: Relation) -> list[Tried]:
    tokens = {
        word: scorer.token(word) for word in {*(relation.options or ()), *(answer for _, answer in relation.facts)}
    }
    tried = [Tried(subject, answer, []) for subject, answer in relation.facts if tokens[answer] is not None]
    allowed = sorted({token for word in relation.options or () if (token := tokens[word]) is not None})
    # A causal model reads only what stands before the blank, so the subject has to stand there.
    templates = [text for text in relation.templates if scorer.masked or "[X]" in text.partition("[Y]")[0]]
    for template in templates if tried else ():
        sides = [template.replace("[X]", fact.subject).partition("[Y]")[::2] for fact in tried]
        for batch, logits in scorer.blanks(sides):
            own = logits[range(len(batch)), [tokens[tried[n].answer] or 0 for n in batch]]
            among = logits[:, allowed] if allowed else logits
            ranks, firsts = ((among > own[:, None]).sum(1) + 1).tolist(), among.max(1).indices.tolist()
            for n, rank, first in zip(batch, ranks, firsts, strict=True):
                tried[n].guesses.append(Guess(rank, scorer.spelling(allowed[first] if allowed else first)))
    return tried if templates else []


def _filled(template: str, subject: str, answer: str) -> str:
    return re.sub(r"\[[XY]\]", lambda slot: subject if slot[0] == "[X]" else answer, template)
