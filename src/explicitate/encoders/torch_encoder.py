"""Any masked LM that transformers loads, where our ONNX graph does not apply."""

import threading
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np

from explicitate.core.errors import ModelError, require_extra
from explicitate.core.runtime import Runtime
from explicitate.core.text import Span
from explicitate.encoders.checkpoint import Array
from explicitate.encoders.pretrained import Pretrained
from explicitate.encoders.spec import EncoderSpec

_CPU_BATCH_TOKENS, _GPU_BATCH_TOKENS = 768, 16_384


class TorchVocabulary:
    def __init__(self, model: Pretrained) -> None:
        require_extra("torch", "torch", "transformers", purpose=f"The encoder {model.name}")
        self._tokenizer = tokenizer = model.tokenizer()
        # A tokenizer cannot serve two threads at once.
        self._lock = threading.Lock()
        ends = tokenizer.cls_token_id, tokenizer.sep_token_id, tokenizer.mask_token_id
        comma = self.ids("a,")[-1:]
        if None in ends or not comma:
            raise ModelError(
                f"The tokenizer of {model.name} lacks a mask, a first or a last token, or a comma. "
                "Choose a masked language model that was saved with its tokenizer."
            )
        self.start, self.end, self.mask, self.comma = (*ends, *comma)
        self.space: int | None = tokenizer.get_vocab().get("▁")

    def ids(self, text: str) -> list[int]:
        return self.placed(text)[0]

    def placed(self, text: str) -> tuple[list[int], Sequence[Span]]:
        options = {"split_special_tokens": True, "return_offsets_mapping": self._tokenizer.is_fast}
        with self._lock:
            found = self._tokenizer(text, add_special_tokens=False, verbose=False, **options)
        # Some vocabularies hold "<mask>" as a plain piece too, and a user's must not become one.
        special, unknown = self._tokenizer.all_special_ids, self._tokenizer.unk_token_id
        ids = [unknown if token in special else token for token in found["input_ids"]]
        return ids, found.get("offset_mapping", [])


class TorchEncoder:
    precision = "fp32"

    def __init__(self, spec: EncoderSpec, runtime: Runtime) -> None:
        model = Pretrained(spec.source, spec.revision)
        self.vocabulary, self._layers = TorchVocabulary(model), spec.layers
        self._network = model.network("MaskedLM", runtime, new_head=True).base_model
        self._batch_tokens = _CPU_BATCH_TOKENS if runtime.device == "cpu" else _GPU_BATCH_TOKENS
        self._size = len(spec.layers) * self._network.config.hidden_size

    def at_places(self, rows: Sequence[Sequence[int]], masks: Sequence[int]) -> Array:
        """For each row, the vectors of the token at its place in `masks`, layer after layer."""
        import torch

        vectors = np.empty((len(rows), self._size), dtype=np.float32)
        by_length = sorted(range(len(rows)), key=lambda row: len(rows[row]))
        # Only rows of one length share a batch, since not every architecture ignores padding.
        for length, group in groupby(by_length, lambda row: len(rows[row])):
            for batch in torch.tensor(list(group)).split(max(1, self._batch_tokens // length)):
                ids = torch.tensor([rows[row] for row in batch], device=self._network.device)
                with torch.inference_mode():
                    states: Any = self._network(ids, output_hidden_states=True).hidden_states
                at_mask = range(len(batch)), [masks[row] for row in batch]
                found = torch.hstack([states[layer][at_mask] for layer in self._layers])
                vectors[batch.numpy()] = found.cpu().numpy()
        return vectors
