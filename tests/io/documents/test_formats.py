"""The same passage gives the same text in every format, and a bad file is named with its cause."""

import csv
import io
import json
from dataclasses import replace

import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from explicitate import InputError, Labeller, Notice
from explicitate.io.results.destination import export_bytes
from tests.io.documents.writers import pdf, read, word, zipped
from tests.models.parser.fakes import FakeModel

for library in ("lxml", "selectolax", "mdit_py_plugins", "pypdfium2", "pysubs2", "conllu"):
    pytest.importorskip(library, reason="needs the extra `documents`")

pytestmark = pytest.mark.filterwarnings("ignore:Left out")

FIRST = "The pool closed because the roof leaked. However, nobody complained."
PASSAGE = f"The pool\n\n{FIRST}\n\nCost\n\n5 & more\n\nIt will open in May.\n\nSee the report."


MARKDOWN = """---
title: x
---
# The pool
The *pool* closed because the [roof](roof.html) leaked.[^1]
However, nobody complained.
```
print("Code. Not prose.")
```
| Cost |
|---|
| 5 & more |

- It will open in ![a picture](a.png) May.

[^1]: See the report.
"""
HTML = """<!doctype html><title>No prose</title><nav>Home. About.</nav><h1>The pool</h1>
The <i>po</i>ol closed because the roof leaked.<sup><a href="#n">1</a></sup><!-- So. -->
However, nobody<span class=footnote>See the report.</span> complained.<pre>go(far)</pre>
<table><tr><td>Cost<td>5 &amp; more</table><script>go()</script><p>It will open in May.<br><br>"""
FILES = {
    "a.md": MARKDOWN.encode(),
    "a.HTML": HTML.encode("utf-16"),
    "a.docx": zipped(
        word_document=word(
            "<p><r><t>The pool</t></r></p><p><r><t>The po</t></r><ins><r><t>ol closed </t></r>"
            "</ins>"
            "<del><r><delText>opened</delText></r></del><r><instrText>REF</instrText>"
            "<t>because the roof leaked.</t><footnoteReference/><tab/></r>"
            "<r><rPr><vanish/></rPr><t>Hidden.</t></r>"
            "<hyperlink><r><t>However, nobody complained.</t></r></hyperlink></p>"
            '<p><pPr><pStyle val="TOC1"/></pPr><r><t>The pool 1</t></r></p>'
            '<p><pPr><pStyle val="SourceCode"/></pPr><r><t>Code.</t></r></p>'
            "<tbl><tr><tc><p><r><t>Cost</t></r></p></tc><tc><p><r><t>5 &amp; more</t></r></p></tc>"
            "</tr></tbl><sdt><p><r><t>It will open in May.</t></r></p></sdt>"
        ),
        word_footnotes=word(
            "<footnote><p><r><footnoteRef/><t> See the report.</t></r></p></footnote>"
        ),
    ),
    "a.odt": zipped(
        content='<content><style name="P1" parent-style-name="Preformatted_20_Text"/><body>'
        "<h>The pool</h><p>The <span>po</span>ol closed because the roof leaked.<note>"
        "<note-citation>1</note-citation><note-body><p>See the report.</p></note-body></note><s/>"
        "However, <annotation><p>Really?</p></annotation>nobody complained.</p>"
        '<p style-name="P1">go(far)</p><table><cell><p>Cost</p></cell>'
        "<cell><p>5 &amp; more</p></cell></table>"
        "<list><p>It will open in May.</p></list></body></content>"
    ),
    "a.pdf": pdf(
        [
            (50, 770, 10, "Town news 1"),
            (50, 700, 14, "The pool"),
            (50, 680, 10, "The pool closed be-"),
            (50, 668, 10, "cause the roof leaked."),
            (182, 672, 6, "1"),
            (50, 656, 10, "However, nobody"),
            (50, 80, 8, "See the report."),
            (300, 30, 10, "- 1 -"),
        ],
        [
            (50, 770, 10, "Town news 2"),
            (50, 700, 10, "complained."),
            (50, 676, 10, "Cost"),
            (50, 652, 10, "5 & more"),
            (50, 628, 10, "It will open in May."),
        ],
    ),
}
SRT = """1
00:00:01,000 --> 00:00:02,500
ANN: The pool closed
<i>because the roof</i>

2
00:00:03,000 --> 00:00:04,000
{\\an8}leaked. However,
[splash]

3
00:00:04,000 --> 00:00:06,000
nobody complained.
"""
VTT = """WEBVTT

NOTE Not speech.

opening
00:01.000 --> 00:02.500 align:start
<v Ann Lee>The pool closed because <00:02.000>the <00:02.200>roof</v>

NOTE Nor this.

second
00:03.000 --> 00:04.000
The pool closed because the roof
leaked. However,

00:04.000 --> 00:06.000
<c.red>nobody</c> complained&#46;
"""
TMX = """<?xml version="1.0"?><!DOCTYPE tmx SYSTEM "tmx14.dtd"><tmx><header srclang="en"/><body>
<tu><note>No prose.</note><tuv xml:lang="DE-de"><seg>Das Bad schloss.</seg></tuv>
<tuv xml:lang="en-GB"><seg>The <bpt>&lt;b></bpt>pool<ept>&lt;/b></ept> closed because
the <hi>roof</hi> leaked.</seg></tuv></tu>
<tu><tuv xml:lang="en-GB"><seg>However, nobody complained.</seg></tuv></tu>
<tu><tuv xml:lang="DE-de"><seg>Es regnete. Wir gingen.</seg></tuv></tu></body></tmx>"""


def annotated(documents):
    return list(Labeller(FakeModel()).annotate_many(documents, language="en"))


@pytest.mark.parametrize("name", FILES)
def test_headings_code_tables_and_footnotes_do_not_run_into_the_prose(name):
    assert [(d.id, d.text) for d in read(name, FILES[name])] == [("a", PASSAGE)]


@pytest.mark.parametrize("saved_as", ["cp1257", "utf-8"])
def test_a_page_is_read_in_the_encoding_that_it_declares_unless_it_is_utf8(saved_as):
    page = '<meta http-equiv=Content-Type content="text/html; charset=windows-1257"><p>Todėl.'
    assert read("a.html", page.encode(saved_as))[0].text == "Todėl."


@pytest.mark.parametrize(
    ("name", "content", "speaker"), [("a.srt", SRT, "ANN"), ("a.vtt", VTT, "Ann Lee")]
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\r\r\n"])
def test_sentences_are_joined_across_cues_and_keep_their_times(name, content, speaker, line_end):
    [document] = annotated(read(name, content.replace("\n", line_end)))
    assert document.text == FIRST
    assert [sentence.meta for sentence in document.sentences] == [
        {"start": 1.0, "end": 4.0, "speaker": speaker},
        {"start": 3.0, "end": 6.0, "speaker": speaker},
    ]
    for format in ("jsonl", "xlsx"):
        assert read(f"b.{format}", export_bytes([document], format)) == [document]
    [row] = csv.DictReader(export_bytes([document], "csv").decode("utf-8-sig").splitlines())
    assert (row["sentence_speaker"], row["sentence_seconds"]) == (speaker, "3.0")
    assert f"0:00:03 {speaker}".encode() in export_bytes([document], "html")


def test_no_sentence_runs_into_another_speakers_words():
    cues = "1\n00:00:01,000 --> 00:00:02,000\n- It was in\n- Note: 1984\n\n"
    cues += "2\n00:00:03,000 --> 00:00:04,000\n- 雨が\n降った。\n"
    assert read("a.srt", cues)[0].text == "It was in\n\nNote: 1984\n\n雨が降った。"


def test_a_translation_memory_gives_each_side_with_its_units():
    source, target = annotated(read("m.tmx", TMX))
    assert (source.id, source.language, source.meta, source.text) == (
        "m.en",
        "en",
        {"side": "source"},
        FIRST,
    )
    assert (target.id, target.language, target.meta) == ("m.de", "de", {"side": "target"})
    assert [[s.meta["unit"] for s in d.sentences] for d in (source, target)] == [[1, 2], [1, 3, 3]]


def test_a_unit_without_a_stop_does_not_run_into_the_next_and_units_can_be_kept():
    units = ("The pool", "It closed;", "we left. So did Ann.")
    memory = "".join(f'<tu><tuv lang="en"><seg>{unit}</seg></tuv></tu>' for unit in units)
    [document] = read("m.tmx", f"<tmx>{memory}</tmx>", sentence_per_line=True)
    assert document.text == "The pool\n\nIt closed; we left. So did Ann."
    assert tuple(sentence.text for sentence in document.sentences) == units


def test_an_xml_entity_is_not_expanded(tmp_path):
    (own := tmp_path / "own.txt").write_text("private")
    declared = f'<!DOCTYPE tmx [<!ENTITY a SYSTEM "{own.as_uri()}"><!ENTITY b "more">]>'
    memory = f'{declared}<tmx><tu><tuv lang="en"><seg>It &a;&b;rained.</seg></tuv></tu></tmx>'
    assert read("m.tmx", memory)[0].text == "It rained."


def test_conllu_keeps_its_documents_paragraphs_and_sentences():
    def words(*rows):
        return "".join(f"{n}\t{form}" + "\t_" * 7 + f"\t{misc}\n" for n, form, misc in rows)

    contraction = [("1-2", "Zum", "_"), (1, "Zu", "_"), (2, "dem", "_"), (2.1, "ist", "_")]
    first, second = annotated(
        read(
            "a.conllu",
            f"# newdoc id = one\n# sent_id = s1\n# text = Go. Now\n{words((1, 'Go', '_'))}\n"
            f"{words(*contraction, (3, 'Bad', 'SpaceAfter=No'), (4, '!', '_'))}\n"
            f"# newpar\n{words((1, 'Ja', '_'))}\n# newdoc\n{words((1, '_', '_'))}",
        )
    )
    assert (first.id, first.text, second.id, second.text) == (
        "one",
        "Go. Now Zum Bad!\n\nJa",
        "a:2",
        "_",
    )
    assert [r.pair for r in first.relations] == [("Go. Now", "Zum Bad!")]
    assert first.sentences[0].meta == {"sent_id": "s1"}


def test_lines_can_be_kept_as_sentences():
    [document] = annotated(read("a.txt", "Go. Now\r\n and then\n\n\nStop", sentence_per_line=True))
    found = [(sentence.text, sentence.paragraph) for sentence in document.sentences]
    assert found == [("Go. Now", 0), ("and then", 0), ("Stop", 1)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", '{"Key": 7, "body": "Hi.", "language": "German", "meta": {"genre": "x"}}\n\n'),
        ("a.log", '{"key": "7", "body": "Hi.", "language": "de", "genre": "x"}'),
        ("a.json", '[{"key": 7, "body": "Hi.", "language": "de", "genre": "x"}]'),
        ("a.csv", "Our texts\nKEY;Body;Language;genre\n7;Hi.;de;x\n"),
    ],
)
def test_a_row_is_a_document_and_its_other_fields_are_meta(name, content):
    [document] = read(name, content, text_field="body", id_field="key", language="en")
    assert (document.id, document.text, document.language) == ("7", "Hi.", "de")
    assert document.meta == {"genre": "x"}


def test_a_parquet_file_may_hold_a_book():
    texts = ["It rained. " * 100_000, "Go."]
    pyarrow.parquet.write_table(pyarrow.table({"text": texts}), file := io.BytesIO())
    assert [document.text for document in read("a.parquet", file.getvalue())] == texts


def test_a_file_in_which_no_row_can_be_read_is_given_up():
    errors = []
    assert read("a.jsonl", '{"body": "Go."}\n' * 5000, on_error=errors.append) == []
    assert len(errors) == 101 and "the rest are not tried" in str(errors[-1])


def test_a_broken_line_is_named_and_the_others_are_read():
    lines = [
        '{"text": "A."}',
        "{",
        "[]",
        '{"body": 1}',
        '{"text": "B.", "language": "?"}',
        "[" * 10**5,
    ]
    errors = []
    documents = read(
        "a.jsonl", "\n".join([*lines, json.dumps({"text": "\ud83d"})]), on_error=errors.append
    )
    assert [(d.id, d.text) for d in documents] == [("a:1", "A."), ("a:7", "\ud83d")]
    causes = (
        "not valid JSON",
        "not an object",
        "no field 'text'",
        "Unknown language",
        "too deeply",
    )
    for number, (error, cause) in enumerate(zip(errors, causes, strict=True), 2):
        assert str(error).startswith(f"a.jsonl, line {number}: ") and cause in str(error)
    assert read("b.jsonl", export_bytes(documents, "jsonl"))[1] == replace(
        documents[1], made_by="parse"
    )


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.pdf", pdf([]), "no text layer"),
        ("a.pdf", b"%PDF-1.4 oops", "damaged"),
        ("a.docx", FILES["a.docx"][:200], "damaged"),
        ("a.docx", FILES["a.odt"], "holds no text document"),
        ("a.odt", zipped(content="<a>"), "XML cannot be read"),
        ("a.tmx", "<tmx/>", "no translation units"),
        ("a.srt", "Only words.", "no subtitles"),
        ("a.conllu", "Only words.", "not CoNLL-U"),
        ("a.html", "<script>go()</script>", "no prose"),
        ("a.html", b"<div>" * 10**5, "nested more than"),
        ("a.doc", "x", "Save it as .docx"),
        ("a.csv", "arg1,arg2\na,b\n", "explicitate predict"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_its_cause(name, content, cause):
    with pytest.raises(InputError, match=f"^{name}.*{cause}"):
        read(name, content)


def test_a_scanned_page_among_others_is_reported():
    with pytest.warns(Notice, match="only a picture on 1 of its pages, first on page 2"):
        assert read("a.pdf", pdf([(50, 700, 10, "Go.")], []))[0].text == "Go."


@pytest.mark.parametrize("limit", ["UNPACKED_BYTES", "_MOST_TAGS"])
def test_a_file_that_unpacks_past_a_limit_is_refused(monkeypatch, limit):
    monkeypatch.setattr(f"explicitate.io.documents.office.{limit}", 1000)
    with pytest.raises(InputError, match="Split it"):
        read("a.docx", zipped(word_document=word("<p/>" * 1000)))


SAMPLES = {**FILES, "a.srt": SRT.encode(), "a.vtt": VTT.encode(), "a.tmx": TMX.encode()}


@pytest.mark.filterwarnings("ignore::explicitate.Notice")
@pytest.mark.parametrize("name", SAMPLES)
@given(start=st.floats(0, 1), length=st.integers(0, 30), put=st.binary(max_size=4))
def test_a_damaged_file_gives_documents_or_an_input_error(name, start, length, put):
    data, errors = SAMPLES[name], []
    cut = int(start * len(data))
    documents = read(name, data[:cut] + put + data[cut + length :], on_error=errors.append)
    assert documents or errors
    for document in documents:
        assert all(document.text[s.start : s.end] == s.text for s in document.segments)


def test_a_page_in_utf8_may_hold_the_replacement_character():
    text = "Grüße für \ufffd."
    assert read("a.html", f"<meta charset=iso-8859-1><p>{text}")[0].text == text


def test_an_id_that_pandas_left_as_nan_is_no_id():
    assert read("a.jsonl", '{"id": NaN, "text": "Go."}')[0].id == "a:1"


def test_a_blank_line_under_newdoc_does_not_join_the_documents():
    text = "".join(f"# newdoc id = {name}\n\n1\tGo" + "\t_" * 8 + "\n\n" for name in "xy")
    assert [(d.id, d.text) for d in read("a.conllu", text)] == [("x", "Go"), ("y", "Go")]
