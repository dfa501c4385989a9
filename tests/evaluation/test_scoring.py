import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as reference

from explicitate.core.errors import InputError
from explicitate.core.relations import Prediction, Relation
from explicitate.core.senses import (
    CLASSES,
    DISRPT,
    FOUR_WAY,
    ONE_AGAINST_REST,
    PDTB2,
    PDTB3,
    label_set_at,
    label_set_named,
)
from explicitate.evaluation import metrics
from explicitate.evaluation.scoring import calibration, compare, judge, score, score_predictions

COMPARISON, CONTINGENCY, EXPANSION, TEMPORAL = CLASSES


def relations(senses, language=None):
    return [Relation("a", "b", senses=tuple(s.split(";")), language=language) for s in senses]


@given(st.lists(st.tuples(st.sampled_from(CLASSES), st.sampled_from([*CLASSES, ""])), min_size=1))
def test_scores_agree_with_scikit_learn(rows):
    gold, said = map(list, zip(*rows))
    scored = score(judge(relations(gold), said, FOUR_WAY))
    options = {"labels": sorted(set(gold)), "zero_division": 0}
    expected = reference.precision_recall_fscore_support(gold, said, **options)
    ours = [[s.precision, s.recall, s.f1, 100 * s.relations] for s in scored.labels.values()]
    assert np.allclose(ours, 100 * np.transpose(expected))
    macro_f1 = reference.f1_score(gold, said, average="macro", **options)
    assert scored.macro_f1.value == pytest.approx(100 * macro_f1)
    assert scored.accuracy.value == pytest.approx(100 * reference.accuracy_score(gold, said))
    for truth, row in scored.confusion.items():
        assert row == {name: rows.count((truth, name.replace("(none)", ""))) for name in row}


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 5)), min_size=1))
def test_no_threshold_beats_the_best(rows):
    gold, scores = np.array([*rows, (True, 3)]).T

    def f1(cut):
        return 2 * (gold & (scores >= cut)).sum() / (gold.sum() + (scores >= cut).sum())

    assert f1(metrics.best_threshold(gold > 0, scores / 1)) == max(map(f1, range(6)))


def test_a_second_sense_is_right_only_under_the_rule_any():
    gold = relations([f"{TEMPORAL};{CONTINGENCY}", f"{TEMPORAL};{EXPANSION}"])
    first, any_ = (score(judge(gold, [CONTINGENCY] * 2, FOUR_WAY, r)) for r in ("first", "any"))
    assert (first.accuracy.value, any_.accuracy.value) == (0, 50)
    assert {name: s.relations for name, s in any_.labels.items()} == {CONTINGENCY: 1, TEMPORAL: 1}


def test_baselines():
    gold = relations([EXPANSION] * 3 + [TEMPORAL])
    baselines = score(judge(gold, [""] * 4, FOUR_WAY)).baselines
    assert baselines["always Expansion"].accuracy == 75
    assert baselines["always Expansion"].macro_f1 == pytest.approx(100 * (6 / 7) / 2)
    assert baselines["chance"].accuracy == pytest.approx(100 * (9 + 1) / 16)


def test_one_against_rest_takes_every_sense_of_an_answer_as_a_yes():
    gold, said = relations([EXPANSION, TEMPORAL]), [f"{TEMPORAL};{EXPANSION}", TEMPORAL]
    scored = score(judge(gold, said, ONE_AGAINST_REST))
    assert scored.macro_f1.value == pytest.approx((100 + 200 / 3) / 2)
    assert scored.baselines["always true"].macro_f1 == pytest.approx(200 / 3)
    assert scored.accuracy is None
    assert score(judge(gold, said, FOUR_WAY)).accuracy.value == 50


def test_languages_weigh_the_same_whatever_their_size():
    gold = relations([EXPANSION] * 9, "de") + relations([TEMPORAL], "lt")
    assert score_predictions(gold, [EXPANSION] * 10).accuracy.value == 50


def test_the_interval_of_accuracy_is_the_binomial_one():
    judged = judge(relations([EXPANSION] * 400), [EXPANSION] * 280 + [TEMPORAL] * 120, FOUR_WAY)
    accuracy = score(judged).accuracy
    expected = np.array(stats.binom.interval(0.95, 400, 0.7)) / 4
    assert [accuracy.low, accuracy.high] == pytest.approx(expected, abs=0.3)
    assert score(judged, seed=3) == score(judged, seed=3)


def test_the_paired_test_of_accuracy_is_the_exact_sign_test():
    gold = relations([EXPANSION] * 100)
    first = judge(gold, [EXPANSION] * 94 + [TEMPORAL] * 6, FOUR_WAY)
    second = judge(gold, [TEMPORAL] * 15 + [EXPANSION] * 85, FOUR_WAY)
    lead = compare([first], [second])["accuracy"]
    assert lead.value == pytest.approx(9)
    assert lead.p_value == pytest.approx(stats.binomtest(15, 21).pvalue, abs=0.01)
    assert compare([first], [first])["macro_f1"].p_value == 1


def test_calibration_weighs_bands_by_their_size():
    def says(confidence):
        return Prediction("ok", EXPANSION, probabilities={EXPANSION: confidence})

    gold = relations([EXPANSION, EXPANSION, TEMPORAL, TEMPORAL, TEMPORAL])
    said = [says(1.0), says(0.9), says(0.95), says(0.45), Prediction()]
    found = calibration(judge(gold, said, FOUR_WAY))
    assert [(band.low, band.relations) for band in found.bands] == [(40, 1), (90, 3)]
    assert found.error == pytest.approx((45 + 3 * (95 - 200 / 3)) / 4)
    assert calibration(judge(gold, [EXPANSION] * 5, FOUR_WAY)) is None


@pytest.mark.parametrize(
    ("name", "size", "sense", "label"),
    [
        ("4-way", 4, "Expansion.List", EXPANSION),
        ("11-way", 11, "Expansion.Level-of-detail.Arg2-as-detail", "Expansion.Restatement"),
        ("11-way", 11, "Contingency.Cause+Belief.Reason+Belief", "Contingency.Pragmatic cause"),
        ("11-way", 11, "Contingency.Condition", None),
        ("11-way", 11, EXPANSION, None),
        ("14-way", 14, "Temporal.Synchrony", "Temporal.Synchronous"),
        ("14-way", 14, "Comparison.Similarity", None),
        ("DISRPT", 17, "Contingency.Cause.Reason", "causal"),
        ("disrpt", 17, "Expansion.Substitution.Arg2-as-subst", "contrast"),
    ],
)
def test_label_sets(name, size, sense, label):
    label_set = label_set_named(name)
    assert (len(label_set.labels), label_set.label_of(sense)) == (size, label)


def test_level_2_follows_the_corpus():
    own = ["claim.main", "evidence.cited.book"]
    assert label_set_at(2, ["Expansion.List"]).name == "11-way"
    assert label_set_at(2, ["Expansion.Manner"]).name == "14-way"
    assert label_set_at(2, own).labels == ("claim.main", "evidence.cited")
    assert all(map(DISRPT.label_of, (*PDTB2, *PDTB3)))


def test_answers_must_be_as_many_as_relations():
    with pytest.raises(InputError, match="1 predictions for 2 relations"):
        judge(relations([EXPANSION] * 2), [EXPANSION], FOUR_WAY)
