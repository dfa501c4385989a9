"""The documents of any file: prose to parse, or our own results with their corrections."""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import IO

from explicitate.core.documents import Document, Documents
from explicitate.core.errors import (
    InputError,
    MissingExtraError,
    located_at,
    require_extra,
    unworded,
)
from explicitate.core.messages import notify
from explicitate.core.spans import Sentence
from explicitate.core.text import MAX_CHARACTERS, normalise_language, trimmed
from explicitate.io.decoding import decode
from explicitate.io.documents.bulk_output import documents_of_part, texts_of_part, with_bulk_outputs
from explicitate.io.documents.listed import Entry, entry_of, in_json_lines, in_parquet, in_table
from explicitate.io.documents.metadata import Metadata
from explicitate.io.documents.prose import Account, within_limit
from explicitate.io.documents.sources import Reading, Source, sources_of
from explicitate.io.files import AnyPath

OnError = Callable[[InputError], None]

_NOT_READ = {
    ".doc .rtf .pages .epub .fodt .mht .mhtml": "Save it as .docx or as plain text.",
    ".xml .xmi": "Save what it says as plain text (.txt).",
    ".ttml .dfxp .smi": "Save the subtitles as .srt or .vtt.",
    ".xlf .xliff .sdlxliff": "Export it as TMX.",
    ".rels": "It holds pairs of arguments, and no running text.",
}
_WEB = ("selectolax", "markdown_it", "mdit_py_plugins", "webencodings")
_LIBRARIES = {
    **dict.fromkeys(("docx", "odt", "tmx", "subtitles"), ("lxml", "pysubs2")),
    **dict.fromkeys(("html", "markdown"), _WEB),
    "pdf": ("pypdfium2",),
    "conllu": ("conllu",),
}
_WITH_PICTURES = ("docx", "odt", "pdf")
# With a wrong field name, each of a million rows would be reported.
_PATIENCE = 100
_JSON_OBJECT = re.compile(rb'(\xef\xbb\xbf)?\s*\{\s*"[^"\n]*"\s*:')
_PARQUET = b"PAR1\x15"
_LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|$)")


def read_documents(
    source: AnyPath | Iterable[AnyPath] | bytes,
    *,
    name: str | None = None,
    language: str | None = None,
    encoding: str | None = None,
    input_format: str | None = None,
    text_field: str | None = None,
    id_field: str | None = None,
    sheet: str | None = None,
    metadata: AnyPath | None = None,
    sentence_per_line: bool = False,
    on_error: OnError | None = None,
) -> Documents:
    """The documents in files and folders, or in the bytes of a file called `name`, lazily.

    What `parse`, `annotate` or `bulk` wrote comes back whole, with a person's corrections applied.
    `language` is that of documents which name none. `text_field` and `id_field` name the fields
    of JSON Lines or a table, and `metadata` is a table with a row of facts for each document.

    `on_error` hears of each file or row that cannot be read, and the others are still read.
    Without it, the error is raised where there is one file, and is a warning where there are more.
    """
    sources = with_bulk_outputs(sources_of(source, name, leaving_out=metadata))
    how = Reading(
        language, encoding, input_format, text_field, id_field, sheet, metadata, sentence_per_line
    )
    return Documents(documents_in(sources, how, on_error or (skip if sources[1:] else refuse)))


def refuse(error: InputError) -> None:
    raise error


def skip(error: InputError) -> None:
    notify(f"Skipped: {unworded(error)}")


def documents_in(sources: Iterable[Source], how: Reading, on_error: OnError) -> Iterator[Document]:
    """`on_error` hears of each file or row that cannot be read; the others are still read."""

    def readable() -> Iterator[Document]:
        for source in sources:
            for found in _documents_and_errors(source, how):
                if isinstance(found, InputError):
                    on_error(found)
                else:
                    yield found if found.made_by else _prepared(found, source, how)

    found = Metadata(how.metadata).join(readable()) if how.metadata else readable()
    language = normalise_language(how.language) if how.language else None
    return (d if d.language or d.made_by else replace(d, language=language) for d in found)


def _documents_and_errors(source: Source, how: Reading) -> Iterator[Document | InputError]:
    any_read = False
    try:
        for number, entry in enumerate(entries_in(source, how)):
            any_read |= isinstance(entry.found, Document)
            if number == _PATIENCE and not any_read:
                raise InputError(
                    f"{source.name}: no row so far could be read, so the rest are not tried."
                )
            yield entry.found
    except InputError as error:
        yield error
    except MissingExtraError as error:
        yield InputError(unworded(error))


def entries_in(source: Source, how: Reading) -> Iterator[Entry]:
    """One for each document or row, readable or not. A fault of the whole file is raised."""
    for suffixes, advice in _NOT_READ.items():
        if not how.input_format and source.path.suffix.lower() in suffixes.split():
            raise InputError(f"{source.name} is in a format that is not read. {advice}")
    if source.data is None and not source.copy and (texts := texts_of_part(source.path)):
        yield from map(entry_of, documents_of_part(source.path, texts))
        return
    with source.open() as file:
        format = how.input_format or source.format or _format_of(file)
        if format == "jsonl":
            yield from in_json_lines(file, source, how)
        elif format == "table":
            table = file if file.seekable() else io.BytesIO(file.read())
            is_parquet = table.read(5) == _PARQUET or source.path.suffix.lower() == ".parquet"
            yield from (in_parquet if is_parquet else in_table)(table, source, how)
        else:
            yield from map(entry_of, _documents_of(file, format, source, how.encoding))


def _prepared(document: Document, source: Source, how: Reading) -> Document:
    sentences = document.sentences
    if how.sentence_per_line and not sentences:
        sentences = document.segments or tuple(_lines(document.text))
    folder = {"folder": source.folder} if source.folder else {}
    meta = {**folder, **document.meta}
    return replace(document, sentences=sentences, meta=meta)


def _documents_of(
    file: IO[bytes], format: str, source: Source, encoding: str | None
) -> list[Document]:
    limit = 5 * MAX_CHARACTERS if format in _WITH_PICTURES else MAX_CHARACTERS
    if len(data := file.read(limit + 1)) > limit:
        raise InputError(
            f"{source.name} is larger than {limit // 2**20} MB. Split it into several files."
        )
    require_extra("documents", *_LIBRARIES.get(format, ()), purpose=f"Reading {source.name}")
    if format == "html" and not encoding:
        from explicitate.io.documents.web import as_declared

        data, encoding = as_declared(data)
    is_binary = format in (*_WITH_PICTURES, "tmx")
    text = "" if is_binary else decode(data, encoding=encoding, name=source.name)
    if format == "text":
        return [Document(source.id, text)]
    account = Account()
    with located_at(source.name):
        documents = [*_extracted(data, text, format, source, account)]
        if not any(document.text for document in documents):
            raise InputError(
                f"there is no prose in it, only {account}."
                if account.total()
                else "there is no prose in it. Scripts and pictures are not read."
            )
    if account.total():
        notify(f"Left out of {source.name}: {account}.")
    return documents


def _extracted(
    data: bytes, text: str, format: str, source: Source, account: Account
) -> Iterable[Document]:
    match format:
        case "tmx":
            from explicitate.io.documents.office import tmx_documents

            return tmx_documents(data, source.id, account)
        case "conllu":
            from explicitate.io.documents.treebanks import conllu_documents

            return conllu_documents(text, source.id)
        case "subtitles":
            from explicitate.io.documents.subtitles import subtitles_document

            return [subtitles_document(text, source.id, account)]
        case "pdf":
            from explicitate.io.documents.pdf import pdf_text

            prose = pdf_text(data, source.name, account)
        case "docx" | "odt":
            from explicitate.io.documents.office import docx_text, odt_text
            from explicitate.io.documents.subtitles import is_transcript, transcript_document

            prose = (docx_text if format == "docx" else odt_text)(data, account)
            if is_transcript(prose):
                return [transcript_document(prose, source.id, account)]
        case _:
            from explicitate.io.documents.web import html_text, markdown_text

            prose = (html_text if format == "html" else markdown_text)(text, account)
    return [Document(source.id, within_limit(prose))]


def _format_of(file: IO[bytes]) -> str:
    """A file with no known extension is plain text, unless it opens as JSON Lines or Parquet."""
    if isinstance(file, io.BufferedReader):
        start = file.peek(200)
    else:
        start = file.read(200)
        file.seek(0)
    if start.startswith(_PARQUET):
        return "table"
    return "jsonl" if _JSON_OBJECT.match(start) else "text"


def _lines(text: str) -> Iterator[Sentence]:
    paragraph, is_open = 0, False
    for line in _LINE.finditer(text):
        if span := trimmed(text, *line.span(1)):
            yield Sentence(*span, text[slice(*span)], paragraph)
        else:
            paragraph += is_open
        is_open = bool(span)
