import io
import sys

import pytest
import xlsxwriter

import explicitate
from explicitate.core.errors import InputError
from explicitate.io.corpora.formats import read_corpus
from explicitate.io.corpora.splits import parts
from tests.io.corpora.samples import ICY, LATE, RESULT, delimited, write


@pytest.fixture
def read(tmp_path):
    def call(*rows, **options):
        rows = [row if isinstance(row, dict) else {"sense": row} for row in rows]
        file = delimited(tmp_path / "mine.csv", [{"arg1": ICY, "arg2": LATE} | row for row in rows])
        return read_corpus(file, **options)

    return call


def senses(corpus):
    return [relation.sense for relation in corpus.relations]


def test_a_correction_outranks_a_label_and_predictions_count_only_if_accepted(read):
    rows = [
        {"label": "Expansion", "pred_sense": "Temporal", "Correction": "Comparison"},
        {"label": "Expansion", "pred_sense": "Temporal"},
        {"pred_sense": "Temporal"},
    ]
    assert senses(read(*rows)) == ["Comparison", "Expansion"]
    assert read(*rows).dropped == {"unlabelled": 1}
    assert senses(read(*rows, accept_predictions=True)) == ["Comparison", "Expansion", "Temporal"]
    with pytest.raises(InputError, match=r"no labels.*accept_predictions=True"):
        read(rows[2])


def test_pdtb_senses_however_they_are_typed(read):
    typed = ["CONTINGENCY.cause.result ", "Result", "contingency . Cause . Result", "CAUSE.RESULT"]
    assert senses(read(*typed, "CONTİNGENCY.CAUSE.RESULT")) == [RESULT] * 5
    assert senses(read("Cause", "contrast")) == ["Contingency.Cause", "Comparison.Contrast"]
    assert read("Cause; Temporal").relations[0].senses == ("Contingency.Cause", "Temporal")


def test_an_inventory_of_ones_own_is_kept(read):
    own = ["Cause", "elaboration", "ELABORATION", "conditional", "priežastis"]
    assert senses(read(*own)) == ["Cause", "elaboration", "elaboration", *own[3:]]
    assert senses(read("Cause (weak)", "Cause (strong)")) == ["Cause (weak)", "Cause (strong)"]
    added = ["Expansion", "cause", "Comparison", "Temporal", "Expansion", "Other", "other"]
    assert senses(read(*added))[1::4] == ["Contingency.Cause", "Other"]


@pytest.mark.parametrize(
    ("others", "slip", "complaint"),
    [
        (RESULT, "Expansion.Conjuction", "Did you mean Expansion.Conjunction"),
        (RESULT, "Expansion.Whatever", "Did you mean Expansion"),
        ("cause", "contrst", "Did you mean Comparison.Contrast"),
        (RESULT, "ask Rasa", "write it once as 'own: ask Rasa'"),
    ],
)
def test_a_slip_among_pdtb_labels_names_its_row(read, others, slip, complaint):
    with pytest.raises(InputError, match=rf"mine\.csv, line 3: '{slip}'.*{complaint}"):
        read(others, slip, others)


def test_optional_columns(read):
    row = {"sense": RESULT, "Type": "explicit", "connective": "so", "arg2": "So, we slid."}
    row |= {"document": "bus", "split": "Validation", "language": "en-GB", "id": "r7"}
    [r] = read(row).relations
    assert (r.type, r.arg2, r.connective, r.id) == ("Explicit", "we slid.", "so", "r7")
    assert (r.document, r.split, r.language) == ("bus", "dev", "en")
    for typed in ("LIT", "lt.", "ｌｔ"):
        assert read(row | {"language": typed}).relations[0].language == "lt"


def test_a_corrected_table_of_annotate(read):
    rows = [
        {"pred_type": "EntRel", "correction": RESULT},
        {"pred_type": "Implicit", "pred_sense": RESULT, "correction": "norel"},
        {"pred_type": "Explicit", "pred_sense": RESULT, "correction": "Temporal"},
        {"pred_type": "EntRel"},
    ]
    corpus = read(*rows)
    assert [r.type for r in corpus.relations] == ["Implicit", "NoRel", "Explicit"]
    assert corpus.dropped == {"unlabelled": 1}
    assert read(*rows, accept_predictions=True).relations[3].type == "EntRel"


def test_a_table_is_whole_unless_a_split_is_asked_for(read):
    assert list(parts(read(*[RESULT] * 20))) == ["all"]
    split = parts(read(*[RESULT] * 20, split_scheme="seeded"))
    assert {part: len(held) for part, held in split.items()} == {"train": 16, "dev": 2, "test": 2}


def test_rows_that_cannot_be_used_are_counted(read):
    assert read(RESULT, {"sense": RESULT, "arg2": " "}).dropped == {"empty argument": 1}
    with pytest.raises(InputError, match="empty argument: 1"):
        read({"sense": RESULT, "arg2": ""})


def test_a_spreadsheets_own_way_of_saving(tmp_path):
    text = (
        "Mano poros\r\n\r\nArg 1;ARG2;Sense\r\nKelias buvo slidus;Autobusas vėlavo;result\r\n;;\r\n"
    )
    [relation] = read_corpus(write(tmp_path / "a.csv", text.encode("utf-16"))).relations
    assert (relation.arg2, relation.sense) == ("Autobusas vėlavo", RESULT)


def test_a_sheet_and_other_headings(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as workbook:
        for name, label in [("old", "Expansion"), ("new", RESULT)]:
            sheet = workbook.add_worksheet(name)
            sheet.write_row(0, 0, ["first", "second", "gold"])
            sheet.write_row(1, 0, [ICY, LATE, label])
    columns = {"arg1": "first", "arg2": "second", "label": "gold"}
    corpus = explicitate.read_corpus(tmp_path / "a.xlsx", sheet="new", columns=columns)
    assert senses(corpus) == [RESULT]
    with pytest.raises(InputError, match="no column 'gold' to name"):
        read_corpus(tmp_path / "a.xlsx", columns={"gold": "label"})


def test_a_table_on_standard_input(monkeypatch):
    table = io.BytesIO(f"arg1,arg2,sense\n{ICY},{LATE},result\n".encode())
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(table))
    assert senses(read_corpus("-")) == [RESULT]


def test_columns_of_the_user_s_own_named_type_and_language_do_no_harm(read):
    [relation] = read({"sense": "Temporal", "type": "news", "language": "Lithuanian"}).relations
    assert (relation.type, relation.language) == ("Implicit", "lithuanian")
    with pytest.raises(InputError, match="line 3: the relation type 'Explict'"):
        read({"sense": "Temporal", "type": "Explicit"}, {"sense": "Temporal", "type": "Explict"})
