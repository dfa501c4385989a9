"""What a person corrected means the same to every reader, in every kind of table that we write."""

import random
from collections import Counter
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import openpyxl
import pytest

import explicitate
from explicitate import InputError, Labeller, Notice, read_corpus, read_documents, write_documents
from explicitate.api.sharing import SharedLabeller
from explicitate.io.corpora.formats import read_together
from explicitate.io.results.corrections import corrections_guard
from explicitate.io.results.destination import export_bytes
from explicitate.review.pairs import table_bytes
from explicitate.review.texts import document_of
from explicitate.review.uploads import Upload
from tests.io.documents.samples import ALL, POOL, document
from tests.io.results.sheets import rows_of, saved
from tests.io.tables.fakes import LengthModel

pytestmark = pytest.mark.filterwarnings("ignore::explicitate.Notice")

FROZEN = Path(__file__).parents[2] / "frozen"
REASON, RESULT = "Contingency.Cause.Reason", "Contingency.Cause.Result"
CONTRAST = "Comparison.Contrast"
MODEL = Labeller(LengthModel())


def story(name, sentences):
    """Each sentence is the result of the one before it."""
    parts = [f"Thing {number} of {name} went its own long way" for number in range(sentences)]
    found = [("Implicit", RESULT, "so", a, b) for a, b in pairwise(parts)]
    return document(name, ". ".join(parts) + ".", "en", *found)


STORY = story("tale", 5)


def written(kind, folder):
    """The rows of a table of four relations, each predicted to be a Result."""
    file = folder / f"{kind}.xlsx"
    if kind == "parse":
        write_documents(STORY, file)
    elif kind == "sample":
        explicitate.sample(STORY, 4).write(file)
    else:
        pairs = [{"arg1": r.arg1, "arg2": r.arg2} for r in STORY.relations]
        (folder / "pairs.jsonl").write_text("\n".join(map(repr, pairs)).replace("'", '"'))
        MODEL.predict_table(folder / "pairs.jsonl", file)
    return sorted(rows_of(file), key=lambda row: row["arg1"])


@pytest.fixture(params=["parse", "sample", "predict"])
def rows(request, tmp_path):
    return written(request.param, tmp_path)


def on_the_page(file):
    reviews = Upload(file.name).reviews(file.read_bytes(), SharedLabeller(MODEL))
    checked = (item.labels for review in reviews for item in review.items if item.labels)
    return Counter(next(iter(labels.senses), labels.type) for labels in checked)


def trained_on(file):
    return Counter(r.sense or r.type for r in read_corpus(file).relations)


def counted(file):
    return Counter({row["label"]: row["count"] for row in explicitate.count(file, of="sense")})


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ({"correction": " cause > REASON"}, REASON),
        ({"correction": f"Implicit {REASON}"}, REASON),
        *(({"correction": mark}, RESULT) for mark in ("ok", "Yes.", "✔️", "TRUE", "WAHR")),
        ({"pred_sense": "Reason"}, REASON),
        ({"pred_sense": "entrel"}, "EntRel"),
        ({"correction": "No relation"}, "NoRel"),
        ({"pred_level1": "temporal"}, "Temporal"),
        ({"pred_level2": "Purpose"}, "Contingency.Purpose"),
        ({"pred_level1": "Comparison", "pred_sense": CONTRAST}, CONTRAST),
        ({"pred_level1": "Comparison", "correction": "contrast"}, CONTRAST),
        ({"pred_sense": "Reason", "correction": "x"}, REASON),
        ({"type": "NoRel", "correction": "ok"}, "NoRel"),
        ({"correction": "Evidence"}, "Evidence"),
        ({"sense": "reason"}, REASON),
        ({"Corrections": "ok"}, RESULT),
        ({"Anna": "Contrast"}, CONTRAST),
        ({"correction": "Reason", "label": "keep", "split": "A", "checked": "yes"}, REASON),
    ],
)
def test_each_way_to_correct_a_row(rows, tmp_path, cells, expected):
    rows[1] |= cells
    file = saved(tmp_path / "edited.csv", rows)
    assert trained_on(file) == on_the_page(file) == {expected: 1}
    assert +counted(file) == Counter([expected, *[RESULT] * 3])
    assert read_corpus(file).splits == []
    assert "1, the first in row 3" in corrections_guard()(file, False)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"correction": "Contrst"}, "'Contrst' in `correction` .* Did you mean " + CONTRAST),
        ({"correction": "Temp"}, "Did you mean Temporal"),
        ({"pred_sense": "banana"}, "'banana' in `pred_sense` .* The nearest is .* 'own: banana'"),
        ({"correction": "no"}, "'no' in `correction` does not say what is right"),
        ({"pred_sense": "Reason", "correction": "ok"}, "`pred_sense` contradicts 'ok'"),
        ({"pred_level1": "Temporal", "correction": CONTRAST}, "`pred_level1` contradicts"),
        ({"type": "NoRel", "correction": CONTRAST}, "'NoRel' in `type` contradicts"),
        ({"sense": REASON, "corrections": CONTRAST}, "columns 'sense' and 'corrections'"),
        ({"stored": '{"version": 3}'}, "Upgrade explicitate"),
    ],
)
def test_what_is_unclear_is_refused_by_every_reader(rows, tmp_path, cells, message):
    rows[0]["correction"] = "Result"
    rows[1] |= cells
    for read in (trained_on, on_the_page, counted):
        with pytest.raises(InputError, match=message):
            read(saved(tmp_path / "edited.csv", rows))


def test_a_doubted_row_is_not_checked_and_not_accepted(rows, tmp_path):
    for row, mark in zip(rows, ["?", "-", "Reason?"]):
        row["correction"] = mark
    with pytest.warns(Notice, match="3 rows marked with . or -"):
        corpus = read_corpus(saved(tmp_path / "edited.csv", rows), accept_predictions=True)
    assert (len(corpus.relations), corpus.dropped) == (1, {"unlabelled": 3})


def test_a_label_of_ones_own_beside_the_pdtbs_is_declared_once(rows, tmp_path):
    for row, label in zip(rows, ["ok", "other", "own: Other"]):
        row["correction"] = label
    file = saved(tmp_path / "edited.csv", rows)
    assert trained_on(file) == {RESULT: 1, "Other": 2}
    if "document" in rows[0]:
        write_documents(read_documents(file), again := tmp_path / "again.xlsx")
    else:
        MODEL.predict_table(file, again := tmp_path / "again.xlsx")
    assert trained_on(again) == {RESULT: 1, "Other": 2}


def test_a_row_pasted_twice_counts_once_unless_its_copies_differ(rows, tmp_path):
    rows.append(rows[1] | {"correction": "Reason"})
    assert +counted(saved(tmp_path / "edited.csv", rows)) == {RESULT: 3, REASON: 1}
    rows[1]["correction"] = "ok"
    with pytest.raises(InputError, match=r"line 6: .* at 3 with another label"):
        counted(saved(tmp_path / "edited.csv", rows))


@pytest.mark.parametrize("place", [0, 4])
def test_a_copy_of_only_the_cells_that_one_can_see_counts_once(rows, tmp_path, place):
    rows.insert(place, rows[1] | {"correction": "Reason", "stored": ""})
    file = saved(tmp_path / "edited.csv", rows)
    assert +counted(file) == {RESULT: 3, REASON: 1}
    assert trained_on(file) == on_the_page(file) == {REASON: 1}


def test_a_table_may_come_back_from_r(rows, tmp_path):
    rows[1]["correction"] = "Reason"
    rows = [{name: cell or "NA" for name, cell in row.items()} for row in rows]
    file = saved(tmp_path / "edited.csv", rows)
    assert trained_on(file) == on_the_page(file) == {REASON: 1}


def test_an_argument_may_be_what_r_writes_for_nothing(tmp_path):
    odd = document("NA", "Is it? NA", "en", ("Implicit", RESULT, "so", "Is it?", "NA"))
    write_documents(odd, file := tmp_path / "a.csv")
    assert list(read_documents(file)) == [odd]


def test_a_column_of_corrections_may_stand_before_all_others(rows, tmp_path):
    rows = [{"Anna": cell} | row for cell, row in zip(["OK", "Reason", "", ""], rows)]
    assert trained_on(saved(tmp_path / "edited.csv", rows)) == {RESULT: 1, REASON: 1}


def test_predictions_in_json_lines_are_counted(tmp_path):
    written("predict", tmp_path)
    MODEL.predict_table(tmp_path / "pairs.jsonl", tmp_path / "out.jsonl")
    assert +counted(tmp_path / "out.jsonl") == {RESULT: 4}


@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_a_doubt_survives_the_page(tmp_path, format):
    rows = written("parse", tmp_path)
    rows[1]["correction"] = "Reason?"
    file = saved(tmp_path / "doubted.csv", rows)
    [review] = Upload(file.name).reviews(file.read_bytes(), SharedLabeller(MODEL))
    (again := tmp_path / f"again.{format}").write_bytes(export_bytes([document_of(review)], format))
    assert len(read_corpus(again, accept_predictions=True).relations) == 3
    write_documents(read_documents(again), last := tmp_path / "last.csv")
    assert [row["correction"] for row in rows_of(last)] == ["", "Reason?", "", ""]
    assert "meta_correction" not in rows_of(last)[0]


def test_rows_sorted_without_the_hidden_column_are_refused(rows, tmp_path):
    rows[0]["stored"], rows[1]["stored"] = rows[1]["stored"], rows[0]["stored"]
    for read in (trained_on, on_the_page, counted):
        with pytest.raises(InputError, match=r"line 2: .* only some columns were sorted"):
            read(saved(tmp_path / "edited.csv", rows))


def test_the_hidden_column_of_a_workbook_is_never_the_last(tmp_path):
    write_documents(STORY, file := tmp_path / "a.xlsx")
    assert [cell.value for cell in openpyxl.load_workbook(file).active[1]][-2] == "stored"


def test_an_edited_pair_loses_the_models_label(tmp_path):
    rows = written("predict", tmp_path)
    rows[0]["arg2"] = "Nothing came of it"
    rows[1] |= {"arg2": "Nothing came of it", "correction": "Contrast"}
    rows[2]["arg2"] = f" “{rows[2]['arg2']}.”"
    file = saved(tmp_path / "edited.csv", rows)
    with pytest.warns(Notice, match="line 2: an argument has been edited"):
        assert +counted(file) == {CONTRAST: 1, RESULT: 2}
    [review] = Upload(file.name).reviews(file.read_bytes(), SharedLabeller(MODEL))
    assert [bool(item.found) for item in review.items] == [False, False, True, True]


@pytest.mark.parametrize("file", ["parse_table_v1.csv", "parse_table_v2.csv"])
def test_an_argument_that_is_not_the_texts_is_refused(tmp_path, file):
    rows = rows_of(FROZEN / file)
    rows[0] |= {"arg1": "the pool opened", "correction": "ok"}
    for read in (trained_on, on_the_page, counted):
        with pytest.raises(InputError, match=r"line 2: `arg1` has been edited.*'the pool closed'"):
            read(saved(tmp_path / "edited.csv", rows))


def test_a_row_that_a_person_adds_needs_a_label(tmp_path):
    rows = written("parse", tmp_path)
    arg2 = {name: cell for name, cell in rows[2].items() if name.startswith("arg2")}
    rows.append(rows[0] | arg2 | {"relation": "5"})
    with pytest.raises(InputError, match="line 6: the model has not seen these arguments"):
        counted(saved(tmp_path / "edited.csv", rows))
    rows[-1] |= {"correction": "Contrast", "stored": ""}
    [found] = read_documents(saved(tmp_path / "edited.csv", rows))
    assert found.relations[:4] == STORY.relations
    assert (found.relations[4].sense, found.relations[4].checked) == (CONTRAST, True)


def test_a_table_remembers_the_columns_of_its_arguments(tmp_path):
    (tmp_path / "in.csv").write_text(
        "arg1,Satz 1,Satz 2\nmine,Es regnete sehr lange.,Wir gingen.\n"
    )
    MODEL.predict_table(tmp_path / "in.csv", tmp_path / "a.csv", arg1="satz 1", arg2="satz 2")
    file = saved(tmp_path / "b.csv", [rows_of(tmp_path / "a.csv")[0] | {"pred_sense": "Reason"}])
    assert read_corpus(file).relations[0].pair == ("Es regnete sehr lange.", "Wir gingen.")
    assert trained_on(file) == on_the_page(file) == +counted(file) == {REASON: 1}
    assert MODEL.predict_table(file)[0]["correction"] == REASON


def test_a_confirmation_outlasts_another_models_answer(tmp_path):
    rows = written("predict", tmp_path)
    rows[0]["correction"] = "ok"
    assert MODEL.predict_table(saved(tmp_path / "a.csv", rows))[0]["correction"] == RESULT


def test_gold_labels_and_a_split_that_came_with_the_input_are_read_as_before(tmp_path):
    (tmp_path / "in.csv").write_text("arg1,arg2,sense,split\na,b,cause,train\nc,d,no,test\n")
    MODEL.predict_table(tmp_path / "in.csv", tmp_path / "out.csv")
    assert read_corpus(tmp_path / "out.csv").relations == read_corpus(tmp_path / "in.csv").relations


def test_two_tables_that_are_joined_keep_their_documents_apart(tmp_path):
    longer = replace(story("tale", 7), language="de")
    write_documents(longer, tmp_path / "other.csv")
    file = saved(
        tmp_path / "both.csv", written("parse", tmp_path) + rows_of(tmp_path / "other.csv")
    )
    assert list(read_documents(file)) == [STORY, longer]


def test_a_document_is_renamed_in_all_its_rows_or_in_none(tmp_path):
    rows = [row | {"document": "new"} for row in written("parse", tmp_path)]
    assert [d.id for d in read_documents(saved(tmp_path / "a.csv", rows))] == ["new"]
    rows[1]["document"] = "old"
    with pytest.raises(InputError, match="calls one document both 'new' and 'old'"):
        counted(saved(tmp_path / "a.csv", rows))


@pytest.mark.parametrize("format", ["xlsx", "csv", "jsonl"])
def test_notes_survive_the_page(tmp_path, format):
    rows = written("parse", tmp_path)
    rows[1] |= {"My notes": "ask Bo", "label": "keep"}
    file = saved(tmp_path / "noted.csv", rows)
    [review] = Upload(file.name).reviews(file.read_bytes(), SharedLabeller(MODEL))
    [found] = read_documents(export_bytes([document_of(review)], format), name=f"a.{format}")
    assert [r.notes for r in found.relations] == [
        {},
        {"My notes": "ask Bo", "label": "keep"},
        {},
        {},
    ]


def test_the_pages_table_of_pairs_shows_what_is_typed_over_it(tmp_path):
    file, model = saved(tmp_path / "a.csv", written("predict", tmp_path)), SharedLabeller(MODEL)
    [review] = Upload(file.name).reviews(file.read_bytes(), model)
    file.write_bytes(table_bytes(review, "csv", model, ()))
    first, *others = rows_of(file)
    assert trained_on(saved(file, [first | {"pred_sense": REASON}, *others])) == {REASON: 1}


def test_a_text_that_is_there_twice_trains_once(tmp_path):
    write_documents([STORY, replace(STORY, id="copy"), STORY], file := tmp_path / "a.csv")
    rows = rows_of(file)
    for number in (0, 4, 5, 8):
        rows[number]["correction"] = "ok"
    [corpus] = read_together([saved(file, rows)])
    assert [(r.document, r.arg1) for r in corpus.relations] == [
        ("tale", r.arg1) for r in STORY.relations[:2]
    ]


@pytest.mark.parametrize(
    ("kept", "lost"),
    [(slice(0, 1), "part of the text of 1 document"), (slice(0, 99), "whole documents")],
)
def test_a_table_that_has_lost_text_gives_labels_but_no_rates(tmp_path, kept, lost):
    write_documents([story("long", 100), STORY], file := tmp_path / "a.csv")
    rows = [row | {"correction": "ok"} for row in rows_of(file)[kept]]
    with pytest.raises(InputError, match=f"deleted, and with them {lost}"):
        counted(saved(file, rows))
    assert trained_on(file) == {RESULT: len(rows)}
    without_texts = [{name: row[name] for name in row if name != "stored"} for row in rows]
    assert +counted(saved(file, without_texts)) == {RESULT: len(rows)}


@pytest.mark.parametrize("column", ["document", "relation", "arg1_start", "arg1_spans"])
def test_agree_names_a_missing_column(tmp_path, column):
    rows = [row | {"correction": "ok"} for row in written("sample", tmp_path)]
    lacking = [{name: row[name] for name in row if name != column} for row in rows]
    with pytest.raises(InputError, match=f"bo lacks the column '{column}'"):
        explicitate.agree(saved(tmp_path / "ann.csv", rows), saved(tmp_path / "bo.csv", lacking))


@pytest.mark.parametrize(
    ("file", "cells", "expected"),
    [
        ("sample_v1.csv", {"pred_sense": "Temporal"}, "Temporal"),
        ("sample_v1.csv", {"pred_level1": "Temporal"}, "Temporal"),
        ("annotate_table_v0.csv", {"type": "EntRel"}, "EntRel"),
        ("parse_table_v1.csv", {"pred_sense": "Result"}, RESULT),
        ("predict_table_v1.csv", {"pred_sense": "Purpose"}, "Contingency.Purpose"),
        ("predict_table_v2.csv", {"pred_sense": "Reason"}, REASON),
    ],
)
def test_what_is_typed_over_a_frozen_table_is_seen(tmp_path, file, cells, expected):
    first, *others = rows_of(FROZEN / file)
    rows = [first | {"correction": ""} | cells, *others]
    found = read_corpus(saved(tmp_path / file, rows)).relations[0]
    assert (found.sense or found.type, found.checked) == (expected, True)


EDITS = [
    {"correction": "ok"},
    {"correction": "?"},
    {"correction": "substitution"},
    {"correction": "NoRel"},
    {"pred_sense": "Similarity"},
    {"pred_level1": "Comparison"},
    {"type": "EntRel"},
    {"remark": "look again"},
    {"correction": "Contrst"},
    {"pred_level2": "Temporal.Asynchronous", "correction": "Manner"},
]


def edit_at_random(rows, chance):
    """Returns the rows, and whether every relation is still there."""
    size = len({row["stored"] for row in rows})
    for _ in range(chance.randint(1, 6)):
        match chance.choice(["sort", "filter", "delete", "repeat", "type", "type", "type"]):
            case "sort":
                column = chance.choice(["arg2", "pred_sense", "type", "relation"])
                rows.sort(key=lambda row: row[column], reverse=chance.random() < 0.5)
            case "filter":
                hidden = chance.choice(["Implicit", "EntRel", "AltLex"])
                rows = [row for row in rows if row["type"] != hidden]
            case "delete":
                del rows[chance.randrange(1, len(rows))]
            case "repeat":
                rows.insert(chance.randrange(len(rows)), dict(chance.choice(rows)))
            case "type":
                chance.choice([row for row in rows if row["arg1"]]).update(chance.choice(EDITS))
    return rows, len({row["stored"] for row in rows}) == size


@pytest.mark.parametrize("seed", range(60))
def test_every_reader_takes_random_edits_alike(tmp_path, seed):
    documents = [*ALL, replace(POOL, id="again", text=POOL.text + " The end.")]
    write_documents(documents, original := tmp_path / "original.csv")
    rows, is_complete = edit_at_random(rows_of(original), random.Random(seed))
    rows[0]["correction"] = rows[0]["correction"] or "ok"
    file = saved(tmp_path / "edited.csv", rows)

    def outcome(read):
        try:
            return read(file)
        except InputError as error:
            return str(error).partition("edited.csv")[2]

    found, corpus = outcome(lambda file: list(read_documents(file))), outcome(trained_on)
    if isinstance(found, str):
        readers = (
            counted,
            on_the_page,
            explicitate.concordance,
            lambda f: explicitate.sample(f, 1),
        )
        assert {*map(outcome, readers)} == {found}
        # Training needs no whole texts.
        assert corpus == found or ("have been deleted" in found and not is_complete)
        return
    assert [(d.id, d.text, d.words, d.sentences) for d in found] == [
        (d.id, d.text, d.words, d.sentences) for d in documents
    ]
    relations = [r for d in found for r in d.relations]
    assert sorted((r.document, r.id) for r in relations) == sorted(
        {(row["document"], row["relation"]) for row in rows if row["arg1"]}
    )
    assert +counted(file) == Counter(r.sense or r.type for r in relations)
    if checked := Counter(r.sense or r.type for r in relations if r.checked):
        assert corpus == on_the_page(file) == checked
        write_documents(found, again := tmp_path / "again.jsonl")
        assert {row["observed"] for row in explicitate.agree(file, again)} <= {1, None}


@pytest.fixture
def cases(data):
    if not (folder := data.parent / "cases" / "corrections").is_dir():
        pytest.skip(f"{folder} is not there")
    return folder


@pytest.mark.real_corpus
@pytest.mark.parametrize("name", ["good", "ok", "column_sense", "typed_level1", "typed_level3"])
def test_workbooks_of_the_last_release_as_people_corrected_them(cases, name):
    file = cases / f"parse_{name}.xlsx"
    expected = {"Comparison": 14, "Contingency": 18, "Expansion": 15, "Temporal": 16}
    expected |= {"EntRel": 3, "NoRel": 1}
    assert {
        r["label"]: r["count"] for r in explicitate.count(file) if r["words"] == 463
    } == expected
    assert trained_on(file) == on_the_page(file) == +counted(file)


@pytest.mark.real_corpus
def test_a_workbook_of_the_last_release_that_was_sorted_apart(cases):
    for read in (trained_on, on_the_page, counted):
        with pytest.raises(InputError, match="only some columns were sorted"):
            read(cases / "parse_sorted_visible.xlsx")


def test_a_stored_text_that_has_changed_its_length_is_refused(tmp_path):
    rows = written("parse", tmp_path)
    rows = [row | {"stored": row["stored"].replace("Thing", "Thi\u0301ng")} for row in rows]
    with pytest.raises(InputError, match="`stored` of this document has grown"):
        counted(saved(tmp_path / "a.csv", rows))


def test_a_result_that_lacks_a_column_is_told_which(tmp_path):
    rows = [{c: row[c] for c in row if c != "arg2_end"} for row in written("parse", tmp_path)]
    with pytest.raises(InputError, match="has no column 'arg2_end'"):
        counted(saved(tmp_path / "a.csv", rows))
