"""How far people who labelled the same relations agree."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, compress

import numpy as np
from scipy import sparse

from explicitate.analysis import figures
from explicitate.analysis.labels import label_at
from explicitate.analysis.rows import Finding, Record, Rows, listed, number, with_ends
from explicitate.analysis.sampling import PLACE, senses_to_offer
from explicitate.analysis.statistics import Array, interval, ratio, resampled_sums
from explicitate.core.errors import InputError
from explicitate.core.messages import notify
from explicitate.core.relations import RELATION_TYPES, Relation
from explicitate.core.senses import CLASSES, is_under
from explicitate.core.text import clean
from explicitate.io.corpora.corpus import Corpus
from explicitate.io.results.columns import CORRECTION, WRITTEN_BY
from explicitate.io.results.corrections import comparable_id
from explicitate.io.results.relation_table import relation_row
from explicitate.io.tables.table import fold

LEVELS = ("type", "level1", "level2", "level3")
_DIFFERENCES_VERSION = 1
# With fewer documents than this, relations are resampled instead.
_ENOUGH_DOCUMENTS = 5

#: One relation as each person has it, or None.
Item = list[Relation | None]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Agreement(Finding):
    """A row for the type and for each level of the sense.

    `confusion` counts each two people's pairs of labels, and `differences` are the rows to settle.
    """

    confusion: Rows
    differences: Rows

    def matrix(self, level: str = "level1") -> figures.Matrix:
        """With more than two people, every pair of them is added in."""
        rows = [row for row in self.confusion if row["level"] == level]
        people = {(row["first"], row["second"]) for row in rows}
        down, across = people.pop() if len(people) == 1 else ("One person", "Another")
        cells = ((row["first_label"], row["second_label"], row["count"]) for row in rows)
        return figures.Matrix(down, across, cells, CLASSES)

    def _chart(self) -> figures.Chart:
        return figures.matrix(self.matrix())

    def _repr_html_(self) -> str:
        return super()._repr_html_() + self.matrix()._repr_html_()


def agree(people: Mapping[str, Corpus], seed: int) -> Agreement:
    items = _items(people)
    if not items and (name := next((n for n in people if people[n]._lacking), None)):
        lacking = " and ".join(map(repr, people[name]._lacking))
        raise InputError(f"{name} lacks the column {lacking}, which matches its rows. Restore it.")
    if not items:
        raise InputError(
            f"No relation has a label from two of {', '.join(people)}. "
            "Give corrected copies of one table, such as a `sample`."
        )
    documents = [next(filter(None, item)).document for item in items]
    by_document = len(set(documents)) >= _ENOUGH_DOCUMENTS
    clusters = documents if by_document else range(len(items))
    rows, confusion = [], list[Record]()
    for level in LEVELS:
        labels = [[_label(relation, level) for relation in item] for item in items]
        scores = _scores(labels, clusters, np.random.default_rng(seed))
        unit = "documents" if by_document else "relations"
        rows.append({"level": level, **scores, "resampled": unit})
        confusion += _confusion(level, labels, list(people))
    columns = ("level", "first", "second", "first_label", "second_label", "count")
    return Agreement(
        **listed(rows),
        confusion=Rows(**listed(confusion, columns)),
        differences=_differences(items, people),
    )


def _items(people: Mapping[str, Corpus]) -> list[Item]:
    """Rows are matched by what they are about, so each person may sort their copy."""
    items: dict[object, Item] = defaultdict(lambda: [None] * len(people))
    for person, corpus in enumerate(people.values()):
        seen: Counter[object] = Counter()
        for r in corpus.relations:
            if r.arg1_spans and corpus.format == "table":
                key: object = comparable_id(r.id), fold(r.arg1)
            elif r.arg1_spans:
                key = r.document, r.arg1_spans, r.arg2_spans
            else:
                key = tuple(map(clean, corpus._passage(r).pair))
            seen[key] += 1
            items[key, seen[key]][person] = r
    shared = [item for item in items.values() if sum(r is not None for r in item) > 1]
    if shared and (alone := len(items) - len(shared)):
        each = ", ".join(f"{name} {len(corpus.relations):,}" for name, corpus in people.items())
        notify(
            f"{alone:,} relations have a label from only one person, and are left out. "
            f"Rows with a label: {each}."
        )
    return shared


def _label(relation: Relation | None, level: str) -> str | None:
    """Someone who gave only a class has not disagreed about what lies under it."""
    if relation is None or (level in LEVELS[2:] and relation.sense in CLASSES):
        return None
    if level == "type":
        return relation.type
    return label_at(relation.type, relation.sense, LEVELS.index(level))


def _scores(
    labels: Sequence[Sequence[str | None]], clusters: Sequence[object], random: np.random.Generator
) -> Record:
    """All three figures are functions of sums, so a cluster's sums are what is resampled."""
    kinds = np.array(sorted({label for row in labels for label in row if label}), object)
    chosen = np.array(labels, object)[..., None] == kinds
    is_shared = chosen.sum(axis=(1, 2)) > 1
    numbers: dict[object, int] = {}
    owners = [numbers.setdefault(each, len(numbers)) for each in compress(clusters, is_shared)]
    summing = sparse.eye_array(max(len(numbers), 1), format="csc")[:, owners]
    sums = summing @ _tallies(chosen[is_shared])
    drawn = np.vstack([sums.sum(axis=0), resampled_sums(sums, random)])
    scores: Record = {"n": len(owners)}
    for name, found in _coefficients(drawn, len(kinds)).items():
        scores |= with_ends(name, map(number, (found[0], *interval(found[1:], len(numbers)))))
    return scores


def _tallies(chosen: Array) -> Array:
    """From `chosen[relation, person, label]`, a row for each relation, in blocks of columns.

    Each two people have a block: whether they agree, the first one's label, and the second's.
    The last block adds up the others, with the weights of Krippendorff's alpha.
    """
    blocks = []
    for first, second in combinations(chosen.swapaxes(0, 1), 2):
        block = np.column_stack([(first & second).any(axis=1), first, second])
        both = first.any(axis=1) & second.any(axis=1)
        blocks.append(sparse.csr_array(block & both[:, None], dtype=float))
    weights = 1 / (chosen.sum(axis=(1, 2)) - 1)
    return sparse.hstack([*blocks, sum(blocks) * weights[:, None]], format="csr")


def _coefficients(drawn: Array, kinds: int) -> dict[str, Array]:
    sums = drawn.reshape(len(drawn), -1, 1 + 2 * kinds)
    agreed, first, second = sums[..., 0], sums[..., 1 : 1 + kinds], sums[..., 1 + kinds :]
    n = first.sum(axis=-1)
    chance = (first * second).sum(axis=-1)
    kappas = ratio(n * agreed - chance, n * n - chance)[:, :-1]
    uses, values = (first + second)[:, -1], 2 * n[:, -1]
    expected = (values**2 - (uses**2).sum(axis=-1)).round(6)
    return {
        "observed": ratio(agreed[:, :-1].sum(axis=1), n[:, :-1].sum(axis=1)),
        "kappa": ratio(np.nansum(kappas, axis=1), (~np.isnan(kappas)).sum(axis=1)),
        "alpha": 1 - ratio((values - 1) * (values - 2 * agreed[:, -1]), expected),
    }


def _confusion(
    level: str, labels: Sequence[Sequence[str | None]], names: Sequence[str]
) -> Iterator[Record]:
    for i, j in combinations(range(len(names)), 2):
        counts = Counter((row[i], row[j]) for row in labels if row[i] and row[j])
        for (a, b), count in sorted(counts.items()):
            people = {"level": level, "first": names[i], "second": names[j]}
            yield people | {"first_label": a, "second_label": b, "count": count}


def _differences(items: Sequence[Item], people: Mapping[str, Corpus]) -> Rows:
    """Training reads this table, and lets its corrections outrank those of the people."""
    voices = [f"by_{name}" for name in people]
    columns = ("document", "language", "before", "arg1", "connective", "arg2", "after", *voices)
    columns += ("type", CORRECTION, "id", *PLACE, "arg2_first", WRITTEN_BY)
    rows = []
    for item in items:
        given = [(r, corpus) for r, corpus in zip(item, people.values()) if r]
        finest = max((r.sense or "" for r, _ in given), key=len)
        types = {r.type for r, _ in given}
        if len(types) == 1 and all(is_under(finest, r.sense or "") for r, _ in given):
            continue
        r, corpus = max(given, key=lambda each: bool(each[0].connective_spans))
        gap = corpus._passage(r)
        row: Record = relation_row(r) if r.arg1_spans and r.arg2_spans else {}
        row |= dict(zip(("arg1", "arg2"), gap.pair[:: -1 if r.arg2_first else 1]))
        row |= {name: x and f"{x.type} {x.sense or ''}".strip() for name, x in zip(voices, item)}
        row |= {"document": r.document, "language": r.language, "id": r.id, CORRECTION: None}
        row |= {"before": gap.before, "after": gap.after, "arg2_first": r.arg2_first}
        row["connective"] = r.connective if r.connective_spans or r.type == "Explicit" else None
        row["type"] = types.pop() if len(types) == 1 else None
        row[WRITTEN_BY] = f"agree {_DIFFERENCES_VERSION}"
        rows.append({name: row.get(name) for name in columns})
    return Rows(
        **listed(rows, columns),
        _hidden=frozenset({"id", *PLACE, "arg2_first", WRITTEN_BY}),
        _choices={"type": RELATION_TYPES},
        _senses=senses_to_offer(s for item in items for r in item if r for s in r.senses),
    )
