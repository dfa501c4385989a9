"""Our results as JSON. These structs write them, check what is read, and make the JSON Schemas.

A field that may be `UNSET` is left out where it has nothing to say, or is lacking in earlier files.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Annotated, Any, Literal, get_args

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType, field

from explicitate.core.documents import Document, corrected, predicted
from explicitate.core.errors import InputError
from explicitate.core.labels import TYPES
from explicitate.core.relations import Prediction, Relation, Status
from explicitate.core.spans import Sentence, Spans, hull, starts_before, text_of
from explicitate.core.text import MAX_CHARACTERS, Span
from explicitate.io.tables.table import as_json, without_surrogates

FORMAT_VERSION = 1
STORED_VERSION = 2

Record = dict[str, Any]

# Less likely alternatives would make up most of a file.
_LEAST_LIKELY = 0.01
# JSON may hold these as they are, but some readers take them for line ends.
_LINE_ENDS = "\x85\u2028\u2029"


def _about(description: str) -> Meta:
    return Meta(description=description)


Offset = Annotated[int, Meta(ge=0)]
Probability = Annotated[float, Meta(ge=0, le=1.000001)]
Sense = Annotated[str | None, _about("Such as Contingency.Cause.Reason, or null if there is none.")]
Class = Annotated[str | None, _about("The first level of the sense.")]
Model = Annotated[str | None, _about("Such as base@2.")]
Role = Annotated[
    str | UnsetType | None,
    _about("What the sense makes of the argument, such as cause; null if the sense is symmetric."),
]
Outcome = Annotated[
    str,
    Meta(extra_json_schema={"enum": [*get_args(Status)]}),
    _about(
        "truncated: the model read only the part near the gap. empty: an argument has no text. "
        "invalid: a chat model's reply named no sense."
    ),
]


class Stretch(Struct, gc=False):
    """`start` and `end` enclose the pieces in `spans`, which `text` joins with spaces."""

    start: Offset
    end: Offset
    text: str = ""
    spans: list[Annotated[list[Offset], Meta(min_length=2, max_length=2)]] | UnsetType = UNSET

    @property
    def pieces(self) -> Spans:
        return tuple((a, b) for a, b in self.spans) if self.spans else ((self.start, self.end),)


class SentenceRecord(Struct):
    """A sentence, or one of the source's own units, such as a subtitle's cue."""

    start: Offset
    end: Offset
    paragraph: Offset = 0
    meta: Record | UnsetType = UNSET
    language: str | UnsetType | None = UNSET


class Answer(Struct, kw_only=True):
    """A relation's labels. The model's have `arg1` and `arg2` only if a person moved them."""

    type: Annotated[str, Meta(extra_json_schema={"enum": [*TYPES]})]
    sense: Sense = None
    level1: Class = None
    connective: Annotated[
        str | None, _about("As in the text or, where connective_span is null, one that would fit.")
    ] = None
    connective_span: Stretch | None = None
    first: Stretch | UnsetType = field(default=UNSET, name="arg1")
    second: Stretch | UnsetType = field(default=UNSET, name="arg2")
    senses: Annotated[list[str] | UnsetType, _about("Only where there are several.")] = UNSET
    connectives: Annotated[list[str] | UnsetType, _about("Only where there are several.")] = UNSET


class WeighedAnswer(Answer, kw_only=True):
    """What a table keeps of a relation in the cell `stored`."""

    confidence: Annotated[
        Probability | None, _about("Of the model's class, or of the type where there is no sense.")
    ] = None
    existence: Annotated[Probability | None, _about("That there is a relation at all.")] = None
    probabilities: Annotated[dict[str, Probability] | None, _about("Of each class.")] = None
    alternatives: Annotated[
        dict[Literal["types", "senses", "connectives"], dict[str, float]],
        _about(f"The types, senses and connectives that the model gave at least {_LEAST_LIKELY}."),
    ] = {}
    checked: Annotated[bool, _about("Whether a person confirmed, corrected or added it.")] = False
    predicted: Annotated[
        Answer | UnsetType | None,
        _about("Where checked: the model's own answer, or null if a person added the relation."),
    ] = UNSET
    answered_by: Annotated[
        str | UnsetType, _about("The model that gave the sense, where one passes relations on.")
    ] = UNSET
    connective_language: Annotated[
        str | UnsetType, _about("The language of a suggested connective, if the model states it.")
    ] = UNSET


class RelationRecord(WeighedAnswer, kw_only=True):
    """A relation. Its Arg2 may come before its Arg1."""

    first: Stretch = field(name="arg1")
    second: Stretch = field(name="arg2")
    arg1_role: Role = UNSET
    arg2_role: Role = UNSET
    id: Annotated[str | UnsetType, _about("Distinct within the document.")] = UNSET
    language: str | UnsetType | None = UNSET
    status: Outcome = "ok"
    notes: Annotated[Record | UnsetType, _about("The columns that a user added to a table.")] = (
        UNSET
    )


class DocumentRecord(Struct, kw_only=True):
    """Offsets count the text's code points, end exclusive. Later releases may add fields."""

    format: str = "annotate"
    format_version: int
    id: str
    model: Model = None
    language: Annotated[str | None, _about("A code such as en.")] = None
    meta: Annotated[Record, _about("The user's own fields.")] = {}
    words: Offset | UnsetType = UNSET
    text: str | UnsetType = UNSET
    sentences: list[SentenceRecord] | UnsetType = UNSET
    segments: list[SentenceRecord] | UnsetType = UNSET
    relations: list[RelationRecord]


class PairRecord(Struct):
    """Each class's probability is in a field such as `p_temporal`. Any other is the user's own."""

    pred_sense: Sense
    pred_level1: Class
    pred_level2: Annotated[str | None, _about("Its first two levels.")]
    pred_confidence: Annotated[Probability | None, _about("Of the class.")]
    pred_connective: Annotated[str | None, _about("A connective that would fit.")]
    pred_status: Outcome
    pred_written_connective: Annotated[str | None, _about("The one that opens Arg2.")] = None
    pred_model: Model = None
    arg1_role: Role = UNSET
    arg2_role: Role = UNSET


class Stored(Struct, kw_only=True, omit_defaults=True):
    """A table's hidden cell `stored`: the row as we wrote it, and what no other cell holds."""

    version: int
    row: int = 0
    relation: WeighedAnswer | None = None
    #: A checksum of the arguments, which version 1 lacks.
    check: int | None = None
    #: The headings of the arguments, if they are not `arg1` and `arg2`.
    columns: tuple[str, str] | None = None
    #: A person's labels in the row that are not the PDTB's, and are no slips.
    own: tuple[str, ...] = ()

    # The rest is only in a table of documents. Version 1 does not say which of them is the last.
    number: int = 0
    is_last: bool = False
    format: str = "parse"
    language: str | None = None
    length: int | None = None
    meta: Record = {}
    #: A share of the text, with the sentences and segments that start in it.
    at: int = 0
    text: str = ""
    sentences: list[SentenceRecord] = []
    segments: list[SentenceRecord] = []


def as_record(struct: Struct) -> Record:
    # A model may give its numbers as NumPy's.
    return msgspec.to_builtins(struct, enc_hook=lambda number: number.item())


def json_line(record: object) -> str:
    line = without_surrogates(json.dumps(record, ensure_ascii=False))
    for character in _LINE_ENDS:
        line = line.replace(character, f"\\u{ord(character):04x}")
    return line


def json_lines(documents: Iterable[Document]) -> Iterator[str]:
    return (json_line(document_record(document)) for document in documents)


def document_record(document: Document) -> Record:
    listed = document.made_by != "annotate"
    sentences = [_sentence_record(each, each.language) for each in document.sentences]
    struct = DocumentRecord(
        format="parse" if listed else "annotate",
        format_version=FORMAT_VERSION,
        id=document.id,
        model=document.model,
        language=document.language,
        meta=as_json(dict(document.meta)),
        words=document.words,
        text=document.text,
        sentences=sentences,
        segments=[_sentence_record(each, UNSET) for each in document.segments] or UNSET,
        relations=[_relation_record(r, document.text, listed) for r in document.relations],
    )
    return as_record(struct)


def _sentence_record(sentence: Sentence, language: str | UnsetType | None) -> SentenceRecord:
    meta = as_json(dict(sentence.meta)) or UNSET
    return SentenceRecord(sentence.start, sentence.end, sentence.paragraph, meta, language)


def relation_record(relation: Relation, text: str) -> Record:
    return as_record(_relation_record(relation, text, listed=True))


def _relation_record(relation: Relation, text: str, listed: bool) -> RelationRecord:
    """Unless `listed`, a stretch of one piece has no list of `spans`."""

    def stretch(spans: Spans) -> Stretch:
        pieces = [*map(list, spans)] if listed or spans[1:] else UNSET
        return Stretch(*hull(spans), text_of(text, spans), pieces)

    def labels(r: Relation) -> Record:
        return {
            "type": r.type,
            "sense": r.sense,
            "level1": r.level1,
            "connective": r.connective,
            "connective_span": stretch(r.connective_spans) if r.connective_spans else None,
            "senses": [*r.senses] if r.senses[1:] else UNSET,
            "connectives": [*r.connectives] if r.connectives[1:] else UNSET,
        }

    def arguments(r: Relation) -> Record:
        return {"first": stretch(r.arg1_spans), "second": stretch(r.arg2_spans)}

    answer, said = predicted(relation), relation.prediction or Prediction("ok")
    language: Any = said.details.get("connective_language")
    record = RelationRecord(
        **labels(relation),
        **arguments(relation),
        confidence=relation.confidence,
        existence=relation.existence,
        probabilities=None if relation.distribution is None else dict(relation.distribution),
        alternatives=_alternatives(said, (answer or relation).senses),
        checked=relation.checked,
        answered_by=said.answered_by or UNSET,
        connective_language=language or UNSET,
        arg1_role=relation.arg1_role,
        arg2_role=relation.arg2_role,
        id=relation.id,
        language=relation.language,
        status=said.status,
        notes=as_json(dict(relation.notes)) or UNSET,
    )
    if relation.checked:
        moved = arguments(answer) if answer and arguments(answer) != arguments(relation) else {}
        record.predicted = Answer(**labels(answer), **moved) if answer else None
    return record


def _alternatives(prediction: Prediction, chosen: tuple[str, ...]) -> Any:
    def likely(weighed: Mapping[str, float]) -> dict[str, float]:
        kept = (name for name, p in weighed.items() if p >= _LEAST_LIKELY or name in chosen)
        return {name: float(weighed[name]) for name in sorted(kept, key=lambda n: -weighed[n])}

    kinds = {
        "types": likely(prediction.type_probabilities),
        "senses": likely(prediction.sense_probabilities),
        "connectives": likely(prediction.connectives),
    }
    return {kind: weighed for kind, weighed in kinds.items() if weighed}


def is_result(record: Mapping[str, object]) -> bool:
    return "format_version" in record and "relations" in record


def document_from_record(record: Mapping[str, Any]) -> Document:
    if isinstance(version := record.get("format_version"), int) and version > FORMAT_VERSION:
        raise InputError(
            f"the result has format version {version}, and this release reads version "
            f"{FORMAT_VERSION}. Upgrade explicitate."
        )
    try:
        return document_from(msgspec.convert(record, DocumentRecord))
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InputError(f"this is not a result as explicitate writes it: {error}.") from error


def document_from(record: DocumentRecord) -> Document:
    """Where the record has no text, as the first of `annotate` had not, its spans give one."""
    text = pieced_together(pieces_of(record.relations)) if record.text is UNSET else record.text
    relations = tuple(
        _relation(each, record, text, str(number))
        for number, each in enumerate(record.relations, 1)
    )
    return document_with(record, text, relations)


def document_with(record: DocumentRecord, text: str, relations: tuple[Relation, ...]) -> Document:
    if record.sentences is not UNSET:
        sentences = _sentences(record.sentences, text, record.language)
    else:
        sentences = _arguments_as_sentences(relations, text) if record.format == "annotate" else ()
    return Document(
        record.id,
        text,
        relations,
        language=record.language,
        sentences=sentences,
        meta=record.meta,
        model=record.model,
        made_by=record.format,
        segments=_sentences(record.segments or (), text, None),
        word_count=None if record.words is UNSET else record.words,
    )


def _sentences(
    records: Iterable[SentenceRecord], text: str, language: str | None
) -> tuple[Sentence, ...]:
    return tuple(
        Sentence(
            *_within((each.start, each.end), len(text)),
            text[each.start : each.end],
            each.paragraph,
            language if each.language is UNSET else each.language,
            each.meta or {},
        )
        for each in records
    )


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


def _relation(record: RelationRecord, document: DocumentRecord, text: str, number: str) -> Relation:
    def spans(stretch: Stretch | None) -> Spans:
        return tuple(_within(span, len(text)) for span in stretch.pieces) if stretch else ()

    def fields(answer: Answer) -> Record:
        arg1, arg2 = spans(answer.first or record.first), spans(answer.second or record.second)
        return {
            "arg1": text_of(text, arg1),
            "arg2": text_of(text, arg2),
            "arg1_spans": arg1,
            "arg2_spans": arg2,
            "arg2_first": starts_before(arg2, arg1),
            "type": answer.type,
            "senses": listed(answer.sense, answer.senses),
            "connectives": listed(answer.connective, answer.connectives),
            "connective_spans": spans(answer.connective_span),
        }

    answer = record.checked and record.predicted
    said, weighed = answer or record, record.alternatives
    language = record.connective_language
    relation = Relation(
        **fields(said),
        id=number if record.id is UNSET else record.id,
        document=document.id,
        language=document.language if record.language is UNSET else record.language,
        distribution=record.probabilities,
        confidence=record.confidence,
        existence=record.existence,
        prediction=Prediction(
            record.status,  # type: ignore[arg-type]
            said.sense if said.level1 in (record.probabilities or ()) else None,
            said.connective,
            record.probabilities or {},
            weighed.get("senses", {}),
            weighed.get("connectives", {}),
            weighed.get("types", {}),
            {"connective_language": language} if language else {},
            answered_by=record.answered_by or None,
        ),
        checked=record.checked and not answer,
        notes=record.notes or {},
    )
    return replace(corrected(relation), **fields(record)) if answer else relation


def listed(first: str | None, every: list[str] | UnsetType) -> tuple[str, ...]:
    """A record has its first sense or connective in a field of its own, which a user may change."""
    return tuple(filter(None, (first, *(every or ())[1:])))


def _within(span: Span, length: int) -> Span:
    if not 0 <= span[0] <= span[1] <= length:
        raise InputError(
            f"the span {span[0]}..{span[1]} is not within {length:,} characters of text."
        )
    return span


def pieces_of(relations: Iterable[RelationRecord]) -> Iterator[tuple[int, str]]:
    """Where each piece of their connectives and arguments starts, and its text."""
    stretches = (each for r in relations for each in (r.connective_span, r.first, r.second))
    for stretch in filter(None, stretches):
        position = 0
        for start, end in (_within(span, MAX_CHARACTERS) for span in stretch.pieces):
            yield start, stretch.text[position : position + end - start].ljust(end - start)
            position += end - start + 1


def pieced_together(pieces: Iterable[tuple[int, str]]) -> str:
    """A text from pieces with their starts, and with spaces wherever none of them reaches."""
    parts, length = [], 0
    for start, piece in sorted(pieces):
        _within((start, start), MAX_CHARACTERS)
        parts.append(" " * (start - length) + piece[max(0, length - start) :])
        length += len(parts[-1])
    return "".join(parts)
