"""A document as JSON: the lines that `parse` and `annotate` write, and the server's answers."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from explicitate.core.documents import Document, Sentence, predicted
from explicitate.core.relations import Relation
from explicitate.core.spans import hull
from explicitate.io.corpora.spans import Spans, text_of
from explicitate.io.tables.table import as_json, without_surrogates

FORMAT_VERSION = 1

Record = dict[str, Any]

# Less likely alternatives would make up most of a file.
_LEAST_LIKELY = 0.01
# JSON may hold these as they are, but some readers take them for line ends.
_LINE_ENDS = "\x85\u2028\u2029"


def document_record(document: Document) -> Record:
    """Offsets count code points of the document's text, end exclusive."""
    whole_sentences = document.made_by == "annotate"
    return {
        "format": "annotate" if whole_sentences else "parse",
        "format_version": FORMAT_VERSION,
        "id": document.id,
        "model": document.model,
        "language": document.language,
        "meta": as_json(dict(document.meta)),
        "words": document.words,
        "text": document.text,
        "sentences": [
            sentence_record(sentence) | {"language": sentence.language}
            for sentence in document.sentences
        ],
        **_filled(segments=[sentence_record(segment) for segment in document.segments]),
        "relations": [
            relation_record(relation, document.text, listed=not whole_sentences)
            for relation in document.relations
        ],
    }


def sentence_record(sentence: Sentence) -> Record:
    place = {"start": sentence.start, "end": sentence.end, "paragraph": sentence.paragraph}
    return place | _filled(meta=as_json(dict(sentence.meta)))


def relation_record(relation: Relation, text: str, *, listed: bool = True) -> Record:
    """Unless `listed`, a stretch of one piece has no list of `spans`."""

    def stretch(spans: Spans) -> Record | None:
        if not spans:
            return None
        record: Record = {**dict(zip(("start", "end"), hull(spans)))}
        record["text"] = text_of(text, spans)
        return record | _filled(spans=[*map(list, spans)] if listed or spans[1:] else None)

    def labels(relation: Relation) -> Record:
        return {
            "type": relation.type,
            "sense": relation.sense,
            "level1": relation.level1,
            "connective": relation.connective,
            "connective_span": stretch(relation.connective_spans),
        }

    def arguments(relation: Relation) -> Record:
        return {"arg1": stretch(relation.arg1_spans), "arg2": stretch(relation.arg2_spans)}

    record = {
        "id": relation.id,
        **labels(relation),
        **arguments(relation),
        "language": relation.language,
        "confidence": relation.confidence,
        "existence": relation.existence,
        "probabilities": None if relation.distribution is None else dict(relation.distribution),
        "alternatives": _alternatives(relation),
        "status": relation.prediction.status if relation.prediction else "ok",
        "checked": relation.checked,
    }
    if relation.checked:
        answer = predicted(relation)
        record["predicted"] = labels(answer) if answer else None
        if answer and arguments(answer) != arguments(relation):
            record["predicted"] |= arguments(answer)
    if said := relation.prediction:
        record |= _filled(
            answered_by=said.answered_by,
            connective_language=said.details.get("connective_language"),
        )
    several = {"senses": relation.senses, "connectives": relation.connectives}
    return record | {name: list(values) for name, values in several.items() if values[1:]}


def _alternatives(relation: Relation) -> Record:
    def likely(weighed: Mapping[str, float]) -> dict[str, float]:
        kept = (name for name, p in weighed.items() if p >= _LEAST_LIKELY or name in chosen)
        return {name: float(weighed[name]) for name in sorted(kept, key=lambda n: -weighed[n])}

    if (prediction := relation.prediction) is None:
        return {}
    chosen = (predicted(relation) or relation).senses
    return _filled(
        types=likely(prediction.type_probabilities),
        senses=likely(prediction.sense_probabilities),
        connectives=likely(prediction.connectives),
    )


def _filled(**fields: object) -> Record:
    return {name: value for name, value in fields.items() if value}


def json_line(record: object) -> str:
    line = without_surrogates(json.dumps(record, ensure_ascii=False))
    for character in _LINE_ENDS:
        line = line.replace(character, f"\\u{ord(character):04x}")
    return line


def json_lines(documents: Iterable[Document]) -> Iterator[str]:
    return (json_line(document_record(document)) for document in documents)
