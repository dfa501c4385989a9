"""JSON and JSON Lines."""

import io
import json
from collections.abc import Iterator, Sequence
from typing import IO, Any

from explicitate.errors import InputError
from explicitate.tables import limits
from explicitate.tables.decoding import decode, lines
from explicitate.tables.header import fold
from explicitate.tables.survey import survey
from explicitate.tables.table import Row, Table, place


def read_json(file: IO[bytes], name: str, encoding: str, required: Sequence[str]) -> Table:
    """One object a line, an array of objects, or an object around such an array."""
    if _is_one_document(file, encoding):
        format, records = "json", _records(_document(file, name, encoding), required)

        def read() -> Iterator[Row]:
            return (_row(record, name, format, number) for number, record in enumerate(records, 1))
    else:
        format = "jsonl"

        def read() -> Iterator[Row]:
            for number, line in enumerate(lines(file, encoding, name), 1):
                if line.strip():
                    yield _row(_parse(line.rstrip(), name, number), name, format, number)

    return survey(
        read, name=name, format=format, headings=None, required=required, encoding=encoding
    )


def _is_one_document(file: IO[bytes], encoding: str) -> bool:
    file.seek(0)
    start = file.read(limits.CELL_CHARACTERS).decode(encoding, "ignore").lstrip("\ufeff \t\r\n")
    first, _, rest = start.partition("\n")
    return bool(start) and not (first.startswith("{") and rest.lstrip("\r\n").startswith("{"))


def _document(file: IO[bytes], name: str, encoding: str) -> Any:
    if file.seek(0, io.SEEK_END) > limits.JSON_BYTES:
        raise InputError(
            f"{name} is one JSON value of more than {limits.JSON_BYTES // 10**6} MB. "
            "Save it as JSON Lines, one object a line, which has no limit."
        )
    file.seek(0)
    return _parse(decode(file.read(), encoding=encoding, name=name), name, 1)


def _records(document: Any, required: Sequence[str]) -> list[Any]:
    if isinstance(document, dict) and not {*map(fold, document)} & {*map(fold, required)}:
        arrays = [
            value
            for value in document.values()
            if isinstance(value, list) and value and isinstance(value[0], dict)
        ]
        if len(arrays) == 1:
            return arrays[0]
    return document if isinstance(document, list) else [document]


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
            'object. Write each pair as {"arg1": "...", "arg2": "..."}.'
        )
    return Row(line, record)
