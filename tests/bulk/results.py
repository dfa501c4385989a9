"""Reading what `bulk` wrote."""

import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import explicitate
from explicitate.io.results.relation_table import relation_row


def rows(folder):
    return pq.read_table(folder).to_pylist()


def errors(folder):
    return [json.loads(line) for line in (folder / "_errors.jsonl").read_bytes().splitlines()]


def identities(folder):
    """What changes if a shard is written again."""
    return {p.name: (p.stat().st_ino, p.stat().st_mtime_ns) for p in folder.glob("part-*")}


def numbered(count, start=0):
    """A CSV file."""
    lines = (f"{n},It rained {n} times.,We stayed in.\n" for n in range(start, start + count))
    return "id,arg1,arg2\n" + "".join(lines)


def check_equal_to_predict(cli, table, model, folder):
    lines = cli("predict", table, "--format", "jsonl", "-m", model).out.splitlines()
    assert lines
    for row, line in zip(rows(folder), lines, strict=True):
        del row["source_file"], row["source_line"]
        expected = {name: cell for name, cell in json.loads(line).items() if name != "stored"}
        assert row == pytest.approx(expected, abs=1e-4)


def check_equal_to_parse(model, source, folder, filesystem=None):
    """Each document once, in order, with the relations that `parse` finds in it."""
    documents, relations = (
        pq.read_table(f"{folder}/{name}", filesystem=filesystem).to_pylist()
        for name in ("documents", "relations")
    )
    parsed = list(explicitate.load(model).parse_many(explicitate.read_documents(source)))
    assert [
        (d["document"], d["text"], d["language"], d["model"], d["relations"]) for d in documents
    ] == [(d.id, d.text, d.language, d.model, len(d.relations)) for d in parsed]
    for row, document in zip(documents, parsed):
        assert [(s["start"], s["end"]) for s in row["sentences"]] == [
            s.span for s in document.sentences
        ]
    expected = [
        {"document_number": number, **relation_row(relation)}
        for number, document in enumerate(parsed, 1)
        for relation in document.relations
    ]
    assert expected
    for row, wanted in zip(relations, expected, strict=True):
        del wanted["correction"], wanted["pred_type"]
        assert {name: row[name] for name in wanted} == pytest.approx(wanted, abs=1e-4)


def parquet(**columns):
    file = io.BytesIO()
    pq.write_table(pa.table(columns), file)
    return file.getvalue()


def json_lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def stories(count):
    """JSON Lines of documents."""
    texts = (f"It rained {n} times. We stayed in. Nobody minded." for n in range(count))
    return json_lines(*({"id": f"d{n}", "text": text} for n, text in enumerate(texts)))
