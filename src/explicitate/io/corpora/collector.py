"""What all readers share: the place of an error, and the count of what is dropped."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path

from explicitate.core.errors import InputError, located_at
from explicitate.core.labels import SENSELESS_TYPES
from explicitate.core.relations import Gap, Relation
from explicitate.io.corpora.corpus import Corpus

MASKED = "masked text"
_MASK = re.compile(r"\s*_[_\s]*")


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
