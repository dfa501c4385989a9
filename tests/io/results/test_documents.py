"""What `parse` and `annotate` write comes back whole, with a person's corrections."""

import io
import json
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given

from explicitate import Document, InputError, Notice, Relation, Sentence, read_corpus
from explicitate.core.documents import predicted
from explicitate.io.documents.reading import read_documents
from explicitate.io.results.destination import export_bytes, write_documents
from explicitate.io.results.schema import document_from_record, document_record
from explicitate.models.parsing import annotate_many
from tests.io.documents.samples import ALL, EMPTY, POOL, reviewed
from tests.io.results.sheets import rows_of, saved
from tests.models.parser.fakes import FakeModel
from tests.models.parser.strategies import languages, texts

FROZEN = Path(__file__).parents[2] / "frozen"
STORED = ["jsonl", "csv", "tsv", "xlsx", "parquet"]


def back(documents, format):
    return list(read_documents(export_bytes(documents, format), name=f"out.{format}"))


def records(documents):
    return [document_record(document) for document in documents]


def edited(folder, change, documents=(POOL,)):
    """The documents after `change` has been made to the rows of their CSV file."""
    write_documents(documents, file := folder / "out.csv")
    rows = [row | {"correction": ""} for row in rows_of(file)]
    change(rows)
    saved(file, rows)
    return list(read_documents(file))


@pytest.mark.parametrize("format", STORED)
def test_written_documents_read_back_the_same(format):
    documents = [*ALL, reviewed(), Document("", "", made_by="parse")]
    found = back(documents, format)
    assert found == documents
    assert records(found) == records(documents)
    assert [document.words for document in found] == [34, 3, 4, 11, 34, 0]


@pytest.mark.parametrize("format", ["jsonl", "csv"])
@given(text=texts, language=languages)
def test_any_annotated_text_reads_back_the_same(format, text, language):
    documents = list(annotate_many(FakeModel(), [Document("a", text, language=language)]))
    assert back(documents, format) == documents


def test_a_text_too_long_for_one_cell_reads_back_from_a_workbook():
    document = replace(EMPTY, text=EMPTY.text + '\x01"long" ' * 9000)
    assert back([document], "xlsx") == [document]


def test_a_table_sorted_by_confidence_gives_the_documents_in_their_order(tmp_path):
    doubtful = [replace(r, confidence=1 / number) for number, r in enumerate(POOL.relations, 1)]
    documents = [replace(POOL, relations=tuple(doubtful)), *ALL[1:]]
    write_documents(documents, tmp_path / "out.xlsx", sort="uncertain")
    assert list(read_documents(tmp_path / "out.xlsx")) == documents


@pytest.mark.parametrize("name", ["parse_v1.jsonl", "parse_table_v1.csv", "parse_table_v2.csv"])
def test_the_frozen_samples_open(name):
    assert records(read_documents(FROZEN / name)) == records([*ALL, reviewed()])


def test_the_released_json_lines_open_with_a_text_made_of_their_arguments():
    [document] = read_documents(FROZEN / "annotate_v1.jsonl")
    assert (document.id, document.made_by, document.words) == ("rain", "annotate", 29)
    assert document.text.startswith(
        "It rained 🌧 all\r\nday. We stayed in. However, Ann left.    She"
    )
    assert [sentence.paragraph for sentence in document.sentences] == [0, 0, 0, 1, 1, 1, 1]
    assert document.relations[3].connective_spans == ((103, 110),)


def test_a_released_table_opens_as_its_json_lines_do():
    [expected] = read_documents(FROZEN / "annotate_v1.jsonl")
    with pytest.warns(Notice, match="made up from the arguments"):
        assert list(read_documents(FROZEN / "annotate_table_v0.csv")) == [expected]


@pytest.mark.parametrize(
    ("row", "cells", "expected"),
    [
        (0, {"correction": "reason"}, ("Explicit", ("Contingency.Cause.Reason",), "Because")),
        (0, {"correction": " TEMPORAL "}, ("Explicit", ("Temporal",), "Because")),
        (0, {"pred_sense": "Result"}, ("Explicit", ("Contingency.Cause.Result",), "Because")),
        (0, {"correction": "norel"}, ("NoRel", (), None)),
        (0, {"type": "entrel"}, ("EntRel", (), None)),
        (0, {"type": "AltLex"}, ("AltLex", ("Contingency.Cause.Reason",), "Because")),
        (0, {"type": "Implicit"}, ("Implicit", ("Contingency.Cause.Reason",), None)),
        (3, {"correction": "Contrast"}, ("Implicit", ("Comparison.Contrast",), None)),
        (3, {"correction": "Result"}, ("Implicit", ("Contingency.Cause.Result",), "so")),
        (5, {"correction": "Contrast"}, ("Implicit", ("Comparison.Contrast",), None)),
        (5, {"correction": "EntRel"}, ("EntRel", (), None)),
    ],
)
def test_a_correction_is_applied_and_the_models_answer_kept(tmp_path, row, cells, expected):
    [document] = edited(tmp_path, lambda rows: rows[row].update(cells))
    relation = document.relations[row]
    assert (relation.type, relation.senses, relation.connective) == expected
    assert [r for r in document.relations if r.checked] == [relation]
    assert tuple(map(predicted, document.relations)) == POOL.relations
    assert back([document], "csv") == [document]


def test_an_emptied_correction_gives_the_models_answer_back(tmp_path):
    [document] = edited(tmp_path, lambda rows: rows[1].update(type="Explicit"), [reviewed()])
    assert document.relations[:2] == POOL.relations[:2]


def test_deleted_rows_are_gone_and_the_text_stays(tmp_path):
    [document] = edited(tmp_path, lambda rows: [rows.pop(4), rows.pop(0)])
    assert document == replace(POOL, relations=(*POOL.relations[1:4], *POOL.relations[5:]))


def test_a_users_column_is_meta_if_it_has_one_value_for_the_document(tmp_path):
    def change(rows):
        for number, row in enumerate(rows):
            row.update(genre="blog", speaker="Ann", remark=str(number))

    [document] = edited(tmp_path, change)
    assert document.meta == {**POOL.meta, "genre": "blog", "speaker": "Ann"}


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"correction": "Contingecy.Cause"}, "Did you mean Contingency.Cause"),
        ({"type": "Obvious"}, "'Obvious' is not one of"),
        ({"arg1_start": "3"}, "agree with `arg1_spans`"),
        ({"arg2_end": "soon"}, "not a number"),
        ({"stored": "{oops"}, "`stored` has been changed"),
    ],
)
def test_a_bad_cell_is_named_with_its_line(tmp_path, cells, message):
    with pytest.raises(InputError, match=f"out.csv, line 3: .*{message}"):
        edited(tmp_path, lambda rows: rows[1].update(cells))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2}, "Upgrade explicitate"),
        ({"text": "Short."}, "is not within 6 characters"),
        ({"relations": [{}]}, "missing required field `type`"),
        ({"meta": [1]}, "got `array` - at `..meta`"),
    ],
)
def test_a_damaged_line_is_named(change, message):
    lines = "\n".join(json.dumps(document_record(POOL) | each) for each in ({}, change))
    documents = read_documents(lines.encode(), name="out.jsonl")
    assert next(documents) == POOL
    with pytest.raises(InputError, match=f"out.jsonl, line 2: .*{message}"):
        next(documents)


def test_a_record_needs_only_the_fields_that_every_writer_has():
    stretches = {"arg1": {"start": 0, "end": 7}, "arg2": {"start": 16, "end": 25}}
    record = {
        "format": "parse",
        "format_version": 1,
        "id": "a",
        "text": "We left because it rained.",
    }
    record |= {
        "sentences": [{"start": 0, "end": 26}],
        "relations": [{"type": "EntRel", **stretches}],
    }
    document = document_from_record(record)
    assert document.sentences == (Sentence(0, 26, record["text"]),)
    assert document.relations[0].pair == ("We left", "it rained")


def test_a_relation_without_spans_is_refused(tmp_path):
    with pytest.raises(InputError, match="has no spans"):
        write_documents(Document("a", "A. B.", (Relation("A.", "B."),)), tmp_path / "out.csv")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("target", [None, io.StringIO()])
def test_a_target_that_takes_no_bytes_is_refused(target):
    with pytest.raises(InputError, match="no file open for bytes"):
        write_documents(POOL, target)


def test_a_result_saved_as_one_json_value_is_a_result():
    answer = json.dumps(document_record(POOL), indent=2).encode()
    assert list(read_documents(answer, name="answer.json")) == [POOL]


def test_documents_become_one_frame_with_their_spans_and_meta():
    pytest.importorskip("pandas")
    documents = read_documents(export_bytes(ALL, "jsonl"), name="out.jsonl")
    assert "to_pandas" in documents._repr_html_()
    frame = documents.to_pandas()
    assert frame.groupby("genre").size().to_dict() == {"fiction": 1, "news": 7}
    assert (frame["type"][0], frame["meta_type"][0]) == ("Explicit", "report")
    assert frame["arg1_spans"][4] == POOL.relations[4].arg1_spans
    assert set(EMPTY.to_pandas()) < set(frame)


def test_a_notebook_shows_the_opening_of_a_document_with_its_relations_marked():
    shown = POOL._repr_html_()
    assert '<mark class="Contingency">Because</mark>' in shown and "&lt;b&gt;two" in shown
    [long] = annotate_many(FakeModel(), [Document("a", "It rained. " * 100, language="en")])
    assert long._repr_html_().count("<details>") == 29
    assert "first 30 of 100 sentences" in long._repr_html_()


def test_a_row_of_totals_and_headings_in_capitals_change_nothing(tmp_path):
    def change(rows):
        rows.append({"document": "Total", "arg1_start": "300"})
        rows[:] = [{f"{name.upper()} ": cell for name, cell in row.items()} for row in rows]

    with pytest.warns(Notice, match="line 9 holds no relation"):
        assert edited(tmp_path, change) == [POOL]


def test_each_argument_has_its_role_in_json_lines_and_in_tables(tmp_path):
    write_documents(reviewed(), file := tmp_path / "out.csv")
    expected = [("effect", "cause"), (None, None)]
    for rows in (document_record(reviewed())["relations"], rows_of(file)):
        assert [(r["arg1_role"] or None, r["arg2_role"] or None) for r in rows[:2]] == expected


def test_a_result_is_a_corpus_by_a_path_from_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    write_documents(reviewed(), "~/r.jsonl")
    assert len(read_corpus("~/r.jsonl").relations) == 5
