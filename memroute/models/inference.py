"""A small natural-language-inference model, for conflicts between memories."""

import torch
from transformers import AutoModelForSequenceClassification

from memroute.errors import ModelError
from memroute.models.hub import ModelFiles
from memroute.models.runtime import load_pretrained


class Inference:
    def __init__(self, files: ModelFiles, device: str, _dtype: str) -> None:
        self._model, self._tokenizer = load_pretrained(AutoModelForSequenceClassification, files, device, "float32")
        labels = {name.lower(): int(n) for n, name in self._model.config.id2label.items()}
        if "contradiction" not in labels:
            raise ModelError(f"{files.name} has no label for contradiction. Name an NLI model in models.inference.")
        self._contradiction = labels["contradiction"]

    @torch.inference_mode()
    def contradiction(self, earlier: str, later: str) -> float:
        inputs = self._tokenizer(earlier, later, truncation=True, max_length=256, return_tensors="pt")
        return float(self._model(**inputs.to(self._model.device)).logits.softmax(-1)[0, self._contradiction])
