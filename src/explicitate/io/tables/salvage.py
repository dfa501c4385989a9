"""Setting aside the broken rows of a text table, where `open_table` would refuse all of it.

`open_table` stays the judge of a row. It is shown runs of rows under the file's header, and a run
that it refuses is halved until the fault stands alone.

The libraries' own ways to skip bad lines will not do. After one open quotation mark, pyarrow and
pandas drop all the rows that follow; one bad byte or one broken JSON line makes them refuse a file.
"""

import csv
import io
import json
import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from explicitate.core.errors import InputError
from explicitate.io.decoding import choose_encoding
from explicitate.io.tables.delimited import find_separator
from explicitate.io.tables.formats import open_table
from explicitate.io.tables.table import Table

_RUN = 256
_JSON_LINES, _DELIMITED = {".jsonl", ".ndjson"}, {".csv", ".tsv"}


@dataclass(frozen=True)
class BrokenRow:
    line: int
    reason: str
    text: str


@contextmanager
def open_salvaged(
    path: Path,
    name: str,
    required: Sequence[str],
    encoding: str | None,
    report: Callable[[BrokenRow], None],
) -> Iterator[Table]:
    """The sound rows of the file `name`, which lies at `path`. The others go to `report`."""
    suffixes = set(Path(name.lower()).suffixes)
    with ExitStack() as stack:

        def opened(local: Path, encoding: str | None) -> Table:
            raw = stack.enter_context(io.FileIO(local))
            raw.name = name
            file = io.BufferedReader(raw)
            return stack.enter_context(open_table(file, required=required, encoding=encoding))

        try:
            table = opened(path, encoding)
        except InputError:
            if not suffixes & (_JSON_LINES | _DELIMITED):
                raise
            with path.open("rb") as file:
                encoding = choose_encoding(file, encoding=encoding, name=name)
            copy = Path(stack.enter_context(TemporaryDirectory()), "copy")
            salvage = _Salvage(encoding, required, report)
            if not salvage.copy_sound_rows(path, copy, json_lines=bool(suffixes & _JSON_LINES)):
                raise
            table = opened(copy, encoding)
        yield table


@dataclass(frozen=True)
class _Salvage:
    encoding: str
    required: Sequence[str]
    report: Callable[[BrokenRow], None]

    def copy_sound_rows(self, source: Path, target: Path, *, json_lines: bool) -> bool:
        """Broken rows become blank lines, so numbers stay. False if rows cannot be told apart."""
        with (
            suppress(UnicodeError, csv.Error),
            self._text(source, "r") as lines,
            self._text(target, "w") as copy,
        ):
            records: Iterator[list[str]]
            if json_lines:
                # Twice, since a lone object is read as JSON rather than as JSON Lines.
                head = 2 * [json.dumps(dict.fromkeys(self.required, "")) + "\n"]
                records, line = ([text] for text in lines), 1
            else:
                separator, header = find_separator(lambda: _rewound(lines), self.required)
                head = list(islice(_rewound(lines), header.line))
                if self._fault(head):
                    return False
                copy.writelines(head)
                records, line = _delimited_records(lines, separator), len(head) + 1
            while run := list(islice(records, _RUN)):
                copy.writelines(self._sift(head, run, line))
                line += sum(map(len, run))
            return True
        return False

    def _sift(self, head: list[str], run: list[list[str]], line: int) -> list[str]:
        lines = [text for record in run for text in record]
        if not (fault := self._fault(head + lines)):
            return lines
        if len(run) == 1:
            # The message counts from the top of the run, so its place is left out.
            reason = re.sub(r"^The table(, line \d+(, column \d+)?)?", "The row", fault)
            self.report(BrokenRow(line, reason, "".join(lines).rstrip("\r\n")))
            return len(lines) * ["\r\n"]
        first, second = run[: len(run) // 2], run[len(run) // 2 :]
        middle = line + sum(map(len, first))
        return self._sift(head, first, line) + self._sift(head, second, middle)

    def _fault(self, lines: list[str]) -> str | None:
        file = io.BytesIO("".join(lines).encode(self.encoding, "surrogateescape"))
        try:
            with open_table(file, required=self.required, encoding=self.encoding):
                return None
        except InputError as error:
            return str(error)

    def _text(self, path: Path, mode: str) -> IO[str]:
        return path.open(mode, encoding=self.encoding, errors="surrogateescape", newline="")


def _rewound(file: IO[str]) -> IO[str]:
    file.seek(0)
    return file


def _delimited_records(lines: Iterator[str], separator: str) -> Iterator[list[str]]:
    """The lines of each record. One whose quotation marks go wrong ends with its first line."""
    again: deque[str] = deque()

    def take(record: list[str]) -> Iterator[str]:
        while line := again.popleft() if again else next(lines, ""):
            record.append(line)
            yield line

    while True:
        record: list[str] = []
        try:
            if next(csv.reader(take(record), delimiter=separator, strict=True), None) is None:
                return
        except csv.Error:
            again.extendleft(reversed(record[1:]))
            del record[1:]
        yield record
