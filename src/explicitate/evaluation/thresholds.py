"""The 2019 paper's four yes-or-no decisions, from any model's class probabilities."""

from collections.abc import Mapping, Sequence

import numpy as np

from explicitate.core.errors import InputError
from explicitate.core.messages import option
from explicitate.core.relations import Prediction, Relation
from explicitate.core.senses import ONE_AGAINST_REST
from explicitate.evaluation.metrics import Numbers, best_threshold
from explicitate.evaluation.scoring import gold_flags

_CLASSES = ONE_AGAINST_REST.labels


def tune_thresholds(dev: Sequence[Relation], predictions: Sequence[Prediction]) -> dict[str, float]:
    """For each class, the probability from which a yes gives the best F1 on `dev`."""
    gold = gold_flags(dev, ONE_AGAINST_REST)
    if absent := [name for name, column in zip(_CLASSES, gold.T) if not column.any()]:
        raise InputError(
            f"The dev data has no {' and no '.join(absent)} relation to set a threshold by. "
            f"Add a corpus that has some with {option('dev')}."
        )
    scored = gold.any(axis=1)
    columns = zip(_CLASSES, gold[scored].T, _probabilities(predictions)[scored].T)
    return {name: best_threshold(truth, scores) for name, truth, scores in columns}


def decide(predictions: Sequence[Prediction], thresholds: Mapping[str, float]) -> list[str]:
    """The classes that reach their thresholds, as one answer for each prediction."""
    reached = _probabilities(predictions) >= [thresholds[name] for name in _CLASSES]
    return [";".join(name for name, yes in zip(_CLASSES, row) if yes) for row in reached]


def _probabilities(predictions: Sequence[Prediction]) -> Numbers:
    return np.array([[p.probabilities.get(name, 0.0) for name in _CLASSES] for p in predictions])
