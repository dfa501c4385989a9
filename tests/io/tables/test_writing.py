import datetime
import decimal
import io
import json
from dataclasses import replace

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from explicitate.api.tables import label_table
from explicitate.core.errors import InputError
from explicitate.io.results.pairs import for_review
from explicitate.io.tables.formats import FORMATS, write_table
from tests.io.tables.fakes import LengthModel, cells, opened, xlsx

AWKWARD = ["=1+1", "'=1", "- Hi", "@x", "007", "-5", "<r>&</r>", "_x0041_", "a\rb", '"a"\n\tb', " "]
TEXT = st.text(st.characters(exclude_categories=["Cs", "Cc", "Cn"]) | st.sampled_from("\"',;=\n\t"))


def written(data, format, senses=(), **options):
    file = io.BytesIO()
    with opened(data) as table:
        labelled = for_review(label_table(table, LengthModel()), format, senses)
        write_table(labelled, file, format, **options)
    return file.getvalue()


def records(notes):
    return json.dumps([{"note": note, "arg1": "a", "arg2": "b"} for note in notes])


def notes_read_back(notes, format):
    return [row["note"] or "" for row in cells(written(records(notes), format))]


@pytest.mark.parametrize("format", FORMATS)
def test_awkward_text_reads_back_as_it_was(format):
    assert notes_read_back(AWKWARD, format) == AWKWARD


@pytest.mark.parametrize("format", ["csv", "tsv", "jsonl", "parquet"])
@given(notes=st.lists(TEXT, min_size=1, max_size=4))
def test_any_text_reads_back_as_it_was(format, notes):
    assert notes_read_back(notes, format) == notes


@pytest.mark.parametrize("format", FORMATS)
def test_half_a_surrogate_pair_is_written_as_its_escape(format):
    expected = "\ud83d" if format.startswith("json") else "\\ud83d"
    assert notes_read_back(["\ud83d"], format) == [expected]


@pytest.mark.parametrize(("format", "separator"), [("csv", ","), ("tsv", "\t")])
def test_a_file_for_a_spreadsheet_holds_no_formula_and_an_exact_one_no_guard(format, separator):
    def first_cells(**options):
        text = written(records(["=1+1", "+cmd", "-5", "a=b"]), format, **options).decode()
        return [line.split(separator)[0] for line in text.splitlines()]

    assert first_cells() == ["\ufeffnote", "'=1+1", "'+cmd", "-5", "a=b"]
    assert first_cells(exact=True) == ["note", "=1+1", "+cmd", "-5", "a=b"]


@pytest.mark.parametrize("format", ["csv", "tsv"])
def test_an_exact_table_keeps_the_apostrophes_of_its_text(format):
    assert [row["note"] for row in cells(written(records(AWKWARD), format, exact=True))] == AWKWARD


def test_a_workbook_is_ready_for_review():
    data = written(records(["=1+1", "http://example.org"]), "xlsx", senses=LengthModel.senses)
    workbook = openpyxl.load_workbook(io.BytesIO(data))
    sheet = workbook.active
    assert sheet.freeze_panes == "A2"
    assert (sheet["A2"].value, sheet["A2"].data_type) == ("=1+1", "s")
    assert sheet["A3"].hyperlink is None
    assert sheet["B2"].alignment.wrap_text
    assert (sheet["G1"].value, sheet["G2"].value) == ("pred_confidence", 0.41)
    assert sheet["N1"].value == "correction"
    [rule] = sheet.data_validations.dataValidation
    assert (str(rule.sqref), rule.formula1) == ("N2:N3", "senses!$A$1:$A$11")
    offered = [cell.value for cell in workbook["senses"]["A"]]
    assert offered[2:5] == ["Contingency", "Contingency.Cause", "Contingency.Cause.Result"]


def test_a_workbook_offers_any_columns_choices_and_hides_others():
    file = io.BytesIO()
    with opened("arg1,arg2,shift,stored\na,b,kept,{}\n") as table:
        table = replace(table, choices={"shift": ["kept", "lost"]}, hidden=frozenset({"stored"}))
        write_table(for_review(table, "xlsx", ["A"]), file, "xlsx")
    workbook = openpyxl.load_workbook(file)
    rules = workbook.active.data_validations.dataValidation
    assert {str(rule.sqref): rule.formula1 for rule in rules} == {
        "E2": "senses!$A$1:$A$3",
        "C2": "senses!$B$1:$B$2",
    }
    assert list(workbook["senses"].values) == [("A", "kept"), ("EntRel", "lost"), ("NoRel", "")]
    assert workbook.active.column_dimensions["D"].hidden


def test_a_workbook_rounds_the_display_of_our_probabilities_alone():
    data = written('{"p_value": 0.001, "arg1": "a", "arg2": "b"}', "xlsx")
    sheet = openpyxl.load_workbook(io.BytesIO(data)).active
    assert [sheet[cell].number_format for cell in ("A2", "G2", "M2")] == ["General", "0.00", "0.00"]


def test_a_workbook_keeps_numbers_dates_and_long_ids():
    row = {"arg1": "a", "arg2": "b", "n": 7, "x": 0.1, "ok": True, "id": "12345678901234567"}
    row |= {"day": datetime.date(2020, 2, 1), "at": datetime.datetime(2020, 2, 1, 12, 30)}
    source = io.BytesIO()
    pq.write_table(pa.Table.from_pylist([row | {"id": int(row["id"])}]), source)
    assert row.items() <= cells(written(source.getvalue(), "xlsx"))[0].items()


def test_what_a_workbook_cannot_hold_is_refused_before_labelling():
    model = LengthModel()
    with opened(f"arg1,arg2\na,b\n{'a' * 32_768},b\n") as table:
        labelled = label_table(table, model)
        with pytest.raises(InputError, match="line 3 has a cell of 32,768 characters"):
            write_table(labelled, io.BytesIO(), "xlsx")
        too_many = replace(labelled, longest_cell=(1, 2), size=1_048_576)
        with pytest.raises(InputError, match="a sheet holds 1,048,575 rows"):
            write_table(too_many, io.BytesIO(), "xlsx")
    assert model.seen == []
    assert notes_read_back(["a" * 32_767], "xlsx") == ["a" * 32_767]


def test_parquet_keeps_its_types():
    source = pa.table(
        {
            "arg1": pa.array(["a", None]).dictionary_encode(),
            "arg2": pa.array(["b", "c"], pa.large_string()),
            "small": pa.array([1, None], pa.int8()),
            "price": [decimal.Decimal("1.50"), None],
            "tags": [[{"name": "x"}], []],
            "at": pa.array([0, 1000], pa.timestamp("ms", "UTC")),
        }
    )
    file = io.BytesIO()
    pq.write_table(source, file)
    result = pq.read_table(io.BytesIO(written(file.getvalue(), "parquet")))
    assert result.select(source.column_names).equals(pq.read_table(file))
    assert result["pred_confidence"].to_pylist() == [0.41, None]
    first = json.loads(written(file.getvalue(), "json"))[0]
    assert (first["price"], first["at"]) == ("1.50", "1970-01-01T00:00:00+00:00")


def test_json_values_get_a_parquet_type_that_holds_them_all():
    first = {"arg1": "a", "arg2": "b", "n": 1, "x": 1, "mixed": 1, "big": 2**70, "meta": {"a": [1]}}
    data = json.dumps([first, {"x": 0.5, "mixed": "one"}])
    result = pq.read_table(io.BytesIO(written(data, "parquet"))).to_pydict()
    assert [result[name] for name in ["n", "x", "mixed", "big", "meta"]] == [
        [1, None],
        [1.0, 0.5],
        ["1", "one"],
        [str(2**70), None],
        ['{"a": [1]}', None],
    ]


@pytest.mark.parametrize("format", ["csv", "tsv", "xlsx", "parquet"])
def test_a_header_alone_gives_a_header(format):
    with opened(written(xlsx(pairs=[["arg1", "arg2"]]), format, senses=["A"])) as table:
        assert (table.size, table.columns[:3]) == (0, ("arg1", "arg2", "pred_sense"))
