"""The cells of a labelled table by their roles, with a person's edits gathered as corrections."""

from collections.abc import Iterable, Mapping

from explicitate.core import labels
from explicitate.core.messages import notify
from explicitate.io.results.corrections import typed_label
from explicitate.io.tables.table import Row, Table

Cells = dict[str, str]

_OTHER_HEADINGS = {
    "label": ("sense", "label"),
    "document": ("document", "doc"),
    "language": ("language", "lang"),
}
ROLES = (
    *("arg1", "arg2", "label", "correction", "type", "connective", "before", "after"),
    *("id", "document", "split", "language", "arg2_first"),
    *("pred_sense", "pred_type", "pred_connective", "relation", "arg1_start", "arg2_start"),
    *("arg1_spans", "arg2_spans", "connective_spans", "written_by"),
)


def read_cells(table: Table, named: Mapping[str, str]) -> list[tuple[Row, Cells]]:
    """Each row with a text for every role. `named` gives some roles other headings."""
    found = {
        role: table.column(named[role])
        if role in named
        else next(filter(None, map(table.find, _OTHER_HEADINGS.get(role, [role]))), None)
        for role in ROLES
    }

    def filled(role: str) -> list[str]:
        column = found[role]
        return [cell for row in table if (cell := row.text(column).strip())] if column else []

    # A column `type` that names no relation type is the user's own: a genre, say.
    if not any(map(labels.is_relation_type, filled("type"))):
        found["type"] = None
    if "correction" not in named and _may_be_the_users(table, found):
        typed = filled("correction")
        if typed and not _mostly_labels(typed, filled("label") + filled("pred_sense")):
            notify(f"{table.name}: '{found['correction']}' holds no labels, so it is not read.")
            found["correction"] = None
    rows = [(r, {k: r.text(c).strip() if c else "" for k, c in found.items()}) for r in table]
    if found["arg1_start"]:  # There, a row with no arguments stands for a document.
        rows = [(row, cells) for row, cells in rows if cells["arg1"] or cells["arg2"]]
    return [(row, _with_edits(row, cells)) for row, cells in rows]


def labels_in(cell: str) -> list[str]:
    return [" ".join(label.split()) for label in cell.split(";") if label.strip()]


def _may_be_the_users(table: Table, found: Mapping[str, str | None]) -> bool:
    """Our column of corrections comes after the predictions, or is the only one with labels."""
    if found["correction"] and found["pred_sense"]:
        return table.columns.index(found["correction"]) < table.columns.index(found["pred_sense"])
    return bool(found["label"])


def _mostly_labels(cells: list[str], others: Iterable[str]) -> bool:
    used = {label.casefold() for cell in others for label in labels_in(cell)}
    firsts = (cell.partition(";")[0].strip() for cell in cells)
    known = (
        x.casefold() in used or labels.pdtb_sense(x) or labels.is_relation_type(x) for x in firsts
    )
    return 2 * sum(map(bool, known)) >= len(cells)


def _with_edits(row: Row, cells: Cells) -> Cells:
    """Every change to a prediction goes to `correction`. `type` stays only if it is a person's."""
    kind, predicted, sense = cells["type"], cells["pred_type"], cells["pred_sense"]
    given = labels_in(cells["correction"] or typed_label(row) or "")
    if cells["arg1_start"] and not predicted:
        # The first tables of `annotate` had only `type`, which was corrected in place.
        predicted = "Implicit" if sense and labels.is_placeholder(kind) else kind
    if predicted:
        named = [label for label in given if labels.is_relation_type(label)]
        kind = named[0] if named else "" if kind.lower() == predicted.lower() else kind
        given = [label for label in given if label not in named]
        if kind and labels.is_placeholder(kind):
            given = [kind]
        elif kind and not given and not cells["label"]:
            given = labels_in(sense)
    edits = {"correction": ";".join(given), "type": kind, "pred_type": predicted}
    if cells["arg1_spans"] and cells["relation"] and not cells["id"]:
        edits["id"] = f"{cells['document']}:{cells['relation']}"
    return cells | edits
