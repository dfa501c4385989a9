"""Pairs in batches, and what a gap model is trained to say of them."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from random import Random

import numpy as np
import torch
from torch import Tensor

from explicitate.core.relations import Gap, Pair
from explicitate.encoders.checkpoint import Array
from explicitate.models.gap.encoder import Tokens
from explicitate.training.gap.targets import by_class
from explicitate.training.parser.batches import shares_of
from explicitate.training.parser.network import Batch, Network, padded

# Pairs are sorted by length within runs of this many batches, which saves padding.
_RUN = 24
_WEIGHTS = {"sense": 1.0, "type": 0.5, "connective": 0.15}
#: For each task, its labels.
Labels = Mapping[str, tuple[str, ...]]
Template = Callable[[Pair], Tokens]


@dataclass(frozen=True)
class Lesson:
    """`targets` weighs the labels of each task. A translation has its `original`.

    Each `source` has its own prior over the senses, so that its habits are not learnt as signs.
    """

    gap: Gap
    source: str
    targets: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    original: Gap | None = None


def wanted(lessons: Sequence[Lesson], task: str, labels: tuple[str, ...]) -> Array:
    """Lessons by labels."""
    table = np.zeros((len(lessons), len(labels)), "f4")
    for row, lesson in zip(table, lessons):
        for name, weight in lesson.targets.get(task, {}).items():
            row += weight * shares_of(name, labels)
    return table


def log_prior(table: Array) -> Array:
    counts = table.sum(axis=0) + 1
    return np.asarray(np.log(counts / counts.sum()))


class GapBatches:
    """Each lesson comes as often as its weight says: 2.5 is twice or three times."""

    def __init__(
        self,
        weighted: Sequence[tuple[Lesson, float]],
        template: Template,
        labels: Labels,
        *,
        size: int,
        seed: int = 0,
    ) -> None:
        self._lessons, self._template = [lesson for lesson, _ in weighted], template
        self._wanted = {task: wanted(self._lessons, task, names) for task, names in labels.items()}
        by_source = defaultdict(list)
        for row, lesson in enumerate(self._lessons):
            by_source[lesson.source].append(row)
        self._priors = np.zeros_like(self._wanted["sense"])
        seen = self._wanted["sense"] * np.array([times for _, times in weighted])[:, None]
        for rows in by_source.values():
            self._priors[rows] = log_prior(seen[rows])
        random = Random(seed)
        turns = [
            row
            for row, (_, times) in enumerate(weighted)
            for _ in range(int(times + random.random()))
        ]
        random.shuffle(turns)
        self._steps: list[list[int]] = []
        for start in range(0, len(turns), _RUN * size):
            run = sorted(turns[start : start + _RUN * size], key=self._length)
            batches = [run[first : first + size] for first in range(0, len(run), size)]
            self._steps += random.sample(batches, len(batches))

    def __len__(self) -> int:
        return len(self._steps)

    def __getitem__(self, step: int) -> Batch:
        rows = self._steps[step]
        batch = tokenised([self._lessons[row].gap.pair for row in rows], self._template)
        batch |= {task: torch.from_numpy(table[rows]) for task, table in self._wanted.items()}
        return batch | {"prior": torch.from_numpy(self._priors[rows])}

    def _length(self, row: int) -> int:
        return len(self._template(self._lessons[row].gap.pair).ids)


def tokenised(pairs: Sequence[Pair], template: Template) -> Batch:
    rows = list(map(template, pairs))
    return {
        "ids": padded([row.ids for row in rows]),
        "lengths": torch.tensor([len(row.ids) for row in rows]),
        "masks": torch.tensor([row.gap for row in rows]),
    }


def mask_vectors(network: Network, batch: Batch) -> Tensor:
    vectors: Tensor = network(batch["ids"], batch["lengths"], batch["masks"])
    return vectors


def columns_of(labels: Labels) -> dict[str, slice]:
    ends = accumulate(map(len, labels.values()))
    return {task: slice(end - len(labels[task]), end) for task, end in zip(labels, ends)}


def gap_loss(
    network: Network, labels: Labels, batch: Batch, columns: Mapping[str, slice] | None = None
) -> Tensor:
    """The sense head learns evidence alone, as the prior of each source is added to it."""
    logits, losses = network.readout(mask_vectors(network, batch)).float(), []
    for task, own in (columns or columns_of(labels)).items():
        odds = logits[:, own] + (batch["prior"] if task == "sense" else 0)
        loss = -(batch[task] * odds.log_softmax(-1)).sum(-1)
        if task == "sense":  # Half of the weight is for the class, and half for the finest label.
            classes = torch.from_numpy(by_class(labels[task])).to(odds)
            of_class = (odds.softmax(-1) @ classes).clamp_min(1e-9).log()
            loss = (loss - ((batch[task] @ classes) * of_class).sum(-1)) / 2
        losses.append(_WEIGHTS[task] * loss.mean())
    return torch.stack(losses).sum()
