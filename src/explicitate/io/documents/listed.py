"""Files with one document a line or a row, and our own results, which are such files too."""

import io
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import IO, Any

from explicitate.core.documents import Document
from explicitate.core.errors import InputError, unworded
from explicitate.core.messages import option
from explicitate.core.text import MAX_CHARACTERS, normalise_language
from explicitate.io.decoding import choose_encoding
from explicitate.io.documents.prose import within_limit
from explicitate.io.documents.sources import Source
from explicitate.io.tables.formats import open_table
from explicitate.io.tables.table import (
    MissingColumnsError,
    Table,
    as_json,
    as_text,
    find_column,
    is_blank,
    unique_names,
)

Found = Iterator[Document | InputError]

# A result is some thirty times as long as its text.
_LONGEST_LINE = 40 * MAX_CHARACTERS
_ADVICE = (
    f"Name the field that holds the text with {option('text_field')}, or label a table of pairs "
    "with `explicitate predict`."
)


@dataclass(frozen=True)
class ResultReader:
    """How our own outputs are recognised and read, which `io.results` knows."""

    in_record: Callable[[Mapping[str, object]], Document | None]
    columns: tuple[str, ...]
    in_table: Callable[[Table], Iterator[Document]]


@dataclass(frozen=True)
class Fields:
    """The names of a record's text and id, if they are not `text` and `id`."""

    results: ResultReader
    text: str | None = None
    id: str | None = None

    def advice(self, names: Sequence[str]) -> str:
        """What to do when the text or the id is not among these."""
        if find_column(self.text or "text", names, "the record") is not None:
            return f"Correct {option('id_field')}."
        return f"Correct {option('text_field')}." if self.text else _ADVICE

    def document(self, record: Mapping[str, object], default_id: str) -> Document:
        if result := self.results.in_record(record):
            return result
        names = list(record)
        wanted = (self.text or "text", self.id or "id", "language")
        places = [find_column(name, names, "the record") for name in wanted]
        if places[0] is None or (self.id and places[1] is None):
            found = ", ".join(f"'{name:.40}'" for name in names[:20]) or "none"
            advice = self.advice(names)
            raise InputError(
                f"there is no field '{wanted[places.index(None)]}'. Found: {found}. {advice}"
            )
        text, name, language = (None if at is None else record[names[at]] for at in places)
        if isinstance(text, dict | list | bytes):
            raise InputError(
                f"'{wanted[0]}' holds a list, an object or bytes. Give the text itself."
            )
        meta = {key: as_json(record[key]) for at, key in enumerate(names) if at not in places}
        if isinstance(meta.get("meta"), dict):
            meta = meta.pop("meta") | meta
        return Document(
            default_id if is_blank(name) else as_text(name),
            within_limit(as_text(text)),
            language=normalise_language(as_text(language)) if as_text(language).strip() else None,
            meta=meta,
        )


def in_json_lines(file: IO[bytes], source: Source, fields: Fields, encoding: str | None) -> Found:
    """Each line is read by itself, so that a broken one does not stop the others."""
    if file.seekable():
        encoding = choose_encoding(file, encoding=encoding, name=source.name)
        file.seek(0)

    def document(line: str, default_id: str) -> Document:
        return fields.document(_record(line, text.encoding), default_id)

    text = io.TextIOWrapper(file, encoding or "utf-8", "surrogateescape")
    lines = (
        x.removeprefix("\ufeff").strip() for x in iter(lambda: text.readline(_LONGEST_LINE), "")
    )
    try:
        filled = ((place, line) for place, line in enumerate(lines, 1) if line)
        for number, (place, line) in enumerate(filled, 1):
            yield _tried(f"{source.name}, line {place}", document, line, f"{source.id}:{number}")
    except UnicodeError as error:
        raise InputError(f"{source.name} is not text in the encoding {text.encoding}.") from error
    finally:
        text.detach()


def _record(line: str, encoding: str) -> dict[str, Any]:
    try:
        line.encode()
        record = json.loads(line, strict=False)
    except UnicodeEncodeError:
        raise InputError(
            f"this is not text in the encoding {encoding}. Name the file's encoding with "
            f"{option('encoding')}, or save it as UTF-8."
        ) from None
    except ValueError as error:
        fault = str(error).replace("line 1 ", "").partition(" (char")[0]
        raise InputError(f"this is not valid JSON ({fault}). Correct or remove it.") from error
    if not isinstance(record, dict):
        raise InputError('this is not an object. Write a document as {"id": …, "text": …}.')
    return record


def in_table(
    file: IO[bytes], source: Source, fields: Fields, encoding: str | None, sheet: str | None
) -> Found:
    if not file.seekable():
        file = io.BytesIO(file.read())
    opened = partial(open_table, file, sheet=sheet, encoding=encoding)
    # The header is found by its columns, so each kind of table has to be asked for.
    try:
        with opened(required=fields.results.columns) as table:
            yield from fields.results.in_table(table)
            return
    except MissingColumnsError as error:
        if len({*fields.results.columns} - {*error.headings}) == 1:  # A result that lost a column.
            raise
    try:
        with opened(required=[fields.text or "text", *filter(None, [fields.id])]) as table:
            for number, row in enumerate(table, 1):
                cells = {column: row.cells.get(column) for column in table.columns}
                yield _tried(table.where(row.line), fields.document, cells, f"{source.id}:{number}")
    except MissingColumnsError as error:
        raise InputError(
            f"{unworded(error)} {fields.advice(error.headings)} A table of results needs "
            f"the columns {', '.join(fields.results.columns)}."
        ) from error


def in_parquet(file: IO[bytes], source: Source, fields: Fields, types: dict[str, Any]) -> Found:
    """Row by row, where a table would be refused whole for one long cell. Fills in `types`."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        parquet = pq.ParquetFile(file, pre_buffer=False)
        names = unique_names(parquet.schema_arrow.names)
        if {*fields.results.columns} <= {*names}:
            yield from in_table(file, source, fields, None, None)
            return
        types.update(zip(names, parquet.schema_arrow.types))
        batches = parquet.iter_batches(batch_size=32, use_threads=False)
        rows = (row for batch in batches for row in batch.rename_columns(names).to_pylist())
        for n, row in enumerate(rows, 1):
            yield _tried(f"{source.name}, row {n}", fields.document, row, f"{source.id}:{n}")
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(
            f"{source.name} cannot be read as Parquet: {error} Write it again."
        ) from error


def _tried(place: str, read: Callable[..., Document], *arguments: object) -> Document | InputError:
    try:
        return read(*arguments)
    except InputError as error:
        return InputError(f"{place}: {unworded(error)}")
    except RecursionError:
        return InputError(f"{place}: a value is nested too deeply. Remove it.")
