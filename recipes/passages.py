"""The running text that the built-in models learn from, in named groups."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path
from random import Random

from explicitate.core.relations import Relation
from explicitate.core.spans import hull
from explicitate.training.parser.passages import Passage, edited
from recipes.labels import DATA, read_labels, read_taught, read_texts, split_of

#: The genres of GDTB whose texts allow commercial use, by its LICENSE.txt.
OPEN_GENRES = ("academic", "bio", "court", "interview", "news", "voyage")
_CORPORA = ("gdtb", "pcc", "ted-cdb")
_LONGEST, _PATCHWORKS = 2500, 800
_SHORTENED = re.compile(r"\b(?:\w|[A-Z]\w{1,2}|\d\d)\. $")


@dataclass(frozen=True)
class Entry:
    """`open` says that the text and its labels allow commercial use."""

    group: str
    split: str
    open: bool
    passage: Passage
    document: str = ""

    @property
    def by_people(self) -> bool:
        return self.group in _CORPORA


def gather_passages(shared: Path) -> list[Entry]:
    ours = list(_model_labelled(shared))
    written = [*_sentence_traps(), *_word_traps(ours), *_short_pairs(), *_patchwork(ours)]
    return [*_corpora(shared), *ours, *_taught(shared), *_unlabelled(shared), *written]


def _corpora(shared: Path) -> Iterator[Entry]:
    from explicitate import read_corpus
    from explicitate.training.parser.passages import detokenised, passages_of

    for name in _CORPORA:
        corpus = read_corpus(shared / name)
        for split in ("train", "dev"):
            for document, passage in passages_of(corpus, split):
                free = name == "gdtb" and document.split("_")[1] in OPEN_GENRES
                yield Entry(name, split, free, detokenised(passage), document)
                yield Entry(f"{name}, tokenised", split, free, passage, document)


def _with_inner_starts(passage: Passage) -> Passage:
    """Translators split sentences, and the splitter of the sheets never did inside a quotation."""
    from explicitate.training.parser.passages import safe_starts

    starts = {start for start in passage.starts if passage.exact or not _doubtful(passage, start)}
    relations = tuple(
        r for r in passage.relations if passage.labelled == "all" or r.arg2_spans[0][0] in starts
    )
    starts |= set(safe_starts(passage.text))
    return replace(passage, starts=tuple(sorted(starts)), relations=relations)


def _doubtful(passage: Passage, start: int) -> bool:
    """That splitter also cut before speech tags and after abbreviations."""
    letter = re.search(r"\w", passage.text[start:])
    shortened = _SHORTENED.search(passage.text, max(0, start - 7), start)
    return start > 0 and (not letter or letter[0].islower() or shortened is not None)


def _model_labelled(shared: Path) -> Iterator[Entry]:
    for found in read_labels(shared / "texts"):
        hard = " hard" * found.document.startswith("hard-")
        group = f"{found.source}{hard}, {found.passage.labelled}"
        passage = found.passage if found.source == "written" else _with_inner_starts(found.passage)
        if hard and found.split == "train":
            # Nearly all their gaps part two examples, and would make plain prose seem unrelated.
            kept = (replace(r, type="") if r.type == "NoRel" else r for r in passage.relations)
            passage = replace(passage, relations=tuple(kept))
        yield Entry(group, found.split, found.source != "talks", passage, found.document)


def _taught(shared: Path) -> Iterator[Entry]:
    """Both teachers have learnt from sources that forbid commercial use."""
    for found in read_taught(shared / "texts"):
        passage = _with_inner_starts(found.passage)
        yield Entry(f"{found.source}, taught", "train", False, passage, found.document)


def _unlabelled(shared: Path) -> Iterator[Entry]:
    """The news has a sentence to a line, which teaches where they end in 45 languages."""
    for language, documents in read_texts(shared / "texts", "ntrex").items():
        for name, blocks in documents.items():
            for run in _runs(blocks):
                starts = (0, *accumulate(len(block) + 1 for block in run[:-1]))
                passage = _with_inner_starts(Passage("\n".join(run), language, starts, exact=True))
                yield Entry("ntrex, none", split_of("ntrex", name), True, passage, name)


def _runs(blocks: list[str]) -> list[list[str]]:
    runs = defaultdict(list)
    for end, block in zip(accumulate(map(len, blocks)), blocks):
        runs[end // _LONGEST].append(block)
    return list(runs.values())


def _sentence_traps() -> Iterator[Entry]:
    """Each text alone, and in runs of several."""
    random = Random(0)
    for file in sorted((DATA / "sentences").glob("*.txt")):
        texts = file.read_text(encoding="utf-8").splitlines()
        dev, train = texts[::20], [text for number, text in enumerate(texts) if number % 20]
        runs = ["\n‖".join(random.sample(train, 6)) for _ in train]
        for group, split, part in (
            ("trap", "dev", dev),
            ("trap", "train", train),
            ("traps", "train", runs),
        ):
            for text in part:
                sentences = text.split("‖")
                starts = (0, *accumulate(map(len, sentences[:-1])))
                yield Entry(
                    group, split, True, Passage("".join(sentences), file.stem, starts, True)
                )


def _word_traps(entries: Sequence[Entry]) -> Iterator[Entry]:
    """Sentences whose words only look like connectives, after text that has real ones."""
    random, hosts, traps = Random(0), defaultdict(list), defaultdict(list)
    for entry in entries:
        if entry.open and entry.split == "train" and entry.passage.labelled == "all":
            hosts[entry.passage.language].append(entry.passage)
    for line in (DATA / "lookalikes.tsv").read_text(encoding="utf-8").splitlines():
        language, sentence = line.split("\t")
        traps[language].append(sentence)
    for language, sentences in traps.items():
        for host in random.choices(hosts[language], k=len(sentences)):
            cut = next((start for start in host.starts if start > 400), len(host.text))
            text, starts = host.text[:cut].rstrip(), [s for s in host.starts if s < cut]
            kept = [r for r in host.relations if hull([*r.arg1_spans, *r.arg2_spans])[1] <= cut]
            # Their starts are left in doubt, so nothing is taught of the gaps between them.
            text = "\n".join([text, *random.sample(sentences, min(6, len(sentences)))])
            unsure = tuple(span for span in host.unsure if span[1] <= cut)
            passage = Passage(text, language, (*starts,), False, (*kept,), "all", unsure)
            yield Entry("traps of words", "train", True, passage)


def _patchwork(entries: Sequence[Entry]) -> Iterator[Entry]:
    """Sentences that have nothing to do with each other, or that come again and again."""
    random, by_language = Random(0), defaultdict(list)
    for entry in entries:
        if entry.split == "train" and entry.open and entry.passage.labelled == "all":
            alone = (p for p in standing_alone(entry.passage) if p.text[-1] in ".。")
            by_language[entry.passage.language] += [(entry.document, each) for each in alone]
    every = [sentence for own in by_language.values() for sentence in own]
    for _, first in random.sample(every, min(_PATCHWORKS, len(every))):
        mixed = random.random() < 0.4
        by_document = dict(random.choices(every if mixed else by_language[first.language], k=7))
        passage = _strung([*by_document.values()], "\n" if mixed else " ", "NoRel")
        yield Entry("traps of topics", "train", True, passage)
    short = [each for _, each in every if each.relations and len(each.text) < 110]
    for first in random.sample(short, min(_PATCHWORKS, len(short))):
        two = [first, random.choice(by_language[first.language])[1]]
        pieces = random.choices(two, (3, 1), k=random.randint(3, 8))
        yield Entry("traps of repeats", "train", True, _strung(pieces, " ", ""))


def _strung(pieces: Sequence[Passage], between: str, kind: str) -> Passage:
    """Sentences in a row. Their gaps have this type, which is empty if it is not known."""
    text, starts, relations = "", [], []
    for piece in pieces:
        if starts:
            one, other = (starts[-1], len(text) - 1), (len(text), len(text + piece.text))
            relations.append(Relation("", "", kind, arg1_spans=(one,), arg2_spans=(other,)))
        starts.append(len(text))
        relations += edited(piece, [((-1, -1), text)]).relations  # Before all of its offsets.
        text += piece.text + between
    return Passage(text[:-1], pieces[0].language, (*starts,), True, (*relations,), "all")


def standing_alone(passage: Passage, sentences: int = 1) -> Iterator[Passage]:
    """Each run of so many sentences that no written word links to the rest, with its relations."""
    text, bounds = passage.text, [*passage.starts, len(passage.text)]
    for start, end in zip(bounds, bounds[sentences:]) if not passage.unsure else ():
        own = [r for r in passage.relations if start <= r.arg2_spans[0][0] < end]
        inside = [r for r in own if start <= min(r.arg1_spans)[0] and max(r.arg1_spans)[1] <= end]
        if (words := text[start:end].rstrip()) and not any(
            r.connective_spans for r in own if r not in inside
        ):
            starts = tuple(each for each in passage.starts if start <= each < end)
            cuts = [((0, start), ""), ((start + len(words), len(text)), "")]
            yield edited(replace(passage, starts=starts, relations=(*inside,)), cuts)


def _short_pairs() -> Iterator[Entry]:
    """Paragraphs of two plain sentences, which users try first and real text seldom has."""
    from explicitate import read_corpus

    by_language = defaultdict(list)
    for relation in read_corpus(DATA / "model-labelled-pairs.tsv").relations:
        if relation.arg1[-1] in ".!?。":
            by_language[relation.language].append(relation)
    random = Random(0)
    for language, pairs in by_language.items():
        for _ in range(len(pairs) // (2 if language == "en" else 8)):
            text, relations = "", []
            for r in random.choices(pairs, k=random.choice((1, 3, 8, 8))):
                start, second = len(text), len(text) + len(r.arg1) + 1
                text += f"{r.arg1} {r.arg2}\n"
                spans = ((start, second - 1),), ((second, len(text) - 1),)
                relations.append(replace(r, arg1_spans=spans[0], arg2_spans=spans[1]))
            starts = (0, *(r.arg2_spans[0][0] for r in relations))
            passage = Passage(text.rstrip(), language, starts, False, (*relations,), "gaps")
            yield Entry("short pairs", "train", True, passage)
