"""Files with one document a line or a row, and our own results, which are such files too."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import IO, Any

from explicitate.core.documents import Document
from explicitate.core.errors import InputError, unworded
from explicitate.core.messages import noticing, option
from explicitate.core.text import MAX_CHARACTERS, normalise_language
from explicitate.io.decoding import choose_encoding, lines
from explicitate.io.documents.prose import within_limit
from explicitate.io.documents.sources import Reading, Source
from explicitate.io.results.corrections import Corrections
from explicitate.io.results.relation_table import RESULT_COLUMNS, documents_of
from explicitate.io.results.schema import Record, document_from_record, is_result
from explicitate.io.results.skimming import skimmed
from explicitate.io.tables.formats import open_table
from explicitate.io.tables.table import (
    MissingColumnsError,
    Table,
    as_json,
    as_text,
    find_column,
    is_blank,
)

# A result is some thirty times as long as its text.
_LONGEST_LINE = 40 * MAX_CHARACTERS


@dataclass(frozen=True)
class Entry:
    found: Document | InputError
    #: None where not even that could be read.
    id: str | None = None
    #: The user's other fields as the file has them, and their Arrow types if it states any.
    fields: Mapping[str, object] = field(default_factory=dict)
    types: Mapping[str, Any] = field(default_factory=dict)


def entry_of(document: Document) -> Entry:
    return Entry(document, document.id, document.meta)


def _entry(record: Record, place: str, default_id: str, how: Reading) -> Entry:
    wanted = (how.text_field or "text", how.id_field or "id", "language")
    names, fields, id = list(record), dict(record), None
    try:
        if is_result(record):
            return entry_of(document_from_record(record))
        places = [find_column(name, names, "the record") for name in wanted]
        text, id, language = (None if at is None else record[names[at]] for at in places)
        fields = {name: record[name] for at, name in enumerate(names) if at not in places}
        if isinstance(fields.get("meta"), dict):
            fields = fields.pop("meta") | fields
        if places[0] is None or (how.id_field and places[1] is None):
            found = ", ".join(f"'{name:.40}'" for name in names[:20]) or "none"
            missing, advice = wanted[places.index(None)], _advice(names, how)
            raise InputError(f"there is no field '{missing}'. Found: {found}. {advice}")
        if isinstance(text, dict | list | bytes):
            raise InputError(
                f"'{wanted[0]}' holds a list, an object or bytes. Give the text itself."
            )
        document = Document(
            default_id if is_blank(as_json(id)) else as_text(id),
            within_limit(as_text(text)),
            language=None if is_blank(as_json(language)) else normalise_language(as_text(language)),
            meta=as_json(fields),
        )
        return Entry(document, document.id, fields)
    except (InputError, RecursionError) as error:
        return Entry(_located(error, place), as_text(id) or None, fields)


def _located(error: InputError | RecursionError, place: str) -> InputError:
    if isinstance(error, RecursionError):
        return InputError(f"{place}: a value is nested too deeply. Remove it.")
    return InputError(f"{place}: {unworded(error)}")


def _advice(names: Sequence[str], how: Reading) -> str:
    """What to do when the text or the id is not among these."""
    if find_column(how.text_field or "text", names, "the record") is not None:
        return f"Correct {option('id_field')}."
    if how.text_field:
        return f"Correct {option('text_field')}."
    return (
        "Label a table of pairs with `explicitate predict`. "
        f"Or name the field that holds the text with {option('text_field')}."
    )


def in_json_lines(file: IO[bytes], source: Source, how: Reading) -> Iterator[Entry]:
    """Each line is read by itself, so that a broken one does not stop the others."""
    encoding = how.encoding or "utf-8"
    if file.seekable():
        encoding = choose_encoding(file, encoding=how.encoding, name=source.name)
    stripped = map(str.strip, lines(file, encoding, source.name, _LONGEST_LINE))
    filled = ((f"{source.name}, line {n}", line) for n, line in enumerate(stripped, 1) if line)
    for number, (place, line) in enumerate(filled, 1):
        if how.skimming and (document := skimmed(line)):
            yield entry_of(document)
            continue
        try:
            yield _entry(_record(line, encoding), place, f"{source.id}:{number}", how)
        except (InputError, RecursionError) as error:
            yield Entry(_located(error, place))


def _record(line: str, encoding: str) -> Record:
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


def first_record(path: Path) -> Record:
    """It tells what a file of JSON Lines holds. It is empty for any other file, or a broken one."""
    if path.suffix.lower() in (".jsonl", ".ndjson") and path.is_file():
        with suppress(OSError, ValueError, RecursionError), path.open("rb") as file:
            text = lines(file, json.detect_encoding(file.read(4)), path.name, _LONGEST_LINE)
            if isinstance(first := json.loads(next(filter(str.strip, text), "")), dict):
                return first
    return {}


def holds_results(source: Source) -> bool:
    """Whether `parse` or `annotate` wrote it, even if it has since been corrected or copied."""
    if source.format == "table":
        opened = open_table(source.path, required=RESULT_COLUMNS)
        with suppress(InputError), noticing(lambda _: None), opened:
            return True
    return is_result(first_record(source.path))


def in_table(file: IO[bytes], source: Source, how: Reading) -> Iterator[Entry]:
    opened = partial(open_table, file, name=source.name, sheet=how.sheet, encoding=how.encoding)
    # The header is found by its columns, so each kind of table has to be asked for.
    try:
        with opened(required=RESULT_COLUMNS) as table:
            yield from map(entry_of, documents_of(Corrections(table)))
            return
    except MissingColumnsError as error:
        if len({*RESULT_COLUMNS} - {*error.headings}) == 1:  # A result that lost a column.
            raise
    try:
        with opened(required=[how.text_field or "text", *filter(None, [how.id_field])]) as table:
            yield from _in_rows(table, source, how)
    except MissingColumnsError as error:
        raise InputError(
            f"{unworded(error)} {_advice(error.headings, how)} A table of results needs "
            f"the columns {', '.join(RESULT_COLUMNS)}."
        ) from error


def in_parquet(file: IO[bytes], source: Source, how: Reading) -> Iterator[Entry]:
    """Row by row, where a table would be refused whole for one long cell."""
    from explicitate.io.tables.parquet import unchecked_parquet

    table = unchecked_parquet(file, source.name, batch_size=32)
    if {*RESULT_COLUMNS} <= {*table.columns}:
        return in_table(file, source, how)
    return _in_rows(table, source, how)


def _in_rows(table: Table, source: Source, how: Reading) -> Iterator[Entry]:
    for number, row in enumerate(table, 1):
        cells = {column: row.cells.get(column) for column in table.columns}
        entry = _entry(cells, table.where(row.line), f"{source.id}:{number}", how)
        yield replace(entry, types=table.arrow_types)
