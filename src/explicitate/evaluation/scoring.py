"""From relations and a system's answers to scores, with intervals and baselines.

`score(judge(relations, predictions, FOUR_WAY))` is the whole path. Several judgements, such as
one for each language, are scored as their mean.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from explicitate.errors import InputError
from explicitate.evaluation import metrics
from explicitate.evaluation.label_sets import ONE_AGAINST_REST, LabelSet
from explicitate.evaluation.metrics import Flags, Numbers
from explicitate.evaluation.results import Baseline, Difference, LabelScore, Score
from explicitate.evaluation.significance import Metric, estimate, paired_test
from explicitate.relations import Prediction, Relation

#: For a relation with several senses: only the first is right, or any of them is.
RULES = ("first", "any")
NO_LABEL = "(none)"


@dataclass(frozen=True)
class Judgement:
    """A system's decisions on the relations whose first sense has a label: relations by labels."""

    label_set: LabelSet
    first: Flags
    acceptable: Flags
    predicted: Flags

    def gold_for(self, predicted: Flags) -> Flags:
        """A right answer is credited to its own label; a wrong one counts against the first."""
        if self.label_set is ONE_AGAINST_REST:
            return self.acceptable
        right = (predicted & self.acceptable).any(axis=-1, keepdims=True)
        return np.where(right, predicted, self.first)

    @property
    def gold(self) -> Flags:
        return self.gold_for(self.predicted)

    @property
    def outcomes(self) -> Flags:
        return metrics.outcomes(self.gold, self.predicted)

    @property
    def counts(self) -> Numbers:
        return metrics.count(self.gold, self.predicted)


def answer(prediction: Prediction | str, label_set: LabelSet) -> tuple[str | None, float | None]:
    """The label that a prediction or a bare sense comes to, and its probability if known."""
    if isinstance(prediction, str):
        return label_set.label_of(prediction), None
    if summed := label_set.distribution(prediction.sense_probabilities):
        return max(summed.items(), key=lambda entry: entry[1])
    label = label_set.label_of(prediction.sense)
    return label, prediction.probabilities.get(label or "")


def judge(
    relations: Sequence[Relation],
    predictions: Sequence[Prediction | str],
    label_set: LabelSet,
    rule: str = "first",
) -> Judgement:
    """Judge one label a relation. An answer outside the label set is wrong."""
    answers = [answer(prediction, label_set)[0] for prediction in predictions]
    return judge_decisions(relations, metrics.one_hot(answers, label_set.labels), label_set, rule)


def judge_decisions(
    relations: Sequence[Relation], predicted: Flags, label_set: LabelSet, rule: str = "first"
) -> Judgement:
    """Judge a row of decisions for each relation, leaving out those that have no label."""
    if rule not in RULES:
        raise InputError(f"The rule for several senses is {' or '.join(RULES)}, not '{rule}'.")
    first = gold_flags(relations, label_set)
    acceptable = first.copy()
    if rule == "any":
        for row, relation in zip(acceptable, relations):
            labels = set(map(label_set.label_of, relation.senses))
            row[:] = [label in labels for label in label_set.labels]
    kept = first.any(axis=1)
    if not kept.any():
        raise InputError(
            f"None of the {len(relations)} relations has a sense in the label set "
            f"{label_set.name}. Score them at level 1, or on another label set."
        )
    return Judgement(label_set, first[kept], acceptable[kept], predicted[kept])


def gold_flags(relations: Sequence[Relation], label_set: LabelSet) -> Flags:
    """The label of each relation's first sense."""
    return metrics.one_hot([label_set.label_of(r.sense) for r in relations], label_set.labels)


def score(*parts: Judgement, seed: int = 0) -> Score:
    """The scores of one judgement, or the mean of several with equal weight."""
    label_set = parts[0].label_set
    outcomes = [part.outcomes for part in parts]
    one_label = label_set is not ONE_AGAINST_REST
    return Score(
        relations=sum(map(len, outcomes)),
        macro_f1=estimate(metrics.macro_f1, outcomes, seed),
        accuracy=estimate(metrics.accuracy, outcomes, seed) if one_label else None,
        baselines=_baselines(parts) if one_label else _always_true(parts),
        labels=_by_label(parts),
        confusion=_confusion(parts) if one_label else {},
    )


def compare(
    first: Sequence[Judgement], second: Sequence[Judgement], seed: int = 0
) -> dict[str, Difference]:
    """The lead of one system over another that was judged on the same parts."""
    tested: dict[str, Metric] = {"macro_f1": metrics.macro_f1}
    if first[0].label_set is not ONE_AGAINST_REST:
        tested["accuracy"] = metrics.accuracy
    ours, theirs = ([part.outcomes for part in parts] for parts in (first, second))
    return {name: paired_test(metric, ours, theirs, seed) for name, metric in tested.items()}


def _baselines(parts: Sequence[Judgement]) -> dict[str, Baseline]:
    labels = parts[0].label_set.labels
    shares = np.concatenate([part.first for part in parts]).mean(axis=0)
    constant_answers = np.eye(len(labels), dtype=bool)
    always = np.array(
        [[metrics.count(part.gold_for(row), row) for part in parts] for row in constant_answers]
    )
    # Guessing by frequency mixes the constant answers, and so do its expected counts.
    guessing = np.tensordot(shares, always, axes=1)
    commonest = int(shares.argmax())
    return {
        name: Baseline(float(metrics.macro_f1(c).mean()), float(metrics.accuracy(c).mean()))
        for name, c in [(f"always {labels[commonest]}", always[commonest]), ("chance", guessing)]
    }


def _always_true(parts: Sequence[Judgement]) -> dict[str, Baseline]:
    counts = np.array([metrics.count(part.gold, np.ones_like(part.gold)) for part in parts])
    return {"always true": Baseline(float(metrics.macro_f1(counts).mean()), None)}


def _by_label(parts: Sequence[Judgement]) -> dict[str, LabelScore]:
    counts = np.array([part.counts for part in parts])
    gold = counts[:, metrics.GOLD]

    def mean(metric: Metric, label: int) -> float:
        return float(metric(counts)[gold[:, label] > 0, label].mean())

    return {
        label: LabelScore(
            mean(metrics.precision, index),
            mean(metrics.recall, index),
            mean(metrics.f1, index),
            int(gold[:, index].sum()),
        )
        for index, label in enumerate(parts[0].label_set.labels)
        if gold[:, index].any()
    }


def _confusion(parts: Sequence[Judgement]) -> dict[str, dict[str, int]]:
    gold = np.concatenate([part.gold for part in parts])
    predicted = np.concatenate([part.predicted for part in parts])
    matrix = metrics.confusion_matrix(gold, np.column_stack([predicted, ~predicted.any(axis=1)]))
    names = [*parts[0].label_set.labels, NO_LABEL]
    rows = {name: row for name, row in zip(names, matrix) if row.any()}
    columns = [i for i, name in enumerate(names) if name in rows or matrix[:, i].any()]
    return {name: {names[i]: int(row[i]) for i in columns} for name, row in rows.items()}
