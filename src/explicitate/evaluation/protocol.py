"""Scoring a system on a corpus: which relations, which labels, and the signature that says so."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from explicitate.core.errors import InputError
from explicitate.core.messages import option
from explicitate.core.relations import Gap, Prediction, Relation
from explicitate.core.senses import FOUR_WAY, ONE_AGAINST_REST, LabelSet, depth, label_set_at
from explicitate.evaluation import scoring
from explicitate.evaluation.evaluations import Evaluation
from explicitate.evaluation.metrics import Numbers, best_threshold
from explicitate.evaluation.scores import Comparison, Score
from explicitate.evaluation.scoring import Answer, Judgement, calibration, gold_flags, senses_in
from explicitate.evaluation.selection import Selection, dev_relations
from explicitate.evaluation.signatures import fields, fingerprints, signature
from explicitate.evaluation.systems import Answers, System, answers_of, predictions_of
from explicitate.io.corpora.corpus import Corpus
from explicitate.io.corpora.gaps import gaps_of
from explicitate.io.files import AnyPath
from explicitate.io.outputs import SafeFile
from explicitate.io.results.columns import STORED
from explicitate.io.results.corrections import corrections_guard, stored_cell
from explicitate.io.results.pairs import (
    for_review,
    holds_probability,
    prediction_columns,
    prediction_row,
)
from explicitate.io.tables.formats import FORMATS, format_of, write_table
from explicitate.io.tables.table import Row, Table
from explicitate.models.base import Model

_CLASSES = ONE_AGAINST_REST.labels


def score_predictions(
    relations: Sequence[Relation],
    predictions: Sequence[Answer],
    *,
    level: int = 1,
    rule: str = "first",
    seed: int = 0,
) -> Score:
    """Score one prediction for each relation. Several languages give their mean."""
    label_set = label_set_at(level, [relation.sense for relation in relations if relation.sense])
    parts = _by_language(relations, predictions, label_set, rule)
    return scoring.score(*parts.values(), seed=seed)


@dataclass(frozen=True)
class Protocol:
    """Everything but the system that decides a score.

    `dev` sets a model's one-against-rest thresholds; by default the scored corpus's dev split does.
    """

    selection: Selection
    rule: str = "first"
    dev: Sequence[Corpus] = ()
    seed: int = 0
    context: bool = False

    def __post_init__(self) -> None:
        scoring.check_rule(self.rule)
        if self.dev and self.selection.label_set is not ONE_AGAINST_REST:
            raise InputError(
                "Dev data sets thresholds, which only one-against-rest has. "
                f"Add {option('labels', 'one-against-rest')}, or leave {option('dev')} out."
            )
        if self.context and not any(gap.before or gap.after for gap in self.gaps):
            raise InputError(
                f"{self.selection.corpus.name} has no text around its pairs. Leave out "
                f"{option('context')}, or give a table the columns `before` and `after`."
            )

    @cached_property
    def gaps(self) -> list[Gap]:
        """What a model reads of each relation."""
        return [*gaps_of(self.selection.corpus, self.selection.relations, context=self.context)]

    def check(self, systems: Sequence[System]) -> None:
        if self.context and not any(isinstance(system, Model) for system in systems):
            raise InputError(f"Only a model can be given context. Leave out {option('context')}.")

    def answers_of(self, system: System) -> Answers:
        if self.selection.label_set is not ONE_AGAINST_REST or not isinstance(system, Model):
            return answers_of(system, self.selection, self.gaps)
        corpora = self.dev or [self.selection.corpus]
        parts = [(corpus, dev_relations(corpus, self.selection)) for corpus in corpora]
        dev = [relation for _, relations in parts for relation in relations]
        gaps = [gap for part in parts for gap in gaps_of(*part, context=self.context)]
        thresholds = _tune_thresholds(dev, predictions_of(system, dev, gaps))
        plain = answers_of(system, self.selection, self.gaps)
        cuts = ", ".join(f"{name} {cut:.3f}" for name, cut in thresholds.items())
        names = ", ".join(corpus.name for corpus in corpora)
        return replace(
            plain,
            signature=f"{plain.signature}|{fields(dev=fingerprints(corpora))}",
            items=_classes_reached(
                [item for item in plain.items if not isinstance(item, str)], thresholds
            ),
            notes=[f"{system.name} says yes from these probabilities: {cuts}. Set on {names} dev."],
            thresholds=thresholds,
        )

    def evaluate(self, answers: Answers, against: Answers | None = None) -> Evaluation:
        selection = self.selection
        parts = self._judge(answers)
        languages = _by_language(selection.relations, answers.items, selection.label_set, self.rule)
        comparison = None
        if against:
            theirs = self._judge(against)
            comparison = Comparison(
                against.system,
                self._signature(against),
                scoring.score(*theirs, seed=self.seed),
                scoring.compare(parts, theirs, self.seed),
            )
        notes = [
            *selection.notes,
            *self._notes(answers),
            *(self._notes(against) if against else ()),
        ]
        if self.context and (bare := sum(not (gap.before or gap.after) for gap in self.gaps)):
            notes.append(f"Pairs with no text around them: {bare:,}.")
        return Evaluation(
            corpus=selection.corpus.name,
            split=selection.split,
            label_set=selection.label_set.name,
            system=answers.system,
            signature=self._signature(answers),
            score=scoring.score(*parts, seed=self.seed),
            languages={
                selection.language_names.get(code, code): scoring.score(part, seed=self.seed)
                for code, part in languages.items()
                if len(languages) > 1
            },
            mean_of_languages=len(parts) > 1,
            level2=self._level2(answers.items),
            thresholds=answers.thresholds,
            calibration=calibration(
                selection.relations, answers.items, selection.label_set, self.rule
            ),
            comparison=comparison,
            notes=tuple(notes),
        )

    def _parts(self, answers: Sequence[Answer], label_set: LabelSet) -> list[Judgement]:
        # Only a parallel corpus has languages of like size. In a table, one may be a single row.
        relations = self.selection.relations
        if self.selection.language_names:
            return list(_by_language(relations, answers, label_set, self.rule).values())
        return [scoring.judge(relations, answers, label_set, self.rule)]

    def _judge(self, answers: Answers) -> list[Judgement]:
        label_set = self.selection.label_set
        parts = self._parts(answers.items, label_set)
        given = sorted({sense for item in answers.items for sense in senses_in(item)})
        if given and not any(map(label_set.label_of, given)):
            raise InputError(
                f"{answers.system} answers {', '.join(given[:4])}, and none of its answers is in "
                f"the label set {label_set.name}: {', '.join(label_set.labels[:4])}... "
                f"Score it at another {option('level')}, or on a corpus that has its labels."
            )
        return parts

    def _level2(self, answers: Sequence[Answer]) -> Score | None:
        relations = self.selection.relations
        if self.selection.label_set is not FOUR_WAY:
            return None
        label_set = label_set_at(2, [sense for r in relations for sense in r.senses[:1]])
        deep = any(depth(sense) > 1 for answer in answers for sense in senses_in(answer))
        if not deep or not scoring.gold_flags(relations, label_set).any():
            return None
        return scoring.score(*self._parts(answers, label_set), seed=self.seed)

    def _signature(self, answers: Answers) -> str:
        selection = self.selection
        return signature(
            [selection.corpus],
            answers.signature,
            split=selection.split,
            types="+".join(selection.types),
            labels=selection.label_set.name,
            rule=self.rule,
            context="yes" if self.context else "no",
            seed=self.seed,
        )

    def _notes(self, answers: Answers) -> list[str]:
        label_set = self.selection.label_set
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
        counted = [f"{answers.system}: {n} of the pairs {what}." for what, n in counts.items()]
        return [*answers.notes, *counted]


def _by_language(
    relations: Sequence[Relation], answers: Sequence[Answer], label_set: LabelSet, rule: str
) -> dict[str, Judgement]:
    whole = scoring.judge(relations, answers, label_set, rule)
    scored = scoring.scored_rows(relations, label_set)
    codes = [r.language or "unknown" for r, kept in zip(relations, scored) if kept]
    return {code: whole.rows([each == code for each in codes]) for code in dict.fromkeys(codes)}


def _tune_thresholds(
    dev: Sequence[Relation], predictions: Sequence[Prediction]
) -> dict[str, float]:
    """For each class, the probability from which a yes gives the best F1 on `dev`."""
    gold = gold_flags(dev, ONE_AGAINST_REST)
    if absent := [name for name, column in zip(_CLASSES, gold.T) if not column.any()]:
        raise InputError(
            f"The dev data has no {' and no '.join(absent)} relation to set a threshold by. "
            f"Add a corpus that has some with {option('dev')}."
        )
    scored = gold.any(axis=1)
    columns = zip(_CLASSES, gold[scored].T, _probabilities(predictions)[scored].T)
    return {name: best_threshold(truth, scores) for name, truth, scores in columns}


def _classes_reached(
    predictions: Sequence[Prediction], thresholds: Mapping[str, float]
) -> list[str]:
    """The classes that reach their thresholds, as one answer for each prediction."""
    reached = _probabilities(predictions) >= [thresholds[name] for name in _CLASSES]
    return [";".join(name for name, yes in zip(_CLASSES, row) if yes) for row in reached]


def _probabilities(predictions: Sequence[Prediction]) -> Numbers:
    return np.array([[p.probabilities.get(name, 0.0) for name in _CLASSES] for p in predictions])


class ScoredTable:
    """Make it before the work starts, so that a bad name costs no time."""

    def __init__(self, path: AnyPath, inputs: Iterable[AnyPath], force: bool) -> None:
        self._format = format_of(Path(path)) or ""
        if not self._format:
            raise InputError(f"End the name {path} with one of: {', '.join(FORMATS)}.")
        self._file = SafeFile(path, inputs=inputs, force=force, objection=corrections_guard())

    def write(self, protocol: Protocol, system: System, answers: Sequence[Answer]) -> None:
        """The arguments are as the model read them, and as `predict` takes them."""
        relations, labels = protocol.selection.relations, protocol.selection.label_set.labels
        classes, senses = (
            (system.classes, system.senses) if isinstance(system, Model) else ((), labels)
        )
        version = system.name if isinstance(system, Model) else None
        texts = ("arg1", "arg2", *("before", "after") * protocol.context)
        columns = (
            "id",
            "document",
            "language",
            "type",
            *texts,
            "sense",
            *prediction_columns(classes),
            STORED,
        )

        def read() -> Iterator[Row]:
            for line, (r, gap, answer) in enumerate(zip(relations, protocol.gaps, answers), 2):
                own = [r.id, r.document, r.language, r.type, *(getattr(gap, t) for t in texts)]
                cells: dict[str, object] = dict(zip(columns, [*own, ";".join(r.senses)]))
                if isinstance(answer, str):
                    cells["pred_sense"] = answer
                else:
                    cells |= prediction_row(answer, classes, version)
                    cells[STORED] = stored_cell(line, dict(zip(texts, gap.pair)), answer.sense)
                yield Row(line, cells)

        types = {c: frozenset([float if holds_probability(c) else str]) for c in columns}
        table = Table("predictions", "csv", columns, columns, read, size=len(answers), types=types)
        with self._file.open() as file:
            write_table(for_review(table, self._format, senses), file, self._format)
