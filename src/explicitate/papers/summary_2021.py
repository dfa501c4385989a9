"""What a study of the 2021 paper comes to: its scores against the published, and the claims."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from explicitate.analysis.figures import Chart
from explicitate.core.senses import FOUR_WAY
from explicitate.evaluation import metrics
from explicitate.evaluation.metrics import Numbers
from explicitate.evaluation.report import Table
from explicitate.evaluation.scores import Estimate
from explicitate.evaluation.scoring import Judgement
from explicitate.papers.report_2021 import NOT_RUN, mean_score, published_f1, shown_name
from explicitate.papers.study_2021 import (
    BIODRB_FULL,
    BIODRB_TEST,
    MAIN,
    Findings,
    Row,
    Study,
    with_margin,
)

#: The paper's larger models, each with the smaller one of its kind.
_SMALLER = {
    "BERT-large-cased": "BERT-base-cased",
    "BERT-large-uncased": "BERT-base-uncased",
    "RoBERTa-large": "RoBERTa-base",
    "GPT2-large": "GPT2",
    "GPT2-XL": "GPT2",
}

#: By test set and system, the 4-way macro-F1.
Scores = Mapping[str, Mapping[str, Estimate]]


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
            system: mean_score(metrics.macro_f1, runs, study.seed)
            for system in systems
            if (runs := _runs(found.trained, [system], test_set))
        }
        for test_set in study.test_sets
    }


def score_table(study: Study, scores: Scores) -> Table:
    rows = []
    for system in ("Supervised", *map(with_margin, study.lms)):
        row = [system]
        for test_set, ours in scores.items():
            theirs = published_f1(system, test_set)
            row += [str(ours.get(system, NOT_RUN)), f"{theirs:.2f}" if theirs else NOT_RUN]
        rows.append(row)
    notes = ["4-way macro-F1 in percent, with 95% bootstrap intervals over relations."]
    if study.corpus.name != "pdtb2":
        notes.append(f"Beside {shown_name(MAIN, study)} stand the published scores on PDTB 2.")
    inside = {
        f"{system} on {test_set}": ours.low <= theirs <= ours.high
        for test_set in (BIODRB_TEST, BIODRB_FULL)
        for system, ours in scores.get(test_set, {}).items()
        if (theirs := published_f1(system, test_set))
    }
    if inside:
        outside = "; ".join(row for row, agrees in inside.items() if not agrees)
        notes.append(
            f"On BioDRB, under either rule, {sum(inside.values())} of {len(inside)} published "
            f"scores lie within our interval. Outside it: {outside or 'none'}."
        )
    header = ["Model", *(name for s in scores for name in (shown_name(s, study), "Published"))]
    return Table("Kurfalı and Östling (2021): our scores and the published", header, rows, notes)


def claim_table(study: Study, found: Findings) -> Table:
    rows = [
        [t.claim, t.measure, shown_name(t.test_set, study), str(t.lead or NOT_RUN), t.verdict]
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
        return mean_score(metric, ahead, seed, behind) if ahead and behind else None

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
        above = mean_score(_above_guessing, runs, seed) if runs else None
        yield ClaimTest(claim, "F1, less that of a blind guess", test_set, above)
    supervised = lead(marginal, ["Supervised"], BIODRB_TEST)
    yield ClaimTest(claim, "F1, less the supervised baseline's", BIODRB_TEST, supervised)


def score_chart(study: Study, scores: Scores) -> Chart:
    systems = list(scores[MAIN])
    chart = Chart([*systems, study.corpus.name], 2.5 + 2.5 * len(scores), 1.2 + 0.22 * len(systems))
    with chart._styled():
        panels = chart.figure.subplots(1, len(scores), sharex=True, sharey=True, squeeze=False)[0]
        for axes, (test_set, ours) in zip(panels, scores.items()):
            places = [systems.index(system) for system in ours]
            for place, f1 in zip(places, ours.values()):
                axes.hlines(place, f1.low, f1.high, "black")
            axes.plot([f1.value for f1 in ours.values()], places, "ko", label="Ours, 95% interval")
            theirs = [published_f1(system, test_set) for system in systems]
            axes.plot(theirs, range(len(systems)), "kD", fillstyle="none", label="Published")
            other = test_set == MAIN and study.corpus.name != "pdtb2"
            axes.set_title(shown_name(test_set, study) + " (published: PDTB 2)" * other)
            axes.set_xlabel("4-way macro-F1")
        panels[0].set_yticks(range(len(systems)), systems)
        panels[0].set_ylim(len(systems) - 0.5, -0.5)
        key = panels[0].get_legend_handles_labels()
        chart.figure.legend(*key, loc="outside upper center", ncols=2, frameon=False)
    return chart


def _runs(rows: Mapping[str, Row], systems: Iterable[str], test_set: str) -> list[Judgement]:
    return [run for name in systems for run in rows[name].get((test_set, FOUR_WAY.name), [])]


def _above_guessing(counts: Numbers) -> Numbers:
    return metrics.macro_f1(counts) - 100 / (counts[..., metrics.GOLD, :] > 0).sum(axis=-1)
