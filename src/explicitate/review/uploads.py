"""An uploaded file as reviews: a table of pairs, documents, or a result with its corrections."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import PurePath

from explicitate.core.errors import InputError, unworded
from explicitate.core.messages import noticing, notify, option
from explicitate.core.text import TOKEN
from explicitate.io.documents.reading import read_documents
from explicitate.io.documents.sources import INPUT_FORMATS, without_suffix
from explicitate.io.results.columns import argument_columns
from explicitate.io.results.pairs import open_pairs
from explicitate.io.results.relation_table import RESULT_COLUMNS
from explicitate.io.tables.table import MissingColumnsError, as_text, fold
from explicitate.models.base import Model
from explicitate.review.pairs import review_of_table
from explicitate.review.store import Review
from explicitate.review.texts import review_of

MAX_DOCUMENTS = 2_000

_NEVER_PAIRS = {
    suffix
    for format, suffixes in INPUT_FORMATS.items()
    if format not in ("table", "jsonl", "text")
    for suffix in suffixes
}


@dataclass(frozen=True)
class Upload:
    """How to read a file. `name` gives its format and appears in messages, and is never opened."""

    name: str
    language: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    arg1: str | None = None
    arg2: str | None = None
    text_field: str | None = None
    id_field: str | None = None
    sentence_per_line: bool = False

    def reviews(self, data: bytes, model: Model) -> list[Review]:
        """The first review has the notices of the whole file."""
        notices: list[str] = []
        with noticing(notices.append):
            first, *others = self._read(data, model, notices)
        return [replace(first, notices=[*dict.fromkeys(notices)]), *others]

    def _read(self, data: bytes, model: Model, notices: list[str]) -> list[Review]:
        suffix = PurePath(self.name).suffix.lower()
        if suffix in _NEVER_PAIRS or self.text_field:
            return self._documents(data)
        headings: Sequence[str] = ()
        try:
            if review := self._pairs(data, model):
                return [review]
        except MissingColumnsError as error:
            self._check_columns(headings := error.headings)
        except InputError:
            # Prose, and JSON Lines with a broken line, are no table but may well be documents.
            if suffix in INPUT_FORMATS["table"] or self.arg1 or self.arg2:
                raise
        notices.clear()
        try:
            reviews = self._documents(data)
        except InputError as error:
            if option("text_field") not in unworded(error):
                raise
            raise self._unclear(
                f"has no column of texts or pairs. Found: {_listed(headings)}"
            ) from error
        if headings and reviews[0].due and len(columns := _like_arguments(reviews)) > 1:
            raise self._unclear(f"may hold texts, or pairs in {_listed(columns)}")
        return reviews

    def _check_columns(self, headings: Sequence[str]) -> None:
        """A person who has named the column of an argument means pairs."""
        given, present = {"arg1": self.arg1, "arg2": self.arg2}, {*map(fold, headings)}
        if any(given.values()):
            wrong = (option(role) for role in given if fold(given[role] or role) not in present)
            raise InputError(
                f"{self.name} has the columns {_listed(headings)}. Correct {' and '.join(wrong)}."
            )

    def _unclear(self, problem: str) -> InputError:
        return InputError(
            f"{self.name} {problem}. For pairs, name two columns in {option('arg1')} and "
            f"{option('arg2')}. If each row is a text, name its column in {option('text_field')}."
        )

    def _pairs(self, data: bytes, model: Model) -> Review | None:
        file = io.BytesIO(data)
        file.name = self.name
        named = {"arg1": self.arg1, "arg2": self.arg2}
        with open_pairs(file, named, sheet=self.sheet, encoding=self.encoding) as t:
            arg1, arg2 = argument_columns(t, named).values()
            if all(map(t.find, RESULT_COLUMNS)):
                return None
            if t.left_out:
                notify(f"A download will hold the table alone, without {', '.join(t.left_out)}.")
            name = without_suffix(PurePath(self.name).name).removesuffix("-labelled")
            return review_of_table(t, name, model, arg1, arg2, self.language)

    def _documents(self, data: bytes) -> list[Review]:
        errors: list[InputError] = []
        how = {name: value for name, value in vars(self).items() if name not in ("arg1", "arg2")}
        reviews = []
        for document in islice(
            read_documents(data, on_error=errors.append, **how), MAX_DOCUMENTS + 1
        ):
            try:
                reviews.append(review_of(document))
            except InputError as error:
                errors.append(error)
        if len(reviews) > MAX_DOCUMENTS:
            raise InputError(f"{self.name} has over {MAX_DOCUMENTS:,} documents. Split the file.")
        if not reviews:
            raise errors[0] if errors else InputError(f"{self.name} holds no text.")
        if errors:
            notify(f"{len(errors):,} could not be read, first of all: {unworded(errors[0])}")
        return reviews


def _listed(columns: Sequence[str]) -> str:
    return ", ".join(f"'{column:.40}'" for column in columns[:20] if column) or "none"


def _like_arguments(reviews: Sequence[Review]) -> list[str]:
    """The other columns of a table of texts that are numbered, or mostly hold several words."""
    rows = [review.head["meta"] for review in reviews[:20]]

    def is_like(column: str) -> bool:
        wordy = sum(len(TOKEN.findall(as_text(row.get(column))[:100])) > 2 for row in rows)
        is_text = isinstance(rows[0][column], str)
        return is_text and (column.endswith(("1", "2")) or 2 * wordy > len(rows))

    return [*filter(is_like, rows[0])]
