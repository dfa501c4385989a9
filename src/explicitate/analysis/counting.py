"""Counts, rates and shares for each group of documents, with their intervals."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, product

import numpy as np
from scipy import sparse, special

from explicitate.analysis import figures, statistics
from explicitate.analysis.labels import Kind, Selection, connective_key, kind_of, label_at
from explicitate.analysis.rows import Finding, Record, number
from explicitate.analysis.sampling import Check, Key, key_of
from explicitate.analysis.statistics import RESAMPLES, Array, interval, ratio
from explicitate.core.documents import Document
from explicitate.core.errors import InputError
from explicitate.core.messages import notify, option
from explicitate.core.senses import CLASSES
from explicitate.io.tables.table import as_text, fold, unique_names

#: What can be counted. The levels of a sense are `class`, `level2` and `sense`.
ASPECTS = ("type", "class", "level2", "sense", "connective")
_LEVELS = {"class": 1, "level2": 2, "sense": 9}
_NOT_WRITTEN = "(none)"

Label = tuple[str, ...]
Group = tuple[str, ...]

_folded = lru_cache(maxsize=1024)(fold)


def aspect_named(name: str) -> str | None:
    plain = {"level1": "class", "level3": "sense"}.get(fold(name), fold(name))
    return plain if plain in ASPECTS else None


def facts_of(document: Document) -> dict[str, object]:
    """What a document can be grouped by, under folded names."""
    own = {_folded(str(name)): value for name, value in document.meta.items()}
    return {"language": document.language, "model": document.model, **own, "document": document.id}


class Tally:
    """`counts` has a row for each document and a column for each of `kinds`."""

    def __init__(
        self, documents: Iterable[Document], by: Sequence[str], checks: dict[Key, Check]
    ) -> None:
        #: The rows of each group's documents, and the checks that fell into it.
        self.groups: dict[Group, list[int]] = defaultdict(list)
        self.checks: dict[Group, list[tuple[Kind, Check]]] = defaultdict(list)
        kinds: dict[Kind, int] = {}
        words, columns, counts, ends = array("q"), array("q"), array("q"), array("q", [0])
        known: set[str] = set()
        waiting, checked_documents = dict(checks), {check.document for check in checks.values()}
        for row, document in enumerate(documents):
            facts = facts_of(document)
            known.update(facts)
            group = tuple(as_text(facts.get(_folded(name))).strip() for name in by)
            self.groups[group].append(row)
            for kind, count in Counter(map(kind_of, document.relations)).items():
                columns.append(kinds.setdefault(kind, len(kinds)))
                counts.append(count)
            ends.append(len(columns))
            words.append(document.words)
            for relation in document.relations if document.id in checked_documents else ():
                if check := waiting.pop(key_of(document.id, relation), None):
                    self.checks[group].append((kind_of(relation), check))
        for name in by:
            if fold(name) not in known:
                raise InputError(
                    f"The documents have no '{name:.40}' to be grouped by. They have "
                    f"{', '.join(sorted(known)[:20])}; {option('metadata')} adds more."
                )
        if waiting:
            stray = next(iter(waiting.values()))
            raise InputError(
                f"{stray.place} is no relation of these results ({len(waiting):,} such rows). "
                "Count the results from which the sample was drawn, and leave its cells "
                "`document`, `relation` and `arg1` as they were."
            )
        if lacking := sum(len(rows) for group, rows in self.groups.items() if "" in group):
            notify(f"{lacking:,} documents lack a {' or '.join(by)}, and form a group with none.")
        self.kinds, self.words = list(kinds), np.array(words)
        self.counts = sparse.csr_array((counts, columns, ends), (len(words), len(kinds)))


class Labels:
    """The labels to report, in order, among them those that might have been found but were not."""

    def __init__(self, kinds: Iterable[Kind], of: Sequence[str], selection: Selection) -> None:
        self._of, self._selection, kinds = of, selection, list(kinds)
        # Folding loses letters, such as the Turkish ı, so a connective is shown as it is written.
        written = [*selection.connectives, *sorted({kind[2] for kind in kinds if kind[2]})]
        self._spelling = {connective_key(c): c.replace("İ", "i").lower() for c in written}
        found = [self._label(kind) for kind in kinds if selection.has(kind)]
        is_pdtb = all(label_at("Temporal", kind[1], 1) in CLASSES for kind in kinds)
        usual: Iterable[tuple[str, str | None, str | None]] = product(
            selection.types or ("Explicit", "Implicit", "AltLex"),
            selection.senses or (CLASSES if is_pdtb and "class" in of else ()),
            selection.connectives or (None,),
        )
        expected = [kind for kind in usual if kind[0] not in ("EntRel", "NoRel")]
        if list(of) == ["type"]:
            types = selection.types or ["Explicit", "Implicit", "AltLex", "EntRel"]
            expected = [(type, None, None) for type in types]
        elif list(of) == ["connective"]:
            expected = [("Explicit", None, connective) for connective in selection.connectives]
        elif not {*of} <= {"type", "class"}:
            expected = []
        self.all = sorted({*chain(found, map(self._label, expected))}, key=_order)
        self._places = {label: place for place, label in enumerate(self.all)}

    def _label(self, kind: Kind) -> Label:
        type, sense, connective = kind
        written = self._spelling[connective_key(connective)] if connective else _NOT_WRITTEN
        parts = {"type": type, "connective": "NoRel" if type == "NoRel" else written}
        return tuple(parts.get(each) or label_at(type, sense, _LEVELS[each]) for each in self._of)

    def marks(self, kinds: Sequence[Kind]) -> Array:
        """A row for each kind, with a 1 under its label, and a last 1 unless it is NoRel."""
        wanted = [(row, kind) for row, kind in enumerate(kinds) if self._selection.has(kind)]
        cells = [(row, self._places[self._label(kind)]) for row, kind in wanted]
        cells += [(row, len(self.all)) for row, kind in wanted if kind[0] != "NoRel"]
        places = np.array(cells, int).reshape(-1, 2).T
        shape = len(kinds), len(self.all) + 1
        return sparse.csr_array((np.ones(len(cells), int), tuple(places)), shape)


def _order(label: Label) -> list[tuple[int, str]]:
    ranks = {"Explicit": -3, "Implicit": -2, "AltLex": -1, "EntRel": 1, "NoRel": 2}
    return [(ranks.get(part, 0), part) for part in label]


class Errors:
    """For each label: the checked rows that have it, and the three kinds of error among all."""

    def __init__(self, checks: Sequence[tuple[Kind, Check]], labels: Labels) -> None:
        said = labels.marks([kind for kind, _ in checks])
        true = labels.marks([check.kind for _, check in checks])
        right = (said * true).sum(axis=0)
        self.size, self.said = len(checks), said.sum(axis=0)
        self.wrong, self.lacking = self.said - right, true.sum(axis=0) - right
        missed = [kind for _, check in checks for kind in check.missed or ()]
        looked = any(check.missed is not None for _, check in checks)
        self.missed = labels.marks(missed).sum(axis=0) if looked else None

    def correction(
        self, counts: Array, relations: int, own: "Errors", random: np.random.Generator
    ) -> tuple[Array, Array]:
        """What to add to a group's counts, and draws of it. `own` are the group's own checks."""
        rest, said = relations - own.size, counts - own.said
        best = (own.lacking - own.wrong).astype(float)
        draws = np.tile(best, (RESAMPLES, 1))
        for sign, errors, checked, unchecked in (
            (-1, self.wrong, self.said, said),
            (1, self.lacking, self.size - self.said, rest - said),
        ):
            best += sign * unchecked * errors / np.maximum(checked, 1)
            shares = random.beta(errors + 0.5, checked - errors + 0.5, draws.shape)
            draws += sign * random.binomial(unchecked, shares)
        if self.missed is not None:
            seen = 0 if own.missed is None else own.missed
            best += seen + rest * self.missed / self.size
            each = random.gamma(self.missed + 0.5, size=draws.shape) / self.size
            draws += seen + random.poisson(rest * each)
        return best, draws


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
            sums = statistics.resampled_sums(
                sparse.hstack([each, words[:, None]], format="csr"), random
            )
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
        low, high = interval(_log_ratio(*drawn), min(ours.documents, theirs.documents))
        found = np.where(ours.counts + theirs.counts > 0, 1, np.nan)
        ratios = {"": _log_ratio(*given), "_low": low, "_high": high}
        measures = {f"log_ratio{end}": values * found for end, values in ratios.items()}
        if not self._tally.checks:  # The test takes counts to be exact, which estimates are not.
            g2 = statistics.log_likelihood(np.array(given[:2]), np.array(given[2:])[:, None])
            measures["log_likelihood"], measures["p"] = g2, special.chdtrc(1, g2)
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


def _log_ratio(a: Array, b: Array, words_a: Array, words_b: Array) -> Array:
    return np.log2(ratio(np.maximum(a, 0.5), words_a) / ratio(np.maximum(b, 0.5), words_b))
