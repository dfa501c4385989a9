"""A table of pairs as a review, and a review as a table with its corrections."""

import datetime
import io
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from explicitate.api.sharing import SharedLabeller
from explicitate.core import labels as spelling
from explicitate.core.errors import InputError
from explicitate.core.relations import Gap, Prediction
from explicitate.core.senses import canonical
from explicitate.io.results.corrections import CORRECTION, typed_label
from explicitate.io.results.pairs import (
    correction_column,
    earlier_predictions,
    for_review,
    gap_reader,
    prediction_columns,
    prediction_row,
)
from explicitate.io.tables.formats import write_table
from explicitate.io.tables.table import Row, Table, as_json, survey, unique_names
from explicitate.review.store import Item, Labels, Record, Review, added_id

MAX_ROWS = 20_000

_TIMES = {kind.__name__: kind for kind in (datetime.date, datetime.datetime, datetime.time)}


def review_of_table(
    table: Table, name: str, model: SharedLabeller, arg1: str, arg2: str, language: str | None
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
    earlier = earlier_predictions(table, prediction_columns(model.classes))
    typed = [row.line for row in table if typed_label(row)]
    correction = correction_column(table, model.classes, bool(earlier), typed)
    own = [column for column in table.columns if column not in (*earlier, correction)]
    gap_in = gap_reader(table, first, second, None, None, None)
    items = []
    for number, row in enumerate(table, 1):
        gap = gap_in(row)
        gap = replace(gap, language=gap.language or language)
        label = (row.text(correction).strip() if correction else "") or typed_label(row)
        found = _found_earlier(row, [c for c in table.columns if c in earlier], gap, model)
        is_due = not found or row.text("pred_model") in ("", model.version)
        stored = _row([row.cells.get(column) for column in own], gap)
        items.append(Item(str(number), found, _labels(label), row=stored, due=is_due))
    head = {"columns": own, "arg1": first, "arg2": second}
    return Review(name, "table", head, items)


def empty_table(name: str) -> Review:
    columns = ["arg1", "arg2", "language"]
    return Review(name, "table", {"columns": columns, "arg1": "arg1", "arg2": "arg2"})


def new_pair(review: Review, gap: Gap, replaced: Item | None) -> Item:
    """An edited pair keeps the other cells, the context and the language of the `replaced` one."""
    columns, old = review.head["columns"], replaced and replaced.row
    cells = dict(zip(columns, map(_cell, old["cells"]))) if old else {}
    cells |= {review.head["arg1"]: gap.arg1, review.head["arg2"]: gap.arg2}
    cells |= {"language": gap.language} if gap.language else {}
    gap = Gap(**old["gap"] | {k: v for k, v in vars(gap).items() if v}) if old else gap
    return Item(added_id(), row=_row([*map(cells.get, columns)], gap), due=True)


def answers_for(items: Sequence[Item], model: SharedLabeller) -> list[Record]:
    """Where a row has an earlier answer, ours only adds the alternatives that a table lacks."""
    gaps = [Gap(**item.row["gap"]) for item in items if item.row]
    answers = []
    for item, gap, prediction in zip(items, gaps, model.stream(gaps), strict=True):
        found = _found(prediction, prediction_row(prediction, model.classes, model.version), gap)
        if old := item.found:
            agrees = all(old[name] == found[name] for name in ("sense", "connective"))
            close = abs((old["confidence"] or 0) - (found["confidence"] or 0)) < 0.005
            old = old | {"language": found["language"]}
            found = found | {"cells": old["cells"]} if agrees and close else old
        answers.append(found)
    return answers


def table_bytes(review: Review, format: str, model: SharedLabeller, senses: Sequence[str]) -> bytes:
    items = [item for item in review.items if not item.deleted]
    answers: list[dict[str, Any]] = [item.found["cells"] if item.found else {} for item in items]
    names = [name for answer in answers for name in answer] or prediction_row(
        Prediction(), model.classes, model.version
    )
    added = [*dict.fromkeys(names), CORRECTION]
    own = unique_names(review.head["columns"], taken=added)
    rows = []
    for line, (item, answer) in enumerate(zip(items, answers), 2):
        label = item.labels and ("; ".join(item.labels.senses) or item.labels.type)
        cells = dict(zip(own, map(_cell, item.row["cells"] if item.row else ())))
        rows.append(Row(line, dict.fromkeys([*own, *added]) | cells | answer | {CORRECTION: label}))
    table = survey(
        rows.__iter__, name=review.name, format=format, headings=[*own, *added], required=()
    )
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


def _found_earlier(row: Row, columns: list[str], gap: Gap, model: SharedLabeller) -> Record | None:
    """The answer that a row's cells give. One that was typed over is left to the model."""
    if not row.text("pred_status") or not columns or typed_label(row):
        return None
    cells = {column: as_json(row.cells.get(column)) or None for column in columns}
    for column in (c for c in columns if c == "pred_confidence" or c.startswith("p_")):
        try:
            cells[column] = float(row.text(column).replace(",", ".")) if row.text(column) else None
        except ValueError:
            return None
    shares = zip(model.classes, prediction_columns(model.classes)[-len(model.classes) :])
    prediction = Prediction(
        sense=row.text("pred_sense") or None,
        connective=row.text("pred_connective") or None,
        probabilities={name: p for name, c in shares if (p := cells.get(c)) is not None},
        written_connective=row.text("pred_written_connective") or None,
    )
    found = _found(prediction, cells, gap)
    return found | {"confidence": cells["pred_confidence"], "status": row.text("pred_status")}


def _labels(written: str | None) -> Labels | None:
    if not written:
        return None
    if spelling.is_relation_type(written):
        return Labels(spelling.relation_type(written))
    parts = filter(None, map(str.strip, written.split(";")))
    return Labels(senses=tuple(canonical(part) or part for part in parts))


def _row(cells: Sequence[object], gap: Gap) -> Record:
    """JSON has no dates, so each cell is stored with the name of its type."""
    return {"cells": [(type(cell).__name__, as_json(cell)) for cell in cells], "gap": vars(gap)}


def _cell(stored: Sequence[str]) -> object:
    kind, value = stored
    return _TIMES[kind].fromisoformat(value) if kind in _TIMES else value
