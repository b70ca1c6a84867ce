"""Answers questions from a LoRA-tuned model or from retrieval, and decides which to trust."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from memroute.errors import InputError, MemrouteError, ModelError, StoreError

if TYPE_CHECKING:
    from memroute.inputs import TableOptions
    from memroute.records import Answer, Fact, Memory, Source, Update
    from memroute.workspace import Workspace

__all__ = [
    "Answer",
    "Fact",
    "InputError",
    "Memory",
    "MemrouteError",
    "ModelError",
    "Source",
    "StoreError",
    "TableOptions",
    "Update",
    "Workspace",
]

# Nothing phones home. Libraries read these when they are imported, and child processes inherit them.
for _name, _value in {
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "DISABLE_SAFETENSORS_CONVERSION": "1",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    # oneDNN keeps a compiled kernel for each matrix shape that it meets: a gigabyte, over a training job.
    "LRU_CACHE_CAPACITY": "128",
    "ONEDNN_PRIMITIVE_CACHE_CAPACITY": "512",
}.items():
    os.environ.setdefault(_name, _value)


def __getattr__(name: str) -> Any:
    """Import on first use, so that `memroute --help` starts at once."""
    if name not in __all__:
        raise AttributeError(f"module 'memroute' has no attribute {name!r}")
    home = {"Workspace": "workspace", "TableOptions": "inputs"}.get(name, "records")
    return getattr(import_module(f"memroute.{home}"), name)
