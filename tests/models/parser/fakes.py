"""A model whose answers a test decides."""

from dataclasses import replace

from explicitate.core.relations import prediction_from
from explicitate.models.base import Model
from tests.tiny import Parsing

SENSES = {
    "Contingency.Cause.Result": 0.6,
    "Expansion.Conjunction": 0.25,
    "Comparison.Contrast": 0.1,
    "Temporal.Asynchronous.Precedence": 0.05,
}


class FakeModel(Parsing, Model):
    """Gives every pair `senses`."""

    name = fingerprint = "fake"

    def __init__(self, senses=SENSES):
        self.answer, self.senses = senses, tuple(senses)
        self.batches = []

    def _label(self, gaps, cache):
        pairs, language = [gap.pair for gap in gaps], gaps[0].language
        self.batches.append((language, list(pairs)))
        answer = replace(prediction_from(self.answer, truncated=False), connective="so")
        return [answer] * len(pairs)
