import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

from explicitate import InputError, Labeller, Notice
from tests.io.tables.fakes import LengthModel, cells

pytestmark = pytest.mark.filterwarnings("ignore::explicitate.core.messages.Notice")

COLUMNS = {"id": [7, 8, 9], "Arg 1": ["Ice formed on roads.", None, "Rain."], "arg2": ["b"] * 3}
CONFIDENCES = [0.6, None, 0.45]


@pytest.fixture
def model():
    return Labeller(LengthModel())


@pytest.fixture
def pairs(tmp_path):
    pd.DataFrame(COLUMNS).to_csv(tmp_path / "pairs.csv", index=False)
    return tmp_path / "pairs.csv"


def test_a_file_gives_a_file(model, pairs):
    output = pairs.with_name("labelled.xlsx")
    with pytest.warns(Notice, match="1 row unlabelled"):
        assert model.predict_table(str(pairs), output) == output
    assert [row["pred_confidence"] for row in cells(output.read_bytes())] == CONFIDENCES
    last = [cell.value for cell in openpyxl.load_workbook(output).active[1]][-7:]
    assert last[:4] == ["p_temporal", "correction", "pred_written_connective", "pred_model"]
    assert last[4:] == ["arg1_role", "stored", "arg2_role"]


def test_a_file_alone_gives_rows(model, pairs):
    rows = model.predict_table(pairs, sort="uncertain")
    assert [row["id"] for row in rows] == ["9", "7", "8"]
    assert list(rows.to_pandas()["pred_status"]) == ["ok", "ok", "empty"]


@pytest.mark.parametrize("text", [object, "string", "category", pd.ArrowDtype(pa.string())])
def test_pandas_keeps_its_index_and_its_types(model, text):
    frame = pd.DataFrame(COLUMNS | {0: [1.5] * 3}, index=["z", "y", "z"])
    frame = frame.astype({"id": "int8", "Arg 1": text})
    given = frame.copy()
    result = model.predict_table(frame)
    pd.testing.assert_frame_equal(frame, given)
    pd.testing.assert_frame_equal(result.iloc[:, :4], given)
    assert list(result["pred_status"]) == ["ok", "empty", "ok"]
    assert list(result["pred_sense"].isna()) == [False, True, False]
    ordered = model.predict_table(frame, sort="uncertain")
    assert (list(ordered.index), list(ordered["id"])) == (["z", "z", "y"], [9, 7, 8])
    assert list(ordered["pred_confidence"].dropna()) == [0.45, 0.6]


def test_other_frames_come_back_as_their_own_kind(model):
    assert model.predict_table(pa.table(COLUMNS))["pred_confidence"].to_pylist() == CONFIDENCES
    polars = pytest.importorskip("polars")
    frame = polars.DataFrame(COLUMNS)
    assert model.predict_table(frame)["pred_confidence"].to_list() == CONFIDENCES
    assert model.predict_table(frame.lazy()).collect().equals(model.predict_table(frame))


def test_a_frame_can_be_labelled_again_and_saved(model, tmp_path):
    first = model.predict_table(pd.DataFrame(COLUMNS | {"correction": float("nan")}))
    first.loc[2, "pred_sense"] = "Temporal"
    again = model.predict_table(first, tmp_path / "again.parquet")
    assert list(again.columns) == list(first.columns)
    for result in (again, pd.read_parquet(tmp_path / "again.parquet")):
        assert list(result["correction"].fillna("")) == ["", "", "Temporal"]
        assert result["pred_sense"][2] == "Contingency.Cause.Result"


def test_a_frames_columns_may_be_named_by_numbers(model):
    result = model.predict_table(pd.DataFrame([["Rain.", "b"]]), arg1=0, arg2=1)
    assert (list(result.columns[:2]), list(result["pred_confidence"])) == ([0, 1], [0.45])


def test_an_empty_frame_gets_the_columns(model):
    result = model.predict_table(pd.DataFrame(columns=["arg1", "arg2", "pred_sense"]))
    assert (len(result), list(result.columns[2:4])) == (0, ["pred_sense_2", "pred_sense"])


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (None, {}, "The table is NoneType"),
        ([("a", "b")], {}, "Give the path of a file, or a data frame"),
        (pd.DataFrame({"left": ["a"]}), {}, "The data frame has no column 'arg1' or 'arg2'"),
        (pd.DataFrame(columns=["arg1", "arg2", "arg2"]), {}, "repeats a column's name"),
        (pd.DataFrame({"arg1": [["a"]], "arg2": ["b"]}), {}, "row 1 holds a list"),
        (pd.DataFrame(COLUMNS), {"before": "context"}, "no column 'context'"),
        (pd.DataFrame(COLUMNS), {"sort": "best"}, "`sort` is 'best'"),
        (pd.DataFrame(COLUMNS), {"language": float("nan")}, "The language is nan"),
        (pd.DataFrame(COLUMNS), {"arg1": None}, "no column 'None'"),
        (pd.DataFrame(COLUMNS), {"output": 3}, "`output` is 3"),
        (pd.DataFrame(COLUMNS), {"output": "out.ods"}, "gives no format. End it in .csv"),
    ],
)
def test_bad_input_is_named(model, table, options, message):
    with pytest.raises(InputError, match=message):
        model.predict_table(table, **options)
