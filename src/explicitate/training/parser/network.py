"""An encoder in PyTorch whose own weights are frozen, and the loop in which its adapter learns."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn import functional

from explicitate.core.messages import task
from explicitate.encoders.checkpoint import INPUTS, LONGEST_ROW, READOUT, Array, Checkpoint
from explicitate.training.jobs import has_bf16

_MATRICES = (
    *("attention.self.query", "attention.self.key", "attention.self.value"),
    *("attention.output.dense", "intermediate.dense", "output.dense"),
)
_NORMS = ("attention.output.LayerNorm", "output.LayerNorm")
_VECTORS = (
    *(f"{name}.bias" for name in _MATRICES),
    *(f"{name}.{part}" for name in _NORMS for part in ("weight", "bias")),
)
_DROPOUT, _SHORT_ROW = 0.1, 128
_SECONDS_BETWEEN_SAVES = 120
_WARM_UP = 0.06

Batch = dict[str, Tensor]
#: Is shown a layer's number and the inputs of its four products.
Watch = Callable[[int, Tensor, Tensor, Tensor, Tensor], None]


class Network(nn.Module):
    """Tensors of one kind are stacked over the layers, so that a step takes few operations.

    The lowest `still` layers learn nothing, which saves their half of a step.
    """

    def __init__(
        self,
        checkpoint: Checkpoint,
        layers: Sequence[int],
        rank: int,
        outputs: int,
        still: int = 0,
        places: int = 1,
    ) -> None:
        """The readout takes the vectors of so many `places` of a row at once."""
        super().__init__()
        self.layers, self._still, config = tuple(layers), still, checkpoint.config
        self._heads, self._epsilon = config["num_attention_heads"], config["layer_norm_eps"]

        def frozen(array: Array) -> nn.Parameter:
            return nn.Parameter(torch.from_numpy(np.array(array)), requires_grad=False)

        def stacked(name: str) -> nn.Parameter:
            return frozen(np.stack([checkpoint.tensor(each) for each in self._names(name)]))

        self.words = frozen(checkpoint.tensor("embeddings.word_embeddings.weight").astype("f2"))
        self.positions = frozen(checkpoint.positions())
        self.first_norm = nn.ParameterList(map(frozen, checkpoint.norm("embeddings")))
        self.matrices = nn.ParameterList(stacked(f"{name}.weight") for name in _MATRICES)
        depth = range(max(self.layers) if checkpoint.relative else 0)
        self.distances = nn.ParameterList(frozen(np.stack(checkpoint.distances(n))) for n in depth)
        self.vectors = nn.ParameterList(map(stacked, _VECTORS))
        shapes = [matrix.shape for matrix in self.matrices]
        self.ups = nn.ParameterList(torch.zeros(n, rows, rank) for n, rows, _ in shapes)
        self.downs = nn.ParameterList(torch.randn(n, rank, to) / to**0.5 for n, _, to in shapes)
        self.shifts = nn.ParameterList(map(torch.zeros_like, self.vectors))
        self.readout = nn.Linear(places * len(self.layers) * self.positions.shape[1], outputs)
        self.readout.weight.data /= 5  # Or the first steps go to undoing random answers.

    def on(self, device: str) -> "Network":
        for tensors in (self.matrices, self.distances):
            tensors.to(torch.bfloat16 if has_bf16(device) else torch.float32)
        return self.to(device).eval()

    def forward(
        self,
        ids: Tensor,
        lengths: Tensor,
        places: Tensor | None = None,
        watch: Watch = lambda *inputs: None,
    ) -> Tensor:
        """Each token's vectors at the chosen layers, end to end, or those at a row's `places`."""
        (rows, length), kind = ids.shape, self.matrices[0].dtype
        if places is None and rows > 1 and length > _SHORT_ROW and not ids.is_cuda:
            # On a CPU, long rows are a third quicker one by one, with little padding.
            each = (self(r[None, : _rounded(int(n))], n[None])[0] for r, n in zip(ids, lengths))
            return torch.stack([functional.pad(v, (0, 0, 0, length - len(v))) for v in each])
        padding = (torch.arange(length, device=ids.device) >= lengths[:, None])[:, None, None]
        absent = -1e4 * padding.to(kind)
        firsts = length * torch.arange(rows, device=ids.device)[:, None]
        read = slice(None) if places is None else (firsts + places.view(rows, -1)).flatten()

        def by_layer(stacks: Iterable[Tensor]) -> Iterator[tuple[Tensor, ...]]:
            return zip(*(stack.to(kind).unbind() for stack in stacks))

        def by_head(vectors: Tensor) -> Tensor:
            return vectors.view(rows, len(vectors) // rows, self._heads, -1).transpose(1, 2)

        shifted = map(torch.add, self.vectors, self.shifts)
        states = self._norm(self.words[ids] + self.positions[:length], *self.first_norm).to(kind)
        states, kept = self._dropped(states).flatten(0, 1), []
        stacks = self.matrices, self.downs, self.ups, shifted
        for number, (*factors, rest) in enumerate(zip(*map(by_layer, stacks)), 1):
            query, key, value, merge, widen, narrow = zip(*factors, rest)
            last = number == max(self.layers)
            with torch.set_grad_enabled(torch.is_grad_enabled() and number > self._still):
                three = (by_head(_adapted(states, *each)) for each in (query, key, value))
                distances = self.distances[number - 1] if self.distances else None
                seen = _attended(*three, absent=absent, distances=distances)
                seen = seen.transpose(1, 2).reshape(states.shape)
                asking, seen = (states[read], seen[read]) if last else (states, seen)
                middle = self._norm(asking + self._dropped(_adapted(seen, *merge)), *rest[-4:-2])
                wide = functional.gelu(_adapted(middle, *widen))
                watch(number, states, seen, middle, wide)
                states = self._norm(middle + self._dropped(_adapted(wide, *narrow)), *rest[-2:])
            if number in self.layers:
                kept.append(states if last else states[read])
        vectors = torch.cat(kept, dim=-1).float()
        return vectors.view(rows, length, -1) if places is None else vectors.view(rows, -1)

    @torch.no_grad()
    def measured_changes(self, sample: Batch) -> dict[str, Array]:
        """What was learnt, with the sizes of each matrix's inputs, by which the graph rounds."""
        squares: dict[str, list[Tensor]] = defaultdict(list)

        def watch(number: int, *inputs: Tensor) -> None:
            for name, each in zip((_MATRICES[0], *_MATRICES[3:]), inputs):
                squares[self._names(name)[number - 1]].append(each.float().square().mean(0))

        sample = on(str(self.positions.device), sample)
        for ids, length in zip(sample["ids"], sample["lengths"]):
            self(ids[None, :length], length[None], watch=watch)
        return self.changes() | {
            f"{name}.{INPUTS}": torch.stack(each).mean(0).sqrt().cpu().numpy()
            for name, each in squares.items()
        }

    def changes(self) -> dict[str, Array]:
        """All that was learnt, as `write_adapter` takes it."""
        return {name: tensor.detach().cpu().numpy() for name, tensor in self._learnt().items()}

    def go_on_from(self, changes: Mapping[str, Array]) -> None:
        """What `changes` lacks, such as a still layer or a higher rank, starts anew."""
        with torch.no_grad():
            for name, tensor in self._learnt().items():
                if name in changes:
                    both = tuple(map(slice, map(min, tensor.shape, changes[name].shape)))
                    tensor[both] = torch.from_numpy(changes[name][both])

    def _learnt(self) -> dict[str, Tensor]:
        stacks = dict(zip(_VECTORS, self.shifts))
        for name, up, down in zip(_MATRICES, self.ups, self.downs):
            stacks |= {f"{name}.weight.up": up, f"{name}.weight.down": down}
        layered = {
            each: stack[layer]
            for name, stack in stacks.items()
            for layer, each in enumerate(self._names(name))
            if layer >= self._still
        }
        weight, bias = self.readout.weight.T, self.readout.bias
        return layered | {f"{READOUT}.weight": weight, f"{READOUT}.bias": bias}

    def _names(self, name: str) -> list[str]:
        return [f"encoder.layer.{layer}.{name}" for layer in range(max(self.layers))]

    def _norm(self, states: Tensor, gain: Tensor, shift: Tensor) -> Tensor:
        return functional.layer_norm(states, gain.shape, gain, shift, self._epsilon)

    def _dropped(self, states: Tensor) -> Tensor:
        # On a CPU it is slow, and no run is long enough to need it.
        return functional.dropout(states, _DROPOUT, self.training and states.is_cuda)


def _adapted(inputs: Tensor, matrix: Tensor, down: Tensor, up: Tensor, bias: Tensor) -> Tensor:
    return functional.linear(inputs, matrix, bias).addmm_(inputs @ down.T, up.T)


def _attended(
    query: Tensor, key: Tensor, value: Tensor, *, absent: Tensor, distances: Tensor | None
) -> Tensor:
    # On a CPU, the gradient of PyTorch's fused attention takes three times as long.
    _, heads, length, width = query.shape
    scale = (width if distances is None else 3 * width) ** -0.5
    odds = (query := query * scale) @ key.transpose(2, 3)
    if distances is not None:
        near = distances[:, LONGEST_ROW - length : LONGEST_ROW + length + 1]
        keys, queries = near.unflatten(-1, (heads, width)).permute(0, 2, 3, 1)
        odds = odds + _by_token(query, keys) + _by_token(key, scale * queries.flip(-1)).mT
    return odds.add_(absent).softmax(-1) @ value


def _by_token(vectors: Tensor, by_distance: Tensor) -> Tensor:
    """For each two tokens of a row, the first one's vector times that of their distance."""
    rows, heads, length, _ = vectors.shape
    products = vectors.transpose(0, 1).flatten(1, 2) @ by_distance
    # Each token's products begin one column earlier, so shorter lines put them under each other.
    lines = products.view(heads, rows, -1)[..., length:].unflatten(-1, (length, -1))
    return lines[..., :length].transpose(0, 1)


def _rounded(length: int) -> int:
    """Upwards, so that a device meets few shapes."""
    return -(-length // 8) * 8 or 8


def padded(rows: Sequence[Sequence[int] | Array], filler: int = 0) -> Tensor:
    table = np.full((len(rows), _rounded(max(map(len, rows)))), filler, np.int64)
    for line, row in zip(table, rows):
        line[: len(row)] = row
    return torch.from_numpy(table)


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
