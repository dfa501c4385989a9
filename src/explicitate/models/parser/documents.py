"""A document before it has relations: checked, and with its sentences and their languages."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace

from explicitate.core.documents import Document
from explicitate.core.errors import InputError
from explicitate.core.spans import Sentence
from explicitate.core.text import MAX_CHARACTERS, Span, normalise_language
from explicitate.models.languages import detect_language, main_language


def checked(given: Document | str, language: str | None) -> Document:
    """The document with the code of its language, if it names one or `language` does."""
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


def with_sentences(
    document: Document, paragraphs: Sequence[Sequence[Span]], main: str | None = None
) -> Document:
    """Sentences that the document has already keep what is known of them.

    `main` is its main language, where the caller has found that already.
    """
    text, given = document.text, iter(document.sentences)
    main = main or document.language or main_language(text)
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


def sentence_at(document: Document, offset: int) -> Sentence:
    after = bisect_right(document.sentences, offset, key=lambda sentence: sentence.start)
    return document.sentences[max(after - 1, 0)]
