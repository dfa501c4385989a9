import pytest

from explicitate.core import senses
from explicitate.core.relations import Relation


def test_a_label_is_read_in_any_letter_case():
    assert senses.canonical("contingency. CAUSE .reason") == "Contingency.Cause.Reason"
    assert senses.canonical("Contingency.Contrast") is None


def test_every_pdtb2_sense_has_a_pdtb3_sense_of_its_class():
    for sense in senses.PDTB2:
        mapped = senses.to_pdtb3(sense)
        assert mapped in senses.PDTB3
        assert senses.at_level(mapped, 1) == senses.at_level(sense, 1)


def test_the_likeliest_sense_lies_in_the_likeliest_class():
    assert senses.most_likely({"A.x": 0.4, "B.x": 0.25, "B.y": 0.35}) == "B.y"


@pytest.mark.parametrize(
    ("sense", "expected"),
    [
        ("Contingency.Cause.Reason", ("effect", "cause")),
        ("Contingency.Cause+Belief.Result+Belief", ("cause", "effect")),
        ("Contingency.Condition.Arg2-as-cond", ("consequence", "condition")),
        ("Contingency.Condition.Hypothetical", ("consequence", "condition")),
        ("Contingency.Purpose.Arg1-as-goal", ("goal", "means")),
        ("Comparison.Concession.Contra-expectation", ("expectation", "denial")),
        ("Temporal.Asynchronous.Succession", ("later", "earlier")),
        ("Temporal.Asynchronous", (None, None)),
        ("Comparison.Contrast", (None, None)),
        ("Mine.Result", (None, None)),
        (None, (None, None)),
    ],
)
def test_a_sense_gives_each_argument_its_role(sense, expected):
    assert senses.roles(sense) == expected
    relation = Relation("a", "b", senses=(sense,) if sense else ())
    assert (relation.arg1_role, relation.arg2_role) == expected


def test_every_pdtb3_sense_with_a_direction_has_roles():
    assert all(all(senses.roles(sense)) for sense in senses.PDTB3 if senses.depth(sense) == 3)
