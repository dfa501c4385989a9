"""From the bytes of a file to its documents."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import IO

from explicitate.core.documents import Document
from explicitate.core.errors import InputError, located_at, require_extra
from explicitate.core.text import MAX_CHARACTERS
from explicitate.io.decoding import decode, known_encoding
from explicitate.io.documents.prose import within_limit
from explicitate.io.documents.sources import Source

_WEB = ("selectolax", "markdown_it", "mdit_py_plugins")
_LIBRARIES = {
    **dict.fromkeys(("docx", "odt", "tmx"), ("lxml",)),
    **{"html": _WEB, "markdown": _WEB, "pdf": ("pypdfium2",)},
    **{"subtitles": ("pysubs2",), "conllu": ("conllu",)},
}
_WITH_PICTURES = ("docx", "odt", "pdf")


def documents_of(
    file: IO[bytes], format: str, source: Source, encoding: str | None
) -> list[Document]:
    limit = 5 * MAX_CHARACTERS if format in _WITH_PICTURES else MAX_CHARACTERS
    if len(data := file.read(limit + 1)) > limit:
        raise InputError(
            f"{source.name} is larger than {limit // 2**20} MB. Split it into several files."
        )
    require_extra("documents", *_LIBRARIES.get(format, ()), purpose=f"Reading {source.name}")
    if format == "html" and not encoding:
        encoding = _declared_encoding(data)
    is_binary = format in (*_WITH_PICTURES, "tmx")
    text = "" if is_binary else decode(data, encoding=encoding, name=source.name)
    if format == "text":
        return [Document(source.id, text)]
    with located_at(source.name):
        documents = [*_extracted(data, text, format, source)]
        if not any(document.text for document in documents):
            raise InputError("there is no prose in it. Code and pictures are not read.")
    return documents


def _declared_encoding(page: bytes) -> str | None:
    """A page that was saved again as UTF-8 may still declare its old encoding."""
    declared = re.search(rb"(?i)<meta[^<>]+charset\W+([\w-]+)", page[:4096])
    if declared and "\ufffd" in page.decode(errors="replace"):
        with suppress(InputError):
            name = known_encoding(declared[1].decode())
            # As browsers do, since these two are nearly always declared for their supersets.
            name = {"iso8859-1": "cp1252", "gb2312": "gb18030"}.get(name, name)
            return None if name.startswith(("utf", "ascii")) else name
    return None


def _extracted(data: bytes, text: str, format: str, source: Source) -> Iterable[Document]:
    match format:
        case "tmx":
            from explicitate.io.documents.office import tmx_documents

            return tmx_documents(data, source.id)
        case "conllu":
            from explicitate.io.documents.treebanks import conllu_documents

            return conllu_documents(text, source.id)
        case "subtitles":
            from explicitate.io.documents.subtitles import subtitles_document

            return [subtitles_document(text, source.id)]
        case "pdf":
            from explicitate.io.documents.pdf import pdf_text

            prose = pdf_text(data, source.name)
        case "docx" | "odt":
            from explicitate.io.documents.office import docx_text, odt_text

            prose = docx_text(data) if format == "docx" else odt_text(data)
        case _:
            from explicitate.io.documents.web import html_text, markdown_text

            prose = html_text(text) if format == "html" else markdown_text(text)
    return [Document(source.id, within_limit(prose))]
