"""The pairs that the built-in gap models learn from, in named groups."""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from explicitate.core.relations import (
    RELATION_TYPES,
    Gap,
    Relation,
    in_connective_order,
    in_text_order,
)
from explicitate.core.spans import as_written, hull
from explicitate.core.text import TOKEN, clean, fold
from explicitate.models.connectives import translations
from recipes.labels import DATA, read_labels, read_texts
from recipes.pair_batches import Lesson
from recipes.passages import Entry

#: The source of every label that a model gave.
OURS = "model-labelled"

# Labels of other frameworks whose PDTB class is safe, for units of two adjacent sentences.
_OTHER_LABELS = {
    "Comparison": "contrast|antithesis|concession",
    "Contingency.Cause": "cause|result|explanation|evidence|justify|reason",
    "Expansion.Conjunction": "list|conjunction|parallel",
    "Expansion.Equivalence": "restatement",
    "Expansion.Instantiation": "example",
    "Expansion.Level-of-detail": "^elaboration$",
    "Temporal.Asynchronous": "sequence|narration|flashback",
}


@dataclass(frozen=True)
class Item:
    group: str
    split: str
    open: bool
    lesson: Lesson
    document: str = ""


def gather_lessons(shared: Path, entries: Sequence[Entry]) -> list[Item]:
    own = (item for entry in entries for item in _of_passage(entry))
    items = [*own, *_tables(shared), *_projected(shared, entries), *_other_frameworks(shared)]
    return [item for item in items if all(item.lesson.gap.pair)]


def _gap(pair: Sequence[str], language: str | None) -> Gap:
    return Gap(clean(pair[0]), clean(pair[1]), language=language)


def _senses(relation: Relation) -> dict[str, float]:
    return {in_text_order(s, relation): weight for s, weight in relation.sense_weights.items()}


def _of_passage(entry: Entry) -> Iterator[Item]:
    passage, text = entry.passage, entry.passage.text
    if entry.group.endswith("tokenised") or entry.group.startswith("trap"):
        return
    source = "teachers" if "taught" in entry.group else OURS if "," in entry.group else entry.group

    def item(kind: str, gap: Gap, **targets: dict[str, float]) -> Item:
        lesson = Lesson(gap, source if kind == "implicit" else f"{source}, {kind}", targets)
        return Item(f"{entry.group}: {kind}", entry.split, entry.open, lesson, entry.document)

    for relation in passage.relations:
        if not (relation.arg1_spans and relation.arg2_spans):
            continue
        gap, kind = _gap(as_written(text, relation), passage.language), relation.type
        word, sense = (relation.connective or "").lower(), _senses(relation)
        connective = {word: 1.0} if word in translations() else {}
        if kind == "Implicit":
            inside = hull(relation.arg2_spans)[0] not in passage.starts and source == OURS
            name = (
                "inside"
                if inside and passage.labelled == "all" and gap.arg1[-1:].isalnum()
                else "implicit"
            )
            yield item(name, gap, sense=sense, connective=connective, type={kind: 1})
        elif kind in ("EntRel", "NoRel"):
            yield item("senseless", gap, sense=sense, type={kind: 1})
        elif kind in RELATION_TYPES:
            yield item("written", gap, sense=sense, type={} if relation.arg2_first else {kind: 1})
        if kind == "Explicit" and relation.connective_spans and in_connective_order(relation):
            bare = as_written(text, replace(relation, connective_spans=()))
            # "And" and "but" are the vaguest, and would drown the rest.
            name = "removed, short" if len(word.encode()) <= 3 and word != "so" else "removed"
            yield item(name, _gap(bare, passage.language), sense=sense, connective=connective)


def _tables(shared: Path) -> Iterator[Item]:
    from explicitate import read_corpus
    from explicitate.training.gap.examples import IMPLICIT, examples_of

    tables = {
        "discogem": (shared / "discogem", "discogem"),
        "earlier talks": (shared / "texts" / "talks-model-labelled.tsv", "earlier talks"),
        "written pairs": (DATA / "model-labelled-pairs.tsv", "written pairs"),
    }
    for name, (path, source) in tables.items():
        corpus = read_corpus(path)
        for split in ("train", "dev"):
            for found in (e for e in examples_of(corpus, split) if e.kind == IMPLICIT):
                targets = {
                    task: dict(found.targets[task]) for task in found.targets if task != "type"
                }
                lesson = Lesson(_gap(found.pair, found.language), source, targets)
                yield Item(f"{name}: implicit", split, name == "written pairs", lesson)


def _openers(entries: Sequence[Entry]) -> dict[str | None, set[str]]:
    """By language, the words that were mostly labelled as a link to the sentence before."""
    linking: dict[str | None, Counter[str]] = defaultdict(Counter)
    seen: dict[str | None, Counter[str]] = defaultdict(Counter)
    for passage in (e.passage for e in entries if e.group == "ntrex, all"):
        for start in passage.starts:
            seen[passage.language].update(_openings(passage.text[start : start + 80]))
        for r in (r for r in passage.relations if r.type == "Explicit"):
            if any(r.arg1_spans[-1][1] <= s <= r.connective_spans[0][0] for s in passage.starts):
                linking[passage.language][" ".join(TOKEN.findall(fold(r.connective or "")))] += 1
    return {
        language: {word for word, count in counts.items() if 4 * count >= seen[language][word]}
        for language, counts in linking.items()
    }


def _openings(sentence: str) -> set[str]:
    words = [word for word in TOKEN.findall(fold(sentence)) if word[0].isalnum()]
    return {" ".join(words[start : start + size]) for start in range(4) for size in (1, 2, 3)}


def _projected(shared: Path, entries: Sequence[Entry]) -> Iterator[Item]:
    """English labels for the translations in which the translator added no connective."""
    from explicitate.training.parser.passages import safe_starts

    openers = _openers(entries)
    for found in read_labels(shared / "texts"):
        english = found.passage
        if found.source not in ("ntrex", "wikipedia") or english.labelled != "gaps":
            continue
        originals = [english.text[start:end] for start, end in found.sentences]
        for language, documents in read_texts(shared / "texts", found.source).items():
            own = documents.get(found.document, [])
            if found.source == "wikipedia" and own:
                text = own[found.first]
                own = [text[a:b] for a, b in pairwise([0, *safe_starts(text), None])]
            if language == "en" or language not in openers or len(own) != len(originals):
                continue
            for relation in english.relations:
                place = found.sentences.index(relation.arg2_spans[0])
                if relation.type in ("Implicit", "EntRel", "NoRel") and not (
                    _openings(own[place][:80]) & openers[language]
                ):
                    gap, original = (
                        _gap(s[place - 1 : place + 1], code)
                        for s, code in ((own, language), (originals, "en"))
                    )
                    targets = {"sense": _senses(relation), "type": {relation.type: 1.0}}
                    lesson = Lesson(gap, OURS, targets, original)
                    yield Item("projected: implicit", found.split, True, lesson, found.document)


def _other_frameworks(shared: Path) -> Iterator[Item]:
    from explicitate.core.text import normalise_language
    from explicitate.io.corpora.tokenised import detokenise

    for file in sorted((shared / "other-frameworks").glob("*/*.rels")):
        language = normalise_language(file.name[:3])
        lines = file.read_text(encoding="utf-8").splitlines()
        for row in csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE):
            first, second = (re.findall(r"\d+", row[f"s{unit}_toks"]) for unit in "12")
            senses = [s for s, labels in _OTHER_LABELS.items() if re.search(labels, row["label"])]
            if senses and int(first[-1]) + 1 == int(second[0]) and ".pdtb." not in file.name:
                pair = [detokenise(row[f"u{u}_raw"].replace("<*>", ""), language) for u in "12"]
                lesson = Lesson(_gap(pair, language), file.parent.name, {"sense": {senses[0]: 1}})
                yield Item("other frameworks: implicit", "train", False, lesson)
