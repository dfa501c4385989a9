"""A table of pairs as a review, and a review as a table with its corrections."""

import datetime
import io
import secrets
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from explicitate.core.errors import InputError
from explicitate.core.relations import Gap, Prediction
from explicitate.io.results.columns import (
    CORRECTION,
    LANGUAGE_HEADINGS,
    LEVELS,
    STORED,
    Label,
    is_ours,
)
from explicitate.io.results.corrections import Corrections, Entry, stored_cell
from explicitate.io.results.pairs import (
    earlier_predictions,
    for_review,
    gap_reader,
    holds_probability,
    prediction_columns,
    prediction_row,
    share_columns,
)
from explicitate.io.tables.formats import write_table
from explicitate.io.tables.table import Row, Table, as_json, as_text, fold, survey, unique_names
from explicitate.models.base import Model
from explicitate.review.store import Change, Item, Labels, Record, Review

MAX_ROWS = 20_000

_REPEATS = 10
_TIMES = {kind.__name__: kind for kind in (datetime.date, datetime.datetime, datetime.time)}


def review_of_table(
    table: Table, name: str, model: Model, arg1: str, arg2: str, language: str | None
) -> Review:
    """A table that has been labelled before keeps those labels, and its corrections.

    `language` is that of the rows which name none.
    """
    first, second = table.column(arg1), table.column(arg2)
    if first == second:
        raise InputError(f"Both arguments are the column '{first}'. Name two different columns.")
    if not 0 < table.size <= MAX_ROWS:
        raise InputError(
            f"{table.name} has {table.size:,} rows, and the page takes from 1 to {MAX_ROWS:,}."
        )
    earlier, named = earlier_predictions(table, model.classes), {"arg1": first, "arg2": second}
    corrections = Corrections(table, named, others=is_ours(table), known=model.classes)
    correction = corrections.columns.get(CORRECTION)
    own = [column for column in table.columns if column not in (*earlier, correction)]
    gap_in = gap_reader(table, first, second, None, None, None)
    items = []
    for number, entry in enumerate(corrections, 1):
        row, person = entry.row, entry.person
        gap = gap_in(row)
        labels = Labels(person.type or None, person.senses) if person else None
        found = _found_earlier(entry, [c for c in table.columns if c in earlier], gap, model)
        is_due = not found or row.text("pred_model") in ("", model.name)
        stored: Record = {"cells": _typed(own, row.cells), "gap": vars(gap), "language": language}
        if not entry.cells[CORRECTION]:
            stored["label_column"] = corrections.columns.get("label")
        doubt = {CORRECTION: entry.cells[CORRECTION] or "?"} if entry.unsure else None
        items.append(Item(str(number), found, labels, row=stored, due=is_due, notes=doubt))
    return Review(name, "table", {"columns": own, **named}, items)


def empty_table(name: str) -> Review:
    columns = ["arg1", "arg2", "language"]
    return Review(name, "table", {"columns": columns, "arg1": "arg1", "arg2": "arg2"})


def gap_of(item: Item) -> Gap:
    """What the model is given of a row."""
    row = item.row or {}
    return Gap(**row["gap"] | {"language": row["gap"]["language"] or row.get("language")})


def new_pair(review: Review, gap: Gap, replaced: Item | None) -> Item:
    """An edited pair keeps the other cells and the context of the `replaced` one."""
    old = gap_of(replaced) if replaced else Gap("", "")
    cells = _cells(review, replaced)
    cells |= {review.head["arg1"]: gap.arg1, review.head["arg2"]: gap.arg2}
    if gap.language != old.language:
        for column in review.head["columns"]:
            if fold(column) in LANGUAGE_HEADINGS:
                cells[column] = gap.language
    gap = replace(gap, before=old.before, after=old.after)
    row = {"cells": _typed(review.head["columns"], cells), "gap": vars(gap)}
    return Item(_new_id(), deleted=bool(replaced), row=row, due=True)


def pair_of(item: Item) -> tuple[str, ...]:
    """What a row is known by. A spreadsheet may have changed its white space."""
    return tuple("".join(text.split()) for text in gap_of(item).pair)


def due_again(item: Item, language: str | None) -> Item:
    row = {**(item.row or {}), "language": language} if language else item.row
    return replace(item, found=None, due=True, row=row)


def merged(review: Review, file: Review, *, overrule: bool) -> tuple[Review, dict[str, Change]]:
    """A table's rows that a file has too, or adds, with the file's filled cells; and its labels."""
    columns = [*dict.fromkeys(review.head["columns"] + file.head["columns"])]
    here = defaultdict(list)
    for item in review.items:
        here[pair_of(item)].append(item)
    items, changes = [], {}
    for given in file.items:
        cells, row = _cells(file, given), given.row or {}
        if not (twins := here[pair_of(given)]):
            items.append(replace(given, id=_new_id(), row=row | {"cells": _typed(columns, cells)}))
            continue
        # Of rows that repeat a pair, it is the one most like the file's.
        item = min(twins[:_REPEATS], key=lambda t: (len(_news(cells, review, t)), t.deleted))
        twins.remove(item)
        news = _news(cells, review, item)
        # Gold labels that have merely been out and back again are no one's corrections.
        is_gold = row.get("label_column") not in (None, *news)
        if not is_gold and _label(given) not in (None, _label(item)):
            changes[item.id] = Change(given.labels, overrules=overrule)
        cells = _cells(review, item) | news
        if gap_of(given).language not in (None, gap_of(item).language):
            item = replace(item, found=None, due=True, row=row)
        row = {**(item.row or {}), "cells": _typed(columns, cells)}
        items.append(replace(item, row=row, notes=given.notes or item.notes))
    return replace(review, head=review.head | {"columns": columns}, items=items), changes


def _news(cells: Record, review: Review, item: Item) -> Record:
    """Those that are filled, and say something else than a row does."""
    old = _cells(review, item)
    return {c: cell for c, cell in cells.items() if as_text(cell) not in ("", as_text(old.get(c)))}


def answers_for(items: Sequence[Item], model: Model) -> list[Record]:
    """Where a row has an earlier answer, ours only adds the alternatives that a table lacks."""
    gaps = [*map(gap_of, items)]
    answers = []
    for item, gap, prediction in zip(items, gaps, model.stream(gaps), strict=True):
        found = _found(prediction, prediction_row(prediction, model.classes, model.name), gap)
        if old := item.found:
            agrees = all(old[name] == found[name] for name in ("sense", "connective"))
            close = abs((old["confidence"] or 0) - (found["confidence"] or 0)) < 0.005
            old = old | {"language": found["language"]}
            found = found | {"cells": old["cells"]} if agrees and close else old
        answers.append(found)
    return answers


def table_bytes(review: Review, format: str, model: Model, senses: Sequence[str]) -> bytes:
    items = [item for item in review.items if not item.deleted]
    answers: list[Record] = [item.found["cells"] if item.found else {} for item in items]
    names = [name for answer in answers for name in answer] or prediction_columns(model.classes)
    added = [*dict.fromkeys(names), CORRECTION, STORED]
    own = unique_names(review.head["columns"], taken=added)
    pair = [own[review.head["columns"].index(review.head[role])] for role in ("arg1", "arg2")]
    rows = []
    for line, (item, answer) in enumerate(zip(items, answers), 2):
        person, cells = _label(item), dict(zip(own, _cells(review, item).values()))
        arguments = {column: as_text(cells.get(column)) for column in pair}
        cells[STORED] = stored_cell(line, arguments, answer.get("pred_sense"), person)
        cells[CORRECTION] = person.as_correction() if person else (item.notes or {}).get(CORRECTION)
        rows.append(Row(line, dict.fromkeys([*own, *added]) | cells | answer))
    table = survey(rows.__iter__, name=review.name, format=format, headings=[*own, *added])
    write_table(for_review(table, format, senses), file := io.BytesIO(), format)
    return file.getvalue()


def _found(prediction: Prediction, cells: Record, gap: Gap) -> Record:
    return {
        "sense": prediction.sense,
        "connective": prediction.connective,
        "written_connective": prediction.written_connective,
        "connective_language": prediction.details.get("connective_language"),
        "language": prediction.details.get("language", gap.language),
        "confidence": prediction.probabilities.get(prediction.level1 or ""),
        "probabilities": dict(prediction.probabilities),
        "alternatives": {
            "senses": dict(prediction.sense_probabilities),
            "connectives": dict(prediction.connectives),
        },
        "status": prediction.status,
        "cells": cells,
    }


def _found_earlier(entry: Entry, columns: list[str], gap: Gap, model: Model) -> Record | None:
    """The answer that a row's cells gave. A pair that has been edited is left to the model."""
    row = entry.row
    if not row.filled("pred_status") or not columns or entry.edited:
        return None
    cells = {c: as_json(row.cells[c]) if row.filled(c) else None for c in columns if c != STORED}
    for column in filter(holds_probability, columns):
        try:
            cells[column] = float(cell.replace(",", ".")) if (cell := row.filled(column)) else None
        except ValueError:
            return None
    shares = zip(model.classes, share_columns(*model.classes))
    prediction = Prediction(
        sense=next(iter(entry.model.senses), None) if entry.model else None,
        connective=row.filled("pred_connective") or None,
        probabilities={name: p for name, c in shares if (p := cells.get(c)) is not None},
        written_connective=row.filled("pred_written_connective") or None,
    )
    cells |= zip(LEVELS, (prediction.sense, prediction.level1, prediction.level2))
    found = _found(prediction, cells, gap)
    return found | {"confidence": cells["pred_confidence"], "status": row.text("pred_status")}


def _new_id() -> str:
    return f"added-{secrets.token_hex(4)}"


def _label(item: Item) -> Label | None:
    return Label(item.labels.type or "", item.labels.senses) if item.labels else None


def _typed(columns: Sequence[str], cells: Mapping[str, object]) -> list[tuple[str, object]]:
    """JSON has no dates, so each cell is stored with the name of its type."""
    return [(type(cell).__name__, as_json(cell)) for cell in map(cells.get, columns)]


def _cells(review: Review, item: Item | None) -> Record:
    stored = item.row["cells"] if item and item.row else ()
    cells = (_TIMES[kind].fromisoformat(cell) if kind in _TIMES else cell for kind, cell in stored)
    return dict(zip(review.head["columns"], cells))
