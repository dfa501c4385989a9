"""Whether a system's confidence can be believed."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from explicitate.core.relations import Relation
from explicitate.core.senses import LabelSet
from explicitate.evaluation.results import Calibration, ConfidenceBand
from explicitate.evaluation.scoring import Answer, judge, scored_rows

BANDS = 10


def calibration(
    relations: Sequence[Relation],
    answers: Sequence[Answer],
    label_set: LabelSet,
    rule: str = "first",
) -> Calibration | None:
    """Accuracy in ten bands of confidence of equal width; None if no answer has a confidence."""
    scored = scored_rows(relations, label_set)
    stated = np.array([_confidence(answer, label_set) for answer in answers], dtype=float)[scored]
    known = ~np.isnan(stated)
    if not known.any():
        return None
    judgement = judge(relations, answers, label_set, rule)
    right = (judgement.predicted & judgement.acceptable)[known].any(axis=1)
    return calibration_of(stated[known], right)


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
