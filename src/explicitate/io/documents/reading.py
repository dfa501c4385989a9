"""From files of any format to documents."""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import IO, ClassVar

from explicitate.core.documents import Document
from explicitate.core.errors import (
    InputError,
    MissingExtraError,
    located_at,
    require_extra,
    unworded,
)
from explicitate.core.messages import notify, option
from explicitate.core.spans import Sentence
from explicitate.core.text import MAX_CHARACTERS, normalise_language, trimmed
from explicitate.io.decoding import decode, known_encoding
from explicitate.io.documents.listed import (
    Fields,
    ResultReader,
    in_json_lines,
    in_parquet,
    in_table,
)
from explicitate.io.documents.metadata import Metadata
from explicitate.io.documents.prose import Account, within_limit
from explicitate.io.documents.sources import INPUT_FORMATS, AnyPath, Source

_NOT_READ = {
    **dict.fromkeys((".doc", ".rtf", ".pages", ".epub"), "Save it as .docx or as plain text."),
    **dict.fromkeys((".xml", ".xmi"), "Save what it says as plain text (.txt)."),
    ".rels": "It holds pairs of arguments, and no running text.",
}
_WEB = ("selectolax", "markdown_it", "mdit_py_plugins", "webencodings")
_LIBRARIES = {
    **dict.fromkeys(("docx", "odt", "tmx"), ("lxml",)),
    **{"html": _WEB, "markdown": _WEB, "pdf": ("pypdfium2",)},
    **{"subtitles": ("pysubs2",), "conllu": ("conllu",)},
}
_WITH_PICTURES = ("docx", "odt", "pdf")
# With a wrong field name, each of a million rows would be reported.
_PATIENCE = 100
_JSON_OBJECT = re.compile(rb'(\xef\xbb\xbf)?\s*\{\s*"[^"\n]*"\s*:')
_LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|$)")


@dataclass(frozen=True)
class Reading:
    """How to read. The fields are the arguments of `read_documents`."""

    #: Set by `io.results.inputs.Inputs`, which is the class to use.
    results: ClassVar[ResultReader]

    language: str | None = None
    encoding: str | None = None
    input_format: str | None = None
    text_field: str | None = None
    id_field: str | None = None
    sheet: str | None = None
    metadata: AnyPath | None = None
    sentence_per_line: bool = False

    def __post_init__(self) -> None:
        if self.language is not None:
            normalise_language(self.language)
        if self.encoding is not None:
            known_encoding(self.encoding)
        if self.input_format not in (None, *INPUT_FORMATS):
            raise InputError(
                f"{option('input_format', self.input_format)} is not one of "
                f"{', '.join(INPUT_FORMATS)}."
            )

    def documents(
        self, sources: Iterable[Source], on_error: Callable[[InputError], None]
    ) -> Iterator[Document]:
        """`on_error` hears of each file or row that cannot be read; the others are still read."""

        def readable() -> Iterator[Document]:
            for found in chain.from_iterable(map(self._found, sources)):
                if isinstance(found, InputError):
                    on_error(found)
                else:
                    yield found

        return Metadata(self.metadata).join(readable()) if self.metadata else readable()

    def _found(self, source: Source) -> Iterator[Document | InputError]:
        try:
            any_read = False
            for number, found in enumerate(self._in_file(source)):
                any_read |= isinstance(found, Document)
                if number == _PATIENCE and not any_read:
                    raise InputError(
                        f"{source.name}: no row so far could be read, so the rest are not tried."
                    )
                yield self._finished(found, source) if isinstance(found, Document) else found
        except (InputError, MissingExtraError) as error:
            yield error if isinstance(error, InputError) else InputError(unworded(error))

    def _in_file(self, source: Source) -> Iterator[Document | InputError]:
        if not self.input_format and (advice := _NOT_READ.get(source.path.suffix.lower())):
            raise InputError(f"{source.name} is in a format that is not read. {advice}")
        fields = Fields(self.results, self.text_field, self.id_field)
        with source.open() as file:
            format = self.input_format or source.format or _format_of(file)
            if format == "jsonl":
                yield from in_json_lines(file, source, fields, self.encoding)
            elif format == "table" and source.path.suffix.lower() == ".parquet":
                yield from in_parquet(file, source, fields, {})
            elif format == "table":
                yield from in_table(file, source, fields, self.encoding, self.sheet)
            else:
                yield from _documents_of(file, format, source, self.encoding)

    def _finished(self, document: Document, source: Source) -> Document:
        if document.made_by:
            return document
        language = document.language or (self.language and normalise_language(self.language))
        sentences = document.sentences
        if self.sentence_per_line and not sentences:
            sentences = document.segments or tuple(_lines(document.text))
        folder = {"folder": source.folder} if source.folder else {}
        return replace(
            document,
            language=language,
            sentences=sentences,
            meta={**folder, **document.meta},
        )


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
        from explicitate.io.documents.web import declared_encoding

        encoding = declared_encoding(data)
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

            prose = (docx_text if format == "docx" else odt_text)(data, account)
        case _:
            from explicitate.io.documents.web import html_text, markdown_text

            prose = (html_text if format == "html" else markdown_text)(text, account)
    return [Document(source.id, within_limit(prose))]


def _format_of(file: IO[bytes]) -> str:
    """A file with no known extension is plain text, unless it opens as JSON Lines do."""
    if isinstance(file, io.BufferedReader):
        start = file.peek(200)
    else:
        start = file.read(200)
        file.seek(0)
    return "jsonl" if _JSON_OBJECT.match(start) else "text"


def _lines(text: str) -> Iterator[Sentence]:
    paragraph, is_open = 0, False
    for line in _LINE.finditer(text):
        if span := trimmed(text, *line.span(1)):
            yield Sentence(*span, text[slice(*span)], paragraph)
        else:
            paragraph += is_open
        is_open = bool(span)
