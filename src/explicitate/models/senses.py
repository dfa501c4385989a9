"""The one place that decides a sense, from what the parser, the model and corrections say."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from explicitate.core.documents import Document, sentence_at
from explicitate.core.relations import Prediction, Relation, in_text_order, prediction_from
from explicitate.core.senses import Weights, are_own_labels, look_up
from explicitate.core.spans import in_context, text_of
from explicitate.core.text import fold
from explicitate.models.base import Model, Opinion
from explicitate.models.connectives import connective_for, language_details
from explicitate.models.llm.escalation import Escalating
from explicitate.models.parser.decoding import Trust
from explicitate.models.parser.parser import LENDER
from explicitate.models.parser.selecting import Chosen

# A relation keeps no sense less likely than this, as a long document has very many.
_NEGLIGIBLE = 5e-4
# Corrections can bring back a sense that the model has all but ruled out.
_RULED_OUT = 1e-3


def decide(parsed: Weights, own: Weights, parser_share: float, factors: Weights) -> Weights:
    """The probabilities of the senses. Without factors, corrections change nothing.

    A share of less than all counts only where both answer in the same labels.
    """
    weights = (parsed or own) if parser_share == 1 else (own or parsed)
    if own.keys() == parsed.keys():
        weights = {s: (1 - parser_share) * p + parser_share * parsed[s] for s, p in own.items()}
    if not factors:
        return weights
    named = {**weights, **factors}
    moved = {
        sense: max(look_up(weights, sense) or 0, _RULED_OUT) * (look_up(factors, sense) or 1)
        for sense in named
        if not any(finer.startswith(f"{sense}.") for finer in named)
    }
    total = sum(moved.values())
    return {sense: weight / total for sense, weight in moved.items()}


def written_word(relation: Relation) -> str:
    """The key of a relation in `Model.connective_factors`. Empty unless words signal it."""
    return fold(relation.connective or "") if relation.type in ("Explicit", "AltLex") else ""


def turned(senses: Weights, relation: Relation | None) -> Weights:
    """From the order of a relation's arguments to that of the text, or back."""
    return {in_text_order(s, relation): p for s, p in senses.items()} if relation else senses


def is_weak(relation: Relation) -> bool:
    """Whether it is a candidate that `parse` would not report."""
    return bool(relation.prediction and relation.prediction.details.get("weak"))


def drafted(document: Document, chosen: Iterable[Chosen], trust: Trust) -> Document:
    """The document with relations whose `prediction` is the parser's, and which have no sense."""
    text = document.text
    relations = (
        Relation(
            text_of(text, found.arg1),
            text_of(text, found.arg2),
            kind,
            connectives=(text_of(text, found.connective),) if found.connective else (),
            id=str(number),
            document=document.id,
            language=sentence_at(document, found.anchor).language,
            arg1_spans=found.arg1,
            arg2_spans=found.arg2,
            connective_spans=found.connective,
            arg2_first=found.arg2[0] < found.arg1[0],
            existence=found.existence(trust),
            prediction=Prediction(
                "ok",
                sense_probabilities=found.senses,
                type_probabilities={
                    name: p for name, p in found.types.items() if name not in ("none", "Hypophora")
                },
                details={"weak": True} if found.weak else {},
            ),
        )
        for number, (found, kind) in enumerate(chosen, 1)
    )
    return replace(document, relations=tuple(relations))


def with_senses(model: Model, drafts: Sequence[Document]) -> list[Document]:
    """The pairs of all documents share the model's batches."""
    if isinstance(model, Escalating):
        return _escalated(model, with_senses(model.local, drafts))
    own_labels, corrected = are_own_labels(model.classes), model.connective_factors

    def share(document: Document, relation: Relation) -> float:
        if own_labels:
            return float(relation.type == "NoRel")
        if is_weak(relation):
            return 1
        if relation.type != "Implicit":
            return model.connective_share if written_word(relation) in corrected else 1
        starts = (spans[0][0] for spans in (relation.arg1_spans, relation.arg2_spans))
        inside = len({sentence_at(document, start).start for start in starts}) == 1
        # Inside a sentence, a parser does as well without the model that it was trained with.
        return 1 if inside and model.parser_share else model.parser_share

    def is_asked(document: Document, relation: Relation) -> bool:
        return share(document, relation) < 1 or (model.adapted and relation.type == "Implicit")

    def final(document: Document, relation: Relation) -> Relation:
        opinion = opinions.get(id(relation)) or Opinion(Prediction("ok"))
        if word := written_word(relation):
            opinion = replace(opinion, factors=corrected.get(word, {}))
        relation = finished(relation, opinion, share(document, relation))
        # Beside a chat model's answers, the parser's are marked too.
        return _credited(relation, LENDER) if model.usage else relation

    opinions = _opinions(model, drafts, is_asked)
    return [replace(d, relations=tuple(final(d, r) for r in d.relations)) for d in drafts]


def finished(
    relation: Relation, opinion: Opinion | None = None, parser_share: float = 0
) -> Relation:
    """A draft with its sense, its confidence and, where none is written, a connective that fits."""
    opinion = opinion or Opinion(Prediction("ok"))
    parsed, answer = relation.prediction or Prediction(), opinion.prediction
    own, factors = answer.sense_probabilities, opinion.factors
    if own and relation.arg2_first:  # The model has read the two in the order of the text.
        own = turned(own, relation)
        factors = factors if written_word(relation) else turned(factors, relation)
    if not (weights := decide(parsed.sense_probabilities, own, parser_share, factors)):
        return relation
    said = prediction_from(weights, truncated=answer.status == "truncated")
    if answer.answered_by and answer.sense:  # What a chat model wrote outranks its odds.
        said = replace(said, sense=in_text_order(answer.sense, relation))
    inserted = answer.connectives if said.sense == answer.sense else {}
    plainest = connective_for(said.sense or "", relation.language, relation.arg1 + relation.arg2)
    if plainest and not inserted:
        inserted = {plainest: 1.0}
    said = replace(
        said,
        connective=next(iter(inserted), None),
        connectives=inserted,
        sense_probabilities={s: p for s, p in weights.items() if p >= _NEGLIGIBLE},
        type_probabilities=parsed.type_probabilities,
        details={**parsed.details, **language_details(relation.language)},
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


def _opinions(
    model: Model, documents: Sequence[Document], is_asked: Callable[[Document, Relation], bool]
) -> dict[int, Opinion]:
    """By the `id` of each relation that the model is asked about."""
    gaps = {id(r): in_context(d.text, r) for d in documents for r in d.relations if is_asked(d, r)}
    return dict(zip(gaps, model.opinions(list(gaps.values()))))


def _escalated(model: Escalating, documents: Sequence[Document]) -> list[Document]:
    """A relation's confidence is known only now, so the chat model is asked last."""

    def revised(relation: Relation) -> Relation:
        if (opinion := opinions.get(id(relation))) and opinion.prediction.sense:
            written = relation.connectives if relation.connective_spans else ()
            relation = finished(replace(relation, connectives=written), opinion)
        return _credited(relation, model.local.name)

    opinions = _opinions(
        model.chat,
        documents,
        lambda _, r: bool(r.senses) and not is_weak(r) and model.doubts(r.confidence),
    )
    return [replace(d, relations=tuple(map(revised, d.relations))) for d in documents]


def _credited(relation: Relation, model: str) -> Relation:
    """The relation, as answered by `model` unless it names another."""
    said = relation.prediction
    return replace(
        relation, prediction=said and replace(said, answered_by=said.answered_by or model)
    )
