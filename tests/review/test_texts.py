from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from explicitate.api.labeller import Labeller
from explicitate.core.errors import InputError
from explicitate.io.corpora.formats import read_corpus
from explicitate.io.results.destination import FORMATS, export_bytes
from explicitate.review import store, texts
from explicitate.review.store import Change, Labels, Verdict
from tests.io.documents import samples
from tests.io.documents.test_formats import FILES
from tests.io.tables.fakes import LengthModel
from tests.review.workspaces import QuickWorkspace

COUNCIL = (
    "The council met on Monday. However, the mayor did not come. But the budget passed. "
    "Therefore the shops stay open."
)
WHOLE = ("xlsx", "csv", "tsv", "parquet", "jsonl")


def labels(review, number, **changes):
    """The model's labels of a relation, with some changed."""
    return replace(texts.labels_of(texts.model_answers(review)[1][str(number)]), **changes)


def correct(workspace, review, number, sense):
    change = Change(labels(review, number, senses=(sense,)))
    return workspace.change(review.id, review.state, {str(number): change})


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
    workspace.change(pool.id, 0, changes)
    workspace.change(council.id, 0, {"2": Change(labels(council, 2))})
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
            ("Explicit", "Comparison", "But", "However, the mayor did not come"),
        ]


@pytest.mark.parametrize("format", sorted({*FORMATS} - {*WHOLE}))
def test_every_other_export_has_the_corrections(workspace, format):
    review = workspace.typed(COUNCIL)
    plain = workspace.download([review.id], format)
    workspace.change(review.id, 0, {"1": Change(deleted=True), "2": Change(deleted=True)})
    assert 0 < len(workspace.download([review.id], format)) < len(plain)


def test_a_text_that_is_not_labelled_yet_is_not_downloaded_as_one_without_relations(workspace):
    with pytest.raises(InputError, match="not labelled yet"):
        workspace.download([workspace.add_text(COUNCIL, None)], "jsonl")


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
    assert workspace.model.seen == []


def test_the_name_of_an_upload_is_never_opened(workspace, tmp_path):
    (tmp_path / "pairs.csv").write_text("arg1,arg2\na,b\n")
    with pytest.raises(InputError, match="Found: none"):
        workspace.uploaded(str(tmp_path / "pairs.csv"), b"")


def test_a_change_replaces_only_what_its_sender_saw_and_may_come_twice(workspace):
    review = workspace.typed(COUNCIL)
    assert [correct(workspace, review, 2, sense) for sense in ("Temporal",) * 2] == [[], []]
    assert correct(workspace, review, 2, "Expansion") == ["2"]
    assert checked(workspace.get(review.id)) == [("the budget passed", "Temporal")]
    seen = Verdict(), Verdict(labels(review, 2, senses=("Temporal",)))
    assert workspace.change(review.id, 0, {"2": Change(seen=seen)}) == []
    assert checked(workspace.get(review.id)) == []


def test_labelling_a_text_again_is_a_new_state_with_its_corrections(workspace):
    first = workspace.typed(COUNCIL)
    correct(workspace, first, 2, "Temporal")
    workspace.change(first.id, 0, {"3": Change(deleted=True)})
    assert workspace.typed(COUNCIL).id == first.id
    assert workspace.again(first.id, None) == workspace.again(first.id, None)
    again = workspace.finished(first.id)
    assert checked(again) == [("the budget passed", "Temporal")]
    assert [item.deleted for item in again.items] == [False, False, True]
    assert (workspace.kept(), again.notices) == ([first.name], [])


def test_a_correction_is_set_aside_with_its_sentences_and_comes_back_with_them(
    workspace, monkeypatch
):
    monkeypatch.setattr(store, "MAX_EARLIER", 1)
    old = workspace.typed(COUNCIL)
    correct(workspace, old, 1, "Expansion")
    correct(workspace, old, 3, "Temporal")
    new = workspace.edited(old, COUNCIL.replace("The council met on Monday", "It was late"))
    assert checked(new) == [("the shops stay open", "Temporal")]
    assert "1 correction with no place in this version of the text, at “the mayor" in new.notices[0]
    for news in ("Here is the news. ", "Good evening. "):
        new = workspace.edited(new, news + new.head["text"])
    with workspace.opened() as stored:
        assert [each["corrections"] for each in stored.earlier(old.id)] == [0, 1]
    assert len(checked(workspace.edited(new, f"At last. {COUNCIL}"))) == 2


def test_a_change_to_an_earlier_state_finds_its_relation_or_is_kept_there(workspace):
    old = workspace.typed(COUNCIL)
    correct(workspace, old, 3, "Temporal")
    new = workspace.edited(old, "One. Two. " + COUNCIL.partition("come. ")[2])
    seen = (Verdict(labels(old, 3, senses=("Temporal",))),)
    changes = {"1": Change(labels(old, 1)), "3": Change(labels(old, 3), seen=seen)}
    assert workspace.change(old.id, old.state, changes) == ["1"]
    assert checked(workspace.get(old.id)) == [("the shops stay open", "Contingency.Cause.Result")]
    workspace.go_back(old.id, new.state, old.state)
    assert len(checked(workspace.get(old.id))) == 2


def test_a_late_change_replaces_no_correction_then_or_on_the_way_back(workspace):
    old = workspace.typed(COUNCIL)
    correct(workspace, old, 1, "Expansion")
    new = workspace.edited(old, COUNCIL.replace("The council met on Monday", "It was late"))
    correct(workspace, new, 3, "Temporal")
    late = {str(number): Change(labels(old, number)) for number in (1, 3)}
    assert workspace.change(old.id, old.state, late) == ["1", "3"]
    workspace.go_back(old.id, new.state, old.state)
    assert [sense for _, sense in checked(workspace.get(old.id))] == ["Expansion", "Temporal"]


def test_a_change_brings_a_removed_text_back_under_a_name_of_its_own(workspace):
    old = workspace.typed("One. Two.")
    workspace.revise(old.id, None, removed=True)
    workspace.typed("One. Two.")
    correct(workspace, old, 1, "Temporal")
    assert workspace.kept() == ["One. Two_2", "One. Two"]


def test_a_text_is_known_by_an_edit_that_still_waits(workspace):
    old = workspace.typed(COUNCIL)
    workspace.edit(old.id, old.state, "One. Two.", None)
    assert workspace.typed("One. Two.").id == old.id


def test_a_verdict_outlasts_an_edit_between_its_arguments(workspace):
    old = workspace.typed("It was icy. We slid. We fell.")
    workspace.change(old.id, 0, {"1": Change(deleted=True)})
    correct(workspace, old, 2, "Temporal")
    new = workspace.edited(old, "It was icy! We slid... We fell.")
    assert (new.items[0].deleted, checked(new)) == (True, [("We fell", "Temporal")])


def test_an_edit_or_a_return_is_refused_if_the_text_has_changed_unseen(workspace):
    old = workspace.typed(COUNCIL)
    workspace.edit(old.id, old.state, "One. Two.", None)
    with pytest.raises(InputError, match="another window"):
        workspace.edit(old.id, old.state, "Three. Four.", None)
    assert workspace.finished(old.id).head["text"] == "One. Two."
    with pytest.raises(InputError, match="another window"):
        workspace.go_back(old.id, old.state, old.state)


@pytest.mark.parametrize(
    ("edit", "deleted"),
    [
        ("The road was icy and wet. The bus came late.", [True]),
        ("The road was icy. The bus came late again.", [True]),
        ("We woke. The road was icy. The bus came late.", [False, True]),
        ("The road was icy. We slept. The bus came late.", [False, False]),
    ],
)
def test_a_deletion_follows_its_relation_and_goes_to_no_other(workspace, edit, deleted):
    old = workspace.typed("The road was icy. The bus came late.")
    workspace.change(old.id, 0, {"1": Change(deleted=True)})
    new = workspace.edited(old, edit)
    assert [item.deleted for item in new.items] == deleted
    assert bool(new.notices) != any(deleted)


def test_a_deletion_stays_where_the_model_draws_other_spans_in_the_same_sentences(workspace):
    [answer] = (document := Labeller(LengthModel()).parse("It was icy. We slid.")).relations
    drawn = replace(answer, arg1="icy", arg1_spans=((7, 10),), arg2="slid", arg2_spans=((15, 19),))
    data = export_bytes([replace(document, relations=(drawn,))], "jsonl")
    [old] = workspace.uploaded("a.jsonl", data)
    workspace.change(old.id, 0, {"1": Change(deleted=True)})
    new = workspace.edited(old, "Hello. It was icy. We slid.")
    assert [item.deleted for item in new.items] == [False, True]


def test_a_download_from_before_an_edit_brings_its_corrections_and_not_its_text(workspace):
    old = workspace.typed(COUNCIL)
    [copy] = workspace.uploaded("a.jsonl", workspace.download([old.id], "jsonl"))
    correct(workspace, copy, 3, "Temporal")
    data = workspace.download([copy.id], "jsonl")
    workspace.revise(copy.id, None, removed=True)
    new = workspace.edited(old, f"Here is the news. {COUNCIL}")
    [joined] = workspace.uploaded("a.jsonl", data, known="ask")
    assert (joined.id, joined.head["text"]) == (old.id, new.head["text"])
    assert checked(joined) == [("the shops stay open", "Temporal")]


def test_documents_with_one_text_stay_apart_and_each_finds_its_own(workspace):
    lines = [f'{{"id": "{name}", "text": "One. Two."}}\n' for name in "abc"]
    first = workspace.uploaded("a.jsonl", "".join(lines[:2]), known="ask")
    again = workspace.uploaded("a.jsonl", "".join(reversed(lines)), known="ask")
    assert [review.id for review in again[1:]] == [review.id for review in reversed(first)]
    assert workspace.kept() == ["a", "b", "c"]


def test_spans_outside_the_text_are_refused(workspace):
    review = workspace.typed(COUNCIL)
    with pytest.raises(InputError, match="lie in the text"):
        workspace.change(review.id, 0, {"1": Change(labels(review, 1, arg1_spans=((0, 999),)))})


SENTENCES = [f"{word} came 🙂 home." for word in ["Ann", "Bob", "Eve", "Ida", "Joe", "Kim", "Lea"]]


@settings(max_examples=30)
@given(st.lists(st.sampled_from(SENTENCES), min_size=1, unique=True), st.sampled_from([" ", "  "]))
def test_a_correction_is_carried_exactly_where_its_two_sentences_stay_together(
    tmp_path_factory, kept, space
):
    workspace = QuickWorkspace(tmp_path_factory.mktemp("carried") / "reviews.sqlite")
    old = workspace.typed(" ".join(SENTENCES[:5]))
    for number in range(1, 5):
        correct(workspace, old, number, f"own {number}")
    before = workspace.get(old.id).items
    new = workspace.edited(old, space.join(kept))
    found = [
        (f"{r.arg1}.", f"{r.arg2}.", r.sense) for r in texts.document_of(new).relations if r.checked
    ]
    corrections = [(*SENTENCES[n - 1 : n + 1], f"own {n}") for n in range(1, 5)]
    assert sorted(found) == [each for each in corrections if " ".join(each[:2]) in " ".join(kept)]
    assert bool(new.notices) == (len(found) < 4)
    workspace.go_back(old.id, new.state, old.state)
    assert workspace.get(old.id).items == before
