"""What a user's other columns mean: context, language and corrections."""

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from explicitate.core.errors import InputError
from explicitate.core.languages import normalise_language
from explicitate.core.notices import notify
from explicitate.core.relations import RELATION_TYPES, Gap
from explicitate.core.senses import at_level, canonical
from explicitate.io.tables.columns import (
    CORRECTION,
)
from explicitate.io.tables.table import Row, Table, counted
from explicitate.models.base import Model

if TYPE_CHECKING:
    from explicitate.api.labeller import Labeller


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
    *,
    own_languages: bool = True,
) -> Callable[[Row], Gap]:
    """`before` and `after` name columns: None the usual one, "" none. A `language` outranks one."""

    def context(named: str | None, usual: str) -> str | None:
        column = _optional(table, usual) if named is None else named and table.column(named)
        return None if column in (first, second) else column

    texts = [first, second, context(before, "before"), context(after, "after")]
    column = _optional(table, "language", "lang") if own_languages and not language else None
    codes = _language_codes(table, column) if column else {}

    def gap_in(row: Row) -> Gap:
        arg1, arg2, above, below = (row.text(column) if column else "" for column in texts)
        return Gap(arg1, arg2, above, below, codes.get(row.text(column)) if column else None)

    return gap_in


def _language_codes(table: Table, column: str) -> dict[str, str | None]:
    codes: dict[str, str | None] = {"": None}
    told = False
    for row in table:
        if (name := row.text(column)) not in codes:
            codes[name] = None
            with suppress(InputError):
                codes[name] = normalise_language(name)
            if not codes[name] and name.strip() and not told:
                told = True
                notify(
                    f"{table.where(row.line)}: '{name:.40}' in the column '{column}' names no "
                    "language, so that of such rows is detected. Give codes such as en, lt or tr."
                )
    return codes


def correction_column(
    table: Table, model: "Model | Labeller", is_ours: bool, typed: list[int]
) -> str | None:
    """The column for a person's labels, if the result needs one. It may be a new one."""
    column = _optional(table, CORRECTION)
    if typed:
        notify(
            f"{table.where(typed[0])}: pred_sense has been typed over "
            f"({counted(len(typed), 'row')} in all). Such a label moves to the column "
            f"{column or CORRECTION}, unless that has one."
        )
    if is_ours or not column:
        return column or (CORRECTION if typed else None)
    known = {name.casefold() for name in (*model.classes, *RELATION_TYPES)}
    values = {row.text(column).strip() for row in table} - {""}
    if not values or any(canonical(v) or at_level(v, 1).casefold() in known for v in values):
        return column
    if column == CORRECTION:
        advice = "Training will take them for labels of your own; rename the column if they are not"
    else:
        advice = f"It is kept, and labels belong in the new column '{CORRECTION}'"
    notify(f"The column '{column}' holds texts that are not senses. {advice}.")
    return CORRECTION
