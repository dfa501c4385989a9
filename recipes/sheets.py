"""Turn a sheet, labelled by data/guides/relations.md, into lines of data/labels/relations.

python -m recipes.sheets DATA SHEET [ANSWERS]

A passage begins with `-- SOURCE LANGUAGE DOCUMENT`, where SOURCE is a folder of the texts or
`written`. In written text, a `¶` before a sentence begins a new line. A label that cannot be placed
is named, and nothing is added until all can be.
"""

import json
import re
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from explicitate.core.spans import Spans, to_words, without
from explicitate.core.text import Span
from recipes.labels import DATA, SENSES, TYPES, add_line, checksum, read_texts


@dataclass
class Sheet:
    """One passage, with its sentences by their numbers."""

    source: str
    language: str
    document: str
    written: dict[int, str] = field(default_factory=dict)


def blocks_of(sheet: Sheet, texts: Path) -> list[str]:
    if sheet.source == "written":
        space = "" if sheet.language in ("ja", "zh") else " "
        return [b.strip() for b in space.join(sheet.written.values()).split("¶") if b.strip()]
    whole = read_texts(texts, sheet.source)[sheet.language][sheet.document]
    wanted = "".join("".join(sheet.written.values()).replace("¶", "").split())
    for first in range(len(whole)):
        if "".join("".join(whole[first:]).split()).startswith(wanted):
            return whole[first : first + sum(s.startswith("¶") for s in sheet.written.values())]
    raise ValueError(f"the text of {sheet.document} has been changed")


def found(text: str, words: str, within: Span, number: int = 1) -> Span:
    """Whole words, where the sentence has them."""
    for pattern in (rf"(?<!\w){re.escape(words)}(?!\w)", re.escape(words)):
        matches = [*re.compile(pattern, re.I).finditer(text, *within)]
        if words and len(matches) >= number:
            return matches[number - 1].span()
    raise ValueError(f"'{words}' is not there")


def marker_of(text: str, written: str, sentence: Span) -> Spans:
    spans: list[Span] = []
    for part in written.split("+"):
        words, _, number = part.partition("#")
        rest = spans[-1][1] if spans and not number else sentence[0], sentence[1]
        start, end = found(text, re.sub(r"[][]", "", words), rest, int(number or 1))
        if "[" in words:
            start, end = start + words.index("["), start + words.index("]") - 1
        spans.append((start, end))
    return tuple(spans)


def argument_of(text: str, written: str, sentences: dict[int, Span], number: int) -> Spans:
    if written == "<<":
        return ((sentences[number - 2][0], sentences[number - 1][1]),)
    if back := re.fullmatch(r"<([23]?)", written):
        return (sentences[number - int(back[1] or 1)],)
    start, end = sentences[number - written.startswith("<")]
    spans = []
    for piece in written.removeprefix("<").replace("*", "~").split("&"):
        first, through, last = piece.partition("~")
        opening = found(text, first, (start, end)) if first else (start, start)
        closing = found(text, last, (opening[0], end))[1] if last else end
        spans.append((opening[0], start := closing if through else opening[1]))
    return tuple(spans)


def relation_of(text: str, line: str, sentences: dict[int, Span]) -> list[object]:
    number, written, first, second, codes = (cell.strip() for cell in line.split("|"))
    if not codes or not {*codes.split()} <= {*SENSES, *TYPES}:
        raise ValueError("its sense is unknown")
    start, end = sentence = sentences[int(number)]
    marker = () if written == "-" else marker_of(text, written.removeprefix("="), sentence)
    kind = "AltLex" if written[0] == "=" else "Explicit" if marker else TYPES.get(codes, "Implicit")
    usual = ((start, marker[0][0]), (marker[0][0], end)) if marker else ((0, 0), (0, 0))
    arguments = []
    for argument, plain in zip((first, second), usual):
        spans = [plain] if argument == "." else argument_of(text, argument, sentences, int(number))
        pieces = without(spans, marker if kind == "Explicit" else ())
        arguments.append([words for piece in pieces if (words := to_words(text, piece))])
    if not all(arguments) or without(*arguments) != tuple(arguments[0]):
        raise ValueError("an argument is empty, or the two overlap")
    return [kind, codes, marker, *arguments]


def main(data: str, *files: str) -> None:
    sheets, labels, records, faults = [], defaultdict(list), [], []
    for line in (line for file in files for line in Path(file).read_text("utf-8").splitlines()):
        if line.startswith("-- "):
            sheets.append(Sheet(*line.split(maxsplit=3)[1:]))
        elif numbered := re.match(r"(\d+)([ |])(.*)", line):
            if numbered[2] == "|":
                labels[int(numbered[1])].append(line)
            else:
                sheets[-1].written[int(numbered[1])] = numbered[3].strip()
    for sheet in sheets:
        blocks, sentences, relations, done = blocks_of(sheet, Path(data, "texts")), {}, [], 0
        text = "\n".join(blocks)
        for number, written in sheet.written.items():
            start = text.index(words := written.lstrip("¶ "), done)
            sentences[number] = start, (done := start + len(words))
        for line in (line for number in sentences for line in labels[number]):
            try:
                relations.append(relation_of(text, line, sentences))
            except (ValueError, KeyError) as error:
                faults.append(f"{line}: {error}")
        own = sheet.source == "written"
        record = {"blocks": blocks} if own else {"checksums": [*map(checksum, blocks)]}
        record |= {"sentences": [*sentences.values()], "relations": relations, "unsure": []}
        records.append({"document": sheet.document} | record)
    if faults:
        raise SystemExit("\n".join(faults))
    for sheet, record in zip(sheets, records):
        add_line(DATA / "labels" / "relations" / f"{sheet.source}-{sheet.language}.jsonl", record)
    print(json.dumps({"passages": len(sheets), "relations": sum(map(len, labels.values()))}))


if __name__ == "__main__":
    main(*sys.argv[1:])
