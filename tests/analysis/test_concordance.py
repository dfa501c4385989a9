from dataclasses import replace
from xml.etree import ElementTree

import pytest

import explicitate as ex
from tests.analysis.made import CAUSE, THEN, rows_of
from tests.io.documents.samples import ALL, ARABIC, POOL, SUFFIX, document, reviewed

SINCE = document(
    "since",
    "We stayed since it rained. Zoe has slept SINCE noon, sincerely. Since Al left, we cook.",
    "en",
    ("Explicit", CAUSE, "since", "We stayed", "it rained"),
    ("Explicit", THEN, "Since", "we cook", "Al left"),
    ("Implicit", CAUSE, "since", "We stayed since it rained", "Zoe has slept"),
)


def cells(lines, *names):
    return [tuple(line[name] for name in names) for line in lines]


def test_a_connective_comes_with_its_uses_that_are_none():
    lines = ex.concordance(SINCE, connective="since", width=6)
    assert cells(lines, "sentence", "start", "left", "node", "right", "type") == [
        (1, 10, "tayed ", "since", " it ra", "Explicit"),
        (2, 41, "slept ", "SINCE", " noon,", "NoConnective"),
        (3, 64, "rely. ", "Since", " Al le", "Explicit"),
    ]


@pytest.mark.parametrize(
    ("asked", "starts"),
    [
        ({}, [10, 27, 64]),
        ({"sense": "contingency"}, [10, 27]),
        ({"connective": "since", "type": "Explicit"}, [10, 64]),
        ({"connective": "since", "type": "Implicit"}, [27]),
        ({"sort": "right"}, [64, 10, 27]),
        ({"sort": "left"}, [27, 64, 10]),
        ({"sort": ["type", "right"]}, [64, 10, 27]),
        ({"sort": "sense", "connective": "since"}, [10, 64, 41]),
    ],
)
def test_filters_and_orders(asked, starts):
    assert [line["start"] for line in ex.concordance(SINCE, **asked)] == starts


@pytest.mark.parametrize(
    ("language", "text", "asked", "nodes"),
    [
        ("fr", "Parce qu’il, parce que, parce quel", "parce que", ["Parce qu’", "parce que"]),
        ("el", "ΟΜΩΣ και όμως, ομοίως", "όμως", ["ΟΜΩΣ", "όμως"]),
        ("en", "'How\xadever', how-\never; whoever", "however", ["How\xadever", "how- ever"]),
        ("hi", "लेकिन, लेकिनी लेकिन।", "लेकिन", ["लेकिन", "लेकिन"]),
    ],
)
def test_other_uses_are_found_in_every_spelling(language, text, asked, nodes):
    found = ex.concordance(ex.Document("d", text, (), language, made_by="parse"), connective=asked)
    assert [line["node"] for line in found] == nodes


def test_the_arguments_have_their_roles():
    found = cells(ex.concordance(SINCE, type="Explicit"), "arg1", "arg1_role", "arg2_role")
    assert found == [("We stayed", "effect", "cause"), ("we cook", "earlier", "later")]


def test_words_are_found_in_a_script_without_spaces():
    text = document("zh", "他而立了.我累而他不累.", "zh", ("Explicit", CAUSE, "", "我累", "他不累"))
    text = replace(text, relations=(replace(text.relations[0], connective_spans=((7, 8),)),))
    assert cells(ex.concordance(text, connective="而"), "start", "type") == [(1, "NoConnective")]


def test_the_terminal_has_the_nodes_in_one_column(cli, tmp_path):
    ex.write_documents(replace(SINCE, id="a\x1b[2J\nb"), result := tmp_path / "result.jsonl")
    lines = cli("concordance", result, "--width", 12).out.splitlines()
    assert [line[13:20] for line in lines] == ["since  ", "[since]", "Since  "]
    assert lines[0].endswith("a\\x1b[2J b:1  Explicit Contingency.Cause.Reason")


def test_a_page_and_a_workbook_keep_text_as_text(cli, tmp_path):
    broken = replace(SINCE, text=SINCE.text.replace("Z", "\ud800"))
    lines = ex.concordance([*ALL, broken])
    lines.write(tmp_path / "lines.html")
    lines.write(tmp_path / "lines.xlsx")
    page = (tmp_path / "lines.html").read_text()
    assert "<b>two" not in page + lines._repr_html_()
    assert "&lt;b&gt;two" in page
    assert len(rows_of(tmp_path / "lines.xlsx")) == len(lines.to_pandas()) == 13
    assert rows_of(tmp_path / "lines.xlsx")[5]["right"].startswith("=1+1")


def test_arabic_runs_from_the_right():
    [_, row, *_] = ex.concordance(ARABIC, width=40)._repr_html_().split("<tr>")[1:]
    assert row.index("انكسر") < row.index("لأن") < row.index("اشترى")


def test_subtitles_give_their_speaker_and_time():
    cue = ex.Sentence(0, len(SINCE.text), meta={"start": 1.5, "end": 9.0, "speaker": "Al"})
    [line, *_] = ex.concordance(replace(SINCE, segments=(cue,)))
    assert (line["speaker"], line["time"]) == ("Al", "1.5")


def test_the_vertical_export_has_every_token_once_and_is_well_formed(cli, tmp_path):
    odd = replace(SUFFIX, meta={"Türü 1": 'a "b"\n<c>', "id": 4})
    ex.write_documents([POOL, odd], result := tmp_path / "result.jsonl")
    cli("concordance", result, "-o", file := tmp_path / "corpus.vrt")
    pool, turkish = ElementTree.fromstring(f"<corpus>{file.read_text()}</corpus>")
    lines = [line.split("\t") for s in pool.iter("s") for line in s.text.strip().split("\n")]
    assert "".join(line[0] for line in lines) == "".join(POOL.text.split())
    assert {len(line) for line in lines} == {4}
    assert lines[0] == ["Because", "|Explicit|", "|Contingency.Cause.Reason|", "|conn:1|"]
    assert lines[6] == ["the", "|", "|", "|arg1:1|arg1:4|"]
    assert (len(pool), pool.get("genre"), pool.get("id")) == (2, "news", "t1")
    assert (turkish.get("turu_1"), turkish.get("meta_id")) == ('a "b" <c>', "4")
    assert "yağınca\t|Explicit|\t" in turkish[0][0].text
    only = cli("concordance", result, "--format", "vertical", "--type", "AltLex").out
    assert ("\t|AltLex|\t" in only, "\t|Explicit|\t" in only) == (True, False)


def test_a_dash_names_standard_output_for_the_vertical_export(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ex.write_documents([POOL], "result.jsonl")
    outcome = cli("concordance", "result.jsonl", "--format", "vertical", "-o", "-")
    assert "Because\t|Explicit|" in outcome.out
    assert not (tmp_path / "-").exists()


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode(),
        lambda text: text.replace("\n", "\r\n\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
    ],
)
@pytest.mark.parametrize("made_by", ["parse", "annotate"])
@pytest.mark.filterwarnings("ignore:An interval from only", "ignore:The texts are in several")
def test_a_file_gives_the_same_lines_and_counts_as_its_documents(tmp_path, saved, made_by):
    documents = [replace(d, made_by=made_by) for d in (reviewed(), SINCE, *ALL[1:])]
    ex.write_documents(documents, result := tmp_path / "result.jsonl")
    result.write_bytes(saved(result.read_text("utf-8")))
    assert list(ex.concordance(result)) == list(ex.concordance(documents))
    assert list(ex.count(result, of="connective")) == list(ex.count(documents, of="connective"))
