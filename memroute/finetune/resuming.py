"""Saving a job's progress, so that the same job goes on where it was interrupted."""

import contextlib
import json
import time
from pathlib import Path

from safetensors import safe_open
from safetensors.torch import load_file, save

from memroute.finetune.loop import Loop, State
from memroute.models.adapter import Adapter
from memroute.store.checkpoints import write_durably

_ABANDONED_SECONDS = 7 * 24 * 3600


def save_progress(file: Path, loop: Loop, rehearsal: Adapter, state: State) -> None:
    tensors = {"rivals": loop.trainee.rivals} | rehearsal.tensors()
    for n, parameter in enumerate(loop.trainee.parameters):
        tensors[f"weight.{n}"] = parameter.detach()
        tensors[f"momentum.{n}"] = loop.optimizer.state[parameter]["momentum_buffer"]
    with contextlib.suppress(OSError):  # a full disk costs the ability to resume, not the job
        file.parent.mkdir(exist_ok=True)
        write_durably(file, save(tensors, {"state": json.dumps(vars(state))}))


def load_progress(file: Path, loop: Loop) -> tuple[State, Adapter] | None:
    try:
        tensors = load_file(file)
        with safe_open(file, "pt") as saved:
            state = State(**json.loads(saved.metadata()["state"]))
    except FileNotFoundError:
        return None
    loop.trainee.rivals.copy_(tensors["rivals"])
    for n, parameter in enumerate(loop.trainee.parameters):
        parameter.data.copy_(tensors[f"weight.{n}"])
        loop.optimizer.state[parameter]["momentum_buffer"] = tensors[f"momentum.{n}"].to(parameter.device, copy=True)
    return state, Adapter.from_peft(tensors)


def discard_progress(file: Path) -> None:
    """Remove this job's file, and those of jobs that were never taken up again."""
    file.unlink(missing_ok=True)
    for other in file.parent.glob("*"):
        with contextlib.suppress(OSError):
            if time.time() - other.stat().st_mtime > _ABANDONED_SECONDS:
                other.unlink()
