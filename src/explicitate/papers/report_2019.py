"""The 2019 paper's Tables 2 to 5 as measured, with the published figures beside them."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean

import numpy as np
from scipy.stats import mannwhitneyu

from explicitate.analysis.figures import Chart
from explicitate.core.relations import Relation
from explicitate.core.senses import CLASSES
from explicitate.evaluation.metrics import Numbers
from explicitate.evaluation.report import Table
from explicitate.evaluation.signatures import fields, signature
from explicitate.papers.study_2019 import IN_DOMAIN, PUBLISHED, Findings, Runs, Study
from explicitate.training.transfer.runs import Schedule

MEAN = "Mean of seven"
_PAPERS_RUNS = 100
_PAPERS_TRAINING = ("TDB", "PDTB 3", "PDTB 3 + TDB")
_SIGNIFICANT = 0.001
_COLOURS = ("#e69f00", "#56b4e9", "#009e73")
_STEP = 0.26


def tables(study: Study, found: Findings) -> list[Table]:
    return [
        _setting(study, found),
        _table_2(found),
        _table_3(found),
        _table_4(found),
        _table_5(found),
        _summary(found),
    ]


def every_run(found: Findings) -> dict[str, dict[str, list[list[float]]]]:
    """By training set and test set, each run's F1 for each class."""
    trained = found.same_language, *found.by_training
    return {r.examples.name: {test: f1.tolist() for test, f1 in r.f1.items()} for r in trained}


def rows(found: Findings) -> list[dict[str, object]]:
    return [
        {"training": name, "test": test, "run": run, **dict(zip(CLASSES, f1)), "average": fmean(f1)}
        for name, tests in every_run(found).items()
        for test, runs in tests.items()
        for run, f1 in enumerate(runs)
    ]


def _with_mean(by_test: Mapping[str, Numbers]) -> dict[str, Numbers]:
    """The same, and the mean of TED-MDB's languages."""
    languages = [scores for name, scores in by_test.items() if name != IN_DOMAIN]
    return {**by_test, MEAN: np.mean(languages, axis=0)}


def _shown_name(test: str, found: Findings) -> str:
    return f"{found.english.examples.name} test" if test == IN_DOMAIN else test


def _figures(values: Iterable[float | None]) -> list[str | None]:
    return [None if value is None else f"{value:.2f}" for value in values]


def _spread(runs: Numbers) -> str:
    return f"{runs.mean():.2f} ±{runs.std(ddof=1):.2f}"


def _measured(f1: Numbers) -> list[str]:
    return [*map(_spread, f1.T), _spread(f1.mean(axis=1))]


def _printed(cells: Sequence[tuple[float, float]], average: float | None) -> list[str | None]:
    return [*(f"{mean:.2f} ±{deviation:.2f}" for mean, deviation in cells), *_figures([average])]


def _with_average(values: Iterable[float]) -> list[str | None]:
    return _figures([*(listed := list(values)), fmean(listed)])


def _setting(study: Study, found: Findings) -> Table:
    def trained(runs: Runs, role: str, licence: str) -> list[str]:
        examples = runs.examples
        sizes = f"{len(examples.train):,} to train, {len(examples.dev):,} dev"
        return [
            role,
            f"{examples.name}: {sizes}" + ", a stand-in" * (licence not in study.licensed),
        ]

    best = np.concatenate([runs.best_epochs for runs in found.by_training])
    notes = [
        "Scores are the F1, in percent, of one class against the rest: the mean and standard "
        "deviation of the runs. Their average is not 4-way macro-F1, which gives a pair one label.",
        "Rows marked as published are the paper's, from its own corpora and encoder. Where this "
        "report has a stand-in or another encoder, it repeats the method and not the experiment.",
    ]
    if "tdb" not in study.licensed:
        notes.append(
            "The stand-ins for TDB are sampled down to its size. A TED-MDB language that is among "
            "them, as German is in PCC, is not zero-shot where they are trained on."
        )
    if study.runs < _PAPERS_RUNS or study.schedule.epochs < Schedule.epochs:
        notes.append(
            f"This is less than the paper's full setting: {study.runs} runs of at most "
            f"{study.schedule.epochs} epochs, where it has {_PAPERS_RUNS} of {Schedule.epochs}."
        )
    corpora = [*filter(None, [study.pdtb2]), study.english, *study.second, study.ted_mdb]
    system = fields(encoder=found.encoder, runs=study.runs, epochs=study.schedule.epochs)
    notes.append(f"Signature: {signature(corpora, system, seed=study.seed)}")
    return Table(
        "Zero-shot transfer (Kurfalı and Östling 2019): the setting",
        ["", "This report", "The paper"],
        [
            [*trained(found.same_language, "Table 3", "pdtb2"), "PDTB 2"],
            [*trained(found.english, "English", "pdtb3"), "PDTB 3"],
            [*trained(found.second, "Second language", "tdb"), "TDB: 649 to train, 112 dev"],
            ["Zero-shot test", study.ted_mdb.name, "TED-MDB"],
            ["Encoder", found.encoder, "LASER"],
            ["Runs", study.runs, _PAPERS_RUNS],
            ["Most epochs", study.schedule.epochs, f"{Schedule.epochs}, in its code"],
            ["Best epoch, median", f"{np.median(best):.0f}", None],
        ],
        notes,
    )


def _table_2(found: Findings) -> Table:
    def row(name: str, relations: Sequence[Relation], papers: str) -> list[object]:
        counts = Counter(relation.level1 for relation in relations)
        printed = "/".join(map(str, PUBLISHED["table 2"][papers]))
        return [name, *(counts[each] for each in CLASSES), len(relations), printed]

    second = found.second.examples
    return Table(
        "Table 2: implicit relations by class",
        ["Data", *CLASSES, "Total", "Published"],
        [
            *(row(name, found.tests[name], name) for name in sorted(found.languages)),
            row(f"{second.name} (training)", second.train, "TDB (training)"),
            row(f"{second.name} (dev)", second.dev, "TDB (dev)"),
        ],
        ["In the last two rows, the published counts are TDB's."],
    )


def _table_3(found: Findings) -> Table:
    runs = found.same_language
    return Table(
        "Table 3: trained and tested on one English corpus",
        ["System", *CLASSES, "Average"],
        [
            [f"Measured, {runs.examples.name}", *_measured(runs.f1[IN_DOMAIN])],
            [f"Always true, {runs.examples.name}", *_with_average(runs.always_true[IN_DOMAIN])],
            ["Published, PDTB 2", *_printed(PUBLISHED["table 3"]["mean and deviation"], None)],
            ["Published, always true", *_figures([*PUBLISHED["table 3"]["always true"], None])],
            *(
                [f"Published, {work}", *_figures([*scores, None])]
                for work, scores in PUBLISHED["table 3, earlier work"].items()
            ),
        ],
    )


def _table_4(found: Findings) -> Table:
    runs = found.english
    rows: list[Sequence[object]] = []
    always_true = _with_mean(runs.always_true)
    for test, f1 in _with_mean(runs.f1).items():
        name = _shown_name(test, found)
        rows.append([name, *_measured(f1)])
        rows.append([f"{name}, always true", *_with_average(always_true[test])])
        if test in PUBLISHED["table 4"]:
            printed = _printed(PUBLISHED["table 4"][test], PUBLISHED["table 5"][test][1])
            rows.append([f"{'PDTB 3 test' if test == IN_DOMAIN else test}, published", *printed])
        if test == IN_DOMAIN:
            baseline = _figures(PUBLISHED["table 4, always true"][test])
            rows.append(["PDTB 3 test, always true, published", *baseline])
    title = f"Table 4: trained on {runs.examples.name} alone"
    return Table(title, ["Test set", *CLASSES, "Average"], rows)


def _published_averages() -> dict[str, Numbers]:
    return _with_mean({test: np.array(row) for test, row in PUBLISHED["table 5"].items()})


def _table_5(found: Findings) -> Table:
    columns = [_with_mean(runs.f1) for runs in found.by_training]
    rows = []
    for test, baseline in _with_mean(found.english.always_true).items():
        averages = [column[test].mean(axis=1) for column in columns]
        _, second, best = np.argsort([runs.mean() for runs in averages])
        p_value = mannwhitneyu(averages[best], averages[second]).pvalue
        cells = [_spread(runs) for runs in averages]
        cells[best] += " *" * bool(p_value < _SIGNIFICANT)
        figures = _figures([baseline.mean(), *_published_averages()[test]])
        rows.append([_shown_name(test, found), *cells, f"{p_value:.2g}", *figures])
    return Table(
        "Table 5: average F1 by training set",
        [
            *("Test set", *(runs.examples.name for runs in found.by_training), "p", "Always true"),
            *(f"Published, {name}" for name in _PAPERS_TRAINING),
        ],
        rows,
        [
            "p is that of a two-sided Mann-Whitney U test between the runs of the two highest "
            f"columns; * marks the higher where p < {_SIGNIFICANT}. It measures the chance in "
            "training, and not that in the choice of test relations. In the first row, the "
            "published figures are on PDTB 3's test split."
        ],
    )


def _summary(found: Findings) -> Table:
    def averages(by_test: Mapping[str, Numbers]) -> list[str | None]:
        return _figures(float(scores.mean()) for scores in _with_mean(by_test).values())

    printed = _published_averages()
    rows: list[Sequence[object]] = [["Always true", *averages(found.english.always_true)]]
    for column, name in enumerate(_PAPERS_TRAINING):
        figures = _figures(printed[test][column] for test in [*found.languages, MEAN])
        rows.append([f"Published, {name}", None, *figures])
    rows += [[f"Measured, {runs.examples.name}", *averages(runs.f1)] for runs in found.by_training]
    notes = []
    for english, ted in found.models:
        scores = [english.score, *(ted.languages[name] for name in found.languages)]
        mean = ted.score.macro_f1
        interval = f"{mean.value:.2f} [{mean.low:.1f}, {mean.high:.1f}]"
        rows.append([f"Model {ted.system}", *_figures(s.macro_f1.value for s in scores), interval])
        notes += [*ted.notes, f"Signature of {ted.system}: {ted.signature}"]
    if notes:
        notes.insert(
            0,
            "A model is one run, with a 95% bootstrap interval over relations. It has its own "
            "training data, which its card names, so it need not be zero-shot in every language.",
        )
    header = ["System", *(_shown_name(test, found) for test in found.tests), MEAN]
    return Table("All systems under the paper's score", header, rows, notes)


def spread_chart(found: Findings) -> Chart:
    baselines = _with_mean(found.english.always_true)
    places = np.arange(len(baselines))
    chart = Chart([runs.examples.name for runs in found.by_training], 10, 4)
    with chart._styled():
        axes = chart.figure.add_subplot()
        for shift, runs, colour in zip((-_STEP, 0, _STEP), found.by_training, _COLOURS):
            axes.boxplot(
                [f1.mean(axis=1) for f1 in _with_mean(runs.f1).values()],
                positions=places + shift,
                widths=0.8 * _STEP,
                patch_artist=True,
                boxprops={"facecolor": colour},
                medianprops={"color": "black"},
                flierprops={"markersize": 3},
                label=f"Trained on {runs.examples.name}",
            )
        heights = [baseline.mean() for baseline in baselines.values()]
        axes.hlines(heights, places - 0.45, places + 0.45, "grey", "dashed", label="Always true")
        axes.set_xticks(places, [_shown_name(test, found) for test in baselines])
        axes.set_ylabel("Average F1 against the rest, of each run")
        chart.figure.legend(loc="outside upper center", ncols=4, frameon=False)
    return chart
