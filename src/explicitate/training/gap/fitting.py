"""Fitting the heads together, in NumPy, so that training needs no torch either."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from explicitate.core.messages import task
from explicitate.encoders.checkpoint import Array, Linear
from explicitate.models.gap.heads import Head, Heads
from explicitate.training.gap.examples import DISTANT, Example
from explicitate.training.gap.targets import Targets

_BATCH = 128
_FEWEST_STEPS = 300


@dataclass(frozen=True)
class Descent:
    units: int = 256
    epochs: int = 12
    rate: float = 1e-3
    decay: float = 2.0
    dropout: float = 0.5


def fit_heads(
    examples: Sequence[Example],
    vectors: Array,
    targets: Mapping[str, Targets],
    descent: Descent,
    seed: int,
) -> Heads:
    """Heads whose logits are evidence alone: the caller adds a prior over the labels.

    Each source's own prior is added while fitting. A head therefore gains nothing from telling
    the corpora apart, and does not learn that Chinese, say, means Temporal.
    """
    mean, scale = vectors.mean(axis=0), vectors.std(axis=0) + 1e-6
    inputs = (vectors - mean) / scale
    priors = np.hstack([_priors(examples, name, wanted) for name, wanted in targets.items()])
    first, bias, second = _descend(inputs, targets, priors, descent, seed)
    units, by_task = descent.units, {}
    for name, columns in _columns(targets).items():
        weight = np.vstack([first[:, units:][:, columns], second[:, columns]])
        by_task[name] = Head(targets[name].labels, Linear(weight, bias[units:][columns]))
    return Heads(mean, scale, Linear(first[:, :units], bias[:units]), by_task)


def _priors(examples: Sequence[Example], name: str, targets: Targets) -> Array:
    sources = defaultdict(list)
    for row, example in enumerate(examples):
        # An example's kind would give its type away.
        kind = name != "type" and example.kind
        # Grammar decides which connectives follow a full stop, and binds no implicit relation.
        sources[example.corpus, kind, kind in DISTANT and example.between_sentences].append(row)
    priors = np.empty((len(examples), len(targets.labels)), "f4")
    for rows in sources.values():
        priors[rows] = targets.log_prior(np.array(rows))
    return priors


def _columns(targets: Mapping[str, Targets]) -> dict[str, slice]:
    ends = np.cumsum([len(wanted.labels) for wanted in targets.values()])
    return {name: slice(end - len(targets[name].labels), end) for name, end in zip(targets, ends)}


def _descend(
    inputs: Array, targets: Mapping[str, Targets], priors: Array, descent: Descent, seed: int
) -> list[Array]:
    """With a falling rate. `first` feeds the hidden units and, beside them, the logits."""
    random = np.random.default_rng(seed)
    (count, size), units, outputs = inputs.shape, descent.units, priors.shape[1]
    first = np.zeros((size, units + outputs), "f4")
    first[:, :units] = random.normal(scale=0.5 / np.sqrt(size), size=(size, units))
    bias, second = np.zeros(units + outputs, "f4"), np.zeros((units, outputs), "f4")
    optimisers = [
        _RmsProp(first, descent.decay),
        _RmsProp(bias, 0),
        _RmsProp(second, descent.decay),
    ]
    steps = max(_FEWEST_STEPS, descent.epochs * count // _BATCH)
    epochs = [random.permutation(count) for _ in range(steps * _BATCH // count + 1)]
    batches = np.concatenate(epochs)[: steps * _BATCH].reshape(steps, _BATCH)
    # Drawing a fresh dropout mask costs as much as the step itself, so steps share a pool.
    pool = (random.random((16 * _BATCH, size + units)) >= descent.dropout).astype("f4")
    pool /= 1 - descent.dropout
    with task("Fitting the heads", steps) as advance:
        for step, rows in enumerate(batches):
            kept = pool[random.integers(len(pool), size=_BATCH)]
            batch = inputs[rows] * kept[:, :size]
            sums = batch @ first + bias
            gates = (sums[:, :units] > 0) * kept[:, size:]
            hidden = sums[:, :units] * gates
            logits = sums[:, units:] + hidden @ second + priors[rows]
            errors = np.hstack(
                [targets[name].loss(logits[:, c], rows)[1] for name, c in _columns(targets).items()]
            )
            behind = np.hstack([errors @ second.T * gates, errors])
            gradients = batch.T @ behind, behind.sum(axis=0), hidden.T @ errors
            rate = descent.rate * min((step + 1) / 30, 1 - step / steps)
            for optimiser, gradient in zip(optimisers, gradients):
                optimiser.step(gradient, rate)
            advance(1)
    return [first, bias, second]


class _RmsProp:
    """With weight decay, and one scale for each column, which keeps a step cheap."""

    def __init__(self, values: Array, decay: float) -> None:
        self._values, self._decay = values, decay
        self._squares, self._weight = np.zeros(values.shape[-1], "f4"), 0.0

    def step(self, gradient: Array, rate: float) -> None:
        squares = np.square(np.atleast_2d(gradient)).mean(axis=0)
        self._squares, self._weight = 0.99 * self._squares + squares, 0.99 * self._weight + 1
        self._values *= 1 - rate * self._decay
        self._values -= gradient * (rate / (np.sqrt(self._squares / self._weight) + 1e-8))
