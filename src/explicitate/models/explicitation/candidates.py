"""The PDTB's connectives, and the text that a transformer reads with one in the gap."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from explicitate.core.relations import Pair
from explicitate.encoders.pair_encoder import CHARACTERS_PER_TOKEN, cut_pair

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


_BATCH_TOKENS = 768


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


def like_lengths(lengths: Sequence[int]) -> Iterator[list[int]]:
    """Batches of indices, each of similar lengths and of a bounded number of padded tokens."""
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[index] > _BATCH_TOKENS:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def padded_batches(
    tokenizer: Any, texts: Sequence[str] | Sequence[Pair]
) -> Iterator[tuple[list[int], Any]]:
    """Texts, or pairs of segments, as padded tensors, each batch with the indices of its rows."""
    lengths = [len(ids) for ids in tokenizer(list(texts))["input_ids"]]
    for rows in like_lengths(lengths):
        yield rows, tokenizer([texts[row] for row in rows], padding=True, return_tensors="pt")


def _continuing(text: str) -> str:
    """Lower the first letter, as in mid-sentence; "I" and acronyms keep theirs."""
    if re.match(r"I\b", text) or text[1:2].isupper():
        return text
    return text[:1].lower()[:1] + text[1:]
