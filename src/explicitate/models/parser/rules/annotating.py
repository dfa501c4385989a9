"""The relations between adjacent sentences, by rules, for a model that has no parser."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise, tee

from explicitate.core.documents import Document, paragraphs_of
from explicitate.core.messages import task
from explicitate.core.relations import Gap as Asked
from explicitate.core.relations import Prediction, Relation
from explicitate.core.senses import (
    are_own_labels,
    at_level,
    most_likely,
    sum_to_level,
    within,
)
from explicitate.core.text import Span
from explicitate.models.base import Model
from explicitate.models.languages import main_language
from explicitate.models.parser.documents import checked, sentence_at, with_sentences
from explicitate.models.parser.rules.connectives import Connective, find_connective
from explicitate.models.parser.rules.lexicon import lexicon_of
from explicitate.models.parser.rules.paragraphs import split_paragraphs

#: The spans of two adjacent sentences.
Gap = tuple[Span, Span]

# Each of a connective's senses is taken to be this many times as common as the next.
_RANK_ODDS = 4
# An ambiguous word is a connective if the model gives Explicit at least this probability.
_EXPLICIT_THRESHOLD = 0.25


def annotate(
    model: Model, text: str, *, language: str | None = None, document_id: str = ""
) -> Document:
    """One relation for each pair of adjacent sentences in a paragraph."""
    [document] = annotate_many(model, [Document(document_id, text, language=language)])
    return document


def annotate_many(model: Model, documents: Iterable[Document]) -> Iterator[Document]:
    """As `annotate`, lazily and in order. Short documents share the model's batches."""
    known = map(with_language, documents)
    return label_gaps(model, ((document, find_gaps(document)) for document in known))


def with_language(document: Document) -> Document:
    """The document, checked, with its language as a code: the given one, or else detected."""
    document = checked(document, None)
    paragraphs = [[sentence.span for sentence in run] for run in paragraphs_of(document)]
    language = document.language or main_language(document.text)
    paragraphs = paragraphs or split_paragraphs(document.text, language)
    return with_sentences(document, paragraphs, language)


def find_gaps(document: Document) -> list[Gap]:
    return [(a.span, b.span) for run in paragraphs_of(document) for a, b in pairwise(run)]


def label_gaps(
    model: Model, documents: Iterable[tuple[Document, Sequence[Gap]]]
) -> Iterator[Document]:
    """Each document, which `with_language` has seen, with one relation for each of its gaps."""
    with task("Labelling sentence pairs") as advance:
        ahead, behind = tee(documents)
        predictions = model.stream(_asked(model, doc, gap) for doc, gaps in ahead for gap in gaps)
        for document, gaps in behind:
            relations = []
            for number, (gap, prediction) in enumerate(zip(gaps, predictions), 1):
                relations.append(_relation(document, number, gap, prediction))
                advance(1)
            yield replace(
                document, relations=tuple(relations), model=model.name, made_by="annotate"
            )


def _asked(model: Model, document: Document, gap: Gap) -> Asked:
    """Only a chat model gets the context: the others were released reading bare pairs here."""
    text, ((start, _), (middle, end)) = document.text, gap
    first, second = (text[slice(*span)] for span in gap)
    around = (text[max(start - 300, 0) : start], text[end : end + 200]) if model.usage else ("", "")
    return Asked(first, second, *around, sentence_at(document, middle).language)


def _relation(document: Document, number: int, gap: Gap, prediction: Prediction) -> Relation:
    text, (first, second) = document.text, gap
    language = sentence_at(document, second[0]).language
    lexicon = lexicon_of(language)
    found = find_connective(text, second, lexicon)
    types = dict(prediction.type_probabilities)
    relation = Relation(
        text[slice(*first)],
        text[slice(*second)],
        id=str(number),
        document=document.id,
        language=language,
        arg1_spans=(first,),
        arg2_spans=(second,),
        prediction=prediction,
    )
    if prediction.status == "invalid":
        return relation
    if prediction.sense is None:
        return replace(relation, type="NoRel")
    if found and (found.certain or types.get("Explicit", 0) >= _EXPLICIT_THRESHOLD):
        words = text[slice(*found.span)]
        relation = replace(
            relation, type="Explicit", connectives=(words,), connective_spans=(found.span,)
        )
        return _with_sense(relation, _senses_of(found, prediction))
    if lexicon.senses:
        types.pop("Explicit", None)
    kind = max(types, key=types.__getitem__, default="Implicit")
    if kind in ("EntRel", "NoRel"):
        return replace(relation, type=kind, confidence=types[kind] / sum(types.values()))
    inserted = (prediction.connective,) if kind == "Implicit" and prediction.connective else ()
    relation = replace(relation, type=kind, connectives=inserted)
    written = prediction.sense if prediction.answered_by else None
    return _with_sense(relation, prediction.sense_probabilities, written)


def _with_sense(
    relation: Relation, probabilities: Mapping[str, float], written: str | None = None
) -> Relation:
    """What a chat model has `written` outranks its odds."""
    sense, classes = written or most_likely(probabilities), sum_to_level(probabilities, 1)
    weighed = replace(
        relation.prediction or Prediction(),
        sense=sense,
        probabilities=classes,
        sense_probabilities=probabilities,
    )
    return replace(
        relation,
        senses=(sense,),
        distribution=classes,
        confidence=classes[at_level(sense, 1)],
        prediction=weighed,
    )


def _senses_of(connective: Connective, prediction: Prediction) -> dict[str, float]:
    """The model's probabilities, shared out among the connective's senses alone."""
    if are_own_labels(prediction.probabilities):
        return dict(prediction.sense_probabilities)  # A user's own labels stay the only ones.
    shares = within(connective.senses, prediction.sense_probabilities)
    weights = {sense: p / _RANK_ODDS**rank for rank, (sense, p) in enumerate(shares.items())}
    total = sum(weights.values())
    return {sense: weight / total for sense, weight in weights.items()}
