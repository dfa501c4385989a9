"""The files of two shared tasks: a folder of CoNLL 2016, and the `.rels` of DISRPT 2025."""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count, groupby
from pathlib import Path

from explicitate.core.documents import Document
from explicitate.core.relations import Relation
from explicitate.core.senses import CONLL_2016, DISRPT
from explicitate.core.spans import Spans, hull, text_of
from explicitate.io.results.exports.standoff import (
    Tokens,
    in_pdtb_style,
    with_file_names,
    write_text,
)
from explicitate.io.results.schema import json_line

NOT_IN_CONLL = ("NoRel", "Hypophora")
OUTPUT_FILE = "output.json"
CONLL_PARTS = ("Arg1", "Arg2", "Connective")
#: Our export's key for the senses that the task's fifteen stand for.
ORIGINAL_SENSES = "OriginalSense"

#: Start, end, index in the document, index of the sentence, and index in the sentence.
_Token = tuple[int, int, int, int, int]


@dataclass(frozen=True)
class TokenRelation:
    """Tokens are numbered through the document, from 0. `words` is a gold connective's text."""

    document: str
    type: str
    senses: tuple[str, ...]
    arg1: tuple[int, ...]
    arg2: tuple[int, ...]
    connective: tuple[int, ...]
    words: str = ""

    def record(self) -> dict[str, object]:
        """As a line of `output.json`."""
        parts = zip(CONLL_PARTS, (self.arg1, self.arg2, self.connective))
        labels = {"DocID": self.document, "Type": self.type, "Sense": self.senses[:1]}
        return labels | {name: {"TokenList": tokens} for name, tokens in parts}


def write_conll(documents: Iterable[Document], folder: Path) -> None:
    numbers = count(1)
    create = partial(Path.open, mode="w", encoding="utf-8", errors="replace", newline="\n")
    with (
        create(folder / "relations.json") as gold,
        create(folder / OUTPUT_FILE) as output,
        create(folder / "parses.json") as parses,
    ):
        parses.write("{")
        for index, (name, document) in enumerate(with_file_names(map(in_pdtb_style, documents))):
            write_text(folder / "raw" / name, document.text)
            tokens = Tokens(document)
            numbered = _numbered(tokens, document)
            parse = json_line({"sentences": _sentences(document.text, numbered)})
            parses.write(f"{',' * bool(index)}\n{json.dumps(name)}: {parse}")
            part = partial(_part, text=document.text, tokens=tokens, numbered=numbered)
            for r in (r for r in document.relations if r.type not in NOT_IN_CONLL):
                spans = r.arg1_spans, r.arg2_spans, r.connective_spans
                one, two, marker = (
                    tuple(n for s in each for n in tokens.within(s)) for each in spans
                )
                arg1, arg2, connective = map(part, spans)
                connective["RawText"] = connective["RawText"] or r.connective or ""
                kind, senses = _in_the_tasks_terms(r)
                record = TokenRelation(name, kind, senses, one, two, marker).record()
                output.write(f"{json_line(record)}\n")
                record |= {"ID": next(numbers), "Sense": senses, ORIGINAL_SENSES: r.senses}
                record |= {"Arg1": arg1, "Arg2": arg2, "Connective": connective}
                gold.write(f"{json_line(record)}\n")
        parses.write("\n}\n")


def _in_the_tasks_terms(relation: Relation) -> tuple[str, tuple[str, ...]]:
    """A user's own label has no place among the task's senses, and stays as it is."""
    senses = (CONLL_2016.label_of(s) or s for s in relation.senses or [relation.type])
    return relation.type.removesuffix("C"), tuple(dict.fromkeys(senses))


def _numbered(tokens: Tokens, document: Document) -> list[_Token]:
    starts = [sentence.start for sentence in document.sentences]
    sentences = groupby(
        enumerate(tokens.spans), lambda t: max(bisect_right(starts, t[1][0]) - 1, 0)
    )
    return [
        (*span, number, sentence, position)
        for sentence, (_, run) in enumerate(sentences)
        for position, (number, span) in enumerate(run)
    ]


def _sentences(text: str, numbered: Sequence[_Token]) -> list[object]:
    """The words alone: we have no syntax to give."""

    def word(token: _Token) -> object:
        offsets = {"CharacterOffsetBegin": token[0], "CharacterOffsetEnd": token[1]}
        return text[token[0] : token[1]], offsets | {"Linkers": [], "PartOfSpeech": ""}

    return [
        {"dependencies": [], "parsetree": "(())", "words": [*map(word, run)]}
        for _, run in groupby(numbered, lambda token: token[3])
    ]


def _part(spans: Spans, text: str, tokens: Tokens, numbered: list[_Token]) -> dict[str, object]:
    return {
        "RawText": text_of(text, spans),
        "CharacterSpanList": spans,
        "TokenList": [numbered[number] for span in spans for number in tokens.within(span)],
    }


_GAP = " <*> "
_HEADER = (
    "doc unit1_toks unit2_toks unit1_txt unit2_txt u1_raw u2_raw s1_toks s2_toks "
    "unit1_sent unit2_sent dir rel_type orig_label label"
)


def rels_lines(documents: Iterable[Document]) -> Iterator[str]:
    """Unit 1 is the argument that starts first, and `dir` points from Arg2 to Arg1."""
    yield _HEADER.replace(" ", "\t")
    for name, document in with_file_names(documents):
        tokens = Tokens(document)
        for r in document.relations:
            if not r.sense:
                continue
            units = sorted((r.arg1_spans, r.arg2_spans))
            ranges, words, raw = zip(*(_cells(unit, document.text, tokens) for unit in units))
            around = (
                _cells(_sentences_of(unit, document), document.text, tokens) for unit in units
            )
            sentence_ranges, sentences, _ = zip(*around)
            sense = r.sense.lower()
            labels = [r.type.lower(), sense, DISRPT.label_of(r.sense) or sense]
            direction = "1>2" if r.arg2_first else "1<2"
            cells = (*ranges, *words, *raw, *sentence_ranges, *sentences, direction, *labels)
            yield "\t".join([name, *cells])


def _cells(spans: Spans, text: str, tokens: Tokens) -> tuple[str, str, str]:
    """The numbers of the tokens, from 1; the tokens; and the text as it is written."""
    runs = [run for run in map(tokens.within, spans) if run]
    return (
        ",".join(f"{run.start + 1}-{run.stop}" if run[1:] else str(run.stop) for run in runs),
        _GAP.join(" ".join(text[slice(*tokens.spans[n])] for n in run) for run in runs),
        _GAP.join(" ".join(text[start:end].split()) for start, end in spans),
    )


def _sentences_of(spans: Spans, document: Document) -> Spans:
    start, end = hull(spans)
    first = bisect_right(document.sentences, start, key=lambda sentence: sentence.end)
    last = bisect_left(document.sentences, end, key=lambda sentence: sentence.start)
    return (hull(((start, end), *(each.span for each in document.sentences[first:last]))),)
