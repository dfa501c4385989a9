"""JSON Lines that grow beside their place, so that an interrupted run can go on later."""

import glob
import hashlib
import json
import shutil
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain
from typing import IO

from filelock import FileLock, Timeout

from explicitate.core.documents import Document
from explicitate.core.errors import InputError
from explicitate.core.notices import notify
from explicitate.io.documents.record_reading import document_from_record
from explicitate.io.documents.records import document_record, json_line
from explicitate.io.documents.sources import UNFINISHED
from explicitate.io.files import cache_directory, real, unwinding_on_sigterm
from explicitate.io.outputs import SafeFile
from explicitate.io.tables.table import counted

Label = Callable[[Iterator[Document]], Iterator[Document]]


def write_resumably(
    documents: Iterator[Document], label: Label, output: SafeFile, settings: object
) -> Counter[str]:
    """Label the documents that an earlier run with the same `settings` has not, and count all."""
    place = real(output.path)
    unfinished = place.with_name(f"{place.name}.{_digest(settings)}{UNFINISHED}")
    types: Counter[str] = Counter()
    try:
        lock = FileLock(cache_directory("locks") / _digest(place), timeout=0).acquire()
    except Timeout:
        raise InputError(f"Another run is writing {output.path}. Wait for it to end.") from None
    place.parent.mkdir(parents=True, exist_ok=True)
    with lock, unwinding_on_sigterm():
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


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:12]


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
        given = ("id", "text", "meta", "segments", *["language"] * bool(document.language))
        same = all(getattr(done, name) == getattr(document, name) for name in given)
        spans = [[sentence.span for sentence in each.sentences] for each in (document, done)]
        if same and line.endswith(b"\n") and spans[0] in ([], spans[1]):
            return done
    return None
