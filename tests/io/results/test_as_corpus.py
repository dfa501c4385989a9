"""Our own tables, read back after people have corrected them."""

import csv

import openpyxl
import pytest

import explicitate
from explicitate import Document, Gap, Notice, Relation, read_corpus
from explicitate.io.corpora.formats import read_together
from explicitate.io.corpora.gaps import gaps_of
from tests.io.corpora.samples import ICY, LATE, RESULT, delimited, write
from tests.models.parser.fakes import FakeModel

TEXT = "Hello. Because it rained, we stayed in. Ann left. She is a nurse. Night fell."
REASON = "Contingency.Cause.Reason"


def found(number, kind, arg1, arg2, senses=(), connective=None):
    def at(words):
        return ((TEXT.index(words), TEXT.index(words) + len(words)),)

    return Relation(
        *(arg1, arg2, kind, senses, (connective,) if connective else (), str(number), "rain", "en"),
        *(None, at(arg1), at(arg2), at(connective) if kind == "Explicit" else ()),
        arg2_first=at(arg2) < at(arg1),
        confidence=0.5,
    )


PARSED = (
    found(1, "Explicit", "we stayed in", "it rained", (REASON,), "Because"),
    found(2, "Implicit", "we stayed in", "Ann left", ("Comparison.Contrast",), "but"),
    found(3, "EntRel", "Ann left", "She is a nurse"),
    found(4, "AltLex", "Ann left", "She is a nurse", ("Expansion.Conjunction",)),
)


@pytest.fixture
def workbook(tmp_path):
    """A workbook of `parse`, with the cells of some relations changed, by their numbers."""

    def corrected(edits, name="a.xlsx"):
        documents = [Document("rain", TEXT, PARSED, "en", made_by="parse")]
        documents.append(Document("empty", "Hello.", made_by="parse"))
        explicitate.write_documents(documents, tmp_path / name)
        book = openpyxl.load_workbook(tmp_path / name)
        sheet = book.worksheets[0]
        for number, cells in edits.items():
            for column, value in cells.items():
                sheet.cell(number + 1, [cell.value for cell in sheet[1]].index(column) + 1, value)
        book.save(tmp_path / name)
        return tmp_path / name

    return corrected


def test_the_connective_the_order_and_the_context_of_parse_are_kept(workbook):
    corpus = read_corpus(workbook({1: {"correction": "reason"}}))
    [r] = corpus.relations
    assert (r.type, r.sense, r.connective, r.arg2_first) == ("Explicit", REASON, "Because", True)
    assert corpus.dropped == {"unlabelled": 3}
    shown = Gap("Because it rained", "we stayed in", "Hello.", "Ann left.", "en")
    assert list(gaps_of(corpus, [r], context=True)) == [shown]


@pytest.mark.parametrize(
    ("number", "cells", "expected"),
    [
        (1, {"type": "Implicit"}, ("Implicit", REASON, None)),
        (1, {"type": "norel"}, ("NoRel", None, None)),
        (1, {"correction": "AltLex"}, ("AltLex", REASON, "Because")),
        (2, {"type": "Explicit"}, ("Explicit", "Comparison.Contrast", None)),
        (2, {"pred_sense": "Temporal"}, ("Implicit", "Temporal", None)),
        (3, {"correction": "Temporal"}, ("Implicit", "Temporal", None)),
        (3, {"type": "AltLex", "correction": "Temporal"}, ("AltLex", "Temporal", None)),
        (3, {"correction": "EntRel"}, ("EntRel", None, None)),
    ],
)
def test_each_way_to_correct_a_row_counts(workbook, number, cells, expected):
    [r] = read_corpus(workbook({number: cells})).relations
    assert (r.type, r.sense, r.connective, r.id) == (*expected, f"rain:{number}")


def test_two_peoples_corrections_are_scored_against_each_other(workbook):
    hers = workbook({2: {"correction": "Contrast"}, 4: {"correction": "Conjunction"}})
    his = workbook({2: {"correction": "Temporal"}}, "b.xlsx")
    result = explicitate.evaluate(hers, predictions=his, types="all")
    assert result.score.accuracy.value == 50
    assert "b.xlsx: a person's correction is scored in place of pred_sense in 1 " in str(
        result.notes
    )


def test_a_file_scored_against_itself_scores_the_model(workbook):
    file = workbook({2: {"correction": "Temporal"}, 4: {"pred_sense": "Temporal"}})
    assert explicitate.evaluate(file, predictions=file, types="all").score.accuracy.value == 0


def test_annotates_output_has_every_relation_of_its_corrected_copy(tmp_path):
    document = explicitate.Labeller(FakeModel()).annotate(f"{ICY}. However, we ran. {LATE}.")
    explicitate.write_documents([document], tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [row | {"correction": row["pred_sense"]} for row in csv.DictReader(file)]
    # The first tables of `annotate` had no more than these columns.
    released = [dict([*row.items()][:14], correction=row["correction"]) for row in rows]
    for table in (rows, released):
        gold = read_corpus(delimited(tmp_path / "gold.csv", table))
        assert (gold.relations[0].connective, gold.relations[0].arg2) == ("However", "we ran.")
        score = explicitate.evaluate(gold, predictions=tmp_path / "out.csv", types="all").score
        assert (score.relations, score.accuracy.value) == (2, 100)


def test_shared_rows_count_once_and_conflicts_are_named(workbook):
    hers = {1: {"correction": "Contingency"}, 2: {"correction": "Temporal"}, 4: {"type": "NoRel"}}
    his = {1: {"correction": "result"}, 2: {"correction": "Expansion"}}
    with pytest.warns(Notice) as notices:
        corpora = read_together([workbook(hers), workbook(his, "b.xlsx")], accept_predictions=True)
    kept = {r.id: r.sense or r.type for corpus in corpora for r in corpus.relations}
    assert kept == {"rain:1": RESULT, "rain:3": "EntRel", "rain:4": "NoRel"}
    assert sum(len(corpus.relations) for corpus in corpora) == 3
    conflict = "'Ann left': Temporal in a.xlsx (rain:2), Expansion in b.xlsx (rain:2)"
    assert conflict in str(notices[0].message)


def test_a_settled_label_outranks_both_correctors():
    settled = {"arg1": ICY, "arg2": LATE, "correction": RESULT, "written_by": "agree 1"}
    with pytest.warns(Notice, match="also in another table"):
        [corpus] = read_together([[(ICY, LATE, "Temporal")], [(ICY, LATE, "Expansion")], [settled]])
    assert [r.sense for r in corpus.relations] == [RESULT]


def test_a_row_without_a_type_is_explicit_if_its_connective_has_a_place():
    row = {"arg1": ICY, "arg2": LATE, "correction": RESULT, "connective": "so"}
    corpus = read_corpus([row, row | {"connective_spans": "17..19"}])
    assert [r.type for r in corpus.relations] == ["Implicit", "Explicit"]


def test_conflicts_within_one_table_are_named_and_kept():
    with pytest.warns(Notice, match="conflicting labels, which are used with each: 1"):
        [corpus] = read_together([[(ICY, LATE, "Temporal"), (ICY, LATE, RESULT)]])
    assert len(corpus.relations) == 2


def test_a_column_of_the_users_named_correction_is_no_label():
    row = {"arg1": ICY, "arg2": "The bus come late", "Correction": "come > came"}
    with pytest.warns(Notice, match="'Correction' holds no labels"):
        assert read_corpus([row | {"sense": RESULT}]).relations[0].sense == RESULT
    with pytest.warns(Notice), pytest.raises(explicitate.InputError, match="has no labels"):
        read_corpus([row | {"pred_sense": RESULT}])
    both = row | {"pred_sense": RESULT, "correction": "Claim"}
    assert read_corpus([both]).relations[0].sense == "Claim"
    moved = row | {"Correction": "temporal", "pred_sense": RESULT}
    assert read_corpus([moved]).relations[0].sense == "Temporal"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_repeated_header_is_no_label(tmp_path, encoding):
    table = f"arg1,arg2,sense\n{ICY},{LATE},Claim\n".encode(encoding)
    with pytest.warns(Notice, match="repeats the header"):
        corpus = read_corpus(write(tmp_path / "joined.csv", table * 2))
    assert [r.sense for r in corpus.relations] == ["Claim"] * 2
