"""Training many runs of one binary classifier as one batched computation.

A run takes every random choice from its own seed, so the runs beside it do not change it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.optim.adagrad import adagrad

from explicitate.models.transfer.model import Networks, fold, joined

Seed = tuple[int, ...]

_MASK_OFFSETS = 2**16
_CPU_CACHE_BYTES = 2**25


@dataclass(frozen=True)
class Schedule:
    """The defaults are the paper's or, where it gives none, those of its authors' code."""

    epochs: int = 100
    patience: int = 30
    batch: int = 100
    units: int = 100
    dropout: float = 0.3
    rate: float = 0.01


@dataclass(frozen=True)
class Problem:
    """One class against the rest. `train` has the five operations, and `dev` the three."""

    train: Tensor
    train_truth: Tensor
    dev: Tensor
    dev_truth: Tensor


@dataclass(frozen=True)
class Trained:
    """For each run, its folded network at the epoch of its best dev F1, which is in percent."""

    networks: Networks
    dev_f1: Tensor
    best_epoch: Tensor


class Chance:
    """The random choices of one run."""

    def __init__(self, seed: Seed, schedule: Schedule) -> None:
        self._generator, self._schedule = np.random.default_rng(seed), schedule

    def network(self, inputs: int) -> Networks:
        def xavier(rows: int, columns: int) -> Tensor:
            uniform = torch.from_numpy(self._generator.random((rows, columns), dtype=np.float32))
            return (2 * uniform - 1) * (6 / (rows + columns)) ** 0.5

        units = self._schedule.units
        hidden, output = xavier(units, inputs)[None], xavier(1, units)
        return Networks(hidden, torch.zeros(1, units), output, torch.zeros(1))

    def epoch(self, truth: NDArray[np.bool_]) -> Iterator[tuple[NDArray[np.intp], int]]:
        """Batches of equally many positives and negatives in all, each with its mask's offset."""
        sides = np.flatnonzero(truth), np.flatnonzero(~truth)
        each = min(map(len, sides))
        drawn = [self._generator.choice(side, each, replace=False) for side in sides]
        rows = self._generator.permutation(np.concatenate(drawn))
        for start in range(0, len(rows), self._schedule.batch):
            offset = int(self._generator.integers(_MASK_OFFSETS))
            yield rows[start : start + self._schedule.batch], offset


def dropout_masks(inputs: int, schedule: Schedule) -> Tensor:
    """Independent draws, of which each batch reads a window at a random offset.

    On a CPU, drawing a fresh mask would take longer than the rest of a step.
    """
    draws = np.random.default_rng(0).random(
        schedule.batch * inputs + _MASK_OFFSETS, dtype=np.float32
    )
    return torch.from_numpy(draws >= schedule.dropout) / (1 - schedule.dropout)


def runs_at_once(problem: Problem, schedule: Schedule) -> int:
    """On a CPU, runs are slower together than apart once their weights overflow its cache."""
    if not problem.train.is_cpu:
        return 100
    # Weights, their gradients, AdaGrad's sums and a batch, in single precision.
    run_bytes = 4 * problem.train.shape[1] * (3 * schedule.units + schedule.batch)
    return max(2, _CPU_CACHE_BYTES // run_bytes // 2 * 2)


def train_runs(problem: Problem, seeds: Sequence[Seed], schedule: Schedule) -> Trained:
    """Train one run for each seed. A run that has lost patience leaves the batch."""
    device = problem.train.device
    batch = _Batch(problem, [Chance(seed, schedule) for seed in seeds], schedule)
    best = Networks(*(tensor.clone() for tensor in batch.folded().tensors.values()))
    best_f1 = torch.full([len(seeds)], -1.0, device=device)
    best_epoch = torch.zeros(len(seeds), dtype=torch.long, device=device)
    active = torch.arange(len(seeds), device=device)
    for epoch in range(1, schedule.epochs + 1):
        batch.train_epoch()
        networks = batch.folded()
        f1 = _f1(networks.logits(problem.dev) > 0, problem.dev_truth)
        better = f1 > best_f1[active]
        improved = active[better]
        best_f1[improved], best_epoch[improved] = f1[better], epoch
        for kept, tensor in zip(best.tensors.values(), networks[better].tensors.values()):
            kept[improved] = tensor
        patient = epoch - best_epoch[active] <= schedule.patience
        if not patient.any():
            break
        if not patient.all():
            batch.keep(patient)
            active = active[patient]
    return Trained(best, best_f1, best_epoch)


class _Batch:
    """The runs that are still training. Gradients are written out, so that buffers are reused."""

    def __init__(self, problem: Problem, chances: list[Chance], schedule: Schedule) -> None:
        self._problem, self._chances, self._schedule = problem, chances, schedule
        inputs, device = problem.train.shape[1], problem.train.device
        first = joined([chance.network(inputs) for chance in chances]).tensors.values()
        self._networks = Networks(*(tensor.to(device) for tensor in first))
        self._squares = Networks(*map(torch.zeros_like, self._networks.tensors.values()))
        self._masks = dropout_masks(inputs, schedule).to(device)
        self._inputs = problem.train.new_empty(len(chances) * schedule.batch, inputs)
        self._gradient = torch.empty_like(self._networks.hidden)

    def folded(self) -> Networks:
        return replace(self._networks, hidden=fold(self._networks.hidden))

    def keep(self, kept: Tensor) -> None:
        self._networks, self._squares = self._networks[kept], self._squares[kept]
        self._chances = [chance for chance, stays in zip(self._chances, kept.tolist()) if stays]

    def train_epoch(self) -> None:
        truth = self._problem.train_truth.cpu().numpy()
        for draws in zip(*(chance.epoch(truth) for chance in self._chances)):
            rows, offsets = zip(*draws)
            self._step(torch.from_numpy(np.stack(rows)).to(self._inputs.device), offsets)

    def _step(self, rows: Tensor, offsets: Sequence[int]) -> None:
        networks, (runs, size) = self._networks, rows.shape
        buffer = self._inputs[: runs * size]
        torch.index_select(self._problem.train, 0, rows.flatten(), out=buffer)
        for flat, offset in zip(buffer.view(runs, -1), offsets):
            flat *= self._masks[offset : offset + len(flat)]
        inputs = buffer.view(runs, size, -1)
        units = torch.bmm(inputs, networks.hidden.mT).add_(networks.hidden_bias[:, None]).relu_()
        logits = torch.bmm(units, networks.output[..., None]) + networks.output_bias[:, None, None]
        # The gradient of the mean cross-entropy, at the logits and then at the hidden units.
        errors = (logits.sigmoid() - self._problem.train_truth[rows, None].float()) / size
        back = (errors * networks.output[:, None]).mul_(units.sign())
        gradients = Networks(
            torch.bmm(back.mT, inputs, out=self._gradient[:runs]),
            back.sum(1),
            torch.bmm(errors.mT, units).squeeze(1),
            errors.sum((1, 2)),
        )
        adagrad(
            *([*each.tensors.values()] for each in (networks, gradients, self._squares)),
            # The count of steps matters only to a decaying rate.
            [torch.zeros(()) for _ in networks.tensors],
            fused=inputs.is_cpu,
            lr=self._schedule.rate,
            weight_decay=0,
            lr_decay=0,
            eps=1e-10,
            maximize=False,
        )


def _f1(said: Tensor, truth: Tensor) -> Tensor:
    return 200 * (said & truth).sum(1) / (said.sum(1) + truth.sum())
