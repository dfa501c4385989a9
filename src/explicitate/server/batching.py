"""One model for many threads, whose pairs share its batches."""

from collections import defaultdict, deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import islice

from explicitate.models.base import Model
from explicitate.relations import Pair, Prediction


@dataclass(frozen=True)
class _Order:
    pairs: Sequence[Pair]
    language: str | None
    answer: Future[list[Prediction]] = field(default_factory=Future)


class SharedModel(Model):
    """Whatever arrives while the model is busy makes its next batch, so no timer is needed."""

    # A long request goes in a window at a time, so that short ones get their turn.
    window = 64

    def __init__(self, model: Model) -> None:
        self.name, self.fingerprint = model.name, model.fingerprint
        self.senses, self.precision = model.senses, model.precision
        self._model = model
        self._waiting: deque[_Order] = deque()
        self._worker = ThreadPoolExecutor(1, thread_name_prefix="model")

    def _label(self, pairs: Sequence[Pair], language: str | None) -> list[Prediction]:
        order = _Order(pairs, language)
        self._waiting.append(order)
        self._worker.submit(self._serve_waiting)
        return order.answer.result()

    def _serve_waiting(self) -> None:
        by_language = defaultdict(list)
        while self._waiting:
            order = self._waiting.popleft()
            by_language[order.language].append(order)
        for language, orders in by_language.items():
            pairs = [pair for order in orders for pair in order.pairs]
            try:
                predictions = iter(self._model.predict(pairs, language=language))
            except Exception as error:
                for order in orders:
                    order.answer.set_exception(error)
            else:
                for order in orders:
                    order.answer.set_result(list(islice(predictions, len(order.pairs))))
