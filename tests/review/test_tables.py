import datetime
import io

import openpyxl
import pytest

from explicitate.core.errors import InputError
from explicitate.core.relations import Gap
from explicitate.review import pairs
from explicitate.review.store import Change, Labels, Verdict
from explicitate.review.workspace import DOWNLOADS
from tests.io.tables.fakes import cells, xlsx

DAY = datetime.datetime(2024, 5, 6, 7, 8)


def state(review):
    return [(item.found, item.labels, item.row["gap"]) for item in review.items if not item.deleted]


@pytest.mark.parametrize("format", DOWNLOADS["table"])
def test_a_download_uploaded_again_is_the_same_state(workspace, format):
    rows = [["007", "=1+1", "However, b", "lt"], ["008", "", "b", ""], ["9", "a", "b", "en"]]
    [table] = workspace.uploaded(
        "mine.xlsx", xlsx(a=[["Title"], ["id", "Arg 1", "ARG2", "lang"], *rows])
    )
    changes = {"1": Labels(senses=("Temporal",)), "2": Labels("EntRel")}
    workspace.change(table.id, 0, {id: Change(labels) for id, labels in changes.items()})
    first = workspace.download([table.id], format)
    [again] = workspace.uploaded(f"mine-labelled.{format}", first)
    assert state(again) == state(workspace.get(table.id))
    assert cells(workspace.download([again.id], format)) == cells(first)
    assert [(row["id"], row["correction"] or None) for row in cells(first)] == [
        ("007", "Temporal"),
        ("008", "EntRel"),
        ("9", None),
    ]


def test_columns_and_a_sheet_can_be_named_and_cells_keep_their_types(workspace):
    row = [2**40, "a", 5, DAY]
    data = xlsx(notes=[["x"]], veri=[["No", "Önce", "Sonra", "Gün"], row])
    [table] = workspace.uploaded("a.xlsx", data, arg1="önce", arg2="sonra", sheet="veri")
    assert [*cells(workspace.download([table.id], "xlsx"), required=["No"])[0].values()][:4] == row
    assert "'notes'" in table.notices[0]


def test_a_rows_language_outranks_that_of_the_form(workspace):
    data = "arg1,arg2,language\nTaip.,Ne.,lt\nEvet.,Hayır.,Türkçe\nJa.,Nein.,\n"
    [table] = workspace.uploaded("a.csv", data, language="de")
    assert [item.found["language"] for item in table.items] == ["lt", "tr", "de"]
    assert table.items[0].found["connective"] == "todėl"


def test_an_encoding_that_was_assumed_is_reported(workspace):
    data = "arg1,arg2\nYağmur yağdı ve ışıklar söndü.,Çocuklar dışarı çıkmadı.\n".encode("cp1254")
    assert "is not UTF-8, and was read as" in workspace.uploaded("a.csv", data)[0].notices[0]
    [named] = workspace.uploaded("a.csv", data, encoding="cp1254")
    assert (named.notices, named.items[0].row["gap"]["arg1"][:6]) == ([], "Yağmur")


def test_a_label_typed_over_the_prediction_becomes_a_correction(workspace):
    [table] = workspace.uploaded("a.csv", "arg1,arg2\na,b\nc,d\n")
    workbook = openpyxl.load_workbook(io.BytesIO(workspace.download([table.id], "xlsx")))
    assert {"EntRel", "NoRel"} <= {cell.value for cell in workbook["senses"]["A"]}
    workbook.active["C2"] = "comparison.contrast"
    workbook.save(file := io.BytesIO())
    [again] = workspace.uploaded("a.xlsx", file.getvalue())
    assert [item.labels for item in again.items] == [Labels(senses=("Comparison.Contrast",)), None]
    assert again.items[0].found == table.items[0].found


def test_an_edited_pair_takes_the_old_ones_place_and_language(workspace):
    id, old = workspace.add_pair(None, Gap("Taip.", "Ne.", language="lt"), None)
    workspace.add_pair(id, Gap("Last.", "One."), None)
    _, new = workspace.add_pair(id, Gap("Gal.", "Ne."), old.id)
    workspace.change(id, 0, {new.id: Change(seen=(Verdict(deleted=True),))})
    workspace.change(id, 0, {old.id: Change(deleted=True)})
    rows = cells(workspace.download([workspace.finished(id).id], "csv"))
    assert [(row["arg1"], row["language"], row["pred_connective"]) for row in rows] == [
        ("Gal.", "lt", "todėl"),
        ("Last.", "", "so"),
    ]


def test_a_correction_made_while_its_row_is_labelled_stays(workspace, monkeypatch):
    id, item = workspace.add_pair(None, Gap("a", "b"), None)
    answers_for = pairs.answers_for

    def meanwhile(*arguments):
        workspace.change(id, 0, {item.id: Change(Labels("NoRel"))})
        return answers_for(*arguments)

    monkeypatch.setattr(pairs, "answers_for", meanwhile)
    [row] = workspace.finished(id).items
    assert (row.labels, row.found["connective"]) == (Labels("NoRel"), "so")


def test_a_table_past_the_limit_is_refused(workspace, monkeypatch):
    monkeypatch.setattr(pairs, "MAX_ROWS", 2)
    with pytest.raises(InputError, match="has 3 rows"):
        workspace.uploaded("a.csv", "arg1,arg2\n" + "a,b\n" * 3)
