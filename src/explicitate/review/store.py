"""Reviews, and the SQLite file that keeps them, whose format's version is its `user_version`."""

import json
import secrets
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import msgspec
from platformdirs import user_data_path

from explicitate.core.errors import ExplicitateError, InputError
from explicitate.core.messages import notify, option
from explicitate.core.relations import Gap
from explicitate.core.text import Span
from explicitate.io.tables.table import without_surrogates

#: Past this size nothing new is taken, though corrections still are.
MAX_BYTES = 4 * 10**9
#: So many earlier states of a text are kept, besides those that still hold a correction.
MAX_EARLIER = 10
DAMAGED = "is damaged in the file of reviews. Use a backup, or remove it."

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


@dataclass(frozen=True)
class Verdict:
    """The whole of a person's word on one item. `labels` is None until it has been checked."""

    labels: Labels | None = None
    deleted: bool = False


@dataclass(frozen=True)
class Change(Verdict):
    """A verdict, which replaces only what its sender has `seen`, so it may be sent twice or late.

    Several were seen where the sender cannot know whether an earlier change has arrived.
    """

    seen: tuple[Verdict, ...] = (Verdict(),)
    #: It is known to be the person's last word.
    overrules: bool = False

    def may_replace(self, verdict: Verdict) -> bool:
        return self.overrules or verdict in (*self.seen, Verdict(self.labels, self.deleted))


@dataclass(frozen=True)
class Item:
    """A relation of a text, or a row of a table.

    `found` is the model's answer, in the fields of `parse`'s JSON, and None for a relation that
    a person added. A table's `row` has its `cells`, its `gap` and the `language` to take if that
    has none, and is `due` while the model has yet to see it. `notes` are from an uploaded download.
    """

    id: str
    found: Record | None = None
    labels: Labels | None = None
    deleted: bool = False
    row: Record | None = None
    due: bool = False
    notes: Record | None = None

    @property
    def verdict(self) -> Verdict:
        return Verdict(self.labels, self.deleted)


@dataclass(frozen=True)
class Review:
    """A text or a table in one `state`, of which a table has just one.

    `head` is a document as in `parse`'s JSON, without relations, or else a table's columns.
    `language` is one stated for a text. A state's text never changes, so offsets always mean
    what they meant: an `edit` waits until it is labelled, and then becomes the next state. The
    `revision` rises with every change.
    """

    name: str
    kind: Literal["text", "table"]
    head: Record
    items: list[Item] = field(default_factory=list)
    language: str | None = None
    due: bool = True
    notices: list[str] = field(default_factory=list)
    edit: "Review | None" = None
    state: int = 0
    revision: int = 0
    id: str = field(default_factory=lambda: secrets.token_hex(8))

    def corrections(self, *, overrule: bool = False) -> dict[str, Change]:
        """What would bring a person's work to another state, first on the model's relations."""
        made = (i for i in self.items if (i.found if i.deleted else i.labels or i.notes))
        return {
            item.id: Change(item.labels, item.deleted, overrules=overrule)
            for item in sorted(made, key=lambda item: not item.found)
        }


_APPLICATION = int.from_bytes(b"expl")
#: What makes each format of the one before it. A new file takes every step.
_FORMATS = (
    (
        f"PRAGMA application_id = {_APPLICATION}",
        """CREATE TABLE reviews (
            id TEXT PRIMARY KEY, owner TEXT, name TEXT, kind TEXT, due INT, based_on TEXT,
            removed INT DEFAULT 0, notices TEXT, head TEXT)""",
        """CREATE TABLE items (
            review TEXT REFERENCES reviews ON DELETE CASCADE, id TEXT, position INT, due INT,
            deleted INT, labels TEXT, found TEXT, row TEXT, PRIMARY KEY (review, id))""",
        "CREATE INDEX progress ON items (review, deleted, labels IS NOT NULL)",
        "CREATE INDEX places ON items (review, position)",
    ),
    (
        "ALTER TABLE reviews RENAME based_on TO edit",
        "UPDATE reviews SET edit = NULL",
        "ALTER TABLE reviews ADD language TEXT",
        "ALTER TABLE reviews ADD state INT DEFAULT 0",
        "ALTER TABLE reviews ADD revision INT DEFAULT 0",
        "ALTER TABLE items ADD revision INT DEFAULT 0",
        "ALTER TABLE items ADD notes TEXT",
        """CREATE TABLE earlier (
            review TEXT REFERENCES reviews ON DELETE CASCADE, state INT, corrections INT,
            text TEXT, whole TEXT, PRIMARY KEY (review, state))""",
    ),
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
        try:
            if not self.path.exists():
                self.path.parent.mkdir(parents=True, exist_ok=True)
                self.path.touch(0o600)
            with closing(sqlite3.connect(self.path, timeout=60)) as connection, connection:
                # One damaged byte would otherwise fail the whole query.
                connection.text_factory = lambda data: data.decode(errors="replace")
                connection.row_factory = sqlite3.Row
                connection.executescript(
                    "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; BEGIN IMMEDIATE"
                )
                _bring_up_to_date(connection)
                yield Transaction(connection, owner)
        except (OSError, sqlite3.Error) as error:
            raise ExplicitateError(
                f"The work cannot be kept in {self.path}: {getattr(error, 'strerror', error)}. "
                f"Mend that, or start the server with {option('reviews')} set to another file."
            ) from error


def _bring_up_to_date(connection: sqlite3.Connection) -> None:
    application, version, tables = connection.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master) "
        "FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if tables and application != _APPLICATION:
        raise sqlite3.DatabaseError("it is another program's database")
    if version > len(_FORMATS):
        raise sqlite3.DatabaseError("a later release of explicitate wrote it")
    for number, statements in enumerate(_FORMATS[version:], version + 1):
        for statement in (*statements, f"PRAGMA user_version = {number}"):
            connection.execute(statement)


class Transaction:
    """Reading and writing the reviews of one owner, all or nothing."""

    def __init__(self, connection: sqlite3.Connection, owner: str) -> None:
        self._run, self._owner = connection.execute, owner

    def listing(self) -> list[Record]:
        """Each review with its progress, the oldest first."""
        left = "SELECT count(*) FROM items WHERE review = reviews.id AND deleted = 0"
        rows = self._run(
            "SELECT id, name, kind, due, edit IS NOT NULL AS edited, removed, revision, "
            f"({left}) AS total, ({left} AND (labels IS NOT NULL) = 1) AS checked "
            "FROM reviews WHERE owner = ? ORDER BY rowid",
            [self._owner],
        )
        return [*map(dict, rows)]

    def kept(self) -> dict[str, str]:
        """The names of those that are not removed, by their ids."""
        mine = "SELECT id, name FROM reviews WHERE owner = ? AND NOT removed ORDER BY rowid"
        return dict(self._run(mine, [self._owner]).fetchall())

    def texts(self) -> Iterator[tuple[str, str, str]]:
        """The id, name and text of every state of every text that is not removed."""
        return self._run(
            """WITH mine AS (SELECT * FROM reviews WHERE (owner, kind, removed) = (?, 'text', 0))
            SELECT id, name, json_extract(head, '$.text') FROM mine WHERE json_valid(head) UNION ALL
            SELECT id, name, json_extract(edit, '$.head.text') FROM mine WHERE json_valid(edit)
            UNION ALL SELECT id, name, text FROM mine JOIN earlier ON review = id""",
            [self._owner],
        )

    def entry(self, id: str) -> Review:
        """A review without its items. Its head is empty if that is damaged."""
        found = self._run("SELECT * FROM reviews WHERE id = ? AND owner = ?", [id, self._owner])
        if not (row := found.fetchone()):
            raise InputError("This server does not have that text or table.")
        return Review(
            **{name: row[name] for name in ("name", "kind", "language", "state", "revision", "id")},
            head=_load(row["head"], _Text if row["kind"] == "text" else _Columns) or {},
            due=bool(row["due"]),
            notices=_load(row["notices"], list[str]) or [],
            edit=_load(row["edit"], Review),
        )

    def get(self, id: str, *, items: bool = True) -> Review:
        if not (review := self.entry(id)).head:
            raise InputError(f"“{review.name}” {DAMAGED}")
        return replace(review, items=[*self.items(id)]) if items else review

    def items(
        self, review: str, *, id: str | None = None, due: bool = False, since: int = -1
    ) -> Iterator[Item]:
        """All in order, the one with an `id`, those `due`, or those changed `since` a revision."""
        only = "id = :id" if id is not None else "due" if due else "revision > :since"
        rows = self._run(
            f"SELECT * FROM items WHERE review = :review AND {only} ORDER BY position, rowid",
            {"review": review, "id": id, "since": since},
        )
        return filter(None, map(_item, rows))

    def earlier(self, review: str) -> list[Record]:
        """The other states, the latest first: how each starts, and the corrections left in it."""
        rows = self._run(
            "SELECT state, corrections, substr(text, 1, 80) AS start, length(text) AS length "
            "FROM earlier WHERE review = ? ORDER BY state DESC",
            [review],
        )
        return [*map(dict, rows)]

    def in_state(self, review: str, state: int) -> Review | None:
        rows = self._run(
            "SELECT whole FROM earlier WHERE (review, state) = (?, ?)", [review, state]
        )
        return next((_load(whole, Review) for [whole] in rows), None)

    def check_room(self) -> None:
        [size] = self._run(
            "SELECT (page_count - freelist_count) * page_size "
            "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
        ).fetchone()
        if size > MAX_BYTES:
            raise InputError("The file of reviews is full. Download and delete finished work.")

    def update(self, id: str, **columns: object) -> None:
        """Set some of a review's own fields, or `removed`."""
        settings = "".join(f", {name} = ?" for name in columns)
        self._run(
            f"UPDATE reviews SET revision = revision + 1{settings} WHERE id = ? AND owner = ?",
            [*map(_dump, columns.values()), id, self._owner],
        )

    def enter(self, review: Review) -> None:
        """Add a review, or make this state its present one."""
        self._run(
            "INSERT OR IGNORE INTO reviews (id, owner, name, kind) VALUES (?, ?, ?, ?)",
            [review.id, self._owner, _dump(review.name), review.kind],
        )
        self._run("DELETE FROM earlier WHERE (review, state) = (?, ?)", [review.id, review.state])
        self._run("DELETE FROM items WHERE review = ?", [review.id])
        of_state = ("head", "language", "due", "notices", "state")
        self.update(review.id, **{name: getattr(review, name) for name in of_state})
        self.put(review.id, review.items)

    def set_aside(self, review: Review) -> None:
        """Keep a text as one of its earlier states."""
        whole, text = _dump(replace(review, edit=None)), _dump(review.head["text"])
        self._run(
            "REPLACE INTO earlier VALUES (?, ?, ?, ?, ?)",
            [review.id, review.state, len(review.corrections()), text, whole],
        )
        self._run(
            """DELETE FROM earlier WHERE rowid IN (SELECT rowid FROM earlier
            WHERE review = ? AND NOT corrections ORDER BY rowid DESC LIMIT -1 OFFSET ?)""",
            [review.id, MAX_EARLIER],
        )

    def put(self, review: str, items: Iterable[Item], *, beside: str | None = None) -> None:
        """A new item goes last, or else `beside` the one with that id."""
        self.update(review)
        [revision] = self._run("SELECT revision FROM reviews WHERE id = ?", [review]).fetchone()
        for item in items:
            self._run(
                """INSERT INTO items VALUES (:review, :id, coalesce(
                    (SELECT position FROM items WHERE review = :review AND id = :beside),
                    (SELECT max(position) + 1 FROM items WHERE review = :review), 0
                ), :due, :deleted, :labels, :found, :row, :revision, :notes)
                ON CONFLICT (review, id) DO UPDATE
                SET (due, deleted, labels, found, row, revision, notes)
                = (:due, :deleted, :labels, :found, :row, :revision, :notes)""",
                {name: _dump(value) for name, value in vars(item).items()}
                | {"review": review, "beside": beside, "revision": revision},
            )

    def delete(self, id: str, revision: int) -> None:
        """For good, but only if it is removed and still at that revision."""
        self._run(
            "DELETE FROM reviews WHERE id = ? AND revision = ? AND removed AND owner = ?",
            [id, revision, self._owner],
        )


# What the page and the downloads cannot do without. A record that lacks it is damaged.
_Stretch = msgspec.defstruct("Stretch", [("spans", tuple[Span, ...])])
_Relation = msgspec.defstruct("Relation", [("type", str), ("arg1", _Stretch), ("arg2", _Stretch)])
_Prediction = msgspec.defstruct("Prediction", [("cells", Record)])
_Row = msgspec.defstruct("Row", [("cells", list[tuple[str, Any]]), ("gap", Gap)])
_Text = msgspec.defstruct("Text", [("text", str), ("sentences", list[Record])])
_Columns = msgspec.defstruct("Columns", [("columns", list[str]), ("arg1", str), ("arg2", str)])


def _item(row: sqlite3.Row) -> Item | None:
    """What is damaged is left out with a notice. The model's answer or the person's may remain."""
    found = _Prediction if row["row"] else _Relation
    shapes = {"found": found, "labels": Labels, "row": _Row, "notes": Record}
    parts = {name: _load(row[name], shape) for name, shape in shapes.items()}
    item = Item(row["id"], **parts, deleted=bool(row["deleted"]), due=bool(row["due"]))
    if item.labels and not (item.row or (item.labels.arg1_spans and item.labels.arg2_spans)):
        item = replace(item, labels=None)
    if any(row[name] and not getattr(item, name) for name in shapes):
        notify(f"Number {item.id} is damaged in the file of reviews, so part of it is left out.")
    return item if item.row or (not row["row"] and (item.found or item.labels)) else None


def _dump(value: object) -> object:
    if not isinstance(value, str | int | None):
        value = json.dumps(value, ensure_ascii=False, default=vars)
    return without_surrogates(value) if isinstance(value, str) else value


def _load(written: str | None, kind: Any) -> Any:
    """None if it is missing or damaged. A struct is only the shape of a record, which stays one."""
    with suppress(ValueError, TypeError):
        loaded = msgspec.convert(record := json.loads(written or ""), kind)
        return record if isinstance(loaded, msgspec.Struct) else loaded
    return None
