"""A corpus in memory, and how a reader collects one with a count of what it drops."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from explicitate.core.errors import InputError, located_at
from explicitate.core.labels import SENSELESS_TYPES
from explicitate.core.relations import Gap, Relation
from explicitate.core.tabular import Tabular

MASKED = "masked text"
_MASK = re.compile(r"\s*_[_\s]*")


@dataclass(frozen=True)
class Corpus(Tabular):
    """Relations of every type, with a count, by reason, of those that were dropped.

    `texts` maps a document to the text that its spans point into, where the format has one.
    `to_pandas` gives a row for each relation, which `read_corpus` takes back.
    """

    name: str
    format: str
    relations: tuple[Relation, ...] = field(repr=False)
    dropped: Mapping[str, int] = field(default_factory=dict)
    texts: Mapping[str, str] = field(default_factory=dict, repr=False)
    licence: str = "not stated"
    test_only: bool = False
    # By id and pair: what a format without offsets tells of the text in and around a relation.
    _passages: Mapping[tuple[str, ...], Gap] = field(default_factory=dict, repr=False)
    # Whether it is a table in which correctors have settled their differences.
    _settles: bool = field(default=False, repr=False)
    # Columns that were deleted from a table of ours, by which its rows are matched with others.
    _lacking: tuple[str, ...] = field(default=(), repr=False)
    _file: Path | None = field(default=None, repr=False, compare=False)

    @property
    def splits(self) -> list[str]:
        return sorted({relation.split for relation in self.relations if relation.split})

    def select(
        self, split: str | None = None, types: Collection[str] | None = ("Implicit",)
    ) -> list[Relation]:
        """The relations of one split (None or `all`: every split) and these types (None: all)."""
        whole = split in (None, "all")
        if not whole and split not in self.splits:
            raise InputError(
                f"{self.name} has no split '{split}'. "
                f"Choose one of: {', '.join([*self.splits, 'all'])}."
            )
        return [
            relation
            for relation in self.relations
            if (whole or relation.split == split) and (types is None or relation.type in types)
        ]

    def _passage(self, relation: Relation) -> Gap:
        return self._passages.get((relation.id, *relation.pair)) or Gap(*relation.pair)

    def _records(self) -> Iterator[Mapping[str, object]]:
        has_context = any(gap.before or gap.after for gap in self._passages.values())
        for r in self.relations:
            record = r._record() | {"sense": "; ".join(r.senses) or None}
            del record["confidence"]
            record |= {"arg2_first": r.arg2_first, "split": r.split}
            gap = self._passage(r)
            yield record | ({"before": gap.before, "after": gap.after} if has_context else {})

    @cached_property
    def fingerprint(self) -> str:
        """A short hash of the texts, labels and splits: the same for every copy of the corpus."""
        digest = hashlib.sha256()
        for r in self.relations:
            digest.update(json.dumps([r.type, r.arg1, r.arg2, r.senses, r.split]).encode())
        return digest.hexdigest()[:12]


@dataclass
class Collector:
    relations: list[Relation] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)
    texts: dict[str, str] = field(default_factory=dict)
    passages: dict[tuple[str, ...], Gap] = field(default_factory=dict)

    def drop(self, reason: str) -> None:
        self.dropped[reason] += 1

    def add(self, relation: Relation, passage: Gap | None = None) -> None:
        """Keep the relation, or count the reason why it cannot be used.

        `passage` is its pair as written, with the text around it, where no offsets tell.
        """
        if is_masked(relation.arg1) or is_masked(relation.arg2):
            self.drop(MASKED)
        elif not relation.arg1.strip() or not relation.arg2.strip():
            self.drop("empty argument")
        elif not relation.senses and relation.type not in SENSELESS_TYPES:
            self.drop("unlabelled")
        else:
            self.relations.append(relation)
            if passage and passage != Gap(*relation.pair):
                self.passages[relation.id, *relation.pair] = passage

    def corpus(self, name: str, corpus_format: str, *, test_only: bool = False) -> Corpus:
        return Corpus(
            name,
            corpus_format,
            tuple(self.relations),
            dict(self.dropped),
            self.texts,
            test_only=test_only,
            _passages=self.passages,
        )


def is_masked(text: str) -> bool:
    return bool(_MASK.fullmatch(text))


def refuse_copies(documents: Iterable[tuple[str, Path]]) -> None:
    """Refuse a document that two files hold: its relations would count twice."""
    first_seen: dict[str, Path] = {}
    for document, file in documents:
        if (other := first_seen.setdefault(document, file)) != file:
            raise InputError(
                f"{other} and {file} both hold the document {document}. "
                "Remove one, or give the folder of one copy of the corpus."
            )


def located(file: Path, line: int) -> AbstractContextManager[None]:
    return located_at(f"{file}, line {line}")
