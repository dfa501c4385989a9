"""What a person made of a sample's rows."""

from collections.abc import Iterator
from dataclasses import dataclass

from explicitate.analysis.labels import Kind, kind_of, known_sense
from explicitate.analysis.rows import WRITTEN_BY
from explicitate.core import labels
from explicitate.core.errors import InputError, located_at
from explicitate.core.messages import notify, option
from explicitate.core.relations import Relation
from explicitate.io.corpora.labelled_table import corpus_in
from explicitate.io.tables.table import Table, fold

SAMPLE_VERSION = 1
MISSED = "missed"
CHECKED_COLUMNS = ("document", "relation", "arg1", "arg2")

#: A relation's id with its document's, and the letters of its Arg1, as a text and its translation
#: may share an id.
Key = tuple[str, str]


@dataclass(frozen=True)
class Check:
    """What a relation really is, and those that the model missed between it and the next.

    `missed` is None if the person did not look for them.
    """

    document: str
    place: str
    kind: Kind
    missed: tuple[Kind, ...] | None


def key_of(document: str, relation: Relation) -> Key:
    return f"{document.strip()}:{relation.id}", fold(relation.arg1)


def read_checks(table: Table, accept_predictions: bool) -> dict[Key, Check]:
    _require_random(table)
    document, relation, arg1 = map(table.column, CHECKED_COLUMNS[:3])
    rows = {
        (f"{row.text(document).strip()}:{row.text(relation).strip()}", fold(row.text(arg1))): row
        for row in table
        if row.text(arg1).strip()
    }
    column = table.find(MISSED) or ""
    if not (looked := any(row.text(column).strip() for row in table)):
        notify(
            f"The column `{MISSED}` of {table.name} is empty, so the rates still leave out "
            "the relations that the model did not find."
        )
    checks, confirmed = {}, 0
    for checked in corpus_in(table, {}, accept_predictions).relations:
        if (row := rows.get(key := (checked.id, fold(checked.arg1)))) is None:
            raise InputError(f"{table.name} lacks columns that `sample` wrote. Restore them.")
        with located_at(place := table.where(row.line)):
            missed = tuple(_missed(row.text(column))) if looked else None
        checks[key] = Check(checked.document, place, kind_of(checked), missed)
        said = row.text(table.find("pred_level1") or "") or row.text(table.find("pred_type") or "")
        confirmed += said in ("", checked.level1 or checked.type)
    if not checks:
        raise InputError(f"{table.name} has no checked rows. Give the sample as it was corrected.")
    if blank := len(rows) - len(checks):
        accepting = f"If an empty correction means right, add {option('accept_predictions', True)}."
        if not confirmed:
            raise InputError(
                f"{table.name} has corrections only where the model was wrong, and {blank:,} rows "
                f"with none. {accepting} Or else give the sense where it was right, too."
            )
        notify(f"{blank:,} rows of {table.name} have no correction, and are not used. {accepting}")
    return checks


def _require_random(table: Table) -> None:
    column = table.find(WRITTEN_BY) or ""
    for mark in {row.text(column).strip() for row in table}:
        match mark.split():
            case ["sample", version, "random"] if version == str(SAMPLE_VERSION):
                pass
            case ["sample", _, "random"]:
                raise InputError(f"{table.name} is from a later release. Upgrade explicitate.")
            case []:
                notify(f"{table.name} is not from `sample`. Its rows must be a random choice.")
            case _:
                raise InputError(
                    f"The rows of {table.name} were not drawn at random, so they cannot correct "
                    f"a rate. Draw them with `sample`, without {option('uncertain', True)}."
                )


def _missed(cell: str) -> Iterator[Kind]:
    """`Explicit Contingency because; Expansion; EntRel`: a type, a sense, a connective."""
    for entry in cell.split(";"):
        words = entry.split()
        if not words or entry.strip().lower() in ("none", "no", "0", "-"):
            continue
        type = labels.relation_type(words.pop(0)) if labels.is_relation_type(words[0]) else None
        if type in labels.SENSELESS_TYPES:
            yield type, None, None
        elif words and (labels.pdtb_sense(sense := known_sense(words[0])) or type):
            connective = " ".join(words[1:]) or None
            type = type or ("Explicit" if connective else "Implicit")
            yield type, sense, connective if type in labels.MARKED_TYPES else None
        else:
            raise InputError(
                f"'{entry.strip():.60}' in `{MISSED}` names no sense. Write a type, a sense and "
                "any connective, as in: Explicit Contingency because; Implicit Expansion"
            )
