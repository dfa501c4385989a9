import datetime
import gzip
import json
from concurrent.futures import ThreadPoolExecutor

import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import fs

from explicitate.api.loading import Source
from explicitate.bulk.job import OutputFolder
from explicitate.bulk.run import Hardware, complete, prepared
from explicitate.bulk.storage import Location
from explicitate.core.errors import InputError
from explicitate.core.runtime import Runtime
from explicitate.io.tables.formats import open_table
from tests.bulk.results import check_equal_to_predict, errors, json_lines, numbered, parquet, rows


def test_answers_equal_predicts(bulk, cli, tiny_model, tmp_path):
    table = 'Title\nid;ARG 1;arg2\n007;Šalo.;"Ežeras\nužšalo."\n008;;b\n009;c;d\n'
    assert bulk({"a.csv": table.encode("utf-16")}).code == 0
    check_equal_to_predict(cli, tmp_path / "in" / "a.csv", tiny_model, tmp_path / "out")
    assert [row["source_line"] for row in rows(tmp_path / "out")] == [3, 5, 6]


def test_context_and_language_columns_are_read_as_predict_reads_them(
    bulk, cli, tiny_model, tmp_path
):
    table = "arg1,arg2,language,before\n" + "".join(
        f"a,b,{code},c\n" for code in ("de", "lt", "tr")
    )
    assert bulk({"a.csv": table}).code == 0
    check_equal_to_predict(cli, tmp_path / "in" / "a.csv", tiny_model, tmp_path / "out")
    assert len({row["pred_connective"] for row in rows(tmp_path / "out")}) == 3


def test_an_earlier_result_keeps_its_corrections_in_parts_of_one_schema(
    bulk, cli, tiny_model, tmp_path
):
    (tmp_path / "a.csv").write_text(numbered(4))
    lines = cli("predict", tmp_path / "a.csv", "--format", "jsonl", "-m", tiny_model).out
    *kept, last = map(json.loads, lines.splitlines())
    assert bulk({"a.jsonl": json_lines(*kept, last | {"pred_sense": "EntRel"})}).code == 0
    assert [row["correction"] for row in rows(tmp_path / "out")] == [None, None, None, "EntRel"]


def test_files_of_any_format_and_columns_make_one_dataset(bulk, tmp_path):
    day = datetime.date(2020, 1, 2)
    files = {
        "a.parquet": parquet(arg1=["a"], arg2=["b"], id=[1], day=[day], tags=[["x"]], n=[1]),
        "b/c.jsonl.gz": gzip.compress(
            json_lines({"arg1": "c", "arg2": "d", "id": "x", "n": 0.5, "day": None}).encode()
        ),
        "d.tsv": "ARG1\targ2\tsource_file\ne\tf\tmine\n",
        "_SUCCESS": "",
        ".hidden/e.csv": numbered(1),
        "b/f.csv.bak": numbered(1),
        "d.tsv~": numbered(1),
    }
    assert bulk(files).code == 0
    table = pq.read_table(tmp_path / "out").to_pydict()
    assert table["source_file"] == ["a.parquet", "b/c.jsonl.gz", "d.tsv"]
    assert table["source_file_2"] == [None, None, "mine"]
    assert table["id"] == ["1", "x", None]
    assert (table["day"][0], table["tags"][0], table["n"]) == (day, ["x"], [1, 0.5, None])
    assert table["pred_status"] == 3 * ["ok"]
    assert errors(tmp_path / "out") == []


def test_what_cannot_be_read_is_recorded_and_the_rest_is_labelled(bulk, tmp_path):
    good = '{"arg1": "a", "arg2": "b"}\n'
    files = {
        "a.jsonl": f'{{"arg1": \n{good}[1]\n{{"arg1": ["a"], "arg2": "b"}}\n{good}',
        "b.csv": 'arg1;arg2\n"two\nlines";b\nc;d;e\n"never closed;f\ng;h\n',
        "c.parquet": parquet(arg1=["a"], arg2=["b"])[:-9],
        "d.csv": "left,right\na,b\n",
        "e.csv.gz": gzip.compress(numbered(50).encode())[:-20],
    }
    outcome = bulk(files, "--quiet")
    assert outcome.code == 0
    assert "unreadable rows or files: 8" in outcome.err
    labelled = [(row["source_file"], row["source_line"]) for row in rows(tmp_path / "out")]
    assert labelled == [("a.jsonl", 2), ("a.jsonl", 5), ("b.csv", 2), ("b.csv", 6)]
    expected = [
        ("a.jsonl", 1, "not valid JSON", '{"arg1": '),
        ("a.jsonl", 3, "not an object", "[1]"),
        ("a.jsonl", 4, "holds a list", '{"arg1": ["a"], "arg2": "b"}'),
        ("b.csv", 4, "has 3 cells", "c;d;e"),
        ("b.csv", 5, "quotation mark", '"never closed;f'),
        ("c.parquet", None, "c.parquet cannot be read as Parquet", None),
        ("d.csv", None, "d.csv has no column 'arg1'", None),
        ("e.csv.gz", None, "e.csv.gz cannot be unpacked", None),
    ]
    for error, (file, line, words, text) in zip(errors(tmp_path / "out"), expected, strict=True):
        assert (error["file"], error["line"], error["text"]) == (file, line, text)
        assert words in error["reason"]


LINES = {
    "pairs.csv": (
        b"arg1,arg2\n",
        [b"a,b\n", b'"a\nb",c\r\n', b"\xc5\xbe,b\n"],
        [b"a,b,c\n", b'"a"b,c\n', b"\xff,b\n"],
    ),
    "pairs.jsonl": (
        b"",
        [b'{"arg1": "a", "arg2": "b"}\n', b'{"arg1": "", "arg2": null}\r\n'],
        [b'{"arg1": "a\n', b"3\n", b'{"arg1": "\xff"}\n'],
    ),
}


@pytest.mark.parametrize("name", LINES)
@given(data=st.data())
def test_each_row_is_either_read_or_reported_at_its_line(tmp_path_factory, name, data):
    content, sound, broken = LINES[name]
    expected = {True: [], False: []}
    for record in [*data.draw(st.lists(st.sampled_from(sound + broken))), sound[0]]:
        expected[record in sound].append(content.count(b"\n") + 1)
        content += record
    folder, reported = tmp_path_factory.getbasetemp(), []
    (folder / name).write_bytes(content)
    with open_table(
        folder / name, required=["arg1", "arg2"], encoding="utf-8", skip=reported.append
    ) as table:
        assert [row.line for row in table] == expected[True]
    assert [row.line for row in reported] == expected[False]


def test_wrong_column_names_stop_the_job_and_can_be_put_right(bulk, tmp_path):
    outcome = bulk({"a.jsonl": json_lines(*3 * [{"left": "a", "right": "b"}])})
    assert outcome.code == 2
    assert "Found: 'left', 'right'" in outcome.err
    assert bulk({}, "--arg1", "left", "--arg2", "right").code == 0
    assert (len(rows(tmp_path / "out")), errors(tmp_path / "out")) == (3, [])


def test_a_job_runs_on_a_filesystem_that_is_not_the_local_one(tiny_model, tmp_path, without_ray):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "a.csv.gz").write_bytes(gzip.compress(numbered(3).encode()))
    other = fs.SubTreeFileSystem(str(tmp_path), fs.LocalFileSystem())
    output = OutputFolder(Location(other, "out"))
    with prepared(Location(other, "in"), output, Source(tiny_model), shard_rows=2) as (
        job,
        weights,
    ):
        with pytest.raises(InputError, match="Another run"), ThreadPoolExecutor() as second:
            second.submit(output.locked().__enter__).result()
        assert complete(job, output, weights, Hardware(Runtime(threads=1))) == 3
    assert [row["id"] for row in rows(tmp_path / "out")] == ["0", "1", "2"]


def test_a_uri_and_a_single_file_are_taken(cli, tiny_model, tmp_path, without_ray):
    (tmp_path / "a.csv").write_text(numbered(3))
    source, target = (tmp_path / "a.csv").as_uri(), (tmp_path / "out").as_uri()
    assert cli("bulk", source, target, "-m", tiny_model).code == 0
    assert [row["id"] for row in rows(tmp_path / "out")] == ["0", "1", "2"]


@pytest.mark.parametrize(
    ("source", "target", "words"),
    [
        ("missing", "out", "no file or folder"),
        ("empty", "out", "has no files"),
        ("in", "in/out", "one inside the other"),
        ("in", "in", "one inside the other"),
        ("in", "other", "is not the output"),
        ("in", "other/notes.txt", "is not the output"),
        ("nosuch://x", "out", "a URI that pyarrow knows"),
        ("nosuch://key:secret@x", "out", "Cannot open nosuch://x:"),
    ],
)
def test_bad_places_are_refused_untouched(
    cli, tiny_model, tmp_path, monkeypatch, without_ray, source, target, words
):
    monkeypatch.chdir(tmp_path)
    for folder in ("in", "empty", "other"):
        (tmp_path / folder).mkdir()
    (tmp_path / "in" / "a.csv").write_text(numbered(1))
    (tmp_path / "other" / "notes.txt").write_text("mine")
    before = set(tmp_path.rglob("*"))
    outcome = cli("bulk", source, target, "-m", tiny_model)
    assert outcome.code == 2
    assert words in outcome.err
    assert "secret" not in outcome.err
    assert set(tmp_path.rglob("*")) == before


def test_each_file_is_read_by_its_own_spelling_of_the_headings(bulk, tmp_path):
    headings = {"a.csv": "language", "b.csv": "Language", "c.csv": "lang"}
    files = {name: f"arg1,arg2,{heading}\na,b,lt\n" for name, heading in headings.items()}
    assert bulk(files | {"d.csv": "arg1,arg2,language\na,b,de\n"}).code == 0
    *lithuanian, german = (row["pred_connective"] for row in rows(tmp_path / "out"))
    assert lithuanian == 3 * lithuanian[:1] and german not in lithuanian


def test_an_earlier_result_beside_plain_tables_gives_parts_of_one_schema(
    bulk, cli, tiny_model, tmp_path
):
    (tmp_path / "a.csv").write_text(numbered(1))
    line = cli("predict", tmp_path / "a.csv", "--format", "jsonl", "-m", tiny_model).out
    files = {
        "a.jsonl": json_lines(json.loads(line) | {"pred_sense": "EntRel"}),
        "b.csv": "ID,ARG1,ARG2\n1,a,b\n",
        "c.csv": "Id,arg1,arg2,Correction\n2,a,b,He went home.\n",
    }
    assert bulk(files).code == 0
    assert len({str(pq.read_schema(part)) for part in (tmp_path / "out").glob("part-*")}) == 1
    assert [(row["correction"], row["Correction"]) for row in rows(tmp_path / "out")] == [
        ("EntRel", None),
        (None, None),
        (None, "He went home."),
    ]
