"""`compare`: what became of each relation in translation."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from explicitate.analysis.counting import aspect_named
from explicitate.analysis.results import (
    Results,
    is_raw,
    read_any,
)
from explicitate.analysis.rows import Rows
from explicitate.analysis.translation import pairing, shifts
from explicitate.analysis.translation.comparison import Comparison, comparison
from explicitate.analysis.translation.sentences import word_reader
from explicitate.api.analysis import _format_of, _made_from, _table
from explicitate.api.labeller import Labeller
from explicitate.api.loading import load
from explicitate.core.documents import Document
from explicitate.core.errors import InputError
from explicitate.core.messages import option, task
from explicitate.io.files import AnyPath
from explicitate.io.results.inputs import Inputs
from explicitate.io.tables.formats import is_frame
from explicitate.io.tables.table import MissingColumnsError
from explicitate.models.folder import DEFAULT_MODEL


def compare(
    source: Results | Any,
    target: Results | None = None,
    *,
    model: Labeller | AnyPath | Callable[[], Labeller] = DEFAULT_MODEL,
    of: str = "class",
    source_language: str | None = None,
    target_language: str | None = None,
    encoding: str | None = None,
    seed: int = 0,
) -> Comparison:
    """What became of each relation in translation. Texts that have no relations yet are parsed.

    Documents are paired by name. Without `target`, `source` is a translation memory, or a table
    of this function that has been corrected. The `summary` is `of` each `class` or `level2`.
    """
    if (level := {"class": 1, "level2": 2, "sense": 2}.get(aspect_named(of) or "")) is None:
        raise InputError(f"{option('of', of)} is neither class nor level2.")
    if target is None and (rows := _corrected_shifts(source, encoding)) is not None:
        return _made_from(comparison(rows, level, seed), source)
    ours = list(read_any(source, Inputs(source_language, encoding), lenient=True))
    if target is None:
        pairs = pairing.in_memories(ours)
    else:
        theirs = list(read_any(target, Inputs(target_language, encoding), lenient=True))
        pairs = pairing.by_name(ours, theirs)
    labeller = load(model) if isinstance(model, str | os.PathLike) else model
    labeller = labeller if isinstance(labeller, Labeller) else labeller()
    read, rows = word_reader(labeller.model), []
    with task("Comparing documents", len(pairs)) as advance:
        for pair in _parsed(pairs, labeller):
            rows += shifts.shift_rows(pair, read)
            advance(1)
    return _made_from(comparison(rows, level, seed), source, target)


def _corrected_shifts(given: Any, encoding: str | None) -> list[dict[str, Any]] | None:
    is_table = isinstance(given, Rows) or is_frame(given)
    if is_table or _format_of(given) in ("table", "jsonl"):
        with (
            suppress(*[] if is_table else [MissingColumnsError]),
            _table(given, shifts.REQUIRED, encoding) as table,
        ):
            return list(shifts.corrected_rows(table))
    return None


def _parsed(pairs: Sequence[pairing.Parallel], model: Labeller) -> Iterator[pairing.Parallel]:
    """An original with several translations in a row is parsed once."""
    last: list[Document] = []
    for pair in pairs:
        known = last[1] if last and last[0] is pair.source else pair.source
        source, target = (model.parse(d) if is_raw(d) else d for d in (known, pair.target))
        last = [pair.source, source]
        yield replace(pair, source=source, target=target)
