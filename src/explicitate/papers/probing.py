"""Language models compared by the connectives that they choose, and the labels that follow."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial

import numpy as np

from explicitate.analysis.figures import Chart, draw_counts
from explicitate.core.errors import InputError, ModelError
from explicitate.core.messages import notify
from explicitate.core.relations import Pair, Relation
from explicitate.core.senses import FOUR_WAY, LabelSet
from explicitate.encoders.checkpoint import Array
from explicitate.evaluation import metrics
from explicitate.evaluation.report import Table
from explicitate.evaluation.scoring import NO_LABEL, judge
from explicitate.io.corpora.corpus import Corpus
from explicitate.io.corpora.lexicons import lowered
from explicitate.models.explicitation.scorers import Scorer
from explicitate.models.explicitation.voting import RULES, Classifier, Numbers, margin, vote, weigh
from explicitate.papers import CACHE
from explicitate.training.explicitation.composing import PAPER_LMS, find_lm, lm_source
from explicitate.training.sampling import clean_pair

OTHER = "(other)"
_COMMONEST = 10
_SHIFTS_SHOWN = 3


@dataclass(frozen=True)
class Ranking:
    """Holds no weights, so a study keeps one language model in memory at a time."""

    connectives: tuple[str, ...]
    scores: Mapping[Pair, Array]
    prior: Sequence[float] | None = None

    def best(self, relations: Sequence[Relation]) -> list[str]:
        return [self.connectives[c] for c in self._weights(relations, "top-1").argmax(axis=1)]

    def labels(
        self, relations: Sequence[Relation], classifier: Classifier, label_set: LabelSet, rule: str
    ) -> list[str]:
        """Stops early, and gives the labels that classifying every candidate would."""
        to_labels = label_matrix(classifier, label_set)
        votes = vote(
            [clean_pair(relation) for relation in relations],
            self.connectives,
            self._weights(relations, rule),
            partial(classifier.classify, cache=CACHE),
            len(classifier.senses),
            lambda totals: margin((totals @ to_labels).tolist()),
        )
        return _winners(votes.shares.sum(axis=1) @ to_labels, label_set)

    def _weights(self, relations: Sequence[Relation], rule: str) -> Numbers:
        return weigh(np.array([self.scores[clean_pair(r)] for r in relations]), rule, self.prior)


def rank(
    scorer: Scorer, relations: Sequence[Relation], prior: Sequence[float] | None = None
) -> Ranking:
    pairs = [clean_pair(relation) for relation in relations]
    scores, _ = scorer.encode_pairs(pairs, CACHE)
    scorer.unload()
    return Ranking(scorer.connectives, dict(zip(pairs, scores)), prior)


def labels_with(
    connectives: Sequence[str],
    relations: Sequence[Relation],
    classifier: Classifier,
    label_set: LabelSet,
) -> list[str]:
    """The label of each relation when the given connective is put in its gap."""
    pairs = map(clean_pair, relations)
    found = classifier.classify([(a, c, b) for (a, b), c in zip(pairs, connectives)], CACHE)
    return _winners(found @ label_matrix(classifier, label_set), label_set)


def label_matrix(classifier: Classifier, label_set: LabelSet) -> Numbers:
    """Senses by labels, with 1 where a sense falls under a label."""
    labels = [label_set.label_of(sense) for sense in classifier.senses]
    if not any(labels):
        raise InputError(
            f"The classifier answers with {', '.join(classifier.senses)}, and none of these is in "
            f"the {label_set.name} label set. Use one that was trained on PDTB senses."
        )
    return np.array([[label == known for known in label_set.labels] for label in labels], float)


def name_lms(names: Sequence[str]) -> list[str]:
    """Distinct names, the paper's own where it has one. `paper` is those of its twelve at hand."""
    by_source = {source: name for name, source in PAPER_LMS.items()}
    spelled_out = [n for name in names for n in (_served() if name.lower() == "paper" else [name])]
    return list(dict.fromkeys(by_source.get(lm_source(name), name) for name in spelled_out))


def _served() -> list[str]:
    errors = {}
    for name in PAPER_LMS:
        try:
            find_lm(name)
        except ModelError as error:
            errors[name] = error
    if len(errors) == len(PAPER_LMS):
        raise next(iter(errors.values()))
    if errors:
        notify(f"Left out, as they could not be downloaded: {', '.join(errors)}.")
    return [name for name in PAPER_LMS if name not in errors]


def _winners(totals: Numbers, label_set: LabelSet) -> list[str]:
    return [label_set.labels[row.argmax()] if row.any() else NO_LABEL for row in totals]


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


def is_scorable(relation: Relation) -> bool:
    return bool(FOUR_WAY.label_of(relation.sense)) and all(clean_pair(relation))


def scorable(corpus: Corpus, split: str | None) -> list[Relation]:
    """The implicit relations of a split that have two arguments and one of the four classes."""
    relations = corpus.select(split)
    kept = list(filter(is_scorable, relations))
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
    relations: Sequence[Relation], connectives: Sequence[str], counts: Classifier
) -> dict[str, Agreement]:
    """The rows for always choosing "and", and "but", where the list has them."""
    return {
        f"always {word}": _agreement([word] * len(relations), relations, connectives, counts)
        for word in ("and", "but")
        if word in connectives
    }


def macro_f1(relations: Sequence[Relation], labels: Sequence[str]) -> float:
    return float(metrics.macro_f1(judge(relations, labels, FOUR_WAY).counts))


def probe(
    ranking: Ranking, relations: Sequence[Relation], counts: Classifier, classifier: Classifier
) -> Probe:
    """`counts` gives a connective's commonest class; `classifier` gives the labels."""
    chosen = ranking.best(relations)
    labels = {rule: ranking.labels(relations, classifier, FOUR_WAY, rule) for rule in RULES}
    shifts = Counter(f"{a} to {b}" for a, b in zip(labels["top-1"], labels["marginal"]) if a != b)
    return Probe(
        _agreement(chosen, relations, ranking.connectives, counts),
        {rule: macro_f1(relations, labels[rule]) for rule in RULES},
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
) -> Agreement:
    matches = [
        ours == gold
        for ours, gold in zip(chosen, inserted(relations))
        if gold in connectives or len(gold.split()) == 1
    ]
    judgement = judge(relations, labels_with(chosen, relations, counts, FOUR_WAY), FOUR_WAY)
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


@dataclass(frozen=True)
class Compared:
    signature: str
    baselines: Mapping[str, Agreement]
    probes: Mapping[str, Probe]
    revisions: Mapping[str, str]

    def rows(self) -> list[dict[str, object]]:
        rows = [{"model": name, **asdict(row)} for name, row in self.baselines.items()]
        for name, found in self.probes.items():
            scores = {f"macro_f1_{rule}": found.macro_f1[rule] for rule in RULES}
            rows.append({"model": name, **asdict(found.agreement), **scores})
        return rows

    def tables(self) -> list[Table]:
        columns = ["model", "relations", "connective", "sense", *(f"macro_f1_{r}" for r in RULES)]
        agreement = Table(
            "Agreement of the likeliest connective, in percent",
            ["Model", "Relations", "Connective", "Sense", *(f"Macro-F1, {r}" for r in RULES)],
            [[row.get(column) for column in columns] for row in self.rows()],
            [f"Signature: {self.signature}"],
        )
        return [agreement, shift_table(self.probes)]

    def record(self) -> dict[str, object]:
        models = {n: {"revision": self.revisions[n], **asdict(p)} for n, p in self.probes.items()}
        baselines = {name: asdict(row) for name, row in self.baselines.items()}
        return {"signature": self.signature, "baselines": baselines, "models": models}

    def chart(self) -> Chart:
        """The paper's Figure 2, for each language model."""
        columns, rows = min(2, len(self.probes)), -(-len(self.probes) // 2)
        words = [word for found in self.probes.values() for word in found.confusion]
        chart = Chart([*self.probes, *words], 4.5 * columns, 4 * rows)
        with chart._styled():
            for number, (name, found) in enumerate(self.probes.items(), 1):
                axes = chart.figure.add_subplot(rows, columns, number)
                axes.set_title(f"{name}, {found.agreement.relations:,} relations")
                axes.set(xlabel="Chosen by the model", ylabel="Inserted in the corpus")
                if counts := [list(row.values()) for row in found.confusion.values()]:
                    draw_counts(axes, counts, [*found.confusion], [*found.confusion, OTHER])
        return chart
