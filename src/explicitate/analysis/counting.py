"""Counts, rates and shares for each group of documents, with their intervals."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from explicitate.analysis import figures, statistics
from explicitate.analysis.checks import Check, Key
from explicitate.analysis.correction import Errors
from explicitate.analysis.labels import Selection
from explicitate.analysis.rows import Finding, Record, number
from explicitate.analysis.statistics import Array, interval, ratio
from explicitate.analysis.tally import ASPECTS, Group, Labels, Tally, aspect_named, facts_of
from explicitate.core.documents import Document
from explicitate.core.errors import InputError
from explicitate.core.messages import notify, option
from explicitate.io.tables.table import fold, unique_names

# With fewer checked rows in a group, those of all groups are used together.
_ENOUGH_CHECKS = 20


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Counts(Finding):
    """A row for each group and label."""

    _by: Sequence[str]

    def _chart(self) -> figures.Chart:
        return figures.rates(list(self), self._by)


def count(
    documents: Iterator[Document],
    by: Sequence[str],
    of: Sequence[str],
    selection: Selection,
    checks: dict[Key, Check],
    seed: int,
) -> Counts:
    for name in of:
        if not aspect_named(name):
            raise InputError(f"{option('of', name)} is not one of {', '.join(ASPECTS)}.")
    first = next(documents)
    # To count "by sense" is to count senses, unless the documents have a field of that name.
    of = [*(name for name in by if aspect_named(name) and fold(name) not in facts_of(first)), *of]
    by = [name for name in dict.fromkeys(by) if name not in of or fold(name) in facts_of(first)]
    aspects = list(dict.fromkeys(filter(None, map(aspect_named, of)))) or ["class"]
    tally = Tally(chain([first], documents), by, checks)
    true = (kind for check in checks.values() for kind in (check.kind, *(check.missed or ())))
    labels = Labels([*tally.kinds, *true], aspects, selection)
    if not any(map(selection.has, tally.kinds)):
        notify("No relation is of the kind asked for.")
    statistics.remark_if_few(map(len, tally.groups.values()))
    table = _Table(tally, labels, by, aspects, seed)
    size = len(tally.groups) * len(labels.all)
    return Counts(columns=table.columns, _read=table.rows, _size=size, _by=table.by)


@dataclass(frozen=True)
class _Estimate:
    """A group's count of each label, and last of all labels; and draws of them, and of words."""

    documents: int
    words: int
    counts: Array
    drawn_counts: Array
    drawn_words: Array
    more: dict[str, Array]


class _Table:
    """The rows are made anew at each reading, since there can be very many."""

    def __init__(
        self, tally: Tally, labels: Labels, by: Sequence[str], of: Sequence[str], seed: int
    ) -> None:
        self._tally, self._labels, self._seed = tally, labels, seed
        self._counts = tally.counts @ labels.marks(tally.kinds)
        self._parts = list(of) if of[1:] else []
        by_document = "document" in map(fold, by)
        self._groups = list(tally.groups) if by_document else sorted(tally.groups, key=_natural)
        self._is_contrast = len(self._groups) == 2 and not by_document
        if by_document and (shared := sum(len(rows) > 1 for rows in tally.groups.values())):
            notify(
                f"{shared:,} names belong to several documents, which are counted together. "
                f"Tell them apart by adding {option('by', 'file')} or {option('by', 'language')}."
            )
        self._pooled = self._pooled_errors()
        own = ["label", *self._parts, *self._measures(*[self._estimate(self._groups[0])] * 2)]
        self.by = unique_names(["document" if fold(n) == "document" else n for n in by], own)
        self.columns = (*self.by, *own)

    def _pooled_errors(self) -> Errors | None:
        tally = self._tally
        if not tally.checks or all(
            len(tally.checks.get(group, ())) >= min(_ENOUGH_CHECKS, self._relations(group))
            for group in self._groups
        ):
            return None
        if self._groups[1:]:
            notify(
                f"Some groups have fewer than {_ENOUGH_CHECKS} checked rows, so the model is "
                "taken to err alike in all groups. Check more rows to correct each by itself."
            )
        return Errors([*chain(*tally.checks.values())], self._labels)

    def _relations(self, group: Group) -> int:
        return int(self._tally.counts[self._tally.groups[group]].sum())

    def _estimate(self, group: Group) -> _Estimate:
        rows = self._tally.groups[group]
        random = np.random.default_rng([self._seed, rows[0]])
        each, words = self._counts[rows], self._tally.words[rows]
        drawn = counts = each.sum(axis=0)
        drawn_words = np.array([[words.sum()]])
        more = {"documents_with": counts.clip(0, 1), "dispersion": counts * np.nan}
        if rows[1:]:
            sums = statistics.resampled_sums(statistics.beside(each, words), random)
            drawn, drawn_words = sums[:, :-1], sums[:, -1:]
            more["documents_with"] = (each > 0).sum(axis=0)
            more["dispersion"] = statistics.dispersion(each, words)
        if self._tally.checks:
            own = Errors(self._tally.checks.get(group, ()), self._labels)
            errors = self._pooled or own
            best, draws = errors.correction(counts, self._relations(group), own, random)
            more |= {"model_count": counts, "checked": np.full_like(counts, own.size)}
            scale = drawn_words / words.sum() if words.any() else 1
            counts, drawn = counts + best, (drawn + draws * scale).clip(0)
        return _Estimate(len(rows), words.sum(), counts, np.atleast_2d(drawn), drawn_words, more)

    def _measures(self, ours: _Estimate, theirs: _Estimate) -> dict[str, Array]:
        counts, drawn, size = ours.counts, ours.drawn_counts, len(ours.counts)
        is_relation = np.array([*("NoRel" not in label for label in self._labels.all), False])
        total = np.where(is_relation, counts[is_relation].sum(), 0)
        drawn_total = drawn[:, -1:] * is_relation
        unseen = np.where(drawn.any(axis=0), 0, statistics.MOST_UNSEEN)
        measures = {"count": counts, "words": np.full(size, ours.words)}
        for name, unit, whole, drawn_whole in (
            ("per_1000", 1000, ours.words, ours.drawn_words),
            ("share", 1, total, drawn_total),
        ):
            low, high = interval(ratio(drawn, drawn_whole), ours.documents)
            best, high = ratio(counts, whole), np.maximum(high, ratio(unseen, whole))
            measures[name], measures[f"{name}_low"] = unit * best, unit * np.minimum(low, best)
            measures[f"{name}_high"] = unit * np.maximum(high, best)
        measures["share_high"] = measures["share_high"].clip(max=1)
        measures |= {"documents": np.full(size, ours.documents), **ours.more}
        return measures | (self._contrast(ours, theirs) if self._is_contrast else {})

    def _contrast(self, ours: _Estimate, theirs: _Estimate) -> dict[str, Array]:
        given = ours.counts, theirs.counts, ours.words, theirs.words
        drawn = ours.drawn_counts, theirs.drawn_counts, ours.drawn_words, theirs.drawn_words
        low, high = interval(statistics.log_ratio(*drawn), min(ours.documents, theirs.documents))
        found = np.where(ours.counts + theirs.counts > 0, 1, np.nan)
        ratios = {"": statistics.log_ratio(*given), "_low": low, "_high": high}
        measures = {f"log_ratio{end}": values * found for end, values in ratios.items()}
        if not self._tally.checks:  # The test takes counts to be exact, which estimates are not.
            measures["log_likelihood"], measures["p"] = statistics.log_likelihood(*given)
        return measures

    def rows(self) -> Iterator[Record]:
        estimates: Iterable[_Estimate] = map(self._estimate, self._groups)
        both = list(estimates) if self._is_contrast else []
        pairs = [both, both[::-1]] if both else ([each, each] for each in estimates)
        for group, pair in zip(self._groups, pairs):
            cells = [
                values.tolist() if values.dtype.kind == "i" else [*map(number, values.tolist())]
                for values in self._measures(*pair).values()
            ]
            for label, values in zip(self._labels.all, zip(*cells)):
                name = " ".join(dict.fromkeys(label))
                yield dict(zip(self.columns, (*group, name, *label[: len(self._parts)], *values)))


def _natural(group: Group) -> list[tuple[int, str]]:
    """Puts 9 before 10."""
    return [(len(value) if value.isdecimal() else 99, value) for value in group]
