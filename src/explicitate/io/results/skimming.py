"""A line of JSON Lines without its probabilities, for counting: several times as fast to read."""

from typing import Any

import msgspec

from explicitate.core.documents import Document
from explicitate.core.errors import InputError
from explicitate.core.spans import Spans
from explicitate.io.results.schema import (
    FORMAT_VERSION,
    DocumentRecord,
    RelationRecord,
    SentenceRecord,
    document_with,
)


class _SkimmedRelation(RelationRecord, kw_only=True, gc=False):
    """Stands in for a `Relation`, which takes longer to make than all the rest."""

    id: str
    language: str | None
    probabilities: msgspec.Raw  # type: ignore[assignment]
    alternatives: msgspec.Raw  # type: ignore[assignment]

    @property
    def arg1(self) -> str:
        return self.first.text

    @property
    def arg2(self) -> str:
        return self.second.text

    @property
    def arg1_spans(self) -> Spans:
        return self.first.pieces

    @property
    def arg2_spans(self) -> Spans:
        return self.second.pieces

    @property
    def connective_spans(self) -> Spans:
        return self.connective_span.pieces if self.connective_span else ()


class _SkimmedDocument(DocumentRecord, kw_only=True):
    words: int
    text: str
    sentences: list[SentenceRecord]
    relations: tuple[_SkimmedRelation, ...]  # type: ignore[assignment]


def skimmed(line: str) -> Document | None:
    """None unless the line is as we write it. The full reader then says what is wrong."""
    try:
        record = msgspec.json.decode(line, type=_SkimmedDocument)
        relations: Any = record.relations
        is_known = record.format_version == FORMAT_VERSION
        return document_with(record, record.text, relations) if is_known else None
    except (msgspec.DecodeError, UnicodeError, RecursionError, InputError):
        return None
