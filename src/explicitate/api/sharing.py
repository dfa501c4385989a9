"""One model for many threads, whose pairs share its batches."""

import copy
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import islice

from explicitate.api.labeller import Labeller
from explicitate.core.documents import Document
from explicitate.core.messages import task
from explicitate.core.relations import Gap, Prediction

# A long request goes in a window at a time, so that short ones get their turn.
_WINDOW = 64
# More would only take memory, and fewer would make a short text wait for a long one.
_DOCUMENTS_AT_ONCE = 4


@dataclass(frozen=True)
class _Order:
    gaps: Sequence[Gap]
    answer: Future[list[Prediction]] = field(default_factory=Future)


class SharedLabeller(Labeller):
    """Whatever arrives while the model is busy makes its next batch, so no timer is needed.

    Each step opens a `task`, so a progress listener that raises stops the work of its thread.
    `on_batch` hears the number of pairs in each batch.
    """

    def __init__(
        self, labeller: Labeller, on_batch: Callable[[int], None] = lambda size: None
    ) -> None:
        # A copy has all that the model has, its parser too, and differs only in how it labels.
        shared = copy.copy(labeller.model)
        vars(shared).update(_label=self._order, window=_WINDOW)
        super().__init__(shared)
        self.fingerprint, self.senses = shared.fingerprint, shared.senses
        self._label, self._on_batch = labeller.model._label, on_batch
        self._waiting: deque[_Order] = deque()
        self._workers = ThreadPoolExecutor(shared.callers, "model")
        self._taking = threading.Lock()
        self._documents = threading.Semaphore(_DOCUMENTS_AT_ONCE)

    def read(self, document: Document, *, annotate: bool = False) -> Document:
        """`parse` or `annotate` one document, when its turn has come."""
        with self._documents, task("Reading"):
            [result] = (self.annotate_many if annotate else self.parse_many)([document])
        return result

    def _order(self, gaps: Sequence[Gap], cache: object) -> list[Prediction]:
        with task("Labelling"):
            self._waiting.append(order := _Order(gaps))
            self._workers.submit(self._serve_waiting)
            return order.answer.result()

    def _serve_waiting(self) -> None:
        with self._taking:
            orders = [self._waiting.popleft() for _ in range(len(self._waiting))]
        if not (gaps := [gap for order in orders for gap in order.gaps]):
            return
        self._on_batch(len(gaps))
        try:
            predictions = iter(self._label(gaps, None))
        except Exception as error:
            for order in orders:
                order.answer.set_exception(error)
        else:
            for order in orders:
                order.answer.set_result(list(islice(predictions, len(order.gaps))))
