"""The experiments of Kurfalı and Östling (2021): every system on every test set."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

from explicitate.core.relations import Prediction, Relation
from explicitate.core.runtime import Runtime
from explicitate.core.senses import ELEVEN_WAY, FOUR_WAY, LabelSet, at_level
from explicitate.encoders.cache import VectorCache
from explicitate.evaluation.scoring import NO_LABEL, Judgement, judge
from explicitate.io.corpora.corpus import Corpus
from explicitate.models.explicitation.candidates import paper_connectives, pdtb_connectives
from explicitate.models.explicitation.scorers import CausalScorer
from explicitate.models.explicitation.voting import Classifier, CountClassifier
from explicitate.models.loading import load_model
from explicitate.papers import probing
from explicitate.papers.probing import Ranking, labels_with, rank
from explicitate.training.explicitation.composing import open_scorer
from explicitate.training.explicitation.fine_tuning import Examples, Preset, fine_tune, gather
from explicitate.training.sampling import sample

MAIN, BIODRB_TEST, BIODRB_FULL = "test", "BioDRB test", "BioDRB full"
LABEL_SETS = (FOUR_WAY, ELEVEN_WAY)

TestSets = Mapping[str, list[Relation]]
#: For each test set and label set, a judgement of each run.
Row = dict[tuple[str, str], list[Judgement]]
#: For each run, the classifier for each label set.
Runs = list[Mapping[str, Classifier]]
System = Callable[[list[Relation], Classifier, LabelSet], Sequence[str]]


@dataclass(frozen=True)
class Study:
    """`corpus` is PDTB 2 or its stand-in. Each sample is a limit on every test set."""

    corpus: Corpus
    biodrb: Corpus | None
    lms: Sequence[str]
    preset: Preset
    runs: int = 4
    seed: int = 0
    sample: int | None = None
    classifier_sample: int | None = None
    causal_sample: int | None = None
    causal_tokens: int | None = None
    #: Models of this package that get a row of their own.
    models: Sequence[str] = ()

    @cached_property
    def whole_test_sets(self) -> TestSets:
        sets = {MAIN: probing.with_connectives(self.corpus, "test")}
        if self.biodrb:
            sets[BIODRB_TEST] = probing.scorable(self.biodrb, "test")
            sets[BIODRB_FULL] = probing.scorable(self.biodrb, None)
        return sets

    def test_sets(self, *, causal: bool = False, trained: bool = False) -> TestSets:
        limits = [self.sample, causal and self.causal_sample, trained and self.classifier_sample]
        size = min(filter(None, limits), default=None)
        return {
            name: sample(whole, size, self.seed) for name, whole in self.whole_test_sets.items()
        }

    @cached_property
    def examples(self) -> Mapping[str, list[Examples]]:
        """For each relation type, what a run trains on: a set for each label set, as in the
        paper, or in the small preset one set of level-2 senses that serves for both.
        """
        labellings: list[Callable[[str], str | None]] = [s.label_of for s in LABEL_SETS]
        if self.preset.name != "paper":
            labellings = [partial(at_level, level=2)]
        return {
            kind: [gather([self.corpus], kind, label) for label in labellings]
            for kind in ("Explicit", "Implicit")
        }


@dataclass
class Findings:
    """`trained` rows use the paper's kind of classifier, and `counted` rows the table of counts."""

    trained: dict[str, Row] = field(default_factory=dict)
    counted: dict[str, Row] = field(default_factory=dict)
    models: dict[str, Row] = field(default_factory=dict)
    always: dict[str, probing.Agreement] = field(default_factory=dict)
    probes: dict[str, probing.Probe] = field(default_factory=dict)
    dev_accuracy: dict[str, list[float]] = field(default_factory=dict)
    #: The revision of each language model, and the fingerprint of each other model.
    versions: dict[str, str] = field(default_factory=dict)


def run_study(study: Study, runtime: Runtime, cache: VectorCache) -> Findings:
    found = Findings()
    connectives = tuple(paper_connectives())
    # Opened before anything is computed, so that an unusable one is named at once.
    scorers = {
        name: open_scorer(name, connectives, runtime, causal_tokens=study.causal_tokens)
        for name in study.lms
    }
    for model in study.models:
        _add_model(found, model, study.test_sets(), runtime, cache)
    explicit, implicit = (_train(found, study, kind, runtime) for kind in ("Explicit", "Implicit"))
    counts = CountClassifier(pdtb_connectives())
    counting: Runs = [{label_set.name: counts for label_set in LABEL_SETS}]

    main = {MAIN: study.test_sets(trained=True)[MAIN]}
    found.trained["Supervised"] = _row(main, implicit, _inserting("", cache))
    for rows, runs, sets in [
        (found.trained, explicit, study.test_sets(trained=True)),
        (found.counted, counting, study.test_sets()),
    ]:
        main = {MAIN: sets[MAIN]}
        rows["Gold connective"] = _row(main, runs, _inserting(None, cache))
        rows["Most common connective (but)"] = _row(main, runs, _inserting("but", cache))
        rows["Most common sense"] = _row(sets, counting, _commonest_sense)
    found.always = probing.always(study.test_sets(trained=True)[MAIN], connectives, counts, cache)

    for name, scorer in scorers.items():
        causal = isinstance(scorer, CausalScorer)
        sets, fewer = study.test_sets(causal=causal), study.test_sets(causal=causal, trained=True)
        ranking = rank(scorer, [relation for part in sets.values() for relation in part], cache)
        for row, system in _rules(name, ranking):
            found.counted[row] = _row(sets, counting, system)
            found.trained[row] = _row(fewer, explicit, system)
        found.probes[name] = probing.probe(ranking, fewer[MAIN], counts, explicit[0][FOUR_WAY.name])
        found.versions[name] = scorer.lm.revision
    return found


def _train(found: Findings, study: Study, kind: str, runtime: Runtime) -> Runs:
    runs: Runs = []
    for seed in range(study.seed, study.seed + study.runs):
        classifiers, accuracies = zip(
            *(fine_tune(e.train, e.dev, study.preset, seed, runtime) for e in study.examples[kind])
        )
        found.dev_accuracy.setdefault(kind, []).append(accuracies[0])
        runs.append({FOUR_WAY.name: classifiers[0], ELEVEN_WAY.name: classifiers[-1]})
    return runs


def _row(sets: TestSets, runs: Runs, system: System) -> Row:
    row: Row = {}
    for run in runs:
        for name, label_set, relations in _parts(sets):
            labels = system(relations, run[label_set.name], label_set)
            row.setdefault((name, label_set.name), []).append(judge(relations, labels, label_set))
        # The paper's setting has sixteen large classifiers, too many to keep in memory.
        for classifier in run.values():
            classifier.unload()
    return row


def _parts(sets: TestSets) -> Iterator[tuple[str, LabelSet, list[Relation]]]:
    for name, relations in sets.items():
        for label_set in LABEL_SETS:
            if labelled := [r for r in relations if label_set.label_of(r.sense)]:
                yield name, label_set, labelled


def _add_model(
    found: Findings, name: str, sets: TestSets, runtime: Runtime, cache: VectorCache
) -> None:
    pairs = list(dict.fromkeys(relation.pair for part in sets.values() for relation in part))
    model = load_model(name, runtime)
    predictions = model.predict(pairs, language="en", cache=cache)
    answers: dict[object, Prediction] = dict(zip(pairs, predictions))
    found.versions[model.name] = model.fingerprint
    found.models[model.name] = {
        (part, label_set.name): [judge(relations, [answers[r.pair] for r in relations], label_set)]
        for part, label_set, relations in _parts(sets)
    }


def _rules(name: str, ranking: Ranking) -> Iterator[tuple[str, System]]:
    yield name, partial(ranking.labels, rule="top-1")
    yield f"{name} + Margin", partial(ranking.labels, rule="marginal")


def _inserting(connective: str | None, cache: VectorCache) -> System:
    """Put one connective in every gap or, with None, the one that the corpus gives."""

    def system(relations: list[Relation], classifier: Classifier, label_set: LabelSet) -> list[str]:
        words = probing.inserted(relations) if connective is None else [connective] * len(relations)
        return labels_with(words, relations, classifier, label_set, cache)

    return system


def _commonest_sense(relations: list[Relation], _: Classifier, label_set: LabelSet) -> list[str]:
    [(label, _count)] = Counter(label_set.label_of(r.sense) for r in relations).most_common(1)
    return [label or NO_LABEL] * len(relations)
