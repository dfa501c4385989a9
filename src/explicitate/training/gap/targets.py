"""The labels of a head, what each example asks of them, and its temperature and prior."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar

from explicitate.core.senses import at_level, depth, is_under
from explicitate.encoders.checkpoint import Array, Linear, softmax
from explicitate.models.gap.heads import Head
from explicitate.training.gap.examples import Example


def _lineage(label: str) -> list[str]:
    return [at_level(label, level) for level in range(1, depth(label) + 1)]


def leaves(labels: Iterable[str], fewest: int) -> tuple[str, ...]:
    """Every top-level label, refined as far as `fewest` examples support."""
    counts = Counter(node for label in labels for node in _lineage(label))
    kept = {node for node, count in counts.items() if count >= fewest or depth(node) == 1}
    return tuple(sorted(kept - {node for label in kept for node in _lineage(label)[:-1]}))


@dataclass(frozen=True)
class Targets:
    """Cross-entropy at every level of a hierarchy, so that a label of any depth teaches it."""

    labels: tuple[str, ...]
    #: Nodes of the hierarchy by labels: whether the label lies under the node.
    under: Array
    #: Examples by nodes.
    weights: Array

    @classmethod
    def of(cls, examples: Sequence[Example], task: str, labels: tuple[str, ...]) -> "Targets":
        nodes = sorted({node for label in labels for node in _lineage(label)})
        column = {node: index for index, node in enumerate(nodes)}
        weights = np.zeros((len(examples), len(nodes)), dtype=np.float32)
        for row, example in enumerate(examples):
            for label, weight in example.targets.get(task, {}).items():
                known = [column[node] for node in _lineage(label) if node in column]
                if known:  # Half of the weight for the class, and half for the finest label.
                    weights[row, known[0]] += weight / 2
                    weights[row, known[-1]] += weight / 2
        under = [[is_under(label, node) for label in labels] for node in nodes]
        return cls(labels, np.array(under, dtype=np.float32), weights)

    def loss(self, logits: Array, rows: Array | slice = slice(None)) -> tuple[float, Array]:
        """The summed loss of these rows, and its gradient by logit."""
        wanted, probabilities = self.weights[rows], softmax(logits)
        at_nodes = probabilities @ self.under.T + 1e-20
        credit = (wanted / at_nodes) @ self.under
        gradient = probabilities * (wanted.sum(axis=1, keepdims=True) - credit)
        return -float((wanted * np.log(at_nodes)).sum(dtype=np.float64)), gradient

    def log_prior(self, rows: Array | slice = slice(None)) -> Array:
        """How common each label is in these rows, smoothed."""
        alone = self.under.sum(axis=1) == 1
        counts = self.weights[rows].sum(axis=0)[alone] @ self.under[alone] + 1
        return np.log(counts / counts.sum())


def rescaled(head: Head, sharpness: float, log_prior: Array) -> Head:
    output = Linear(head.output.weight * sharpness, head.output.bias * sharpness + log_prior)
    return Head(head.labels, output)


def best_sharpness(evidence: Array, log_prior: Array, targets: Targets) -> float:
    """The inverse temperature under which the targets are likeliest."""
    if not targets.weights.any():
        return 1.0
    found = minimize_scalar(
        lambda sharpness: targets.loss(sharpness * evidence + log_prior)[0],
        bounds=(0.2, 2),
        method="bounded",
        options={"xatol": 0.005},
    )
    return round(float(found.x), 2)


def by_class(labels: Sequence[str], inventory: Sequence[str] = ()) -> Array:
    """Labels by the classes of `inventory`, or else by their own: whether one is in the other."""
    classes = np.unique([at_level(label, 1) for label in inventory or labels])
    own = np.array([at_level(label, 1) for label in labels], dtype=str)
    return np.asarray(own[:, None] == classes, dtype="f4")


def _class_shares(probabilities: Array, labels: Sequence[str]) -> Array:
    """For each label, the probability of its whole class."""
    return np.asarray(probabilities @ by_class(labels) @ by_class(labels).T)


def flattened(log_prior: Array, labels: tuple[str, ...], balance: float) -> Array:
    """The prior with its classes made more alike: not at all at 0, and equal at 1."""
    return np.asarray(log_prior - balance * np.log(_class_shares(np.exp(log_prior), labels)))


def estimated_prior(evidence: Array, log_prior: Array, labels: tuple[str, ...]) -> Array:
    """The prior with the class shares that best explain unlabelled pairs (Saerens et al. 2002)."""
    within_class = flattened(log_prior, labels, 1)
    for _ in range(50):
        shares = _class_shares(softmax(evidence + log_prior).mean(axis=0), labels)
        log_prior = within_class + np.log(shares + 1e-3)
    return log_prior
