import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from explicitate.core.errors import ExplicitateError, InputError
from explicitate.review import store
from explicitate.review.store import Change
from explicitate.review.texts import document_of
from tests.io.tables.fakes import cells
from tests.review.workspaces import QuickWorkspace

FROZEN = Path(__file__).parents[1] / "frozen" / "reviews_v1.sqlite"


def test_the_frozen_reviews_of_format_1_open_with_their_corrections(tmp_path):
    workspace = QuickWorkspace(Path(shutil.copy(FROZEN, tmp_path)))
    text, table, waiting = workspace.listing()
    assert [(each["name"], each["checked"], each["total"]) for each in (text, table)] == [
        ("pool", 3, 7),
        ("pairs", 1, 2),
    ]
    relations = document_of(workspace.get(text["id"])).relations
    assert [(r.type, r.sense, r.arg1) for r in relations if r.checked] == [
        ("Explicit", "Contingency.Cause.Reason", "the pool closed"),
        ("Explicit", "Temporal", "The mayor"),
        ("EntRel", None, "rains"),
    ]
    rows = cells(workspace.download([table["id"]], "csv"))
    assert [(row["day"], row["correction"]) for row in rows] == [
        ("2024-05-06", "Comparison.Contrast"),
        ("", ""),
    ]
    assert len(workspace.finished(waiting["id"]).items) == 1


def test_the_migration_from_format_1_changes_no_cell(tmp_path):
    def contents():
        with closing(sqlite3.connect(path)) as connection:
            return [
                connection.execute(f"SELECT {columns} ORDER BY rowid").fetchall()
                for columns in (
                    "id, owner, name, kind, due, removed, notices, head FROM reviews",
                    "review, id, position, due, deleted, labels, found, row FROM items",
                )
            ]

    path = Path(shutil.copy(FROZEN, tmp_path))
    before = contents()
    store.Store(path)
    assert contents() == before
    workspace = QuickWorkspace(path)
    reviews = [workspace.get(each["id"]) for each in workspace.listing()]
    assert sum(len(review.items) for review in reviews) == len(before[1])


def test_the_frozen_reviews_of_format_2_open_with_their_states_notes_and_edit(tmp_path):
    workspace = QuickWorkspace(Path(shutil.copy(FROZEN.with_stem("reviews_v2"), tmp_path)))
    text, table = (workspace.get(each["id"]) for each in workspace.listing())
    assert (text.language, table.items[0].labels.type) == ("en", "NoRel")
    assert document_of(text).relations[-1].notes == {"notes": "ask Ona"}
    review = workspace.finished(text.id)
    assert review.head["text"].endswith("We slept.")
    workspace.go_back(text.id, review.state, 0)
    assert [
        (r.arg2, r.sense) for r in document_of(workspace.get(text.id)).relations if r.checked
    ] == [
        ("The bus came late", "Temporal"),
        ("It helped", "Expansion"),
    ]


@pytest.mark.parametrize("damage", ["'{broken'", "'{}'", "'[1]'", "'7'", "CAST(x'7bff' AS TEXT)"])
@pytest.mark.parametrize("column", ["found", "labels", "row"])
def test_a_damaged_row_is_named_and_the_others_are_whole(workspace, tmp_path, column, damage):
    text = workspace.typed("One. Two. Three. Four.")
    [table] = workspace.uploaded("a.csv", "arg1,arg2\na,b\nc,d\ne,f\n")
    with closing(sqlite3.connect(tmp_path / "reviews.sqlite")) as connection, connection:
        connection.execute(f"UPDATE items SET {column} = {damage} WHERE id = '2'")
    for review in (text, table):
        assert [i for i in workspace.get(review.id).items if i.id != "2"] == review.items[::2]
        assert len(cells(workspace.download([review.id], "csv"))) >= 2
    assert "Number 2 is damaged" in workspace.told[0]


def test_a_damaged_text_is_named_and_stops_no_other(workspace, tmp_path):
    damaged = workspace.typed("One. Two.")
    with closing(sqlite3.connect(tmp_path / "reviews.sqlite")) as connection, connection:
        connection.execute("UPDATE reviews SET head = '{broken', notices = 7")
    with pytest.raises(InputError, match="Two” is damaged"):
        workspace.get(damaged.id)
    assert len(workspace.typed("Three. Four.").items) == 1


def test_the_file_is_made_when_needed_and_for_its_owner_alone(workspace, tmp_path):
    assert (workspace.listing(), [*tmp_path.iterdir()]) == ([], [])
    workspace.typed("One \ud83d. Two.")
    assert (tmp_path / "reviews.sqlite").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("change", "words"),
    [("user_version = 3", "a later release"), ("application_id = 1", "another program's")],
)
def test_a_file_that_is_not_ours_to_change_is_refused_and_left_alone(tmp_path, change, words):
    path = Path(shutil.copy(FROZEN, tmp_path))
    with closing(sqlite3.connect(path)) as connection:
        connection.execute(f"PRAGMA {change}")
    before = path.read_bytes()
    with pytest.raises(ExplicitateError, match=words):
        store.Store(path)
    assert path.read_bytes() == before


def test_a_full_file_takes_corrections_and_nothing_new(workspace, monkeypatch):
    review = workspace.typed("One. Two.")
    monkeypatch.setattr(store, "MAX_BYTES", 1)
    workspace.change(review.id, 0, {"1": Change(deleted=True)})
    with pytest.raises(InputError, match="is full"):
        workspace.typed("Three.")
    assert [each["total"] for each in workspace.listing()] == [0]


def test_what_is_deleted_for_good_leaves_the_file(workspace, tmp_path):
    secret, other = workspace.typed("A secret. Keep it."), workspace.typed("One. Two.")
    secret = workspace.edited(secret, "Another secret. Keep it.")
    with workspace.opened() as stored:
        stored.update(secret.id, removed=True)
        stored.delete(other.id, other.revision)
        stored.delete(secret.id, secret.revision)
        removed, _ = stored.listing()
        stored.delete(secret.id, removed["revision"])
    assert [each["id"] for each in workspace.listing()] == [other.id]
    assert b"secret" not in (tmp_path / "reviews.sqlite").read_bytes()
