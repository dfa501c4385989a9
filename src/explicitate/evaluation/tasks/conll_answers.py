"""A model's parse of a CoNLL 2016 folder, in the task's tokens and senses."""

import re
from collections.abc import Iterator, Sequence

from explicitate.core.documents import Document, sentence_at
from explicitate.core.errors import InputError
from explicitate.core.relations import Relation
from explicitate.core.senses import CLASSES, CONLL_2016, LabelSet, to_pdtb3
from explicitate.io.corpora.tokenised import Tokenised
from explicitate.io.results.exports.shared_tasks import NOT_IN_CONLL, TokenRelation
from explicitate.io.results.exports.standoff import in_pdtb_style
from explicitate.models.base import Model
from explicitate.models.parsing import parse_many

CHINESE = LabelSet(
    "conll2016-zh",
    {
        "Comparison": "Contrast",
        "Comparison.Similarity": "Conjunction",
        "Contingency": "Causation",
        "Contingency.Condition": "Conditional",
        "Contingency.Condition+SpeechAct": "Conditional",
        "Contingency.Negative-condition": "Conditional",
        "Contingency.Purpose": "Purpose",
        "Expansion.Conjunction": "Conjunction",
        "Expansion.Disjunction": "Alternative",
        **{name: name for name in ("EntRel", "Expansion", "Progression", "Temporal")},
    },
    to_pdtb3,
)


def answers_to(documents: Sequence[Tokenised], model: Model) -> Iterator[TokenRelation]:
    if set(model.classes) - set(CLASSES):
        raise InputError(f"{model.name} has labels of its own. Choose a model with PDTB senses.")
    for parsed, whole in zip(parse_many(model, (each.document for each in documents)), documents):
        label_set = CHINESE if parsed.language == "zh" else CONLL_2016
        for r in in_pdtb_style(parsed).relations:
            if r.type in NOT_IN_CONLL or (label_set is CONLL_2016 and _is_new(r, parsed)):
                continue
            connective = whole.touched_by(r.connective_spans)
            cut = set(connective if r.type == "Explicit" else ())
            arg1, arg2 = (
                tuple([n for n in tokens if n not in cut] or tokens)
                for tokens in map(whole.touched_by, (r.arg1_spans, r.arg2_spans))
            )
            sense = _label(r, label_set)
            yield TokenRelation(parsed.id, r.type, (sense,), arg1, arg2, tuple(connective))


def _is_new(relation: Relation, document: Document) -> bool:
    """Inside a sentence PDTB 2 has only explicit relations, except at a colon or a semicolon."""
    (_, start), (end, _) = sorted([relation.arg1_spans[-1], relation.arg2_spans[0]])
    inside = sentence_at(document, start - 1) == sentence_at(document, end)
    return (
        inside and relation.type != "Explicit" and not re.search("[:;]", document.text[start:end])
    )


def _label(relation: Relation, label_set: LabelSet) -> str:
    weighed = relation.prediction.sense_probabilities if relation.prediction else {}
    totals = label_set.distribution(weighed if relation.sense_confidence else {})
    named = label_set.label_of(relation.sense) or relation.type
    return max(totals, key=totals.__getitem__, default=named)
