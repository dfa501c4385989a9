"""What tables of every format share: cells, the header, the rows and the first pass over them."""

import datetime
import json
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from explicitate.core.errors import InputError
from explicitate.core.messages import notify, option

CELL_CHARACTERS = 1_000_000
COLUMNS = 16_384
#: The header is looked for in this many rows that are not empty.
HEADER_ROWS = 50

# Apostrophes that are already there count as part of it, so that the guard can be undone exactly.
_FORMULA = re.compile(r"'*\s*[=+\-@]")
_NUMBER = re.compile(r"[+-]\d+([.,]\d+)?([eE][+-]?\d+)?")
_WHOLE_NUMBER = re.compile(r"([0-9]+)(?:[.,]0+)?")
# An empty cell of R or pandas, and a spreadsheet's failed look-up in English, German and Turkish.
_NOTHING = frozenset({"NA", "<NA>", "#N/A", "#NV", "#YOK"})


def as_json(cell: object) -> Any:
    """The cell in the types that JSON has."""
    if cell is None or isinstance(cell, str | int):
        return cell
    if isinstance(cell, float):
        return cell if math.isfinite(cell) else None if math.isnan(cell) else str(cell)
    if isinstance(cell, dict):
        return {key: as_json(value) for key, value in cell.items()}
    if isinstance(cell, list | tuple):
        return [as_json(value) for value in cell]
    if isinstance(cell, datetime.date | datetime.time):
        return cell.isoformat()
    return cell.hex() if isinstance(cell, bytes) else str(cell)


def as_text(cell: object) -> str:
    """The cell as a CSV file holds it: nothing for an empty one, JSON for a nested one."""
    if isinstance(cell, str):
        return cell
    if type(cell) is int or (type(cell) is float and math.isfinite(cell)):
        return repr(cell)  # As JSON has it, in a tenth of the time.
    value = as_json(cell)
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def without_surrogates(text: str) -> str:
    """Spell out half of a surrogate pair, which JSON can hold and no encoding can."""
    return text.encode("utf-8", "backslashreplace").decode()


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def is_blank(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def without_fraction(text: str) -> str:
    """`7` for `7.0` or `7,0`, which a data frame makes of it in a column that has a gap."""
    return number[1] if (number := _WHOLE_NUMBER.fullmatch(text)) else text


def retyped(name: str) -> str:
    """What a name has in common with its copy from a program that took it for a number: 007, 7."""
    return (number[1].lstrip("0") or "0") if (number := _WHOLE_NUMBER.fullmatch(name)) else name


def guard_formula(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def unguard_formula(text: str) -> str:
    return text[1:] if text.startswith("'") and guard_formula(text[1:]) == text else text


class MissingColumnsError(InputError):
    """A table that can be read, but lacks a column. `headings` are those that it has."""

    headings: Sequence[str] = ()


def fold(name: str) -> str:
    """What ` Arg 1 `, `ARG1` and `arg_1` have in common. Turkish `ı` and `İ` count as `i`."""
    # Letter by letter, since sorting a long run of accents would take quadratic time.
    apart = "".join(unicodedata.normalize("NFKD", letter) for letter in name)
    letters = apart.casefold().replace("ı", "i")
    return "".join(filter(str.isalnum, letters)) or name.strip()


def find_column(wanted: str, headings: Sequence[str], where: str) -> int | None:
    """The position of the heading spelled as `wanted`, or else of the one that is nearly so."""
    folded = fold(wanted)
    near = [position for position, heading in enumerate(headings) if fold(heading) == folded]
    found = [position for position in near if headings[position] == wanted] or near
    if len(found) > 1:
        raise InputError(
            f"{where} has {len(found)} columns named '{wanted}': numbers "
            f"{' and '.join(str(position + 1) for position in found[:5])}. Rename all but one."
        )
    return found[0] if found else None


def missing_columns(required: Sequence[str], headings: Sequence[str], where: str) -> InputError:
    present = {fold(heading) for heading in headings}
    missing = [name for name in required if fold(name) not in present]
    found = [f"'{heading:.40}'" for heading in headings if heading.strip()]
    if not found:
        return MissingColumnsError(f"{where} is empty. It needs a header, and rows under it.")
    advice = "Correct the name, or add the column to the header."
    if flags := " and ".join(option(name) for name in missing if name in ("arg1", "arg2")):
        advice = f"Change the header. Or name your own with {flags}."
    error = MissingColumnsError(
        f"{where} has no column {' or '.join(map(repr, missing))}. Found: {', '.join(found[:20])}"
        f"{', ...' if len(found) > 20 else ''}. {advice}"
    )
    error.headings = headings
    return error


def unique_names(headings: Sequence[str], taken: Iterable[str] = ()) -> tuple[str, ...]:
    """Names that can be keys: a second `note` is `note_2`, a blank third heading `column_3`."""
    used, typed = set(taken), set(headings)
    repeats: dict[str, int] = {}
    names = []
    for position, heading in enumerate(headings, 1):
        name = stem = heading if heading.strip() else f"column_{position}"
        while name in used or (name != heading and name in typed):
            repeats[stem] = repeats.get(stem, 1) + 1
            name = f"{stem}_{repeats[stem]}"
        used.add(name)
        names.append(name)
    return tuple(names)


@dataclass(frozen=True)
class Header:
    """The row that looks most like the header. It is `complete` if it has every required name."""

    line: int = 0
    headings: tuple[str, ...] = ()
    matches: int = 0
    complete: bool = False
    #: The rows above it, in words.
    left_out: tuple[str, ...] = ()

    @property
    def likeness(self) -> tuple[int, int]:
        return self.matches, sum(not is_blank(heading) for heading in self.headings)


def find_header(rows: Iterable[tuple[int, Sequence[object]]], required: Sequence[str]) -> Header:
    """Look past titles and empty rows for the row that has the required names."""
    wanted = {fold(name) for name in required}
    filled = (row for row in rows if not all(map(is_blank, row[1])))
    best, above = Header(), tuple[str, ...]()
    for line, cells in islice(filled, HEADER_ROWS):
        headings = tuple(map(as_text, cells[: COLUMNS + 1]))
        matches = len(wanted & {fold(heading[:500]) for heading in headings})
        header = Header(line, headings, matches, matches == len(wanted), above)
        if not above and not (text := " ".join(headings).strip()).startswith("sep="):
            above = (f"what stands above the header ('{text:.40}')",)
        # A title fills one cell. Among rows that fill more, the first is the likeliest.
        is_title = best.likeness[1] < 2 and header.likeness[1] > best.likeness[1]
        if matches > best.matches or (matches == best.matches and is_title):
            best = header
        if wanted and best.complete:
            break
    return best


@dataclass(frozen=True)
class Row:
    """`line` is where the row starts in a text file, or else its number in the sheet or array.

    `cells` is keyed by `Table.columns`, and may lack some of them.
    """

    line: int
    cells: Mapping[str, object]

    def text(self, column: str) -> str:
        return as_text(self.cells.get(column))

    def filled(self, column: str) -> str:
        """The stripped text, or none where a program has put a sign for nothing, as R puts NA."""
        return "" if (text := self.text(column).strip()) in _NOTHING else text


@dataclass(frozen=True)
class BrokenRow:
    """A row that cannot be used: why, with its place, and what it holds."""

    line: int
    reason: str
    text: str


Skip = Callable[[BrokenRow], None]


@dataclass(frozen=True)
class Table:
    """Iterate over it for its rows, any number of times but one pass at a time."""

    name: str
    format: str
    #: The header as typed, which may have blanks and repeats.
    headings: tuple[str, ...]
    #: A unique name for each heading: the keys of a row's cells.
    columns: tuple[str, ...]
    read: Callable[[], Iterator[Row]]
    size: int = 0
    #: Rows with nothing in them, which are not among the table's rows.
    blank_rows: int = 0
    #: The length and the line of the longest cell.
    longest_cell: tuple[int, int] = (0, 0)
    #: The Python types that each column holds.
    types: Mapping[str, frozenset[type]] = field(default_factory=dict)
    separator: str | None = None
    #: What the file holds besides the table, such as a title, in words.
    left_out: tuple[str, ...] = ()
    #: Columns that a workbook keeps out of sight.
    hidden: frozenset[str] = frozenset()
    #: Columns whose numbers a workbook shows to two places.
    rounded: frozenset[str] = frozenset()
    #: The drop-down list that a workbook gives a column.
    choices: Mapping[str, Sequence[str]] = field(default_factory=dict)
    #: Where the table is a Parquet file, the Arrow type of each column.
    arrow_types: Mapping[str, Any] = field(default_factory=dict)

    def __iter__(self) -> Iterator[Row]:
        return self.read()

    def find(self, name: str) -> str | None:
        """The column headed `name`, in any letter case or spacing, or None."""
        position = find_column(name, self.headings, self.name)
        return None if position is None else self.columns[position]

    def column(self, name: str) -> str:
        """As `find`, for a column that must be there."""
        if (column := self.find(name)) is None:
            raise missing_columns([name], self.headings, self.name)
        return column

    def where(self, line: int) -> str:
        return place(self.name, self.format, line)


def table_of(name: str, columns: Iterable[str], records: Sequence[Mapping[str, object]]) -> Table:
    """Rows that a program holds, numbered from 1."""
    rows, names = [Row(line, cells) for line, cells in enumerate(records, 1)], tuple(columns)
    return Table(name, "frame", names, names, rows.__iter__, size=len(rows))


def place(name: str, format: str, line: int) -> str:
    return f"{name}, {'line' if format in ('csv', 'tsv', 'jsonl') else 'row'} {line}"


def survey(
    read: Callable[[], Iterable[Row | BrokenRow | None]],
    *,
    name: str,
    format: str,
    headings: Sequence[str] | None,
    required: Sequence[str] = (),
    skip: Skip | None = None,
) -> Table:
    """Read the rows once, so that a fault in the last is found before any work is spent on them.

    `read` gives None for a blank row. With `headings` None, the rows' keys are the header. A broken
    row is an error, unless there is a `skip` to tell of it.
    """
    every = dict(zip(unique_names(headings or ()), headings or ()))
    is_header = _header_test(every if format in ("csv", "tsv", "workbook") else {}, required)
    types: dict[str, set[type]] = defaultdict(set)
    filled, repeats, broken = set(), set(), set()
    size, blank_rows, longest = 0, 0, (0, 0)
    for found in read():
        row = _sound_or_broken(found, required, name, format) if isinstance(found, Row) else found
        if row is None:
            blank_rows += 1
        elif isinstance(row, BrokenRow):
            if not skip:
                raise InputError(row.reason)
            skip(row)
            broken.add(row.line)
        elif is_header(row, place(name, format, row.line)):
            repeats.add(row.line)
        else:
            size += 1
            for column, cell in row.cells.items():
                types[column].add(type(cell))
                if column not in filled and not is_blank(cell):
                    filled.add(column)
                if isinstance(cell, str) and len(cell) > longest[0]:
                    longest = len(cell), row.line
            if len(types) > COLUMNS:
                raise InputError(f"{name} has more than {COLUMNS:,} columns. Remove some.")
    every = {key: key for key in types} if headings is None else every
    # Spreadsheets save columns that have neither a heading nor a value.
    kept = {column: typed for column, typed in every.items() if typed or column in filled}
    passed_over = repeats | broken

    def rows() -> Iterator[Row]:
        for row in (r for r in read() if isinstance(r, Row) and r.line not in passed_over):
            if len(kept) < len(every):
                row = Row(row.line, {c: cell for c, cell in row.cells.items() if c in kept})
            yield row

    kinds = {column: frozenset(types[column]) - {type(None)} for column in kept}
    table = Table(name, format, (*kept.values(),), (*kept,), rows, size, blank_rows, longest, kinds)
    if not table.columns or any(table.find(wanted) is None for wanted in required):
        raise missing_columns(required, table.headings, name)
    if repeats:
        notify(
            f"{table.where(min(repeats))} repeats the header, as where files were joined. "
            f"Such rows are skipped: {len(repeats):,} in all."
        )
    return table


def _sound_or_broken(row: Row, required: Sequence[str], name: str, format: str) -> Row | BrokenRow:
    """The row with text for the cells that not every format can hold, or why it is broken."""
    texts, fault = {}, ""
    try:
        for column, cell in row.cells.items():
            if isinstance(cell, dict | list | bytes):
                # Beside a column `arg1`, a column `Arg1` is the user's own.
                alike = (wanted for wanted in required if fold(wanted) == fold(column))
                if any(wanted == column or wanted not in row.cells for wanted in alike):
                    fault = f"holds a list, an object or bytes in '{column}'. Give plain text."
                cell = texts[column] = as_text(cell)
            elif isinstance(cell, int) and abs(cell) >= 2**63:
                texts[column] = str(cell)
            if isinstance(cell, str) and len(cell) > CELL_CHARACTERS:
                fault = (
                    f"has a cell of {len(cell):,} characters, and the limit is "
                    f"{CELL_CHARACTERS:,}. Shorten it, or save running text as a text file."
                )
        written = as_text(dict(row.cells)) if fault else ""
    except RecursionError:
        fault, written = "has a value that is nested too deeply. Remove it.", ""
    if fault:
        return BrokenRow(row.line, f"{place(name, format, row.line)} {fault}", written)
    return Row(row.line, {**row.cells, **texts}) if texts else row


def _header_test(
    headings: Mapping[str, str], required: Sequence[str]
) -> Callable[[Row, str], bool]:
    names = {column: fold(heading) for column, heading in headings.items() if heading.strip()}
    every = set(names.values())
    wanted = set(map(fold, required)) or every
    telling = [column for column, name in names.items() if name in wanted][:2]

    def is_header(row: Row, where: str) -> bool:
        texts = map(row.text, telling)
        if not any(len(text) < 100 and fold(text) in every for text in texts):
            return False
        cells = {column: fold(row.text(column)[:500]) for column in headings}
        if len(found := every.intersection(cells.values())) < 2 or not wanted <= found:
            return False
        if any(cells[column] not in ("", name) for column, name in names.items()):
            raise InputError(
                f"{where} is a second header, with other columns than the first. "
                "Give the joined tables the same columns in the same order, or keep them apart."
            )
        return True

    return is_header
