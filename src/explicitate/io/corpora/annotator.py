"""Lines of the PDTB Annotator, whose spans point into a raw text.

PDTB 3, GDTB, TED-MDB, TED-CDB, TDB and anyone's own folders have them, and BioDRB has their fields.
"""

import glob
import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from explicitate.core import labels
from explicitate.core.documents import Document
from explicitate.core.errors import InputError
from explicitate.core.relations import Relation
from explicitate.core.senses import look_up
from explicitate.core.spans import Spans, parse_spans, starts_before, text_of, without
from explicitate.core.text import Span, trimmed
from explicitate.io.corpora.annotation_files import (
    Lines,
    aligned_in_utf16,
    check_within,
    find_inside,
    numbered_lines,
    pipe_lines,
    read_text,
)
from explicitate.io.corpora.corpus import Collector, Corpus, located, refuse_copies
from explicitate.io.corpora.tokenised import detokenise, is_tokenised, without_stray_commas
from explicitate.io.files import entries
from explicitate.io.results.exports.standoff import (
    ARG1_SPANS,
    ARG2_SPANS,
    CONNECTIVE_SPANS,
    CONNECTIVES,
    FIELDS,
    SENSES,
    TYPE,
    shifted,
)

ANNOTATION_FOLDERS = ("ann", "gold")
# Some files of TED-MDB have more fields than the tool writes.
_FIELD_COUNTS = range(FIELDS, 48)
_SPAN_FIELDS = (CONNECTIVE_SPANS, ARG1_SPANS, ARG2_SPANS)
_ADJUDICATION = 27
_LANGUAGES = {"gdtb": "en", "pdtb3": "en", "ted-cdb": "zh"}
_TALK = re.compile(r"talk_(?:1927|1971|1976|1978|2009|2150)_([a-z]{2})(?![a-z])")
_ALSO_IN_TED_MDB = ("token1971", "token1978", "token2009", "token2150")
BIODRB_FIELDS = range(27, 28)
_TEST_ARTICLES = ("1421503", "1513057")
# The senses that PDTB 2 names otherwise, or lacks. The others are its names without the class.
_IN_PDTB2 = {
    "background": "Expansion",
    "cause.claim": "Contingency.Pragmatic cause",
    "cause.justification": "Contingency.Pragmatic cause.Justification",
    "circumstance": "Expansion",
    "condition.factual": "Contingency.Condition",
    "condition.non-factual": "Contingency.Condition",
    "continuation": "Expansion",
    "purpose": "Contingency",
    "reinforcement": "Expansion",
    "similarity": "Expansion",
    "temporal.precedence": "Temporal.Asynchronous.Precedence",
    "temporal.succession": "Temporal.Asynchronous.Succession",
    "temporal.synchronous": "Temporal.Synchrony",
}


def _collect_document(
    collector: Collector, file: Path, lines: Lines, raw: Document, split: str | None
) -> None:
    """Add one document, with the relations of its annotation file."""
    arguments: list[Span] = []
    for number, fields in lines:
        with located(file, number):
            arguments += parse_spans(fields[ARG1_SPANS]) + parse_spans(fields[ARG2_SPANS])
    text, halves = aligned_in_utf16(raw.text, tuple(arguments))
    collector.texts[raw.id], tokenised = text, is_tokenised(text)

    def spans_in(field: str) -> Spans:
        spans = shifted(parse_spans(field), halves, -1)
        check_within(text, spans)
        return _trimmed(text, spans)

    def written(spans: Spans) -> str:
        return detokenise(text_of(text, spans), raw.language) if tokenised else text_of(text, spans)

    for number, fields in lines:
        with located(file, number):
            kind = labels.relation_type(fields[TYPE])
            marker, arg1, arg2 = (spans_in(fields[i]) for i in _SPAN_FIELDS)
        kind, senses = labels.type_and_senses(kind, [fields[i] for i in SENSES])
        if kind == "Explicit":
            # A Turkish verb whose suffix is the connective can be the whole argument.
            arg1, arg2 = (_trimmed(text, without(s, marker)) or s for s in (arg1, arg2))
        first, second = (fields[i] for i in CONNECTIVES)
        tidy = without_stray_commas if kind == "Explicit" or tokenised else str
        relation = Relation(
            tidy(written(arg1)),
            tidy(written(arg2)),
            kind,
            senses,
            labels.connectives(*(labels.connectives(first) or [written(marker)]), second),
            id=f"{raw.id}:{number}",
            document=raw.id,
            language=raw.language,
            split=split,
            arg1_spans=arg1,
            arg2_spans=arg2,
            connective_spans=marker,
            arg2_first=starts_before(arg2, arg1),
        )
        collector.add(relation)


def _trimmed(text: str, spans: Iterable[Span]) -> Spans:
    """The spans without white space at their edges, and without those that hold nothing else."""
    return tuple(filter(None, (trimmed(text, *span) for span in spans)))


def read_annotator(name: str, files: Sequence[Path], encoding: str | None) -> Corpus:
    known = {_corpus_of(file) for file in files}
    if len(known) > 1:
        found = ", ".join(sorted(corpus or "another" for corpus in known))
        raise InputError(f"{name} holds several corpora ({found}). Give the folder of one.")
    corpus = known.pop()
    if corpus:
        refuse_copies((_name_of(file).lower(), file) for file in files)
    splits = _gum_splits(files[0]) if corpus == "gdtb" else {}
    documents = _document_names(files)
    present = {document.lower() for document in documents.values()}
    collector = Collector()
    for file, document in documents.items():
        lines = pipe_lines(file, encoding, _FIELD_COUNTS)
        if reason := _reason_to_skip(corpus, document.lower(), present):
            collector.dropped[reason] += len(lines)
            continue
        kept = []
        for number, fields in lines:
            if fields[_ADJUDICATION].strip().lower() == "rejected":
                collector.drop("rejected")
            elif corpus == "gdtb" and "Cmparison.Concession" in fields:
                collector.drop("misspelt sense")
            else:
                kept.append((number, fields))
        text = read_text(_raw_file(file), encoding)
        if (corpus, document.lower()) == ("ted-cdb", "63_w"):
            # Its last span takes in a final line end that the published text lacks.
            text += "\n"
        language = ted_language(document) if corpus == "ted-mdb" else _LANGUAGES.get(corpus or "")
        split = "test" if corpus == "ted-mdb" else splits.get(document.lower())
        _collect_document(collector, file, kept, Document(document, text, language=language), split)
    return collector.corpus(corpus or name, "annotator", test_only=corpus == "ted-mdb")


def _corpus_of(file: Path) -> str | None:
    name = file.name.lower()
    if re.match(r"(gum|gentle)_[a-z]+_", name):
        return "gdtb"
    if re.match(r"wsj_\d{4}", name):
        return "pdtb3"
    if ted_language(name):
        return "ted-mdb"
    folders = [folder.lower() for folder in file.absolute().parts[-3:-1]]
    return "ted-cdb" if folders == ["ann", "tokens"] else None


def _name_of(file: Path) -> str:
    return re.sub(r"(?i)\.txt$", "", file.name.strip())


def _document_names(files: Sequence[Path]) -> dict[Path, str]:
    """A file's name without `.txt`, or its path where several files have that name."""
    names = {file: _name_of(file) for file in files}
    uses = Counter(names.values())
    root = os.path.commonpath(files)
    return {
        file: name if uses[name] == 1 else file.relative_to(root).as_posix()
        for file, name in names.items()
    }


def _raw_file(annotation: Path) -> Path:
    whole = annotation.absolute()
    folder = next((f for f in whole.parents if f.name.lower() in ANNOTATION_FOLDERS), None)
    if folder is None:
        raise InputError(
            f"{annotation} has no raw text. Put it in a folder `ann`, and its text, "
            "under the same name, in a folder `raw` beside that."
        )
    inside = ("raw", *whole.relative_to(folder).parts)
    if raw := find_inside(folder.parent, *inside):
        return raw
    expected = folder.parent.joinpath(*inside)
    raise InputError(f"{annotation}: its raw text {expected} is missing. Restore that file.")


def _gum_splits(annotation: Path) -> dict[str, str]:
    """The split of each document, from the `splits.md` at the root of GUM, if it is there."""
    lists = (folder / "splits.md" for folder in annotation.absolute().parents[:6])
    file = next(filter(Path.is_file, lists), None)
    splits, split = {}, ""
    for _, line in numbered_lines(file, None) if file else ():
        mark, _, name = line.strip().partition(" ")
        if mark == "##":
            split = name
        elif mark == "*":
            splits[name.lower()] = split
    return splits


def ted_language(document: str) -> str | None:
    """The language of a TED-MDB talk, or None if the document is not one."""
    talk = _TALK.search(document.lower())
    return talk[1] if talk else None


def _reason_to_skip(corpus: str | None, document: str, documents: Collection[str]) -> str | None:
    """The names of the documents are in lower case."""
    if corpus == "ted-cdb" and document in _ALSO_IN_TED_MDB:
        return "translation of a TED-MDB talk"
    if corpus == "ted-mdb" and f"{document}_inter" in documents:
        return "second copy of a talk"
    return None


def read_biodrb(name: str, files: Sequence[Path], encoding: str | None) -> Corpus:
    collector = Collector()
    articles = [(file.name.partition(".")[0], file) for file in files]
    refuse_copies(articles)
    for article, file in articles:
        lines = pipe_lines(file, encoding, BIODRB_FIELDS)
        for _, fields in lines:
            for i in SENSES:
                fields[i] = look_up(_IN_PDTB2, fields[i].strip().lower()) or fields[i]
        raw = Document(article, read_text(_raw_article(file, article), encoding), language="en")
        split = "test" if article in _TEST_ARTICLES else None
        _collect_document(collector, file, lines, raw, split)
    return collector.corpus("biodrb", "biodrb", test_only=True)


def _raw_article(annotation: Path, article: str) -> Path:
    """Releases name and nest their folders differently, so only the article's number is trusted."""
    for above in annotation.absolute().parents[1:3]:
        for folder in (f for f in entries(above) if f.name.lower().endswith("raw")):
            if raw := min(folder.rglob(f"{glob.escape(article)}.[Tt][Xx][Tt]"), default=None):
                return raw
    raise InputError(
        f"{annotation}: its raw text {article}.txt is missing. "
        "Put it in a folder `raw` beside the folder of the annotations."
    )
