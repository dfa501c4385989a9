"""A corpus from what a program holds: a table, rows, relations or documents."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from explicitate.core.documents import Document
from explicitate.core.errors import InputError
from explicitate.core.relations import Relation
from explicitate.io.corpora.corpus import Collector, Corpus
from explicitate.io.corpora.labelled_table import corpus_in
from explicitate.io.results.columns import doubt_in
from explicitate.io.results.pairs import open_pairs
from explicitate.io.tables.formats import is_frame
from explicitate.io.tables.table import Table, table_of

_NAME = "data"


def corpus_of(source: object, columns: Mapping[str, str], accept_predictions: bool) -> Corpus:
    if isinstance(source, Table) or is_frame(source):
        with open_pairs(source, columns) as table:
            return replace(corpus_in(table, columns, accept_predictions), name=_NAME)
    if not isinstance(source, Iterable) or isinstance(source, bytes | Mapping):
        raise InputError(
            f"The corpus is {source!r:.80}. Give a path, a data frame, or a list of rows."
        )
    items = list(source)
    if not all(isinstance(item, Relation | Document) for item in items):
        return corpus_of(_table_of(items), columns, accept_predictions)
    collector = Collector()
    for number, item in enumerate(items, 1):
        if isinstance(item, Relation):
            document = item.document or f"row {number}"
            collector.add(replace(item, id=item.id or str(number), document=document))
            continue
        name = item.id if item.id and item.id not in collector.texts else f"{item.id}#{number}"
        collector.texts[name] = item.text
        for r in item.relations:
            if r.checked or (accept_predictions and not doubt_in(r)) or not item.made_by:
                # The model's probabilities would pass for the votes of a crowd.
                votes = None if item.made_by else r.distribution
                collector.add(replace(r, id=f"{name}:{r.id}", document=name, distribution=votes))
            else:
                collector.drop("unlabelled")
    return collector.corpus(_NAME, "table")


def _table_of(items: Iterable[object]) -> Table:
    rows = []
    for number, item in enumerate(items, 1):
        if isinstance(item, tuple | list) and len(item) == 3:
            item = dict(zip(("arg1", "arg2", "sense"), item))
        if not isinstance(item, Mapping):
            raise InputError(
                f"Row {number} is {item!r:.80}. Give a dictionary, or (arg1, arg2, sense)."
            )
        rows.append({str(name): cell for name, cell in item.items()})
    return table_of("The data", dict.fromkeys(name for row in rows for name in row), rows)
