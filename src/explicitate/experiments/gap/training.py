"""A gap model from nothing but corpora: heads fitted on train, and calibrated on dev."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from explicitate.corpora.corpus import Corpus
from explicitate.evaluation import metrics
from explicitate.evaluation.protocol import score_predictions
from explicitate.evaluation.report import Table
from explicitate.experiments.gap.card import Scored, score_table
from explicitate.experiments.gap.data import as_relations, check_enough, data_table, folds_of
from explicitate.models.base import clean
from explicitate.models.gap import calibration
from explicitate.models.gap.checkpoint import Array
from explicitate.models.gap.encoder import Encoder
from explicitate.models.gap.examples import IMPLICIT, REMOVED, Example, at_most, examples_of
from explicitate.models.gap.fitting import Recipe, fit_heads
from explicitate.models.gap.heads import Head, Heads, softmax
from explicitate.models.gap.model import sense_predictions
from explicitate.models.gap.targets import Targets, leaves
from explicitate.senses import at_level

# Finer senses need this share of the examples, so that a slip of an annotator makes no label.
_RAREST = 1 / 500
_BALANCES = (0.0, 0.2, 0.4, 0.6)
_UNLABELLED = 2000


@dataclass(frozen=True)
class Trained:
    heads: Heads
    method: str
    tables: Sequence[Table]


def train(
    corpora: Sequence[Corpus],
    encoder: Encoder,
    *,
    explicit_only: bool = False,
    limit: int | None = None,
    seed: int = 0,
) -> Trained:
    """`limit` bounds the implicit examples of each corpus; every other kind gets a fifth of it."""
    learnt, held = _split(corpora, explicit_only, limit, seed)
    vectors = encoder.encode_cached([example.pair for example in learnt + held])
    labels = _labels(learnt, held)
    targets = {task: Targets.of(learnt, task, names) for task, names in labels.items()}
    heads = fit_heads(learnt, vectors[: len(learnt)], targets, Recipe(), seed)
    features = heads.features(vectors[len(learnt) :])

    # The model is for pairs without a connective, so those alone set priors and temperatures.
    aim = IMPLICIT if any(example.kind == IMPLICIT for example in held) else None
    usual = np.array([aim in (None, example.kind) for example in learnt])
    rows = [i for i, example in enumerate(held) if example.sense and aim in (None, example.kind)]
    dev = [held[row] for row in rows]
    by_task, method = {}, ""
    for task, head in heads.by_task.items():
        examples, inputs = (held, features) if task == "type" else (dev, features[rows])
        evidence = head.logits(inputs)
        prior = np.zeros(len(head.labels)) if task == "type" else targets[task].log_prior(usual)
        wanted = Targets.of(examples, task, head.labels)
        sharpness = calibration.best_sharpness(evidence, prior, wanted)
        if task == "sense":
            if explicit_only:
                unlabelled = sharpness * head.logits(_implicit_features(corpora, encoder, heads))
                prior = calibration.estimated_prior(unlabelled, prior, head.labels)
                method = "class shares estimated from the text of implicit pairs, without labels"
            else:
                balance = _best_balance(head, sharpness * evidence, prior, dev)
                prior = calibration.flattened(prior, head.labels, balance)
                method = f"class balance {balance}, for macro-F1 on dev data"
            method = f"Temperature {1 / sharpness:.2f}, for likelihood on dev data; {method}."
        by_task[task] = calibration.rescaled(head, sharpness, prior)
    heads = replace(heads, by_task=by_task)
    scores = _dev_scores(dev, heads, features[rows])
    title = "Dev scores" + (", on explicit relations without their connective" * explicit_only)
    return Trained(heads, method, [data_table(corpora, learnt), score_table(title, scores)])


def _split(
    corpora: Sequence[Corpus], explicit_only: bool, limit: int | None, seed: int
) -> tuple[list[Example], list[Example]]:
    def gather(split: str, most: int | None) -> list[Example]:
        found = [example for corpus in corpora for example in examples_of(corpus, split)]
        if explicit_only:
            return at_most([e for e in found if e.kind == REMOVED], {REMOVED: most})
        others = {example.kind: most and max(1, most // 5) for example in found}
        return at_most(found, others | {IMPLICIT: most})

    learnt, held = gather("train", limit), gather("dev", limit and max(1, limit // 5))
    check_enough(learnt, corpora)
    if any(example.sense for example in held):
        return learnt, held
    sensed = [example for example in learnt if example.sense]
    folds = folds_of(sensed, seed)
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


def _implicit_features(corpora: Sequence[Corpus], encoder: Encoder, heads: Heads) -> Array:
    relations = [
        relation
        for corpus in corpora
        for relation in [r for r in corpus.select() if r.split in (None, "train")][:_UNLABELLED]
    ]
    pairs = [(clean(first), clean(second)) for first, second in (r.pair for r in relations)]
    return heads.features(encoder.encode_cached([pair for pair in pairs if all(pair)]))


def _best_balance(head: Head, evidence: Array, log_prior: Array, dev: Sequence[Example]) -> float:
    classes = np.array([at_level(label, 1) for label in head.labels])
    names = np.unique(classes)
    gold = np.array([at_level(example.sense or "", 1) for example in dev])[:, None] == names
    corpus = np.array([example.corpus for example in dev])

    def mean_f1(balance: float) -> float:
        logits = evidence + calibration.flattened(log_prior, head.labels, balance)
        answers = (softmax(logits) @ (classes[:, None] == names)).argmax(axis=1)
        given = answers[:, None] == np.arange(len(names))
        parts = [corpus == name for name in np.unique(corpus)]
        scores = [metrics.macro_f1(metrics.count(gold[part], given[part])) for part in parts]
        return float(np.average(scores, weights=[part.sum() for part in parts]))

    return max(_BALANCES, key=mean_f1)


def _dev_scores(dev: Sequence[Example], heads: Heads, features: Array) -> list[Scored]:
    predictions = sense_predictions(heads, features)
    scores = []
    for corpus in sorted({example.corpus for example in dev}):
        rows = [row for row, example in enumerate(dev) if example.corpus == corpus]
        relations = as_relations([dev[row] for row in rows])
        scores.append((corpus, score_predictions(relations, [predictions[row] for row in rows])))
    return scores
