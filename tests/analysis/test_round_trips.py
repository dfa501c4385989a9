"""Tables that come back from R, pandas or a spreadsheet, or that two people have filled in."""

from dataclasses import replace

import pandas
import pytest

import explicitate as ex
from explicitate.io.corpora.formats import read_together
from explicitate.io.results.pairs import gap_reader
from explicitate.io.tables.table import table_of
from tests.analysis.made import AND, CAUSE, CONTRAST, text_of
from tests.io.documents.samples import EMPTY, document
from tests.io.results.sheets import rows_of, saved
from tests.io.results.test_corrections import FROZEN, written

pytestmark = pytest.mark.filterwarnings("ignore::explicitate.Notice")

TEXT = text_of("007", [CAUSE, CAUSE, AND, AND], year=2019, region="NA")


def table_rows(folder, *documents):
    ex.write_documents(documents, file := folder / "written.csv")
    return rows_of(file)


def from_r(file, rows, nothing="NA"):
    return saved(file, [{name: cell or nothing for name, cell in row.items()} for row in rows])


def counts(**how):
    return {row["label"]: row["count"] for row in ex.count(TEXT, **how) if row["count"]}


def confirmed():
    return [row | {"correction": "ok"} for row in ex.sample(TEXT, 4)]


@pytest.mark.parametrize("nothing", ["NA", "#NV"])
@pytest.mark.parametrize("kind", ["parse", "sample", "predict"])
def test_senses_in_a_column_of_ones_own_count_among_signs_for_nothing(tmp_path, kind, nothing):
    rows = [row | {"Anna": ""} for row in written(kind, tmp_path)]
    rows[1]["Anna"] = "Contrast"
    corpus = ex.read_corpus(from_r(tmp_path / "r.csv", rows, nothing), accept_predictions=True)
    assert [r.sense for r in corpus.relations if r.checked] == [CONTRAST]


def test_a_users_own_table_may_come_from_r(tmp_path):
    row = {"arg1": "A", "arg2": "B", "sense": AND, "correction": "", "split": "", "language": ""}
    rows = [row | {"correction": CAUSE}, row | {"arg1": "C"}, row | {"arg1": "D"}]
    found = ex.read_corpus(from_r(tmp_path / "r.csv", rows)).relations
    assert [r.sense for r in found] == [CAUSE, AND, AND]
    assert {(r.split, r.language) for r in found} == {(None, None)}


def test_what_r_writes_for_nothing_is_neither_a_language_nor_a_context():
    row = {"arg1": "A", "arg2": "NA", "before": "NA", "language": "NA"}
    table = table_of("pairs", row, [row])
    [gap] = map(gap_reader(table, "arg1", "arg2", None, None, None), table)
    assert (gap.arg2, gap.before, gap.language) == ("NA", "", None)


def test_fields_and_notes_come_back_as_they_were(tmp_path):
    rows = [row | {"note": ""} for row in table_rows(tmp_path, TEXT, text_of("b", [AND] * 2))]
    rows = [row | {"year": row["year"] and "2019.0"} for row in rows]
    rows[0]["note"] = "odd"
    first, second = ex.read_documents(from_r(tmp_path / "r.csv", rows))
    assert (first.meta, second.meta) == (TEXT.meta, {})
    assert [r.notes for r in first.relations] == [{"note": "odd"}, {}, {}, {}]


def test_a_copy_whose_numbers_were_retyped_has_the_same_relations(tmp_path):
    # The row of a document with no relation makes floats of the others' numbers.
    rows = table_rows(tmp_path, TEXT, replace(EMPTY, id="008"))
    rows[0]["correction"] = "Contrast"
    one, other = saved(tmp_path / "one.csv", rows), tmp_path / "other.csv"
    pandas.read_csv(one).replace("Contrast", "Temporal").to_csv(other, sep=";", decimal=",")
    row = next(r for r in ex.agree(one, other, accept_predictions=True) if r["level"] == "level1")
    assert (row["n"], row["observed"]) == (4, 0.75)
    corpora = read_together([one, other], accept_predictions=True)
    assert sum(len(corpus.relations) for corpus in corpora) == 3


def test_a_sample_finds_a_document_whose_name_was_taken_for_a_number(tmp_path):
    rows = [row | {"document": 7} for row in confirmed()]
    assert counts(checked=saved(tmp_path / "check.csv", rows)) == counts()


def test_our_apostrophes_come_off_without_the_byte_order_mark(tmp_path):
    talk = document("talk", "- Why. - So.", "en", ("Implicit", AND, "", "- Why", "- So"))
    ex.sample(talk, 1).write(file := tmp_path / "check.csv")
    pandas.read_csv(file).assign(correction="ok").to_csv(file)
    assert ex.read_corpus(file).relations[0].pair == ("- Why", "- So")


@pytest.mark.parametrize("mark", ["DOĞRU", "doğru"])
def test_a_turkish_tick_confirms(tmp_path, mark):
    rows = [row | {"correction": mark} for row in confirmed()]
    assert counts(checked=saved(tmp_path / "check.csv", rows)) == counts()


def test_missed_relations_count_in_any_copy_of_a_row(tmp_path):
    rows = [*ex.sample(TEXT, 4), *confirmed()]
    rows[4]["missed"] = "Implicit Temporal"
    assert counts(checked=saved(tmp_path / "joined.csv", rows)) == counts() | {"Temporal": 1}
    rows[0]["missed"] = "none"
    with pytest.raises(ex.InputError, match="line 2: a copy of this row differs in `missed`"):
        counts(checked=saved(tmp_path / "joined.csv", rows))


@pytest.mark.parametrize("between", [", ", "\n"])
def test_missed_relations_may_be_listed_with_commas_or_on_lines(tmp_path, between):
    rows = confirmed()
    rows[0]["missed"] = between.join(["Explicit Temporal first, then", "Contrast", "EntRel"])
    found = counts(checked=saved(tmp_path / "check.csv", rows))
    assert found == counts() | {"Temporal": 1, "Comparison": 1, "EntRel": 1}


def test_rows_that_were_deleted_from_a_sample_are_remarked_on(tmp_path):
    with pytest.warns(ex.Notice, match="lacks 1 row of the sample"):
        ex.count(TEXT, checked=saved(tmp_path / "check.csv", confirmed()[1:]))


def test_a_shift_is_confirmed_in_any_copy_of_its_row(tmp_path):
    shifts = [row | {"document": "007"} for row in rows_of(FROZEN / "shifts_v2.csv")]
    found = ex.compare(saved(tmp_path / "shifts.csv", shifts))
    one = [row | {"correction": "ok" * (n < 3)} for n, row in enumerate(found.sample(6))]
    other = [row | {"correction": "ok" * (not row["correction"]), "document": 7} for row in one]
    [row, *_] = ex.compare(found, checked=saved(tmp_path / "joined.csv", one + other)).summary
    assert row["checked"] == 6
