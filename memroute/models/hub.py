"""Finding a model's files, by hub name or folder."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from memroute.errors import ModelError

# Safetensors only: other weight formats are pickles. Files in subfolders configure embedders.
_WANTED = ["*.json", "*.safetensors", "*.txt", "*.model", "*.jinja"]
_UNWANTED = ["onnx/*", "openvino/*", "runs/*", "coreml/*"]
_SAMPLE_BYTES = 1 << 20


@dataclass(frozen=True)
class ModelFiles:
    name: str
    folder: Path
    revision: str

    @property
    def fingerprint(self) -> str:
        return f"{self.name}@{self.revision}"


def locate(name: str, *, download: bool = True) -> ModelFiles:
    """The model's files. The network is used only when they are not on this machine yet."""
    if Path(name).is_dir():
        return ModelFiles(name, Path(name), _folder_revision(Path(name)))
    from huggingface_hub import snapshot_download

    cause = "it has no safetensors weights"
    for offline in (True, False) if download else (True,):
        try:
            found = snapshot_download(name, allow_patterns=_WANTED, ignore_patterns=_UNWANTED, local_files_only=offline)
        except Exception as error:  # the hub's HTTP client has no common base with its own errors
            cause = first_line(error)
            continue
        if any(Path(found).glob("*.safetensors")):
            return ModelFiles(name, Path(found), Path(found).name)
    raise ModelError(
        f"Cannot download the model {name} ({cause}). "
        "Check the name and the network, or name a local folder in memroute.toml."
    )


def first_line(error: Exception) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[0][:200]


def _folder_revision(folder: Path) -> str:
    """A hash of the configuration and of samples from all through the weights."""
    digest = hashlib.sha256()
    for file in sorted([*folder.glob("*.safetensors"), *folder.glob("config.json")]):
        size = file.stat().st_size
        with file.open("rb") as stream:
            for offset in range(0, size, max(size // 16, _SAMPLE_BYTES)):
                stream.seek(offset)
                digest.update(stream.read(_SAMPLE_BYTES))
    return digest.hexdigest()[:40]
