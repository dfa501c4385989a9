"""An uploaded file as reviews: a table of pairs, documents, or a result with its corrections."""

import io
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import PurePath

from explicitate.api.sharing import SharedLabeller
from explicitate.core.errors import InputError, unworded
from explicitate.core.messages import noticing, notify, option
from explicitate.io.documents.sources import INPUT_FORMATS, without_suffix
from explicitate.io.results.columns import argument_columns
from explicitate.io.results.inputs import read_documents
from explicitate.io.results.pairs import open_pairs
from explicitate.io.results.relation_table import RESULT_COLUMNS
from explicitate.io.tables.table import MissingColumnsError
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

    def reviews(self, data: bytes, model: SharedLabeller) -> list[Review]:
        """The first review has the notices of the whole file."""
        notices: list[str] = []
        with noticing(notices.append):
            first, *others = self._read(data, model, notices)
        return [replace(first, notices=[*dict.fromkeys(notices)]), *others]

    def _read(self, data: bytes, model: SharedLabeller, notices: list[str]) -> list[Review]:
        suffix = PurePath(self.name).suffix.lower()
        not_pairs = None
        if suffix not in _NEVER_PAIRS and not self.text_field:
            try:
                if review := self._pairs(data, model):
                    return [review]
            except InputError as error:
                is_table = suffix in INPUT_FORMATS["table"]
                lacks_columns = isinstance(error, MissingColumnsError)
                if self.arg1 or self.arg2 or (is_table and not lacks_columns):
                    raise
                not_pairs = error if is_table or suffix in INPUT_FORMATS["jsonl"] else None
            notices.clear()
        try:
            return self._documents(data)
        except InputError as error:
            if isinstance(not_pairs, MissingColumnsError) and option("text_field") in unworded(
                error
            ):
                advice = f"If each row is a document, use {option('text_field')}."
                raise InputError(f"{unworded(not_pairs)} {advice}") from error
            raise

    def _pairs(self, data: bytes, model: SharedLabeller) -> Review | None:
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
