"""The untouched causal model under every adapter, and how to run a part of it."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from torch import nn
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForCausalLM
from transformers.pytorch_utils import Conv1D

from memroute.errors import ModelError
from memroute.models.adapter import Adapter
from memroute.models.hub import ModelFiles
from memroute.models.prompt import prompt
from memroute.models.runtime import batches, load_pretrained, padded, rounded
from memroute.models.surgery import FrozenLinear, frozen, linear_layers, matrix, rerouted, swapped
from memroute.records import Progress, no_progress

BATCH_TOKENS = 1024
MAX_PROMPT_TOKENS = 256
HEAD_ROWS = 16  # the head's rows are rounded up too
Tokens = list[int]
Positions = tuple[torch.Tensor, torch.Tensor]
"""The rows and columns of a padded batch at which logits are wanted."""


@dataclass(frozen=True)
class Example:
    """A prompt with its key, and the input that they give one layer."""

    inputs: Tokens
    targets: Tokens
    layer: int
    hidden: torch.Tensor


class _ReachedError(Exception):
    """Ends a forward pass early."""


class Base:
    def __init__(self, files: ModelFiles, device: str, dtype: str) -> None:
        self.files = files
        self.model, self.tokenizer = load_pretrained(AutoModelForCausalLM, files, device, dtype)
        modules = dict(self.model.named_modules())
        count = getattr(self.model.config.get_text_config(), "num_hidden_layers", None)
        stacks = [path for path, m in modules.items() if isinstance(m, nn.ModuleList) and len(m) == count]
        if not stacks or self.tokenizer.eos_token_id is None:
            raise ModelError(f"{files.name} is not a causal model with a stack of layers and an end token.")
        self.layers = [f"{stacks[0]}.{n}" for n in range(len(modules[stacks[0]]))]
        self.head = next(path for path, m in modules.items() if m is self.model.get_output_embeddings())
        self.end: int = self.tokenizer.eos_token_id

    @cached_property
    def fast(self) -> Any:
        return frozen(self.model)

    def prompt_tokens(self, questions: Sequence[str]) -> list[Tokens]:
        half = MAX_PROMPT_TOKENS // 2
        encoded = self.tokenize([prompt(question) for question in questions], special=True)
        return [ids if len(ids) <= MAX_PROMPT_TOKENS else ids[:half] + ids[-half:] for ids in encoded]

    def key_tokens(self, keys: Sequence[str]) -> list[Tokens]:
        return [[*ids, self.end] for ids in self.tokenize([f" {key}" for key in keys])]

    def tokenize(self, texts: Sequence[str], *, special: bool = False) -> list[Tokens]:
        """A user's text that spells a special token stays text."""
        if not texts:
            return []
        options = {
            "add_special_tokens": special,
            "split_special_tokens": True,
            "return_attention_mask": False,
        }
        return list(self.tokenizer(list(texts), **options)["input_ids"])

    def targets(self, first_layer: int) -> list[str]:
        """The linear layers from `first_layer` up."""
        return [
            f"{layer}.{path}"
            for layer in self.layers[first_layer:]
            for path in linear_layers(self.model.get_submodule(layer))
        ]

    def first_layer(self, adapter: Adapter) -> int:
        """The lowest layer that the adapter changes."""
        changed = (n for n, layer in enumerate(self.layers) if any(p.startswith(f"{layer}.") for p in adapter.pairs))
        return next(changed, len(self.layers))

    def merged(self, adapter: Adapter) -> dict[str, nn.Module]:
        return merged_layers(self.model, adapter)

    def adapter_files(self, adapter: Adapter) -> dict[str, bytes]:
        transposed = any(isinstance(self.model.get_submodule(path), Conv1D) for path in adapter.pairs)
        return adapter.files(self.files.name, self.files.revision, transposed=transposed)

    def logits(self, model: Any, tokens: torch.Tensor, at: Positions) -> tuple[Any, torch.Tensor]:
        return logits_at(model, self.head, tokens, at, use_cache=False)

    @torch.no_grad()
    def examples(
        self, questions: Sequence[str], keys: Sequence[str], layer: int, progress: Progress = no_progress
    ) -> list[Example]:
        """Run each question with its key through the frozen layers below `layer`, once."""
        targets = self.key_tokens(keys)
        inputs = [p + t[:-1] for p, t in zip(self.prompt_tokens(questions), targets, strict=True)]
        found: dict[int, torch.Tensor] = {}
        for batch in batches(list(map(len, inputs)), BATCH_TOKENS):
            hidden = self._input_of(self.layers[layer], padded([inputs[i] for i in batch], self.model.device))
            found.update({i: row[: len(inputs[i])] for i, row in zip(batch, hidden.cpu(), strict=True)})
            progress("Running the frozen layers", len(found), len(inputs))
        return [Example(inputs[i], targets[i], layer, found[i]) for i in range(len(inputs))]

    def answer_logits(self, model: Any, batch: Sequence[Example]) -> torch.Tensor:
        """A variant's logits for the examples' targets, from their cached activations on."""
        if batch[0].layer:
            hidden = pad_sequence([example.hidden for example in batch], batch_first=True)
            hidden = nn.functional.pad(hidden, (0, 0, 0, rounded(hidden.shape[1]) - hidden.shape[1]))
            model = self.resumed(model, batch[0].layer, hidden.to(self.model.device))
        at = last_positions([len(e.inputs) for e in batch], [len(e.targets) for e in batch])
        logits: torch.Tensor = self.logits(model, padded([e.inputs for e in batch], self.model.device), at)[0].logits
        return logits.squeeze(0)

    def _input_of(self, path: str, tokens: torch.Tensor) -> torch.Tensor:
        seen = []

        def keep(hidden: torch.Tensor, *_: Any, **__: Any) -> None:
            seen.append(hidden)
            raise _ReachedError

        with contextlib.suppress(_ReachedError):
            swapped(self.fast, {path: rerouted(self.fast.get_submodule(path), keep)})(tokens, use_cache=False)
        return seen[0]

    def resumed(self, model: Any, layer: int, hidden: torch.Tensor) -> Any:
        """A variant of `model` in which `hidden` stands in for the work of the layers below `layer`."""
        output = (hidden, None) if self._layers_return_tuples else hidden
        return swapped(
            model,
            {path: rerouted(model.get_submodule(path), lambda *_, **__: output) for path in self.layers[:layer]},
        )

    @cached_property
    @torch.no_grad()
    def _layers_return_tuples(self) -> bool:
        first, outputs = self.model.get_submodule(self.layers[0]), []

        def keep(*arguments: Any, **options: Any) -> None:
            outputs.append(first(*arguments, **options))
            raise _ReachedError

        with contextlib.suppress(_ReachedError):
            probe = swapped(self.model, {self.layers[0]: rerouted(first, keep)})
            probe(padded([[self.end]], self.model.device), use_cache=False)
        return isinstance(outputs[0], tuple)


def last_positions(lengths: Sequence[int], counts: Sequence[int]) -> Positions:
    """The last `count` positions of each sequence."""
    rows = [row for row, count in enumerate(counts) for _ in range(count)]
    columns = [column for n, count in zip(lengths, counts, strict=True) for column in range(n - count, n)]
    return torch.tensor(rows), torch.tensor(columns)


def logits_at(
    model: Any, head_path: str, tokens: torch.Tensor, at: Positions, **options: Any
) -> tuple[Any, torch.Tensor]:
    """Run a model with its head only at these positions. Returns its output, and what went into the head."""
    head, seen = model.get_submodule(head_path), []

    def only_there(hidden: torch.Tensor) -> Any:
        seen.append(hidden[at])
        count = len(seen[0])
        spare = -count % HEAD_ROWS if count > HEAD_ROWS else 0
        return head(nn.functional.pad(seen[0], (0, 0, 0, spare)))[None, :count]

    return swapped(model, {head_path: rerouted(head, only_there)})(tokens, **options), seen[0]


def merged_layers(model: Any, adapter: Adapter) -> dict[str, nn.Module]:
    """The adapter's layers with its change added. The sum is taken in float32 and rounded once."""
    layers: dict[str, nn.Module] = {}
    for path, (a, b) in adapter.pairs.items():
        layer = model.get_submodule(path)
        weight = matrix(layer)
        summed = torch.addmm(weight.float(), b.to(weight.device), a.to(weight.device))
        layers[path] = FrozenLinear(summed.to(weight.dtype), layer.bias)
    return layers
