"""Reading corpora, and counting what they hold."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from explicitate.api.tables import Frame
from explicitate.core.messages import notify
from explicitate.io.corpora.corpus import Corpus as Corpus

#: A corpus, its path or downloaded name, a data frame, or a list of rows, relations or documents.
CorpusSource = Any


def read_corpus(
    source: CorpusSource,
    *,
    corpus_format: str | None = None,
    split_scheme: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    columns: Mapping[str, str] | None = None,
    accept_predictions: bool = False,
) -> Corpus:
    """Read a corpus's file or folder, a labelled table or result, or a downloaded corpus by name.

    `source` may also be a data frame, or a list of dictionaries, of `(arg1, arg2, sense)`, of
    relations or of documents. `columns` gives a table's other headings, as in
    `{"arg1": "first", "label": "gold"}`. With `accept_predictions`, a prediction that nobody has
    corrected counts as a label.
    """
    from explicitate.io.corpora import formats

    if is_frame(source):
        required = [(columns or {}).get(role, role) for role in ("arg1", "arg2")]
        source = Frame(source, required).table
    return formats.read_corpus(
        source,
        corpus_format=corpus_format,
        split_scheme=split_scheme,
        encoding=encoding,
        sheet=sheet,
        columns=columns,
        accept_predictions=accept_predictions,
    )


def is_frame(source: object) -> bool:
    return hasattr(type(source), "columns")


def read_together(sources: Iterable[CorpusSource], **how: Any) -> list[Corpus]:
    """Corpora to learn from: each once, and a pair that several tables hold once at most.

    Conflicting labels and unused rows are reported as notices. `how` is as in `read_corpus`.
    """
    from explicitate.io.corpora.reconciling import reconciled

    distinct = {s if isinstance(s, str | os.PathLike) else id(s): s for s in sources}
    corpora = reconciled([read_corpus(source, **how) for source in distinct.values()])
    for corpus in corpora:
        for reason, count in corpus.dropped.items():
            notify(f"Not used from {corpus.name}, {reason}: {count:,}.")
    return [corpus for corpus in corpora if corpus.relations] or corpora


def corpus_stats(corpus: Corpus) -> dict[str, Any]:
    """The format, `parts[part][type][class]` by first sense, and what reading dropped."""
    from explicitate.io.corpora.splits import count_relations

    return {"format": corpus.format, "parts": count_relations(corpus), "dropped": corpus.dropped}
