import numpy as np
import pytest

from explicitate.core.relations import Relation
from explicitate.io.corpora.corpus import Corpus
from explicitate.training.gap import new_heads
from explicitate.training.gap.examples import IMPLICIT, Example, at_most, examples_of
from explicitate.training.gap.new_heads import fit_heads
from explicitate.training.gap.targets import Targets, best_sharpness, estimated_prior, leaves


def example(sense, corpus="c", language=None, text="a"):
    return Example((text, "b"), IMPLICIT, corpus, "d", language, {"sense": {sense: 1.0}})


def targets_of(*relations):
    return [(e.pair, e.targets) for e in examples_of(Corpus("c", "table", relations), "train")]


def test_a_rare_sense_falls_back_to_its_parent_but_a_rare_class_stays():
    labels = ["A.x.1", "A.x.2", "A.y", "A.y", "A.z", "B.q"]
    assert leaves(labels, fewest=2) == ("A.x", "A.y", "B")


def test_the_gradient_is_that_of_the_loss():
    examples = [example(sense) for sense in ("A", "A.x", "A.y.deeper", "B")]
    targets = Targets.of(examples, "sense", ("A.x", "A.y", "B"))
    logits = np.random.default_rng(0).normal(size=(4, 3))
    loss, gradient = targets.loss(logits)
    for cell in np.ndindex(4, 3):
        moved = logits.copy()
        moved[cell] += 1e-6
        assert (targets.loss(moved)[0] - loss) / 1e-6 == pytest.approx(gradient[cell], abs=1e-4)


def test_a_directed_sense_turns_round_when_arg2_comes_first():
    relation = Relation("late", "icy", senses=("Contingency.Cause.Reason",), arg2_first=True)
    [(pair, targets)] = targets_of(relation)
    assert (pair, targets["sense"]) == (("icy", "late"), {"Contingency.Cause.Result": 1})


def test_an_explicit_relation_teaches_its_type_only_with_its_connective():
    relation = Relation("It rained.", "we went.", "Explicit", ("Comparison",), ("But",))
    assert [(pair[1], targets.get("type")) for pair, targets in targets_of(relation)] == [
        ("we went.", None),
        ("But we went.", {"Explicit": 1}),
    ]


def test_an_unnamed_connective_is_taken_to_be_still_in_the_text():
    relation = Relation("It rained.", "But we went.", "Explicit", ("Comparison",))
    assert [targets["type"] for _, targets in targets_of(relation)] == [{"Explicit": 1}]


def test_a_smaller_sample_lies_within_a_larger_one():
    examples = [example("A", text=str(n)) for n in range(50)]
    assert at_most(examples[::-1], 5) == at_most(examples, 20)[:5]


def test_heads_do_not_learn_a_corpus_s_prior_from_its_look(monkeypatch):
    for name, value in {"_UNITS": 4, "_RATE": 0.01, "_DROPOUT": 0.0}.items():
        monkeypatch.setattr(new_heads, name, value)
    random = np.random.default_rng(0)
    corpus = np.arange(2000) % 2
    is_b = random.random(2000) < np.where(corpus, 0.9, 0.1)
    vectors = np.column_stack([corpus, is_b + random.normal(size=2000)]).astype("f4")
    examples = [example("AB"[int(b)], corpus=str(c)) for b, c in zip(is_b, corpus)]
    targets = {"sense": Targets.of(examples, "sense", ("A", "B"))}
    heads = fit_heads(examples, vectors, targets, seed=0)
    probes = np.array([[0, 0.5], [1, 0.5], [0, -1], [0, 2]], dtype="f4")
    b = heads.by_task["sense"].probabilities(heads.features(probes))[:, 1]
    assert abs(b[0] - b[1]) < 0.15
    assert b[2] < 0.3 and b[3] > 0.7


def two_classes(share_of_b):
    random = np.random.default_rng(0)
    is_b = random.random(5000) < share_of_b
    log_ratio = 2 * (random.normal(size=5000) + 2 * is_b) - 2
    return is_b, np.column_stack([np.zeros(5000), log_ratio])


def test_the_temperature_undoes_overconfidence():
    is_b, evidence = two_classes(0.5)
    targets = Targets.of([example("AB"[int(b)]) for b in is_b], "sense", ("A", "B"))
    found = best_sharpness(2 * evidence, np.zeros(2), targets)
    assert found == pytest.approx(0.5, abs=0.04)


def test_class_shares_are_found_without_labels():
    found = estimated_prior(two_classes(0.2)[1], np.log([0.5, 0.5]), ("A", "B"))
    assert np.exp(found) == pytest.approx([0.8, 0.2], abs=0.02)
