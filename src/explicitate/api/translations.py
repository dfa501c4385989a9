"""`compare`: what became of each relation in translation."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from explicitate.analysis.labels import Names, Selection, aspect_named
from explicitate.analysis.results import Results, is_raw, read_any, with_sentences
from explicitate.analysis.rows import Record, Rows
from explicitate.analysis.sampling import DESIGN
from explicitate.analysis.translation import pairing, shifts
from explicitate.analysis.translation.comparison import Checks, Comparison, comparison
from explicitate.analysis.translation.links import LEAST_EXISTENCE
from explicitate.analysis.translation.sentences import word_reader
from explicitate.api.analysis import format_of_file, made_from, names_of, opened_table
from explicitate.api.labeller import Labeller
from explicitate.api.loading import load
from explicitate.core.documents import Document
from explicitate.core.errors import InputError
from explicitate.core.messages import option, task
from explicitate.io.documents.sources import Reading
from explicitate.io.files import AnyPath
from explicitate.io.tables.formats import is_frame
from explicitate.io.tables.table import MissingColumnsError
from explicitate.models.folder import DEFAULT_MODEL
from explicitate.models.parsing import with_weaker


def compare(
    source: Results | Any,
    target: Results | Mapping[str, Results] | None = None,
    *others: Results,
    model: Labeller | AnyPath | Callable[[], Labeller] = DEFAULT_MODEL,
    of: str = "class",
    sense: Names = None,
    checked: Any = None,
    accept_predictions: bool = False,
    sentence_per_line: bool = False,
    source_language: str | None = None,
    target_language: str | None = None,
    encoding: str | None = None,
    seed: int = 0,
) -> Comparison:
    """What became of each relation in translation. Texts that have no relations yet are parsed.

    Give one translation or several, or a dictionary of them by name. Documents are paired by name.
    Without `target`, `source` is a translation memory, or a corrected table of this function.
    `sentence_per_line` pairs the lines by their numbers.

    The `summary` is `of` each `class` or `level2`, or of `sense` alone. `checked` is a corrected
    `sample` of the comparison, by which its rates are corrected. With `accept_predictions`, the
    sample's rows that have no correction count as right.
    """
    if (level := {"class": 1, "level2": 2}.get(aspect_named(of) or "")) is None:
        raise InputError(f"{option('of', of)} is neither class nor level2.")
    wanted, checks = Selection(senses=sense), None
    given = [] if target is None else [target, *others]
    targets = target if isinstance(target, Mapping) else dict(zip(names_of(given, "target"), given))
    if targets or (rows := _corrected_shifts(source, encoding)) is None:

        def read(side: Results, language: str | None) -> list[Document]:
            reading = Reading(language, encoding, sentence_per_line=sentence_per_line)
            return list(read_any(side, reading, lenient=True))

        ours = read(source, source_language)
        pairs = {x: pairing.by_name(ours, read(targets[x], target_language)) for x in targets}
        pairs = pairs or {names_of([source], "target")[0]: pairing.in_memories(ours)}
        model = load(model) if isinstance(model, str | os.PathLike) else model
        labeller = model if isinstance(model, Labeller) else model()
        rows = list(_shifts(pairs, labeller, sentence_per_line))
    if checked is not None:
        with opened_table(checked, shifts.REQUIRED, encoding) as table:
            checks = Checks(table, rows, accept_predictions)
    found = comparison(rows, level, wanted, checks, seed)
    return made_from(found, source, *targets.values(), checked)


def _corrected_shifts(given: Any, encoding: str | None) -> list[Record] | None:
    is_table = isinstance(given, Rows) or is_frame(given)
    if is_table or format_of_file(given) in ("table", "jsonl"):
        with (
            suppress(*[] if is_table else [MissingColumnsError]),
            opened_table(given, shifts.REQUIRED, encoding) as table,
        ):
            if table.find(DESIGN):
                raise InputError(
                    f"{table.name} is a sample, in which shifts are commoner than in the texts. "
                    f"Give the whole comparison, and this as {option('checked')}."
                )
            return [{x: row[x] for x in shifts.COLUMNS} for row in shifts.corrected_rows(table)]
    return None


def _shifts(
    pairs: Mapping[str, Sequence[pairing.Parallel]], labeller: Labeller, by_line: bool
) -> Iterator[Record]:
    def parsed(document: Document) -> Document:
        if is_raw(document) or document.made_by == "parse":
            document = with_weaker(labeller.model, document, LEAST_EXISTENCE)
        return with_sentences(document)

    read, sources = word_reader(labeller.model.parser.settings.encoder), {}
    with task("Comparing documents", sum(map(len, pairs.values()))) as advance:
        for name, given in ((x, pair) for x in pairs for pair in pairs[x]):
            if id(given.source) not in sources:  # Once for all its translations.
                sources[id(given.source)] = parsed(given.source)
            pair = replace(given, source=sources[id(given.source)], target=parsed(given.target))
            passages = pairing.passages(pair, read, by_line=by_line)
            yield from shifts.shift_rows(name, pair, passages, read)
            advance(1)
