"""Moving trained heads towards a user's labels, no further than those labels justify."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize

from explicitate.core.messages import task
from explicitate.core.relations import Prediction, prediction_from
from explicitate.core.senses import at_level, is_under
from explicitate.encoders.checkpoint import Array, Linear
from explicitate.models.gap.heads import Head, Heads, softmax
from explicitate.training.gap.calibration import by_class
from explicitate.training.gap.data import as_relations
from explicitate.training.gap.examples import Example
from explicitate.training.gap.targets import Targets, leaves
from explicitate.training.sampling import folds_of

# How far each part may move a logit, as the deviation of a normal prior. The bias is freest, since
# a few labels tell most about how common each sense is. The old head's logits are features too:
# they are what a new inventory is best built from.
_FEATURES, _OLD_LOGITS, _BIAS = 0.5, 0.25, 0.6
# The senses of a class move together by this much, so that one label teaches them all.
_TOGETHER = 0.5
# A model is meant to find rare classes too, so this share of a class's rarity is not learnt.
_BALANCE = 0.7
# Labels that follow a rule of their own may move the head further, if that pays on held-out ones.
_FREEDOMS, _PAYS = (1, 2.5, 6, 15), 0.98
_FEWEST = 2


@dataclass(frozen=True)
class Adapted:
    heads: Heads
    #: For each example, the answer of a head that has not learnt from its fold.
    held_out: Sequence[Prediction]


def adapt(heads: Heads, examples: Sequence[Example], features: Array, seed: int = 0) -> Adapted:
    """`features` are those of `heads`. The shared layer and the connectives stay as they are."""
    by_task, folds = dict(heads.by_task), np.array(folds_of(as_relations(examples), seed))
    labels = _inventory(by_task["sense"].labels, [e.sense for e in examples if e.sense])
    senses = Targets.of(examples, "sense", labels)
    by_task["sense"], logits = _moved(by_task["sense"], senses, features, folds)
    types = {kind for example in examples for kind in example.targets.get("type", ())}
    # A table of implicit relations alone says nothing about how common the other types are.
    if len(types) > 1 and (old := by_task.get("type")):
        by_task["type"], _ = _moved(old, Targets.of(examples, "type", old.labels), features, folds)
    shares = (dict(zip(labels, row)) for row in softmax(logits).tolist())
    held_out = [prediction_from(each, truncated=False) for each in shares]
    return Adapted(replace(heads, by_task=by_task), held_out)


def shares_labels(known: Sequence[str], senses: Sequence[str]) -> bool:
    """Whether these senses are mostly of a model's inventory, rather than of another."""
    classes = {at_level(label, 1) for label in known}
    return 2 * sum(at_level(sense, 1) in classes for sense in senses) > len(senses)


def _inventory(known: Sequence[str], senses: Sequence[str]) -> tuple[str, ...]:
    if not senses or shares_labels(known, senses):
        return leaves([*senses, *list(known) * _FEWEST], _FEWEST)
    return leaves(senses, _FEWEST)


def _moved(old: Head, targets: Targets, features: Array, folds: Array) -> tuple[Head, Array]:
    """The new head, and each row's logits from a head that has not learnt from its fold."""
    labels = targets.labels
    related = np.array([[is_under(a, b) or is_under(b, a) for b in labels] for a in old.labels])
    inherit = (related / np.maximum(related.sum(axis=0), 1)).astype("f4")
    weight = old.output.weight @ inherit
    bias = np.where(related.any(axis=0), old.output.bias @ inherit, old.output.bias.mean())
    start = features @ weight + bias

    # Centred, so that the bias alone answers for how common a label is.
    centred = features - (centre := features.mean(axis=0))
    direct = _FEATURES / _length(centred)
    as_logits = old.output.weight - old.output.weight.mean(axis=1, keepdims=True)
    as_logits *= _OLD_LOGITS / _length(centred @ as_logits)
    inputs = np.hstack([direct * centred, centred @ as_logits, np.full((len(start), 1), _BIAS)])
    # The change lies in the span of the inputs, which is small when the labels are few.
    basis, reduced = np.linalg.qr(inputs.T.astype("f4"))
    freedom, held_out = _cross_validated(reduced.T, start, targets, folds)
    change = basis @ _most_probable(reduced.T, start, targets, freedom, folds >= 0)
    added = direct * change[: len(centre)] + as_logits @ change[len(centre) : -1]
    head = Head(labels, Linear(weight + added, bias + _BIAS * change[-1] - centre @ added))
    return head, held_out


def _length(rows: Array) -> float:
    return float(np.sqrt(np.square(rows).sum(axis=1).mean())) + 1e-3


def _cross_validated(
    inputs: Array, start: Array, targets: Targets, folds: Array
) -> tuple[float, Array]:
    """The least freedom that more does not clearly beat, and its held-out logits."""
    best = np.inf, 0.0, start
    with task("Cross-validating") as advance:
        for freedom in _FREEDOMS:
            logits = start.copy()
            for held in (folds == fold for fold in set(folds)):
                logits[held] += inputs[held] @ _most_probable(
                    inputs, start, targets, freedom, ~held
                )
                advance(1)
            loss, _ = targets.loss(logits + _class_odds(targets, folds >= 0))
            if loss >= _PAYS * best[0]:
                break
            best = loss, freedom, logits
    return best[1:]


def _class_odds(targets: Targets, rows: Array) -> Array:
    """What is added to the logits while they are fitted, and left out afterwards."""
    classes = by_class(targets.labels)
    tops = targets.under @ classes == classes.sum(axis=0)
    counts = targets.weights[rows].sum(axis=0) @ tops + 2
    return np.asarray(_BALANCE * classes @ np.log(counts / counts.mean()))


def _most_probable(
    inputs: Array, start: Array, targets: Targets, freedom: float, rows: Array
) -> Array:
    """The change of the weights on `inputs` that these rows ask for."""
    classes = by_class(targets.labels).T
    moves = freedom * np.vstack([np.eye(classes.shape[1], dtype="f4"), _TOGETHER * classes])
    inputs, start = inputs[rows], start[rows] + _class_odds(targets, rows)
    shape = inputs.shape[1], len(moves)

    def objective(flat: Array) -> tuple[float, Array]:
        change = flat.reshape(shape).astype("f4") @ moves
        loss, errors = targets.loss(start + inputs @ change, rows)
        return loss + flat @ flat / 2, (inputs.T @ errors.astype("f4") @ moves.T).ravel() + flat

    zeros, limits = np.zeros(shape).ravel(), {"maxiter": 60, "ftol": 1e-5}
    fitted = minimize(objective, zeros, jac=True, method="L-BFGS-B", options=limits)
    return np.asarray(fitted.x.reshape(shape) @ moves, dtype="f4")
