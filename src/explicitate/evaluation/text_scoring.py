"""Scores from raw text: those of `parse`, and those of `annotate`.

`annotate` finds a relation whose earlier argument ends in one sentence of a pair, and whose later
one begins in the other. Where a pair has several relations, any of them makes an answer right.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from explicitate.core.relations import RELATION_TYPES, Relation
from explicitate.core.senses import FOUR_WAY, LabelSet
from explicitate.evaluation.evaluations import TextEvaluation
from explicitate.evaluation.parser_scoring import gold_documents, score_parser
from explicitate.evaluation.scores import Score, TextScore
from explicitate.evaluation.scoring import judge, score
from explicitate.evaluation.signatures import model_fields, signature
from explicitate.io.corpora.corpus import Corpus
from explicitate.models.base import Model
from explicitate.models.parsing import annotate_many, parse_many

_TYPES = LabelSet("types", {**{kind: kind for kind in RELATION_TYPES}, "AltLexC": "AltLex"})

#: An answer, and the corpus's relations between the same two sentences.
_Match = tuple[Relation, list[Relation]]


def score_from_text(
    model: Model,
    corpus: Corpus,
    split: str | None = None,
    label_set: LabelSet = FOUR_WAY,
    seed: int = 0,
) -> TextEvaluation:
    """Read the texts of a split (None: all), and score what is found against their relations."""
    documents = gold_documents(corpus, split)
    texts = [replace(document, relations=()) for document in documents]
    gold: dict[str, list[Relation]] = defaultdict(list)
    matches: dict[str, list[_Match]] = defaultdict(list)
    for theirs, ours in zip(documents, annotate_many(model, texts), strict=True):
        gold[theirs.language or "unknown"] += theirs.relations
        matches[theirs.language or "unknown"] += _matched(ours.relations, theirs.relations)
    pooled = _score([*chain(*gold.values())], [*chain(*matches.values())], label_set, seed)
    parts = {code: _score(gold[code], matches[code], label_set, seed) for code in sorted(gold)}
    settings = {"split": split or "all", "from-text": "yes", "labels": label_set.name}
    return TextEvaluation(
        corpus=corpus.name,
        split=split or "all",
        label_set=label_set.name,
        system=model.name,
        signature=signature([corpus], model_fields(model), seed=seed, **settings),
        parser=score_parser(documents, parse_many(model, texts), label_set),
        score=pooled,
        parts=parts,
    )


def _matched(answers: Sequence[Relation], gold: Sequence[Relation]) -> list[_Match]:
    matches: list[_Match] = [(answer, []) for answer in answers]
    starts = [answer.arg1_spans[0][0] for answer in answers]
    for relation in gold:
        earlier, later = sorted([sorted(relation.arg1_spans), sorted(relation.arg2_spans)])
        ends, begins = earlier[-1][1], later[0][0]
        if (index := bisect_left(starts, ends) - 1) >= 0:
            [(_, first_end)], [second] = answers[index].arg1_spans, answers[index].arg2_spans
            if ends <= second[0] and first_end <= begins < second[1]:
                matches[index][1].append(relation)
    return matches


def _score(
    gold: Sequence[Relation], matches: Sequence[_Match], label_set: LabelSet, seed: int
) -> TextScore:
    def labels(relation: Relation) -> tuple[str | None, str | None]:
        return _TYPES.label_of(relation.type), label_set.label_of(relation.sense)

    found = Counter(relation.type for _, relations in matches for relation in relations)
    all_right = sum(labels(answer) in map(labels, relations) for answer, relations in matches)
    types = [(answer.type, [r.type for r in relations]) for answer, relations in matches]
    senses = [
        (answer.sense or "", [sense for r in relations for sense in r.senses])
        for answer, relations in matches
    ]
    return TextScore(
        relations=len(gold),
        pairs=len(matches),
        recall=100 * found.total() / len(gold),
        precision=100 * sum(bool(relations) for _, relations in matches) / max(len(matches), 1),
        overall_f1=200 * all_right / (len(gold) + len(matches)),
        recall_by_type={
            kind: 100 * found[kind] / count
            for kind, count in Counter(relation.type for relation in gold).most_common()
        },
        types=_label_score(types, _TYPES, seed),
        senses=_label_score(senses, label_set, seed),
    )


def _label_score(
    answers: Sequence[tuple[str, list[str]]], label_set: LabelSet, seed: int
) -> Score | None:
    """The score of answers, each with the labels that are right; None if none has any."""
    gold = [Relation("", "", senses=tuple(filter(label_set.label_of, r))) for _, r in answers]
    if not any(relation.senses for relation in gold):
        return None
    return score(judge(gold, [answer for answer, _ in answers], label_set, "any"), seed=seed)
