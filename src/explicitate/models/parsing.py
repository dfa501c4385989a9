"""Documents in, documents with relations out: `parse`, and `annotate`, which is a view of it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike

from explicitate.core.documents import Document, paragraphs_of
from explicitate.core.errors import InputError
from explicitate.core.messages import Advance, option, task
from explicitate.core.relations import Relation
from explicitate.core.spans import Sentence, text_of
from explicitate.core.text import MAX_CHARACTERS, Mended, Span, normalise_language
from explicitate.models.base import Model
from explicitate.models.languages import detect_language, main_language
from explicitate.models.parser import selecting
from explicitate.models.parser.decoding import UNLIKELY, Candidate
from explicitate.models.parser.lexicon import Lexicon
from explicitate.models.parser.lines import Lines, split_at_stops
from explicitate.models.parser.parser import Job, Parser
from explicitate.models.senses import drafted, with_senses

# Short documents are read together, up to this much, so that every thread has work.
_CHARACTERS_AT_ONCE, _DOCUMENTS_AT_ONCE = 20_000, 64


def parse_many(
    model: Model,
    documents: Iterable[Document | str],
    *,
    language: str | None = None,
    lexicon: str | PathLike[str] | None = None,
    lexicon_only: bool = False,
) -> Iterator[Document]:
    from explicitate.io.corpora.lexicons import read_lexicon

    if lexicon_only and lexicon is None:
        raise InputError(f"{option('lexicon_only', True)} needs {option('lexicon')}. Name one.")
    given = _each_accepted(documents, language)
    listed = None if lexicon is None else Lexicon(read_lexicon(lexicon))
    select = partial(selecting.every_relation, listed_only=lexicon_only)
    return _parsed(model, given, "parse", select, listed)


def with_weaker(model: Model, document: Document, least: float) -> Document:
    """Parsed, unless it is, and with the parser's other candidates down to the likelihood `least`.

    They follow the relations, each with `weak` in its details.
    """
    select = partial(selecting.with_weaker, least=least, weak_only=bool(document.made_by))
    given = replace(document, sentences=()) if document.made_by else document
    [found] = _parsed(model, _each_accepted([given], None), "parse", select, None, least)
    if document.made_by:
        return replace(document, relations=document.relations + found.relations)
    return found


def annotate_many(
    model: Model, documents: Iterable[Document | str], *, language: str | None = None
) -> Iterator[Document]:
    given = _each_accepted(documents, language)
    return _parsed(model, given, "annotate", selecting.between_sentences)


def _parsed(
    model: Model,
    documents: Iterator[Document],
    job: str,
    select: Callable[..., Iterable[selecting.Chosen]],
    lexicon: Lexicon | None = None,
    least: float = UNLIKELY,
) -> Iterator[Document]:
    settings = model.parser.settings
    with task("Reading documents") as advance:
        for batch in _batches(documents):
            texts = [Mended(document.text) for document in batch]
            mended = list(map(_as_mended, batch, texts))
            drafts = [
                drafted(document, select(document, found, settings.thresholds), settings.trust)
                for document, found in candidates(model.parser, mended, lexicon, advance, least)
            ]
            for given, text, parsed in zip(batch, texts, with_senses(model, drafts)):
                yield replace(_as_stored(parsed, text, given), model=model.name, made_by=job)
            advance(len(batch))


def candidates(
    parser: Parser,
    batch: Sequence[Document],
    lexicon: Lexicon | None,
    advance: Advance,
    least: float = UNLIKELY,
) -> Iterator[tuple[Document, list[Candidate]]]:
    """Each document with its sentences, and what the parser found in it."""
    layouts = [None if d.sentences else Lines(d.text) for d in batch]
    jobs = [
        Job(d.text, lines.spans) if lines else Job(d.text, [s.span for s in d.sentences], False)
        for d, lines in zip(batch, layouts)
    ]
    for document, lines, reading in zip(batch, layouts, parser.read(jobs, lexicon, advance, least)):
        kept = [[sentence.span for sentence in run] for run in paragraphs_of(document)]
        paragraphs = lines.paragraphs(reading.sentences) if lines else kept
        yield with_sentences(document, paragraphs), reading.candidates


def with_sentences(
    document: Document, paragraphs: Sequence[Sequence[Span]] | None = None
) -> Document:
    """Sentences that it has already keep what is known of them. By default they end at stops."""
    text, given = document.text, iter(document.sentences)
    main = document.language or main_language(text)
    paragraphs = split_at_stops(text, main or "en") if paragraphs is None else paragraphs
    sentences = []
    for number, spans in enumerate(paragraphs):
        language = main
        if not document.language and len(paragraphs) > 1:
            language = detect_language(text[spans[0][0] : spans[-1][1]], usual=main)
        for start, end in spans:
            known = next(given, None) or Sentence(start, end, paragraph=number)
            sentences.append(
                replace(known, text=text[start:end], language=known.language or language)
            )
    return replace(document, language=main, sentences=tuple(sentences))


def _as_mended(document: Document, text: Mended) -> Document:
    if text.text == document.text:
        return document
    moved = (
        replace(s, start=text.offset(s.start), end=text.offset(s.end)) for s in document.sentences
    )
    sentences = tuple(sentence for sentence in moved if sentence.start < sentence.end)
    return replace(document, text=text.text, sentences=sentences, segments=())


def _as_stored(parsed: Document, text: Mended, given: Document) -> Document:
    """Offsets point into the text as it was given. Only the connectives stay mended."""
    if parsed.text == given.text:
        return parsed
    own = {(text.offset(start), text.offset(end)): (start, end) for start, end in given.sentences}

    def stored(span: Span) -> Span:
        """A user's sentence keeps its ends, even if they were mended away."""
        return own.get(span) or text.stored(span)

    def sentence(found: Sentence) -> Sentence:
        start, end = stored(found.span)
        return replace(found, start=start, end=end, text=given.text[start:end])

    def relation(r: Relation) -> Relation:
        parts = r.arg1_spans, r.arg2_spans, r.connective_spans
        first, second, marker = (tuple(map(stored, spans)) for spans in parts)
        arg1, arg2 = text_of(given.text, first), text_of(given.text, second)
        return replace(
            r, arg1=arg1, arg2=arg2, arg1_spans=first, arg2_spans=second, connective_spans=marker
        )

    return replace(
        given,
        language=parsed.language,
        sentences=tuple(map(sentence, parsed.sentences)),
        relations=tuple(map(relation, parsed.relations)),
    )


def _each_accepted(documents: Iterable[Document | str], language: str | None) -> Iterator[Document]:
    if isinstance(documents, str | bytes | Document) or not isinstance(documents, Iterable):
        raise InputError(f"The documents are {documents!r:.80}. Pass a list of texts or documents.")
    return (_accepted(document, language) for document in documents)


def _accepted(given: Document | str, language: str | None) -> Document:
    """The document, if it can be read, with the code of its own language or else of `language`."""
    document = given if isinstance(given, Document) else Document("", given)
    text, name = document.text, document.id or "The text"
    if not isinstance(text, str):
        raise InputError(f"The text is {text!r:.80}, not a string. Decode or read it first.")
    if len(text) > MAX_CHARACTERS:
        raise InputError(
            f"{name} has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}. "
            "Split it into several documents."
        )
    done = 0
    for start, end in document.sentences:
        if not done <= start < end <= len(text):
            raise InputError(
                f"{name} has a sentence from {start} to {end}, which is empty, out of order or "
                f"outside its {len(text):,} characters. Correct its offsets."
            )
        done = end
    named = document.language or language
    return replace(
        document, language=None if named in (None, "") else normalise_language(named or "")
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
