"""Documents in, documents with relations out: `parse` and `annotate`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING

from explicitate.core.documents import Document, paragraphs_of
from explicitate.core.errors import InputError
from explicitate.core.messages import Advance, notify, option, task
from explicitate.models.base import Model
from explicitate.models.llm.escalation import Escalating
from explicitate.models.parser.documents import checked, with_sentences
from explicitate.models.parser.listed import Lexicon
from explicitate.models.parser.rules import annotating
from explicitate.models.parser.rules.paragraphs import Lines

if TYPE_CHECKING:
    from explicitate.models.parser.learned import Parser, Reading

# Short documents are read together, up to this much, so that every thread has work.
_CHARACTERS_AT_ONCE, _DOCUMENTS_AT_ONCE = 20_000, 64


def annotate_many(
    model: Model, documents: Iterable[Document | str], *, language: str | None = None
) -> Iterator[Document]:
    if isinstance(model, Escalating):
        return _escalated(model, annotate_many(model.local, documents, language=language))
    given = _checked(documents, language)
    if not model.parser.belongs:
        return annotating.annotate_many(model, given)
    return _by_parser(model, given, "annotate")


def parse_many(
    model: Model,
    documents: Iterable[Document | str],
    *,
    language: str | None = None,
    lexicon: str | PathLike[str] | None = None,
    lexicon_only: bool = False,
) -> Iterator[Document]:
    from explicitate.io.corpora.lexicons import read_lexicon

    if isinstance(model, Escalating):
        parsed = parse_many(
            model.local, documents, language=language, lexicon=lexicon, lexicon_only=lexicon_only
        )
        return _escalated(model, parsed)
    if lexicon_only and lexicon is None:
        raise InputError(f"{option('lexicon_only', True)} needs {option('lexicon')}. Name one.")
    given = _checked(documents, language)
    listed = None if lexicon is None else Lexicon(read_lexicon(lexicon))
    if model.parser.role == "rules":
        if listed:
            notify(f"{model.name} has no parser, so the lexicon is not used. Choose base.")
        return (replace(d, made_by="parse") for d in annotating.annotate_many(model, given))
    return _by_parser(model, given, "parse", listed, lexicon_only)


def _escalated(model: Escalating, documents: Iterator[Document]) -> Iterator[Document]:
    from explicitate.models.llm.documents import escalated

    for batch in _batches(documents):
        yield from escalated(model, batch)


def _checked(documents: Iterable[Document | str], language: str | None) -> Iterator[Document]:
    if isinstance(documents, str | bytes | Document) or not isinstance(documents, Iterable):
        raise InputError(f"The documents are {documents!r:.80}. Pass a list of texts or documents.")
    return (checked(document, language) for document in documents)


def _by_parser(
    model: Model,
    documents: Iterator[Document],
    job: str,
    lexicon: Lexicon | None = None,
    listed_only: bool = False,
) -> Iterator[Document]:
    from explicitate.models.parser import selecting
    from explicitate.models.parser.learned import open_parser
    from explicitate.models.parser.senses import with_relations

    parser = open_parser(model.parser)
    with task("Reading documents") as advance:
        for batch in _batches(documents):
            found = []
            for document, reading in readings(parser, batch, lexicon, advance):
                given = document, reading.candidates, parser.thresholds
                if job == "parse":
                    chosen = selecting.every_relation(*given, listed_only=listed_only)
                else:
                    chosen = selecting.between_sentences(*given)
                found.append((replace(document, made_by=job), list(chosen)))
            yield from with_relations(model, found, parser.readout.senses)
            advance(len(batch))


def readings(
    parser: "Parser", batch: Sequence[Document], lexicon: Lexicon | None, advance: Advance
) -> Iterator[tuple[Document, "Reading"]]:
    """Each document with its sentences, and what the parser found in it."""
    from explicitate.models.parser.learned import Job

    layouts = [None if d.sentences else Lines(d.text, transcripts=True) for d in batch]
    jobs = [
        Job(d.text, lines.spans) if lines else Job(d.text, [s.span for s in d.sentences], False)
        for d, lines in zip(batch, layouts)
    ]
    for document, lines, reading in zip(batch, layouts, parser.read(jobs, lexicon, advance)):
        kept = [[sentence.span for sentence in run] for run in paragraphs_of(document)]
        yield (
            with_sentences(document, lines.paragraphs(reading.sentences) if lines else kept),
            reading,
        )


def _batches(documents: Iterator[Document]) -> Iterator[list[Document]]:
    batch: list[Document] = []
    size = 0
    try:
        for document in documents:
            batch.append(document)
            size += len(document.text)
            if size >= _CHARACTERS_AT_ONCE or len(batch) >= _DOCUMENTS_AT_ONCE:
                yield batch
                batch, size = [], 0
    except InputError:
        yield batch  # Those before a bad document are not lost with it.
        raise
    yield batch
