"""The model-labelled passages of data/labels, put together with their text again."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from pathlib import Path
from random import Random
from typing import Any

from explicitate.core.relations import Relation
from explicitate.core.text import Span
from explicitate.training.parser.passages import Passage

DATA = Path(__file__).parents[1] / "data"

SENSES = {
    "alt": "Comparison.Concession.Arg1-as-denier",
    "cnc": "Comparison.Concession.Arg2-as-denier",
    "ctr": "Comparison.Contrast",
    "sim": "Comparison.Similarity",
    "rea": "Contingency.Cause.Reason",
    "res": "Contingency.Cause.Result",
    "if1": "Contingency.Condition.Arg1-as-cond",
    "if": "Contingency.Condition.Arg2-as-cond",
    "oth": "Contingency.Negative-condition.Arg1-as-negCond",
    "unl": "Contingency.Negative-condition.Arg2-as-negCond",
    "gl1": "Contingency.Purpose.Arg1-as-goal",
    "gol": "Contingency.Purpose.Arg2-as-goal",
    "and": "Expansion.Conjunction",
    "or": "Expansion.Disjunction",
    "eqv": "Expansion.Equivalence",
    "exc": "Expansion.Exception.Arg2-as-excpt",
    "ins": "Expansion.Instantiation.Arg2-as-instance",
    "sum": "Expansion.Level-of-detail.Arg1-as-detail",
    "det": "Expansion.Level-of-detail.Arg2-as-detail",
    "mn1": "Expansion.Manner.Arg1-as-manner",
    "man": "Expansion.Manner.Arg2-as-manner",
    "sb1": "Expansion.Substitution.Arg1-as-subst",
    "sub": "Expansion.Substitution.Arg2-as-subst",
    "pre": "Temporal.Asynchronous.Precedence",
    "suc": "Temporal.Asynchronous.Succession",
    "syn": "Temporal.Synchronous",
}
TYPES = {"x": "Explicit", "ent": "EntRel", "non": "NoRel", "hyp": "Hypophora"}
_CODES = {name: code for code, name in SENSES.items()} | {"EntRel": "ent", "NoRel": "non"}


@dataclass(frozen=True)
class Labelled:
    """`source` is a folder of the texts, or `written` for text that was written for the project."""

    source: str
    document: str
    passage: Passage
    sentences: tuple[Span, ...]
    #: The place in its document of the passage's first paragraph, or sentence of the news.
    first: int = 0

    @property
    def split(self) -> str:
        return split_of(self.source, self.document)


def split_of(source: str, document: str) -> str:
    """By the document's name alone, so that its translations are on the same side."""
    lot = hashlib.sha256(document.encode()).digest()[0]
    return "dev" if lot % (16 if source == "talks" else 8) == 0 else "train"


def checksum(block: str) -> str:
    return hashlib.sha256(block.encode()).hexdigest()[:10]


@cache
def read_texts(texts: Path, source: str) -> dict[str, dict[str, list[str]]]:
    """By language and document, the paragraphs, or the sentences of the parallel news."""
    from explicitate.core.text import normalise_language

    return {
        normalise_language(file.stem): {
            document["id"]: document.get("paragraphs") or document["sentences"]
            for document in map(json.loads, file.read_bytes().splitlines())
        }
        for file in sorted((texts / source).glob("*.jsonl"))
    }


def records_of(file: Path) -> list[Any]:
    return [*map(json.loads, file.read_bytes().splitlines())] if file.exists() else []


def add_line(file: Path, record: object) -> None:
    file.parent.mkdir(exist_ok=True)
    with file.open("a", encoding="utf-8") as lines:
        lines.write(json.dumps(record, separators=(",", ":"), ensure_ascii=False) + "\n")


def read_labels(
    texts: Path, skipped: list[str] | None = None, kinds: Sequence[str] = ("gaps", "relations")
) -> Iterator[Labelled]:
    for file in sorted(f for kind in kinds for f in (DATA / "labels" / kind).glob("*.jsonl")):
        yield from read_file(file, texts, skipped)


def read_file(file: Path, texts: Path, skipped: list[str] | None = None) -> Iterator[Labelled]:
    """A passage whose text is missing ends the program, unless `skipped` is there to note it."""
    source, language = file.stem.split("-")
    for record in records_of(file):
        name, blocks, first = record["document"], record.get("blocks"), 0
        if not blocks:
            whole = read_texts(texts, source).get(language, {}).get(name, [])
            known, wanted = list(map(checksum, whole)), record["checksums"]
            if not set(wanted) <= set(known):
                if skipped is None:
                    raise SystemExit(f"{file}: {texts / source} lacks a paragraph of {name}.")
                skipped.append(name)
                continue
            blocks, first = [whole[known.index(c)] for c in wanted], known.index(wanted[0])
        sentences = tuple(map(tuple, record["sentences"]))
        text = "\n".join(blocks)[: sentences[-1][1]]
        passage = _passage(record, text, language, sentences, source in ("ntrex", "written"))
        yield Labelled(source, name, passage, sentences, first)


def _passage(
    record: dict[str, Any], text: str, language: str, sentences: tuple[Span, ...], exact: bool
) -> Passage:
    starts = tuple(start for start, _ in sentences)
    if "taught" in record:
        return Passage(text, language, starts, exact, (), "gaps")
    if "gaps" in record:
        relations = tuple(
            _relation(TYPES.get(codes.split()[0], "Implicit"), codes, [], [one], [other], text)
            for codes, (one, other) in zip(record["gaps"], pairwise(sentences), strict=True)
            if codes
        )
        return Passage(text, language, starts, exact, relations, "gaps")
    relations = tuple(_relation(*fields, text) for fields in record["relations"])
    unsure = tuple(sentences[number] for number in record["unsure"])
    return Passage(text, language, starts, exact, relations, "all", unsure)


def _relation(kind: str, codes: str, marker: Any, arg1: Any, arg2: Any, text: str) -> Relation:
    marker, arg1, arg2 = (tuple(map(tuple, spans)) for spans in (marker, arg1, arg2))
    words, first, second = (" ".join(text[a:b] for a, b in spans) for spans in (marker, arg1, arg2))
    return Relation(
        first,
        second,
        kind,
        senses=tuple(SENSES[code] for code in codes.split() if code in SENSES),
        connectives=(words,) if words else (),
        arg1_spans=arg1,
        arg2_spans=arg2,
        connective_spans=marker,
        arg2_first=arg2[0] < arg1[0],
    )


def coded(probabilities: Mapping[str, float]) -> str:
    """In percent, likeliest first, as in `res:61 and:30 ent:12 det:8`."""
    ranked = sorted(probabilities.items(), key=lambda each: -each[1])
    return " ".join(f"{_CODES[n]}:{100 * p:.0f}" for n, p in ranked if n in _CODES and p > 0.005)


def read_taught(texts: Path) -> Iterator[Labelled]:
    """The passages that both teachers have labelled, with the mean of their probabilities."""
    random = Random(0)
    for file in sorted((DATA / "labels" / "large").glob("*.jsonl")):
        answers = records_of(file), records_of(second_opinions(file))
        for found, first, second in zip(read_file(file, texts), *answers):
            gaps = zip(first["taught"], second, pairwise(found.sentences), strict=True)
            text = found.passage.text
            relations = tuple(_mean([a, b], *spans, text, random) for a, b, spans in gaps if a)
            yield replace(found, passage=replace(found.passage, relations=relations))


def second_opinions(file: Path) -> Path:
    """For each line of a file of `large`, it has a line with the DeBERTa's labels."""
    return DATA / "labels" / "deberta" / file.name


def _mean(answers: Sequence[str], one: Span, other: Span, text: str, random: Random) -> Relation:
    """The type is drawn by its probability, so that rare types keep their share."""
    mean: Counter[str] = Counter()
    for code, percent in re.findall(r"(\w+):(\d+)", " ".join(answers)):
        mean[code] += int(percent) / len(answers)
    odds = mean["ent"], mean["non"], max(100 - mean["ent"] - mean["non"], 0)
    [kind] = random.choices(("EntRel", "NoRel", "Implicit"), odds)
    senses = {SENSES[code]: percent for code, percent in mean.most_common() if code in SENSES}
    relation = _relation(kind, "", [], [one], [other], text)
    return replace(relation, senses=tuple(senses)[:1], distribution=senses)
