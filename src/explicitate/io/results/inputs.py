"""The documents of any file: prose to parse, or our own results with their corrections."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from explicitate.core.documents import Document, Documents
from explicitate.core.errors import InputError, unworded
from explicitate.core.messages import notify
from explicitate.core.spans import Spans
from explicitate.io.documents.listed import ResultReader
from explicitate.io.documents.reading import Reading
from explicitate.io.documents.sources import AnyPath, Source, sources_of
from explicitate.io.results.relation_table import RESULT_COLUMNS, documents_in, with_relations
from explicitate.io.results.schema import (
    FORMAT_VERSION,
    DocumentRecord,
    RelationRecord,
    SentenceRecord,
    document_from_record,
    is_result,
    sentences_from,
)
from explicitate.io.tables.formats import open_table
from explicitate.io.tables.table import as_json, counted

#: The files and folders in an output of `bulk`.
JOB, ERRORS, SUCCESS, WAITING = "_job.json", "_errors.jsonl", "_SUCCESS", "_unlabelled"
DOCUMENTS, RELATIONS = "documents", "relations"


def _in_record(record: Mapping[str, object]) -> Document | None:
    return document_from_record(record) if is_result(record) else None


@dataclass(frozen=True)
class Inputs(Reading):
    """Reads our own results, as well as prose.

    `skimming` passes over the probabilities in JSON Lines, which is several times as fast. The
    relations then have only their labels, arguments and spans.
    """

    skimming: bool = False

    results = ResultReader(_in_record, RESULT_COLUMNS, documents_in)

    def _in_file(self, source: Source) -> Iterator[Document | InputError]:
        if source.data is None and (texts := _texts_of_part(source.path)):
            return _in_part(source.path, texts)
        in_full = super()._in_file(source)
        can_skim = self.skimming and source.format == "jsonl" and source.path.is_file()
        return _skimmed(source, in_full) if can_skim else in_full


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
    on_error: Callable[[InputError], None] | None = None,
) -> Documents:
    """The documents in files and folders, or in the bytes of a file called `name`, lazily.

    What `parse`, `annotate` or `bulk` wrote comes back whole, with a person's corrections applied.
    `language` is that of documents which name none. `text_field` and `id_field` name the fields
    of JSON Lines or a table, and `metadata` is a table with a row of facts for each document.

    `on_error` hears of each file or row that cannot be read, and the others are still read.
    Without it, the error is raised where there is one file, and is a warning where there are more.
    """
    sources = with_bulk_outputs(sources_of(source, name, leaving_out=metadata))
    reading = Inputs(
        language, encoding, input_format, text_field, id_field, sheet, metadata, sentence_per_line
    )

    def warn_or_raise(error: InputError) -> None:
        if len(sources) == 1:
            raise error
        notify(f"Skipped: {unworded(error)}")

    return Documents(reading.documents(sources, on_error or warn_or_raise))


def holds_documents(path: Path) -> bool:
    """Whether it is JSON Lines from `parse` or `annotate`, with a document on each line."""
    if path.suffix.lower() in (".jsonl", ".ndjson") and path.is_file():
        # Otherwise, the reader of tables says what is wrong with it.
        with suppress(OSError, ValueError, RecursionError), path.open("rb") as file:
            first = json.loads(next(filter(bytes.strip, file), b""))
            return isinstance(first, dict) and is_result(first)
    return False


def with_bulk_outputs(sources: Iterable[Source]) -> list[Source]:
    """Of an output of `bulk`, each finished part once, under the name of the whole."""
    is_output = cache(lambda folder: (folder / JOB).is_file())
    kept: dict[Path, Source] = {}
    outputs = set()
    for source in sources:
        path = source.path.absolute()
        output = next(filter(is_output, path.parents[:2]), None) if source.data is None else None
        name = path.relative_to(output).parts[0] if output else ""
        if output and (name in (DOCUMENTS, RELATIONS) or name.startswith("part-")):
            outputs.add(output)
            part = output / RELATIONS / path.name if name in (DOCUMENTS, RELATIONS) else path
            if part.parent == output or _texts_of_part(part):
                kept[part] = Source(output.name, part)
        elif name not in (JOB, ERRORS, SUCCESS, WAITING):
            kept[path] = source
    for output in sorted(each for each in outputs if not (each / SUCCESS).exists()):
        notify(f"The job in {output} is unfinished. Only the parts that are done are read.")
    return list(kept.values())


def _texts_of_part(relations: Path) -> Path | None:
    folder = relations.absolute().parent
    texts = folder.parent / DOCUMENTS / relations.name
    files = (folder.parent / JOB, relations, texts)
    return texts if folder.name == RELATIONS and all(map(Path.is_file, files)) else None


def _in_part(relations: Path, texts: Path) -> Iterator[Document]:
    """Its documents are those of `texts`, since one that has no relation has no row elsewhere."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:  # A text may be longer than a table's cell.
        rows = pq.ParquetFile(texts).read(use_threads=False).to_pylist()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{texts} is damaged: {error} Run the job again.") from error
    if failed := [row["document"] for row in rows if row["status"] != "ok"]:
        notify(
            f"{texts} lacks {counted(len(failed), 'document')} that failed, such as '{failed[0]}'."
        )
    with open_table(relations, required=RESULT_COLUMNS) as table:
        yield from with_relations((_in_row(row) for row in rows if row["status"] == "ok"), table)


def _in_row(row: dict[str, Any]) -> tuple[int, DocumentRecord]:
    number = row.pop("document_number")
    sentences = [
        SentenceRecord(**each | {"meta": json.loads(each["meta"] or "{}")})
        for each in row.pop("sentences")
    ]
    fields = {name: row.pop(name) for name in ("model", "language", "words", "text")}
    fields |= {"format": "parse", "format_version": FORMAT_VERSION, "id": row.pop("document")}
    own = (name for name in row if name not in ("status", "relations") and row[name] is not None)
    meta = {name: as_json(row[name]) for name in own}
    return number, DocumentRecord(**fields, meta=meta, sentences=sentences, relations=[])


class _SkimmedRelation(RelationRecord, kw_only=True, gc=False):
    """Stands in for a `Relation`, which takes longer to make than all the rest."""

    id: str
    language: str | None
    probabilities: msgspec.Raw  # type: ignore[assignment]
    alternatives: msgspec.Raw  # type: ignore[assignment]

    @property
    def arg1(self) -> str:
        return self.first.text

    @property
    def arg2(self) -> str:
        return self.second.text

    @property
    def arg1_spans(self) -> Spans:
        return self.first.pieces

    @property
    def arg2_spans(self) -> Spans:
        return self.second.pieces

    @property
    def connective_spans(self) -> Spans:
        return self.connective_span.pieces if self.connective_span else ()


class _SkimmedDocument(DocumentRecord, kw_only=True):
    words: int
    text: str
    sentences: list[SentenceRecord]
    relations: tuple[_SkimmedRelation, ...]  # type: ignore[assignment]


def _skimmed(
    source: Source, in_full: Iterator[Document | InputError]
) -> Iterator[Document | InputError]:
    """From a line that is not as we write it, the full reader takes over, or says what is wrong."""
    decode = msgspec.json.Decoder(_SkimmedDocument).decode
    done = 0
    with (
        suppress(msgspec.DecodeError, UnicodeError, RecursionError, InputError),
        source.open() as file,
    ):
        for line in file:
            if (found := decode(line)).format_version != FORMAT_VERSION:
                break
            sentences = sentences_from(found.sentences, found.text, found.language)
            relations: Any = found.relations
            yield Document(
                *(found.id, found.text, relations, found.language, sentences, found.meta),
                *(found.model, found.format),
                word_count=found.words,
            )
            done += 1
        else:
            return
    yield from islice(in_full, done, None)
