"""A study's findings as the paper's tables, each figure beside the published one."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from explicitate.core.senses import ELEVEN_WAY, FOUR_WAY, LabelSet
from explicitate.evaluation import metrics
from explicitate.evaluation.metrics import estimate
from explicitate.evaluation.report import Table
from explicitate.evaluation.scoring import Judgement
from explicitate.evaluation.signatures import fields, signature
from explicitate.papers.probing import shift_table
from explicitate.papers.study_2021 import (
    BIODRB_FULL,
    BIODRB_TEST,
    MAIN,
    Findings,
    Row,
    Study,
)
from explicitate.training.explicitation.composing import PAPER_LMS
from explicitate.training.explicitation.fine_tuning import PRESETS

_PAPER_RUNS = 4
_PAPER_SIZES = {MAIN: "1,046 / 1,040", BIODRB_TEST: "247 / 140", BIODRB_FULL: "3,001 / 1,755"}
_NOT_RUN = "–"

#: For each row of a table, its figures in the order of the columns.
Published = Mapping[str, Sequence[float | None]]


@dataclass(frozen=True)
class _Column:
    """`metric` is F1 (macro), Acc, or one label, for its F1."""

    test_set: str
    label_set: LabelSet
    metric: str

    @property
    def heading(self) -> str:
        name = self.metric if self.metric in self.label_set.labels else None
        return name or f"{self.label_set.name} {self.metric}"

    def value(self, judgement: Judgement) -> float | None:
        counts = judgement.counts
        if self.metric in ("F1", "Acc"):
            return float((metrics.macro_f1 if self.metric == "F1" else metrics.accuracy)(counts))
        label = self.label_set.labels.index(self.metric)
        return float(metrics.f1(counts)[label]) if counts[metrics.GOLD, label] else None


_TABLE_2 = [
    *(_Column(MAIN, FOUR_WAY, m) for m in ("Temporal", "Contingency", "Comparison", "Expansion")),
    _Column(MAIN, FOUR_WAY, "F1"),
    _Column(MAIN, ELEVEN_WAY, "F1"),
    _Column(MAIN, ELEVEN_WAY, "Acc"),
]
_TABLE_4 = [
    _Column(test_set, label_set, metric)
    for test_set in (BIODRB_TEST, BIODRB_FULL)
    for label_set in (FOUR_WAY, ELEVEN_WAY)
    for metric in ("Acc", "F1")
]


def tables(study: Study, found: Findings) -> list[Table]:
    paper = json.loads(Path(__file__).with_name("published_2021.json").read_bytes())
    main, (_, *others) = f"{study.corpus.name} test", study.whole_test_sets
    scored = [
        (f"Table 2: {main}", MAIN, _TABLE_2, paper["table 2"]),
        *((f"Table 4: {s}", s, _TABLE_4, paper["table 4"]) for s in others),
    ]
    trained, counted = [], []
    for title, test_set, columns, published in scored:
        rows = {name: found.trained.get(name, {}) for name in (*published, *found.trained)}
        trained.append(_scores(title, test_set, columns, rows, published, study.seed))
        title += ", with sense counts in place of the trained classifier"
        rows = found.counted | found.models
        counted.append(_scores(title, test_set, columns, rows, published, study.seed))
    return [
        _overview(study, found, main),
        trained[0],
        _agreement(f"Table 3: {main}", found, paper["table 3"]),
        *trained[1:],
        shift_table(found.probes),
        *counted,
    ]


def rows(found: Findings) -> list[dict[str, object]]:
    groups = {"trained": found.trained, "counts": found.counted, None: found.models}
    return [
        {"system": system, "classifier": classifier, "test": test, "labels": labels, "run": run}
        | {"relations": len(judged.first), "macro_f1": float(metrics.macro_f1(judged.counts))}
        | {"accuracy": float(metrics.accuracy(judged.counts))}
        for classifier, systems in groups.items()
        for system, row in systems.items()
        for (test, labels), runs in row.items()
        for run, judged in enumerate(runs)
    ]


def _scores(
    title: str,
    test_set: str,
    columns: Sequence[_Column],
    rows: Mapping[str, Row],
    published: Published,
    seed: int,
) -> Table:
    shown = [number for number, column in enumerate(columns) if column.test_set == test_set]
    lines = []
    for name, row in rows.items():
        theirs = published.get(name, [None] * len(columns))
        runs = row.get((test_set, FOUR_WAY.name))
        if not runs and all(theirs[number] is None for number in shown):
            continue
        cells = [_cell(_over_runs(columns[number], row), theirs[number]) for number in shown]
        size, interval = _NOT_RUN, _NOT_RUN
        if runs:
            f1 = estimate(metrics.macro_f1, [runs[0].outcomes], seed)
            size, interval = f"{len(runs[0].first):,}", f"{f1.low:.1f} to {f1.high:.1f}"
        lines.append([name, size, *cells, interval])
    header = ["Model", "Relations", *(columns[n].heading for n in shown), "4-way F1 interval"]
    return Table(title, header, lines)


def _over_runs(column: _Column, row: Row) -> list[float | None]:
    return [column.value(run) for run in row.get((column.test_set, column.label_set.name), [])]


def _cell(ours: Sequence[float | None], theirs: float | None) -> str:
    values = [value for value in ours if value is not None]
    text = f"{np.mean(values):.1f}" if values else _NOT_RUN
    if len(values) > 1:
        text += f" ± {np.std(values, ddof=1):.1f}"
    return text if theirs is None else f"{text} ({theirs:.2f})"


def _agreement(title: str, found: Findings, published: Published) -> Table:
    measured = found.always | {name: probe.agreement for name, probe in found.probes.items()}
    rows = []
    for name in dict.fromkeys([*published, *measured]):
        ours = measured.get(name)
        sizes = f"{ours.comparable:,} / {ours.relations:,}" if ours else _NOT_RUN
        figures = [ours.connective, ours.sense] if ours else [None, None]
        theirs = published.get(name, [None, None])
        rows.append([name, sizes, *(_cell([a], b) for a, b in zip(figures, theirs))])
    note = (
        "Connective: how often the likeliest connective is the inserted one, where that is one "
        "word. Sense: how often its commonest class in PDTB 2 is the relation's class."
    )
    return Table(title, ["Model", "Relations", "Connective", "Sense"], rows, [note])


def _overview(study: Study, found: Findings, main: str) -> Table:
    rows = []
    for name, relations in study.whole_test_sets.items():
        eleven = sum(ELEVEN_WAY.label_of(relation.sense) is not None for relation in relations)
        ours = f"{len(relations):,} / {eleven:,}"
        rows.append([main if name == MAIN else name, ours, _PAPER_SIZES[name]])
    versions = "+".join(f"{name}@{version[:12]}" for name, version in found.versions.items())
    system = fields(models=versions, preset=study.preset.name, runs=study.runs)
    corpora = [corpus for corpus in (study.corpus, study.biodrb) if corpus]
    notes = [
        "Every score is in percent. A figure in parentheses is the published one, from a "
        f"classifier trained on PDTB 2; all others were measured in this run. {_NOT_RUN} means "
        "not run, or no such relation. F1 is macro-F1 over the labels that occur; "
        "± is the standard deviation over runs; "
        "the interval is the first run's 95% bootstrap interval. A language model's name alone "
        "is the top-1 rule, and + Margin the marginal rule.",
        *_differences(study, found),
        *_training(study, found),
        f"Signature: {signature(corpora, system, seed=study.seed)}",
    ]
    header = ["Test set", "Relations, 4-way / 11-way", "In the paper"]
    return Table("Kurfalı and Östling (2021): this run", header, rows, notes)


def _differences(study: Study, found: Findings) -> Iterator[str]:
    if study.corpus.name != "pdtb2":
        yield (
            f"{study.corpus.name} stands in for PDTB 2, so Tables 2 and 3 are on another test set "
            "than the published figures, and the classifier is trained on other data. PDTB 3 "
            "senses are mapped to the eleven of PDTB 2. GDTB's inserted connectives are "
            "model-predicted, so its gold connective is no annotator's choice."
        )
    if absent := [name for name in PAPER_LMS if name not in study.lms]:
        yield f"Language models that were not run: {', '.join(absent)}."
    yield "Other authors' systems were not run; their rows are as the paper quotes them."
    if study.runs < _PAPER_RUNS:
        yield f"Smaller than the paper's: {study.runs} of its {_PAPER_RUNS} runs."
    for rows, size in [
        ("all rows", study.sample),
        ("Table 3, the shifts and rows with a trained classifier", study.classifier_sample),
        ("rows of causal language models", study.causal_sample),
    ]:
        if size:
            yield (
                f"Smaller than the paper's: {rows} use a seeded sample of at "
                f"most {size:,} relations of each test set. Rows of unlike size do not compare."
            )
    if study.causal_tokens:
        yield (
            f"Smaller than the paper's: causal language models read only the first "
            f"{study.causal_tokens} tokens of Arg2, where the paper scores the whole candidate."
        )
    yield (
        "The tables with sense counts are not in the paper. There a connective's senses are its "
        "counts among PDTB 2's explicit relations, whatever the arguments, and a gold "
        "connective that PDTB 2 lacks counts as wrong"
        + "".join(f"; the row {name} is that model on its own" for name in found.models)
        + "."
    )


def _training(study: Study, found: Findings) -> Iterator[str]:
    preset, paper = study.preset, PRESETS["paper"]
    setting = f"{preset.encoder}, epochs: {preset.epochs}, at most {preset.max_tokens} tokens"
    if preset != paper:
        setting += f" round the gap, where the paper has {paper.encoder}, epochs: {paper.epochs}"
    if preset.head_at_gap:
        setting += (
            f". Its lowest {preset.frozen_layers} layers are frozen, and its head reads the first "
            "token after the gap, not [CLS]"
        )
    if len(study.examples["Explicit"]) == 1:
        setting += ". One classifier of level-2 senses serves for 4-way and 11-way, not two"
    yield f"Classifiers: {setting}."
    for kind, (examples, *_) in study.examples.items():
        left_out = "".join(f" Left out, {why}: {n:,}." for why, n in examples.left_out.items())
        yield (
            f"{kind} relations: {len(examples.train):,} for training and {len(examples.dev):,} for "
            f"development, with accuracy {_cell(found.dev_accuracy[kind], None)} there.{left_out}"
        )
