"""An encoder's weights: as they are published, and with the changes that an adapter holds."""

import base64
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file, save

from explicitate.core.errors import ModelError
from explicitate.encoders.hub import Snapshot
from explicitate.encoders.spec import DEBERTA_PIECES, TOKENIZER

_FILES = ("config.json", "model.safetensors")
_ARCHITECTURES = ("xlm-roberta", "roberta", "camembert", "bert", "deberta-v2")

LONGEST_ROW = 512
READOUT, INPUTS = "readout", "inputs"

Array = NDArray[Any]


@dataclass(frozen=True)
class Linear:
    weight: Array  # inputs by outputs
    bias: Array


def softmax(logits: Array) -> Array:
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


class Checkpoint:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        missing = [name for name in _FILES if not (folder / name).is_file()]
        if missing:
            raise ModelError(f"The encoder in {folder} lacks {', '.join(missing)}.")
        self.config: dict[str, Any] = json.loads((folder / "config.json").read_bytes())
        if self.config.get("model_type") not in _ARCHITECTURES:
            raise ModelError(
                f"The encoder in {folder} is of type '{self.config.get('model_type')}'. "
                f"The gap method takes a masked LM of type {', '.join(_ARCHITECTURES)}."
            )

    @property
    def relative(self) -> bool:
        """Whether attention weighs the distance between two tokens, as DeBERTa's does."""
        return bool(self.config["model_type"] == "deberta-v2")

    def tensor(self, name: str, rows: slice | None = None) -> Array:
        # Opened anew each time, so that the mapped file never stays in memory whole.
        path = self.folder / "model.safetensors"
        if self.relative:
            name = re.sub(r"(?<=self\.)(query|key|value)", r"\1_proj", name)
        try:
            with safe_open(path, framework="numpy") as file:
                stored = next((key for key in file.keys() if key.endswith(name)), name)  # noqa: SIM118
                part = file.get_slice(stored)[rows] if rows else file.get_tensor(stored)
        except SafetensorError as error:
            raise ModelError(
                f"{path.resolve()} is damaged ({error}). Delete it, so that it is fetched again."
            ) from error
        return np.asarray(part, dtype=np.float32)

    def vocabulary(self, name: str) -> bytes:
        """DeBERTa's pieces come from its tokenizer.json, which takes far more memory."""
        if name != DEBERTA_PIECES:
            return (self.folder / name).read_bytes()
        from sentencepiece.sentencepiece_model_pb2 import ModelProto  # type: ignore[attr-defined]

        stored, model = json.loads((self.folder / TOKENIZER).read_bytes()), ModelProto()
        kinds = ModelProto.SentencePiece
        for piece, score in stored["model"]["vocab"]:
            model.pieces.add(
                piece=piece, score=score, type=kinds.NORMAL if score else kinds.CONTROL
            )
        model.pieces[stored["model"]["unk_id"]].type = kinds.UNKNOWN
        for step in stored["normalizer"]["normalizers"]:
            if table := step.get("precompiled_charsmap"):
                model.normalizer_spec.precompiled_charsmap = base64.b64decode(table)
        return bytes(model.SerializeToString())

    def positions(self) -> Array:
        """What is added to a word's embedding at each place of a row."""
        if self.relative:
            return np.zeros((LONGEST_ROW, self.config["hidden_size"]), np.float32)
        # RoBERTa counts positions from the one after its padding index.
        first = 0 if self.config["model_type"] == "bert" else self.config["pad_token_id"] + 1
        positions = self.tensor("embeddings.position_embeddings.weight")[first:]
        return np.asarray(positions + self.tensor("embeddings.token_type_embeddings.weight")[0])

    def distances(self, layer: int) -> tuple[Array, Array]:
        """The keys and the queries of a layer for the distances from -LONGEST_ROW to LONGEST_ROW.

        A distance is the place of the token attended to, less that of the one which attends.
        An adapter leaves these as they are, so that training need not compute them anew.
        """
        plain = Checkpoint(self.folder)
        table = plain.tensor("encoder.rel_embeddings.weight").astype("f8")
        table -= table.mean(axis=1, keepdims=True)
        table /= np.sqrt(table.var(axis=1, keepdims=True) + self.config["layer_norm_eps"])
        gain, shift = plain.norm("encoder")
        # Near distances have a row each, and far ones share rows on a logarithmic scale.
        near, steps = len(table) // 4, np.arange(-LONGEST_ROW, LONGEST_ROW + 1)
        reach = np.log((self.config["max_position_embeddings"] - 1) / near)
        far = near + np.ceil(np.log(np.maximum(abs(steps), near) / near) / reach * (near - 1))
        buckets = np.where(abs(steps) <= near, steps, np.sign(steps) * far).astype(int)
        rows = (2 * near - buckets).clip(0, len(table) - 1)
        name = f"encoder.layer.{layer}.attention.self"
        keys, queries = (
            ((table * gain + shift) @ linear.weight + linear.bias)[rows].astype("f4")
            for linear in (plain.linear(f"{name}.key"), plain.linear(f"{name}.query"))
        )
        return keys, queries

    def linear(self, name: str) -> Linear:
        return Linear(self.tensor(f"{name}.weight").T, self.tensor(f"{name}.bias"))

    def input_sizes(self, name: str) -> Array | None:
        """The root mean square of each input to a linear layer, if it was measured."""
        return None

    def norm(self, name: str) -> tuple[Array, Array]:
        return self.tensor(f"{name}.LayerNorm.weight"), self.tensor(f"{name}.LayerNorm.bias")


def fetch(source: str, revision: str | None, vocabulary: str = TOKENIZER) -> Checkpoint:
    """`source` is a hub id with a revision, or a folder without one."""
    vocabulary = TOKENIZER if vocabulary == DEBERTA_PIECES else vocabulary
    if revision is None:
        if not (Path(source) / vocabulary).is_file():
            raise ModelError(f"The encoder in {source} lacks {vocabulary}.")
        return Checkpoint(Path(source))
    return Checkpoint(Snapshot(source, revision, only=(vocabulary, *_FILES)).with_weights())


class Adapted(Checkpoint):
    """A checkpoint with an adapter merged into it, which then costs no time."""

    def __init__(self, checkpoint: Checkpoint, adapter: Path) -> None:
        super().__init__(checkpoint.folder)
        self._changes = load_file(adapter)

    def tensor(self, name: str, rows: slice | None = None) -> Array:
        tensor = super().tensor(name, rows)
        if f"{name}.up" in self._changes:
            # Whole numbers multiply exactly, so every machine merges to the same weights.
            up, down = (self._changes[f"{name}.{part}"].astype("f8") for part in ("up", "down"))
            scales = self._changes[f"{name}.up.scale"], self._changes[f"{name}.down.scale"]
            return np.asarray(tensor + (up @ down) * scales[0] * scales[1], dtype="f4")
        return np.asarray(tensor + self._changes.get(name, 0), dtype="f4")

    def input_sizes(self, name: str) -> Array | None:
        sizes = self._changes.get(f"{name}.{INPUTS}")
        return None if sizes is None else sizes.astype("f8")

    def readout(self) -> Linear | None:
        """The layer that a parser applies to every token."""
        if f"{READOUT}.weight" not in self._changes:
            return None
        return Linear(*(self._changes[f"{READOUT}.{p}"].astype("f4") for p in ("weight", "bias")))


def write_adapter(changes: Mapping[str, Array], path: Path) -> None:
    """`NAME.up` times `NAME.down` is added to a matrix, and any other tensor to its namesake."""
    stored = {}
    for name, change in changes.items():
        if name.endswith((".up", ".down")):
            largest = np.abs(change).max(axis=int(name.endswith(".up")), keepdims=True)
            stored[f"{name}.scale"] = scale = (largest / 127 + 1e-12).astype("f4")
            stored[name] = np.rint(change / scale).astype(np.int8)
        else:
            stored[name] = change.astype(np.float16)
    path.write_bytes(save({name: np.ascontiguousarray(array) for name, array in stored.items()}))


def read_changes(path: Path) -> dict[str, Array]:
    """What `write_adapter` was given, for training to go on from."""
    stored = load_file(path)
    return {
        name: array.astype("f4") * stored.get(f"{name}.scale", np.float32(1))
        for name, array in stored.items()
        if not name.endswith(".scale")
    }
