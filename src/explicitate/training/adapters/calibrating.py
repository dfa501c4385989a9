"""Probabilities that mean what they say, fitted on dev data after training."""

from collections.abc import Callable

import torch
from scipy.optimize import minimize_scalar
from torch import Tensor

from explicitate.encoders.checkpoint import Array
from explicitate.models.parser.readout import ANCHORS, Readout
from explicitate.training.adapters.loop import Batch, Batches, on
from explicitate.training.adapters.network import Network
from explicitate.training.adapters.parser_losses import at, read


def best_scale(loss: Callable[[float], float]) -> float:
    """The inverse temperature with the least loss."""
    return round(float(minimize_scalar(loss, bounds=(0.3, 2), method="bounded").x), 2)


@torch.no_grad()
def calibrate_parser(
    network: Network, readout: Readout, dev: Batches, device: str
) -> dict[str, float]:
    """Give each head of the readout its temperature. Returns its loss on `dev`, for each label."""
    heads: dict[str, list[tuple[Tensor, Tensor]]] = {}
    for step in range(len(dev)):
        batch = on(device, dev[step])
        parts = read(network, readout, batch)
        for name in ("sentence", "marker", "gap"):
            known = batch[name] >= 0
            wanted = torch.eye(parts[name].shape[-1], device=device)[batch[name][known]]
            heads.setdefault(name, []).append((parts[name][known], wanted))
        for kind in ANCHORS:
            known = batch[f"{kind} senses"].sum(-1) > 0
            logits = at(parts[f"{kind} sense"], batch[f"{kind} anchors"])[known]
            heads.setdefault(f"{kind} sense", []).append((logits, batch[f"{kind} senses"][known]))
    losses = {}
    for name, found in heads.items():
        logits, wanted = (torch.cat(side) for side in zip(*found))

        def loss(scale: float, logits: Tensor = logits, wanted: Tensor = wanted) -> float:
            return float(-(wanted * (scale * logits).log_softmax(-1)).sum(-1).mean())

        if len(logits):
            scale = best_scale(loss)
            losses[name] = loss(scale)
            network.readout.weight[readout.columns[name]] *= scale
            network.readout.bias[readout.columns[name]] *= scale
    return losses


def measured_changes(network: Network, sample: Batch) -> dict[str, Array]:
    """What was learnt, with the sizes by which the graph will round its numbers well."""
    rows = (ids[:length].tolist() for ids, length in zip(sample["ids"], sample["lengths"]))
    return network.changes() | network.input_sizes(rows)
