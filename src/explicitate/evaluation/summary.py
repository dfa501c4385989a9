"""An evaluation as tables, for any of the report formats."""

from collections.abc import Iterator
from itertools import compress

from explicitate.core.senses import ONE_AGAINST_REST
from explicitate.evaluation.report import Table
from explicitate.evaluation.results import (
    Calibration,
    Evaluation,
    OfficialEvaluation,
    Score,
    TextEvaluation,
)
from explicitate.evaluation.text_summary import text_tables

_INTERVALS = "Scores are in percent, with 95% bootstrap intervals in brackets."
_ONE_AGAINST_REST = (
    "Mean F1 is that of four independent yes-or-no answers. It does not compare with 4-way "
    "macro-F1, which allows one label a pair."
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
