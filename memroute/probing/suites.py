"""BEAR, LAMA and ParaRel, read in their published layouts."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from memroute.errors import InputError

_GOOGLE_RE = {
    "place_of_birth": "[X] was born in [Y] .",
    "date_of_birth": "[X] (born [Y]).",
    "place_of_death": "[X] died in [Y] .",
}


@dataclass(frozen=True)
class Relation:
    """Templates hold [X] and [Y]. With `whole_sentences`, each option is scored in its sentence, as BEAR does.

    Otherwise one token fills [Y], from among the options or, if there are none, the whole vocabulary.
    """

    name: str
    templates: list[str]
    facts: list[tuple[str, str]]
    options: list[str] | None = None
    whole_sentences: bool = False


def load_suite(path: Path) -> list[Relation]:
    try:
        if (path / "metadata_relations.json").is_file():
            relations = list(_bear(path))
        elif (path / "trex_lms_vocab").is_dir():
            relations = list(_pararel(path))
        else:
            relations = list(_lama(path))
    except (KeyError, IndexError, TypeError, AttributeError) as error:
        raise InputError(f"{path}: a record is not in the suite's published layout ({error!r}).") from error
    if not relations:
        raise InputError(f"{path} is no BEAR, LAMA or ParaRel folder. Name one of those, or `ledger`.")
    return relations


def _bear(folder: Path) -> Iterator[Relation]:
    for name, about in _records(folder / "metadata_relations.json", lines=False)[0].items():
        if (file := folder / f"{name}.jsonl").exists():
            options = about["answer_space_labels"]
            facts = [(row["sub_label"], options[row["answer_idx"]]) for row in _records(file)]
            yield Relation(name, about["templates"], facts, options, whole_sentences=True)


def _pararel(folder: Path) -> Iterator[Relation]:
    for patterns in sorted(folder.glob("**/graphs_json/*.jsonl")):
        if (file := folder / "trex_lms_vocab" / patterns.name).exists():
            facts = _distinct(_records(file))
            options = sorted({answer for _, answer in facts})
            yield Relation(file.stem, [row["pattern"] for row in _records(patterns)], facts, options)


def _lama(path: Path) -> Iterator[Relation]:
    """The whole of LAMA, one of its folders, or one file."""
    for file in [path] if path.is_file() else sorted([*path.glob("*.jsonl"), *path.glob("*/*.jsonl")]):
        name, listing = file.stem.removesuffix("_test"), file.resolve().parent.parent / "relations.jsonl"
        if name in _GOOGLE_RE:
            agreed = [row for row in _records(file) if _raters_agree(row)]
            yield Relation(name, [_GOOGLE_RE[name]], _distinct(agreed))
        elif file.resolve().parent.name.lower() == "squad":
            clozes = [(row["masked_sentences"][0].replace("[MASK]", "[Y]"), row["obj_label"]) for row in _records(file)]
            yield Relation("SQuAD", ["[X]"], clozes)
        elif listing.exists() and (
            templates := [row["template"] for row in _records(listing) if row["relation"] == name]
        ):
            yield Relation(name, templates, _distinct(_records(file)))


def _raters_agree(row: Mapping[str, Any]) -> bool:
    votes = [judgment["judgment"] == "yes" for judgment in row.get("judgments", ())]
    return 2 * sum(votes) >= len(votes)


def _distinct(rows: list[Any]) -> list[tuple[str, str]]:
    return list(dict.fromkeys((row["sub_label"], row["obj_label"]) for row in rows))


def _records(file: Path, *, lines: bool = True) -> list[Any]:
    try:
        text = file.read_text("utf-8-sig")
        return [json.loads(part) for part in (text.split("\n") if lines else [text]) if part.strip()]
    except (OSError, ValueError) as error:
        raise InputError(f"{file}: this cannot be read as JSON ({error}).") from error
