"""The rows of a corpus that is published as one delimited file with a header."""

import csv
import io
from collections.abc import Collection, Iterator
from pathlib import Path

from explicitate.corpora.text_files import read_text
from explicitate.errors import InputError

Record = dict[str, str]


def records(
    file: Path, encoding: str | None, required: Collection[str], *, quoted: bool = True
) -> Iterator[tuple[int, Record]]:
    """Each row by lower-case column name, with the number of its last line."""
    text = read_text(file, encoding).removeprefix("\ufeff").lstrip("\n")
    reader = csv.reader(
        io.StringIO(text, newline="\n"),
        delimiter=max("\t,;", key=text.partition("\n")[0].count),
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
    )
    try:
        header = [name.strip().lower() for name in next(reader, [])]
        if missing := [name for name in required if name not in header]:
            raise InputError(
                f"{file}, line 1: the header lacks {', '.join(missing)}. "
                "Check the file, or name its format with --corpus-format."
            )
        for cells in reader:
            if not any(map(str.strip, cells)):
                continue
            if len(cells) != len(header):
                raise InputError(
                    f"{file}, line {reader.line_num}: found {len(cells)} fields where the header "
                    f"has {len(header)}. Look for a cut line or a stray separator."
                )
            yield reader.line_num, dict(zip(header, cells))
    except csv.Error as error:
        raise InputError(f"{file}, line {reader.line_num}: {error}. Check the line.") from None
