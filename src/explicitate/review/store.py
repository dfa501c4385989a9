"""Reviews, and the SQLite file that keeps them, whose format's version is its `user_version`."""

import json
import secrets
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from platformdirs import user_data_path

from explicitate.core.errors import ExplicitateError, InputError
from explicitate.core.messages import option
from explicitate.core.text import Span
from explicitate.io.tables.table import without_surrogates

Record = dict[str, Any]


@dataclass(frozen=True)
class Labels:
    """All that a person says of a relation. A table's pair has no spans, and seldom a type."""

    type: str | None = None
    senses: tuple[str, ...] = ()
    connectives: tuple[str, ...] = ()
    arg1_spans: tuple[Span, ...] = ()
    arg2_spans: tuple[Span, ...] = ()
    connective_spans: tuple[Span, ...] = ()

    @property
    def spans(self) -> tuple[Span, ...]:
        return (*self.arg1_spans, *self.arg2_spans, *self.connective_spans)

    @classmethod
    def from_record(cls, record: Record) -> "Labels":
        def frozen(value: Any) -> Any:
            return tuple(map(frozen, value)) if isinstance(value, list | tuple) else value

        return cls(**{name: frozen(value) for name, value in record.items()})


@dataclass(frozen=True)
class Item:
    """A relation of a text, or a row of a table.

    `found` is the model's answer, in the fields of `parse`'s JSON, and None for a relation that
    a person added. `labels` is None until it has been checked. A table's `row` has its `cells`
    and its `gap`, and is `due` while the model has yet to see it.
    """

    id: str
    found: Record | None = None
    labels: Labels | None = None
    deleted: bool = False
    row: Record | None = None
    due: bool = False


@dataclass(frozen=True)
class Review:
    """`head` is a document as in `parse`'s JSON, without relations, or else a table's columns.

    The text of a review never changes, so no correction can arrive too late for its offsets. An
    edited text is a new review, `based_on` the old one until that one's corrections are carried.
    """

    name: str
    kind: Literal["text", "table"]
    head: Record
    items: list[Item] = field(default_factory=list)
    due: bool = True
    based_on: str | None = None
    notices: list[str] = field(default_factory=list)
    id: str = field(default_factory=lambda: secrets.token_hex(8))


def added_id() -> str:
    return f"added-{secrets.token_hex(4)}"


FORMAT_VERSION = 1
#: Past this size nothing new is taken, though corrections still are.
MAX_BYTES = 4 * 10**9

_APPLICATION = int.from_bytes(b"expl")
_SCHEMA = (
    f"PRAGMA application_id = {_APPLICATION}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
    """CREATE TABLE reviews (
        id TEXT PRIMARY KEY, owner TEXT, name TEXT, kind TEXT, due INT, based_on TEXT,
        removed INT DEFAULT 0, notices TEXT, head TEXT)""",
    """CREATE TABLE items (
        review TEXT REFERENCES reviews ON DELETE CASCADE, id TEXT, position INT, due INT,
        deleted INT, labels TEXT, found TEXT, row TEXT, PRIMARY KEY (review, id))""",
    "CREATE INDEX progress ON items (review, deleted, labels IS NOT NULL)",
    "CREATE INDEX places ON items (review, position)",
)


class Store:
    """The file is made only when there is something to keep."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = (path or user_data_path("explicitate") / "reviews.sqlite").absolute()
        if path and path.exists():
            with self.opened(""):
                pass

    @contextmanager
    def opened(self, owner: str) -> Iterator["Transaction"]:
        """One transaction, on the reviews of one owner."""
        try:
            if not self.path.exists():
                self.path.parent.mkdir(parents=True, exist_ok=True)
                self.path.touch(0o600)
            with closing(sqlite3.connect(self.path, timeout=60)) as connection, connection:
                connection.executescript(
                    "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; BEGIN IMMEDIATE"
                )
                self._check_format(connection)
                yield Transaction(connection, owner)
        except (OSError, sqlite3.Error) as error:
            raise ExplicitateError(
                f"The work cannot be kept in {self.path}: {getattr(error, 'strerror', error)}. "
                f"Mend that, or start the server with {option('reviews')} set to another file."
            ) from error

    def _check_format(self, connection: sqlite3.Connection) -> None:
        application, version, tables = connection.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) "
            "FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if not tables:
            for statement in _SCHEMA:
                connection.execute(statement)
        elif application != _APPLICATION:
            raise sqlite3.DatabaseError("it is another program's database")
        elif version > FORMAT_VERSION:
            raise sqlite3.DatabaseError("a later release of explicitate wrote it")


class Transaction:
    def __init__(self, connection: sqlite3.Connection, owner: str) -> None:
        self._run, self._owner = connection.execute, owner

    def listing(self) -> list[Record]:
        """Each review with its progress, the oldest first."""
        left = "SELECT count(*) FROM items WHERE review = reviews.id AND deleted = 0"
        rows = self._run(
            f"SELECT id, name, kind, due OR based_on IS NOT NULL AS due, based_on, removed, "
            f"({left}) AS total, "
            f"({left} AND (labels IS NOT NULL) = 1) AS checked "
            "FROM reviews WHERE owner = ? ORDER BY rowid",
            [self._owner],
        )
        return [dict(zip((column[0] for column in rows.description), row)) for row in rows]

    def get(self, id: str, *, items: bool = True) -> Review:
        found = self._run(
            "SELECT name, kind, head, due, based_on, notices FROM reviews "
            "WHERE id = ? AND owner = ?",
            [id, self._owner],
        ).fetchone()
        if not found:
            raise InputError("This server does not have that text or table.")
        name, kind, head, due, based_on, notices = found
        listed = self.items(id) if items else []
        return Review(name, kind, _load(head), listed, bool(due), based_on, _load(notices), id)

    def with_text(self, text: str) -> str | None:
        """The id of the newest labelled review of this text."""
        [id] = self._run(
            "SELECT (SELECT id FROM reviews WHERE owner = ? AND NOT (due OR removed) "
            "AND json_extract(head, '$.text') = ? ORDER BY rowid DESC)",
            [self._owner, without_surrogates(text)],
        ).fetchone()
        return id

    def items(self, review: str, *, id: str | None = None, due: int | None = None) -> list[Item]:
        """All in order, or the one with an `id`, or the first few that are `due`."""
        only = "AND id = :id" if id is not None else "AND due" if due else ""
        rows = self._run(
            "SELECT id, found, labels, deleted, row, due FROM items "
            f"WHERE review = :review {only} ORDER BY position, rowid LIMIT :limit",
            {"review": review, "id": id, "limit": due or -1},
        )
        return [
            Item(name, _load(found), _labels(labels), bool(deleted), _load(row), bool(is_due))
            for name, found, labels, deleted, row, is_due in rows
        ]

    def add(self, review: Review) -> None:
        [size] = self._run(
            "SELECT (page_count - freelist_count) * page_size "
            "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
        ).fetchone()
        if size > MAX_BYTES:
            raise InputError("The file of reviews is full. Download and delete finished work.")
        self._run(
            "INSERT INTO reviews (id, owner, kind) VALUES (?, ?, ?)",
            [review.id, self._owner, review.kind],
        )
        self.update(review)

    def update(self, review: Review) -> None:
        """Items that the review does not list stay as they are."""
        texts = without_surrogates(review.name), _dump(review.notices), _dump(review.head)
        self._run(
            "UPDATE reviews SET (name, notices, head, due, based_on) = (?,?,?,?,?) WHERE id = ?",
            [*texts, review.due, review.based_on, review.id],
        )
        self.put(review.id, review.items)

    def put(self, review: str, items: Iterable[Item], *, beside: str | None = None) -> None:
        """A new item goes last, or else `beside` the one with that id."""
        for item in items:
            parts = {
                "labels": item.labels and vars(item.labels),
                "found": item.found,
                "row": item.row,
            }
            written = {name: _dump(part) for name, part in parts.items()}
            self._run(
                """INSERT INTO items VALUES (:review, :id, coalesce(
                    (SELECT position FROM items WHERE review = :review AND id = :beside),
                    (SELECT max(position) + 1 FROM items WHERE review = :review), 0
                ), :due, :deleted, :labels, :found, :row) ON CONFLICT (review, id) DO UPDATE
                SET due = :due, deleted = :deleted, labels = :labels, found = :found""",
                {**vars(item), **written, "review": review, "beside": beside},
            )

    def set_removed(self, id: str, removed: bool) -> None:
        self._run(
            "UPDATE reviews SET removed = ? WHERE id = ? AND owner = ? AND removed != ?",
            [removed, id, self._owner, removed],
        )

    def delete_removed(self) -> None:
        self._run("DELETE FROM reviews WHERE removed AND owner = ?", [self._owner])


def _dump(value: object) -> str | None:
    return None if value is None else without_surrogates(json.dumps(value, ensure_ascii=False))


def _load(written: str | None) -> Any:
    return written and json.loads(written)


def _labels(written: str | None) -> Labels | None:
    return Labels.from_record(json.loads(written)) if written else None
