"""A user's table with a row of facts for each document."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from explicitate.core.documents import Document
from explicitate.core.errors import InputError, located_at
from explicitate.core.messages import notify
from explicitate.core.text import composed, normalise_language
from explicitate.io.documents.sources import ids_of
from explicitate.io.tables.formats import Source, open_table
from explicitate.io.tables.table import Table, as_json, is_blank

_KEYS = ("document", "id", "file", "filename", "name")
# What R and pandas call the column in which they number the rows.
_OF_ROW_NUMBERS = ("column_1", "Unnamed: 0", "X", "...1")


class Metadata:
    """A row names its document in one of the usual columns, or else in the first."""

    def __init__(self, source: Source, encoding: str | None = None) -> None:
        self._rows: dict[str, dict[str, object]] = {}
        with open_table(source, required=(), encoding=encoding) as table:
            self._name, self._language = table.name, (table.find("language") or "").strip()
            self._key = _key_column(table)
            for row in table:
                name = composed(row.text(self._key).strip().replace("\\", "/"))
                cells = {c.strip(): as_json(v) for c, v in row.cells.items() if not is_blank(v)}
                cells.pop(self._key.strip(), None)
                if name and self._rows.setdefault(name, cells) != cells:
                    raise InputError(
                        f"{table.where(row.line)} is a second row for '{name:.80}'. Keep one."
                    )
        # Rows may name files, of which `a.txt` and `a.md` have the ids `a` and `a.md`.
        self._rows = dict(zip(ids_of([*self._rows]), self._rows.values())) | self._rows

    def added_to(self, document: Document) -> Document | None:
        """None if no row has the document's id, its path from the folder, or its file's name."""
        name = PurePosixPath(document.id).name
        for key in (document.id, f"{document.meta.get('folder')}/{name}", name):
            if (cells := self._rows.get(composed(key))) is not None:
                meta, language = {**document.meta, **cells}, document.language
                if (
                    self._language
                    and self._language in cells
                    and not (language or document.made_by)
                ):
                    with located_at(self._name):
                        language = normalise_language(str(meta.pop(self._language)))
                return replace(document, meta=meta, language=language)
        return None

    def join(self, documents: Iterable[Document]) -> Iterator[Document]:
        missing, first = 0, ""
        for document in documents:
            if (joined := self.added_to(document)) is None:
                missing, first = missing + 1, first or document.id
            yield joined or document
        if missing:
            notify(
                f"{self._name} has no row for {missing:,} of the documents, such as '{first}'. "
                f"Its column '{self._key}' should hold their ids."
            )


def _key_column(table: Table) -> str:
    first, *others = table.columns
    if others and first in _OF_ROW_NUMBERS and all(row.text(first).isdigit() for row in table):
        first = others[0]
    return next(filter(None, map(table.find, _KEYS)), first)
