"""Batched runs of the 2019 paper's classifier, against a loop over single runs.

python benchmarks/transfer_runs.py [--runs 100] [--width 768] [--relations 2000] [--epochs 2]

Two loops are timed: the same code given one seed at a time, and plain PyTorch modules. --width is
that of a sentence vector: LaBSE has 768 and LASER 1024. Exits with 1 below the target.
"""

import argparse
import sys
import time

import torch
from torch import nn

from explicitate.models.transfer.model import five_operations, three_operations
from explicitate.training.transfer.runs import Problem, Schedule, runs_at_once, train_runs

TARGET = 10


def plain_run(problem: Problem, dev: torch.Tensor, schedule: Schedule) -> None:
    network = nn.Sequential(
        nn.Dropout(schedule.dropout),
        nn.Linear(problem.train.shape[1], schedule.units),
        nn.ReLU(),
        nn.Linear(schedule.units, 1),
    ).to(dev.device)
    optimiser = torch.optim.Adagrad(network.parameters(), lr=schedule.rate)
    truth = problem.train_truth
    positives, negatives = truth.nonzero()[:, 0], (~truth).nonzero()[:, 0]
    for _ in range(schedule.epochs):
        rows = torch.cat([positives, negatives[torch.randperm(len(negatives))[: len(positives)]]])
        network.train()
        for batch in rows[torch.randperm(len(rows))].split(schedule.batch):
            optimiser.zero_grad()
            logits = network(problem.train[batch])[:, 0]
            nn.functional.binary_cross_entropy_with_logits(logits, truth[batch].float()).backward()
            optimiser.step()
        with torch.no_grad():
            int(((network.eval()(dev)[:, 0] > 0) & problem.dev_truth).sum())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for flag, default in {"runs": 100, "width": 768, "relations": 2000, "epochs": 2}.items():
        parser.add_argument(f"--{flag}", type=int, default=default)
    parser.add_argument("--device", default="cpu")
    flags = parser.parse_args()

    torch.manual_seed(0)
    train, dev = (
        nn.functional.normalize(torch.randn(size, 2, flags.width), dim=2)
        .flatten(1)
        .to(flags.device)
        for size in (flags.relations, flags.relations // 6)
    )
    truth, dev_truth = (torch.arange(len(v), device=flags.device) % 4 == 0 for v in (train, dev))
    problem = Problem(five_operations(train), truth, three_operations(dev), dev_truth)
    schedule, plain_dev = Schedule(flags.epochs), five_operations(dev)
    seeds, group = [(run,) for run in range(flags.runs)], runs_at_once(problem, schedule)
    ways = {
        "batched": (group, lambda some: train_runs(problem, some, schedule)),
        "one seed at a time": (1, lambda some: train_runs(problem, some, schedule)),
        "plain PyTorch loop": (1, lambda _: plain_run(problem, plain_dev, schedule)),
    }
    seconds = {}
    for name, (size, train_some) in ways.items():
        train_some(seeds[:1])
        start = time.perf_counter()
        for first in range(0, len(seeds), size):
            train_some(seeds[first : first + size])
        seconds[name] = time.perf_counter() - start
        print(f"{name:20}{seconds[name]:8.2f} s{seconds[name] / seconds['batched']:6.1f} x")
    print(f"{min(group, flags.runs)} runs at once. Target: {TARGET} x for the plain loop.")
    return int(seconds["plain PyTorch loop"] < TARGET * seconds["batched"])


if __name__ == "__main__":
    sys.exit(main())
