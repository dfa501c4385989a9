"""Language models compared by the connectives that they choose: Table 3 and Figure 2."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from explicitate.core.errors import InputError
from explicitate.core.label_sets import FOUR_WAY
from explicitate.core.relations import Relation
from explicitate.encoders.cache import VectorCache
from explicitate.evaluation import metrics
from explicitate.evaluation.report import Table
from explicitate.evaluation.scoring import judge
from explicitate.io.corpora.corpus import Corpus
from explicitate.io.corpora.lexicons import lowered
from explicitate.models.explicitation.classifiers import Classifier
from explicitate.models.explicitation.voting import RULES
from explicitate.papers.paper2021.ranking import Ranking, labels_with
from explicitate.training.sampling import clean_pair

OTHER = "(other)"
_COMMONEST = 10
_SHIFTS_SHOWN = 3


@dataclass(frozen=True)
class Agreement:
    """How often, in percent, a chosen connective is the corpus's own, and has the right class.

    `connective` is over the `comparable` relations, whose own connective could have been chosen.
    """

    relations: int
    comparable: int
    connective: float | None
    sense: float


@dataclass(frozen=True)
class Probe:
    """`confusion[gold][chosen]` and `shifts["top-1 label to marginal label"]` count relations."""

    agreement: Agreement
    macro_f1: Mapping[str, float]
    shifts: Mapping[str, int]
    confusion: Mapping[str, Mapping[str, int]]


def scorable(corpus: Corpus, split: str | None) -> list[Relation]:
    """The implicit relations of a split that have two arguments and one of the four classes."""
    relations = corpus.select(split)
    kept = [r for r in relations if FOUR_WAY.label_of(r.sense) and all(clean_pair(r))]
    if not kept:
        raise InputError(
            f"{corpus.name} ({split or 'all'}) has {len(relations)} implicit relations, and none "
            "with a PDTB sense. Give a corpus that has some; `explicitate stats` counts them."
        )
    return kept


def with_connectives(corpus: Corpus, split: str) -> list[Relation]:
    relations = scorable(corpus, split)
    if not any(relation.connective for relation in relations):
        raise InputError(
            f"The implicit relations of {corpus.name} have no inserted connectives to compare "
            "with. To score senses alone, use `explicitate compose` and `explicitate evaluate`."
        )
    return relations


def inserted(relations: Sequence[Relation]) -> list[str]:
    return [lowered(relation.connective or "") for relation in relations]


def always(
    relations: Sequence[Relation],
    connectives: Sequence[str],
    counts: Classifier,
    cache: VectorCache,
) -> dict[str, Agreement]:
    """The rows for always choosing "and", and "but", where the list has them."""
    return {
        f"always {word}": _agreement([word] * len(relations), relations, connectives, counts, cache)
        for word in ("and", "but")
        if word in connectives
    }


def probe(
    ranking: Ranking, relations: Sequence[Relation], counts: Classifier, classifier: Classifier
) -> Probe:
    """`counts` gives a connective's commonest class; `classifier` gives the labels."""
    chosen = ranking.best(relations)
    labels = {rule: ranking.labels(relations, classifier, FOUR_WAY, rule) for rule in RULES}
    shifts = Counter(f"{a} to {b}" for a, b in zip(labels["top-1"], labels["marginal"]) if a != b)
    return Probe(
        _agreement(chosen, relations, ranking.connectives, counts, ranking.cache),
        {r: float(metrics.macro_f1(judge(relations, labels[r], FOUR_WAY).counts)) for r in RULES},
        dict(shifts.most_common()),
        _confusion(chosen, inserted(relations), ranking.connectives),
    )


def shift_table(probes: Mapping[str, Probe]) -> Table:
    rows = []
    for name, found in probes.items():
        changed, total = sum(found.shifts.values()), found.agreement.relations
        commonest = [f"{shift}: {n}" for shift, n in found.shifts.items()][:_SHIFTS_SHOWN]
        rows.append([name, total, 100 * changed / total, "; ".join(commonest)])
    header = ["Model", "Relations", "Changed, %", "Commonest shifts"]
    return Table("Label shifts from the top-1 rule to the marginal rule", header, rows)


def _agreement(
    chosen: Sequence[str],
    relations: Sequence[Relation],
    connectives: Sequence[str],
    counts: Classifier,
    cache: VectorCache,
) -> Agreement:
    matches = [
        ours == gold
        for ours, gold in zip(chosen, inserted(relations))
        if gold in connectives or len(gold.split()) == 1
    ]
    judgement = judge(relations, labels_with(chosen, relations, counts, FOUR_WAY, cache), FOUR_WAY)
    return Agreement(
        len(relations),
        len(matches),
        100 * sum(matches) / len(matches) if matches else None,
        float(metrics.accuracy(judgement.counts)),
    )


def _confusion(
    chosen: Sequence[str], gold: Sequence[str], connectives: Sequence[str]
) -> dict[str, dict[str, int]]:
    listed = Counter(connective for connective in gold if connective in connectives)
    commonest = [connective for connective, _ in listed.most_common(_COMMONEST)]
    cells = Counter((g, c if c in commonest else OTHER) for g, c in zip(gold, chosen))
    return {g: {c: cells[g, c] for c in (*commonest, OTHER)} for g in commonest}
