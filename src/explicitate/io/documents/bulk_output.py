"""The documents in an output of `bulk`, which keeps texts and relations in separate tables."""

import json
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from explicitate.core.documents import Document
from explicitate.core.errors import InputError
from explicitate.core.messages import notify
from explicitate.io.documents.sources import Source
from explicitate.io.results.relation_table import RESULT_COLUMNS, with_relations
from explicitate.io.results.schema import FORMAT_VERSION, DocumentRecord, SentenceRecord
from explicitate.io.tables.formats import open_table
from explicitate.io.tables.table import as_json, counted

#: The files and folders in it.
JOB, ERRORS, SUCCESS, WAITING = "_job.json", "_errors.jsonl", "_SUCCESS", "_unlabelled"
DOCUMENTS, RELATIONS = "documents", "relations"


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
            if part.parent == output or texts_of_part(part):
                kept[part] = Source(output.name, part)
        elif name not in (JOB, ERRORS, SUCCESS, WAITING):
            kept[path] = source
    for output in sorted(each for each in outputs if not (each / SUCCESS).exists()):
        notify(f"The job in {output} is unfinished. Only the parts that are done are read.")
    return list(kept.values())


def texts_of_part(relations: Path) -> Path | None:
    folder = relations.absolute().parent
    texts = folder.parent / DOCUMENTS / relations.name
    files = (folder.parent / JOB, relations, texts)
    return texts if folder.name == RELATIONS and all(map(Path.is_file, files)) else None


def documents_of_part(relations: Path, texts: Path) -> Iterator[Document]:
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
