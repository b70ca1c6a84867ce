"""Looking inside the skeleton as it begins to answer."""

import copy
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import torch

from memroute.errors import ModelError
from memroute.models.base import last_positions
from memroute.models.skeleton import Skeleton
from memroute.models.surgery import rerouted, swapped
from memroute.records import Insight


def insights(skeleton: Skeleton, questions: Sequence[str], wordings: Sequence[str]) -> list[Insight]:
    """Compare each question with the wording of its nearest fact."""
    texts = list({*questions, *wordings})
    seen = dict(zip(texts, _look(skeleton, texts), strict=True))
    return [
        Insight(float(torch.cosine_similarity(seen[question][0], seen[wording][0], dim=0)), seen[question][1])
        for question, wording in zip(questions, wordings, strict=True)
    ]


@torch.inference_mode()
def _look(skeleton: Skeleton, texts: Sequence[str]) -> list[tuple[torch.Tensor, float]]:
    """Each prompt's last hidden state, and the focus of the last layer's attention there."""
    base, caught = skeleton.base, []
    modules = skeleton.model.get_submodule(base.layers[-1]).named_modules()
    path, attention = next(((p, m) for p, m in modules if "Attention" in type(m).__name__), (None, None))
    if attention is None or not hasattr(attention, "config"):
        raise ModelError(
            f"{base.files.name} does not show its attention. Take hidden and attention out of gate.signals."
        )
    eager = copy.copy(attention)  # only the plain implementation returns its weights
    eager.config = copy.deepcopy(attention.config)
    eager.config._attn_implementation = "eager"

    def keep(*arguments: Any, **options: Any) -> Any:
        caught.append(eager(*arguments, **options))
        return caught[-1]

    model = swapped(skeleton.model, {f"{base.layers[-1]}.{path}": rerouted(attention, keep)})
    prompts, by_length = base.prompt_tokens(texts), defaultdict(list)
    found: dict[int, tuple[torch.Tensor, float]] = {}
    for n, tokens in enumerate(prompts):
        by_length[len(tokens)].append(n)
    for length, batch in by_length.items():  # with no padding, the last position needs no mask
        at = last_positions([length] * len(batch), [1] * len(batch))
        _, states = base.logits(model, torch.tensor([prompts[n] for n in batch], device=base.model.device), at)
        entropies = torch.special.entr(caught.pop()[1][:, :, -1].float()).sum(-1).mean(-1) / math.log(length)
        found |= {n: (state.float(), 1 - float(e)) for n, state, e in zip(batch, states, entropies, strict=True)}
    return [found[n] for n in range(len(texts))]
