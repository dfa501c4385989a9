"""What `evaluate` returns, and its tables for any of the report formats."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress
from operator import attrgetter
from pathlib import Path

from explicitate.core import __version__
from explicitate.core.senses import ONE_AGAINST_REST
from explicitate.core.tabular import Tabular
from explicitate.evaluation.report import Table, render
from explicitate.evaluation.scores import (
    Calibration,
    Comparison,
    LabelScore,
    OfficialScore,
    ParserScore,
    Score,
    TextScore,
)
from explicitate.evaluation.signatures import fields, short_hash

_INTERVALS = "Scores are in percent, with 95% bootstrap intervals in brackets."
_ONE_AGAINST_REST = (
    "Mean F1 is that of four independent yes-or-no answers. It does not compare with 4-way "
    "macro-F1, which allows one label a pair."
)


class _Report(Tabular):
    def _repr_html_(self) -> str:
        assert isinstance(self, Evaluation | TextEvaluation | OfficialEvaluation)
        return render(tables_of(self), "html")


@dataclass(frozen=True)
class OfficialEvaluation(_Report):
    """One system in a shared task. `score` is the first of `scores`, by which the task ranks."""

    task: str
    corpus: str
    system: str
    signature: str
    score: float
    scores: tuple[OfficialScore, ...] = field(repr=False)
    notes: tuple[str, ...] = field(repr=False)

    def _records(self) -> Iterator[Mapping[str, object]]:
        for score in self.scores:
            yield {"system": self.system} | vars(score) | {"signature": self.signature}


@dataclass(frozen=True)
class TextEvaluation(_Report):
    """One model on a corpus's raw texts. `to_pandas` gives the figures of `parser`.

    `parser` scores `parse`. `score` scores `annotate`, and pools `parts`, which are the languages.
    """

    corpus: str
    split: str
    label_set: str
    system: str
    signature: str
    parser: ParserScore
    score: TextScore = field(repr=False)
    parts: Mapping[str, TextScore] = field(repr=False)

    def _records(self) -> Iterator[Mapping[str, object]]:
        for language, part in {**self.parser.languages, "all": self.parser}.items():
            for figure, score in vars(part).items():
                if isinstance(score, LabelScore):
                    row = {"system": self.system, "language": language, "figure": figure}
                    yield row | vars(score) | {"signature": self.signature}


@dataclass(frozen=True)
class Evaluation(_Report):
    """One system on one corpus. Scores compare if their signatures differ only in the system.

    `score` is the mean of TED-MDB's `languages`, and pools those of any other corpus. `level2`
    goes beside a 4-way score if both the corpus and the system have that level. `to_pandas` gives
    a row for each language, one for `all`, and one for a second system.
    """

    corpus: str
    split: str
    label_set: str
    system: str
    signature: str
    score: Score
    languages: Mapping[str, Score] = field(repr=False)
    mean_of_languages: bool = field(repr=False)
    level2: Score | None = field(repr=False)
    thresholds: Mapping[str, float] = field(repr=False)
    calibration: Calibration | None = field(repr=False)
    comparison: Comparison | None = field(repr=False)
    notes: tuple[str, ...] = field(repr=False)

    def _records(self) -> Iterator[Mapping[str, object]]:
        rows = [(self.system, self.signature, *part) for part in self.languages.items()]
        rows.append((self.system, self.signature, "all", self.score))
        if other := self.comparison:
            rows.append((other.system, other.signature, "all", other.score))
        for system, signature, language, score in rows:
            record = {"system": system, "language": language, "relations": score.relations}
            for name, found in (("macro_f1", score.macro_f1), ("accuracy", score.accuracy)):
                if found:
                    record |= {
                        name: found.value,
                        f"{name}_low": found.low,
                        f"{name}_high": found.high,
                    }
            by_label = {f"f1_{name.lower()}": each.f1 for name, each in score.labels.items()}
            yield record | by_label | {"signature": signature}


def official_evaluation(
    task: str,
    source: Path,
    gold: object,
    names: tuple[str, str],
    scores: Sequence[OfficialScore],
    notes: Sequence[str],
) -> OfficialEvaluation:
    system, its_fields = names
    parts = fields(corpus=short_hash(gold), official=task), its_fields, fields(version=__version__)
    corpus = source.resolve().name
    return OfficialEvaluation(
        task, corpus, system, "|".join(parts), scores[0].value, tuple(scores), tuple(notes)
    )


def tables_of(evaluation: Evaluation | TextEvaluation | OfficialEvaluation) -> list[Table]:
    if isinstance(evaluation, OfficialEvaluation):
        return [_official(evaluation)]
    if isinstance(evaluation, TextEvaluation):
        return text_tables(evaluation)
    tables = [_headline(evaluation)]
    if evaluation.languages:
        tables.append(_languages(evaluation))
    tables.append(_labels(evaluation))
    if evaluation.score.confusion:
        tables.append(_confusion(evaluation.score))
    if evaluation.calibration:
        tables.append(_calibration(evaluation.calibration))
    return tables


def _official(evaluation: OfficialEvaluation) -> Table:
    header = ["Part", "Figure", "Gold", "Accuracy", "Baseline", "Precision", "Recall", "F1"]
    rows = []
    for s in evaluation.scores:
        accuracy, f1 = (s.value, None) if s.precision is None else (None, s.value)
        values = accuracy, s.baseline, s.precision, s.recall, f1
        rows.append([s.part, s.figure, s.gold, *(v if v is None else f"{v:.2f}" for v in values)])
    filled = [any(cell is not None for cell in column) for column in zip(*rows)]
    baseline = ["The baseline is the commonest label."] * filled[header.index("Baseline")]
    return Table(
        f"{evaluation.system} on {evaluation.corpus}: {evaluation.task} scores, in percent",
        [*compress(header, filled)],
        [[*compress(row, filled)] for row in rows],
        [*baseline, *evaluation.notes, f"Signature: {evaluation.signature}"],
    )


def _metric_names(evaluation: Evaluation) -> list[str]:
    one_label = evaluation.label_set != ONE_AGAINST_REST.name
    return ["Macro-F1", "Accuracy"] if one_label else ["Mean F1"]


def _rows(system: str, score: Score, suffix: str = "") -> Iterator[list[object]]:
    yield [system + suffix, score.relations, score.macro_f1, score.accuracy]
    for name, baseline in score.baselines.items():
        yield [f"baseline: {name}{suffix}", score.relations, baseline.macro_f1, baseline.accuracy]


def _headline(evaluation: Evaluation) -> Table:
    header = ["System", "Relations", *_metric_names(evaluation)]
    rows = list(_rows(evaluation.system, evaluation.score))
    notes = [_INTERVALS, *evaluation.notes, f"Signature: {evaluation.signature}"]
    if evaluation.score.accuracy is None:
        notes.insert(1, _ONE_AGAINST_REST)
    if other := evaluation.comparison:
        differences = other.differences.values()
        rows[1:1] = [
            next(_rows(other.system, other.score)),
            ["difference", None, *differences],
            ["p (paired test)", None, *(f"{each.p_value:.4f}" for each in differences)],
        ]
        notes.append(f"Signature of {other.system}: {other.signature}")
    if evaluation.level2:
        rows += _rows(evaluation.system, evaluation.level2, ", at level 2")
    title = f"{evaluation.corpus}, {evaluation.split}, {evaluation.label_set}"
    if evaluation.mean_of_languages:
        title += f": mean of {len(evaluation.languages)} languages"
    return Table(title, header, [row[: len(header)] for row in rows], notes)


def _languages(evaluation: Evaluation) -> Table:
    names = _metric_names(evaluation)
    whole = "Mean" if evaluation.mean_of_languages else "All"
    rows = []
    for language, score in [*evaluation.languages.items(), (whole, evaluation.score)]:
        baseline = next(iter(score.baselines.values()))
        metrics = [score.macro_f1, baseline.macro_f1, score.accuracy, baseline.accuracy]
        rows.append([language, score.relations, *metrics[: 2 * len(names)]])
    header = [cell for name in names for cell in (name, "Baseline")]
    baseline_note = "is the commonest label" if len(names) > 1 else "always says yes"
    notes = [f"The baseline {baseline_note}."]
    return Table("By language", ["Language", "Relations", *header], rows, notes)


def _labels(evaluation: Evaluation) -> Table:
    rows = [
        [label, score.relations, score.precision, score.recall, score.f1]
        for label, score in evaluation.score.labels.items()
    ]
    title = "By label: mean of the languages" if evaluation.mean_of_languages else "By label"
    return Table(title, ["Label", "Relations", "Precision", "Recall", "F1"], rows)


def _confusion(score: Score) -> Table:
    columns = list(next(iter(score.confusion.values())))
    names = {label: label for label in columns}
    header = columns
    if len(columns) > 5:
        # So many long names would not fit a page, so the columns repeat the rows' numbers.
        names = {label: f"{number} {label}" for number, label in enumerate(columns, 1)}
        header = [str(number) for number in range(1, len(columns) + 1)]
    empty = dict.fromkeys(columns, 0)
    rows = [[names[label], *score.confusion.get(label, empty).values()] for label in columns]
    return Table("Confusion: gold in rows, answers in columns", ["Gold", *header], rows)


def _calibration(calibration: Calibration) -> Table:
    bands = calibration.bands
    total = sum(band.relations for band in bands)
    rows = []
    for index, band in enumerate(bands):
        kept = sum(each.relations for each in bands[index:])
        right = sum(each.relations * each.accuracy for each in bands[index:])
        within = [band.relations, band.confidence, band.accuracy]
        rows.append([f"{band.low:.0f}-{band.high:.0f}", *within, 100 * kept / total, right / kept])
    return Table(
        "Accuracy at each confidence",
        ["Confidence", "Relations", "Mean", "Accuracy", "Share from here up", "Their accuracy"],
        rows,
        [f"Expected calibration error: {calibration.error:.1f} points."],
    )


def text_tables(evaluation: TextEvaluation) -> list[Table]:
    return [*_parse_tables(evaluation), *_annotate_tables(evaluation)]


def _parse_tables(evaluation: TextEvaluation) -> list[Table]:
    whole = evaluation.parser
    parts = {**whole.languages, "mean": whole} if len(whole.languages) > 1 else whole.languages
    names = ("connectives", "arguments", "labelled", "exact_arguments", "exact_labelled", "entrel")
    figures = {
        name.replace("_", " ").capitalize().replace("Entrel", "EntRel"): name for name in names
    }
    errors = ", ".join(f"{claim} {found.error:.1f}" for claim, found in whole.calibration.items())
    scores = Table(
        f"{evaluation.system} parses the text of {evaluation.corpus} ({evaluation.split}): F1",
        ["Language", "Relations", *figures],
        [
            [code, part.arguments.relations]
            + [s.f1 if s.relations else None for s in attrgetter(*names)(part)]
            for code, part in parts.items()
        ],
        [
            "A connective must have exactly the same span. Both arguments must overlap by 70%, or "
            "wholly where the figure is exact. A labelled relation also has the right kind "
            f"(explicit or not) and label ({evaluation.label_set}).",
            *[f"Expected calibration error, in points: {errors}."] * bool(errors),
            f"Signature: {evaluation.signature}",
        ],
    )
    rows = [
        [heading, s.relations, s.precision, s.recall, s.f1]
        for heading, s in zip(figures, attrgetter(*names)(whole))
        if s.relations
    ]
    return [scores, Table("By figure", ["Figure", "Relations", "Precision", "Recall", "F1"], rows)]


def _annotate_tables(evaluation: TextEvaluation) -> list[Table]:
    whole = evaluation.score
    parts = {**evaluation.parts, "all": whole} if len(evaluation.parts) > 1 else evaluation.parts
    by_type = whole.types.labels if whole.types else {}
    return [
        Table(
            f"{evaluation.system} annotates the text of {evaluation.corpus} ({evaluation.split})",
            [
                *("Language", "Relations", "Found", "Pairs", "With a relation"),
                *("Type accuracy", "Sense accuracy", "Sense macro-F1", "Overall F1"),
            ],
            [_row(name, part) for name, part in parts.items()],
            [
                "Only relations between adjacent sentences can be found. Type and sense "
                f"({evaluation.label_set}) are scored on the pairs that have one. Overall F1 "
                "counts every relation and every pair, and asks for type and sense together.",
                *_baselines(whole),
            ],
        ),
        Table(
            "By type",
            ["Type", "Found", "Precision", "Recall", "F1"],
            [
                [kind, found, s and s.precision, s and s.recall, s and s.f1]
                for kind, found in whole.recall_by_type.items()
                for s in [by_type.get(kind)]
            ],
        ),
    ]


def _row(name: str, part: TextScore) -> list[object]:
    types, senses = part.types, part.senses
    return [
        *(name, part.relations, part.recall, part.pairs, part.precision),
        *(types and types.accuracy, senses and senses.accuracy, senses and senses.macro_f1),
        part.overall_f1,
    ]


def _baselines(whole: TextScore) -> Iterator[str]:
    for what, scored in (("type", whole.types), ("sense", whole.senses)):
        if scored:
            name, baseline = next(iter(scored.baselines.items()))
            yield (
                f"Baseline for {what}, {name}: accuracy {baseline.accuracy:.1f}, "
                f"macro-F1 {baseline.macro_f1:.1f}."
            )
