"""A document as JSON: the lines that `parse` and `annotate` write, and the server's answers."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from explicitate.core.documents import Document, corrected, predicted
from explicitate.core.errors import InputError
from explicitate.core.relations import Prediction, Relation
from explicitate.core.spans import Sentence, Spans, hull, starts_before, text_of
from explicitate.core.text import MAX_CHARACTERS, Span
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


_TEXT, _NUMBER = str | None, int | float | None


def is_result(record: Mapping[str, object]) -> bool:
    return "format_version" in record and "relations" in record


def document_from_record(record: Record) -> Document:
    """Where the record has no text, as the first of `annotate` had not, its spans give one."""
    try:
        if record["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"the result has format version {record['format_version']}, and this release "
                f"reads version {FORMAT_VERSION}. Upgrade explicitate."
            )
        return _document(record)
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        fault = f"it lacks the field {error}" if isinstance(error, KeyError) else error
        raise InputError(
            f"this is not a result as `parse` or `annotate` writes it: {fault}."
        ) from error


def _document(record: Record) -> Document:
    name, found = _typed(record["id"], str), record["relations"]
    if (text := _typed(record.get("text"), _TEXT)) is None:
        text = pieced_together(piece for relation in found for piece in _pieces(relation))
    language, made_by = _typed(record.get("language"), _TEXT), record.get("format", "annotate")
    relations = tuple(
        _relation({"id": str(number), "language": language} | relation, name, text)
        for number, relation in enumerate(found, 1)
    )
    if "sentences" in record:
        sentences = tuple(_sentence(each, text, language) for each in record["sentences"])
    else:
        sentences = _arguments_as_sentences(relations, text) if made_by == "annotate" else ()
    return Document(
        name,
        text,
        relations,
        language,
        sentences,
        _typed(record.get("meta") or {}, dict),
        _typed(record.get("model"), _TEXT),
        _typed(made_by, str),
        tuple(_sentence(each, text, None) for each in record.get("segments", ())),
        _typed(record.get("words"), int | None),
    )


def _sentence(record: Record, text: str, language: str | None) -> Sentence:
    start, end = _within((record["start"], record["end"]), len(text))
    paragraph, meta = _typed(record.get("paragraph", 0), int), _typed(record.get("meta", {}), dict)
    language = _typed(record.get("language", language), _TEXT)
    return Sentence(start, end, text[start:end], paragraph, language, meta)


def _arguments_as_sentences(relations: Iterable[Relation], text: str) -> tuple[Sentence, ...]:
    """A paragraph goes on for as long as one relation's Arg2 is the next one's Arg1."""
    sentences: list[Sentence] = []
    paragraph = -1
    for relation in relations:
        spans = [*relation.arg1_spans, *relation.arg2_spans]
        if sentences and sentences[-1].span == spans[0]:
            del spans[0]
        else:
            paragraph += 1
        sentences += [Sentence(a, b, text[a:b], paragraph, relation.language) for a, b in spans]
    return tuple(sentences)


def _relation(record: Record, document: str, text: str) -> Relation:
    answer = record.get("predicted") if record.get("checked") else None
    labels = _arguments(record | (answer or {}), text) | _labels(answer or record, text)
    distribution, weighed = record.get("probabilities"), record.get("alternatives") or {}
    known = (answer or record).get("level1") in (distribution or ())
    relation = Relation(
        id=_typed(record["id"], str),
        document=document,
        language=_typed(record["language"], _TEXT),
        distribution=_typed(distribution, dict | None),
        confidence=_typed(record.get("confidence"), _NUMBER),
        existence=_typed(record.get("existence"), _NUMBER),
        prediction=Prediction(
            record.get("status") or "ok",
            next(iter(labels["senses"]), None) if known else None,
            next(iter(labels["connectives"]), None),
            distribution or {},
            _typed(weighed.get("senses", {}), dict),
            _typed(weighed.get("connectives", {}), dict),
            _typed(weighed.get("types", {}), dict),
            {name: _typed(record[name], str) for name in ["connective_language"] if name in record},
            answered_by=_typed(record.get("answered_by"), _TEXT),
        ),
        checked=bool(record.get("checked")) and not answer,
        **labels,
    )
    if not answer:
        return relation
    return replace(corrected(relation), **_labels(record, text), **_arguments(record, text))


def _arguments(record: Record, text: str) -> Record:
    arg1, arg2 = _spans(record["arg1"], len(text)), _spans(record["arg2"], len(text))
    if not (arg1 and arg2):
        raise ValueError("a relation lacks an argument")
    return {
        "arg1": text_of(text, arg1),
        "arg2": text_of(text, arg2),
        "arg1_spans": arg1,
        "arg2_spans": arg2,
        "arg2_first": starts_before(arg2, arg1),
    }


def _labels(record: Record, text: str) -> Record:
    def listed(name: str) -> tuple[str, ...]:
        values = (record.get(name), *record.get(f"{name}s", ())[1:])
        return tuple(_typed(value, str) for value in values if value)

    return {
        "type": _typed(record["type"], str),
        "senses": listed("sense"),
        "connectives": listed("connective"),
        "connective_spans": _spans(record.get("connective_span"), len(text)),
    }


def _spans(record: Record | None, length: int) -> Spans:
    if record is None:
        return ()
    return tuple(
        _within(span, length) for span in record.get("spans") or [(record["start"], record["end"])]
    )


def _within(span: Any, length: int) -> Span:
    start, end = span
    if not (type(start) is type(end) is int and 0 <= start <= end <= length):
        raise ValueError(f"the span {start}..{end} is not within {length:,} characters of text")
    return start, end


def _typed(value: Any, kind: Any) -> Any:
    if not isinstance(value, kind):
        raise TypeError(f"{value!r:.40} is not the kind of value that its field holds")
    return value


def _pieces(relation: Record) -> Iterable[tuple[int, str]]:
    for stretch in filter(None, map(relation.get, ("connective_span", "arg1", "arg2"))):
        yield from pieces_of(stretch["text"], _spans(stretch, MAX_CHARACTERS))


def pieces_of(written: str, spans: Spans) -> Iterable[tuple[int, str]]:
    """Where each piece of a stretch starts, and its text."""
    position = 0
    for start, end in spans:
        yield start, written[position : position + end - start].ljust(end - start)
        position += end - start + 1


def pieced_together(pieces: Iterable[tuple[int, str]]) -> str:
    """A text from pieces with their starts, and with spaces wherever none of them reaches."""
    parts, length = [], 0
    for start, piece in sorted(pieces):
        _within((start, start), MAX_CHARACTERS)
        parts.append(" " * (start - length) + piece[max(0, length - start) :])
        length += len(parts[-1])
    return "".join(parts)
