"""Which encoder a model reads with."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

TOKENIZER, SENTENCEPIECE, DEBERTA_PIECES = "tokenizer.json", "sentencepiece.bpe.model", "spm.model"

# Raised when the words' files change, or the graph or a template, so that no stale cache is read.
_WORDS, _GRAPH = 2, 3


@dataclass(frozen=True)
class EncoderSpec:
    """`source` is a hub id with a `revision`, or a folder without one. Layers count from 1.

    `adapter` is the path of trained changes to its weights. The `engine` is `torch` for an
    architecture that our ONNX graph does not cover. A pair is read with a mask in its gap, or else
    `as_text`, by the readout of a parser.
    """

    source: str
    revision: str | None
    layers: tuple[int, ...]
    max_tokens: int = 192
    vocabulary: str = TOKENIZER
    adapter: str | None = None
    engine: str = "onnx"
    as_text: bool = False

    @classmethod
    def from_json(cls, stored: Mapping[str, Any], folder: Path) -> "EncoderSpec":
        """Paths count from the model's `folder`."""
        known = {name: stored[name] for name in stored if name != "context"}  # Format 2 has it.
        spec = cls(**{**known, "layers": tuple(stored["layers"])})
        if spec.vocabulary not in (TOKENIZER, SENTENCEPIECE, DEBERTA_PIECES):
            raise ValueError(f"the vocabulary '{spec.vocabulary}' is unknown")
        if spec.engine not in ("onnx", "torch"):
            raise ValueError(f"the engine '{spec.engine}' is unknown")
        return replace(
            spec,
            source=spec.source if spec.revision else str((folder / spec.source).resolve()),
            adapter=spec.adapter and str(folder / spec.adapter),
        )

    def words_key(self) -> str:
        """Names everything that decides the tokens and their embeddings."""
        local = Path(self.source).glob("*.safetensors") if self.revision is None else ()
        changed = [file.stat().st_mtime_ns for file in local]
        return _digest([_WORDS, self.source, self.revision, self.vocabulary, changed])

    def key(self, precision: str) -> str:
        """Names everything that decides a vector."""
        adapter = self.adapter and hashlib.sha256(Path(self.adapter).read_bytes()).hexdigest()
        return _digest([_GRAPH, self.words_key(), self.layers, self.max_tokens, adapter, precision])


def _digest(decisive: object) -> str:
    return hashlib.sha256(json.dumps(decisive).encode()).hexdigest()[:16]
