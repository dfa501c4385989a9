"""From the scores of connectives to senses: the classifiers, the two rules, early stopping."""

import json
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from explicitate.core.errors import InputError
from explicitate.core.messages import option
from explicitate.core.relations import Pair
from explicitate.core.runtime import Runtime
from explicitate.core.senses import at_level, sum_to_level
from explicitate.encoders.cache import VectorCache
from explicitate.encoders.checkpoint import Array
from explicitate.encoders.pretrained import Pretrained
from explicitate.models.explicitation.candidates import (
    Connectives,
    as_text,
    open_gap,
    padded_batches,
    with_fast_kernels,
)

#: Arg1, a connective and Arg2. The connective is empty for a classifier of implicit relations.
Candidate = tuple[str, str, str]


class Classifier(ABC):
    senses: tuple[str, ...]

    @abstractmethod
    def classify(self, candidates: Sequence[Candidate], cache: VectorCache | None = None) -> Array:
        """P(sense | candidate): a row for each candidate."""

    def unload(self) -> None:
        """Free the weights, if any, until they are next needed."""
        vars(self).pop("network", None)


class CountClassifier(Classifier):
    """Looks at the connective alone. One that it does not know has no sense at all."""

    def __init__(self, connectives: Connectives) -> None:
        if bare := [connective for connective, counts in connectives.items() if not counts]:
            raise InputError(
                f"No sense is known for: {', '.join(bare)}. Give the connectives as a table with "
                f"the columns connective and sense, or add a trained {option('classifier')}."
            )
        self.senses = tuple(sorted({sense for counts in connectives.values() for sense in counts}))
        self._rows = {connective: row for row, connective in enumerate(connectives)}
        table = np.array([[c.get(s, 0) for s in self.senses] for c in connectives.values()])
        shares = table / table.sum(axis=1, keepdims=True)
        self._table = np.vstack([shares, np.zeros(len(self.senses))]).astype(np.float32)

    def classify(self, candidates: Sequence[Candidate], cache: VectorCache | None = None) -> Array:
        return self._table[[self._rows.get(connective, -1) for _, connective, _ in candidates]]


class TrainedClassifier(Classifier):
    """Reads `Arg1 [SEP] connective Arg2`. The weights are loaded on first use."""

    def __init__(self, folder: Path, max_tokens: int, runtime: Runtime) -> None:
        self.folder, self.max_tokens, self._runtime = folder, max_tokens, runtime
        self._model = Pretrained(str(folder))
        self.tokenizer, config = self._model.tokenizer(), self._model.settings()
        self.senses = tuple(config.id2label[index] for index in range(config.num_labels))
        self.kind = config.architectures[0].rpartition("For")[2]

    @cached_property
    def network(self) -> Any:
        return with_fast_kernels(self._model.network(self.kind, self._runtime))

    @property
    def revision(self) -> str:
        return self._model.revision

    def classify(self, candidates: Sequence[Candidate], cache: VectorCache | None = None) -> Array:
        if cache is not None:
            key = json.dumps(["senses of candidates", self.revision, self.max_tokens])
            return cache.vectors(
                key, candidates, self.classify, description="Classifying", chunk=128
            )
        texts = segments(candidates, self.tokenizer, self.max_tokens)
        return probabilities(self.network, self.tokenizer, texts)


def segments(candidates: Sequence[Candidate], tokenizer: Any, max_tokens: int) -> list[Pair]:
    """The two segments that a transformer reads, with the connective joined to Arg2."""
    pairs = {(arg1, arg2) for arg1, _, arg2 in candidates}
    gaps = {pair: open_gap(pair, tokenizer, max_tokens)[0] for pair in pairs}
    opened = ((gaps[arg1, arg2], as_text(word, tokenizer)) for arg1, word, arg2 in candidates)
    return [(before, f"{word} {after}".lstrip()) for (before, after), word in opened]


def logits(network: Any, batch: Any) -> torch.Tensor:
    """The head reads `[CLS]`, as in the paper, or else the first token after the gap."""
    found = network(**batch.to(network.device)).logits
    if found.dim() == 2:
        return found
    parts = [batch.sequence_ids(row) for row in range(len(found))]
    # A tokenizer can drop the whole of a segment, such as a lone accent.
    return found[range(len(found)), [ids.index(1) if 1 in ids else 0 for ids in parts]]


def probabilities(network: Any, tokenizer: Any, texts: Sequence[Pair]) -> Array:
    found = np.empty((len(texts), network.config.num_labels), dtype=np.float32)
    with torch.inference_mode():
        for rows, batch in padded_batches(tokenizer, texts):
            found[rows] = logits(network, batch).float().softmax(dim=1).cpu().numpy()
    return found


RULES = ("top-1", "marginal")
# Wider than the rounding by which a classifier's answer varies with its batch.
_TOLERANCE = 1e-4

Numbers = NDArray[np.float64]
#: By how much the winner is ahead, given the votes for each sense so far.
Lead = Callable[[Numbers], float]


@dataclass(frozen=True)
class Votes:
    """`shares[pair, connective, sense]` is the connective's weight times P(sense | candidate).

    `left[pair]` is the weight of the connectives that were not classified.
    """

    shares: Numbers
    left: Numbers


def weigh(scores: NDArray[np.float32], rule: str, prior: Sequence[float] | None = None) -> Numbers:
    """The weight of each connective for each pair, from its log-probability. Rows sum to 1."""
    corrected = scores.astype(float) - (0 if prior is None else np.log(prior))
    if rule == "top-1":
        return np.eye(scores.shape[1])[corrected.argmax(axis=1)]
    weights = np.exp(corrected - corrected.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


def vote(
    pairs: Sequence[Pair],
    connectives: Sequence[str],
    weights: Numbers,
    classify: Callable[[list[Candidate]], NDArray[np.float32]],
    senses: int,
    lead: Lead | None,
) -> Votes:
    """Classify the heaviest connectives first, until the rest cannot overturn the `lead`.

    Without a `lead`, every connective that has any weight is classified.
    """
    order = np.argsort(-weights, axis=1, kind="stable")
    lightest_first = np.take_along_axis(weights, order, axis=1)[:, ::-1]
    # left[pair, n] is the weight that remains after the n heaviest connectives.
    left = np.pad(lightest_first.cumsum(axis=1)[:, ::-1], ((0, 0), (0, 1)))
    done = np.zeros(len(pairs), dtype=int)
    shares = np.zeros((len(pairs), len(connectives), senses))
    undecided = list(range(len(pairs)))
    while True:
        wanted = []
        for row in undecided:
            remaining = left[row, done[row]]
            ahead = lead(shares[row].sum(axis=0)) - _TOLERANCE if lead else -math.inf
            if remaining > max(ahead, 0):
                # Fewer than this could not settle the pair, even if all voted for the leader.
                enough = np.count_nonzero(left[row] > max((ahead + remaining) / 2, 0))
                wanted += [(row, column) for column in order[row, done[row] : enough]]
                done[row] = enough
        if not wanted:
            return Votes(shares, left[np.arange(len(pairs)), done])
        rows, columns = map(list, zip(*wanted))
        found = classify([(pairs[r][0], connectives[c], pairs[r][1]) for r, c in wanted])
        shares[rows, columns] = weights[rows, columns][:, None] * found
        undecided = sorted(set(rows))


def lead_at_every_level(senses: Sequence[str]) -> Lead:
    """The narrowest lead on the way down the hierarchy that `senses.most_likely` takes."""

    def lead(votes: Numbers) -> float:
        running, level, narrowest = dict(zip(senses, votes.tolist())), 1, math.inf
        while len(running) > 1:
            totals = sum_to_level(running, level)
            winner = max(totals, key=totals.__getitem__)
            narrowest = min(narrowest, margin(list(totals.values())))
            running = {s: vote for s, vote in running.items() if at_level(s, level) == winner}
            level += 1
        return narrowest

    return lead


def margin(totals: Sequence[float]) -> float:
    """The gap between the two largest totals."""
    second, first = sorted([-math.inf, *totals])[-2:]
    return first - second
