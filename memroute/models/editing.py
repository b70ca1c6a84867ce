"""The online update: a low-rank change of the last layer's output projection, in closed form.

A few gradient steps through the final norm and the head find the shift of the last state that gives
each new token. The change that makes those shifts is taken along C⁻¹k, where k is the layer's input
and C its second moment over known facts, so that it moves those facts least. Facts that it still
weakens are then repaired in the same way.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import torch

from memroute.models.adapter import Adapter
from memroute.models.anchors import Anchors, projection, scores
from memroute.models.base import Base, last_positions
from memroute.models.surgery import matrix

# Chosen on the mixed workload's dev half. Margins are log-odds.
NEW_MARGIN, WEAK_MARGIN, REPAIRED_MARGIN = 4.5, 0.75, 2.0
NEW_WEIGHT = 4  # in C: a taught fact has thinner margins than a trained one
RIDGE, SOLVE_RIDGE = 0.01, 0.01
ROUNDS, STEPS = 3, 12
RESCORED, MOST_REPAIRED = 192, 32  # tokens in each round
_ROWS_AT_ONCE = 256


@dataclass(frozen=True)
class Editor:
    """An anchor's state now is `states + inputs @ change.T`. `drift` is its squared shift since it was scored."""

    base: Base
    anchors: Anchors
    inverse: torch.Tensor
    change: torch.Tensor
    drift: torch.Tensor

    @classmethod
    def restored(cls, base: Base, anchors: Anchors, saved: Mapping[str, torch.Tensor], adapter: Adapter) -> "Editor":
        """The editor for an adapter that may have been edited since its anchors were taken."""
        change = _projection_change(base, adapter) - saved["change"]
        drift = (anchors.inputs @ change.T.to(anchors.inputs.dtype)).float().square().sum(1)
        editor = cls(base, anchors, saved["inverse"], change, drift)
        return editor._rescored(torch.empty(0, dtype=torch.long), 8 * RESCORED)

    def joined(self, new: Anchors, first_owner: int) -> "Editor":
        """With more anchors, traced under the current weights."""
        new = replace(new, states=new.states - new.inputs.float() @ self.change.T)
        return replace(
            self,
            anchors=self.anchors.followed_by(new, first_owner),
            drift=torch.cat([self.drift, torch.zeros(len(new))]),
        )

    def protecting(self, inputs: torch.Tensor) -> "Editor":
        """With these inputs counted in C, by Woodbury's identity."""
        along = self.inverse @ inputs.float().T
        inner = inputs.float() @ along + torch.eye(len(inputs)) / NEW_WEIGHT
        return replace(self, inverse=self.inverse - along @ torch.linalg.solve(inner, along.T))

    def edited(self, first_new: int, protected: torch.Tensor) -> tuple["Editor", Adapter]:
        """Make the anchors from row `first_new` on come true, and keep those of the `protected` examples true."""
        editor, adapter, before = self, Adapter(), self.anchors.margins
        new = torch.arange(first_new, len(self.anchors))
        kept = protected[self.anchors.owners] & self.anchors.right
        for _ in range(ROUNDS):
            margins = editor.anchors.margins
            weak = (kept & (margins < WEAK_MARGIN) & (margins < before - 0.1)).nonzero()[:, 0]
            weak = weak[margins[weak].argsort()[:MOST_REPAIRED]]
            if not len(weak) and bool((margins[new] > NEW_MARGIN / 2).all()):
                break
            rows = torch.cat([new, weak])
            goals = torch.cat([torch.full((len(new),), NEW_MARGIN), torch.full((len(weak),), REPAIRED_MARGIN)])
            editor, step = editor._shifted(rows, editor._shifts(rows, goals))
            editor, adapter = editor._rescored(rows, RESCORED), adapter + step
        return editor.protecting(self.anchors.inputs[new]), adapter

    def states(self, rows: torch.Tensor) -> torch.Tensor:
        return self.anchors.states[rows] + self.anchors.inputs[rows].float() @ self.change.T

    def _shifts(self, rows: torch.Tensor, goals: torch.Tensor) -> torch.Tensor:
        """For each row, a short shift that lifts its margin to the goal: each step solves the linearised problem."""
        states, targets = self.states(rows), self.anchors.targets[rows]
        shifts, short = torch.zeros_like(states), (self.anchors.margins[rows] < goals - 0.5).nonzero()[:, 0]
        for _ in range(STEPS):
            if not len(short):
                break
            trial = (states[short] + shifts[short]).requires_grad_()
            logits = self._logits(trial).float()
            wanted = targets[short, None].to(logits.device)
            margins = logits.gather(1, wanted)[:, 0] - logits.scatter(1, wanted, -torch.inf).logsumexp(1)
            (slopes,) = torch.autograd.grad(margins.sum(), trial)
            gaps = goals[short] - margins.detach().cpu()
            shifts[short] += gaps.clamp(min=0)[:, None] * slopes / slopes.square().sum(1, keepdim=True).clamp(min=1e-12)
            short = short[gaps > 0.5]
        return shifts

    def _shifted(self, rows: torch.Tensor, shifts: torch.Tensor) -> tuple["Editor", Adapter]:
        inputs, moved = self.anchors.inputs[rows].float(), shifts.any(1)
        along = inputs @ self.inverse
        gram = along @ inputs.T
        a, b = torch.linalg.solve(gram + SOLVE_RIDGE * gram.diagonal().diag(), along)[moved], shifts[moved].T
        shares = (self.anchors.inputs @ a.T.to(self.anchors.inputs.dtype)).float()
        drift = self.drift + (shares @ (b.T @ b) * shares).sum(1)
        return replace(self, change=self.change + b @ a, drift=drift), Adapter({projection(self.base): (a, b)})

    @torch.no_grad()
    def _rescored(self, surely: torch.Tensor, count: int) -> "Editor":
        """Score again these rows, and the `count` that have drifted furthest for their margins."""
        anchors = self.anchors
        risks = self.drift / (torch.linalg.vector_norm(anchors.states, dim=1) * (anchors.margins.abs() + 0.5)).square()
        chosen = risks.topk(min(count, int((self.drift > 1e-6).sum()))).indices
        rows = torch.cat([surely, chosen]).unique()
        margins, right, top, drift = (
            anchors.margins.clone(),
            anchors.right.clone(),
            anchors.top.clone(),
            self.drift.clone(),
        )
        for part in rows.split(_ROWS_AT_ONCE) if len(rows) else ():
            margins[part], right[part], top[part] = scores(self._logits(self.states(part)), anchors.targets[part])
        drift[rows] = 0
        return replace(self, anchors=replace(anchors, margins=margins, right=right, top=top), drift=drift)

    def _logits(self, states: torch.Tensor) -> torch.Tensor:
        base, ones = self.base, [1] * len(states)
        model = base.resumed(base.fast, len(base.layers), states.to(base.model.device, base.model.dtype)[:, None])
        tokens = torch.zeros(len(states), 1, dtype=torch.long, device=base.model.device)
        logits: torch.Tensor = base.logits(model, tokens, last_positions(ones, ones))[0].logits
        return logits.squeeze(0)


def editing_statistics(base: Base, adapter: Adapter, inputs: torch.Tensor) -> dict[str, torch.Tensor]:
    """What `Editor.restored` needs beside the anchors. `inputs` are those of the facts to protect."""
    moment = sum(
        (part.float().T @ part.float() for part in inputs.split(4096)), torch.zeros(inputs.shape[1], inputs.shape[1])
    )
    size = moment.diagonal().mean() / max(len(inputs), 1)
    ridge = (RIDGE * max(len(inputs), len(moment)) * size).clamp(min=1e-6) * torch.eye(len(moment))
    return {"inverse": torch.linalg.inv(moment + ridge), "change": _projection_change(base, adapter)}


def _projection_change(base: Base, adapter: Adapter) -> torch.Tensor:
    if pair := adapter.pairs.get(projection(base)):
        return pair[1] @ pair[0]
    return torch.zeros(matrix(base.model.get_submodule(projection(base))).shape)
