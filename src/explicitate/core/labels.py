"""Relation types, senses and languages as corpora spell them, brought to one spelling."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

from explicitate.core.errors import InputError
from explicitate.core.relations import RELATION_TYPES
from explicitate.core.senses import PDTB2, PDTB3, at_level, canonical

TYPES = (*RELATION_TYPES, "AltLexC", "Hypophora")
SENSELESS_TYPES = ("EntRel", "NoRel", "Hypophora")
#: The types whose connective is written in the text.
MARKED_TYPES = ("Explicit", "AltLex", "AltLexC")
#: The type of a relation whose corpus does not tell implicit from explicit.
UNTYPED = "Untyped"

# TED-MDB's glosses, and the filler that some copies of PDTB 2 have for a level that is not given.
_NOT_OF_THE_NAME = re.compile(r"\((?:arg\d-gives-evidence|hypophora)\)|(?:\.none){1,2}\s*$")
_TYPE_BY_NAME = {name.lower(): name for name in TYPES}

# What corpora write in the place of a sense: None for no label, or else a type that has no sense.
_NOT_SENSES = {
    **dict.fromkeys(("", "_", "na", "none", "undecided", "differentcon")),
    **dict.fromkeys(("hypophora", "q/a", "q\\a", "pytanie retoryczne"), "Hypophora"),
    **dict.fromkeys(("qap", "qap.hypophora"), "Hypophora"),
    "entrel": "EntRel",
    "norel": "NoRel",
}

# A sense that one corpus added to the hierarchy becomes its class, or its PDTB namesake.
_VARIANTS = {
    "comparison.degree": "Comparison",
    "contingency.condition.arg1 as condition": "Contingency.Condition.Arg1-as-cond",
    "contingency.condition.arg2 as condition": "Contingency.Condition.Arg2-as-cond",
    "contingency.goal": "Contingency.Purpose",
    "contingency.negative-cause": "Contingency.Cause",
    "contingency.negative-cause.negresult": "Contingency.Cause.NegResult",
    "expansion.correction": "Expansion.Substitution",
    "expansion.exception.arg1-as-except": "Expansion.Exception.Arg1-as-excpt",
    "expansion.exception.arg2-as-except": "Expansion.Exception.Arg2-as-excpt",
    "expansion.genexpansion": "Expansion",
    **{
        f"expansion.{kind}{direction}": "Expansion"
        for kind, role in (("progression", "progr"), ("background", "backgr"))
        for direction in ("", f".arg1-as-{role}", f".arg2-as-{role}")
    },
}


def _by_short_name() -> dict[str, str]:
    """`cause`, `cause.result` and `result`, wherever only one sense ends so."""
    endings = defaultdict(set)
    for sense in (*PDTB2, *PDTB3):
        levels = sense.lower().split(".")
        for first in range(1, len(levels)):
            endings[".".join(levels[first:])].add(sense)
    unambiguous = {name: senses.pop() for name, senses in endings.items() if len(senses) == 1}
    # PDTB 2 has it under Restatement, and that maps to this one.
    return {**unambiguous, "equivalence": "Expansion.Equivalence"}


SHORT_NAMES = _by_short_name()


def _folded(label: str) -> str:
    return _NOT_OF_THE_NAME.sub("", label.lower()).strip()


def is_relation_type(name: str) -> bool:
    return name.strip().lower() in _TYPE_BY_NAME


def relation_type(name: str) -> str:
    if (known := _TYPE_BY_NAME.get(name.strip().lower())) is None:
        raise InputError(f"the relation type '{name[:40]}' is not one of {', '.join(TYPES)}.")
    return known


@lru_cache(maxsize=1024)
def pdtb_sense(label: str) -> str | None:
    """The PDTB sense that a full, short or variant name stands for, in any letter case."""
    name = _folded(label)
    return canonical(name) or _VARIANTS.get(name) or SHORT_NAMES.get(name)


def is_placeholder(label: str) -> bool:
    return _folded(label) in _NOT_SENSES


def type_in_place_of_sense(label: str) -> str | None:
    return _NOT_SENSES.get(_folded(label))


def known_senses(labels: Iterable[str]) -> tuple[str, ...]:
    """The distinct senses that `labels` name. A label that the PDTB lacks is kept."""
    senses = (pdtb_sense(label) or _own(label) for label in labels if not is_placeholder(label))
    return tuple(dict.fromkeys(senses))


def _own(label: str) -> str:
    """In lower case, under as much of a PDTB sense as it names: `Expansion.mine`."""
    name = _folded(label)
    known = canonical(at_level(name, 2)) or canonical(at_level(name, 1)) or ""
    return known + name[len(known) :]


def mostly_pdtb(labels: Iterable[str], level: int = 1) -> bool:
    """Whether, cut to `level`, most labels are PDTB senses rather than another inventory's."""
    given = [at_level(_folded(label), level) for label in labels if not is_placeholder(label)]
    return 2 * sum(canonical(label) is not None for label in given) > len(given)


def type_and_senses(
    kind: str, labels: Sequence[str], *, pdtb: bool = True
) -> tuple[str, tuple[str, ...]]:
    """Unless the labels are the PDTB's, they are kept as written."""
    if labels and type_in_place_of_sense(labels[0]) == "Hypophora":
        kind = "Hypophora"
    if kind in SENSELESS_TYPES:
        return kind, ()
    return kind, known_senses(labels) if pdtb else tuple(x for x in labels if not is_placeholder(x))


def connectives(*written: str) -> tuple[str, ...]:
    """The connectives, without placeholders and without TED-MDB's glosses, as in `więc (so)`."""
    bare = (re.sub(r" \(\w+\)$", "", " ".join(text.split())) for text in written if text)
    return tuple(text for text in bare if text.lower() not in ("", "_", "none"))


@lru_cache(maxsize=256)
def language_code(written: str) -> str | None:
    """`de` for any of DE, de-AT, deu and ger; None for what is not a language's code."""
    import langcodes

    return langcodes.get(written).language if langcodes.tag_is_valid(written) else None
