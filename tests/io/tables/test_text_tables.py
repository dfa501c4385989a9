import csv
import gzip
import json
import tracemalloc
import unicodedata

import pytest

from explicitate.api.tables import label_table
from explicitate.core.errors import InputError
from explicitate.core.messages import Notice
from explicitate.io.tables import formats, json_rows
from explicitate.io.tables.formats import open_table
from explicitate.io.tables.table import CELL_CHARACTERS
from tests.io.tables.fakes import LengthModel, cells, opened, pairs

PAIRS = [("Buvo slidu, snigo.", "Autobusas vėlavo pusę valandos."), ("Ji grįžo.", "Šuo džiaugėsi.")]
RECORDS = [{"arg1": arg1, "arg2": arg2} for arg1, arg2 in PAIRS]
LINES = [json.dumps(record, ensure_ascii=False) for record in RECORDS]


def rows(separator, header=("arg1", "arg2"), end="\n"):
    quoted = [[f'"{text}"' for text in pair] for pair in PAIRS]
    return "".join(separator.join(row) + end for row in [header, *quoted])


SAVED = {
    "commas": rows(","),
    "semicolons": rows(";"),
    "tabs": rows("\t"),
    "bars": rows("|"),
    "spaces after commas": rows(", "),
    "sep line": "sep=;\r\n" + rows(";", end="\r\n"),
    "old Mac line ends": rows(",", end="\r"),
    "title": 'My pairs, "first" draft;;\n;;\n"Second" title\n' + rows(";"),
    "in a code fence": "```csv\n" + rows(",") + "```\n",
    "empty rows": rows(",", end="\n\n,\n  \n"),
    "trailing separators": rows(";", end=";;\n"),
    "spelled otherwise": rows(",", [" Arg 1 ", "ARG_2"]),
    "byte-order mark": rows(",").encode("utf-8-sig"),
    "UTF-16": rows("\t", end="\r\n").encode("utf-16"),
    "Baltic code page": rows(";").encode("cp1257"),
    "JSON Lines": "\n".join(LINES),
    "JSON Lines with gaps": "\n" + "\r\n  \r\n".join(LINES),
    "JSON Lines with CR": "\r".join(LINES),
    "JSON array": json.dumps(RECORDS, indent=1),
    "JSON in UTF-16": json.dumps(RECORDS).encode("utf-16"),
    "JSON around an array": '{"version": 1, "pairs": [\n' + ",\n".join(LINES) + "]}",
}


@pytest.mark.parametrize("form", SAVED)
def test_the_same_pairs_however_they_are_saved(form):
    assert pairs(SAVED[form]) == PAIRS


def test_cells_stay_as_typed_and_rows_know_their_lines():
    with opened('Title\n\nid,arg1,arg2\n007,"two\r\nlines", b \n\n1.50,c\n') as table:
        assert [(row.line, row.cells) for row in table] == [
            (4, {"id": "007", "arg1": "two\r\nlines", "arg2": " b "}),
            (7, {"id": "1.50", "arg1": "c", "arg2": ""}),
        ]
        assert (table.size, table.blank_rows) == (2, 1)


def test_repeated_and_blank_headings_lose_no_cell():
    with opened(",note,arg1,arg2,note,note_2,\n0,a,b,c,d,e,\n") as table:
        assert table.headings == ("", "note", "arg1", "arg2", "note", "note_2")
        assert table.columns == ("column_1", "note", "arg1", "arg2", "note_3", "note_2")
        assert [list(row.cells.values()) for row in table] == [list("0abcde")]


def test_turkish_capitals_find_their_column():
    with opened("BİRİNCİ;IŞIK\na;b\n", required=["birinci", "ışık"]) as table:
        assert table.column("ışık") == "IŞIK"
        assert table.find("label") is None


def test_with_nothing_required_the_header_is_the_first_row_that_is_no_title():
    assert cells("Title\na;b\n1,2,3,4;5\n", required=()) == [{"a": "1,2,3,4", "b": "5"}]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('"No," she said.\tb\n', [('"No," she said.', "b")]),
        ('"It opens\tb\nand closes"\td\n', [('"It opens', "b"), ('and closes"', "d")]),
        ('"two\nlines"\t"say ""b"""\n', [("two\nlines", 'say "b"')]),
    ],
)
def test_a_tsv_may_be_quoted_or_not(body, expected):
    assert pairs("arg1\targ2\n" + body) == expected


def test_json_rows_keep_their_own_keys_and_values():
    records = [{"arg1": "a", "meta": {"tags": [1, None]}}, {"arg2": 5, "id": 2**70}]
    with opened("\n".join(map(json.dumps, records))) as table:
        assert table.columns == ("arg1", "meta", "arg2", "id")
        assert [row.cells for row in table] == records
        assert [row.text("arg2") for row in table] == ["", "5"]


@pytest.mark.parametrize("header", ["id,arg1,arg2", "\ufeffid,arg1,arg2", "ID,Arg 1,Arg 2"])
def test_joined_files_lose_their_repeated_headers(header):
    with pytest.warns(Notice, match="line 3 repeats the header"):
        found = pairs(f"id,arg1,arg2\n1,a,b\n{header}\n2,arg1,id\n")
    assert found == [("a", "b"), ("arg1", "id")]


@pytest.mark.parametrize("is_copied", [True, False])
def test_a_file_saved_again_is_never_read_under_its_old_header(tmp_path, monkeypatch, is_copied):
    monkeypatch.setattr(formats, "COPIED_BYTES", 1000 * is_copied)
    path = tmp_path / "pairs.csv"
    path.write_text("arg1,arg2\nfirst,second\n")
    with open_table(path, required=["arg1", "arg2"]) as table:
        path.write_text("arg2,arg1\nsecond,first\nb,a\n")
        if is_copied:
            assert [row.cells for row in table] == [{"arg1": "first", "arg2": "second"}]
        else:
            with pytest.raises(InputError, match="was changed while it was being read"):
                list(table)


def test_no_long_run_of_accents_is_sorted_at_once(monkeypatch):
    normalize, lengths = unicodedata.normalize, []

    def measuring(form, text):
        lengths.append(len(text))
        return normalize(form, text)

    monkeypatch.setattr(unicodedata, "normalize", measuring)
    accents = "A" + "\u0301\u0316" * 2000
    with opened(f"arg1,arg2,{accents}\n{accents},b,c\n") as table:
        [row] = label_table(table, LengthModel())
    assert (row.cells["arg1"], row.cells["pred_status"]) == (accents, "truncated")
    assert 0 < max(lengths) < 100


GOOD = "arg1,arg2\n" + "a,b\n" * 5000
BAD = {
    "pairs is empty": "\n\n",
    "no column 'arg2'. Found: 'id', 'arg1', 'second'.*`arg2`": "Title\nid;arg1;second\n1;a;b\n",
    "no column 'arg1' or 'arg2'. Found: 'left', 'right'": "Title\nleft;right\na,b,c;d\n",
    "2 columns named 'arg1': numbers 1 and 3": "arg1,arg2,arg1\na,b,c\n",
    "line 5002 is a second header, with other columns": GOOD + "arg2,arg1\nb,a\n",
    "line 5002 has 3 cells, and the header has 2": GOOD + "Well, no,b\n",
    "line 2 opens a cell .* runs on to line 4": 'arg1,arg2\n"a,b\nc,d\ne,f\n',
    "line 2 opens a cell .* runs on to line 3": 'arg1,arg2\na,"b\n"c, d",e\n',
    "line 2 starts a cell of more than 1,000,000": f"arg1,arg2\na,{'b' * 1_000_001}\n",
    "line 1 is longer than 10,000,000": "a" * 10_000_001,
    "line 2 has a cell of 1,000,001": f'{LINES[0]}\n{{"arg1": "{"a" * 1_000_001}"}}',
    "line 3, column 10 is not valid JSON": "\n".join([*LINES, '{"arg1": }']),
    r'row 1 is \["a", "b"\], not an object': '[["a", "b"]]',
    "line 1 holds a list, an object or bytes in 'arg": '{"arg1": {"0": "a"}, "arg2": {"0": "b"}}',
    "line 2: a value is nested too deeply": f"{LINES[0]}\n{'[' * 100_000}",
    "line 20003 is not text in the encoding utf-8": (
        "arg1,arg2\nė,ų\n" + "a few,words\n" * 20_000
    ).encode()
    + b"\xe8,b\n",
    "is a binary file": gzip.compress(GOOD.encode(), mtime=0),
    "is a binary file .application/pdf": b"%PDF-1.4\n%\xe2\xe3\narg1,arg2\n",
}


@pytest.mark.parametrize("message", BAD)
def test_a_fault_is_named_when_the_table_is_opened(message):
    with pytest.raises(InputError, match=message), opened(BAD[message]):
        pytest.fail("the table was accepted")


def test_a_cell_at_the_limit_is_whole():
    text = "ė" * CELL_CHARACTERS
    assert pairs(f"arg1,arg2\n{text},b\n") == [(text, "b")]


def test_a_json_array_past_the_limit_is_refused_but_lines_are_not(monkeypatch):
    monkeypatch.setattr(json_rows, "JSON_BYTES", 50)
    assert pairs("\n".join(LINES)) == PAIRS
    with pytest.raises(InputError, match="Save it as JSON Lines"):
        pairs(json.dumps(RECORDS))


def test_a_file_named_json_is_judged_as_json():
    with pytest.raises(InputError, match="line 1, column 1 is not valid JSON"):
        pairs("// my pairs\n" + LINES[0], name="pairs.jsonl")


def test_rows_are_not_kept_in_memory(tmp_path):
    path = tmp_path / "long.csv"
    path.write_text("arg1,arg2\n" + f"{'a' * 5000},{'b' * 5000}\n" * 1000)
    pairs(GOOD)
    tracemalloc.start()
    with open_table(path, required=["arg1", "arg2"]) as table:
        count = sum(1 for _ in table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 1000
    assert peak < path.stat().st_size / 5


def test_rows_that_each_reopen_a_quotation_are_skipped_without_rereading_the_rest(monkeypatch):
    taken, reader = [], csv.reader

    def counting(lines, **how):
        return reader((taken.append(line) or line for line in lines), **how)

    monkeypatch.setattr(csv, "reader", counting)
    broken = []
    with opened("arg1,arg2\n" + 'a","b\n' * 2000 + "c,d\n", skip=broken.append) as table:
        assert [row.line for row in broken] == [*range(2, 2002)]
        assert table.size == 1 and len(taken) < 10_000
