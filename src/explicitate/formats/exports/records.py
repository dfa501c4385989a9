"""A document as JSON: what `annotate --format jsonl` writes and the server answers."""

from typing import Any

from explicitate.relations import Document, Relation, Span

FORMAT_VERSION = 1


def document_record(document: Document) -> dict[str, Any]:
    """Offsets count code points of the document's text, end exclusive."""
    return {
        "id": document.id,
        "format_version": FORMAT_VERSION,
        "language": document.language,
        "relations": [_relation_record(relation, document.text) for relation in document.relations],
    }


def _relation_record(relation: Relation, text: str) -> dict[str, Any]:
    return {
        "type": relation.type,
        "sense": relation.sense,
        "level1": relation.level1,
        "confidence": relation.confidence,
        "connective": relation.connective,
        "connective_span": _span_record(relation.connective_spans, text),
        "arg1": _span_record(relation.arg1_spans, text),
        "arg2": _span_record(relation.arg2_spans, text),
    }


def _span_record(spans: tuple[Span, ...], text: str) -> dict[str, Any] | None:
    if not spans:
        return None
    [(start, end)] = spans
    return {"start": start, "end": end, "text": text[start:end]}
