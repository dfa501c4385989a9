"""The small networks on top of the encoder: for the sense, the connective and the type."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from explicitate.encoders.checkpoint import Array, Linear, softmax

PART = "heads.safetensors"
#: The head whose outputs are factors for the senses' odds. Only an adapted model has it.
CORRECTION = "correction"


@dataclass(frozen=True)
class Head:
    labels: tuple[str, ...]
    output: Linear

    def logits(self, features: Array) -> Array:
        return _apply(self.output, features)

    def probabilities(self, features: Array) -> Array:
        return softmax(self.logits(features).astype(np.float64))


@dataclass(frozen=True)
class Heads:
    """Every head reads the standardised vector and a shared layer of rectified units."""

    mean: Array
    scale: Array
    hidden: Linear
    by_task: Mapping[str, Head]

    def features(self, vectors: Array) -> Array:
        standard = (vectors - self.mean) / self.scale
        return np.hstack([standard, np.maximum(_apply(self.hidden, standard), 0)])

    @property
    def senses(self) -> tuple[str, ...]:
        return self.by_task.get(CORRECTION, self.by_task["sense"]).labels

    def distributions(self, task: str, features: Array) -> list[dict[str, float]]:
        """They are empty if there is no such head."""
        if not (head := self.by_task.get(task)):
            return [{} for _ in features]
        return [dict(zip(head.labels, row)) for row in head.probabilities(features).tolist()]

    def save(self, folder: Path) -> None:
        layers = {"hidden": self.hidden} | {task: h.output for task, h in self.by_task.items()}
        tensors = {"mean": self.mean.astype(np.float32), "scale": self.scale.astype(np.float32)}
        for name, layer in layers.items():
            tensors[f"{name}.weight"] = np.ascontiguousarray(layer.weight, dtype=np.float16)
            tensors[f"{name}.bias"] = layer.bias.astype(np.float32)
        save_file(tensors, folder / PART)

    @classmethod
    def load(cls, folder: Path, labels: Mapping[str, Sequence[str]]) -> "Heads":
        tensors = {name: t.astype(np.float32) for name, t in load_file(folder / PART).items()}

        def layer(name: str) -> Linear:
            return Linear(tensors[f"{name}.weight"], tensors[f"{name}.bias"])

        by_task = {task: Head(tuple(names), layer(task)) for task, names in labels.items()}
        for task, head in by_task.items():
            if len(head.labels) != len(head.output.bias):
                raise ValueError(f"the {task} labels do not match the weights")
        return cls(tensors["mean"], tensors["scale"], layer("hidden"), by_task)


def _apply(layer: Linear, inputs: Array) -> Array:
    # Unlike BLAS, einsum adds in one order whatever the number of rows and threads.
    return np.einsum("ni,io->no", inputs, layer.weight) + layer.bias
