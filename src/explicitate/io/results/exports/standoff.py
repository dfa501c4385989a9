"""The PDTB Annotator's folders and INCEpTION's XMI, whose spans point into a raw text."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, count, pairwise
from pathlib import Path
from typing import Any, TypeVar

from explicitate.core.documents import Document
from explicitate.core.errors import require_extra
from explicitate.core.relations import Relation
from explicitate.core.spans import Sentence, Spans, span_list, without
from explicitate.core.text import TOKEN, Span

#: How many fields a line of the PDTB Annotator has, and the places of those that we use.
FIELDS = 34
TYPE, CONNECTIVE_SPANS, ARG1_SPANS, ARG2_SPANS = 0, 1, 14, 20
CONNECTIVES = (7, 10)
SENSES = (8, 9, 11, 12)
#: The tool is a Java program, and counts each of these characters as two. Most emoji are such.
WIDE = re.compile("[\U00010000-\U0010ffff]")

_NOT_IN_A_NAME = re.compile(r'[\x00-\x1f/\\:*?"<>|]')
_BESIDE_A_CONNECTIVE = re.compile(r"[\s,，、]")
_STOPS = " \t\r\n.!?…,;:。！？，؟۔।"
_NAME_BYTES = 200


def with_file_names(documents: Iterable[Document]) -> Iterator[tuple[str, Document]]:
    """A name for each document that is valid, and distinct, on every file system."""
    taken = set()
    for document in documents:
        shortened = document.id.encode(errors="replace")[-_NAME_BYTES:].decode(errors="ignore")
        stem = _NOT_IN_A_NAME.sub("_", shortened).strip(". ") or "text"
        names = (f"{stem}_{number}" if number > 1 else stem for number in count(1))
        name = next(name for name in names if name.casefold() not in taken)
        taken.add(name.casefold())
        yield name, document


def write_text(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text.encode(errors="replace"))


def shifted(spans: Spans, places: Sequence[int], step: int) -> Spans:
    """The spans with each edge moved by `step` for each of the `places` before it."""
    return tuple(
        (a + step * bisect_left(places, a), b + step * bisect_left(places, b)) for a, b in spans
    )


def in_pdtb_style(document: Document) -> Document:
    """The document as the PDTB has it: LF line ends, and arguments without connective or stop."""
    text = document.text
    removed = [line_end.start() for line_end in re.finditer("\r\n", text)]

    def moved(spans: Spans) -> Spans:
        return shifted(spans, removed, -1)

    def bare(spans: Spans) -> Spans:
        return moved(tuple(filter(None, (_without_stop(text, span) for span in spans))) or spans)

    relations = tuple(
        replace(
            relation,
            arg1_spans=bare(relation.arg1_spans),
            arg2_spans=bare(_bare_arg2(relation, text)),
            connective_spans=moved(relation.connective_spans),
        )
        for relation in document.relations
    )
    sentences = tuple(Sentence(*moved((each.span,))[0]) for each in document.sentences)
    text = re.sub("\r\n?", "\n", text)
    return replace(document, text=text, relations=relations, sentences=sentences, segments=())


def _without_stop(text: str, span: Span) -> Span | None:
    """A quotation mark or bracket after the stop goes with it."""
    piece = text[slice(*span)]
    inner = piece.rstrip("\"'”’»」)")
    kept = inner.rstrip(_STOPS) if inner.endswith(tuple(_STOPS)) else piece
    return (span[0], span[0] + len(kept)) if kept else None


def _bare_arg2(relation: Relation, text: str) -> Spans:
    """The words of an AltLex belong to their argument."""
    bare = relation.arg2_spans
    for start, end in relation.connective_spans if relation.type == "Explicit" else ():
        for first, last in (span for span in bare if span[0] <= start < span[1]):
            while start > first and _BESIDE_A_CONNECTIVE.match(text, start - 1):
                start -= 1
            while end < last and _BESIDE_A_CONNECTIVE.match(text, end):
                end += 1
        bare = without(bare, ((start, end),))
    return bare or relation.arg2_spans


class Tokens:
    """The words and marks of a text. A connective that is part of a word is a token of its own."""

    def __init__(self, document: Document) -> None:
        text = document.text
        stretches = [sentence.span for sentence in document.sentences]
        for r in document.relations:
            stretches += (*r.arg1_spans, *r.arg2_spans, *r.connective_spans)
        cuts = sorted({0, len(text), *chain(*stretches)})
        self.spans = [
            token.span() for part in pairwise(cuts) for token in TOKEN.finditer(text, *part)
        ]

    def within(self, span: Span) -> range:
        """The numbers of a span's tokens, from 0."""
        return range(bisect_left(self.spans, span[:1]), bisect_left(self.spans, span[1:]))


# The tool looks for files one folder down, as in the PDTB's sections.
_SECTION = "01"
# Source, type, polarity and determinacy of the relation and of each argument: the tool's defaults.
_ATTRIBUTION = {
    **dict(enumerate(("Wr", "Comm", "Null", "Null"), 2)),
    **dict(enumerate(("Inh", "Null", "Null", "Null"), ARG1_SPANS + 1)),
    **dict(enumerate(("Inh", "Null", "Null", "Null"), ARG2_SPANS + 1)),
}
_ANCHOR, _PROVENANCE = 31, 32


def write_annotator(documents: Iterable[Document], folder: Path) -> None:
    for name, document in with_file_names(map(in_pdtb_style, documents)):
        write_text(folder / "raw" / _SECTION / f"{name}.txt", document.text)
        wide = [each.start() for each in WIDE.finditer(document.text)]
        lines = "".join(f"{_line(relation, wide)}\n" for relation in document.relations)
        write_text(folder / "ann" / _SECTION / f"{name}.txt", lines)


def _line(relation: Relation, wide: Sequence[int]) -> str:
    parts = relation.connective_spans, relation.arg1_spans, relation.arg2_spans
    connective, arg1, arg2 = (span_list(shifted(spans, wide, 1)) for spans in parts)
    values = {
        **(_ATTRIBUTION if relation.sense else {}),
        TYPE: relation.type,
        CONNECTIVE_SPANS: connective,
        CONNECTIVES[0]: None if connective else relation.connective,
        **dict(zip(SENSES, relation.senses)),
        ARG1_SPANS: arg1,
        ARG2_SPANS: arg2,
        _ANCHOR: connective or arg2.partition(".")[0],
        _PROVENANCE: "DEFAULT",
    }
    # The format cannot quote its separator, which a user's own label might hold.
    return "|".join((values.get(i) or "").replace("|", "/") for i in range(FIELDS))


SPAN, RELATION = "custom.Span", "custom.Relation"
_SENTENCE = "de.tudarmstadt.ukp.dkpro.core.api.segmentation.type.Sentence"
_TOKEN = _SENTENCE.replace("Sentence", "Token")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

_Place = TypeVar("_Place")
# The inner keys are the labels, each once and in order.
_Labels = dict[_Place, dict[str, None]]


def check_installed() -> None:
    require_extra("inception", "cassis", purpose="Writing for INCEpTION")


def write_inception(documents: Iterable[Document], folder: Path) -> None:
    check_installed()
    from cassis import TypeSystem

    types = TypeSystem()
    for unit in (_SENTENCE, _TOKEN):
        types.create_type(unit)
    for layer in (SPAN, RELATION):
        types.create_feature(types.create_type(layer), "label", "uima.cas.String")
    for end in ("Governor", "Dependent"):
        types.create_feature(RELATION, end, "uima.tcas.Annotation")
    types.to_xml(folder / "TypeSystem.xml")
    for name, document in with_file_names(documents):
        _analysis(document, types).to_xmi(folder / f"{name}.xmi", pretty_print=True)


def _analysis(document: Document, types: Any) -> Any:
    from cassis import Cas

    cas = Cas(types, sofa_string=_NOT_IN_XML.sub(" ", document.text), sofa_mime="text")

    def add(layer: str, start: int, end: int, **features: object) -> object:
        annotation = types.get_type(layer)(begin=start, end=end, **features)
        cas.add(annotation)
        return annotation

    for sentence in document.sentences:
        add(_SENTENCE, *sentence)
    # The template ties spans to tokens, and INCEpTION's own would not part a word from its suffix.
    for token in Tokens(document).spans:
        add(_TOKEN, *token)
    spans, links = _labels(document.relations)
    made = {span: add(SPAN, *span, label=" | ".join(labels)) for span, labels in spans.items()}
    for (start, end), labels in links.items():
        # INCEpTION wants a relation to cover the text of its dependent.
        add(RELATION, *end, label=" | ".join(labels), Governor=made[start], Dependent=made[end])
    return cas


def _labels(relations: Iterable[Relation]) -> tuple[_Labels[Span], _Labels[tuple[Span, Span]]]:
    """Of each span, and of each link between two: the template forbids a second in one place."""
    spans: _Labels[Span] = defaultdict(dict)
    links: _Labels[tuple[Span, Span]] = defaultdict(dict)
    parts = []
    for r in relations:
        label = f"{r.type}: {r.sense}" if r.sense else r.type
        links[r.arg1_spans[0], r.arg2_spans[0]][label] = None
        parts += [(each, "Argument", label) for each in (r.arg1_spans, r.arg2_spans)]
        parts += [(r.connective_spans, "Connective", label)] * bool(r.connective_spans)
    opened = Counter(pieces[0] for pieces in {pieces for pieces, _, _ in parts})
    for pieces, role, label in parts:
        for piece in pieces:
            spans[piece][role] = None
        # A span cannot have gaps. Where several arguments share a first piece, the link says whose.
        for piece in pieces[1:]:
            links[pieces[0], piece]["Continues" + f" ({label})" * (opened[pieces[0]] > 1)] = None
    return spans, links
