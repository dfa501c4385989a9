import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from explicitate.core.errors import ExplicitateError, InputError
from explicitate.review import store
from explicitate.review.texts import document_of
from explicitate.review.workspace import Change
from tests.io.tables.fakes import cells
from tests.review.workspaces import QuickWorkspace

FROZEN = Path(__file__).parents[1] / "frozen" / "reviews_v1.sqlite"


def test_the_frozen_reviews_open_with_their_corrections(tmp_path):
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


def test_the_file_is_made_when_needed_and_for_its_owner_alone(workspace, tmp_path):
    assert (workspace.listing(), [*tmp_path.iterdir()]) == ([], [])
    workspace.typed("One \ud83d. Two.")
    assert (tmp_path / "reviews.sqlite").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("change", "words"),
    [("user_version = 2", "a later release"), ("application_id = 1", "another program's")],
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
    workspace.change(review.id, {"1": Change(deleted=True)})
    with pytest.raises(InputError, match="is full"):
        workspace.typed("Three.")
    assert [each["total"] for each in workspace.listing()] == [0]


def test_what_is_deleted_for_good_leaves_the_file(workspace, tmp_path):
    secret, other = workspace.typed("A secret. Keep it."), workspace.typed("One. Two.")
    with workspace.opened() as stored:
        stored.set_removed(secret.id, True)
        stored.delete_removed()
    assert [each["id"] for each in workspace.listing()] == [other.id]
    assert b"secret" not in (tmp_path / "reviews.sqlite").read_bytes()
