"""Let `base` parse running text for its student: `python -m recipes.distilling DATA WORK base@3`.

The passages of all languages come in a shuffled order, so the run may be stopped at any time, and
goes on when it is started again. Its file holds corpus text, and so stays in WORK.
"""

import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from random import Random
from typing import Any

from explicitate.core.relations import Relation
from explicitate.core.runtime import Runtime
from explicitate.models.folder import find_folder
from explicitate.models.parser.decoding import Candidate
from explicitate.models.parser.parser import Parser, Settings
from explicitate.models.parsing import candidates
from explicitate.training.parser.passages import Passage
from explicitate.training.sampling import shuffled
from recipes.labels import add_line, read_texts, records_of
from recipes.passages import Entry
from recipes.teaching import QUOTAS, passages

FILE = "distilled.jsonl"
_LEAST, _DRAWS = 0.03, 3
_SPANS = ("arg1", "arg2", "connective")


def stored(found: Candidate) -> dict[str, object]:
    likely = {
        part: {name: round(p, 3) for name, p in getattr(found, part).items() if p > 0.002}
        for part in ("types", "senses")
    }
    return likely | {part: getattr(found, part) for part in _SPANS}


def drawn(found: Mapping[str, Any], random: Random) -> Iterator[Relation]:
    """A candidate is there as often as the teacher thinks, and keeps the odds of its senses."""
    types = {"none": 1 - sum(found["types"].values())} if found["connective"] else {}
    types |= found["types"]
    [kind] = random.choices([*types], [max(p, 0) for p in types.values()])
    if kind != "none":
        senses = found["senses"] if kind in ("Explicit", "AltLex", "Implicit") else {}
        spans: dict[str, Any] = {f"{p}_spans": tuple(map(tuple, found[p])) for p in _SPANS}
        likeliest = sorted(senses, key=senses.get)[-1:]
        yield Relation("", "", kind, senses=(*likeliest,), distribution=senses or None, **spans)


def distilled(work: Path) -> Iterator[Entry]:
    random = Random(0)
    for record in records_of(work / FILE):
        for _ in range(_DRAWS):
            relations = tuple(r for found in record["candidates"] for r in drawn(found, random))
            text, language, starts = record["text"], record["language"], tuple(record["starts"])
            passage = Passage(text, language, starts, True, relations, "all")
            yield Entry("distilled", "train", False, passage)


def main(data: str, work: str, teacher: str) -> None:
    texts, file = Path(data, "texts"), Path(work, FILE)
    parser = Parser(Settings.of(find_folder(teacher)), Runtime())
    every = [
        passage
        for source in QUOTAS
        for language in read_texts(texts, source)
        for passage in passages(texts, source, language, set())
    ]
    every.sort(key=lambda passage: shuffled(passage.text))
    for passage in every[len(records_of(file)) :]:
        [(read, found)] = candidates(parser, [passage], None, lambda steps: None, _LEAST)
        record = {"text": read.text, "language": read.language}
        starts = [sentence.start for sentence in read.sentences]
        add_line(
            file, record | {"starts": starts, "candidates": [stored(c) for c in found if c.arg1]}
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
