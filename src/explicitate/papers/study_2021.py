"""The experiments of Kurfalı and Östling (2021): every system on every test set."""

import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from explicitate.core.relations import Relation
from explicitate.core.runtime import Runtime
from explicitate.core.senses import ELEVEN_WAY, FOUR_WAY, LabelSet, at_level
from explicitate.encoders.pretrained import Pretrained
from explicitate.evaluation.scoring import NO_LABEL, Judgement, judge
from explicitate.io.corpora.corpus import Corpus
from explicitate.models.explicitation.candidates import paper_connectives, pdtb_connectives
from explicitate.models.explicitation.scorers import MaskedScorer, OneSpellingScorer, Scorer
from explicitate.models.explicitation.voting import Classifier, CountClassifier
from explicitate.models.loading import load_model
from explicitate.papers import CACHE, probing, published
from explicitate.papers.probing import labels_with, rank
from explicitate.training.explicitation.composing import open_scorer
from explicitate.training.explicitation.fine_tuning import (
    Examples,
    Preset,
    Tuned,
    fine_tune,
    gather,
)
from explicitate.training.sampling import sample, train_and_dev

MAIN, BIODRB_TEST, BIODRB_FULL = "test", "BioDRB test", "BioDRB full"
LABEL_SETS = (FOUR_WAY, ELEVEN_WAY)
_FINAL_PUNCTUATION = re.compile(r"""(?<=\S)\s*[.,;:!?…–—][\s.,;:!?…–—"”'’]*\Z""")

TestSets = Mapping[str, list[Relation]]
#: For each test set and label set, a judgement of each run.
Row = dict[tuple[str, str], list[Judgement]]
#: For each run, a classifier for each label set, or one for both.
Runs = Sequence[Sequence[Classifier]]
System = Callable[[list[Relation], Classifier, LabelSet], Sequence[str]]
#: By name, a system and the test sets that it is scored on.
Systems = dict[str, tuple[System, TestSets]]


@dataclass(frozen=True)
class Study:
    """`corpus` is PDTB 2 or its stand-in. `sample` is a limit on every test set."""

    corpus: Corpus
    biodrb: Corpus | None
    lms: Sequence[str]
    preset: Preset
    runs: int
    seed: int
    sample: int | None
    causal_tokens: int | None
    #: Whether every language model is scored on the whole of BioDRB, or only the best masked one.
    full_biodrb: bool
    #: Models of this package that get a row of their own.
    models: Sequence[str]

    @property
    def has_stand_in(self) -> bool:
        return self.corpus.name != "pdtb2"

    def name_of(self, test_set: str) -> str:
        return f"{self.corpus.name} test" if test_set == MAIN else test_set

    @cached_property
    def delimited(self) -> Corpus:
        """The corpus with arguments that end before their punctuation, as in PDTB 2 and BioDRB.

        GDTB keeps it, so a classifier would learn that a pair without it lies within a sentence,
        and take every pair of BioDRB for one of those.
        """
        if not self.has_stand_in:
            return self.corpus
        bare = partial(_FINAL_PUNCTUATION.sub, "")
        relations = (
            replace(r, arg1=bare(r.arg1), arg2=bare(r.arg2)) for r in self.corpus.relations
        )
        return replace(self.corpus, relations=tuple(relations))

    @cached_property
    def test_sets(self) -> TestSets:
        sets = {MAIN: probing.with_connectives(self.delimited, "test")}
        if self.biodrb:
            sets[BIODRB_TEST] = probing.scorable(self.biodrb, "test")
            sets[BIODRB_FULL] = probing.scorable(self.biodrb, None)
        return {name: sample(whole, self.sample, self.seed) for name, whole in sets.items()}

    @property
    def held_out(self) -> TestSets:
        """The test splits proper, on which every system is scored."""
        return {name: part for name, part in self.test_sets.items() if name != BIODRB_FULL}

    @cached_property
    def dev(self) -> list[Relation]:
        """The implicit relations that choose the best masked model."""
        usable = filter(probing.is_scorable, train_and_dev(self.delimited, "Implicit")[1])
        return sample(list(usable), self.sample, self.seed)

    @cached_property
    def examples(self) -> Mapping[str, list[Examples]]:
        """For each relation type, what each classifier of a run trains on."""
        labellings: list[Callable[[str], str | None]] = [s.label_of for s in LABEL_SETS]
        if not self.preset.per_label_set:
            labellings = [partial(at_level, level=2)]
        return {
            kind: [gather([self.delimited], kind, label) for label in labellings]
            for kind in ("Explicit", "Implicit")
        }


@dataclass
class Findings:
    """`trained` rows use the paper's kind of classifier, and `counted` rows the table of counts."""

    trained: dict[str, Row] = field(default_factory=dict)
    counted: dict[str, Row] = field(default_factory=dict)
    #: The `trained` rows of cased masked models on BioDRB, with one spelling at the mask.
    one_spelling: dict[str, Row] = field(default_factory=dict)
    models: dict[str, Row] = field(default_factory=dict)
    always: dict[str, probing.Agreement] = field(default_factory=dict)
    probes: dict[str, probing.Probe] = field(default_factory=dict)
    #: By relation type and run.
    classifiers: dict[str, list[list[Tuned]]] = field(default_factory=dict)
    #: The language models that are masked ones, and the rest.
    masked: list[str] = field(default_factory=list)
    causal: list[str] = field(default_factory=list)
    #: The revision of each language model, and the fingerprint of each other model.
    versions: dict[str, str] = field(default_factory=dict)


def with_margin(lm: str) -> str:
    """The name of a language model's row under the marginal rule."""
    return f"{lm} + Margin"


def run_study(study: Study, runtime: Runtime) -> Findings:
    """The stages are the language models, the trainings and the classifiers' passes.

    Each keeps its work in the cache, and holds its weights in memory only while it runs.
    """
    found, sets, connectives = Findings(), study.test_sets, tuple(paper_connectives())
    counts = CountClassifier(pdtb_connectives())
    # Opened before anything is computed, so that what is unusable is named at once.
    examples, scorers = study.examples, {}
    Pretrained(study.preset.encoder).with_weights()
    for name in study.lms:
        scorer = open_scorer(name, connectives, runtime, "paper", study.causal_tokens, sys.maxsize)
        (found.masked if isinstance(scorer, MaskedScorer) else found.causal).append(name)
        scorers[name], found.versions[name] = scorer, scorer.lm.revision
    for model in study.models:
        _add_model(found, model, sets, runtime)

    systems: Systems = {
        "Gold connective": (_gold_connective, {MAIN: sets[MAIN]}),
        "Most common connective (but)": (partial(_inserting, "but"), {MAIN: sets[MAIN]}),
    }
    on_every_set = study.lms
    if study.biodrb and not study.full_biodrb:
        on_every_set = _best({name: scorers[name] for name in found.masked}, study, counts)
    rankings = {}
    one_spelling: Systems = {}
    for name, scorer in scorers.items():
        own = sets if name in on_every_set else study.held_out
        rankings[name] = rank(scorer, _relations(own))
        systems |= _under_both_rules(name, rankings[name], own)
        shared = {test_set: part for test_set, part in own.items() if test_set != MAIN}
        if shared and isinstance(scorer, MaskedScorer) and name in published(2021)["table 4"]:
            plain = OneSpellingScorer(scorer)
            if plain.differs:
                one_spelling |= _under_both_rules(name, rank(plain, _relations(shared)), shared)

    for kind, parts in examples.items():
        found.classifiers[kind] = [
            [fine_tune(part.train, part.dev, study.preset, seed, runtime) for part in parts]
            for seed in range(study.seed, study.seed + study.runs)
        ]

    explicit, implicit = found.classifiers["Explicit"], found.classifiers["Implicit"]
    supervised = _rows({"Supervised": (partial(_inserting, ""), study.held_out)}, implicit)
    commonest = _rows({"Most common sense": (_commonest_sense, sets)}, [[counts]])
    found.trained = supervised | commonest | _rows(systems, explicit)
    found.one_spelling = _rows(one_spelling, explicit)
    found.counted = commonest | _rows(systems, [[counts]])
    found.always = probing.always(sets[MAIN], connectives, counts)
    for name, ranking in rankings.items():
        found.probes[name] = probing.probe(ranking, sets[MAIN], counts, explicit[0][0])
    return found


def _relations(sets: TestSets) -> list[Relation]:
    return [relation for part in sets.values() for relation in part]


def _under_both_rules(lm: str, ranking: probing.Ranking, sets: TestSets) -> Systems:
    rules = {lm: "top-1", with_margin(lm): "marginal"}
    return {name: (partial(ranking.labels, rule=rule), sets) for name, rule in rules.items()}


def _best(scorers: Mapping[str, Scorer], study: Study, counts: Classifier) -> list[str]:
    """The one, if any, with the best macro-F1 on dev. With sense counts that takes no training."""

    def on_dev(name: str) -> float:
        labels = rank(scorers[name], study.dev).labels(study.dev, counts, FOUR_WAY, "marginal")
        return probing.macro_f1(study.dev, labels)

    return [max(scorers, key=on_dev)] if len(scorers) > 1 else list(scorers)


def _rows(systems: Systems, runs: Runs) -> dict[str, Row]:
    rows: dict[str, Row] = {name: {} for name in systems}
    for run in runs:
        for name, (system, sets) in systems.items():
            for test_set, label_set, relations in _parts(sets):
                labels = system(relations, run[0 if label_set is FOUR_WAY else -1], label_set)
                judged = judge(relations, labels, label_set)
                rows[name].setdefault((test_set, label_set.name), []).append(judged)
        # The paper's setting has sixteen large classifiers, too many to keep in memory.
        for classifier in run:
            classifier.unload()
    return rows


def _parts(sets: TestSets) -> Iterator[tuple[str, LabelSet, list[Relation]]]:
    for name, relations in sets.items():
        for label_set in LABEL_SETS:
            if labelled := [r for r in relations if label_set.label_of(r.sense)]:
                yield name, label_set, labelled


def _add_model(found: Findings, name: str, sets: TestSets, runtime: Runtime) -> None:
    pairs = list(dict.fromkeys(relation.pair for relation in _relations(sets)))
    model = load_model(name, runtime)
    answers = dict(zip(pairs, model.predict(pairs, language="en", cache=CACHE)))
    found.versions[model.name] = model.fingerprint
    found.models[model.name] = {
        (part, label_set.name): [judge(relations, [answers[r.pair] for r in relations], label_set)]
        for part, label_set, relations in _parts(sets)
    }


def _inserting(
    word: str, relations: list[Relation], classifier: Classifier, label_set: LabelSet
) -> list[str]:
    return labels_with([word] * len(relations), relations, classifier, label_set)


def _gold_connective(
    relations: list[Relation], classifier: Classifier, label_set: LabelSet
) -> list[str]:
    return labels_with(probing.inserted(relations), relations, classifier, label_set)


def _commonest_sense(relations: list[Relation], _: Classifier, label_set: LabelSet) -> list[str]:
    [(label, _count)] = Counter(label_set.label_of(r.sense) for r in relations).most_common(1)
    return [label or NO_LABEL] * len(relations)
