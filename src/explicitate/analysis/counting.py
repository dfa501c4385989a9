"""Counts, rates and shares for each group of documents, with their intervals and tests."""

import re
from array import array
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain

import numpy as np
from scipy import sparse

from explicitate.analysis import figures, statistics
from explicitate.analysis.labels import (
    Group,
    Kind,
    Labels,
    Selection,
    aspect_named,
    aspects_of,
    key_of,
    kind_of,
)
from explicitate.analysis.results import with_sentences
from explicitate.analysis.rows import Finding, Record, number, with_ends
from explicitate.analysis.sampling import Check, CheckedSample, Correction, Key, require_fine_enough
from explicitate.analysis.statistics import Array, Rate, Sums, rate, ratio
from explicitate.core.documents import Document
from explicitate.core.errors import InputError
from explicitate.core.labels import SENSELESS_TYPES
from explicitate.core.messages import notify, option
from explicitate.core.spans import hull
from explicitate.core.text import clean, composed
from explicitate.io.tables.table import as_text, fold, unique_names

#: Each rate's column, with the column of what it is taken against, and how many of those.
_RATES = {"per_1000": ("words", 1000), "per_100_sentences": ("sentences", 100)}
# So small a share of a group, such as a few quotations, may be in other languages than the rest.
_STRAY = 0.05
# By the PDTB's conventions, a language's grammar decides whether these are Explicit.
_GRAMMATICAL = Selection(senses=["Purpose", "Manner"])
# In these fields, letter case tells values apart.
_NAMES = ("document", "file", "folder")

_folded = lru_cache(maxsize=1024)(fold)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Counts(Finding):
    """A row for each group and label or, if it is wide, for each document.

    `measure` names the column by which groups are compared and drawn, and `only` says which
    relations were counted, unless all were.
    """

    only: str
    measure: str = "per_1000"
    _by: Sequence[str] | None = None

    def _chart(self) -> figures.Chart:
        if self._by is None:
            raise InputError(f"A wide table has no figure. Leave out {option('wide', True)}.")
        return figures.rates(list(self), self._by, self.measure, self.only)


def count(
    documents: Iterator[Document],
    by: Sequence[str],
    of: Sequence[str],
    selection: Selection,
    sample: CheckedSample | None,
    seed: int,
) -> Counts:
    first = next(documents)
    # To count "by sense" is to count senses, unless the documents have a field of that name.
    fields = [name for name in by if not aspect_named(name) or fold(name) in _facts_of(first)]
    aspects = aspects_of([*(name for name in by if name not in fields), *of]) or ["class"]
    tally = _Tally(chain([first], documents), list(dict.fromkeys(fields)), sample)
    checks = list(tally.checks.values())
    true = {kind: 0 for check in checks for kind in (check.true, *check.missed)}
    labels = Labels(true | tally.totals, aspects, selection)
    require_fine_enough(checks, tally.kinds, labels)
    if not any(map(selection.has, tally.kinds)):
        notify("No relation is of the kind asked for.")
    statistics.remark_if_few(map(len, tally.groups.values()))
    correction = Correction(sample, checks, tally.kinds) if sample else None
    table = _Table(tally, labels, correction, seed)
    return Counts(
        columns=table.columns,
        measure=table.measure,
        only=str(selection),
        _read=table.rows,
        _size=len(tally.groups) * len(labels.all),
        _by=table.by,
    )


def _facts_of(document: Document) -> dict[str, object]:
    """What a document can be grouped by, under folded names."""
    own = {_folded(str(name)): value for name, value in document.meta.items()}
    return {"language": document.language, "model": document.model, **own, "document": document.id}


def _as_running_text(document: Document) -> tuple[Document, int, int]:
    """With its numbers of words and sentences. Loose pairs have neither."""
    document, words = with_sentences(document), document.words
    return document, words, len(document.sentences) if words else 0


class _Tally:
    """`counts` has a row for each document and a column for each of `kinds`."""

    def __init__(
        self, documents: Iterable[Document], by: Sequence[str], sample: CheckedSample | None = None
    ) -> None:
        self.by = by
        #: The rows of each group's documents, and its sentences in each language.
        self.groups: dict[Group, list[int]] = defaultdict(list)
        self._languages: dict[Group, Counter[str]] = defaultdict(Counter)
        self.checks: dict[Key, Check] = {}
        self._spellings: dict[tuple[str, str], str] = {}
        kinds: dict[Kind, int] = {}
        sizes, columns, counts, ends = array("q"), array("q"), array("q"), array("q", [0])
        known: set[str] = set()
        for row, (document, words, sentences) in enumerate(map(_as_running_text, documents)):
            known.update(facts := _facts_of(document))
            group = tuple(self._spelling(name, facts.get(name)) for name in map(_folded, by))
            self.groups[group].append(row)
            if document.language and sentences:
                self._languages[group][document.language] += sentences
            found = Counter(kind_of(r, document.language) for r in document.relations)
            columns.extend(kinds.setdefault(kind, len(kinds)) for kind in found)
            counts.extend(found.values())
            ends.append(len(columns))
            sizes.extend((words, sentences))
            for key, check in sample.found_in(document, group) if sample else ():
                self.checks.setdefault(key, check)
        if sample:
            sample.require_found(self.checks)
        if unknown := [name for name in by if fold(name) not in known]:
            raise InputError(
                f"The documents have no '{unknown[0]:.40}' to be grouped by. They have "
                f"{', '.join(sorted(known)[:20])}; {option('metadata')} adds more."
            )
        if lacking := sum(len(rows) for group, rows in self.groups.items() if "" in group):
            notify(f"{lacking:,} documents lack a {' or '.join(by)}, and form a group with none.")
        #: Each document's words and sentences.
        self.kinds, self.sizes = list(kinds), np.array(sizes).reshape(-1, 2)
        self.counts = sparse.csr_array((counts, columns, ends), (len(self.sizes), len(kinds)))
        self.totals = dict(zip(kinds, self.counts.sum(axis=0).tolist()))

    def _spelling(self, name: str, value: object) -> str:
        """Values that differ only in how they were typed are one, which is spelt as the first."""
        if name in _NAMES:
            return composed(as_text(value).strip())
        text = clean(as_text(value))
        return self._spellings.setdefault((name, text.casefold()), text)

    def kinds_in(self, group: Group) -> Array:
        return self.counts[self.groups[group]].sum(axis=0)

    def has_several_languages(self) -> bool:
        overall = sum(self._languages.values(), Counter[str]())
        main = max(overall, key=overall.__getitem__, default="")
        return any(found[main] < (1 - _STRAY) * found.total() for found in self._languages.values())


@dataclass(frozen=True)
class _Estimate:
    """What is known of a group: by the name of a column, its value for each label."""

    rates: dict[str, Rate]
    facts: dict[str, Array]

    @property
    def is_comparable(self) -> bool:
        """A model's own counts are not set against corrected ones."""
        return bool(self.facts.get("corrected", 1) >= 1 - _STRAY)

    @property
    def can_be_tested(self) -> bool:
        return self.is_comparable and self.facts["documents"] > 1


class _Table:
    """The rows are made anew at each reading, since there can be very many."""

    def __init__(
        self, tally: _Tally, labels: Labels, correction: Correction | None, seed: int
    ) -> None:
        self._tally, self._labels, self._correction, self._seed = tally, labels, correction, seed
        self._parts = list(labels.of) if labels.of[1:] else []
        only = labels.selection.types or labels.selection.connectives
        self._has_explicit_share = not only and {*labels.of}.isdisjoint(("type", "connective"))
        self._is_relation = np.array(["NoRel" not in label for label in labels.all], bool)
        self._across_languages = tally.has_several_languages()
        self.measure = "per_100_sentences" if self._across_languages else "per_1000"
        self._marked = self._marks(tally.kinds)
        strata = [tally.counts @ correction.strata] if correction else []
        # Side by side, so that all are summed over the same draws of documents.
        columns = [tally.counts @ self._marked, *strata, tally.sizes]
        self._columns = sparse.hstack(columns, format="csr")
        by_document = "document" in map(fold, tally.by)
        self._groups = list(tally.groups) if by_document else sorted(tally.groups, key=_natural)
        if by_document and (shared := sum(len(rows) > 1 for rows in tally.groups.values())):
            notify(
                f"{shared:,} names belong to several documents, which are counted together. "
                f"Tell them apart by adding {option('by', 'file')} or {option('by', 'language')}."
            )
        if correction:
            correction.remark((group, tally.kinds_in(group)) for group in self._groups)
        compared = self._groups if self._groups[1:] and not by_document else []
        if self._across_languages:
            _remark_on_languages(filter(labels.selection.has, tally.kinds if compared else ()))
        self._compared = {group: self._estimate(group) for group in compared}
        self._tests = self._test() if compared else {}
        own = ["label", *self._parts, *self._measures(self._groups[0])]
        self.by = unique_names(["document" if fold(n) == "document" else n for n in tally.by], own)
        self.columns = (*self.by, *own)

    def _marks(self, kinds: Sequence[Kind]) -> Array:
        """Columns for the labels and for any label; then for the Explicit part of each label, and
        for its other part. A correction estimates each column by itself."""
        marks = self._labels.marks(kinds)
        blocks = [marks, (marks @ self._is_relation)[:, None]]
        if self._has_explicit_share:
            explicit = np.array([kind.type == "Explicit" for kind in kinds], bool)[:, None]
            if self._across_languages:
                marks = marks * np.array([not _GRAMMATICAL.has(k) for k in kinds], bool)[:, None]
            blocks += [marks * explicit, marks * ~explicit]
        return sparse.hstack(blocks, format="csr")

    def _estimate(self, group: Group) -> _Estimate:
        rows, size = self._tally.groups[group], len(self._labels.all)
        each, random = self._columns[rows], np.random.default_rng([self._seed, rows[0]])
        every, marks = statistics.summed(each, random), self._marked.shape[1]
        sums, strata, text = every[:marks], every[marks:-2], every[-2:]
        counts = sums.best[:size]
        facts = {"documents": len(rows), "documents_with": counts.clip(0, 1), "dispersion": np.nan}
        if rows[1:]:
            facts["documents_with"] = (each[:, :size] > 0).sum(axis=0)
            facts["dispersion"] = statistics.dispersion(each[:, :size], self._tally.sizes[rows, 0])
        if self._correction:
            kinds = self._tally.kinds_in(group)
            for stratum, change in self._correction.changes(group, kinds, self._marks, random):
                sums = sums.corrected([change], strata[[stratum]])
            facts |= {"model_count": counts, "checked": self._correction.rows[group]}
            facts["corrected"] = float(strata.best.sum() / kinds.sum() if kinds.any() else 1)
        return _Estimate(self._rates(sums, text), facts)

    def _rates(self, sums: Sums, text: Sums) -> dict[str, Rate]:
        size, is_relation = len(self._labels.all), self._is_relation
        counts = sums[:size]
        rates = {name: rate(counts, text[[column]]) for column, name in enumerate(_RATES)}
        # Corrected shares still sum to 1.
        total = replace(sums[[size]], best=is_relation * counts.best[is_relation].sum())
        rates["share"] = rate(counts, total, is_share=True)
        if self._has_explicit_share:
            explicit = sums[size + 1 : 2 * size + 1]
            total = explicit + sums[2 * size + 1 :]
            can_be = np.array([label[0] not in SENSELESS_TYPES for label in self._labels.all], bool)
            total = replace(total, best=total.best * can_be)
            rates["explicit_share"] = rate(explicit, total, is_share=True)
        return rates

    def _test(self) -> dict[str, Array]:
        """Whether the groups that can be tested differ, in each label."""
        every = list(self._compared.values())
        tested = [estimate for estimate in every if estimate.can_be_tested]
        if alone := sum(estimate.facts["documents"] == 1 for estimate in every):
            notify(
                f"A group of one document cannot show how documents vary, so it has no interval "
                f"and is in no test. That is so for {alone:,} of the {len(every):,} groups."
            )
        tests: dict[str, Array] = {}
        if not self._correction:  # It takes counts to be exact, which estimates are not.
            rates = [estimate.rates[self.measure] for estimate in every]
            counts, wholes = np.stack([(each.count, each.whole) for each in rates], axis=1)
            g2 = statistics.log_likelihood(counts, wholes)
            tests["log_likelihood"] = np.where(wholes.all(axis=0), g2, np.nan)
        names = {self.measure: "p", "share": "share_p", "explicit_share": "explicit_share_p"}
        for name in filter(names.__contains__, every[0].rates):
            rates = [estimate.rates[name] for estimate in tested]
            tests[names[name]] = statistics.p_alike(rates) if tested[1:] else np.nan
        if self._is_relation.sum() < 2:  # The only label has the whole share in every group.
            tests["share_p"] = np.nan
        return tests

    def _measures(self, group: Group) -> dict[str, Array]:
        ours = self._compared.get(group) or self._estimate(group)
        measures = {"count": ours.rates["per_1000"].count}
        for name, found in ours.rates.items():
            whole, unit = _RATES.get(name, (None, 1))
            measures |= {whole: found.whole} if whole else {}
            measures |= with_ends(name, (unit * each for each in found.with_interval()))
        measures |= ours.facts
        if self._compared:
            measures["compared"] = self.measure
        if len(self._compared) == 2:
            [theirs] = (each for other, each in self._compared.items() if other != group)
            ends = statistics.log_ratio(ours.rates[self.measure], theirs.rates[self.measure])
            known = 1 if ours.is_comparable and theirs.is_comparable else np.nan
            measures |= with_ends("log_ratio", (known * each for each in ends))
        for name, found in self._tests.items():
            measures[name] = found if name == "log_likelihood" or ours.can_be_tested else np.nan
        return measures

    def rows(self) -> Iterator[Record]:
        for group in self._groups:
            size, measures = len(self._labels.all), self._measures(group).values()
            cells = (map(_cell, np.broadcast_to(each, size).tolist()) for each in measures)
            for name, label, values in zip(self._labels.names, self._labels.all, zip(*cells)):
                yield dict(zip(self.columns, (*group, name, *label[: len(self._parts)], *values)))


def _remark_on_languages(compared: Iterable[Kind]) -> None:
    notify(
        "The texts are in several languages, whose words are not the same unit. So rates are "
        "shown, compared and drawn per 100 sentences."
    )
    if any(map(_GRAMMATICAL.has, compared)):
        notify(
            "Grammar differs too: a purpose is Implicit with English 'to' and Explicit with French "
            "'pour', and so is a manner. So explicit shares leave these senses out. Rates by type "
            f"hold them, unless you narrow the question, as with {option('sense', 'Cause')}."
        )


def _cell(value: object) -> object:
    return number(value) if isinstance(value, float) else value


def _natural(group: Group) -> list[tuple[int, str]]:
    """Puts 9 before 10."""
    return [(len(value) if value.isdecimal() else 99, value) for value in group]


def wide(documents: Iterable[Document], of: Sequence[str], selection: Selection) -> Counts:
    """A row for each document, with its own fields and the measures of studies of writing."""
    aspects = aspects_of(of) or ["class", "type"]
    fields: list[Record] = []
    measures: list[Record] = []

    def measured() -> Iterator[Document]:
        for document in map(with_sentences, documents):
            fields.append({"language": document.language, **document.meta, "document": document.id})
            measures.append(_marking(document, selection))
            yield document

    tally = _Tally(measured(), ())
    values = dict(zip(("words", "sentences"), tally.sizes.T))
    values |= {name: np.array([found[name] for found in measures]) for name in measures[0]}
    for aspect in aspects:
        labels = Labels(tally.totals, [aspect], selection)
        counts = (tally.counts @ labels.marks(tally.kinds)).T.toarray()
        for name, counted in zip(labels.names, counts):
            # A label of several aspects has one set of columns, for all that lies under it:
            # Expansion as a class, not the few relations that have no finer sense.
            found = values[f"{name}_count"] = np.maximum(counted, values.get(f"{name}_count", 0))
            for column, (whole, unit) in _RATES.items():
                values[f"{name}_{column}"] = unit * ratio(found, values[whole])
    own = unique_names([re.sub(r"[\s.+()'…-]+", "_", name).strip("_") for name in values])
    given = list(dict.fromkeys(chain(["document"], *fields)))
    columns = (*unique_names([*map(str, given)], own), *own)

    def read() -> Iterator[Record]:
        for facts, *found in zip(fields, *values.values()):
            yield dict(zip(columns, (*map(facts.get, given), *(_cell(x.item()) for x in found))))

    return Counts(columns=columns, only=str(selection), _read=read, _size=len(fields))


def _marking(document: Document, selection: Selection) -> Record:
    """How many of a document's relations have a connective, and how various those are."""
    language, starts = document.language, [sentence.start for sentence in document.sentences]
    relations = [r for r in document.relations if selection.has(kind_of(r, language))]
    relations = [r for r in relations if r.type != "NoRel"]
    explicit = [r for r in relations if r.type == "Explicit"]
    uses = Counter(key_of(kind_of(r, language)) for r in explicit if r.connective)
    crossed = set()
    for relation in explicit:
        (_, end), (start, _) = sorted(map(hull, (relation.arg1_spans, relation.arg2_spans)))
        if (later := bisect_right(starts, start)) > bisect_right(starts, end - 1):
            crossed.add(later)
    # Simpson's index, which unlike a type-token ratio does not fall as a text grows.
    alike = ratio(sum(n * (n - 1) for n in uses.values()), uses.total() * (uses.total() - 1))
    boundaries = max(len(starts) - 1, 0) if document.words else 0
    return {
        "relations": len(relations),
        "explicit_share": ratio(len(explicit), len(relations)),
        "distinct_connectives": len(uses),
        "connective_variety": 1 - alike,
        "marked_boundary_share": ratio(len(crossed), boundaries),
    }
