"""Let `large` label gaps of running text: `python -m recipes.teaching DATA`.

Each passage is added to data/labels/large as it is done, and a run that was stopped goes on.
"""

import json
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, pairwise
from pathlib import Path

import explicitate
from explicitate import Document, Labeller, Sentence
from explicitate.training.sampling import shuffled
from recipes.labels import DATA, SENSES, checksum, read_labels, read_texts, split_of

#: How many gaps are labelled in each language of a source.
QUOTAS = {"ntrex": 600, "wikipedia": 400, "novels": 5000, "articles": 3000, "talks": 26_000}
_CODES = {sense: code for code, sense in SENSES.items()} | {"EntRel": "ent", "NoRel": "non"}
_PASSAGE_CHARACTERS = 2000


def passages(texts: Path, source: str, language: str, taken: set[str]) -> Iterator[Document]:
    """Runs of paragraphs from the training documents, in another order for each language."""
    found = []
    for name, blocks in read_texts(texts, source)[language].items():
        runs: list[list[str]] = [[]]
        for block in blocks if split_of(source, name) == "train" else ():
            usable = len(block.splitlines()) == 1 and block not in taken
            if not usable or sum(map(len, runs[-1])) > _PASSAGE_CHARACTERS:
                runs.append([])
            runs[-1] += [block] * usable
        found += [(name, run) for run in runs if run]
    for name, run in sorted(found, key=lambda each: shuffled(language + each[1][0])):
        starts = accumulate((len(block) + 1 for block in run), initial=0)
        lines = [Sentence(start, start + len(block)) for start, block in zip(starts, run)]
        # The news has a sentence to a line.
        sentences = tuple(lines) if source == "ntrex" else ()
        yield Document(name, "\n".join(run), language=language, sentences=sentences)


def taught(passage: Document, finder: Labeller, teacher: Labeller) -> dict[str, object]:
    """A gap that a written connective bridges is left empty, and so is one between paragraphs."""
    [read] = finder.annotate_many([passage])
    bare = {r.arg2_spans[0][0] for r in read.relations if r.type not in ("Explicit", "AltLex")}
    pairs = {b.start: (a.text, b.text) for a, b in pairwise(read.sentences) if b.start in bare}
    answers = dict(zip(pairs, teacher.predict(pairs.values(), language=passage.language)))
    return {
        "document": passage.id,
        "checksums": [checksum(block) for block in passage.text.split("\n")],
        "sentences": [sentence.span for sentence in read.sentences],
        "gaps": [
            coded({**said.sense_probabilities, **said.type_probabilities})
            if (said := answers.get(sentence.start))
            else ""
            for sentence in read.sentences[1:]
        ],
    }


def coded(probabilities: Mapping[str, float]) -> str:
    """In percent, likeliest first, as in `res:61 and:30 ent:12 det:8`."""
    ranked = sorted(probabilities.items(), key=lambda each: -each[1])
    return " ".join(f"{_CODES[n]}:{100 * p:.0f}" for n, p in ranked if n in _CODES and p > 0.005)


def count_gaps(records: Sequence[Mapping]) -> int:
    return sum(bool(gap) for record in records for gap in record["gaps"])


def main(data: str) -> None:
    texts, folder = Path(data) / "texts", DATA / "labels" / "large"
    folder.mkdir(exist_ok=True)
    labelled = read_labels(texts, kinds=("gaps", "relations", "large"))
    taken = {block for found in labelled for block in found.passage.text.split("\n")}
    waiting, done = {}, Counter()
    for source in QUOTAS:
        for language in read_texts(texts, source):
            (file := folder / f"{source}-{language}.jsonl").touch()
            waiting[source, file] = passages(texts, source, language, taken)
            done[file] = count_gaps([*map(json.loads, file.read_bytes().splitlines())])
    finder, teacher = explicitate.load("small@1"), explicitate.load("large@2")
    # The file that lags most comes next, so that every language has its share at any time.
    while waiting:
        source, file = min(waiting, key=lambda each: done[each[1]] / QUOTAS[each[0]])
        if done[file] >= QUOTAS[source] or not (passage := next(waiting[source, file], None)):
            del waiting[source, file]
        elif count := count_gaps([record := taught(passage, finder, teacher)]):
            with file.open("a", encoding="utf-8") as lines:
                lines.write(json.dumps(record, separators=(",", ":"), ensure_ascii=False) + "\n")
            done[file] += count


if __name__ == "__main__":
    main(*sys.argv[1:])
