"""The public entry points, which `explicitate` re-exports."""

import os
from collections.abc import Iterable, Iterator

from explicitate.models.base import Model, Runtime
from explicitate.models.loading import DEFAULT_MODEL, load_model
from explicitate.relations import Document, Pair, Prediction


class Labeller:
    """A loaded model. Get one from `load`."""

    def __init__(self, model: Model) -> None:
        self._model = model

    def __repr__(self) -> str:
        return f"<explicitate model {self.name}>"

    @property
    def name(self) -> str:
        return self._model.name

    @property
    def classes(self) -> tuple[str, ...]:
        """The level-1 labels: the keys of a prediction's `probabilities`."""
        return self._model.classes

    def predict(self, pairs: Iterable[Pair], *, language: str | None = None) -> list[Prediction]:
        """One prediction for each `(arg1, arg2)`, in order. Arg1 is the text that comes first.

        `language`, a code such as `lt`, is that of the connective; by default it is detected.
        """
        return self._model.predict(pairs, language=language)

    def stream(self, pairs: Iterable[Pair], *, language: str | None = None) -> Iterator[Prediction]:
        """As `predict`, but lazy: memory does not grow with the number of pairs."""
        return self._model.stream(pairs, language=language)

    def annotate(self, text: str, language: str | None = None) -> Document:
        """The relations between adjacent sentences. Offsets count code points of `text`."""
        from explicitate.documents.annotate import annotate

        return annotate(self._model, text, language=language)


def load(
    model: str | os.PathLike[str] = DEFAULT_MODEL,
    *,
    device: str = "cpu",
    threads: int | None = None,
) -> Labeller:
    """Load a built-in model by name, or a folder that `explicitate train` wrote."""
    return Labeller(load_model(model, Runtime(device, threads)))
