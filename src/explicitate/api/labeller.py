"""A loaded model, and the jobs that it does."""

from collections.abc import Callable, Iterable, Iterator
from os import PathLike
from typing import Any

from explicitate.core.documents import Document, Documents
from explicitate.core.relations import Gap, Pair, Prediction, Predictions
from explicitate.models.base import Model, Usage
from explicitate.models.folder import unversioned


class Labeller:
    """A loaded model. Get one from `load`. A copy of it, in any process, opens the model anew."""

    def __init__(self, model: Model, reopen: Callable[[], "Labeller"] | None = None) -> None:
        #: The method at work, for the package's own jobs. Programs should not rely on it.
        self.model = model
        self._reopen = reopen

    def __repr__(self) -> str:
        return f"<explicitate model {self.version}>"

    def __reduce__(self) -> tuple[object, ...]:
        return (self._reopen, ()) if self._reopen else (Labeller, (self.model,))

    @property
    def name(self) -> str:
        return unversioned(self.model.name)

    @property
    def version(self) -> str:
        """The name that loads these very weights in any release, such as `base@2`."""
        return self.model.name

    @property
    def classes(self) -> tuple[str, ...]:
        """The level-1 labels: the keys of a prediction's `probabilities`."""
        return self.model.classes

    @property
    def usage(self) -> Usage | None:
        """A chat model's counts so far, of pairs, requests, invalid answers and tokens."""
        return self.model.usage

    def predict(self, pairs: Iterable[Pair | Gap], *, language: str | None = None) -> Predictions:
        """One prediction for each `(arg1, arg2)`, in order. Arg1 is the text that comes first.

        A `Gap` in place of a pair gives its context too. `language`, a code such as `lt`, is that
        of the connective; by default it is detected.
        """
        return Predictions(self.model.stream(pairs, language=language))

    def stream(
        self, pairs: Iterable[Pair | Gap], *, language: str | None = None
    ) -> Iterator[Prediction]:
        """As `predict`, but lazy: memory does not grow with the number of pairs."""
        return self.model.stream(pairs, language=language)

    def predict_table(
        self,
        table: Any,
        output: str | PathLike[str] | None = None,
        *,
        arg1: str = "arg1",
        arg2: str = "arg2",
        before: str | None = None,
        after: str | None = None,
        language: str | None = None,
        sheet: str | int | None = None,
        encoding: str | None = None,
        sort: str = "input",
        force: bool = False,
    ) -> Any:
        """Add the predictions to a table of pairs, as the command `predict` does.

        A data frame gives a new frame of the same kind. A file gives a list of rows that has
        `to_pandas`, or is streamed to `output`, whose path is returned. `arg1`, `arg2`, `before`
        and `after` name columns. `language` overrides a column of that name. `sort="uncertain"`
        puts the least confident rows first. `force` writes over an output that was changed.
        """
        from explicitate.api.tables import predict_table

        columns = {"arg1": arg1, "arg2": arg2, "before": before, "after": after}
        given = {"language": language, "sheet": sheet, "encoding": encoding}
        return predict_table(self.model, table, output, sort=sort, force=force, **columns, **given)

    def predict_task(
        self,
        source: str | PathLike[str],
        output: str | PathLike[str],
        *,
        language: str | None = None,
        encoding: str | None = None,
        force: bool = False,
    ) -> Any:
        """Answer a DISRPT file or a CoNLL 2016 folder in the task's format. Gives the path."""
        from explicitate.api.shared_tasks import predict_task

        how: dict[str, Any] = {"language": language, "encoding": encoding, "force": force}
        return predict_task(source, output, lambda: self.model, **how)

    def annotate(self, text: str, language: str | None = None) -> Document:
        """The relations between adjacent sentences. Offsets count code points of `text`."""
        [document] = self.annotate_many([text], language=language)
        return document

    def annotate_many(
        self, documents: Iterable[Document | str], *, language: str | None = None
    ) -> Documents:
        """As `annotate`, lazily and in order. `language` is that of documents which name none."""
        from explicitate.models import parsing

        return Documents(parsing.annotate_many(self.model, documents, language=language))

    def parse(
        self,
        text: str | Document,
        language: str | None = None,
        *,
        lexicon: str | PathLike[str] | None = None,
        lexicon_only: bool = False,
    ) -> Document:
        """Every relation of a text, with its connective and arguments as spans.

        `lexicon`, a DiMLex file or a table, names more connectives, or with `lexicon_only` all.
        """
        [document] = self.parse_many(
            [text], language=language, lexicon=lexicon, lexicon_only=lexicon_only
        )
        return document

    def parse_many(
        self,
        documents: Iterable[Document | str],
        *,
        language: str | None = None,
        lexicon: str | PathLike[str] | None = None,
        lexicon_only: bool = False,
    ) -> Documents:
        """As `parse`, lazily and in order. `language` is that of documents which name none."""
        from explicitate.models import parsing

        parsed = parsing.parse_many(
            self.model, documents, language=language, lexicon=lexicon, lexicon_only=lexicon_only
        )
        return Documents(parsed)
