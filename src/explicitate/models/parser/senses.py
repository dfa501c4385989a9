"""Chosen candidates as relations, with senses from the parser, the model or both."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from explicitate.core.documents import Document
from explicitate.core.relations import Gap, Prediction, Relation, prediction_from
from explicitate.core.senses import are_own_labels, within
from explicitate.core.spans import Spans, as_written, in_context
from explicitate.io.corpora.order import in_text_order
from explicitate.models.base import Model
from explicitate.models.connectives import connective_for, language_details
from explicitate.models.parser.checked import weighed, word_of
from explicitate.models.parser.choice import LENDER
from explicitate.models.parser.decoding import Candidate
from explicitate.models.parser.documents import sentence_at
from explicitate.models.parser.selecting import Chosen

# A relation keeps no sense less likely than this, as a long document has very many.
_NEGLIGIBLE = 5e-4


def with_relations(
    model: Model, found: Sequence[tuple[Document, Sequence[Chosen]]], senses: Sequence[str]
) -> Iterator[Document]:
    """`senses` are the parser's. The pairs of all documents share the model's batches."""
    drafts = [
        [_draft(document, number, *each, senses) for number, each in enumerate(chosen, 1)]
        for document, chosen in found
    ]
    asked = [
        (relation, gap_of(model, document, relation))
        for (document, _), relations in zip(found, drafts)
        for relation in relations
        if _is_asked(model, document, relation)
    ]
    answers = dict(zip((id(r) for r, _ in asked), model.stream(gap for _, gap in asked)))
    blend, checked = (
        model.parser.role == "own",
        {} if are_own_labels(model.classes) else model.parser.checked,
    )
    for (document, _), relations in zip(found, drafts):
        final = (finished(r, answers.get(id(r)), blend, checked.get(word_of(r))) for r in relations)
        if model.usage:  # Beside a chat model's answers, the parser's are marked too.
            final = (credited(relation, LENDER) for relation in final)
        yield replace(document, relations=tuple(final), model=model.name)


def credited(relation: Relation, model: str) -> Relation:
    """The relation, as answered by `model` unless it names another."""
    said = relation.prediction
    return replace(
        relation, prediction=said and replace(said, answered_by=said.answered_by or model)
    )


def by_parser_alone(
    document: Document, chosen: Iterable[Chosen], senses: Sequence[str]
) -> Document:
    drafts = (_draft(document, number, *each, senses) for number, each in enumerate(chosen, 1))
    return replace(document, relations=tuple(finished(draft, None, False) for draft in drafts))


def _draft(
    document: Document, number: int, found: Candidate, kind: str, senses: Sequence[str]
) -> Relation:
    def words(spans: Spans) -> str:
        return " ".join(document.text[start:end] for start, end in spans)

    weights = {} if found.senses is None else dict(zip(senses, found.senses.tolist()))
    if found.listed and found.listed.senses:
        weights = within(found.listed.senses, weights)
    types = {name: p for name, p in found.types.items() if name not in ("none", "Hypophora")}
    return Relation(
        words(found.arg1),
        words(found.arg2),
        kind,
        connectives=(words(found.connective),) if found.connective else (),
        id=str(number),
        document=document.id,
        language=sentence_at(document, found.anchor).language,
        arg1_spans=found.arg1,
        arg2_spans=found.arg2,
        connective_spans=found.connective,
        arg2_first=found.arg2[0] < found.arg1[0],
        existence=min(found.existence, 1.0),
        prediction=Prediction("ok", sense_probabilities=weights, type_probabilities=types),
    )


def _is_asked(model: Model, document: Document, relation: Relation) -> bool:
    if are_own_labels(model.classes):
        return relation.type != "NoRel"
    if model.parser.role == "corrected":
        return relation.type in ("Implicit", "EntRel") or word_of(relation) in model.parser.checked
    if relation.type == "Implicit" and model.parser.role == "own":
        # Inside a sentence the parser does as well alone.
        starts = (spans[0][0] for spans in (relation.arg1_spans, relation.arg2_spans))
        return len({sentence_at(document, start).start for start in starts}) > 1
    return relation.type == "Implicit"


def gap_of(model: Model, document: Document, relation: Relation) -> Gap:
    if model.parser.role == "own":  # The parser has read the context, which would double the time.
        return Gap(*as_written(document.text, relation), language=relation.language)
    return in_context(document.text, relation)


def finished(
    relation: Relation,
    answer: Prediction | None,
    blend: bool,
    seen: Mapping[str, int] | None = None,
) -> Relation:
    """`seen` counts the senses that a user gave to the relation's connective."""
    parsed = relation.prediction or Prediction()
    weights, answer = parsed.sense_probabilities, answer or Prediction("ok")
    if own := {in_text_order(s, relation): p for s, p in answer.sense_probabilities.items()}:
        blend = blend and not answer.answered_by and own.keys() == weights.keys()
        if seen:
            own = weighed(weights, own, seen)
        weights = {s: (p + weights[s]) / 2 for s, p in own.items()} if blend else own
    if not weights:
        return relation
    said = prediction_from(weights, truncated=answer.status == "truncated")
    if answer.answered_by and answer.sense:  # What a chat model wrote outranks its odds.
        said = replace(said, sense=in_text_order(answer.sense, relation))
    inserted = answer.connectives if said.sense == answer.sense else {}
    if not inserted and (plainest := connective_for(said.sense or "", relation.language)):
        inserted = {plainest: 1.0}
    said = replace(
        said,
        connective=next(iter(inserted), None),
        connectives=inserted,
        sense_probabilities={s: p for s, p in weights.items() if p >= _NEGLIGIBLE},
        type_probabilities=parsed.type_probabilities,
        details=language_details(relation.language),
        answered_by=answer.answered_by if answer.sense else None,
    )
    relation = replace(relation, prediction=said)
    if relation.type in ("EntRel", "NoRel"):
        types = parsed.type_probabilities
        return replace(relation, confidence=types[relation.type] / sum(types.values()))
    return replace(
        relation,
        senses=(said.sense or "",),
        connectives=relation.connectives or tuple(inserted)[:1],
        distribution=said.probabilities,
        confidence=said.confidence,
    )
