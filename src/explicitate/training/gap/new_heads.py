"""A gap model from nothing but corpora: heads fitted on train, and calibrated on dev.

They are fitted in NumPy, so that training needs no torch either.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from explicitate.core import messages
from explicitate.core.senses import at_level
from explicitate.encoders.checkpoint import Array, Linear, softmax
from explicitate.evaluation import metrics
from explicitate.evaluation.scoring import score_predictions
from explicitate.io.corpora.corpus import Corpus
from explicitate.models.gap.encoder import Encoder
from explicitate.models.gap.heads import Head, Heads
from explicitate.models.gap.model import Parts
from explicitate.training.gap.card import Scored, Trained, score_table, sense_predictions
from explicitate.training.gap.examples import (
    DISTANT,
    IMPLICIT,
    SUPERVISED,
    Example,
    as_relations,
    check_enough,
    data_table,
    gather,
)
from explicitate.training.gap.targets import (
    Targets,
    best_sharpness,
    by_class,
    estimated_prior,
    flattened,
    leaves,
    rescaled,
)
from explicitate.training.jobs import Job
from explicitate.training.sampling import folds_of, training_pairs

# Finer senses need this share of the examples, so that a slip of an annotator makes no label.
_RAREST = 1 / 500
_BALANCES = (0.0, 0.2, 0.4, 0.6)
_UNLABELLED = 5000
# Explicit relations teach less about implicit ones than implicit ones do.
_OTHER_KINDS = 0.4
_UNITS, _DROPOUT = 256, 0.5
_BATCH, _EPOCHS, _FEWEST_STEPS, _RATE, _DECAY = 128, 12, 300, 1e-3, 2.0


def fit_and_calibrate(
    job: Job, encoder: Encoder, learnt: list[Example], held: list[Example], explicit_only: bool
) -> Trained:
    with_implicit = [corpus for corpus in job.corpora if explicit_only and corpus.select()]
    texts = [pair for c in with_implicit for pair in training_pairs(c, _UNLABELLED, job.seed)]
    vectors, _ = encoder.encode_pairs([*(e.pair for e in learnt + held), *texts], job.cache)
    aim = IMPLICIT if any(example.kind == IMPLICIT for example in held) else None
    targets = _targets(learnt, _labels(learnt, held), aim)
    heads = fit_heads(learnt, vectors[: len(learnt)], targets, job.seed)
    features, unlabelled = np.split(heads.features(vectors[len(learnt) :]), [len(held)])

    by_task, choices = {}, []
    for task, head in heads.by_task.items():
        prior = targets[task].log_prior(_typical(learnt, task, aim))
        rows = _typical(held, task, aim)
        dev = [held[row] for row in rows]
        by_task[task], choice = _calibrated(task, head, prior, dev, features[rows], unlabelled)
        choices.append(choice)
    heads = replace(heads, by_task=by_task)

    rows = _typical(held, "sense", aim)
    scores = _dev_scores([held[row] for row in rows], heads, features[rows])
    title = "Dev scores" + (", on explicit relations without their connective" * explicit_only)
    kinds = DISTANT if explicit_only else SUPERVISED
    tables = [data_table(job.corpora, learnt, kinds), score_table(title, scores)]
    return Trained(
        Parts(encoder.spec, heads), " ".join(choices), tables, [(f"{n}, dev", s) for n, s in scores]
    )


def _targets(
    learnt: Sequence[Example], labels: Mapping[str, tuple[str, ...]], aim: str | None
) -> dict[str, Targets]:
    targets = {task: Targets.of(learnt, task, names) for task, names in labels.items()}
    targets["sense"].weights[[aim not in (None, e.kind) for e in learnt]] *= _OTHER_KINDS
    return targets


def _calibrated(
    task: str, head: Head, prior: Array, dev: Sequence[Example], features: Array, unlabelled: Array
) -> tuple[Head, str]:
    """The head with a temperature and a prior, and a sentence that says which."""
    evidence = head.logits(features)
    sharpness = best_sharpness(evidence, prior, Targets.of(dev, task, head.labels))
    choice = f"The {task} head has temperature {1 / sharpness:.2f}"
    gold = by_class([example.label(task) or "" for example in dev], head.labels)
    if task == "sense" and len(unlabelled):
        # With no implicit label to choose by, the model's own beliefs stand in for them.
        evidence = head.logits(unlabelled)
        prior = estimated_prior(sharpness * evidence, prior, head.labels)
        gold = softmax(sharpness * evidence + prior) @ by_class(head.labels)
        choice += ", class shares estimated from implicit pairs without their labels,"
    if task != "connective" and len(gold):
        balance = _best_balance(head, sharpness * evidence, prior, gold)
        prior = flattened(prior, head.labels, balance)
        choice += f" and class balance {balance}"
    return rescaled(head, sharpness, prior), f"{choice}."


def _typical(examples: Sequence[Example], task: str, aim: str | None) -> Array:
    """The rows that are like the pairs a head will meet, and so set its prior and temperature."""
    if task == "type":
        typed = {example.corpus for example in examples if example.kind != IMPLICIT}
        like = [example.corpus in typed for example in examples]
    else:
        like = [aim in (None, example.kind) for example in examples]
    return np.flatnonzero([fits and task in e.targets for fits, e in zip(like, examples)])


def learnt_and_held(
    corpora: Sequence[Corpus], explicit_only: bool, limits: Mapping[str, int]
) -> tuple[list[Example], list[Example]]:
    kinds = DISTANT if explicit_only else SUPERVISED
    learnt, held = (gather(corpora, split, kinds, limits) for split in ("train", "dev"))
    check_enough(learnt, corpora)
    if any(example.sense for example in held):
        return learnt, held
    sensed = [example for example in learnt if example.sense]
    folds = folds_of(as_relations(sensed))
    kept = [e for e, fold in zip(sensed, folds) if fold] + [e for e in learnt if not e.sense]
    return kept, held + [example for example, fold in zip(sensed, folds) if not fold]


def _labels(learnt: Sequence[Example], held: Sequence[Example]) -> Mapping[str, tuple[str, ...]]:
    senses = [example.sense for example in learnt if example.sense]
    classes = {at_level(example.sense, 1) for example in held if example.sense}
    labels = {"sense": leaves([*senses, *classes], max(2, round(_RAREST * len(senses))))}
    for task in ("connective", "type"):
        names = sorted({name for example in learnt for name in example.targets.get(task, ())})
        if len(names) > 1:
            labels[task] = tuple(names)
    return labels


def _best_balance(head: Head, evidence: Array, log_prior: Array, gold: Array) -> float:
    """The one with the highest macro-F1. `gold` has each pair's share in each class."""

    def macro_f1(balance: float) -> float:
        logits = evidence + flattened(log_prior, head.labels, balance)
        answers = (softmax(logits) @ by_class(head.labels)).argmax(axis=1)
        given = np.eye(gold.shape[1])[answers]
        return float(metrics.macro_f1(np.sum([gold * given, given, gold], axis=1)))

    return max(_BALANCES, key=macro_f1)


def _dev_scores(dev: Sequence[Example], heads: Heads, features: Array) -> list[Scored]:
    predictions = sense_predictions(heads, features)
    scores = []
    for corpus in sorted({example.corpus for example in dev}):
        rows = [row for row, example in enumerate(dev) if example.corpus == corpus]
        relations = as_relations([dev[row] for row in rows])
        scores.append((corpus, score_predictions(relations, [predictions[row] for row in rows])))
    return scores


def fit_heads(
    examples: Sequence[Example], vectors: Array, targets: Mapping[str, Targets], seed: int
) -> Heads:
    """Heads whose logits are evidence alone: the caller adds a prior over the labels.

    Each source's own prior is added while fitting. A head therefore gains nothing from telling
    the corpora apart, and does not learn that Chinese, say, means Temporal.
    """
    mean, scale = vectors.mean(axis=0), vectors.std(axis=0) + 1e-6
    inputs = (vectors - mean) / scale
    priors = np.hstack([_priors(examples, name, wanted) for name, wanted in targets.items()])
    first, bias, second = _descend(inputs, targets, priors, seed)
    units, by_task = _UNITS, {}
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
    inputs: Array, targets: Mapping[str, Targets], priors: Array, seed: int
) -> list[Array]:
    """With a falling rate. `first` feeds the hidden units and, beside them, the logits."""
    random = np.random.default_rng(seed)
    (count, size), units, outputs = inputs.shape, _UNITS, priors.shape[1]
    first = np.zeros((size, units + outputs), "f4")
    first[:, :units] = random.normal(scale=0.5 / np.sqrt(size), size=(size, units))
    bias, second = np.zeros(units + outputs, "f4"), np.zeros((units, outputs), "f4")
    optimisers = [_RmsProp(first, _DECAY), _RmsProp(bias, 0), _RmsProp(second, _DECAY)]
    steps = max(_FEWEST_STEPS, _EPOCHS * count // _BATCH)
    epochs = [random.permutation(count) for _ in range(steps * _BATCH // count + 1)]
    batches = np.concatenate(epochs)[: steps * _BATCH].reshape(steps, _BATCH)
    # Drawing a fresh dropout mask costs as much as the step itself, so steps share a pool.
    pool = (random.random((16 * _BATCH, size + units)) >= _DROPOUT).astype("f4")
    pool /= 1 - _DROPOUT
    with messages.task("Fitting the heads", steps) as advance:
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
            rate = _RATE * min((step + 1) / 30, 1 - step / steps)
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
