"""From files of any format to documents."""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import IO, ClassVar

from explicitate.core.documents import Document
from explicitate.core.errors import InputError, MissingExtraError, unworded
from explicitate.core.messages import option
from explicitate.core.spans import Sentence
from explicitate.core.text import normalise_language, trimmed
from explicitate.io.decoding import known_encoding
from explicitate.io.documents.extraction import documents_of
from explicitate.io.documents.listed import (
    Fields,
    ResultReader,
    in_json_lines,
    in_parquet,
    in_table,
)
from explicitate.io.documents.metadata import Metadata
from explicitate.io.documents.sources import INPUT_FORMATS, AnyPath, Source

_NOT_READ = {
    **dict.fromkeys((".doc", ".rtf", ".pages", ".epub"), "Save it as .docx or as plain text."),
    **dict.fromkeys((".xml", ".xmi"), "Save what it says as plain text (.txt)."),
    ".rels": "Label its rows with `explicitate predict`.",
}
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
                yield from documents_of(file, format, source, self.encoding)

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
