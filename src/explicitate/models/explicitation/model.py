"""What an explicitation folder records, and the models that it opens as."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from explicitate.core.errors import ModelError
from explicitate.core.relations import Gap, Prediction, prediction_from
from explicitate.core.runtime import Runtime
from explicitate.core.senses import sum_to_level
from explicitate.encoders.cache import VectorCache
from explicitate.encoders.pretrained import Pretrained
from explicitate.models.base import Model
from explicitate.models.explicitation.candidates import Connectives, open_gap
from explicitate.models.explicitation.scorers import scorer_kind
from explicitate.models.explicitation.voting import (
    CountClassifier,
    Numbers,
    TrainedClassifier,
    lead_at_every_level,
    vote,
    weigh,
)
from explicitate.models.folder import MANIFEST, ModelFolder
from explicitate.models.languages import with_plainest_connective

METHOD = "explicitation"
DEFAULT_LM = "FacebookAI/roberta-base"
DEFAULT_LM_REVISION = "e2da8e2f811d1448a5b465c236feacd80ffbac7b"
CLASSIFIER = "classifier"

_ALTERNATIVES = 5
_EXPLAINED = 10
# However slow the language model, so many pairs share the classifier's batches.
_LEAST_WINDOW = 32


@dataclass(frozen=True)
class Ranker:
    """The language model, and how its ranking of the connectives is used."""

    connectives: Connectives
    #: The language of the connectives, where it is known.
    language: str | None
    lm: str = DEFAULT_LM
    revision: str = DEFAULT_LM_REVISION
    template: str = "paper"
    rule: str = "marginal"
    exact: bool = False
    #: The mean probability of each connective on unlabelled pairs, by which it is divided.
    prior: Sequence[float] | None = None


def read_parts(
    folder: ModelFolder, runtime: Runtime
) -> tuple[Ranker | None, TrainedClassifier | None]:
    """With no classifier, counts give the senses. With no ranker, it reads bare pairs."""
    try:
        ranker, classifier = folder.settings["ranker"], folder.settings["classifier"]
        if not ranker and not classifier:
            raise TypeError("it has neither a ranker nor a classifier")
        if classifier:
            classifier = TrainedClassifier(
                folder.path / CLASSIFIER, classifier["max_tokens"], runtime
            )
        return ranker and Ranker(**ranker), classifier
    except (KeyError, TypeError) as error:
        raise ModelError(
            f"{folder.path / MANIFEST} is damaged ({type(error).__name__}: {error}). "
            "Copy the model again, or make it anew."
        ) from error


class ExplicitationModel(Model):
    """A prediction's `details` has `votes`, the heaviest connectives with what each adds to each
    class, and `mass_left`, the weight of those that were not classified.
    """

    def __init__(
        self,
        folder: ModelFolder,
        ranker: Ranker,
        classifier: TrainedClassifier | None,
        runtime: Runtime,
    ) -> None:
        self.name, self.fingerprint = folder.name, folder.fingerprint
        lm = Pretrained(ranker.lm, ranker.revision)
        if lm.revision != ranker.revision:
            raise ModelError(
                f"The language model {ranker.lm} has changed since this model was made with it. "
                "Restore it, or compose the model again."
            )
        self.scorer = scorer_kind(lm)(lm, ranker.connectives, runtime, ranker.template)
        self.classifier = classifier or CountClassifier(ranker.connectives)
        self.senses = self.classifier.senses
        self.window = max(self.scorer.chunk, _LEAST_WINDOW)
        self._ranker = ranker
        # Looking up counts costs nothing, so only a transformer is stopped early.
        self._lead = lead_at_every_level(self.senses) if classifier and not ranker.exact else None
        # Neither a tokenizer nor a network with a hook on it can serve two threads at once.
        self._lock = threading.Lock()

    def _label(self, gaps: Sequence[Gap], cache: VectorCache | None) -> list[Prediction]:
        pairs = [gap.pair for gap in gaps]
        with self._lock:
            scores, cut = self.scorer.encode_pairs(pairs, cache)
            weights = weigh(scores, self._ranker.rule, self._ranker.prior)
            connectives, classify = self.scorer.connectives, self.classifier.classify
            votes = vote(pairs, connectives, weights, classify, len(self.senses), self._lead)
        predictions = map(self._prediction, np.exp(scores), weights, votes.shares, votes.left, cut)
        return [
            with_plainest_connective(prediction, gap)
            if gap.language and self._ranker.language not in (None, gap.language)
            else prediction
            for prediction, gap in zip(predictions, gaps)
        ]

    def _prediction(
        self, likelihoods: Numbers, weights: Numbers, shares: Numbers, left: float, cut: bool
    ) -> Prediction:
        connectives = self.scorer.connectives
        totals = shares.sum(axis=0) / shares.sum()
        prediction = prediction_from(dict(zip(self.senses, totals.tolist())), truncated=cut)
        # The connective to show is chosen without the prior, which favours the rarest words.
        support = shares[:, self.senses.index(prediction.sense or "")]
        fit = likelihoods * np.divide(
            support, weights, out=np.zeros_like(weights), where=support > 0
        )
        ranked = {connectives[c]: float(fit[c] / fit.sum()) for c in _largest(fit, _ALTERNATIVES)}
        votes = [
            {
                "connective": connectives[c],
                "probability": float(likelihoods[c]),
                "weight": float(weights[c]),
                "adds": sum_to_level(dict(zip(self.senses, shares[c].tolist())), 1),
            }
            for c in _largest(shares.sum(axis=1), _EXPLAINED)
        ]
        details = {"votes": votes, "mass_left": float(left)}
        return replace(
            prediction, connective=next(iter(ranked), None), connectives=ranked, details=details
        )


class SupervisedModel(Model):
    """The paper's supervised baseline: the classifier reads the pair with no connective."""

    def __init__(self, folder: ModelFolder, classifier: TrainedClassifier) -> None:
        self.name, self.fingerprint = folder.name, folder.fingerprint
        self.senses = classifier.senses
        self._classifier = classifier
        self._lock = threading.Lock()

    def _label(self, gaps: Sequence[Gap], cache: VectorCache | None) -> list[Prediction]:
        pairs = [gap.pair for gap in gaps]
        tokenizer, max_tokens = self._classifier.tokenizer, self._classifier.max_tokens
        with self._lock:
            found = self._classifier.classify([(arg1, "", arg2) for arg1, arg2 in pairs])
            cuts = [open_gap(pair, tokenizer, max_tokens)[1] for pair in pairs]
        predictions = (
            prediction_from(dict(zip(self.senses, row)), truncated=cut)
            for row, cut in zip(found.tolist(), cuts)
        )
        return list(map(with_plainest_connective, predictions, gaps))


def open_model(folder: ModelFolder, runtime: Runtime) -> Model:
    ranker, classifier = read_parts(folder, runtime)
    if ranker:
        return ExplicitationModel(folder, ranker, classifier, runtime)
    assert classifier
    return SupervisedModel(folder, classifier)


def _largest(values: Numbers, count: int) -> list[int]:
    return [int(i) for i in np.argsort(-values, kind="stable")[:count] if values[i] > 0]
