"""The PDTB's connectives, the text with one in the gap, and how a transformer reads it quickly."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch.nn import functional
from transformers.activations import NewGELUActivation
from transformers.pytorch_utils import Conv1D

from explicitate.core.relations import Pair
from explicitate.encoders.pair_encoder import CHARACTERS_PER_TOKEN, cut_pair

_BATCH_TOKENS = 768
# More padding than this share of a full batch costs more than another pass does.
_PADDING = 0.08

#: For each connective, a count of each of its senses.
Connectives = Mapping[str, Mapping[str, float]]


def pdtb_connectives() -> Connectives:
    return json.loads(Path(__file__).with_name("pdtb_counts.json").read_bytes())


def paper_connectives() -> Connectives:
    """The 65 one-word connectives.

    PDTB has 66, and the paper does not say which it omits. It asks for single tokens, and "lest"
    is the only one that is not a single token of cased BERT in any spelling.
    """
    return {
        connective: senses
        for connective, senses in pdtb_connectives().items()
        if " " not in connective and connective != "lest"
    }


def with_purpose() -> Connectives:
    """The paper's, and PDTB 3's "in order": no single word fits a gap before an infinitive."""
    return {**paper_connectives(), "in order": {"Contingency.Purpose.Arg2-as-goal": 1}}


def open_gap(pair: Pair, tokenizer: Any, max_tokens: int) -> tuple[Pair, bool]:
    """The text on each side of the place for a connective, and whether it was cut to fit."""
    reach = max_tokens * CHARACTERS_PER_TOKEN
    near = as_text(pair[0][-reach:], tokenizer), as_text(_continuing(pair[1][:reach]), tokenizer)
    texts, cut = cut_pair(near, tokenizer, max_tokens)
    return texts, cut or max(map(len, pair)) > reach


def as_text(text: str, tokenizer: Any) -> str:
    """Break up any literal special token, such as `[MASK]`, so that it is read as text."""
    for token in tokenizer.all_special_tokens:
        text = text.replace(token, f"{token[0]} {token[1:]}")
    return text


def spelled_after(before: str, connective: str) -> str:
    """The connective as running text has it: with a capital after the end of a sentence."""
    return capitalised(connective) if re.search(r"[.!?…]\W*$", before[-8:]) else connective


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def _continuing(text: str) -> str:
    """Lower the first letter, as in mid-sentence; "I" and acronyms keep theirs."""
    if re.match(r"I\b", text) or text[1:2].isupper():
        return text
    return text[:1].lower()[:1] + text[1:]


def like_lengths(lengths: Sequence[int], tokens: int = _BATCH_TOKENS) -> Iterator[list[int]]:
    """Batches of indices, each of at most so many `tokens` with its padding, and little of that."""
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        padding = sum(lengths[index] - lengths[row] for row in batch)
        if batch and ((len(batch) + 1) * lengths[index] > tokens or padding > tokens * _PADDING):
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def padded_batches(
    tokenizer: Any, texts: Sequence[str] | Sequence[Pair], tokens: int = _BATCH_TOKENS
) -> Iterator[tuple[list[int], Any]]:
    """Texts, or pairs of segments, as padded tensors, each batch with the indices of its rows."""
    lengths = [len(ids) for ids in tokenizer(list(texts))["input_ids"]]
    for rows in like_lengths(lengths, tokens):
        yield rows, tokenizer([texts[row] for row in rows], padding=True, return_tensors="pt")


def with_fast_kernels(network: Any) -> Any:
    """The same arithmetic in single precision, for a network that no longer learns.

    PyTorch multiplies with MKL, which on AMD's processors has under half the speed of oneDNN.
    """
    has_avx = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    if not (next(network.parameters()).is_cpu and has_avx and torch.backends.mkldnn.is_available()):
        return network
    for module in network.modules():
        if type(module) is torch.nn.Linear:
            module.forward = partial(_by_onednn, module.weight, module.bias)
        elif type(module) is Conv1D:  # GPT-2's linear layer, which holds its weights transposed.
            module.weight.data = module.weight.data.T.contiguous().T
            module.forward = partial(_by_onednn, module.weight.data.T, module.bias)
        elif type(module) is NewGELUActivation:
            module.forward = partial(functional.gelu, approximate="tanh")
    return network


def _by_onednn(weight: torch.Tensor, bias: torch.Tensor | None, rows: torch.Tensor) -> torch.Tensor:
    # What torch.compile calls. The public way, through `to_mkldnn`, copies input and output.
    return torch.ops.mkldnn._linear_pointwise(rows, weight, bias, "none", [], "")
