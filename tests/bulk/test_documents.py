import datetime
import decimal
import gzip
import json
import shutil
import sys
from itertools import count
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import explicitate
from explicitate.api.labeller import Labeller
from explicitate.bulk import documents
from explicitate.bulk.job import Size
from explicitate.bulk.run import in_turn
from explicitate.bulk.storage import Location
from explicitate.core.errors import ModelError
from explicitate.io.documents.reading import entries_in
from explicitate.models.folder import find_folder
from tests.bulk.results import (
    check_equal_to_parse,
    errors,
    identities,
    json_lines,
    numbered,
    parquet,
    rows,
    stories,
)

TEXT = "The road was icy. The bus came late."
FORMAT_2 = Path(__file__).parents[1] / "frozen" / "bulk_format_2"


def column(folder, name):
    return pq.read_table(folder / "documents")[name].to_pylist()


def test_a_folder_of_any_formats_gives_what_parse_gives(bulk, tiny_model, tmp_path):
    files = {
        "a.jsonl": stories(3)
        + json_lines({"text": "Lijo. Likome.", "language": "lt"}, {"text": ""}),
        "b.parquet": parquet(id=[7, 7], text=[TEXT, "One sentence."]),
        "c.csv": f"Title\nID;Text\nx;{TEXT}\n",
        "d/e.md": f"# Ice\n\n*{TEXT}*",
        "d/e.txt": "Šalo. Ežeras užšalo.".encode("utf-16"),
        "f.srt": f"1\n00:00:01,000 --> 00:00:02,000\n{TEXT}\n",
    }
    outcome, out = bulk(files, "--parse"), tmp_path / "out"
    assert "11, with tiny." in outcome.err
    assert "Warning" not in outcome.err
    check_equal_to_parse(tiny_model, tmp_path / "in", out)
    assert column(out, "source_position") == [1, 2, 3, 4, 5, 1, 2, 1, 1, 1, 1]
    assert json.loads(column(out, "sentences")[-1][0]["meta"]).keys() == {"start", "end"}
    for name in ("documents", "relations"):
        assert len({pq.read_schema(part) for part in (out / name).iterdir()}) == 1


def test_a_learned_parser_gives_what_it_gives_in_parse(bulk, tiny_parser, tmp_path):
    assert bulk({"a.jsonl": stories(3)}, "--parse", "-m", tiny_parser).code == 0
    check_equal_to_parse(tiny_parser, tmp_path / "in", tmp_path / "out")


def test_the_output_opens_as_a_result(bulk, tiny_model, tmp_path):
    bulk({"a.jsonl": stories(3)}, "--parse")
    read = list(explicitate.read_documents(tmp_path / "out"))
    parsed = explicitate.load(tiny_model).parse_many(explicitate.read_documents(tmp_path / "in"))

    def shown(found):
        return [(d.id, d.words, [(r.pair, r.sense) for r in d.relations]) for d in found]

    assert shown(read) == shown(parsed)


def test_other_fields_are_kept_with_their_types(bulk, tmp_path):
    when, price = datetime.datetime(2020, 1, 2, 3, 4), decimal.Decimal("1.50")
    typed = {"when": [when], "price": [price], "raw": [b"\xff"], "tags": [["x"]], "n": [1]}
    other = {"Body": TEXT, "url": "b", "n": 0.5, "status": 404, "meta_status": 1, "huge": 2**70}
    files = {
        "a.parquet": parquet(body=[TEXT], url=["a"], **typed),
        "b.jsonl.gz": gzip.compress(json_lines(other | {"meta": {"by": {"x": 1}}}).encode()),
    }
    assert bulk(files, "--text-field", "body", "--id-field", "url").code == 0
    table = pq.read_table(tmp_path / "out" / "documents").to_pydict()
    assert (table["document"], table["status"]) == (["a", "b"], ["ok", "ok"])
    assert table["source_file"] == list(files)
    assert {name: table[name][0] for name in typed} == {n: v for n, [v] in typed.items()}
    assert table["n"] == [1, 0.5]
    kept = [table[name][1] for name in ("meta_status", "meta_meta_status", "huge", "by")]
    assert kept == [404, 1, str(2**70), '{"x": 1}']


def test_what_cannot_be_read_gets_a_row_with_its_error(bulk, tmp_path):
    files = {
        "a.jsonl": '{"id": \n'
        + json_lines({"id": "list", "text": [TEXT], "year": 1999}, {"id": "good", "text": TEXT}),
        "b.parquet": parquet(id=["odd", "fine"], text=2 * [TEXT], language=["no such!", "en"]),
        "c.parquet": parquet(text=[TEXT])[:-9],
        "d.pdf": "not a PDF",
        "e.txt.gz": gzip.compress(TEXT.encode())[:-9],
    }
    outcome, out = bulk(files, "--parse", "--quiet"), tmp_path / "out"
    assert outcome.code == 0
    assert "an error and no result: 6." in outcome.err
    expected = [
        (None, "a.jsonl, line 1: this is not valid JSON"),
        ("list", "a.jsonl, line 2: 'text' holds a list"),
        ("good", None),
        ("odd", "b.parquet, row 1"),
        ("fine", None),
        ("c", "c.parquet cannot be read as Parquet"),
        ("d", "d.pdf"),
        ("e", "e.txt.gz cannot be unpacked"),
    ]
    for row, (name, words) in zip(rows(out / "documents"), expected, strict=True):
        assert (row["document"], row["status"]) == (name, "error" if words else "ok")
        assert row["error"].startswith(words) if words else row["error"] is None
    assert column(out, "year")[1] == 1999
    assert [error["reason"] for error in errors(out)] == [*filter(None, column(out, "error"))]
    assert [row["document"] for row in rows(out / "relations")] == ["good", "fine"]


def test_no_single_file_stops_the_reading(bulk, tmp_path, monkeypatch):
    def fragile(source, how):
        return [][0] if source.name == "b.txt" else entries_in(source, how)

    monkeypatch.setattr(documents, "entries_in", fragile)
    assert bulk({"b.txt": TEXT, "c.txt": TEXT}, "--parse").code == 0
    assert [(row["document"], row["status"]) for row in rows(tmp_path / "out" / "documents")] == [
        ("b", "error"),
        ("c", "ok"),
    ]


def test_a_name_that_is_not_unicode_is_named(bulk, tmp_path):
    outcome = bulk({"caf\udce9.txt": TEXT}, "--parse")
    assert (outcome.code, "caf\\xe9.txt" in outcome.err) == (2, True)


def test_offsets_hold_in_a_text_with_half_a_surrogate_pair(bulk, tmp_path):
    bulk({"a.jsonl": json_lines({"text": "It \ud83d rained. We left."})}, "--parse")
    [text], [relation] = column(tmp_path / "out", "text"), rows(tmp_path / "out" / "relations")
    assert text == "It \ufffd rained. We left."
    for name in ("arg1", "arg2"):
        assert text[relation[f"{name}_start"] : relation[f"{name}_end"]] == relation[name]


def test_pairs_and_documents_are_not_taken_for_each_other(bulk, tmp_path):
    outcome = bulk({"a": stories(2)})
    assert (outcome.code, "add --parse" in outcome.err) == (2, True)
    assert bulk({}, "--parse").code == 0
    assert column(tmp_path / "out", "document") == ["d0", "d1"]
    shutil.rmtree(tmp_path / "out")
    (tmp_path / "in" / "a").unlink()
    outcome = bulk({"a.csv": numbered(2)}, "--parse")
    assert (outcome.code, "leave out --parse" in outcome.err) == (2, True)


def test_stopped_at_any_write_it_resumes_with_each_document_once(
    bulk, tiny_model, tmp_path, monkeypatch
):
    out, writing = tmp_path / "out", Location.writing
    for fatal in count():
        writes = count()

        def stopping(location, by_way_of, writes=writes, fatal=fatal):
            if next(writes) == fatal:
                raise SystemExit(9)
            return writing(location, by_way_of=by_way_of)

        with monkeypatch.context() as patch:
            patch.setattr(Location, "writing", stopping)
            if bulk({"a.jsonl": stories(3)}, "--parse").code == 0:
                break
        finished = identities(out / "documents")
        assert finished.keys() <= identities(out / "relations").keys()
        assert not (out / "_SUCCESS").exists()
        assert bulk({}, "--parse").code == 0
        assert column(out, "document") == ["d0", "d1", "d2"]
        assert [row["document_number"] for row in rows(out / "relations")] == [1, 1, 2, 2, 3, 3]
        assert finished.items() <= identities(out / "documents").items()
        shutil.rmtree(out)
    assert fatal == 14


def test_a_deleted_part_is_made_again_unless_the_shards_would_differ(
    bulk, tiny_model, tmp_path, monkeypatch
):
    out = tmp_path / "out"
    bulk({"a.jsonl": stories(3)}, "--parse")
    (out / "relations" / "part-000001.parquet").unlink()
    with monkeypatch.context() as patch:
        patch.setattr(documents, "SHARD_CHARACTERS", 60)
        for _ in range(2):
            assert "now reads differently" in bulk({}, "--parse").err
    assert "3 (2 by an earlier run)" in bulk({}, "--parse").err
    check_equal_to_parse(tiny_model, tmp_path / "in", out)


@pytest.fixture
def job_of(worker_on):
    """Prepare a job on a file. Gives it, and a function that starts a worker on its first shard."""

    def begin(name, content):
        worker = worker_on(name, content, parse=True)
        return worker.job, lambda: worker({"shard": "part-000000.parquet"})["error"]

    return begin


def fail_on(monkeypatch, word, failure):
    parse_many = Labeller.parse_many

    def failing(model, given, **options):
        if any(word in getattr(document, "text", document) for document in given):
            failure()
        return parse_many(model, given, **options)

    monkeypatch.setattr(Labeller, "parse_many", failing)


def test_a_document_that_the_parser_fails_on_fails_alone(job_of, tmp_path, monkeypatch):
    _, work = job_of("a.jsonl", stories(3).encode())
    fail_on(monkeypatch, "1 times", lambda: [][0])
    assert work() == ""
    assert column(tmp_path / "out", "error") == [None, "IndexError: list index out of range", None]


def test_a_document_that_kills_its_workers_fails_alone(job_of, tmp_path, monkeypatch):
    _, work = job_of("a.jsonl", stories(3).encode())
    fail_on(monkeypatch, "1 times", sys.exit)
    for _ in range(4):
        with pytest.raises(SystemExit):
            work()
    assert work() == ""
    assert column(tmp_path / "out", "status") == ["ok", "error", "ok"]
    assert "Workers died 2 times" in column(tmp_path / "out", "error")[1]


def test_a_model_that_fails_on_everything_stops_the_job(job_of, tmp_path, monkeypatch):
    def failure():
        raise ModelError("Cannot fetch the encoder.")

    _, work = job_of("a.jsonl", stories(3).encode())
    fail_on(monkeypatch, "", failure)
    assert work() == "Cannot fetch the encoder."
    assert identities(tmp_path / "out" / "documents") == {}


def test_a_huge_document_has_a_shard_of_its_own(job_of):
    lengths = [200_000, 200_000, 1_200_000, 10, 300_000, 300_000]
    job, _ = job_of("a.parquet", parquet(text=pa.array(["a" * length for length in lengths])))
    assert job.sizes == ((2, 400_000), (1, 1_200_000), (2, 300_010), (1, 300_000))


@pytest.mark.parametrize(("workers", "order"), [(1, "adebc"), (2, "badec"), (8, "bcade")])
def test_huge_documents_leave_half_of_the_workers_to_the_rest(workers, order):
    lengths = {"a": 10, "c": 10**6, "b": 10**7, "d": 400_000, "e": 20}
    assert in_turn({name: Size(1, n) for name, n in lengths.items()}, workers) == list(order)


def test_a_half_done_job_of_format_2_is_finished(bulk, tiny_model, tmp_path):
    shutil.copytree(FORMAT_2, tmp_path, dirs_exist_ok=True)
    out = tmp_path / "out"
    job = out / "_job.json"
    job.write_text(job.read_text().replace("FINGERPRINT", find_folder(tiny_model).fingerprint))
    assert "5 (2 by an earlier run)" in bulk({}, "--parse").err
    assert column(out, "document") == ["ice", "rain", "list", "šalna", "talk"]
    assert column(out, "year") == [1999, 2001, 2002, None, None]
    assert column(out, "relations") == [1, 2, None, 1, 1]
    for name in ("documents", "relations"):
        assert len({pq.read_schema(part) for part in (out / name).iterdir()}) == 1


@pytest.mark.parametrize("given", ["out", "out/relations", "out/documents"])
def test_count_reads_a_whole_output_as_it_reads_parse(bulk, tiny_model, tmp_path, given):
    bare = json_lines(*({"text": "No relation is here", "genre": "title"},) * 3)
    bulk({"a.jsonl": bare + json_lines({"text": TEXT, "genre": "news"})}, "--parse")
    parsed = explicitate.load(tiny_model).parse_many(explicitate.read_documents(tmp_path / "in"))
    counts = list(explicitate.count(tmp_path / given, by="genre"))
    assert counts == list(explicitate.count(parsed, by="genre"))
    assert {row["genre"]: row["words"] for row in counts} == {"title": 12, "news": 8}
