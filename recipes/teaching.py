"""Let the teachers label running text: `python -m recipes.teaching DATA WORK large deberta`.

`large` chooses the passages, and the DeBERTa of `recipes.teacher` labels those that it has done.
Each is added to data/labels as it is finished, and a run that was stopped goes on.
"""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, compress, islice, pairwise
from pathlib import Path
from typing import Any

import explicitate
from explicitate import Document, Labeller, Sentence
from explicitate.core.runtime import Runtime
from explicitate.core.text import clean
from explicitate.models.folder import find_folder
from explicitate.models.parser.parser import Parser, Settings
from explicitate.models.parser.selecting import between_sentences
from explicitate.models.parsing import candidates
from explicitate.training.sampling import shuffled
from recipes.labels import (
    DATA,
    add_line,
    checksum,
    coded,
    read_file,
    read_labels,
    read_texts,
    records_of,
    second_opinions,
    split_of,
)

#: How many gaps are labelled in each language of a source. The articles have labels throughout.
QUOTAS = {"ntrex": 750, "wikipedia": 400, "novels": 4000, "talks": 32_000}
_PASSAGE_CHARACTERS, _PASSAGES_AT_ONCE = 2000, 16

Record = dict[str, Any]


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


def taught(some: Sequence[Document], finder: Parser, teacher: Labeller) -> Iterator[Record]:
    """A gap that a written connective bridges is left empty, and so is one between paragraphs."""
    read, pairs = [], {}
    for number, (text, found) in enumerate(candidates(finder, some, None, lambda steps: None)):
        read.append(text)
        chosen = between_sentences(text, found, finder.settings.thresholds)
        bare = {each.arg2[0][0] for each, _ in chosen if not each.connective}
        both = pairwise(text.sentences)
        pairs |= {(number, b.start): (a.text, b.text) for a, b in both if b.start in bare}
    answers = dict(zip(pairs, teacher.predict(pairs.values(), language=some[0].language)))
    for number, text in enumerate(read):
        yield {
            "document": text.id,
            "checksums": [checksum(block) for block in text.text.split("\n")],
            "sentences": [sentence.span for sentence in text.sentences],
            "taught": [
                coded({**said.sense_probabilities, **said.type_probabilities})
                if (said := answers.get((number, sentence.start)))
                else ""
                for sentence in text.sentences[1:]
            ],
        }


def count_gaps(records: Sequence[Record]) -> int:
    return sum(bool(gap) for record in records for gap in record["taught"])


def by_large(data: Path) -> None:
    texts, folder = data / "texts", DATA / "labels" / "large"
    labelled = read_labels(texts, kinds=("gaps", "relations", "large"))
    taken = {block for found in labelled for block in found.passage.text.split("\n")}
    waiting, done = {}, Counter()
    for source in QUOTAS:
        for language in read_texts(texts, source):
            file = folder / f"{source}-{language}.jsonl"
            waiting[source, file] = passages(texts, source, language, taken)
            done[file] = count_gaps(records_of(file))
    finder, teacher = (
        Parser(Settings.of(find_folder("small@1")), Runtime()),
        explicitate.load("large@2"),
    )
    # The file that lags most comes next, so that every language has its share at any time.
    while waiting:
        source, file = min(waiting, key=lambda each: done[each[1]] / QUOTAS[each[0]])
        if done[file] >= QUOTAS[source] or not (
            some := [*islice(waiting[source, file], _PASSAGES_AT_ONCE)]
        ):
            del waiting[source, file]
            continue
        for record in taught(some, finder, teacher):
            if count := count_gaps([record]):
                add_line(file, record)
                done[file] += count


def by_deberta(data: Path, work: Path) -> None:
    from recipes.teacher import calibrated_teacher

    ask = calibrated_teacher(data, work)
    for file in sorted((DATA / "labels" / "large").glob("*.jsonl")):
        first = len(records_of(second := second_opinions(file)))
        waiting = list(zip(read_file(file, data / "texts"), records_of(file)))[first:]
        for start in range(0, len(waiting), _PASSAGES_AT_ONCE):
            some = waiting[start : start + _PASSAGES_AT_ONCE]
            pairs = [
                tuple(clean(found.passage.text[a:b]) for a, b in spans)
                for found, record in some
                for spans in compress(pairwise(found.sentences), record["taught"])
            ]
            answers = iter(ask(pairs))
            for _, record in some:
                add_line(second, [gap and coded(next(answers)) for gap in record["taught"]])


if __name__ == "__main__":
    data, work, *teachers = sys.argv[1:]
    for name in teachers:
        by_large(Path(data)) if name == "large" else by_deberta(Path(data), Path(work))
