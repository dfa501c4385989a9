"""The parts of a corpus: its splits, by a named scheme or a seed, and TED-MDB's languages."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from explicitate.core.errors import InputError
from explicitate.core.relations import Relation
from explicitate.core.senses import CLASSES
from explicitate.io.corpora.corpus import Corpus

SEEDED = "seeded"
FEWEST_DOCUMENTS = 3
TED_MDB_LANGUAGES = {
    "en": "English",
    "de": "German",
    "lt": "Lithuanian",
    "pl": "Polish",
    "pt": "Portuguese",
    "ru": "Russian",
    "tr": "Turkish",
}
_SECTIONS = 25
_WSJ = re.compile(r"wsj_(\d\d)\d\d", re.IGNORECASE)

NO_SENSE = "none"


def _scheme(train: Iterable[int], dev: Iterable[int], test: Iterable[int]) -> dict[int, str]:
    named = {"unused": range(_SECTIONS), "train": train, "dev": dev, "test": test}
    return {section % _SECTIONS: split for split, sections in named.items() for section in sections}


WSJ_SCHEMES = {
    "ji": _scheme(range(2, 21), (0, 1), (21, 22)),
    "lin": _scheme(range(2, 22), (22,), (23,)),
    "conll": _scheme(range(2, 22), (22,), (23,)),
    "patterson": _scheme(range(2, 23), (0, 1), (23, 24)),
    "pitler": _scheme(range(2, 21), (0, 1, 23, 24), (21, 22)),
    "kurfali-2021": _scheme((*range(2, 21), 23, 24), (0, 1), (21, 22)),
    **{
        f"kim-{fold}": _scheme(range(_SECTIONS), (first, first + 1), (first + 23, first + 24))
        for fold, first in enumerate(range(0, 24, 2), 1)
    },
}


def split_in_name(name: str) -> str | None:
    """The split that a name such as `eng.pdtb.gum_dev.rels` gives."""
    words = re.findall(r"(?<![a-z])(blind|train|dev|test|trial)(?![a-z])", name.lower())
    return words[0] if words else None


def default_scheme(corpus: Corpus) -> str | None:
    """None for a corpus that has its own splits, or that is to be used whole."""
    if corpus.splits or corpus.test_only or corpus.format in ("table", "disrpt"):
        return None
    # Their list of splits is missing, and a seeded split would pass for the published one.
    if corpus.name in ("gdtb", "discogem"):
        return None
    documents = {relation.document for relation in corpus.relations}
    if all(map(_WSJ.search, documents)):
        return "conll" if corpus.format == "conll" else "ji"
    return SEEDED if len(documents) >= 10 else None


def with_scheme(corpus: Corpus, scheme: str) -> Corpus:
    documents = {relation.document for relation in corpus.relations}
    if corpus.test_only:
        raise InputError(f"{corpus.name} is for testing only, so it takes no split scheme.")
    if scheme.lower() == SEEDED:
        if len(documents) < FEWEST_DOCUMENTS:
            raise InputError(
                f"{corpus.name} has {len(documents)} document(s), and a split by document needs "
                "three. Name more documents, or give a table a `split` column."
            )
        splits = _seeded_splits(documents)
    elif scheme.lower() in WSJ_SCHEMES:
        splits = _section_splits(documents, WSJ_SCHEMES[scheme.lower()], corpus.name)
    else:
        raise InputError(
            f"There is no split scheme '{scheme}'. Choose {SEEDED}, {', '.join(WSJ_SCHEMES)}."
        )
    relations = tuple(replace(r, split=splits[r.document]) for r in corpus.relations)
    return replace(corpus, relations=relations)


def _seeded_splits(documents: Collection[str]) -> dict[str, str]:
    """A tenth of the documents each for test and dev, drawn by a hash of their names."""
    shuffled = sorted(documents, key=lambda document: hashlib.sha256(document.encode()).digest())
    tenth = max(1, round(len(shuffled) / 10))
    return {
        document: "test" if rank < tenth else "dev" if rank < 2 * tenth else "train"
        for rank, document in enumerate(shuffled)
    }


def _section_splits(
    documents: Iterable[str], scheme: Mapping[int, str], name: str
) -> dict[str, str]:
    splits = {}
    for document in sorted(documents):
        section = _WSJ.search(document)
        if not section or int(section[1]) not in scheme:
            raise InputError(
                f"That scheme splits Wall Street Journal sections, and '{document}' of {name} is "
                f"in none. Leave the scheme out, or choose {SEEDED}."
            )
        splits[document] = scheme[int(section[1])]
    return splits


def count_relations(corpus: Corpus) -> dict[str, dict[str, dict[str, int]]]:
    """`counts[part][type][class]`, by first sense. Implicit and explicit are always there."""
    found = {relation.level1 for relation in corpus.relations if relation.level1}
    classes = CLASSES if found <= set(CLASSES) else sorted(found)
    counts = {}
    for part, relations in parts(corpus).items():
        tallies: dict[str, Counter[str]] = defaultdict(Counter)
        for relation in relations:
            tallies[relation.type.lower()][relation.level1 or NO_SENSE] += 1
        counts[part] = {
            kind: {NO_SENSE: tallies[kind].total()}
            if kind in ("entrel", "norel", "hypophora")
            else {name: tallies[kind][name] for name in classes}
            for kind in dict.fromkeys(["implicit", "explicit", *sorted(tallies)])
        }
    return counts


def parts(corpus: Corpus) -> dict[str, list[Relation]]:
    """Relations of every type by TED-MDB language, by split or, failing both, as `all`."""
    grouped = defaultdict(list)
    by_split = all(relation.split for relation in corpus.relations)
    for r in corpus.relations:
        if corpus.name == "ted-mdb" and r.language:
            grouped[TED_MDB_LANGUAGES.get(r.language, r.language)].append(r)
        else:
            grouped[r.split if by_split and r.split else "all"].append(r)
    usual = {"train": 0, "dev": 1, "test": 2}
    return dict(sorted(grouped.items(), key=lambda part: (usual.get(part[0], 3), part[0])))
