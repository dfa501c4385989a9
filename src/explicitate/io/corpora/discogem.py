"""DiscoGeM: implicit relations between sentences, each labelled by a crowd."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from sentencex import segment

from explicitate.core import labels
from explicitate.core.errors import InputError
from explicitate.core.relations import Gap, Relation
from explicitate.io.corpora.annotation_files import Record, records
from explicitate.io.corpora.corpus import Collector, Corpus, located
from explicitate.io.files import entries

# The columns of version 2.0, and of the wide and the narrow files of version 1.0.
LAYOUTS = (
    ("itemid", "available_langs", "arg1_context_en", "arg2_context_en", "mv_en"),
    ("itemid", "majoritylabel_sampled", "majority_softlabel", "arg1", "arg2"),
    ("itemid", "semclass", "arg1_rawtext", "arg2_rawtext"),
)
_LANGUAGES = ("en", "de", "fr", "cs")
_SHARE = re.compile(r"([\w+-]+)['\"]?\s*:\s*(\d*\.?\d+(?:e-?\d+)?)")

# Traces of the corpus's own tokeniser: `long- term`, `_ title _`, `" quoted`.
_REPAIRS = (
    (r"(?<=\w)- (?=(?:and|or|but|an?|the|that|which|as|i[fnst]|I|we|this|on|for|to|of) )", " - "),
    (r"(?<=\w)- (?=\w)", "-"),
    (r"(?<!\S)_ | _(?!\w)", ""),
    (r'(?<!\S)" (?=\w)', '"'),
    (r" (?=[,.;:?!](?![\w.]))|(?<=[.?!]) (?=['\"](?!\S))", ""),
)


def read_discogem(name: str, files: Sequence[Path], encoding: str | None) -> Corpus:
    collector = Collector()
    for file in files:
        splits = _splits_beside(file, encoding)
        for number, row in records(file, encoding, ["itemid"]):
            with located(file, number):
                for found in _relations(row, row.get("split") or splits.get(row["itemid"])):
                    collector.add(*found)
    return collector.corpus("discogem", "discogem")


def _splits_beside(file: Path, encoding: str | None) -> dict[str, str]:
    return {
        row["itemid"]: row["split"]
        for listing in entries(file.parent)
        if listing.name.lower().endswith("datasplits.csv")
        for _, row in records(listing, encoding, ["itemid", "split"])
    }


def _relations(row: Record, split: str | None) -> Iterator[tuple[Relation, Gap]]:
    for language, label, shares, first, second in _versions(row):
        gap = _at_gap(first, second, language)
        norel = labels.type_in_place_of_sense(label) == "NoRel"
        relation = Relation(
            *gap.pair,
            "NoRel" if norel else "Implicit",
            labels.known_senses(label.split(";")),
            id=row["itemid"] if language == "en" else f"{row['itemid']}:{language}",
            document=row.get("datasource") or row.get("doc", ""),
            language=language,
            split=split,
            distribution=_distribution(shares),
        )
        yield relation, gap


def _versions(row: Record) -> Iterator[tuple[str, str, str, str, str]]:
    """The language, label, shares of the votes and two texts of each version of an item."""
    if row.keys() >= set(LAYOUTS[0]):
        for code in _LANGUAGES:
            if label := row.get(f"mv_{code}"):
                first, second = (row.get(f"arg{n}_context_{code}", "") for n in (1, 2))
                shares = row.get(f"mv_dist_{code}", "")
                yield code, label, shares, first, second
    elif row.keys() >= set(LAYOUTS[1]):
        first, second = (
            row.get(f"arg{n}_singlesentence") or row.get(f"sent{n}") or row[f"arg{n}"]
            for n in (1, 2)
        )
        label, shares = row["majoritylabel_sampled"], row["majority_softlabel"]
        yield "en", label, shares, first, second
    elif row.keys() >= set(LAYOUTS[2]):
        yield "en", row["semclass"], "", row["arg1_rawtext"], row["arg2_rawtext"]
    else:
        raise InputError(f"the columns are not DiscoGeM's, such as {', '.join(LAYOUTS[2])}.")


def _at_gap(before: str, after: str, language: str) -> Gap:
    """The last sentence before the gap and the first after it: the rest is context."""
    (*earlier, first), (second, *later) = _sentences(before, language), _sentences(after, language)
    return Gap(first, second, "".join(earlier[-1:]), "".join(later[:1]))


def _sentences(text: str, language: str) -> list[str]:
    text = " ".join(text.split())
    for pattern, replacement in _REPAIRS:
        text = re.sub(pattern, replacement, text)
    sentences = (s.strip() for part in text.split("PARA_BREAK") for s in segment(language, part))
    return [sentence for sentence in sentences if any(map(str.isalpha, sentence))] or [""]


def _distribution(written: str) -> dict[str, float] | None:
    """The senses' shares of the votes that went to a sense."""
    votes = {
        sense: float(share)
        for label, share in _SHARE.findall(written)
        for sense in labels.known_senses([label])
        if float(share)
    }
    return {sense: share / sum(votes.values()) for sense, share in votes.items()} or None
