"""How often each document has each label, and the group that it belongs to."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain, product

import numpy as np
from scipy import sparse

from explicitate.analysis.checks import Check, Key, key_of
from explicitate.analysis.labels import Kind, Selection, connective_key, kind_of, label_at
from explicitate.analysis.statistics import Array
from explicitate.core.documents import Document
from explicitate.core.errors import InputError
from explicitate.core.messages import notify, option
from explicitate.core.senses import CLASSES
from explicitate.io.tables.table import as_text, fold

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
