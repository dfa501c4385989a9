"""From relations and a system's answers to scores, with intervals, baselines and calibration.

`score(judge(relations, predictions, FOUR_WAY))` is the whole path. Several judgements, such as
one for each language, are scored as their mean.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from explicitate.core.errors import InputError
from explicitate.core.relations import Prediction, Relation
from explicitate.core.senses import ONE_AGAINST_REST, LabelSet, label_set_at
from explicitate.evaluation import metrics
from explicitate.evaluation.metrics import Flags, Metric, Numbers, estimate, paired_test
from explicitate.evaluation.scores import (
    Baseline,
    Calibration,
    ConfidenceBand,
    Difference,
    LabelScore,
    Score,
)

NO_LABEL = "(none)"

#: A model's prediction, or bare senses joined by semicolons.
Answer = Prediction | str

BANDS = 10


@dataclass(frozen=True)
class Judgement:
    """A system's decisions on the relations whose first sense has a label: relations by labels."""

    label_set: LabelSet
    first: Flags
    acceptable: Flags
    predicted: Flags
    languages: NDArray[np.str_]
    #: The probability that each answer gave its label, or NaN.
    confidence: Numbers

    def rows(self, kept: Flags) -> "Judgement":
        arrays = {name: x[kept] for name, x in vars(self).items() if name != "label_set"}
        return replace(self, **arrays)

    def by_language(self) -> dict[str, "Judgement"]:
        codes = dict.fromkeys(self.languages.tolist())
        return {code: self.rows(self.languages == code) for code in codes}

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


def senses_in(answer: Answer) -> list[str]:
    """The senses that an answer names: none for an empty one."""
    text = answer if isinstance(answer, str) else answer.sense or ""
    return [sense for sense in text.split(";") if sense]


def judge(
    relations: Sequence[Relation],
    answers: Sequence[Answer],
    label_set: LabelSet,
    rule: str = "first",
) -> Judgement:
    """Judge one answer a relation. An answer outside the label set is wrong.

    Only an answer's first sense counts, except one against the rest, where each is a yes. Of a
    relation's several senses, `rule` accepts the `first` or `any`.
    """
    if len(answers) != len(relations):
        raise InputError(
            f"There are {len(answers)} predictions for {len(relations)} relations. "
            "Give one for each relation, in order."
        )
    counted = None if label_set is ONE_AGAINST_REST else 1
    predicted = _flags([senses_in(answer)[:counted] for answer in answers], label_set)
    first = gold_flags(relations, label_set)
    acceptable = first if rule == "first" else _flags([r.senses for r in relations], label_set)
    if not first.any():
        raise InputError(
            f"None of the {len(relations)} relations has a sense in the label set "
            f"{label_set.name}. Score them at level 1, or on another label set."
        )
    languages = np.array([relation.language or "unknown" for relation in relations])
    confidence = np.array([_confidence(answer, label_set) for answer in answers], dtype=float)
    whole = Judgement(label_set, first, acceptable, predicted, languages, confidence)
    return whole.rows(first.sum(axis=1) > 0)


def gold_flags(relations: Sequence[Relation], label_set: LabelSet) -> Flags:
    """The label of each relation's first sense."""
    return _flags([relation.senses[:1] for relation in relations], label_set)


def _flags(rows: Sequence[Sequence[str]], label_set: LabelSet) -> Flags:
    label_of = cache(label_set.label_of)
    flags = np.zeros((len(rows), len(label_set.labels)), dtype=bool)
    for row, senses in enumerate(rows):
        for label in filter(None, map(label_of, senses)):
            flags[row, label_set.labels.index(label)] = True
    return flags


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
        labels=label_scores(np.array([part.counts for part in parts]), label_set.labels),
        confusion=_confusion(parts) if one_label else {},
    )


def score_predictions(relations: Sequence[Relation], predictions: Sequence[Answer]) -> Score:
    """Score the class of one prediction for each relation. Several languages give their mean."""
    label_set = label_set_at(1, [relation.sense for relation in relations if relation.sense])
    return score(*judge(relations, predictions, label_set).by_language().values())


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


def label_scores(counts: Numbers, labels: Sequence[str]) -> dict[str, LabelScore]:
    """From the counts of several parts: for each label, the mean of those whose gold has it."""
    scores = {}
    for index, label in enumerate(labels):
        own = counts[counts[:, metrics.GOLD, index] > 0, :, index : index + 1]
        if len(own):
            precision, recall, f1 = metrics.precision(own), metrics.recall(own), metrics.f1(own)
            means = float(precision.mean()), float(recall.mean()), float(f1.mean())
            scores[label] = LabelScore(*means, int(own[:, metrics.GOLD].sum()))
    return scores


def _confusion(parts: Sequence[Judgement]) -> dict[str, dict[str, int]]:
    gold = np.concatenate([part.gold for part in parts])
    predicted = np.concatenate([part.predicted for part in parts])
    matrix = gold.T.astype(int) @ np.column_stack([predicted, ~predicted.any(axis=1)])
    names = [*parts[0].label_set.labels, NO_LABEL]
    rows = {name: row for name, row in zip(names, matrix) if row.any()}
    columns = [i for i, name in enumerate(names) if name in rows or matrix[:, i].any()]
    return {name: {names[i]: int(row[i]) for i in columns} for name, row in rows.items()}


def calibration(judgement: Judgement) -> Calibration | None:
    """Accuracy in ten bands of confidence of equal width; None if no answer has a confidence."""
    stated = judgement.rows(~np.isnan(judgement.confidence))
    right = (stated.predicted & stated.acceptable).any(axis=1)
    return calibration_of(stated.confidence, right) if stated.confidence.size else None


def calibration_of(stated: ArrayLike, right: ArrayLike) -> Calibration:
    """From the probability that was given to each claim, and whether the claim was true."""
    confidence = np.asarray(stated)
    band_of = np.minimum((confidence * BANDS).astype(int), BANDS - 1)
    bands = tuple(
        ConfidenceBand(
            low=100 * band / BANDS,
            high=100 * (band + 1) / BANDS,
            relations=int(inside.sum()),
            confidence=100 * float(confidence[inside].mean()),
            accuracy=100 * float(np.asarray(right)[inside].mean()),
        )
        for band in range(BANDS)
        if (inside := band_of == band).any()
    )
    gaps = sum(band.relations * abs(band.confidence - band.accuracy) for band in bands)
    return Calibration(gaps / len(confidence), bands)


def _confidence(answer: Answer, label_set: LabelSet) -> float | None:
    if isinstance(answer, str) or (label := label_set.label_of(answer.sense)) is None:
        return None
    if label in answer.probabilities:
        return answer.probabilities[label]
    return label_set.distribution(answer.sense_probabilities).get(label)
