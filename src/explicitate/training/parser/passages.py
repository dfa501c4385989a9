"""Running text with what is known of it, for a parser to learn from."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from random import Random
from typing import Literal

from explicitate.core.relations import Relation
from explicitate.core.senses import to_pdtb3
from explicitate.core.spans import hull
from explicitate.core.text import Span
from explicitate.io.corpora.corpus import Corpus
from explicitate.io.corpora.tokenised import detokenise, is_tokenised

#: Replace this span by this text.
Edit = tuple[Span, str]

_PUNCTUATION = re.compile(
    r"(?:(?<!\w)['’-]|['’-](?!\w)|[.,:](?!\d)|[!?;…\"“”„«»()—–،؟।。，、！？；：])+"
)
_FINAL_STOP = re.compile(r"[.。](?=\s*$)")
_WRITTEN_SOLID = ("zh", "ja")
_FOOTNOTES = ("[{}]", "[{}]", "[{}][2]", "{}", "¹", "²³", "*")
_OTHER_STOPS = ("!", "...", "…", "?!", "!!", ". 🙂", " 😂", "! 🎉🎉", " 👍")
# Corpora seldom mark sentences. These starts are safe, and the other stops are left in doubt.
_SAFE_START = re.compile(
    r"(?:(?:[^\W\d]{5}\.| \.|।)(?: ?[”»)])?\s+|[!?]\s+|[。！？]\s*)(?=[^\W\d_]|[“„「])"
)


@dataclass(frozen=True)
class Passage:
    """`labelled` says which `relations` are known: all, those between sentences, or none.

    `starts` are the sentences' first offsets, if known. Unless they are `exact`, some are missing.
    Nothing is known of the relations in the `unsure` spans.
    """

    text: str
    language: str | None = None
    starts: tuple[int, ...] = ()
    exact: bool = False
    relations: tuple[Relation, ...] = ()
    labelled: Literal["all", "gaps", "none"] = "none"
    unsure: tuple[Span, ...] = ()


def edited(passage: Passage, edits: Sequence[Edit]) -> Passage:
    """The passage with its offsets moved along. Edits are in order and do not overlap."""
    if not edits:
        return passage
    parts, done = [], 0
    for (start, end), new in edits:
        parts += [passage.text[done:start], new]
        done = end
    starts = [start for (start, _), _ in edits]
    shifts = [0, *accumulate(len(new) - (end - start) for (start, end), new in edits)]

    def place(offset: int) -> int:
        """An offset inside an edit goes to its end."""
        begun = bisect_left(starts, offset)
        return max(offset, edits[begun - 1][0][1] if begun else 0) + shifts[begun]

    def moved(spans: Sequence[Span]) -> tuple[Span, ...]:
        both = ((place(start), place(end)) for start, end in spans)
        return tuple((start, end) for start, end in both if start < end)

    kinds = ("arg1_spans", "arg2_spans", "connective_spans")
    return replace(
        passage,
        text="".join([*parts, passage.text[done:]]),
        starts=tuple(map(place, passage.starts)),
        relations=tuple(
            replace(r, **{kind: moved(getattr(r, kind)) for kind in kinds})  # type: ignore[arg-type]
            for r in passage.relations
        ),
        unsure=moved(passage.unsure),
    )


def as_users_write(passage: Passage, random: Random) -> Passage:
    """The passage in one of the many forms that real text takes, often the plain one."""
    # Else a line break would give away where a sentence ends, in a language that has no stops.
    joined = 0.9 if passage.language == "th" else 0.15
    breaks = (found.span() for found in re.finditer("\n", passage.text))
    passage = edited(passage, [(span, " ") for span in breaks if random.random() < joined])
    if passage.language in _WRITTEN_SOLID and random.random() < 0.8:
        spaces = re.finditer(r"(?<=[。！？」”])\s+", passage.text)
        passage = edited(passage, [(found.span(), "") for found in spaces])
    if not passage.starts or (lot := random.random()) > 0.3:
        return passage
    if lot < 0.1:
        return _as_transcript(passage, random)
    if lot < 0.13:
        return _in_small_letters(passage)
    if lot < 0.15:
        spaced = re.finditer(r"(?<=\w)(?=[.,!?;:](?:\s|$))", passage.text)
        return edited(passage, [(found.span(), " ") for found in spaced])
    return edited(passage, _slips(passage, random))


def _in_small_letters(passage: Passage) -> Passage:
    return replace(passage, text="".join(letter.lower()[0] for letter in passage.text))


def _as_transcript(passage: Passage, random: Random) -> Passage:
    space = "" if passage.language in _WRITTEN_SOLID and random.random() < 0.5 else " "
    marks = [(found.span(), space) for found in _PUNCTUATION.finditer(passage.text)]
    if random.random() < 0.25:  # Names keep their capitals, and sentences get none.
        firsts = [(s, s + 1) for s in passage.starts if passage.text[s : s + 2].istitle()]
        firsts = [span for span in firsts if passage.text[span[0]].isalpha()]
        marks = sorted(marks + [(span, passage.text[span[0]].lower()[0]) for span in firsts])
    else:
        passage = _in_small_letters(passage)
    bare = edited(passage, marks)
    return replace(bare, text=bare.text.replace("\n", " "))


def _slips(passage: Passage, random: Random) -> list[Edit]:
    """Footnote marks, other stops, missing spaces and small letters, at some sentence ends."""
    text, kind, edits = passage.text, random.randrange(5), []
    for start in passage.starts[1:]:
        stop = _FINAL_STOP.search(text, max(0, start - 3), start)
        if not stop or start >= len(text) or random.random() < 0.5:
            continue
        if kind == 0:
            mark = random.choice(_FOOTNOTES).format(random.randrange(1, 40))
            edits.append((stop.span(), stop[0] + mark))
        elif kind == 1:
            edits.append((stop.span(), random.choice(_OTHER_STOPS)))
        elif kind == 2:
            edits.append(((stop.end(), start), ""))
        elif kind == 3:
            edits.append((stop.span(), random.choice("．。" if stop[0] == "。" else "..!")))
        else:
            edits.append(((start, start + 1), text[start].lower()[0]))
    return edits


def safe_starts(text: str) -> list[int]:
    found = (stop.end() for stop in _SAFE_START.finditer(text))
    return [start for start in found if not text[start].islower()]


def passages_of(corpus: Corpus, split: str) -> Iterator[tuple[str, Passage]]:
    """Each document of a split by its name. One in no split is for training."""
    by_document = defaultdict(list)
    for relation in corpus.select(types=None):
        if (relation.split or "train") == split and relation.arg1_spans and relation.arg2_spans:
            senses = tuple(map(to_pdtb3, relation.senses))
            by_document[relation.document].append(
                replace(relation, senses=senses, distribution=None)
            )
    for name, relations in by_document.items():
        if text := corpus.texts.get(name):
            marked = (r for r in relations if r.type.startswith(("Explicit", "AltLex")))
            unsure = tuple(hull(r.arg2_spans) for r in marked if not r.connective_spans)
            starts, language = (0, *safe_starts(text)), relations[0].language
            yield name, Passage(text, language, starts, False, tuple(relations), "all", unsure)


def detokenised(passage: Passage) -> Passage:
    """The passage without the spaces that a tokeniser put in."""
    if not is_tokenised(passage.text):
        return passage
    edits: list[Edit] = []
    for line in re.finditer(".+", passage.text):
        plain, done = detokenise(line[0], passage.language), 0
        for place, character in enumerate(line[0], line.start()):
            if plain[done : done + 1] == character:
                done += 1
            elif character.isspace():
                edits.append(((place, place + 1), ""))
            else:  # More than spaces differs, so offsets cannot follow.
                return passage
    return edited(passage, edits)
