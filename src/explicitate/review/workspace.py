"""What one person can do with their reviews. No transaction is open while the model works."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from explicitate.api.sharing import SharedLabeller
from explicitate.core.documents import Document
from explicitate.core.errors import InputError
from explicitate.core.messages import noticing
from explicitate.core.relations import Gap
from explicitate.core.senses import PDTB3, are_own_labels, at_level
from explicitate.io.results.destination import FORMATS, export_bytes
from explicitate.io.tables import formats
from explicitate.io.tables.table import unique_names
from explicitate.review import pairs, texts
from explicitate.review.store import Item, Labels, Record, Review, Store

DOWNLOADS = {"text": FORMATS, "table": formats.FORMATS}

_ROWS_AT_ONCE = 32


@dataclass(frozen=True)
class Change:
    """The whole of a person's word on one item, so that it may be sent twice."""

    labels: Labels | None = None
    deleted: bool = False


def senses_of(model: SharedLabeller) -> list[str]:
    """What a person may choose: the model's senses at any level, and the rest of the PDTB's."""
    own = {at_level(sense, level) for sense in model.senses for level in (1, 2, 3)}
    return sorted(own if are_own_labels(model.classes) else own.union(PDTB3))


class Workspace:
    def __init__(self, store: Store, owner: str, model: SharedLabeller) -> None:
        self._path, self.opened, self._model = store.path, partial(store.opened, owner), model

    def listing(self) -> list[Record]:
        if not self._path.exists():
            return []
        with self.opened() as stored:
            return stored.listing()

    def get(self, id: str, *, items: bool = True) -> Review:
        with self.opened() as stored:
            return stored.get(id, items=items)

    def add(self, reviews: Sequence[Review]) -> list[str]:
        """Returns their ids. A name that is taken gets a number."""
        with self.opened() as stored:
            taken = [each["name"] for each in stored.listing() if not each["removed"]]
            for review, name in zip(reviews, unique_names([r.name for r in reviews], taken)):
                stored.add(replace(review, name=name))
        return [review.id for review in reviews]

    def add_text(self, text: str, language: str | None, based_on: str | None) -> str:
        """It is `based_on` a review of the very same text, if there is one."""
        if not text.strip():
            raise InputError("There is no text to label.")
        with self.opened() as stored:
            based_on = stored.with_text(text) or based_on
        name = " ".join(text[:200].split()[:6])[:40].rstrip(".,;:")
        review = texts.review_of(Document(name, text, language=language))
        return self.add([replace(review, based_on=based_on)])[0]

    def add_again(self, id: str, text: str | None, language: str | None) -> str:
        """What is to be labelled anew: a table itself, or a text's next version."""
        old = self.get(id, items=False)
        if old.kind == "table":
            with self.opened() as stored:
                rows = [replace(item, found=None, due=True) for item in stored.items(id)]
                stored.update(replace(old, items=rows, due=True))
            return id
        if old.due and text is None and not language:
            return id
        document, _ = texts.model_answers(old)
        if text is not None:
            document = Document(old.name, text, meta=document.meta)
        if language:
            spoken = tuple(replace(each, language=language) for each in document.sentences)
            document = replace(document, language=language, sentences=spoken)
        new = texts.review_of(replace(document, made_by=None))
        return self.add([replace(new, based_on=old.based_on or id)])[0]

    def add_pair(self, id: str | None, gap: Gap, replaces: str | None) -> tuple[str, Item]:
        """Add a pair to a table, or without an `id` to a new one. It is still to be labelled."""
        id = id or self.add([pairs.empty_table("Pairs")])[0]
        with self.opened() as stored:
            review = stored.get(id, items=False)
            if review.kind != "table":
                raise InputError("A pair can be added only to a table.")
            old = next(iter(stored.items(id, id=replaces or "")), None)
            stored.put(id, [item := pairs.new_pair(review, gap, old)], beside=replaces)
            stored.update(replace(review, due=True))
        return id, item

    def label(self, id: str) -> tuple[list[Item], bool]:
        """Label a text, or a table's next rows. Returns those rows, and whether more are due."""
        review = self.get(id, items=False)
        if review.kind == "table":
            return self._label_rows(id)
        if review.due:
            document, _ = texts.model_answers(review)
            with noticing(review.notices.append):
                result = texts.review_of(self._model.read(document))
            with self.opened() as stored:
                if stored.get(id, items=False).due:  # Another tab may have been quicker.
                    stored.update(replace(review, head=result.head, items=result.items, due=False))
        return [], False

    def _label_rows(self, id: str) -> tuple[list[Item], bool]:
        with self.opened() as stored:
            due = stored.items(id, due=_ROWS_AT_ONCE)
        answers = pairs.answers_for(due, self._model)
        with self.opened() as stored:
            # Read again, for the corrections that were made meanwhile.
            now = [each for item in due for each in stored.items(id, id=item.id)]
            rows = [replace(item, found=found, due=False) for item, found in zip(now, answers)]
            more = bool(stored.items(id, due=len(rows) + 1)[len(rows) :])
            stored.update(replace(stored.get(id, items=False), items=rows, due=more))
        return rows, more

    def change(self, id: str, changes: Mapping[str, Change]) -> None:
        """A review that has been removed comes back, or the change would go unseen."""
        with self.opened() as stored:
            review = stored.get(id, items=False)
            for name, change in changes.items():
                [item] = stored.items(id, id=name) or [Item(name)]
                if review.kind == "text" and change.labels:
                    texts.check_labels(change.labels, review)
                if item.row or (review.kind == "text" and (item.found or change.labels)):
                    stored.put(id, [replace(item, labels=change.labels, deleted=change.deleted)])
            stored.set_removed(id, False)

    def carry(self, id: str) -> None:
        """Take over the corrections of the review that this one is based on.

        That one is removed if it is an earlier version and has nothing left to lose.
        """
        with self.opened() as stored:
            new, listed = stored.get(id), {each["id"] for each in stored.listing()}
            if new.due or not new.based_on:
                return
            items: list[Item] = []
            if new.based_on in listed and (old := stored.get(new.based_on)).kind == new.kind:
                items, left, is_version = texts.carry(old, new)
                if is_version and left:
                    new.notices.append(
                        "Corrections of passages that have changed were not carried over: "
                        f"{left:,}. The earlier version, “{old.name}”, still has them."
                    )
                elif is_version:
                    stored.set_removed(old.id, True)
                    new = replace(new, name=old.name)
            stored.update(replace(new, items=items, based_on=None))

    def download(self, ids: Sequence[str], format: str) -> bytes:
        """One table, or any number of texts."""
        reviews = [self.get(id) for id in ids]
        kinds, senses = {review.kind for review in reviews}, senses_of(self._model)
        if (kinds != {"text"} and len(reviews) != 1) or format not in DOWNLOADS[reviews[0].kind]:
            raise InputError(f"These cannot be written together as {format:.20}.")
        if kinds == {"table"}:
            return pairs.table_bytes(reviews[0], format, self._model, senses)
        if due := next((review for review in reviews if review.due), None):
            raise InputError(f"“{due.name}” is not labelled yet. Label it first.")
        return export_bytes(map(texts.document_of, reviews), format, senses=senses)
