"""The one rule for what a person corrected in a table."""

import difflib
from collections import Counter
from collections.abc import Sequence

from explicitate.core.errors import InputError
from explicitate.core.labels import SHORT_NAMES, mostly_pdtb, pdtb_sense
from explicitate.core.senses import CLASSES, PDTB2, PDTB3, at_level, canonical
from explicitate.io.tables.table import Row

#: The column of a workbook in which a person chooses the right sense.
CORRECTION = "correction"

_SENSE_BY_NAME = {**SHORT_NAMES, **{sense.lower(): sense for sense in (*PDTB2, *PDTB3)}}
# Looking for near misses is slow, and so many strange labels are no slips.
_MOST_SLIPS = 100


class Inventory:
    """Built from every label in a table, with its repeats."""

    def __init__(self, labels: Sequence[str]) -> None:
        self._uses = Counter(map(str.casefold, labels))
        self._first_spelling = {label.casefold(): label for label in reversed(labels)}
        in_full = mostly_pdtb(labels, level=3)
        strange = [label for label in self._uses if not _as_pdtb(label)]
        self._meant = {label: _near_miss(label) for label in strange[:_MOST_SLIPS]}
        # Short names alone, such as `cause` and `contrast`, may well be part of another inventory.
        only_slips = len(strange) < len(self._uses) and all(self._meant.values())
        self._is_pdtb = in_full or only_slips

    def sense(self, label: str) -> str:
        key = label.casefold()
        if not self._is_pdtb:
            return canonical(label) or self._first_spelling[key]
        if sense := _as_pdtb(key):
            return sense
        if meant := self._meant.get(key):
            raise InputError(f"'{label[:80]}' is not a PDTB sense. Did you mean {meant}?")
        if self._uses[key] == 1:
            raise InputError(
                f"'{label[:80]}' is not a PDTB sense, as the other labels are, and no other row "
                "has it. Correct it, or empty the cell."
            )
        return self._first_spelling[key]


def _as_pdtb(label: str) -> str | None:
    # Upper-casing a label under a Turkish locale gives it dotted capitals.
    return pdtb_sense(label.replace("i\u0307", "i").replace("ı", "i"))


def _near_miss(label: str) -> str | None:
    if close := difflib.get_close_matches(label[:80], _SENSE_BY_NAME, n=1, cutoff=0.85):
        return _SENSE_BY_NAME[close[0]]
    first_level, _, rest = label.partition(".")
    return next((name for name in CLASSES if rest and first_level == name.lower()), None)


def typed_label(row: Row) -> str | None:
    """The row's `pred_sense`, if it no longer agrees with the levels beside it."""
    if not {"pred_sense", "pred_level1", "pred_level2"} <= row.cells.keys():
        return None
    sense = row.text("pred_sense").strip()
    predicted = row.text("pred_level2") or row.text("pred_level1")
    return sense if sense and at_level(sense, 2) != predicted else None
