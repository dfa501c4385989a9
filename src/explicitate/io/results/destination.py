"""Writing documents in any format, to a stream, a file or a folder."""

import glob
import hashlib
import io
import json
import os
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext, suppress
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import IO

from explicitate.core.documents import Document
from explicitate.core.errors import InputError
from explicitate.core.labels import SENSELESS_TYPES
from explicitate.core.messages import notify, option
from explicitate.core.senses import PDTB3
from explicitate.io.files import UNFINISHED, AnyPath, exclusive, real
from explicitate.io.outputs import SafeFile, SafeFolder
from explicitate.io.results.corrections import corrections_guard
from explicitate.io.results.exports import readable, shared_tasks, standoff
from explicitate.io.results.exports.vertical import vertical_lines
from explicitate.io.results.pairs import for_review, uncertain_first
from explicitate.io.results.relation_table import relation_table
from explicitate.io.results.schema import (
    document_from_record,
    document_record,
    json_line,
    json_lines,
)
from explicitate.io.tables.formats import write_table
from explicitate.io.tables.table import counted

Target = AnyPath | IO[bytes]

_LINES = {
    "text": readable.readable_lines,
    "jsonl": json_lines,
    "html": readable.page_lines,
    "rels": shared_tasks.rels_lines,
    "vertical": vertical_lines,
}
FOLDERS = {
    "pdtb": standoff.write_annotator,
    "conll": shared_tasks.write_conll,
    "inception": standoff.write_inception,
}
_TABLES = ("csv", "tsv", "xlsx", "parquet")
FORMATS = (*_LINES, *_TABLES, *FOLDERS)
_BY_SUFFIX = {".txt": "text"} | {f".{name}": name for name in ("jsonl", "html", "rels", *_TABLES)}
_BY_SUFFIX[".vrt"] = "vertical"
_CONTENT = attrgetter("id", "text", "meta", "segments")
_TYPES_LEFT_OUT = {"conll": shared_tasks.NOT_IN_CONLL, "rels": SENSELESS_TYPES}


class Destination:
    """Where documents go, and in what format. Making one refuses what cannot be written."""

    def __init__(
        self,
        target: Target,
        format: str | None = None,
        *,
        sort: str = "input",
        force: bool = False,
        inputs: Iterable[AnyPath] = (),
    ) -> None:
        path = Path(target) if isinstance(target, str | os.PathLike) else None
        self.format, self._sort = _format(format, path), sort
        if sort not in ("input", "uncertain"):
            raise InputError(f"{option('sort', sort)} is neither input nor uncertain.")
        if sort == "uncertain" and self.format not in _TABLES:
            raise InputError(f"{option('sort', sort)} needs a table. Write {', '.join(_TABLES)}.")
        if self.format == "inception":
            standoff.check_installed()
        self.place: SafeFile | SafeFolder | IO[bytes]
        if not isinstance(target, str | os.PathLike):
            if isinstance(target, io.TextIOBase) or not hasattr(target, "write"):
                raise InputError(f"{target!r:.60} is no path, and no file open for bytes ('wb').")
            self.place = target
        elif self.format in FOLDERS:
            self.place = SafeFolder(target, inputs=inputs, force=force)
        else:
            self.place = SafeFile(target, inputs=inputs, force=force, objection=corrections_guard())

    def write(
        self, documents: Iterable[Document], *, senses: Sequence[str] = (), exact: bool = False
    ) -> Counter[str]:
        """Returns how many relations of each type were written.

        A workbook offers `senses` as corrections. An `exact` CSV is for a program to read.
        """
        types: Counter[str] = Counter()
        documents = _checked(documents, self.format, types)
        if isinstance(self.place, SafeFolder):
            with self.place.writing() as folder:
                FOLDERS[self.format](documents, folder)
        else:
            opened = (
                self.place.open() if isinstance(self.place, SafeFile) else nullcontext(self.place)
            )
            with opened as file:
                self._write_file(documents, file, senses or PDTB3, exact)
        return types

    def _write_file(
        self, documents: Iterable[Document], file: IO[bytes], senses: Sequence[str], exact: bool
    ) -> None:
        if self.format in _LINES:
            for line in _LINES[self.format](documents):
                file.write(f"{line}\n".encode(errors="replace"))
                file.flush()
            return
        table = relation_table(documents, to_correct=self.format == "xlsx")
        if self._sort == "uncertain":
            table = uncertain_first(table)
        write_table(for_review(table, self.format, senses), file, self.format, exact=exact)


def _format(format: str | None, path: Path | None) -> str:
    named = _BY_SUFFIX.get(path.suffix.lower()) if path else None
    if format not in (None, *FORMATS):
        raise InputError(f"{option('format', format)} is not one of {', '.join(FORMATS)}.")
    if format and named and format != named:
        raise InputError(f"{option('format', format)} does not go with {path}. Change either.")
    if path and not (named or format):
        raise InputError(
            f"The name {path} gives no format. End it in one of {', '.join(_BY_SUFFIX)}; or, for "
            f"a folder, add {option('format')} with one of {', '.join(FOLDERS)}."
        )
    if not path and format in FOLDERS:
        raise InputError(f"{option('format', format)} writes a folder. Name it as the output.")
    return named or format or "text"


def _checked(documents: Iterable[Document], format: str, types: Counter[str]) -> Iterator[Document]:
    """Count the relations that the format has a place for in `types`, and tell of the others."""
    for document in documents:
        if not isinstance(document, Document):
            raise InputError(f"{document!r:.60} is not a Document. Write what `parse` returns.")
        for relation in document.relations:
            if not (relation.arg1_spans and relation.arg2_spans):
                raise InputError(f"A relation of '{document.id}' has no spans in its text.")
            types[relation.type] += 1
        yield document
    for kind in _TYPES_LEFT_OUT.get(format, ()):
        if left_out := types.pop(kind, 0):
            notify(f"Left out {left_out:,} {kind}, which {format} has no place for.")


Labelling = Callable[[Iterator[Document]], Iterator[Document]]


def write_resumably(
    documents: Iterator[Document], label: Labelling, output: SafeFile, settings: object
) -> Counter[str]:
    """Label the documents that an earlier run with the same `settings` has not, and count all."""
    place, digest = real(output.path), hashlib.sha256(ascii(settings).encode()).hexdigest()[:12]
    unfinished = place.with_name(f"{place.name}.{digest}{UNFINISHED}")
    types: Counter[str] = Counter()
    with exclusive(output.path):
        try:
            with unfinished.open("a+b") as file:
                if place.exists():
                    shutil.copymode(place, unfinished)
                for document in label(_not_yet_in(file, documents, types)):
                    file.write(f"{json_line(document_record(document))}\n".encode())
                    file.flush()
                    types.update(relation.type for relation in document.relations)
        except BaseException:
            if unfinished.exists() and unfinished.stat().st_size:
                notify(f"What is done so far is in {unfinished}. Run the same again to go on.")
            else:
                unfinished.unlink(missing_ok=True)
            raise
        with output.writing() as draft:
            unfinished.replace(draft)
        for outdated in place.parent.glob(f"{glob.escape(place.name)}.{'?' * 12}{UNFINISHED}"):
            outdated.unlink()
    return types


def _not_yet_in(
    file: IO[bytes], documents: Iterator[Document], types: Counter[str]
) -> Iterator[Document]:
    """Keep the lines up to the first that is cut short, or whose document has changed."""
    file.seek(0)
    kept = length = 0
    for document in documents:
        line = file.readline()
        if (done := _result_of(document, line)) is None:
            documents = chain([document], documents)
            break
        kept, length = kept + 1, length + len(line)
        types.update(relation.type for relation in done.relations)
    file.truncate(file.seek(length))
    if kept:
        notify(
            f"Going on after the {counted(kept, 'document')} that an interrupted run has labelled."
        )
    return documents


def _result_of(document: Document, line: bytes) -> Document | None:
    with suppress(ValueError):
        done = document_from_record(json.loads(line))
        # The model adds the language and the sentences, unless the input gives them.
        spans = [sentence.span for sentence in document.sentences]
        if (
            line.endswith(b"\n")
            and _CONTENT(done) == _CONTENT(document)
            and document.language in (None, done.language)
            and spans in ([], [sentence.span for sentence in done.sentences])
        ):
            return done
    return None


def write_documents(
    documents: Iterable[Document] | Document,
    target: Target,
    *,
    format: str | None = None,
    sort: str = "input",
    senses: Sequence[str] = (),
    force: bool = False,
) -> None:
    """Write to a path, whose extension gives the format unless `format` does, or a binary file.

    `sort="uncertain"` puts a table's least confident rows first. A workbook offers `senses` as
    corrections, by default those of the PDTB 3. Only with `force` is a file replaced that someone
    has changed since it was written.
    """
    if isinstance(documents, str) or not isinstance(documents, Iterable):
        documents = [documents]
    Destination(target, format, sort=sort, force=force).write(documents, senses=senses)


def export_bytes(
    documents: Iterable[Document], format: str, *, senses: Sequence[str] = ()
) -> bytes:
    """The content of a file to download. A format that is a folder comes as a zip archive."""
    if format not in FOLDERS:
        write_documents(documents, file := io.BytesIO(), format=format, senses=senses)
        return file.getvalue()
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(scratch, format)).mkdir()
        FOLDERS[format](_checked(documents, format, Counter()), folder)
        return Path(shutil.make_archive(str(folder), "zip", folder)).read_bytes()
