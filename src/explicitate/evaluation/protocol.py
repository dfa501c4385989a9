"""Scoring answers on a corpus: which relations, which labels, and the signature that says so."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from explicitate.core.errors import InputError
from explicitate.core.labels import UNTYPED, mostly_pdtb
from explicitate.core.messages import option
from explicitate.core.relations import Gap, Prediction, Relation
from explicitate.core.senses import (
    CLASSES,
    FOUR_WAY,
    ONE_AGAINST_REST,
    LabelSet,
    at_level,
    depth,
    label_set_at,
    label_set_named,
)
from explicitate.evaluation import scoring
from explicitate.evaluation.evaluations import Evaluation
from explicitate.evaluation.scores import Comparison, Score
from explicitate.evaluation.scoring import Answer, Judgement, senses_in
from explicitate.evaluation.signatures import signature
from explicitate.io.corpora.corpus import Corpus
from explicitate.io.corpora.gaps import gaps_of
from explicitate.io.corpora.splits import TED_MDB_LANGUAGES, parts


@dataclass(frozen=True)
class Answers:
    """One answer for each relation. `signature` is the system's share of a score's signature."""

    system: str
    signature: str
    items: Sequence[Answer]
    notes: Sequence[str] = ()
    thresholds: Mapping[str, float] = field(default_factory=dict)


def usual_split(corpus: Corpus) -> str:
    return "test" if "test" in corpus.splits and not corpus.test_only else "all"


def choose_label_set(corpus: Corpus, level: int, labels: str | None) -> LabelSet:
    if labels is None:
        senses = [r.sense for r in corpus.relations if r.sense]
        if corpus.format != "table" and mostly_pdtb(senses):
            senses = [sense for sense in senses if at_level(sense, 1) in CLASSES]
        return label_set_at(level, senses)
    if level != 1:
        raise InputError(
            f"{option('labels')} and {option('level')} both choose the label set. Give one of them."
        )
    return label_set_named(labels)


class Protocol:
    """Everything but the system that decides a score.

    `split` may also name a language of TED-MDB. Without `types`, implicit relations count.
    `relations` includes any that the label set leaves out, so that answers line up with it.
    """

    def __init__(
        self,
        corpus: Corpus,
        split: str | None = None,
        level: int = 1,
        labels: str | None = None,
        types: str | Sequence[str] | None = None,
        *,
        rule: str = "first",
        seed: int = 0,
        context: bool = False,
    ) -> None:
        if rule not in ("first", "any"):
            raise InputError(f"The rule for several senses is first or any, not '{rule}'.")
        self.corpus, self.rule, self.seed, self.context = corpus, rule, seed, context
        self.label_set = choose_label_set(corpus, level, labels)
        # Only a parallel corpus has languages of like size. In a table, one may be a single row.
        self._languages = TED_MDB_LANGUAGES if corpus.name == "ted-mdb" else {}
        self.split, candidates = self._part(split or usual_split(corpus))
        self.types = _types(candidates, [types] if isinstance(types, str) else types, corpus.name)
        self.relations = [r for r in candidates if r.type in self.types]
        if not any(self.label_set.label_of(r.sense) for r in self.relations):
            raise InputError(
                f"No relation of {corpus.name} ({self.split}) has a sense in the label set "
                f"{self.label_set.name}. Try {option('level', 1)}, or other {option('labels')}."
            )
        if context and not any(gap.before or gap.after for gap in self.gaps):
            raise InputError(
                f"{corpus.name} has no text around its pairs. Leave out {option('context')}, or "
                "give a table the columns `before` and `after`."
            )

    def _part(self, name: str) -> tuple[str, list[Relation]]:
        """The name in its usual spelling, and the part's relations that have a sense."""
        language = parts(self.corpus).get(name.title()) if self._languages else None
        # DISRPT has a label for Hypophora, and CoNLL one for EntRel.
        relations = [
            r if r.senses else replace(r, senses=(r.type,))
            for r in language or self.corpus.select(name.lower(), types=None)
            if r.senses or self.label_set.label_of(r.type)
        ]
        return name.title() if language else name.lower(), relations

    @cached_property
    def gaps(self) -> list[Gap]:
        """What a model reads of each relation."""
        return list(gaps_of(self.corpus, self.relations, context=self.context))

    def evaluate(self, answers: Answers, against: Answers | None = None) -> Evaluation:
        judged, comparison = self._judge(answers), None
        if against:
            theirs = self._judge(against)
            lead = scoring.compare(self._weighed(judged), self._weighed(theirs), self.seed)
            comparison = Comparison(against.system, self._sign(against), self._score(theirs), lead)
        languages = judged.by_language()
        return Evaluation(
            corpus=self.corpus.name,
            split=self.split,
            label_set=self.label_set.name,
            system=answers.system,
            signature=self._sign(answers),
            score=self._score(judged),
            languages={
                self._languages.get(code, code): self._score(part)
                for code, part in languages.items()
                if len(languages) > 1
            },
            mean_of_languages=len(self._weighed(judged)) > 1,
            level2=self._level2(answers.items),
            thresholds=answers.thresholds,
            calibration=scoring.calibration(judged),
            comparison=comparison,
            notes=self._notes([answers, against] if against else [answers]),
        )

    def _judge(self, answers: Answers) -> Judgement:
        label_set = self.label_set
        judged = scoring.judge(self.relations, answers.items, label_set, self.rule)
        given = sorted({sense for item in answers.items for sense in senses_in(item)})
        if given and not any(map(label_set.label_of, given)):
            raise InputError(
                f"{answers.system} answers {', '.join(given[:4])}, and none of its answers is in "
                f"the label set {label_set.name}: {', '.join(label_set.labels[:4])}... "
                f"Score it at another {option('level')}, or on a corpus that has its labels."
            )
        return judged

    def _weighed(self, judged: Judgement) -> list[Judgement]:
        """The parts that weigh the same in a score."""
        return list(judged.by_language().values()) if self._languages else [judged]

    def _score(self, judged: Judgement) -> Score:
        return scoring.score(*self._weighed(judged), seed=self.seed)

    def _level2(self, answers: Sequence[Answer]) -> Score | None:
        if self.label_set is not FOUR_WAY:
            return None
        label_set = label_set_at(2, [r.senses[0] for r in self.relations])
        deep = any(depth(sense) > 1 for answer in answers for sense in senses_in(answer))
        if not deep or not scoring.gold_flags(self.relations, label_set).any():
            return None
        return self._score(scoring.judge(self.relations, answers, label_set, self.rule))

    def _sign(self, answers: Answers) -> str:
        return signature(
            [self.corpus],
            answers.signature,
            split=self.split,
            types="+".join(self.types),
            labels=self.label_set.name,
            rule=self.rule,
            context="yes" if self.context else "no",
            seed=self.seed,
        )

    def _notes(self, systems: Sequence[Answers]) -> tuple[str, ...]:
        corpus, notes = self.corpus, []
        if outside := sum(self.label_set.label_of(r.sense) is None for r in self.relations):
            notes.append(f"Left out, as their sense is not in {self.label_set.name}: {outside:,}.")
        # What other corpora drop is fixed, and documented.
        if corpus.format in ("table", "disrpt"):
            notes += [f"Not scored, {why}: {count:,}." for why, count in corpus.dropped.items()]
        if UNTYPED in self.types:
            notes.append(f"{corpus.name} does not tell implicit from explicit, so both are scored.")
        for answers in systems:
            notes += [*answers.notes, *_faults(answers, self.label_set)]
        if self.context and (bare := sum(not (gap.before or gap.after) for gap in self.gaps)):
            notes.append(f"Pairs with no text around them: {bare:,}.")
        return tuple(notes)


def _types(relations: list[Relation], asked: Sequence[str] | None, corpus: str) -> tuple[str, ...]:
    present = sorted({relation.type for relation in relations})
    wanted = {name.lower() for name in asked or [UNTYPED if UNTYPED in present else "Implicit"]}
    if missing := sorted(wanted - {"all", *map(str.lower, present)}):
        raise InputError(
            f"{corpus} has no relation of the type '{missing[0]}' with a sense to score. "
            f"Choose with {option('types')}: {', '.join([*present, 'all'])}."
        )
    return tuple(name for name in present if wanted & {name.lower(), "all"})


def _faults(answers: Answers, label_set: LabelSet) -> list[str]:
    counts: Counter[str] = Counter()
    for item in answers.items:
        if isinstance(item, Prediction) and item.status == "truncated":
            counts["were cut to fit the model"] += 1
        if label_set is ONE_AGAINST_REST:
            continue
        if not (senses := senses_in(item)):
            counts["have no answer, which counts as wrong"] += 1
        elif label_set.label_of(senses[0]) is None:
            counts["have an answer outside the label set, which counts as wrong"] += 1
    return [f"{answers.system}: {count} of the pairs {what}." for what, count in counts.items()]
