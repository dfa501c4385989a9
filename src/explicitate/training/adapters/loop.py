"""The training loop, which resumes if it is stopped."""

import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Protocol

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from explicitate.core.messages import task
from explicitate.training.adapters.network import Network

Batch = dict[str, Tensor]

_SECONDS_BETWEEN_SAVES = 120
_WARM_UP = 0.06


class Batches(Protocol):
    """The batch of a step depends on nothing but its number."""

    def __len__(self) -> int: ...

    def __getitem__(self, step: int) -> Batch: ...


def on(device: str, batch: Batch) -> Batch:
    return {name: tensor.to(device) for name, tensor in batch.items()}


def fit(
    network: Network,
    batches: Batches,
    loss: Callable[[Batch], Tensor],
    *,
    rate: float,
    device: str,
    state: Path | None = None,
) -> None:
    """A run saves itself in `state`, and goes on from there. It removes the file at its end."""
    learnt = [parameter for parameter in network.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(learnt, rate, betas=(0.9, 0.98), weight_decay=0.05, fused=True)
    first, steps = _restore(optimiser, state) if state and state.exists() else 0, len(batches)
    network.train()
    saved = time.monotonic()
    with task("Training", steps - first) as advance:
        for step in range(first, steps):
            share = min((step + 1) / (_WARM_UP * steps + 1), (1 - step / steps) / (1 - _WARM_UP))
            optimiser.param_groups[0]["lr"] = rate * share
            loss(on(device, batches[step])).backward()
            torch.nn.utils.clip_grad_norm_(learnt, 1.0)
            optimiser.step()
            optimiser.zero_grad()
            if state and time.monotonic() - saved > _SECONDS_BETWEEN_SAVES:
                _save(optimiser, step + 1, state)
                saved = time.monotonic()
            advance(1)
    network.eval()
    if state:
        state.unlink(missing_ok=True)


def _save(optimiser: Any, step: int, path: Path) -> None:
    tensors = {"step": torch.tensor(step)}
    for number, parameter in enumerate(optimiser.param_groups[0]["params"]):
        own: Mapping[str, Tensor] = {"value": parameter.detach(), **optimiser.state[parameter]}
        tensors |= {f"{number} {name}": tensor for name, tensor in own.items()}
    partial = path.with_suffix(".partial")
    save_file(tensors, partial)
    partial.replace(path)


def _restore(optimiser: Any, path: Path) -> int:
    tensors = load_file(path)
    for number, parameter in enumerate(optimiser.param_groups[0]["params"]):
        parameter.data.copy_(tensors[f"{number} value"])
        for name in ("step", "exp_avg", "exp_avg_sq"):
            optimiser.state[parameter][name] = tensors[f"{number} {name}"].to(parameter.device)
    return int(tensors["step"])
