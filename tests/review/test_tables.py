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


def test_an_edited_pair_takes_the_old_ones_place(workspace):
    id, old = workspace.add_pair(None, Gap("Taip.", "Ne.", language="lt"), None)
    workspace.add_pair(id, Gap("Last.", "One."), None)
    _, new = workspace.add_pair(id, Gap("Gal.", "Ne.", language="lt"), old.id)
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


def test_a_language_given_while_rows_are_labelled_reaches_them_too(workspace, monkeypatch):
    id, _ = workspace.add_pair(None, Gap("a", "b"), None)
    answers_for = pairs.answers_for

    def meanwhile(*arguments):
        workspace.again(id, "lt")
        return answers_for(*arguments)

    monkeypatch.setattr(pairs, "answers_for", meanwhile)
    assert workspace.finished(id).items[0].found["connective"] == "todėl"


def test_a_language_for_a_table_is_for_the_pairs_that_it_has_and_that_have_none(workspace):
    id, _ = workspace.add_pair(None, Gap("a", "b"), None)
    workspace.add_pair(id, Gap("c", "d", language="tr"), None)
    workspace.again(id, "lt")
    workspace.add_pair(id, Gap("e", "f"), None)
    assert [pairs.gap_of(item).language for item in workspace.get(id).items] == ["lt", "tr", None]
    assert "of their own keep it: 1" in workspace.told[0]


@pytest.mark.parametrize("format", DOWNLOADS["table"])
def test_a_download_that_comes_back_unchanged_changes_nothing(workspace, format):
    rows = [["day", "arg1", "arg2"], [DAY, "=a\r\nb", "b"], [1, "c", "d"], [2, "c", "d"]]
    [table] = workspace.uploaded("a.xlsx", xlsx(a=rows))
    workspace.change(table.id, 0, {"1": Change(Labels(None, ("Temporal",), ("then",)))})
    data = workspace.download([table.id], format)
    workspace.change(table.id, 0, {"2": Change(deleted=True), "3": Change(Labels("NoRel"))})
    before = workspace.get(table.id)
    [after] = workspace.uploaded(f"renamed.{format}", data, known="ask")
    assert (after.id, after.head, after.items) == (before.id, before.head, before.items)


def test_a_sorted_download_brings_its_labels_doubts_notes_and_new_rows(workspace):
    [table] = workspace.uploaded("a.csv", "arg1,arg2\na,b\nc,d\ne,f\n")
    workspace.change(table.id, 0, {"3": Change(Labels("NoRel"))})
    a, c, _ = cells(workspace.download([table.id], "csv"))
    rows = [c | {"correction": "Cause?", "note": "odd"}, a | {"correction": "contrast"}]
    rows.append({"arg1": "g", "arg2": "h", "correction": "EntRel"})
    data = xlsx(a=[[*rows[0]], *([*map(row.get, rows[0])] for row in rows)])
    workspace.uploaded("a-labelled (1).xlsx", data, known="ask")
    joined = cells(workspace.download([table.id], "csv"))
    assert [
        (row["arg1"], row["correction"], row["note"], row["pred_status"]) for row in joined
    ] == [
        ("a", "Comparison.Contrast", "", "ok"),
        ("c", "Cause?", "odd", "ok"),
        ("e", "NoRel", "", "ok"),
        ("g", "EntRel", "", "ok"),
    ]


def test_a_column_of_gold_labels_that_comes_back_checks_only_the_rows_where_it_changed(workspace):
    [table] = workspace.uploaded("a.csv", "arg1,arg2,sense\na,b,Contrast\nc,d,Purpose\n")
    data = workspace.download([table.id], "csv").replace(b"Purpose", b"Synchronous")
    [again] = workspace.uploaded("a.csv", data, known="ask")
    assert [item.labels for item in again.items] == [None, Labels(None, ("Temporal.Synchronous",))]


def test_an_unlabelled_table_joins_only_one_of_its_name_and_pairs(workspace):
    for name, pair in [("a", "a,b"), ("b", "a,b"), ("a", "c,d")]:
        workspace.uploaded(f"{name}.csv", f"arg1,arg2\n{pair}\n", known="ask")
    [again] = workspace.uploaded("a.csv", "arg1,arg2\na,b\n", known="ask", language="lt")
    assert (again.name, again.items[0].found["connective"]) == ("a", "todėl")
    assert workspace.kept() == ["a", "b", "a_2"]


def test_a_table_past_the_limit_is_refused(workspace, monkeypatch):
    monkeypatch.setattr(pairs, "MAX_ROWS", 2)
    with pytest.raises(InputError, match="has 3 rows"):
        workspace.uploaded("a.csv", "arg1,arg2\n" + "a,b\n" * 3)


@pytest.mark.parametrize("heading", ["language", "Language", "lang"])
def test_the_language_of_an_edited_pair_goes_into_the_tables_own_column(workspace, heading):
    [table] = workspace.uploaded("a.csv", f"arg1,arg2,{heading}\nTaip.,Ne.,lv\n")
    _, new = workspace.add_pair(table.id, Gap("Taip.", "Ne.", language="lt"), "1")
    workspace.change(table.id, 0, {new.id: Change(seen=(Verdict(deleted=True),))})
    rows = cells(workspace.download([workspace.finished(table.id).id], "csv"))
    assert [row[heading] for row in rows] == ["lv", "lt"]


def test_an_argument_whose_column_has_a_name_of_ours_comes_back_from_a_download(workspace):
    data = "draft,correction\nHe go home.,He went home.\n"
    [table] = workspace.uploaded("a.csv", data, arg1="draft", arg2="correction")
    workspace.change(table.id, 0, {"1": Change(Labels(senses=("Temporal",)))})
    [again] = workspace.uploaded("b.csv", workspace.download([table.id], "csv"))
    assert state(again) == state(workspace.get(table.id))
