"""From relations to findings. Each function does what the command of its name does.

`results` are what `parse` or `annotate` gave, corrected or not, or a corpus: paths or documents.
What comes back has `to_pandas` and `write`, and gives its rows as dictionaries.
"""

import os
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from explicitate.analysis import agreement, counting, sampling
from explicitate.analysis import concordance as concordancing
from explicitate.analysis.labels import Names, Selection, kind_of, names
from explicitate.analysis.results import Results, paths_in, read_results, with_sentences
from explicitate.analysis.rows import Rows
from explicitate.core.documents import Document
from explicitate.core.errors import InputError
from explicitate.core.messages import option
from explicitate.io.corpora.formats import read_corpus
from explicitate.io.documents.sources import sources_of
from explicitate.io.files import AnyPath, user_path
from explicitate.io.results.destination import Destination, Target
from explicitate.io.tables.formats import open_table
from explicitate.io.tables.table import Table, unique_names

_R = TypeVar("_R", bound=Rows)


def count(
    results: Results,
    *,
    by: Names = None,
    of: Names = None,
    type: Names = None,
    sense: Names = None,
    connective: Names = None,
    metadata: AnyPath | None = None,
    wide: bool = False,
    checked: Any = None,
    accept_predictions: bool = False,
    encoding: str | None = None,
    seed: int = 0,
) -> counting.Counts:
    """Counts, rates and shares, with 95% intervals and tests in which the document is the unit.

    `by` groups the documents: by `document`, `language`, `file` or a field of their `meta`, to
    which the table `metadata` adds. `of` is what is counted: `class`, `type`, `level2`, `sense`
    or `connective`. Either may be a list. `type`, `sense` and `connective` narrow the relations.
    `wide` gives instead one row for each document, with all its fields.

    `checked` is a corrected `sample`, as a file or a data frame, by which the rates are corrected.
    With `accept_predictions`, its rows that have no correction count as right.
    """
    selection, checked_sample = Selection(type, sense, connective), None
    if wide and checked is not None:
        raise InputError(
            "A sample says too little of any one document to correct its rates. "
            f"Leave out {option('wide', True)} or {option('checked')}."
        )
    if checked is not None:
        with opened_table(checked, sampling.REQUIRED, encoding) as table:
            checked_sample = sampling.CheckedSample(table, accept_predictions)
    documents = read_results(results, encoding, metadata, skimming=True)
    if wide:
        found = counting.wide(documents, names(of), selection)
    else:
        found = counting.count(documents, names(by), names(of), selection, checked_sample, seed)
    return made_from(found, results, metadata, checked)


def concordance(
    results: Results,
    *,
    connective: Names = None,
    sense: Names = None,
    type: Names = None,
    sort: Names = None,
    width: int = 60,
    encoding: str | None = None,
) -> concordancing.Concordance:
    """Each relation with `width` characters on either side of its connective, or of its gap.

    A `connective` alone also gives the uses of that word which are no connective. `sort` is one
    or more of `left`, `right`, `connective`, `type`, `sense` and `confidence`.
    """
    selection = Selection(type, sense, connective)
    documents = read_results(results, encoding, skimming=True)
    found = concordancing.concordance(documents, selection, names(sort), width)
    return made_from(found, results)


def sample(
    results: Results,
    n: int,
    *,
    type: Names = None,
    sense: Names = None,
    blind: bool = False,
    uncertain: bool = False,
    encoding: str | None = None,
    seed: int = 0,
) -> Rows:
    """`n` relations drawn at random, for a person to check. `blind` hides the predictions.

    With a `type` or a `sense`, half the rows have it. `count` weighs them accordingly.
    `uncertain` gives instead those of which the model is least sure, the least sure first. They
    are for training, and say nothing of a rate.
    """
    wanted, documents = Selection(type, sense), read_results(results, encoding)
    found = sampling.sample(documents, n, wanted, blind=blind, uncertain=uncertain, seed=seed)
    return made_from(found, results)


def agree(
    *people: Any, accept_predictions: bool = False, encoding: str | None = None, seed: int = 0
) -> agreement.Agreement:
    """Observed agreement, Cohen's kappa and Krippendorff's alpha of two or more people's labels.

    Each is a corrected table or result, a data frame, documents or a corpus. One list of them
    will do too, or a dictionary by the people's names. With `accept_predictions`, a prediction
    that someone has not corrected counts as their label.
    """
    given = people[0] if len(people) == 1 and isinstance(people[0], Mapping | list) else people
    if len(given) < 2:
        raise InputError("Agreement needs two people. Give each one's corrected copy of a table.")
    named = given if isinstance(given, Mapping) else dict(zip(names_of(given), given))
    corpora = {}
    for name, each in named.items():
        source = [each] if isinstance(each, Document) else each
        corpus = read_corpus(source, accept_predictions=accept_predictions, encoding=encoding)
        corpora[str(name)] = corpus
    return made_from(agreement.agree(corpora, seed), list(named.values()))


def write_vertical(
    results: Results, target: Target, *wanted: Names, encoding: str | None, force: bool
) -> None:
    """Whole texts, with the relations of the `wanted` types, senses and connectives marked."""
    selection = Selection(*wanted)
    documents = (
        replace(d, relations=tuple(r for r in d.relations if selection.has(kind_of(r, d.language))))
        for d in map(with_sentences, read_results(results, encoding))
    )
    Destination(target, "vertical", force=force, inputs=paths_in(results)).write(documents)


def made_from(rows: _R, *given: object) -> _R:
    """Neither the rows nor the tables that come with them can be written over what is given."""
    changed: dict[str, Any] = {"_inputs": paths_in(*given)}
    for name, part in vars(rows).items():
        if isinstance(part, Rows):
            changed[name] = made_from(part, *given)
    return replace(rows, **changed)


def opened_table(
    given: Any, required: Sequence[str], encoding: str | None
) -> AbstractContextManager[Table]:
    if isinstance(given, Rows):
        return nullcontext(given._table())
    return open_table(given, required=required, encoding=encoding)


def format_of_file(given: object) -> str | None:
    is_file = isinstance(given, str | os.PathLike) and user_path(given).is_file()
    return sources_of(given)[0].format if is_file else None  # type: ignore[arg-type]


def names_of(given: Sequence[Any], kind: str = "person") -> Sequence[str]:
    paths = [Path(each) for each in paths_in(list(given))]
    if len(paths) < len(given):
        return [f"{kind}_{number}" for number in range(1, len(given) + 1)]
    ways = [[p.stem for p in paths], [p.parent.name or p.stem for p in paths]]
    ways += [[p.name for p in paths]]
    return next((way for way in ways if len({*way}) == len(way)), unique_names(ways[0]))
