"""What one person can do with their reviews. No transaction is open while the model works."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Literal

from explicitate.core.documents import Document
from explicitate.core.errors import InputError
from explicitate.core.messages import noticing, notify, option
from explicitate.core.relations import Gap
from explicitate.core.senses import PDTB3, are_own_labels, at_level
from explicitate.io.results.destination import FORMATS, export_bytes
from explicitate.io.tables import formats
from explicitate.io.tables.table import counted, unique_names, without_surrogates
from explicitate.models.base import Model
from explicitate.review import pairs, texts
from explicitate.review.store import Change, Item, Record, Review, Store, Transaction, Verdict

DOWNLOADS = {"text": FORMATS, "table": formats.FORMATS}

#: For what is here already: whose corrections count where they differ, or to add a copy.
Known = Literal["ask", "page", "file", "copy"]

_ROWS_AT_ONCE = 32
_NAMED = 5


def senses_of(model: Model) -> list[str]:
    """What a person may choose: the model's senses at any level, and the rest of the PDTB's."""
    own = {at_level(sense, level) for sense in model.senses for level in (1, 2, 3)}
    senses = own if are_own_labels(model.classes) else own.union(PDTB3)
    return sorted(senses, key=lambda sense: sense.split("."))


class Workspace:
    def __init__(
        self, store: Store, owner: str, model: Model, parse: Callable[[Document], Document]
    ) -> None:
        self._path, self.opened = store.path, partial(store.opened, owner)
        self._model, self._parse = model, parse

    def listing(self) -> list[Record]:
        if not self._path.exists():
            return []
        with self.opened() as stored:
            return stored.listing()

    def get(self, id: str, *, items: bool = True) -> Review:
        with self.opened() as stored:
            return stored.get(id, items=items)

    def add(self, reviews: Sequence[Review], known: Known = "ask") -> list[str]:
        """Returns their ids. What is here already is joined, and a name gets a number."""
        with self.opened() as stored:
            stored.check_room()
            twins = {} if known == "copy" else _twins(stored, reviews)
            new = [review for review in reviews if review.id not in twins]
            names = unique_names([review.name for review in new], stored.kept().values())
            for review, name in zip(new, names):
                if name != review.name and review is new[0]:
                    notify(f"“{review.name}” is here already, so the new one is “{name}”.")
                stored.enter(replace(review, name=name))
            joined = [_join(stored, twins[r.id], r, known) for r in reviews if r.id in twins]
        if joined:
            others = f" So it is with {counted(len(joined) - 1, 'other text')}." * (len(joined) > 1)
            notify(joined[0] + others)
        return [twins.get(review.id, review.id) for review in reviews]

    def add_text(self, text: str, language: str | None) -> str:
        if not text.strip():
            raise InputError("There is no text to label.")
        name = " ".join(text[:200].split()[:6])[:40].rstrip(".,;:")
        return self.add([texts.review_of(Document(name, text, language=language))])[0]

    def add_pair(self, id: str | None, gap: Gap, replaces: str | None) -> tuple[str, Item]:
        """Add a pair to a table, or to a new one if that is not kept. It is still to be labelled.

        One that `replaces` a row comes in deleted, and an ordinary change exchanges the two.
        """
        with self.opened() as stored:
            stored.check_room()
            if not id or not (replaces or id in stored.kept()):
                [name] = unique_names(["Pairs"], stored.kept().values())
                stored.enter(table := pairs.empty_table(name))
                id = table.id
            if (review := stored.get(id)).kind != "table":
                raise InputError("A pair can be added only to a table.")
            for item in () if replaces else review.items:
                here = pairs.gap_of(item)
                if not item.deleted and gap in (here, replace(here, language=None)):
                    notify("This pair is here already.")
                    return id, item
            old = next((item for item in review.items if item.id == replaces), None)
            stored.put(id, [item := pairs.new_pair(review, gap, old)], beside=replaces)
            stored.update(id, due=True)
        return id, item

    def revise(self, id: str, name: str | None, removed: bool) -> None:
        with self.opened() as stored:
            _revise(stored, id, name, removed)

    def edit(self, id: str, seen: int, text: str, language: str | None) -> int:
        """Returns the number that the state will have. `seen` is that of the text it replaces."""
        with self.opened() as stored:
            review = stored.get(id, items=False)
            if review.kind != "text" or not text.strip():
                raise InputError("There is no text to label.")
            _check_seen(review.edit or review, seen)
            return _plan(stored, review, texts.edited(review, text, language))

    def again(self, id: str, language: str | None) -> int:
        """Have it labelled anew, with any edit that waits. Returns the number of that state."""
        with self.opened() as stored:
            review = stored.get(id)
            latest = review.edit or review
            if review.kind == "table":
                stored.put(id, items := [pairs.due_again(item, language) for item in review.items])
                stored.update(id, due=True)
                if own := sum(language not in (None, pairs.gap_of(i).language) for i in items):
                    notify(f"Pairs with a language of their own keep it: {own:,}. Edit changes it.")
            elif language or not latest.due:
                edit = texts.edited(latest, None, language or latest.language)
                return _plan(stored, review, edit)
            return latest.state

    def label(self, id: str) -> bool:
        """Label a text or its edit, or a table's next rows. Returns whether more is due."""
        review = self.get(id, items=False)
        if review.kind == "table":
            return self._label_rows(id)
        if not (draft := review.edit or review).due:
            return False
        with noticing(draft.notices.append):
            result = texts.review_of(self._parse(texts.model_answers(draft)[0]))
        with self.opened() as stored:
            latest = (review := stored.get(id)).edit or review
            # Another window may have been quicker, or have edited the text meanwhile.
            if not latest.due or latest.state != draft.state:
                return latest.due
            stored.update(id, edit=None)
            labelled = replace(draft, id=id, head=result.head, items=result.items, due=False)
            _enter(stored, review, labelled)
        return False

    def _label_rows(self, id: str) -> bool:
        with self.opened() as stored:
            due = [*islice(stored.items(id, due=True), _ROWS_AT_ONCE)]
        answers = pairs.answers_for(due, self._model)
        with self.opened() as stored:
            for item, found in zip(due, answers):
                # Meanwhile it may have been corrected, or been given another language.
                if (now := next(stored.items(id, id=item.id), None)) and now.row == item.row:
                    stored.put(id, [replace(now, found=found, due=False)])
            stored.update(id, due=(more := any(stored.items(id, due=True))))
        return more

    def go_back(self, id: str, seen: int, state: int) -> None:
        """Make an earlier state the present one, in place of the one `seen`."""
        with self.opened() as stored:
            _check_seen(review := stored.get(id), seen)
            if not (earlier := stored.in_state(id, state)):
                raise InputError("That version of the text is no longer kept.")
            _enter(stored, review, replace(earlier, notices=[]))

    def change(self, id: str, state: int, changes: Mapping[str, Change]) -> list[str]:
        """Take changes that were made to a `state`, and return the ids of those that are refused.

        A review that has been removed comes back, or the changes would go unseen.
        """
        with self.opened() as stored:
            review = stored.get(id, items=False)
            changed = review if state == review.state else stored.in_state(id, state)
            if not changed:
                return [*changes]
            for change in changes.values():
                if review.kind == "text" and change.labels:
                    texts.check_labels(change.labels, changed)
            _revise(stored, id, None, removed=False)
            if changed is review:
                return [name for name, c in changes.items() if not _take(stored, review, name, c)]
            unfit, refused = _carry(stored, changed, stored.get(id), changes)
            return unfit + refused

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


def _revise(stored: Transaction, id: str, name: str | None, removed: bool) -> None:
    """Rename, remove or restore. A name that is taken gets a number."""
    taken = [each for other, each in stored.kept().items() if other != id]
    [name] = unique_names([name or stored.entry(id).name], taken)
    stored.update(id, name=name, removed=removed)


def _check_seen(review: Review, seen: int) -> None:
    if review.state != seen:
        raise InputError("This text has just been changed in another window. Look at it first.")


def _plan(stored: Transaction, review: Review, edit: Review) -> int:
    """The revision only rises, so no state has had the number that this returns."""
    stored.check_room()
    stored.update(review.id, edit=replace(edit, state=review.revision + 1))
    return review.revision + 1


def _take(
    stored: Transaction, review: Review, id: str, change: Change, notes: Record | None = None
) -> bool:
    """The only way in for a verdict. It is refused if it would undo one that was not seen."""
    item = next(stored.items(review.id, id=id), Item(id))
    is_for_notes = notes and not (change.labels or change.deleted)
    if is_taken := not is_for_notes and change.may_replace(item.verdict):
        item = replace(item, labels=change.labels, deleted=change.deleted)
    if notes:
        item = replace(item, notes=(item.notes or {}) | notes)
    if item.row or (review.kind == "text" and (item.found or item.labels)):
        # Also after a refusal, so that every window that showed the change reads the item again.
        stored.put(review.id, [item])
    return bool(is_taken or is_for_notes)


def _carry(
    stored: Transaction, old: Review, new: Review, changes: Mapping[str, Change]
) -> tuple[list[str], list[str]]:
    """Bring changes from one state to the present one, and set that state aside.

    Returns the ids of those that have no place now and stay there, and of those that are refused.
    """
    carrier, items = texts.Carrier(old, new), {item.id: item for item in old.items}
    unfit, refused = [], []
    for id, change in changes.items():
        item = items.get(id, Item(id))
        if item.verdict != Verdict() and not change.may_replace(item.verdict):
            refused.append(id)
        elif carried := carrier.carried(id, change):
            items[id] = Item(id, item.found)
            if not _take(stored, new, *carried, notes=item.notes):
                refused.append(id)
        else:
            items[id] = replace(item, labels=change.labels, deleted=change.deleted)
            # No one misses the deletion of a relation that the model no longer finds.
            if not (change.deleted and carrier.is_unchanged(id, change)):
                unfit.append(id)
    stored.set_aside(replace(old, items=[i for i in items.values() if i.found or i.labels]))
    return unfit, refused


def _enter(stored: Transaction, old: Review, new: Review) -> None:
    """Make `new` the present state, with every correction of the other states that fits it."""
    stored.enter(new)
    others = [each["state"] for each in stored.earlier(old.id) if each["corrections"]]
    if not old.due:
        unfit, _ = _carry(stored, old, new, old.corrections(overrule=True))
        stored.update(old.id, notices=new.notices + _set_aside(old, unfit))
    for earlier in filter(None, (stored.in_state(old.id, state) for state in others)):
        _carry(stored, earlier, new, earlier.corrections())


def _set_aside(review: Review, ids: Sequence[str]) -> list[str]:
    notice = (
        f"Set aside: {counted(len(ids), 'correction')} with no place in this version of the text, "
        f"at {_passages(review, ids)}. See “Earlier versions”."
    )
    return [notice] if ids else []


def _passages(review: Review, ids: Sequence[str]) -> str:
    """The words by which a person knows the first few of these items."""
    if review.kind == "text":
        words = texts.second_arguments(review, ids[:_NAMED])
    else:
        words = [pairs.gap_of(item).arg2 for item in review.items if item.id in ids[:_NAMED]]
    return ", ".join(f"“{each:.40}”" for each in words) + " and more" * (len(ids) > _NAMED)


def _twins(stored: Transaction, reviews: Sequence[Review]) -> dict[str, str]:
    """For each that is here already, the id that it has here. Of several, its name decides."""
    if reviews[0].kind == "table":
        return _twin_of_table(stored, *reviews)
    wanted = {review.id: without_surrogates(review.head["text"]) for review in reviews}
    sought, here = {*wanted.values()}, defaultdict[str, dict[str, str]](dict)
    for id, name, text in stored.texts():
        if text in sought:
            here[text][name] = id
    twins: dict[str, str] = {}
    for review in sorted(reviews, key=lambda r: r.name not in here[wanted[r.id]]):
        if named := here[wanted[review.id]]:
            twins[review.id] = named.pop(review.name if review.name in named else next(iter(named)))
    return twins


def _twin_of_table(stored: Transaction, new: Review) -> dict[str, str]:
    """It has half of the pairs or more. Only a labelled file may have another name."""
    wanted, is_labelled = {*map(pairs.pair_of, new.items)}, any(item.found for item in new.items)
    for id, name in sorted(stored.kept().items(), key=lambda each: each[1] != new.name):
        head = stored.entry(id).head
        has_columns = all(head.get(role) == new.head[role] for role in ("arg1", "arg2"))
        if has_columns and (is_labelled or name == new.name):
            shared = wanted.intersection(map(pairs.pair_of, stored.items(id)))
            if shared and 2 * len(shared) >= len(wanted):
                return {new.id: id}
    return {}


def _join(stored: Transaction, id: str, new: Review, known: Known) -> str:
    """Give a review what has come in for it, and never revert an edit. Returns what to tell."""
    review = stored.get(id)
    latest, here = review.edit or review, f"This {review.kind} is here already as “{review.name}”"
    if review.kind == "table":
        file, changes = pairs.merged(review, new, overrule=known == "file")
        stored.put(id, file.items)
        stored.update(id, head=file.head, due=any(stored.items(id, due=True)), notices=new.notices)
        refused = [name for name, c in changes.items() if not _take(stored, review, name, c)]
    elif new.due and latest.head["text"] != new.head["text"]:
        return f"{here}, and has been edited since. See “Earlier versions”."
    elif new.due:
        edit = texts.edited(texts.with_meta(new, review), None, new.language or latest.language)
        _plan(stored, review, replace(edit, notices=new.notices))
        return f"{here}. It is labelled again, and keeps its corrections."
    elif review.due:
        stored.enter(replace(new, id=id, state=review.revision + 1))
        return f"{here}, and now has the labels of the file."
    else:
        file = replace(new, id=id, state=review.revision + 1)
        unfit, refused = _carry(stored, file, review, file.corrections(overrule=known == "file"))
        head = texts.with_meta(review, file).head
        stored.update(id, head=head, notices=file.notices + _set_aside(file, unfit))
    if refused and known == "ask":
        raise InputError(
            f"“{review.name}” is here already, with other corrections than the file has at "
            f"{_passages(file, refused)}. Choose in {option('known')}."
        )
    return f"{here}, and has taken the file's corrections. For a copy, see {option('known')}."
