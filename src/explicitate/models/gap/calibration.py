"""From a head's evidence to probabilities: a temperature, and a prior over the labels."""

import numpy as np
from scipy.optimize import minimize_scalar

from explicitate.models.gap.checkpoint import Array, Linear
from explicitate.models.gap.heads import Head, softmax
from explicitate.models.gap.targets import Targets
from explicitate.senses import at_level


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


def same_class(labels: tuple[str, ...]) -> Array:
    """Labels by labels: whether the two have one class. It sums probabilities by class."""
    classes = np.array([at_level(label, 1) for label in labels])
    return np.asarray(classes[:, None] == classes, dtype="f4")


def flattened(log_prior: Array, labels: tuple[str, ...], balance: float) -> Array:
    """The prior with its classes made more alike: not at all at 0, and equal at 1."""
    return np.asarray(log_prior - balance * np.log(np.exp(log_prior) @ same_class(labels)))


def estimated_prior(evidence: Array, log_prior: Array, labels: tuple[str, ...]) -> Array:
    """The prior with the class shares that best explain unlabelled pairs (Saerens et al. 2002)."""
    if not len(evidence):
        return log_prior
    within_class, classes = flattened(log_prior, labels, 1), same_class(labels)
    for _ in range(50):
        shares = softmax(evidence + log_prior).mean(axis=0) @ classes
        log_prior = within_class + np.log(shares + 1e-3)
    return log_prior
