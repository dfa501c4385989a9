"""JSON and JSON Lines."""

import io
import json
import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import IO, Any

from explicitate.core.errors import InputError
from explicitate.io.decoding import LINE_CHARACTERS, check_line, decode, lines
from explicitate.io.tables.table import BrokenRow, Row, Skip, Table, fold, place, survey

#: A JSON array is parsed whole; JSON Lines are streamed and have no such limit.
JSON_BYTES = 100_000_000
_START = re.compile(r"""\s*(\{\s*["'}]|\[\s*([\[{"]|]\s*$))""")
_NAMED_JSON = re.compile(r"\.(jsonl?|ndjson)(\.(gz|bz2|zst|lz4))?$", re.IGNORECASE)
_NAMED_LINES = re.compile(r"\.(jsonl|ndjson)(\.(gz|bz2|zst|lz4))?$", re.IGNORECASE)
_ONE_VALUE = re.compile(r"\[\s*[{\]]|\{[\r\n]")
_OBJECT_ON_A_LINE_AND_MORE = re.compile(r"\s*\{[^\r\n]*\}[ \t]*[\r\n]\s*\S")


def is_json(file: IO[bytes], name: str, encoding: str) -> bool:
    start = _start(file, encoding, 4096)
    return bool(_START.match(start) or (start and _NAMED_JSON.search(name)))


def read_json(
    file: IO[bytes], name: str, encoding: str, required: Sequence[str], skip: Skip | None
) -> Table:
    """One object a line, an array of objects, or an object around such an array."""
    start = _start(file, encoding, LINE_CHARACTERS)
    named_lines = _NAMED_LINES.search(name) and not _ONE_VALUE.match(start)
    if named_lines or _OBJECT_ON_A_LINE_AND_MORE.match(start):
        read = partial(json_lines, file, name, encoding)
        return survey(read, name=name, format="jsonl", headings=None, required=required, skip=skip)
    document = _document(file, name, encoding)
    array = _array_in(document, required)
    format = "jsonl" if array is None else "json"
    records = enumerate([document] if array is None else array, 1)
    rows = [_row(record, name, format, number) for number, record in records]
    return survey(rows.__iter__, name=name, format=format, headings=None, required=required)


def json_lines(file: IO[bytes], name: str, encoding: str) -> Iterator[Row | BrokenRow]:
    """Each line is read by itself, so that a broken one does not stop the others."""
    for number, line in enumerate(lines(file, encoding, name), 1):
        try:
            check_line(line, number, encoding, name)
            if line.strip():
                yield _row(_parse(line.rstrip(), name, number), name, "jsonl", number)
        except InputError as error:
            yield BrokenRow(number, error.args[0], line.rstrip("\r\n"))


def _start(file: IO[bytes], encoding: str, size: int) -> str:
    file.seek(0)
    return file.read(size).decode(encoding, "ignore").lstrip("\ufeff \t\r\n")


def _document(file: IO[bytes], name: str, encoding: str) -> Any:
    if file.seek(0, io.SEEK_END) > JSON_BYTES:
        raise InputError(
            f"{name} is one JSON value of more than {JSON_BYTES // 10**6} MB. "
            "Save it as JSON Lines, one object a line, which has no limit."
        )
    file.seek(0)
    return _parse(decode(file.read(), encoding=encoding, name=name), name, 1)


def _array_in(document: Any, required: Sequence[str]) -> list[Any] | None:
    if isinstance(document, dict) and not {*map(fold, document)} & {*map(fold, required)}:
        arrays = [
            value
            for value in document.values()
            if isinstance(value, list) and value and isinstance(value[0], dict)
        ]
        if len(arrays) == 1:
            return arrays[0]
    return document if isinstance(document, list) else None


def _parse(text: str, name: str, first_line: int) -> Any:
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name}, line {first_line + error.lineno - 1}, column {error.colno} is not valid "
            f"JSON: {error.msg.removesuffix(' at')}. Correct or remove it."
        ) from error
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{name}, line {first_line}: a value is nested too deeply, or a number has thousands "
            "of digits. Correct or remove it."
        ) from error


def _row(record: object, name: str, format: str, line: int) -> Row:
    if not isinstance(record, dict):
        raise InputError(
            f"{place(name, format, line)} is {json.dumps(record, ensure_ascii=False):.60}, not an "
            'object. Write each row as {"name": "text", ...}.'
        )
    return Row(line, record)
