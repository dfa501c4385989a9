"""The public entry points, which `explicitate` re-exports."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from explicitate.corpora.corpus import Corpus
from explicitate.errors import InputError
from explicitate.evaluation.results import Evaluation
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


def read_corpus(
    source: str | os.PathLike[str],
    *,
    corpus_format: str | None = None,
    split_scheme: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    columns: Mapping[str, str] | None = None,
) -> Corpus:
    """Read a corpus's file or folder, a labelled table, or a downloaded corpus by its name.

    `columns` gives a table's other headings, as in `{"arg1": "first", "label": "gold"}`.
    """
    from explicitate.corpora import reading

    return reading.read_corpus(
        source,
        corpus_format=corpus_format,
        split_scheme=split_scheme,
        encoding=encoding,
        sheet=sheet,
        columns=columns,
    )


def evaluate(
    corpus: Corpus | str | os.PathLike[str],
    model: Labeller | str | os.PathLike[str] | None = None,
    *,
    predictions: Sequence[Prediction | str] | str | os.PathLike[str] | None = None,
    against: Labeller | Sequence[Prediction | str] | str | os.PathLike[str] | None = None,
    split: str | None = None,
    level: int = 1,
    labels: str | None = None,
    rule: str = "first",
    dev: Corpus | str | os.PathLike[str] | None = None,
    seed: int = 0,
) -> Evaluation:
    """Score a model, or else `predictions`, on a corpus's implicit relations. All is in percent.

    `predictions` is a file, or a sense for each relation of `corpus.select(split)`. `against` is a
    second model or predictions, for a paired test. The rest are as the flags of the command.
    """
    from explicitate.evaluation.protocol import Protocol
    from explicitate.evaluation.selection import select
    from explicitate.evaluation.systems import System, open_system

    def read(source: Corpus | str | os.PathLike[str]) -> Corpus:
        return source if isinstance(source, Corpus) else read_corpus(source)

    def system(given: Labeller | Iterable[Prediction | str] | os.PathLike[str]) -> System:
        if isinstance(given, str | os.PathLike):
            return open_system(given, Runtime())
        return given._model if isinstance(given, Labeller) else list(given)

    if model is not None and predictions is not None:
        raise InputError("Give a model or predictions. To compare them, pass one as `against`.")
    selection = select(read(corpus), split=split, level=level, labels=labels)
    protocol = Protocol(selection, rule, [] if dev is None else [read(dev)], seed)
    if isinstance(predictions, str | os.PathLike):
        first: System = Path(predictions)
    else:
        first = system((model or DEFAULT_MODEL) if predictions is None else predictions)
    second = None if against is None else protocol.answers_of(system(against))
    return protocol.evaluate(protocol.answers_of(first), second)
