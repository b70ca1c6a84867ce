"""Cached activations at the last layer, from which an edit of that layer can be scored at once."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save

from memroute.models.base import BATCH_TOKENS, Base, Example, last_positions
from memroute.models.runtime import batches
from memroute.models.skeleton import Skeleton
from memroute.models.surgery import linear_layers, matrix, rerouted, swapped


@dataclass(frozen=True)
class Anchors:
    """One row for each token of each example's key, on the CPU."""

    inputs: torch.Tensor  # of the last layer's output projection
    states: torch.Tensor  # that the last layer puts out
    targets: torch.Tensor
    owners: torch.Tensor  # the example's index
    margins: torch.Tensor  # the target's log-odds
    right: torch.Tensor  # whether the target is the likeliest token
    top: torch.Tensor  # the likeliest token's probability

    def __len__(self) -> int:
        return len(self.targets)

    def tensors(self) -> dict[str, torch.Tensor]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def rows(self, which: torch.Tensor) -> "Anchors":
        return Anchors(**{name: tensor[which] for name, tensor in self.tensors().items()})

    def followed_by(self, other: "Anchors", first_owner: int) -> "Anchors":
        more = replace(other, owners=other.owners + first_owner).tensors()
        return Anchors(**{name: torch.cat([tensor, more[name]]) for name, tensor in self.tensors().items()})

    def outcomes(self, count: int) -> tuple[list[bool], list[float]]:
        """For each example, whether greedy decoding writes its key, and how sure its first token is."""
        wrong = torch.zeros(count).index_add_(0, self.owners, (~self.right).float())
        first = torch.cat([torch.tensor([True]), self.owners[1:] != self.owners[:-1]])
        return (wrong == 0).tolist(), torch.zeros(count).index_copy_(0, self.owners[first], self.top[first]).tolist()


def projection(base: Base) -> str:
    """The last linear layer that writes to the residual stream: the MLP's output, in most models."""
    width = matrix(base.model.get_submodule(base.head)).shape[1]
    layers = linear_layers(base.model.get_submodule(base.layers[-1]))
    return (
        f"{base.layers[-1]}.{next((p for p in reversed(layers) if len(matrix(layers[p])) == width), list(layers)[-1])}"
    )


def scores(logits: torch.Tensor, targets: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """Each row's margin, whether its target is the likeliest, and the likeliest token's probability."""
    logs = logits.log_softmax(-1, dtype=torch.float32).nan_to_num_(-1e4)
    best, chosen = logs.max(-1)
    wanted = logs.gather(1, targets.to(logs.device)[:, None])[:, 0].clamp(max=-1e-6)
    return (wanted - (-wanted.expm1()).log()).cpu(), chosen.cpu() == targets, best.exp().cpu()


@torch.no_grad()
def trace(skeleton: Skeleton, examples: Sequence[Example]) -> Anchors:
    base, path, seen = skeleton.base, projection(skeleton.base), {}
    inner = skeleton.model.get_submodule(path)

    def keep_input(inputs: torch.Tensor) -> Any:
        seen["inputs"] = inputs
        return inner(inputs)

    model = swapped(skeleton.model, {path: rerouted(inner, keep_input)})
    last = model.get_submodule(base.layers[-1])

    def keep_output(*arguments: Any, **options: Any) -> Any:
        output = last(*arguments, **options)
        seen["states"] = output[0] if isinstance(output, tuple) else output
        return output

    model, parts = swapped(model, {base.layers[-1]: rerouted(last, keep_output)}), []
    for batch in batches([len(example.inputs) for example in examples], BATCH_TOKENS):
        chosen = [examples[n] for n in batch]
        logits, at = (
            base.answer_logits(model, chosen),
            last_positions([len(e.inputs) for e in chosen], [len(e.targets) for e in chosen]),
        )
        targets = torch.tensor([token for example in chosen for token in example.targets])
        inputs = seen["inputs"].view(*seen["states"].shape[:2], -1)[at].cpu()
        parts.append(
            (inputs, seen["states"][at].float().cpu(), targets, torch.tensor(batch)[at[0]], *scores(logits, targets))
        )
    anchors = Anchors(*map(torch.cat, zip(*parts, strict=True)))
    return anchors.rows(anchors.owners.argsort(stable=True))


def anchor_bytes(anchors: Anchors, more: Mapping[str, torch.Tensor], labels: object) -> bytes:
    tensors = {name: tensor.contiguous() for name, tensor in {**anchors.tensors(), **more}.items()}
    return save(tensors, {"labels": json.dumps(labels)})


def load_anchors(file: Path) -> tuple[Anchors, dict[str, torch.Tensor], Any]:
    tensors = load_file(file)
    with safe_open(file, "pt") as saved:
        labels = json.loads(saved.metadata()["labels"])
    return Anchors(**{field.name: tensors.pop(field.name) for field in fields(Anchors)}), tensors, labels
