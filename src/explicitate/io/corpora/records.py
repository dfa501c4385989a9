"""The rows of a corpus that is published as one delimited file with a header."""

import csv
import io
from collections.abc import Collection, Iterator
from pathlib import Path

from explicitate.core.errors import InputError
from explicitate.core.messages import option
from explicitate.io.decoding import decode
from explicitate.io.tables.delimited import find_separator

Record = dict[str, str]


def records(
    file: Path, encoding: str | None, required: Collection[str], *, quoted: bool = True
) -> Iterator[tuple[int, Record]]:
    """Each row by lower-case column name, with the number of its last line."""
    text = decode(file.read_bytes(), encoding=encoding, name=str(file))
    reader = csv.reader(
        io.StringIO(text, newline=None),
        delimiter=find_separator(lambda: io.StringIO(text, newline=None), list(required))[0],
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
    )
    try:
        header = [name.strip().lower() for name in next(filter(None, reader), [])]
        if missing := [name for name in required if name not in header]:
            advice = f"Check the file, or name its format with {option('corpus_format')}."
            plain = "The first line must name the columns, without quotation marks."
            raise InputError(
                f"{file}, line 1: the header lacks {', '.join(missing)}. "
                f"{advice if quoted else plain}"
            )
        for cells in reader:
            # Files that were joined repeat their header.
            names = [cell.strip(" \ufeff").lower() for cell in cells[:2]]
            if not any(map(str.strip, cells)) or names == header[:2]:
                continue
            if len(cells) != len(header):
                raise InputError(
                    f"{file}, line {reader.line_num}: found {len(cells)} fields where the header "
                    f"has {len(header)}. Look for a cut line or a stray separator."
                )
            yield reader.line_num, dict(zip(header, cells))
    except csv.Error as error:
        raise InputError(f"{file}, line {reader.line_num}: {error}. Check the line.") from None
