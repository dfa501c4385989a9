from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from explicitate.api.labeller import Labeller
from explicitate.core.errors import InputError
from explicitate.io.corpora.formats import read_corpus
from explicitate.io.results.destination import FORMATS, export_bytes
from explicitate.review import texts
from explicitate.review.store import Labels
from explicitate.review.workspace import Change
from tests.io.documents import samples
from tests.io.documents.test_formats import FILES
from tests.io.tables.fakes import LengthModel

COUNCIL = (
    "The council met on Monday. However, the mayor did not come. Nevertheless, the budget passed. "
    "Otherwise, the shops would have closed."
)
WHOLE = ("xlsx", "csv", "tsv", "parquet", "jsonl")


def labels(review, number, **changes):
    """The model's labels of a relation, with some changed."""
    return replace(texts.labels_of(texts.model_answers(review)[1][str(number)]), **changes)


def correct(workspace, review, number, sense):
    workspace.change(review.id, {str(number): Change(labels(review, number, senses=(sense,)))})


def checked(review):
    return [(r.arg2, r.sense) for r in texts.document_of(review).relations if r.checked]


def state(review):
    return review.head, {item.id: item for item in review.items if not item.deleted}


@pytest.mark.parametrize("format", WHOLE)
def test_a_download_uploaded_again_is_the_same_state_and_trains_as_corrected(
    workspace, format, tmp_path
):
    pool, *others = workspace.uploaded("all.jsonl", export_bytes(samples.ALL, "jsonl"))
    council = workspace.typed(COUNCIL)
    moved = labels(pool, 5, arg1_spans=samples.spans(samples.TEXT, "The mayor"))
    added = Labels("EntRel", (), (), *(samples.spans(samples.TEXT, x) for x in ("rains", "left")))
    changes = {
        "1": Change(labels(pool, 1)),
        "2": Change(labels(pool, 2, type="NoRel", senses=(), connectives=(), connective_spans=())),
        "3": Change(deleted=True),
        "4": Change(labels(pool, 4, senses=("Temporal",), connectives=())),
        "5": Change(moved),
        "added-1": Change(added),
    }
    workspace.change(pool.id, changes)
    workspace.change(council.id, {"2": Change(labels(council, 2))})
    before = [workspace.get(review.id) for review in (pool, *others, council)]

    first = workspace.download([review.id for review in before], format)
    after = workspace.uploaded(f"again.{format}", first)
    assert [*map(state, after)] == [*map(state, before)]

    if format != "jsonl":
        path = tmp_path / f"second.{format}"
        path.write_bytes(workspace.download([review.id for review in after], format))
        assert [(r.type, r.level1, r.connective, r.arg1) for r in read_corpus(path).relations] == [
            ("Explicit", "Contingency", "Because", "the pool closed"),
            ("NoRel", None, None, "we stay in and we read"),
            ("Implicit", "Temporal", None, "the pool closed. If it rains"),
            ("Explicit", "Temporal", "when", "The mayor"),
            ("EntRel", None, None, "rains"),
            ("Explicit", "Comparison", "Nevertheless", "However, the mayor did not come."),
        ]


@pytest.mark.parametrize("format", sorted({*FORMATS} - {*WHOLE}))
def test_every_other_export_has_the_corrections(workspace, format):
    review = workspace.typed(COUNCIL)
    plain = workspace.download([review.id], format)
    workspace.change(review.id, {"1": Change(deleted=True), "2": Change(deleted=True)})
    assert 0 < len(workspace.download([review.id], format)) < len(plain)


def test_a_text_that_is_not_labelled_yet_is_not_downloaded_as_one_without_relations(workspace):
    with pytest.raises(InputError, match="not labelled yet"):
        workspace.download([workspace.add_text(COUNCIL, None, None)], "jsonl")


@pytest.mark.parametrize("name", FILES)
def test_a_document_of_any_format_is_labelled(workspace, name):
    [review] = workspace.uploaded(name, FILES[name])
    assert "However" in [item.found["connective"] for item in review.items]


def test_each_row_or_line_can_be_a_document_and_a_bad_one_is_reported(workspace):
    rows = workspace.uploaded(
        "a.csv", "Name;Body\nx;One. Two.\n", text_field="body", id_field="name"
    )
    lines = workspace.uploaded(
        "b.jsonl", '{"text": "One. Two."}\n{broken\n{"id": "z", "text": "3."}'
    )
    assert [(r.name, len(r.items)) for r in rows + lines] == [("x", 1), ("b:1", 1), ("z", 0)]
    assert "b.jsonl, line 2" in lines[0].notices[0]


def test_a_download_of_the_first_release_keeps_its_explicit_relations(workspace):
    path = Path(__file__).parents[1] / "frozen" / "annotate_table_v0.csv"
    reviews = workspace.uploaded(path.name, path.read_bytes())
    assert "Explicit" in [item.found["type"] for review in reviews for item in review.items]
    assert workspace.model.model.seen == []


def test_the_name_of_an_upload_is_never_opened(workspace, tmp_path):
    (tmp_path / "pairs.csv").write_text("arg1,arg2\na,b\n")
    with pytest.raises(InputError, match="is empty"):
        workspace.uploaded(str(tmp_path / "pairs.csv"), b"")


def test_labelling_a_text_again_keeps_its_corrections_and_replaces_it(workspace):
    first = workspace.typed(COUNCIL)
    correct(workspace, first, 2, "Temporal")
    workspace.change(first.id, {"3": Change(deleted=True)})
    other = workspace.typed("Something else. It has no part in this.", based_on=first.id)
    again = workspace.typed(COUNCIL, based_on=other.id)
    once_more = workspace.finished(workspace.add_again(again.id, None, None))
    assert checked(once_more) == [("Nevertheless, the budget passed.", "Temporal")]
    assert [item.deleted for item in once_more.items] == [False, False, True]
    assert workspace.kept() == [other.name, first.name]


def test_an_edit_keeps_the_old_version_for_the_corrections_that_it_cannot_carry(workspace):
    old = workspace.typed(COUNCIL)
    correct(workspace, old, 1, "Expansion")
    correct(workspace, old, 3, "Temporal")
    edited = "Here is the news. " + COUNCIL.replace("Monday", "Friday")
    new = workspace.finished(workspace.add_again(old.id, edited, None))
    assert checked(new) == [("Otherwise, the shops would have closed.", "Temporal")]
    assert "not carried over: 1." in new.notices[0]
    assert (len(checked(workspace.get(old.id))), len(workspace.kept())) == (2, 2)


def test_a_text_that_waits_is_not_taken_for_a_version_of_the_next(workspace):
    workspace.typed(COUNCIL, based_on=workspace.add_text("Stopped early.", None, None))
    assert len(workspace.kept()) == 2


def test_a_correction_that_comes_after_the_next_version_brings_its_text_back(workspace):
    old = workspace.typed(COUNCIL)
    workspace.finished(workspace.add_again(old.id, None, None))
    correct(workspace, old, 1, "Temporal")
    assert [each["checked"] for each in workspace.listing() if not each["removed"]] == [1, 0]


def test_spans_outside_the_text_are_refused(workspace):
    review = workspace.typed(COUNCIL)
    with pytest.raises(InputError, match="lie in the text"):
        workspace.change(review.id, {"1": Change(labels(review, 1, arg1_spans=((0, 999),)))})


SENTENCES = [f"{word} came 🙂 home." for word in ["Ann", "Bob", "Eve", "Ida", "Joe", "Kim", "Lea"]]


@settings(max_examples=30)
@given(st.lists(st.sampled_from(SENTENCES), min_size=1, unique=True), st.sampled_from([" ", "  "]))
def test_a_correction_is_carried_exactly_where_its_two_sentences_stay_together(kept, space):
    def review(text):
        return texts.review_of(Labeller(LengthModel()).parse(text, "en"))

    old, new = review(" ".join(SENTENCES[:5])), review(space.join(kept))
    items = [replace(i, labels=labels(old, i.id, senses=(f"own {i.id}",))) for i in old.items]
    carried, left, _ = texts.carry(replace(old, items=items), new)
    found = [
        (r.arg1, r.arg2, r.sense) for r in texts.document_of(replace(new, items=carried)).relations
    ]
    corrections = [(*SENTENCES[n - 1 : n + 1], f"own {n}") for n in range(1, 5)]
    assert sorted(found) == [each for each in corrections if " ".join(each[:2]) in " ".join(kept)]
    assert left == 4 - len(found)
