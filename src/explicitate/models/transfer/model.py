"""The paper's network, for any number of classes or runs at once, and a model made of them."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import torch
from safetensors.torch import load_file
from torch import Tensor

from explicitate.core.errors import ModelError
from explicitate.core.relations import Gap, Prediction, prediction_from
from explicitate.core.runtime import Runtime
from explicitate.encoders.cache import VectorCache
from explicitate.models.base import Model
from explicitate.models.folder import ModelFolder
from explicitate.models.languages import with_plainest_connective
from explicitate.models.transfer.encoders import Precomputed, open_encoder


def five_operations(vectors: Tensor) -> Tensor:
    """From two vectors end to end: both, their mean, difference and product."""
    first, second = vectors.chunk(2, 1)
    return torch.cat([first, second, (first + second) / 2, first - second, first * second], 1)


def three_operations(vectors: Tensor) -> Tensor:
    """What a trained network needs: see `fold`."""
    first, second = vectors.chunk(2, 1)
    return torch.cat([first, second, first * second], 1)


def fold(weights: Tensor) -> Tensor:
    """Weights for three operations that give what these give for five.

    The mean and the difference are linear in the two vectors, so they matter only to dropout and
    AdaGrad. Folding them in saves two fifths of a model's size and of its arithmetic.
    """
    first, second, mean, difference, product = weights.chunk(5, -1)
    return torch.cat([first + mean / 2 + difference, second + mean / 2 - difference, product], -1)


@dataclass(frozen=True)
class Networks:
    """Binary classifiers with one hidden layer. The first axis of every tensor counts them."""

    hidden: Tensor  # networks, units, inputs
    hidden_bias: Tensor  # networks, units
    output: Tensor  # networks, units
    output_bias: Tensor  # networks

    @property
    def tensors(self) -> dict[str, Tensor]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __getitem__(self, index: Tensor | slice) -> "Networks":
        return Networks(*(tensor[index] for tensor in self.tensors.values()))

    def logits(self, features: Tensor) -> Tensor:
        """Shape (networks, pairs). A network says yes where its logit is above 0."""
        units = (self.hidden @ features.T + self.hidden_bias[..., None]).relu_()
        return (self.output[:, None] @ units).squeeze(1) + self.output_bias[:, None]


def joined(parts: Sequence[Networks]) -> Networks:
    return Networks(*map(torch.cat, zip(*(part.tensors.values() for part in parts))))


@dataclass(frozen=True)
class Decision:
    """A softmax of each classifier's logit plus its class's offset, over a temperature."""

    offsets: list[float]
    temperature: float

    def probabilities(self, logits: Tensor) -> Tensor:
        """Shape (pairs, classes), from logits of shape (classes, pairs)."""
        return ((logits.T.double() + torch.tensor(self.offsets)) / self.temperature).softmax(1)


WEIGHTS = "networks.safetensors"


class TransferModel(Model):
    """A prediction's `details` has `one_against_rest`: each binary classifier's own score."""

    def __init__(self, folder: ModelFolder, runtime: Runtime) -> None:
        self.name, self.fingerprint, self.senses = folder.name, folder.fingerprint, folder.senses
        try:
            encoder, revision = folder.settings["encoder"], folder.settings["revision"]
            self._decision = Decision(**folder.settings["decision"])
            stored = load_file(folder.path / WEIGHTS)
            self._networks = Networks(**{name: tensor.float() for name, tensor in stored.items()})
        except (KeyError, TypeError, OSError) as error:
            raise ModelError(
                f"The model in {folder.path} is incomplete ({error}). Copy the whole folder again."
            ) from error
        self._encoder = open_encoder(encoder, runtime, revision)
        if self._encoder.revision != revision:
            # A file of vectors has to grow with every new text; an encoder must stay as it was.
            if not isinstance(self._encoder, Precomputed):
                raise ModelError(
                    f"The encoder {encoder} has changed since {self.name} was trained on it. "
                    "Restore it, or train the model again."
                )
            self.fingerprint += f"+{self._encoder.revision[:6]}"
        # A tokenizer cannot serve two threads at once.
        self._lock = threading.Lock()

    def _label(self, gaps: Sequence[Gap], cache: VectorCache | None) -> list[Prediction]:
        with self._lock:
            vectors, cut = self._encoder.encode_pairs(gaps, cache)
        if vectors.shape[1] // 2 != (width := self._networks.hidden.shape[2] // 3):
            raise ModelError(
                f"{self._encoder.name} gives vectors of {vectors.shape[1] // 2} numbers, and "
                f"{self.name} was trained on {width}. Use the same encoder, or train again."
            )
        logits = self._networks.logits(three_operations(torch.from_numpy(vectors)))
        rows = zip(self._decision.probabilities(logits).tolist(), logits.T.sigmoid().tolist())
        predictions = []
        for gap, truncated, (shares, scores) in zip(gaps, cut, rows):
            prediction = prediction_from(dict(zip(self.senses, shares)), truncated=truncated)
            details = {"one_against_rest": dict(zip(self.senses, scores))}
            predictions.append(with_plainest_connective(replace(prediction, details=details), gap))
        return predictions


open_model = TransferModel
