import pytest

from explicitate.api.tables import label_table
from explicitate.core.errors import InputError
from explicitate.core.messages import noticing
from explicitate.core.relations import Gap
from explicitate.io.results.pairs import LABEL_COLUMNS, prediction_columns
from tests.io.tables.fakes import LengthModel, opened


def test_the_model_runs_only_as_far_as_the_rows_are_read():
    model = LengthModel()
    with opened("arg1,arg2\n" + "a,b\n" * 100) as table:
        next(iter(label_table(table, model)))
    assert len(model.seen) == model.window


def test_a_users_column_with_one_of_our_names_is_kept():
    with opened("arg1,arg2,pred_sense,p_temporal\na,b,mine,1\n") as table:
        labelled = label_table(table, LengthModel())
        [row] = labelled
    assert labelled.headings[2:5] == ("pred_sense_2", "p_temporal_2", "pred_sense")
    assert (row.cells["pred_sense_2"], row.cells["p_temporal_2"]) == ("mine", "1")
    assert row.cells["pred_sense"] == "Contingency.Cause.Result"


def test_another_models_columns_are_replaced():
    header = ["p_value", "arg1", "arg2", *LABEL_COLUMNS, "p_support", "p_attack", "correction"]
    with opened(",".join(header) + "\n") as table:
        columns = label_table(table, LengthModel()).columns
    ours = prediction_columns(LengthModel().classes)
    assert columns == ("p_value", "arg1", "arg2", "correction", *ours)


def test_a_users_own_classes_get_distinct_columns():
    assert prediction_columns(["Karşı çıkma", "A", "a"])[6:9] == ["p_karşı_çıkma", "p_a", "p_a_2"]


def test_the_arguments_must_be_two_columns():
    with opened("arg1,arg2\n") as table, pytest.raises(InputError, match="two different columns"):
        label_table(table, LengthModel(), arg2="ARG1")


def labelled(data, model=None, **options):
    """The rows, and what the user is told."""
    told = []
    with noticing(told.append), opened(data) as table:
        result = label_table(table, model or LengthModel(), **options)
        return [dict(row.cells) for row in result], " ".join(told)


# Those of the first release.
OURS = ",".join(prediction_columns(LengthModel().classes)[:10])
ANSWER = "Temporal.Synchronous,Temporal,Temporal.Synchronous,0.7,while,ok,0.1,0.1,0.1,0.7"


def test_context_and_language_reach_the_model():
    model = LengthModel()
    data = "Before,arg1,arg2,next,Language\nA.,B.,C.,D.,Lithuanian\n,E.,F.,,\n,G.,H.,,L2\n"
    rows, told = labelled(data, model, after="next")
    assert model.gaps == [Gap("B.", "C.", "A.", "D.", "lt"), Gap("E.", "F."), Gap("G.", "H.")]
    assert [row["pred_connective"] for row in rows] == ["todėl", "so", "so"]
    assert "line 4: 'L2' in the column 'Language' names no language" in told


def test_options_override_the_columns():
    model = LengthModel()
    labelled("before,arg1,arg2,language\nA.,B.,C.,lt\n", model, before="", language="de")
    labelled("before,after,arg1,arg2\nA.,B.\n", model, arg1="before", arg2="after")
    assert model.gaps == [Gap("B.", "C.", language="de"), Gap("A.", "B.")]


def test_the_last_columns_give_a_written_connective_the_model_and_the_roles():
    rows, _ = labelled("arg1,arg2\nIt rained.,However we left.\nAsk another.,b\n")
    assert [list(row.values())[-4:] for row in rows] == [
        ["However", "length", "cause", "effect"],
        [None, "another@1", "cause", "effect"],
    ]


def test_a_users_p_value_after_our_probabilities_is_kept():
    [row], told = labelled(f"arg1,arg2,{OURS},p_value\na,b,{ANSWER},0.03\n")
    assert (row["p_value"], row["p_temporal"], "p_value" in told) == ("0.03", 0.196667, False)


@pytest.mark.parametrize(
    ("heading", "cell", "expected"),
    [
        ("", "", "EntRel"),
        (",Correction", ",", "EntRel"),
        (",correction", ",entrel", "EntRel"),
    ],
)
def test_a_label_typed_over_the_prediction_becomes_a_correction(heading, cell, expected):
    typed = ANSWER.replace("Temporal.Synchronous", "EntRel", 1)
    rows, told = labelled(f"arg1,arg2,{OURS}{heading}\na,b,{typed}{cell}\nc,d,{ANSWER}\n")
    assert [row[heading[1:] or "correction"] or None for row in rows] == [expected, None]
    assert "The labels of 1 checked row are kept in" in told


def test_a_users_own_column_of_corrections_is_not_the_one_for_labels():
    [row], told = labelled("arg1,arg2,Correction\nHe go.,b,He goes.\n")
    assert (row["Correction"], row["correction"]) == ("He goes.", None)
    assert "'Correction' holds no labels" in told
    [row], told = labelled("arg1,arg2,Correction\na,b,temporal.synchronous\n")
    assert ("correction" in row, told) == (False, "")
