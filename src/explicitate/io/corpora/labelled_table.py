"""A user's own table of labelled pairs, or a table of predictions that they have corrected."""

import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from explicitate.core import labels
from explicitate.core.errors import InputError, located_at
from explicitate.core.messages import noticing, option
from explicitate.core.relations import Gap, Relation
from explicitate.core.spans import parse_spans, without
from explicitate.io.corpora.corpus import Collector, Corpus
from explicitate.io.corpora.table_cells import Cells, labels_in, read_cells
from explicitate.io.results.corrections import Inventory
from explicitate.io.results.table_reader import documents_in
from explicitate.io.results.table_writer import STORED
from explicitate.io.tables.formats import open_table
from explicitate.io.tables.table import Table

_SPLITS = {
    "training": "train",
    **dict.fromkeys(("development", "validation", "valid", "val"), "dev"),
}


def corpus_in(table: Table, columns: Mapping[str, str], accept_predictions: bool) -> Corpus:
    rows = read_cells(table, columns)
    given = [_labels(cells, accept_predictions) for _, cells in rows]
    if rows and not any(given):
        advice = f" Predictions count as labels only with {option('accept_predictions', True)}."
        raise InputError(
            f"{table.name} has no labels. Put them in a column named sense, label or correction."
            + advice * any(cells["pred_sense"] for _, cells in rows)
        )
    inventory = Inventory([x for row in given for x in row if not labels.is_placeholder(x)])
    collector = Collector(texts=_texts(table))
    for (row, cells), its_labels in zip(rows, given):
        with located_at(table.where(row.line)):
            relation = _relation(cells, its_labels, inventory, row.line)
        written = replace(relation, arg2=cells["arg2"]).pair
        collector.add(relation, Gap(*written, cells["before"], cells["after"]))
    settles = any(cells["written_by"].startswith("agree ") for _, cells in rows)
    return replace(collector.corpus(table.name, "table"), _settles=settles)


def read_pairs(file: Path) -> Corpus:
    """Every row of a table of pairs, labelled or not, with no sense."""
    relations, no_labels = [], Inventory([])
    with open_table(file, required=["arg1", "arg2"]) as table:
        for row, cells in read_cells(table, {}):
            with located_at(table.where(row.line)):
                relations.append(_relation(cells, [], no_labels, row.line))
    return Corpus(file.name, "table", tuple(relations))


def _texts(table: Table) -> dict[str, str]:
    """Those that a table of `parse` or `annotate` stores. The labels can be used without them."""
    with suppress(InputError), noticing(lambda _: None):
        texts = [(d.id, d.text) for d in documents_in(table)] if table.find(STORED) else []
        uses = Counter(name for name, _ in texts)
        return {name: text for name, text in texts if uses[name] == 1}
    return {}


def _labels(cells: Cells, accept_predictions: bool) -> list[str]:
    senseless = cells["pred_type"] * labels.is_placeholder(cells["pred_type"])
    accepted = (cells["pred_sense"] or senseless) * accept_predictions
    return labels_in(cells["correction"] or cells["label"] or accepted)


def _type(cells: Cells, given: list[str]) -> str:
    """A label outranks a predicted type, and a correction outranks any."""
    if given and (senseless := labels.type_in_place_of_sense(given[0])):
        return senseless
    # A sample to label blind has no types, but it marks the connectives that are written.
    usual = "Explicit" if cells["connective"] and cells["connective_spans"] else "Implicit"
    kind = labels.relation_type(cells["type"] or cells["pred_type"] or usual)
    overruled = cells["correction"] or not cells["type"]
    return "Implicit" if kind in labels.SENSELESS_TYPES and overruled else kind


def _relation(cells: Cells, given: list[str], inventory: Inventory, line: int) -> Relation:
    kind = _type(cells, given)
    senses = [inventory.sense(label) for label in given if not labels.is_placeholder(label)]
    arg1_spans, arg2_spans, marker = (
        parse_spans(cells[f"{part}_spans"]) if cells["arg1_start"] else ()
        for part in ("arg1", "arg2", "connective")
    )
    marker = marker if kind in labels.MARKED_TYPES else ()
    arg2, connective, predicted = cells["arg2"], cells["connective"], cells["pred_connective"]
    # Unless it is written in the text, `pred_connective` is only the model's suggestion.
    if marker or (kind == "Explicit" and not arg1_spans and predicted.lower() in arg2.lower()):
        connective = connective or predicted
    if kind == "Explicit" and connective:
        arg2_spans, with_it = without(arg2_spans, marker) or arg2_spans, arg2_spans
        if not marker or arg2_spans != with_it:
            arg2 = re.sub(rf"(?i)^{re.escape(connective)}\b[\s,，、]*", "", arg2) or arg2
    split = cells["split"].lower()
    return Relation(
        cells["arg1"],
        arg2,
        kind,
        () if kind in labels.SENSELESS_TYPES else tuple(dict.fromkeys(senses)),
        labels.connectives(connective),
        id=cells["id"] or str(line),
        # Without a document each row stands alone, so that a split by document still works.
        document=cells["document"] or f"row {line}",
        language=labels.language_code(cells["language"]) or cells["language"].casefold() or None,
        split=_SPLITS.get(split, split) or None,
        arg1_spans=arg1_spans,
        arg2_spans=arg2_spans,
        connective_spans=marker,
        arg2_first=_arg2_first(cells),
        checked=bool(cells["correction"] or cells["label"]) or not given,
    )


def _arg2_first(cells: Cells) -> bool:
    with suppress(ValueError):
        return float(cells["arg2_start"]) < float(cells["arg1_start"])
    return cells["arg2_first"].lower() in ("true", "yes", "1")
