"""JSON and JSON Lines."""

import io
import json
import re
from collections.abc import Iterator, Sequence
from typing import IO, Any

from explicitate.core.errors import InputError
from explicitate.io.decoding import LINE_CHARACTERS, decode, lines
from explicitate.io.tables.table import Row, Table, fold, place, survey

#: A JSON array is parsed whole; JSON Lines are streamed and have no such limit.
JSON_BYTES = 100_000_000
_START = re.compile(r"""\s*(\{\s*["'}]|\[\s*([\[{"]|]\s*$))""")
_OBJECT_ON_A_LINE_AND_MORE = re.compile(r"\s*\{[^\r\n]*\}[ \t]*[\r\n]\s*\S")


def is_json(file: IO[bytes], name: str, encoding: str) -> bool:
    start = _start(file, encoding, 4096)
    return bool(_START.match(start) or (start and name.lower().endswith((".json", ".jsonl"))))


def read_json(file: IO[bytes], name: str, encoding: str, required: Sequence[str]) -> Table:
    """One object a line, an array of objects, or an object around such an array."""
    start = _start(file, encoding, LINE_CHARACTERS)
    named_lines = name.lower().endswith(".jsonl") and not start.startswith(("[", "{\n", "{\r"))
    if named_lines or _OBJECT_ON_A_LINE_AND_MORE.match(start):
        format = "jsonl"

        def read() -> Iterator[Row]:
            for number, line in enumerate(lines(file, encoding, name), 1):
                if line.strip():
                    yield _row(_parse(line.rstrip(), name, number), name, format, number)
    else:
        document = _document(file, name, encoding)
        array = _array_in(document, required)
        format = "jsonl" if array is None else "json"

        def read() -> Iterator[Row]:
            for number, record in enumerate([document] if array is None else array, 1):
                yield _row(record, name, format, number)

    return survey(
        read, name=name, format=format, headings=None, required=required, encoding=encoding
    )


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
            'object. Write each pair as {"arg1": "...", "arg2": "..."}.'
        )
    return Row(line, record)
