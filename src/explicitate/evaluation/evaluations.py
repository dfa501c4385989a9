"""What `evaluate` returns, and its tables for any of the report formats."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, field
from itertools import compress
from pathlib import Path

from explicitate.core import __version__
from explicitate.core.tabular import Tabular
from explicitate.evaluation.report import Table, render
from explicitate.evaluation.scores import (
    PARSER_FIGURES,
    Calibration,
    Comparison,
    LabelScore,
    OfficialScore,
    ParserScore,
    Score,
    TextScore,
)
from explicitate.evaluation.signatures import answer_fields, model_fields, short_hash
from explicitate.models.base import Model

_INTERVALS = "Scores are in percent, with 95% bootstrap intervals in brackets."
_ONE_AGAINST_REST = (
    "Mean F1 is that of four independent yes-or-no answers. It does not compare with 4-way "
    "macro-F1, which allows one label a pair."
)


class _Report(Tabular):
    @property
    def tables(self) -> list[Table]:
        raise NotImplementedError

    def _repr_html_(self) -> str:
        return render(self.tables, "html")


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

    @property
    def tables(self) -> list[Table]:
        header = ["Part", "Figure", "Gold", "Accuracy", "Baseline", "Precision", "Recall", "F1"]
        rows: list[list[object]] = []
        for s in self.scores:
            accuracy, f1 = (s.value, None) if s.precision is None else (None, s.value)
            values = accuracy, s.baseline, s.precision, s.recall, f1
            shown = [None if value is None else f"{value:.2f}" for value in values]
            rows.append([s.part, s.figure, s.gold, *shown])
        notes = [*self.notes, f"Signature: {self.signature}"]
        if any(score.baseline is not None for score in self.scores):
            notes.insert(0, "The baseline is the commonest label.")
        title = f"{self.system} on {self.corpus}: {self.task} scores, in percent"
        return [_filled(title, header, rows, notes)]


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
            for figure in PARSER_FIGURES:
                row = {"system": self.system, "language": language, "figure": figure}
                yield row | vars(getattr(part, figure)) | {"signature": self.signature}

    @property
    def tables(self) -> list[Table]:
        return [*_parse_tables(self), *_annotate_tables(self)]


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
            for name, found in {"macro_f1": score.macro_f1, "accuracy": score.accuracy}.items():
                if found:
                    record |= dict(zip((name, f"{name}_low", f"{name}_high"), astuple(found)))
            by_label = {f"f1_{name.lower()}": each.f1 for name, each in score.labels.items()}
            yield record | by_label | {"signature": signature}

    @property
    def tables(self) -> list[Table]:
        tables = [_headline(self), _languages(self)] if self.languages else [_headline(self)]
        title = "By label: mean of the languages" if self.mean_of_languages else "By label"
        tables.append(_label_table(title, "Label", self.score.labels))
        if self.score.confusion:
            tables.append(_confusion(self.score))
        if self.calibration:
            tables.append(_calibration(self.calibration))
        return tables


def official_evaluation(
    task: str,
    source: Path,
    gold: object,
    system: Model | Path,
    answers: object,
    scores: Sequence[OfficialScore],
    notes: Sequence[str],
) -> OfficialEvaluation:
    """The signature has a hash of `gold` and, if the system is a file, one of its `answers`."""
    own = answer_fields(answers) if isinstance(system, Path) else model_fields(system)
    signature = f"corpus:{short_hash(gold)}|official:{task}|{own}|version:{__version__}"
    return OfficialEvaluation(
        task,
        source.resolve().name,
        system.name,
        signature,
        scores[0].value,
        tuple(scores),
        tuple(notes),
    )


def _filled(title: str, header: list[str], rows: list[list[object]], notes: list[str]) -> Table:
    """A table without its empty columns, such as the accuracy that one-against-rest lacks."""
    filled = [any(cell is not None for cell in column) for column in zip(*rows, strict=True)]
    kept = [list(compress(row, filled)) for row in rows]
    return Table(title, list(compress(header, filled)), kept, notes)


def _label_table(title: str, heading: str, scores: Mapping[str, LabelScore]) -> Table:
    rows = [[name, s.relations, s.precision, s.recall, s.f1] for name, s in scores.items()]
    return Table(title, [heading, "Relations", "Precision", "Recall", "F1"], rows)


def _rows(system: str, score: Score, suffix: str = "") -> list[list[object]]:
    """That of the system, and those of the baselines."""
    scored = {system: score} | {f"baseline: {name}": b for name, b in score.baselines.items()}
    return [[name + suffix, score.relations, s.macro_f1, s.accuracy] for name, s in scored.items()]


def _headline(evaluation: Evaluation) -> Table:
    rows = _rows(evaluation.system, evaluation.score)
    notes = [_INTERVALS, *evaluation.notes, f"Signature: {evaluation.signature}"]
    if evaluation.score.accuracy is None:
        notes.insert(1, _ONE_AGAINST_REST)
    if other := evaluation.comparison:
        leads = [other.differences.get(name) for name in ("macro_f1", "accuracy")]
        rows[1:1] = [
            _rows(other.system, other.score)[0],
            ["difference", None, *leads],
            ["p (paired test)", None, *(lead and f"{lead.p_value:.4f}" for lead in leads)],
        ]
        notes.append(f"Signature of {other.system}: {other.signature}")
    if evaluation.level2:
        rows += _rows(evaluation.system, evaluation.level2, ", at level 2")
    title = f"{evaluation.corpus}, {evaluation.split}, {evaluation.label_set}"
    if evaluation.mean_of_languages:
        title += f": mean of {len(evaluation.languages)} languages"
    f1 = "Macro-F1" if evaluation.score.accuracy else "Mean F1"
    return _filled(title, ["System", "Relations", f1, "Accuracy"], rows, notes)


def _languages(evaluation: Evaluation) -> Table:
    whole = "Mean" if evaluation.mean_of_languages else "All"
    rows: list[list[object]] = []
    for name, s in [*evaluation.languages.items(), (whole, evaluation.score)]:
        least = next(iter(s.baselines.values()))
        rows.append([name, s.relations, s.macro_f1, least.macro_f1, s.accuracy, least.accuracy])
    f1, note = "Macro-F1", "The baseline is the commonest label."
    if evaluation.score.accuracy is None:
        f1, note = "Mean F1", "The baseline always says yes."
    header = ["Language", "Relations", f1, "Baseline", "Accuracy", "Baseline"]
    return _filled("By language", header, rows, [note])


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


def _figures(score: ParserScore) -> dict[str, LabelScore]:
    """By the headings that a report gives them."""
    names = [n.replace("_", " ").capitalize().replace("Entrel", "EntRel") for n in PARSER_FIGURES]
    return {name: getattr(score, figure) for name, figure in zip(names, PARSER_FIGURES)}


def _parse_tables(evaluation: TextEvaluation) -> list[Table]:
    whole = evaluation.parser
    parts = {**whole.languages, "mean": whole} if len(whole.languages) > 1 else whole.languages
    rows = []
    for code, part in parts.items():
        f1s = [score.f1 if score.relations else None for score in _figures(part).values()]
        rows.append([code, part.arguments.relations, *f1s])
    notes = [
        "A connective must have exactly the same span. Both arguments must overlap by 70%, or "
        "wholly where the figure is exact. A labelled relation also has the right kind "
        f"(explicit or not) and label ({evaluation.label_set}).",
        f"Signature: {evaluation.signature}",
    ]
    if errors := ", ".join(f"{claim} {c.error:.1f}" for claim, c in whole.calibration.items()):
        notes.insert(1, f"Expected calibration error, in points: {errors}.")
    title = f"{evaluation.system} parses the text of {evaluation.corpus} ({evaluation.split}): F1"
    scored = {name: score for name, score in _figures(whole).items() if score.relations}
    return [
        Table(title, ["Language", "Relations", *_figures(whole)], rows, notes),
        _label_table("By figure", "Figure", scored),
    ]


def _annotate_tables(evaluation: TextEvaluation) -> list[Table]:
    whole = evaluation.score
    parts = {**evaluation.parts, "all": whole} if len(evaluation.parts) > 1 else evaluation.parts
    rows = [{"Language": name} | _annotate_figures(part) for name, part in parts.items()]
    notes = [
        "Only relations between adjacent sentences can be found. Type and sense "
        f"({evaluation.label_set}) are scored on the pairs that have one. Overall F1 "
        "counts every relation and every pair, and asks for type and sense together."
    ]
    for what, scored in {"type": whole.types, "sense": whole.senses}.items():
        if scored:
            name, baseline = next(iter(scored.baselines.items()))
            figures = f"accuracy {baseline.accuracy:.1f}, macro-F1 {baseline.macro_f1:.1f}"
            notes.append(f"Baseline for {what}, {name}: {figures}.")
    by_type = []
    for kind, found in whole.recall_by_type.items():
        s = whole.types.labels.get(kind) if whole.types else None
        by_type.append([kind, found, s and s.precision, s and s.recall, s and s.f1])
    title = f"{evaluation.system} annotates the text of {evaluation.corpus} ({evaluation.split})"
    return [
        Table(title, list(rows[0]), [list(row.values()) for row in rows], notes),
        Table("By type", ["Type", "Found", "Precision", "Recall", "F1"], by_type),
    ]


def _annotate_figures(part: TextScore) -> dict[str, object]:
    return {
        "Relations": part.relations,
        "Found": part.recall,
        "Pairs": part.pairs,
        "With a relation": part.precision,
        "Type accuracy": part.types and part.types.accuracy,
        "Sense accuracy": part.senses and part.senses.accuracy,
        "Sense macro-F1": part.senses and part.senses.macro_f1,
        "Overall F1": part.overall_f1,
    }
