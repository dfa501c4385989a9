"""The 2021 paper's scores, claims and tables as measured, beside the published figures."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import NamedTuple

import numpy as np

from explicitate.analysis.figures import Chart, draw_dots
from explicitate.core.senses import ELEVEN_WAY, FOUR_WAY, LabelSet
from explicitate.evaluation import metrics
from explicitate.evaluation.report import Table
from explicitate.evaluation.scores import Estimate
from explicitate.evaluation.scoring import Judgement
from explicitate.evaluation.signatures import fields, signature
from explicitate.models.explicitation.candidates import paper_connectives
from explicitate.papers import published
from explicitate.papers.probing import shift_table
from explicitate.papers.study_2021 import (
    BIODRB_FULL,
    BIODRB_TEST,
    MAIN,
    Findings,
    Row,
    Study,
    with_margin,
)
from explicitate.training.explicitation.composing import PAPER_LMS
from explicitate.training.explicitation.fine_tuning import PRESETS

_PUBLISHED = published(2021)
_PAPER_RUNS = 4
_PAPER_SIZES = {MAIN: "1,046 / 1,040", BIODRB_TEST: "247 / 140", BIODRB_FULL: "3,001 / 1,755"}
_NOT_RUN = "–"
_METRICS: Mapping[str, metrics.Metric] = {"F1": metrics.macro_f1, "Acc": metrics.accuracy}
#: The paper's larger models, each with the smaller one of its kind.
_SMALLER = {
    "BERT-large-cased": "BERT-base-cased",
    "BERT-large-uncased": "BERT-base-uncased",
    "RoBERTa-large": "RoBERTa-base",
    "GPT2-large": "GPT2",
    "GPT2-XL": "GPT2",
}

#: By test set and system, a 4-way score.
Scores = Mapping[str, Mapping[str, Estimate]]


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
        if self.metric in _METRICS:
            return float(_METRICS[self.metric](counts))
        label = self.label_set.labels.index(self.metric)
        return float(metrics.f1(counts)[label]) if counts[metrics.GOLD, label] else None


_CLASSES = ("Temporal", "Contingency", "Comparison", "Expansion")
#: The columns of the paper's tables of scores, in its order.
_COLUMNS = {
    "table 2": [
        *(_Column(MAIN, FOUR_WAY, metric) for metric in (*_CLASSES, "F1")),
        *(_Column(MAIN, ELEVEN_WAY, metric) for metric in ("F1", "Acc")),
    ],
    "table 4": [
        _Column(test_set, label_set, metric)
        for test_set in (BIODRB_TEST, BIODRB_FULL)
        for label_set in (FOUR_WAY, ELEVEN_WAY)
        for metric in ("Acc", "F1")
    ],
}


def tables(study: Study, found: Findings, scores: Scores) -> list[Table]:
    counted = ", with sense counts in place of the trained classifier"
    first, *others = (_scores(study, name, found.trained) for name in study.test_sets)
    return [
        _score_table(study, scores),
        _claim_table(study, found),
        *([disagreements(found, study.seed)] if study.biodrb else []),
        _overview(study, found),
        first,
        _agreement(f"Table 3: {study.name_of(MAIN)}", found),
        *others,
        shift_table(found.probes),
        *(_scores(study, name, found.counted | found.models, counted) for name in study.test_sets),
    ]


def _mean_score(
    metric: metrics.Metric, judged: Sequence[Judgement], seed: int, less: Sequence[Judgement] = ()
) -> Estimate:
    """The mean of runs or systems on the same relations, or its lead over the mean of `less`."""
    weights = np.array([*(1 / len(judged) for _ in judged), *(-1 / len(less) for _ in less)])
    outcomes = np.stack([each.outcomes for each in (*judged, *less)], axis=1)
    return metrics.estimate(lambda counts: metric(counts) @ weights, [outcomes], seed)


def rows(found: Findings) -> list[dict[str, object]]:
    groups = {"trained": found.trained, "counts": found.counted, None: found.models}
    groups["trained, one spelling"] = found.one_spelling
    return [
        {"system": system, "classifier": classifier, "test": test, "labels": labels, "run": run}
        | {"relations": len(judged.first), "macro_f1": float(metrics.macro_f1(judged.counts))}
        | {"accuracy": float(metrics.accuracy(judged.counts))}
        for classifier, systems in groups.items()
        for system, row in systems.items()
        for (test, labels), runs in row.items()
        for run, judged in enumerate(runs)
    ]


class ClaimTest(NamedTuple):
    """A claim holds if the lead's whole interval is above zero. None is a lead not measured."""

    claim: str
    measure: str
    test_set: str
    lead: Estimate | None

    @property
    def verdict(self) -> str:
        if self.lead is None:
            return "not tested"
        if self.lead.low > 0:
            return "holds"
        return "the reverse holds" if self.lead.high < 0 else "cannot be told from chance"


def scores_of(study: Study, found: Findings) -> Scores:
    systems = ["Supervised", *(row for lm in study.lms for row in (lm, with_margin(lm)))]
    return {
        test_set: {
            system: _mean_score(metrics.macro_f1, runs, study.seed)
            for system in systems
            if (runs := _runs(found.trained, [system], test_set))
        }
        for test_set in study.test_sets
    }


def _score_table(study: Study, scores: Scores) -> Table:
    rows = []
    for system in ("Supervised", *map(with_margin, study.lms)):
        row = [system]
        for test_set, ours in scores.items():
            theirs = _published_f1(system, test_set)
            row += [str(ours.get(system, _NOT_RUN)), f"{theirs:.2f}" if theirs else _NOT_RUN]
        rows.append(row)
    notes = ["4-way macro-F1 in percent, with 95% bootstrap intervals over relations."]
    if study.has_stand_in:
        notes.append(f"Beside {study.name_of(MAIN)} stand the published scores on PDTB 2.")
    header = ["Model", *(name for s in scores for name in (study.name_of(s), "Published"))]
    return Table("Kurfalı and Östling (2021): our scores and the published", header, rows, notes)


def disagreements(found: Findings, seed: int) -> Table:
    """BioDRB is the one test set that is shared with the paper, so there the scores must agree."""

    def score(row: Row, column: _Column) -> Estimate | None:
        runs = row.get((column.test_set, column.label_set.name))
        return _mean_score(_METRICS[column.metric], runs, seed) if runs else None

    variants = found.one_spelling, found.counted
    lines, compared, explained = [], 0, 0
    for system, row in found.trained.items():
        for column in _COLUMNS["table 4"]:
            if not ((theirs := _published(system, column)) and (ours := score(row, column))):
                continue
            compared += 1
            if not ours.low <= theirs <= ours.high:
                others = [score(variant.get(system, {}), column) for variant in variants]
                explained += any(other and other.low <= theirs <= other.high for other in others)
                cells = f"{theirs:.2f}", *(str(each or _NOT_RUN) for each in (ours, *others))
                lines.append([system, column.test_set, column.heading, *cells])
    note = (
        f"{compared - len(lines)} of {compared} published scores lie within our 95% interval, and "
        f"{explained} more within that of one of the last two columns. The paper does not say how "
        "it finds a connective in a cased vocabulary. We add up its spellings, with and without a "
        "capital and a space; One spelling counts only that with neither. Sense counts replaces "
        "our classifier with each connective's senses in PDTB 2, where the paper's was trained."
    )
    header = ["Model", "Test set", "Score", "Published", "Ours", "One spelling", "Sense counts"]
    return Table("Published scores on BioDRB that lie outside our interval", header, lines, [note])


def _claim_table(study: Study, found: Findings) -> Table:
    rows = [
        [t.claim, t.measure, study.name_of(t.test_set), str(t.lead or _NOT_RUN), t.verdict]
        for t in claim_tests(found, study.seed)
        if t.test_set in study.test_sets
    ]
    note = (
        "A lead is in points, and is the mean over language models and runs. A claim holds where "
        "the lead's paired 95% interval is above zero. The intervals resample relations, so they "
        "leave out the chance in training and in the choice of documents. F1 is 4-way macro-F1, "
        "and Sense is Table 3's. No blind guess can expect an F1 above 100 divided by the number "
        "of classes."
    )
    header = ["Claim", "Measure", "Test set", "Lead", "Verdict"]
    return Table("The paper's claims", header, rows, [note])


def claim_tests(found: Findings, seed: int) -> Iterator[ClaimTest]:
    def lead(
        first: Iterable[str],
        second: Iterable[str],
        test_set: str,
        rows: Mapping[str, Row] = found.trained,
        metric: metrics.Metric = metrics.macro_f1,
    ) -> Estimate | None:
        ahead, behind = _runs(rows, first, test_set), _runs(rows, second, test_set)
        return _mean_score(metric, ahead, seed, behind) if ahead and behind else None

    lms = [*found.masked, *found.causal]
    marginal = [with_margin(lm) for lm in lms]
    pairs = {with_margin(a): with_margin(b) for a, b in _SMALLER.items() if a in lms and b in lms}
    claim, measure = "Marginalising beats the top connective", "F1, marginal less top-1"
    for test_set in (MAIN, BIODRB_TEST):
        yield ClaimTest(claim, measure, test_set, lead(marginal, lms, test_set))

    claim, measure = "Larger models do better", "F1, large less base of each kind"
    for test_set in (MAIN, BIODRB_TEST):
        yield ClaimTest(claim, measure, test_set, lead(pairs, pairs.values(), test_set))

    # Table 3's agreement on the sense is the accuracy of the top connective's sense counts.
    agreement = lead(found.masked, found.causal, MAIN, found.counted, metrics.accuracy)
    claim = "Masked models choose better connectives"
    yield ClaimTest(claim, "Sense, masked less causal", MAIN, agreement)

    claim = "The method holds up out of its domain"
    for test_set in (BIODRB_TEST, BIODRB_FULL):
        runs = _runs(found.trained, marginal, test_set)
        above = _mean_score(_above_guessing, runs, seed) if runs else None
        yield ClaimTest(claim, "F1, less that of a blind guess", test_set, above)
    supervised = lead(marginal, ["Supervised"], BIODRB_TEST)
    yield ClaimTest(claim, "F1, less the supervised baseline's", BIODRB_TEST, supervised)


def score_chart(study: Study, scores: Scores) -> Chart:
    systems = list(scores[MAIN])
    chart = Chart([*systems, study.corpus.name], 2.5 + 2.5 * len(scores), 1.2 + 0.22 * len(systems))
    with chart._styled():
        panels = chart.figure.subplots(1, len(scores), sharex=True, sharey=True, squeeze=False)[0]
        for axes, (test_set, ours) in zip(panels, scores.items()):
            ranges = [(f1.value, f1.low, f1.high) for f1 in ours.values()]
            measured = draw_dots(axes, [systems.index(system) for system in ours], ranges)
            theirs = [(_published_f1(system, test_set), None, None) for system in systems]
            printed = draw_dots(axes, range(len(systems)), theirs, "D", "none")
            other = test_set == MAIN and study.has_stand_in
            axes.set_title(study.name_of(test_set) + " (published: PDTB 2)" * other)
            axes.set_xlabel("4-way macro-F1")
        panels[0].set_yticks(range(len(systems)), systems)
        panels[0].set_ylim(len(systems) - 0.5, -0.5)
        key = [measured, printed], ["Ours, 95% interval", "Published"]
        chart.figure.legend(*key, loc="outside upper center", ncols=2, frameon=False)
    return chart


def _runs(rows: Mapping[str, Row], systems: Iterable[str], test_set: str) -> list[Judgement]:
    return [run for name in systems for run in rows[name].get((test_set, FOUR_WAY.name), [])]


def _above_guessing(counts: metrics.Numbers) -> metrics.Numbers:
    return metrics.macro_f1(counts) - 100 / (counts[..., metrics.GOLD, :] > 0).sum(axis=-1)


def _table_of(test_set: str) -> str:
    return "table 2" if test_set == MAIN else "table 4"


def _published(system: str, column: _Column) -> float | None:
    table = _table_of(column.test_set)
    figures = _PUBLISHED[table].get(system)
    return figures and figures[_COLUMNS[table].index(column)]


def _published_f1(system: str, test_set: str) -> float | None:
    return _published(system, _Column(test_set, FOUR_WAY, "F1"))


def _scores(study: Study, test_set: str, rows: Mapping[str, Row], variant: str = "") -> Table:
    """The paper's own table, with no `variant`, also has the rows that were not run here."""
    table, lines = _table_of(test_set), []
    columns = [column for column in _COLUMNS[table] if column.test_set == test_set]
    for name in rows if variant else dict.fromkeys([*_PUBLISHED[table], *rows]):
        row, theirs = rows.get(name, {}), [_published(name, column) for column in columns]
        cells = [_cell(_over_runs(column, row), figure) for column, figure in zip(columns, theirs)]
        if runs := row.get((test_set, FOUR_WAY.name)):
            f1 = _mean_score(metrics.macro_f1, runs, study.seed)
            lines.append([name, *cells, f"{f1.low:.1f} to {f1.high:.1f}"])
        elif any(theirs) and not variant:
            lines.append([name, *cells, _NOT_RUN])
    header = ["Model", *(column.heading for column in columns), "4-way F1 interval"]
    return Table(f"{table.capitalize()}: {study.name_of(test_set)}{variant}", header, lines)


def _over_runs(column: _Column, row: Row) -> list[float | None]:
    return [column.value(run) for run in row.get((column.test_set, column.label_set.name), [])]


def _cell(ours: Sequence[float | None], theirs: float | None) -> str:
    values = [value for value in ours if value is not None]
    text = f"{np.mean(values):.1f}" if values else _NOT_RUN
    if len(values) > 1:
        text += f" ± {np.std(values, ddof=1):.1f}"
    return text if theirs is None else f"{text} ({theirs:.2f})"


def _agreement(title: str, found: Findings) -> Table:
    measured = found.always | {name: probe.agreement for name, probe in found.probes.items()}
    rows = []
    for name in dict.fromkeys([*_PUBLISHED["table 3"], *measured]):
        ours = measured.get(name)
        sizes = f"{ours.comparable:,} / {ours.relations:,}" if ours else _NOT_RUN
        figures = [ours.connective, ours.sense] if ours else [None, None]
        theirs = _PUBLISHED["table 3"].get(name, [None, None])
        rows.append([name, sizes, *(_cell([a], b) for a, b in zip(figures, theirs))])
    note = (
        "Connective: how often the likeliest connective is the inserted one, where that is one "
        "word. Sense: how often its commonest class in PDTB 2 is the relation's class."
    )
    return Table(title, ["Model", "Relations", "Connective", "Sense"], rows, [note])


def _overview(study: Study, found: Findings) -> Table:
    rows = []
    for name, relations in study.test_sets.items():
        eleven = sum(ELEVEN_WAY.label_of(relation.sense) is not None for relation in relations)
        ours = f"{len(relations):,} / {eleven:,}"
        rows.append([study.name_of(name), ours, _PAPER_SIZES[name]])
    versions = "+".join(f"{name}@{version[:12]}" for name, version in found.versions.items())
    system = fields(models=versions, preset=study.preset.name, runs=study.runs)
    corpora = [corpus for corpus in (study.corpus, study.biodrb) if corpus]
    notes = [
        "Every score is in percent. A figure in parentheses is the published one, from a "
        f"classifier trained on PDTB 2; all others were measured in this run. {_NOT_RUN} means "
        "not run, or no such relation. F1 is macro-F1 over the labels that occur, and its "
        "interval is the 95% bootstrap interval. A language model's name alone is the top-1 rule, "
        "and + Margin the marginal rule."
        + " A score is the mean of the runs, and ± their standard deviation."
        * (study.runs > 1),
        *_differences(study, found),
        *_training(study, found),
        f"Signature: {signature(corpora, system, seed=study.seed)}",
    ]
    header = ["Test set", "Relations, 4-way / 11-way", "In the paper"]
    return Table("This run", header, rows, notes)


def _differences(study: Study, found: Findings) -> Iterator[str]:
    if study.has_stand_in:
        yield (
            f"{study.corpus.name} stands in for PDTB 2, so Tables 2 and 3 are on another test set "
            "than the published figures, and the classifier is trained on other data. PDTB 3 "
            "senses are mapped to the eleven of PDTB 2. GDTB's inserted connectives are "
            "model-predicted, so its gold connective is no annotator's choice. Every system reads "
            "arguments without their final punctuation, as PDTB 2 and BioDRB have them."
        )
    if absent := [name for name in PAPER_LMS if name not in study.lms]:
        yield f"Language models that were not run: {', '.join(absent)}."
    yield "Other authors' systems were not run; their rows are as the paper quotes them."
    if study.runs < _PAPER_RUNS:
        yield f"Smaller than the paper's: {study.runs} of its {_PAPER_RUNS} runs."
    if study.sample:
        yield f"Smaller than the paper's: seeded samples of at most {study.sample:,} relations."
    if study.biodrb and not study.full_biodrb:
        yield (
            "On the whole of BioDRB only one language model is scored: the masked one with the "
            f"best 4-way F1 on {study.corpus.name} dev, by sense counts and the marginal rule."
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
    preset, paper = asdict(study.preset), asdict(PRESETS["paper"])
    name, is_shared = preset.pop("name"), not preset.pop("per_label_set")
    departures = [
        f"{setting.replace('_', ' ')} {value} (the paper: {paper[setting]})"
        for setting, value in preset.items()
        if value != paper[setting]
    ]
    if is_shared:
        departures.append("one classifier for 4-way and 11-way (the paper: one for each)")
    yield (
        f"Classifiers: preset {name}. Departures: {'; '.join(departures) or 'none'}. Training ends "
        f"after {study.preset.patience} checks that do not improve dev accuracy, where the paper "
        "runs every epoch; both keep the best."
    )
    for kind, (examples, *_) in study.examples.items():
        runs = [classifiers[0] for classifiers in found.classifiers[kind]]
        accuracy = _cell([run.dev_accuracy for run in runs], None)
        left_out = "".join(f" Left out, {why}: {n:,}." for why, n in examples.left_out.items())
        yield (
            f"{kind} relations: {len(examples.train):,} for training and {len(examples.dev):,} for "
            f"development, with accuracy {accuracy} there, at best after step "
            f"{', '.join(str(run.best_step) for run in runs)}.{left_out}"
        )
    seen = {connective for (_, connective, _), _ in study.examples["Explicit"][0].train}
    if unseen := [word for word in paper_connectives() if word not in seen]:
        yield f"Connectives that the classifier never saw in training: {', '.join(unseen)}."
