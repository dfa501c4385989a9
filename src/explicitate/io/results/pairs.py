"""A table of pairs: the columns that a prediction adds, and what a user's own columns mean."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import cache
from itertools import takewhile
from os import PathLike, fspath
from typing import Any

from msgspec.structs import asdict

from explicitate.core.errors import InputError
from explicitate.core.messages import notify
from explicitate.core.relations import Gap, Prediction
from explicitate.core.senses import CLASSES, at_level, depth, roles
from explicitate.core.text import normalise_language
from explicitate.io.files import AnyPath
from explicitate.io.outputs import SafeFile
from explicitate.io.results.columns import (
    CORRECTION,
    LANGUAGE_HEADINGS,
    STORED,
    Label,
    argument_columns,
    columns_by_role,
    is_ours,
)
from explicitate.io.results.corrections import Corrections, corrections_guard
from explicitate.io.results.schema import PairRecord
from explicitate.io.tables.formats import Source, format_for, open_table, write_table
from explicitate.io.tables.table import MissingColumnsError, Row, Table, counted, unique_names

#: A table that has these is one that we labelled.
LABEL_COLUMNS = PairRecord.__struct_fields__[:6]
_SENSELESS = ("EntRel", "NoRel")


@cache
def share_columns(*classes: str) -> tuple[str, ...]:
    """The column of each class's probability."""
    return unique_names(["p_" + re.sub(r"\s+", "_", name.lower()) for name in classes])


def prediction_row(
    prediction: Prediction, classes: Sequence[str], version: str | None
) -> dict[str, object]:
    """The cells that a prediction adds to a row, by column."""
    p = prediction
    record = PairRecord(
        pred_sense=p.sense,
        pred_level1=p.level1,
        pred_level2=p.level2,
        pred_confidence=rounded(p.confidence),
        pred_connective=p.connective,
        pred_status=p.status,
        pred_written_connective=p.written_connective,
        pred_model=p.answered_by or version,
    )
    record.arg1_role, record.arg2_role = roles(p.sense)
    shares = (rounded(p.probabilities.get(name, 0)) if p.sense else None for name in classes)
    by_class = dict(zip(share_columns(*classes), shares))
    return dict.fromkeys(LABEL_COLUMNS) | by_class | asdict(record)


def prediction_columns(classes: Sequence[str]) -> list[str]:
    return list(prediction_row(Prediction(), classes, None))


def holds_probability(column: str) -> bool:
    """Whether one of `prediction_columns` holds numbers rather than text."""
    return column == "pred_confidence" or column.startswith("p_")


def with_column_types(table: Table, added: Sequence[str]) -> Table:
    """The `added` columns hold probabilities or text, whatever they held before."""
    types = {name: frozenset({float if holds_probability(name) else str}) for name in added}
    arrow_types = {name: found for name, found in table.arrow_types.items() if name not in added}
    return replace(table, types={**table.types, **types}, arrow_types=arrow_types)


def rounded(probability: float | None) -> float | None:
    return None if probability is None else round(float(probability), 6)


def earlier_predictions(table: Table, classes: Sequence[str] = ()) -> set[str]:
    """The columns that labelling added, if the table is our output. `classes` are a model's."""
    if not set(LABEL_COLUMNS) <= set(table.columns):
        return set()
    following = table.columns[table.columns.index(LABEL_COLUMNS[-1]) + 1 :]
    shares = list(takewhile(lambda column: column.startswith("p_"), following))
    # A user's `p_value` may follow them. Only another model's own classes cannot be told from it.
    known = {*shares} & {*share_columns(*classes), *share_columns(*CLASSES)} or {*shares}
    return known | {*PairRecord.__struct_fields__, STORED} & {*table.columns}


@contextmanager
def open_pairs(source: Source, named: Mapping[str, str | None], **how: Any) -> Iterator[Table]:
    """A table with the arguments that `argument_columns` gives. `how` is as in `open_table`."""
    with ExitStack() as stack:
        try:
            required = [named.get(role) or role for role in ("arg1", "arg2")]
            table = stack.enter_context(open_table(source, required=required, **how))
        except MissingColumnsError as error:
            if isinstance(source, str | PathLike) and fspath(source) == "-":  # It is used up.
                raise
            try:
                table = stack.enter_context(open_table(source, required=[STORED], **how))
            except InputError:
                raise error from None
        for heading in argument_columns(table, named).values():
            table.column(heading)
        yield table


def for_review(table: Table, format: str, senses: Sequence[str]) -> Table:
    """A workbook offers `senses` in a column of corrections, which is added if it is lacking."""
    if format != "xlsx":
        return table
    columns, headings = list(table.columns), dict(zip(table.columns, table.headings))
    numbers = {c for c in earlier_predictions(table) if holds_probability(c)}
    choices = dict(table.choices)
    if senses:
        if (correction := table.find(CORRECTION) or CORRECTION) not in columns:
            columns.insert(max(map(columns.index, numbers or columns)) + 1, correction)
        levels = {at_level(sense, level + 1) for sense in senses for level in range(depth(sense))}
        choices = {correction: [*sorted(levels - {*_SENSELESS}), *_SENSELESS]} | choices
    hidden = {STORED} & {*columns} if is_ours(table) else set()
    if columns[-1] in hidden:  # Between others, it is sorted with the columns that one can see.
        columns.insert(-1, columns.pop())
    return replace(
        table,
        hidden=table.hidden | hidden,
        columns=tuple(columns),
        headings=tuple(headings.get(column, column) for column in columns),
        choices=choices,
        rounded=frozenset({"pred_confidence", "pred_existence", *numbers}),
    )


class PairsFile(SafeFile):
    """A file for labelled pairs. It may replace corrections only if `source` has them too."""

    def __init__(
        self,
        path: AnyPath,
        inputs: Iterable[object],
        force: bool,
        format: str | None = None,
        source: Table | None = None,
    ) -> None:
        self.format = format_for(path, format)
        files = [each for each in inputs if isinstance(each, str | PathLike)]
        super().__init__(path, inputs=files, force=force, objection=corrections_guard(source))

    def write(self, table: Table, senses: Sequence[str]) -> None:
        with self.open() as file:
            write_table(for_review(table, self.format, senses), file, self.format)


def uncertain_first(labelled: Table) -> Table:
    """The rows by rising confidence, those with no label last. This holds them all in memory."""

    def confidence(row: Row) -> float:
        value = row.cells["pred_confidence"]
        return value if isinstance(value, float) else float("inf")

    return replace(labelled, read=lambda: iter(sorted(labelled, key=confidence)))


def _optional(table: Table, *names: str) -> str | None:
    """A column that nobody asked for is no reason to refuse a table, even if it is there twice."""
    with suppress(InputError):
        return next(filter(None, map(table.find, names)), None)
    return None


def gap_reader(
    table: Table,
    first: str,
    second: str,
    before: str | None,
    after: str | None,
    language: str | None,
) -> Callable[[Row], Gap]:
    """`before` and `after` name columns: None the usual one, "" none. A `language` outranks one."""

    def context(named: str | None, usual: str) -> str | None:
        column = _optional(table, usual) if named is None else named and table.column(named)
        return None if column in (first, second) else column

    around = context(before, "before"), context(after, "after")
    column = None if language else _optional(table, *LANGUAGE_HEADINGS)
    codes = _language_codes(table, column) if column else {}

    def gap_in(row: Row) -> Gap:
        above, below = (row.text(each) if each and row.filled(each) else "" for each in around)
        code = codes.get(row.filled(column)) if column else None
        return Gap(row.text(first), row.text(second), above, below, code)

    return gap_in


def _language_codes(table: Table, column: str) -> dict[str, str | None]:
    codes: dict[str, str | None] = {"": None}
    told = False
    for row in table:
        if (name := row.filled(column)) not in codes:
            codes[name] = None
            with suppress(InputError):
                codes[name] = normalise_language(name)
            if not codes[name] and not told:
                told = True
                notify(
                    f"{table.where(row.line)}: '{name:.40}' in the column '{column}' names no "
                    "language, so that of such rows is detected. Give codes such as en, lt or tr."
                )
    return codes


def kept_corrections(
    table: Table, first: str, second: str, classes: Sequence[str]
) -> tuple[str | None, Mapping[int, Label]]:
    """For a table to label anew: its column of corrections, and what goes there by line.

    The column may be a new one, or None if none is needed. `first` and `second` are the arguments.
    """
    named = {"arg1": first, "arg2": second}
    if not earlier_predictions(table):
        if not _optional(table, CORRECTION):
            return None, {}
        return columns_by_role(table, named, False, classes).get(CORRECTION, CORRECTION), {}
    found = Corrections(table, named, others=False, known=classes)
    column = found.columns.get(CORRECTION, CORRECTION)
    if found.checked:
        notify(
            f"The labels of {counted(len(found.checked), 'checked row')} are kept in '{column}'."
        )
    return column if found.checked or table.find(CORRECTION) else None, found.checked
