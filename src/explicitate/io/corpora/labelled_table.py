"""A user's own table of labelled pairs, or a table of ours that they have corrected."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from explicitate.core import labels
from explicitate.core.errors import InputError, located_at
from explicitate.core.messages import notify, option
from explicitate.core.relations import Gap, Prediction, Relation
from explicitate.core.spans import parse_spans, without
from explicitate.io.corpora.corpus import Collector, Corpus
from explicitate.io.results.columns import STORED, WRITTEN_BY, Cells, Label, mark_in
from explicitate.io.results.corrections import Corrections, Entry
from explicitate.io.results.pairs import open_pairs
from explicitate.io.results.relation_table import RESULT_COLUMNS, documents_of
from explicitate.io.tables.table import Table, counted, without_fraction

_SPLITS = {
    "training": "train",
    **dict.fromkeys(("development", "validation", "valid", "val"), "dev"),
}


def corpus_in(table: Table, columns: Mapping[str, str], accept_predictions: bool) -> Corpus:
    corrections = Corrections(table, columns)
    entries = list(corrections)
    given = [entry.label(accept_predictions) for entry in entries]
    if entries and not any(given):
        advice = f" Predictions count as labels only with {option('accept_predictions', True)}."
        raise InputError(
            f"{table.name} has no labels. Put them in a column named correction or sense."
            + advice * any(entry.model for entry in entries)
        )
    collector = Collector(texts=_texts(corrections))
    for entry, label in zip(entries, given):
        with located_at(entry.place):
            relation = _relation(entry, label or Label())
        cells = entry.cells
        written = replace(relation, arg2=cells["arg2"]).pair
        collector.add(relation, Gap(*written, cells["before"], cells["after"]))
    if edited := [each.row.line for each in entries if each.edited and not each.person]:
        notify(
            f"{table.where(edited[0])}: an argument has been edited, so the model's label is "
            f"void ({counted(len(edited), 'row')} in all). Correct it, or label the table again."
        )
    settles = any(entry.cells[WRITTEN_BY].startswith("agree ") for entry in entries)
    place = ("document", "id" if settles else "relation", "arg1_start", "arg1_spans")
    is_placed = any(table.find(f"{name}_spans") for name in ("arg1", "arg2", "connective"))
    lacking = tuple(role for role in place if is_placed and role not in corrections.columns)
    return replace(collector.corpus(table.name, "table"), _settles=settles, _lacking=lacking)


def read_pairs(file: Path) -> Corpus:
    """Every row of a table of pairs, labelled or not, with no sense."""
    relations = []
    with open_pairs(file, {}) as table:
        column = table.find("type") or ""
        for entry in Corrections(table, others=False):
            with located_at(entry.place):
                kind = entry.row.text(column)
                kind = labels.relation_type(kind) if labels.is_relation_type(kind) else ""
                relations.append(_relation(entry, Label(kind)))
    return Corpus(file.name, "table", tuple(relations))


def _texts(corrections: Corrections) -> dict[str, str]:
    """Those that a table of `parse` or `annotate` stores. The labels can do without part of one."""
    table = corrections.table
    if table.find(WRITTEN_BY) or not all(map(table.find, (*RESULT_COLUMNS, STORED))):
        return {}
    texts = {(d.id, d.text): None for d in documents_of(corrections, whole=False)}
    uses = Counter(name for name, _ in texts)
    return {name: text for name, text in texts if uses[name] == 1}


def _relation(entry: Entry, label: Label) -> Relation:
    cells, line = entry.cells, entry.row.line
    kind = label.type or "Implicit"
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
    split, said = cells["split"].lower(), entry.model.senses if entry.model else ()
    language = unicodedata.normalize("NFKC", cells["language"]).rstrip(".").casefold()
    return Relation(
        cells["arg1"],
        arg2,
        kind,
        label.senses,
        labels.connectives(connective),
        id=cells["id"] or str(line),
        # Without a document each row stands alone, so that a split by document still works.
        document=cells["document"] or f"row {line}",
        language=labels.language_code(language) or language or None,
        split=_SPLITS.get(split, split) or None,
        arg1_spans=arg1_spans,
        arg2_spans=arg2_spans,
        connective_spans=marker,
        arg2_first=_arg2_first(cells),
        prediction=next((Prediction("ok", s, answered_by=cells["model"]) for s in said), None),
        checked=entry.person is not None,
    )


def _arg2_first(cells: Cells) -> bool:
    with suppress(ValueError):
        return float(cells["arg2_start"]) < float(cells["arg1_start"])
    return mark_in(cells["arg2_first"]) == "right" or without_fraction(cells["arg2_first"]) == "1"
