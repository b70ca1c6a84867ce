"""The centres of facts that have several wordings."""

from collections.abc import Mapping

import numpy as np

from memroute.records import Vectors

SHRINKAGE = 2  # chosen on the dev splits of BANKING77 and CLINC150


class Centres:
    """Measures nearness in a space that plays down the ways in which one fact's wordings differ."""

    def __init__(self, wordings: Mapping[str, Vectors]) -> None:
        means = {id: vectors.mean(0) for id, vectors in wordings.items()}
        spread = np.concatenate([vectors - means[id] for id, vectors in wordings.items()])
        sizes, axes = np.linalg.eigh(spread.T @ spread)
        # A few wordings say little about the space, so they change it little.
        trust = min(1.0, len(spread) / (2 * len(sizes))) ** 2
        self._whitening = axes / np.sqrt(trust * sizes.clip(0) / (sizes.mean() or 1) + SHRINKAGE)
        self._centres = {id: self._whitened(mean) for id, mean in means.items()}

    def cosine(self, vector: Vectors, id: str) -> float:
        return max(float(self._whitened(vector) @ self._centres[id]), 0.0)

    def _whitened(self, vector: Vectors) -> Vectors:
        moved: Vectors = vector @ self._whitening
        return moved / np.linalg.norm(moved)
