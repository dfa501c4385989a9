"""A file's prose arrives whole, in order and once, and a note accounts for the rest."""

import json
import re
from pathlib import Path

import pytest

from explicitate import InputError, read_documents
from tests.io.documents.writers import docx, odt, read, run, text_and_note

pytestmark = pytest.mark.filterwarnings("ignore:Left out")

LEFT = "We left because it rained."
CASES = Path(__file__).parents[4] / "shared" / "cases" / "documents"
EXPECTED = json.loads((CASES / "expected.json").read_bytes()) if CASES.is_dir() else {}


@pytest.mark.real_corpus
@pytest.mark.parametrize("name", EXPECTED)
def test_the_files_that_were_misread(name):
    text = "\n\n".join(document.text for document in read_documents(CASES / name))
    expected = EXPECTED[name]
    assert text == expected.get("text", text)
    assert re.search(".*".join(map(re.escape, expected.get("has", []))), text, re.DOTALL)
    assert not [part for part in expected.get("lacks", []) if part in text]


def styled(style, text):
    return f'<p><pPr><pStyle val="{style}"/></pPr>{run(text)}</p>'


def inside(middle):
    return f"<p>{run('We left ')}{middle}{run('because it rained.')}</p>"


def cut(settings, at=8):
    tabs = "<tabs><tab/></tabs>"
    return f"<p><pPr>{settings}</pPr>{run(LEFT[:at])}</p><p><pPr>{tabs}</pPr>{run(LEFT[at:])}</p>"


STYLES = (
    '<style styleId="Verzeichnis1"><name val="toc 1"/></style>'
    '<style styleId="Toc2"><name val="Quotation"/></style>'
    '<style styleId="Secret"><name val="Secret"/><rPr><vanish/></rPr></style>'
    '<style styleId="Answer"><name val="Answer"/><basedOn val="Secret"/></style>'
    '<style styleId="Loop"><name val="Loop"/><basedOn val="Loop"/></style>'
    '<style styleId="a1"><name val="HTML Preformatted"/></style>'
)
BOX = f"<txbxContent><p>{run('A box.')}</p></txbxContent>"
PLAIN = inside("")
PAGE_OF_HEADING = f"<hyperlink><r><instrText> PAGEREF _Toc1 </instrText></r>{run(3)}</hyperlink>"
CONTENTS = '<sdtPr><docPartObj><docPartGallery val="Table of Contents"/></docPartObj></sdtPr>'


@pytest.mark.parametrize(
    ("body", "more", "note"),
    [
        (cut("<rPr><del/></rPr>"), "", ""),
        (cut("<rPr><moveFrom/></rPr>"), "", ""),
        (cut("<rPr><vanish/><specVanish/></rPr>"), "", ""),
        (cut('<framePr dropCap="drop"/>', at=1), "", ""),
        *((styled(name, LEFT), "", "") for name in ("Toc2", "a1", "Verbatim", "Code", "Loop")),
        (styled("a1", "print(x)") + PLAIN, "", "2 words of code"),
        (styled("Verzeichnis1", "Why 3") + PLAIN, "", "2 words of tables of contents and indexes"),
        (f"<sdt>{CONTENTS}{PLAIN}</sdt>{PLAIN}", "", "5 words of tables of contents and indexes"),
        (f"<p>{PAGE_OF_HEADING}</p>{PLAIN}", "", "1 word of tables of contents and indexes"),
        (inside(f"<r><txBody><p>{run('A box.')}</p></txBody></r>"), "\n\nA box.", ""),
        (styled("Answer", "No") + PLAIN, "", "1 word of hidden text"),
        (inside(run("not ", '<rStyle val="Answer"/>')), "", "1 word of hidden text"),
        ("<p>" + run(LEFT, '<rStyle val="Secret"/><vanish val="0"/>') + "</p>", "", ""),
        (inside(run("not ", "<strike/>")), "", "1 word of deleted or struck-out text"),
        (
            inside("<del><r><delText>so</delText></r></del>"),
            "",
            "1 word of deleted or struck-out text",
        ),
        (
            f"<tr><trPr><del/></trPr>{PLAIN}</tr>{PLAIN}",
            "",
            "5 words of deleted or struck-out text",
        ),
        (inside(f"<ruby><rt>{run('ame')}</rt></ruby>"), "", "1 word of ruby readings"),
        (
            inside(f"<r><a><Choice>{BOX}</Choice><Fallback>{BOX}</Fallback></a></r>"),
            "\n\nA box.",
            "",
        ),
        (PLAIN + "<p><r><a><Choice/><Fallback><t>😊</t></Fallback></a></r></p>", "\n\n😊", ""),
    ],
)
def test_word(body, more, note):
    assert text_and_note("a.docx", docx(body, styles=STYLES)) == (LEFT + more, note)


def test_the_other_parts_of_a_word_file_are_read_or_counted():
    parts = {"header1": PLAIN, "footer2": PLAIN, "comments": f"<p>{run('Why?')}</p>"}
    assert text_and_note(
        "a.docx", docx(PLAIN, diagrams_data1=f"<p>{run('Rain')}</p>", **parts)
    ) == (
        f"{LEFT}\n\nRain",
        "10 words of page headers and footers; 1 word of comments",
    )
    with pytest.raises(InputError, match="holds another file"):
        read("a.docx", docx(f"{PLAIN}<altChunk/>"))


def within(middle, style=""):
    return f'<text:p text:style-name="{style}">We left {middle}because it rained.</text:p>'


NAMED = (
    '<style:style style:name="Secret"><style:text-properties text:display="none"/></style:style>'
    '<style:style style:name="Preformatted_20_Text"/><style:style style:name="Contents_20_1"/>'
)
AUTOMATIC = (
    '<style:style style:name="T1" style:parent-style-name="Secret"/><style:style style:name="T2">'
    '<style:text-properties style:text-line-through-style="solid"/></style:style>'
    '<style:style style:name="P1" style:parent-style-name="Contents_20_1"/>'
)
SAID = within("")
SHAPE = "<svg:title>Title</svg:title><text:p>A box.</text:p>"


@pytest.mark.parametrize(
    ("body", "more", "note"),
    [
        (within("", "Preformatted_20_Text"), "", ""),
        (within("", "P1") + SAID, "", "5 words of tables of contents and indexes"),
        (within('<text:span text:style-name="T1">not </text:span>'), "", "1 word of hidden text"),
        (
            within('<text:span text:style-name="T2">not </text:span>'),
            "",
            "1 word of deleted or struck-out text",
        ),
        (
            f'<text:section text:display="none">{SAID}</text:section>{SAID}',
            "",
            "5 words of hidden text",
        ),
        (
            within('<text:hidden-paragraph text:is-hidden="true"/>') + SAID,
            "",
            "5 words of hidden text",
        ),
        (within(f"<draw:rect>{SHAPE}</draw:rect>"), "\n\nA box.", ""),
        (
            within(f"<draw:g><draw:custom-shape>{SHAPE}</draw:custom-shape></draw:g>"),
            "\n\nA box.",
            "",
        ),
        (
            within(f"<office:annotation><dc:creator>Ann</dc:creator>{SAID}</office:annotation>"),
            "",
            "5 words of comments",
        ),
    ],
)
def test_open_document(body, more, note):
    assert text_and_note("a.odt", odt(body, AUTOMATIC, NAMED)) == (LEFT + more, note)


@pytest.mark.parametrize(
    ("name", "content", "note"),
    [
        (
            "a.html",
            'We left<b style="color:red; DISPLAY: none">not</b> because it rained.',
            "1 word of hidden text",
        ),
        (
            "a.html",
            f'<div hidden="until-found">{LEFT}</div><nav>Home</nav>',
            "1 word of menus and controls",
        ),
        ("a.html", "<pre>We left because\nit rained.</pre><pre>x = f(y);</pre>", "3 words of code"),
        ("a.html", f"{LEFT}<pre><code>make test</code></pre>", "2 words of code"),
        ("a.html", "<li><dl><dd><ruby><rt></ruby></dl>" * 6000 + LEFT, ""),
        ("a.html", "<div/>" * 60_000 + LEFT, ""),
        ("a.html", f"<script>{'for(;i<n;);' * 6000}</script>{'<source>' * 6000}{LEFT}", ""),
        ("a.xhtml", f'<script src="a?b=>" />{LEFT}', ""),
        (
            "a.xhtml",
            "<title/>We left<textarea/> <![CDATA[because]]><script src='a'/> it rained.",
            "",
        ),
        ("a.md", f"\t{LEFT}\n\n[pool]: https://example.org/pool", ""),
        ("a.md", f"{LEFT}\n\n    x = f(y)", "3 words of code"),
        ("a.md", f"---\n{LEFT}\n\n---\n", ""),
        (
            "a.md",
            f"---\r\ntitle: Rain\r\ntags:\r\n- wet\r\n---\r\n{LEFT}",
            "4 words of front matter",
        ),
        ("a.md", f'+++\ntitle = "Rain"\n+++\n{LEFT}', "2 words of front matter"),
        ("a.md", "We ~~stayed~~ left because it rained.", "1 word of deleted or struck-out text"),
        ("a.md", "> " * 40 + LEFT, ""),
        ("a.md", f"[^unused]: {LEFT}", ""),
    ],
    ids=lambda value: value[:30],
)
def test_html_and_markdown(name, content, note):
    assert text_and_note(name, content) == (LEFT, note)


@pytest.mark.parametrize(
    ("name", "content", "text"),
    [
        ("a.html", "<pre>We <b>left</b>.\n\nIt rained.</pre>", "We left.\n\nIt rained."),
        (
            "a.md",
            "Go.\n\n    We *left*.[^1]\n\n    Yes.\n\n[^1]: Rain.",
            "Go.\n\nWe left.\n\nYes.\n\nRain.",
        ),
        ("a.md", "---\nAnn: Why?\n\nIt rained.\n\n---\nOh.", "Ann: Why?\n\nIt rained.\n\nOh."),
        ("a.md", "---\nQ: Why?\nA: Rain.\n---\nOh.", "Q: Why? A: Rain.\n\nOh."),
        ("a.md", "A <script> is <b>run</b> <laughs>.\n\nOh.", "A <script> is run <laughs>.\n\nOh."),
        ("a.md", "Go. <!-- So. -->\n\n<!-- Oh.", "Go.\n\n<!-- Oh."),
        ("a.md", "\tDear Mr McDonald, it cost $5,", "Dear Mr McDonald, it cost $5,"),
        ("a.html", "<pre>We left\n=======</pre>", "We left ======="),
        ("a.md", "[Ann]: Kodėl?\n\nIt rained.", "Ann: Kodėl?\n\nIt rained."),
    ],
)
def test_prose_that_looks_like_markup_keeps_its_paragraphs(name, content, text):
    assert text_and_note(name, content) == (text, "")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.html", "<div></span>" * 6000),
        *(("a.html", tags * 6000) for tags in ("<a-b>", "<li><dd>", "<rt>")),
        ("a.md", "- " * 60 + LEFT),
    ],
    ids=["other end tags", "own elements", "items", "readings", "lists"],
)
def test_nesting_past_the_limit_is_refused(name, content):
    with pytest.raises(InputError, match="nested"):
        read(name, content)


@pytest.mark.parametrize(
    ("declaration", "encoding", "text"),
    [
        ("<meta charset=iso-8859-9>", "cp1254", "İstanbul’da"),
        ("<meta charset='x-sjis'>", "cp932", "①雨"),
        ("<meta charset=gb2312>", "gb18030", "𠀀雨"),
        ("<meta charset=ks_c_5601-1987>", "cp949", "똠방"),
        ("<meta charset=us-ascii>", "cp1252", "café’s"),
        ("<meta charset=iso-2022-jp>", "iso2022_jp", "雨が"),
        ("<?xml version='1.0' encoding='tis-620'?>", "cp874", "ฝน…"),
        ("<meta charset=euc-jp>", "euc_jis_2004", "①雨"),
        ("<meta charset=big5>", "cp950", "雨€"),
        ("<meta charset=latin1>\x81", "latin-1", "café"),
        ("<!-- <meta charset=koi8-r> --><meta charset=cp1251>", "cp1251", "дождь"),
        ("<meta charset=utf-16>", "utf-8", "Todėl"),
    ],
)
def test_a_declared_encoding_means_what_it_does_to_a_browser(declaration, encoding, text):
    assert text_and_note("a.html", f"{declaration}<p>{text}".encode(encoding)) == (text, "")


def captions(name, *cues, order=None):
    def block(n):
        comma, label = (",", n + 1) if name == "a.srt" else (".", f"b7-{n}")
        return f"{label}\n00:00:{n:02}{comma}000 --> 00:00:{n + 1:02}{comma}000\n{cues[n]}\n\n"

    return "WEBVTT\n\n" * (name == "a.vtt") + "".join(map(block, order or range(len(cues))))


@pytest.mark.parametrize("name", ["a.srt", "a.vtt"])
@pytest.mark.parametrize(
    ("cues", "text", "note"),
    [
        (
            ["We left", "We left\nbecause it", "because it\nrained."],
            LEFT,
            "4 words of repeated captions",
        ),
        (
            ["We left", "We left because", "We left because it rained."],
            LEFT,
            "5 words of repeated captions",
        ),
        (["We left because", "left because it rained."], LEFT, "2 words of repeated captions"),
        (
            ["雨が", "雨が\n降った", "降った\nので"],
            "雨が降ったので",
            "5 words of repeated captions",
        ),
        (
            [*"ABCDEFGH", "We", "We\nleft", "left\nbecause", "because\nit rained."],
            f"A B C D E F G H {LEFT}",
            "3 words of repeated captions",
        ),
        (["[door\nslams]", LEFT], LEFT, "2 words of sounds"),
        (["<RUBY>雨<RT><c.red>あめ</c></RT></RUBY>が"], "雨が", "2 words of ruby readings"),
        (["Go on, go on.", "Go on, go on.", "No."], "Go on, go on. Go on, go on. No.", ""),
        (["No.", "No.\nI stay."], "No. No. I stay.", ""),
        (["In\n1984", "not in\n1985"], "In 1984 not in 1985", ""),
        (["We left\n \nbecause it\n\nrained.", "[door] (sighs)"], LEFT, "2 words of sounds"),
        (["<ruby>雨<rt>あめ</ruby>が"], "雨が", "2 words of ruby readings"),
        (["We <inaudible> it<br>{sic} <i>all</i>"], "We <inaudible> it {sic} all", ""),
        (
            ["From 10:00:00 to 11:00:00", "Note: it rains."],
            "From 10:00:00 to 11:00:00 Note: it rains.",
            "",
        ),
    ],
)
def test_subtitles(name, cues, text, note):
    assert text_and_note(name, captions(name, *cues)) == (text, note)


@pytest.mark.parametrize("name", ["a.srt", "a.vtt"])
def test_cues_are_put_in_order_unless_two_files_were_joined(name):
    assert (
        read(name, captions(name, "We", "left", "then.", order=[2, 0, 1]))[0].text
        == "We left then."
    )
    assert read(name, captions(name, "A", "b.") + captions(name, "C", "d."))[0].text == "A b. C d."


@pytest.mark.parametrize("name", ["a.srt", "a.vtt"])
def test_a_meetings_speakers_may_call_themselves_anything(name):
    names = [
        "Sean McCarthy",
        "Jo Park (she/her)",
        "Piet van der Dam",
        "maria",
        "李明",
        'Robert "Bob" Smith',
        "jan van der berg",
        "María José de la Cruz y Fernández - Universidad Nacional Autónoma de México",
        "Dr. O'Neil, PhD",
    ]
    cues = [*(f"{each}: It rained." for each in names), "Here is the thing: we left."]
    [document] = read(name, captions(name, *cues))
    assert document.text == "It rained. " * len(names) + cues[-1]
    assert [line.meta["speaker"] for line in document.segments] == [*names, names[-1]]


@pytest.mark.parametrize(("one", "other"), [("Ann", "Bo"), ("ann", "李明")])
def test_speakers_may_be_named_only_where_they_change(one, other):
    cues = [f"{one}: We left", "because", "it rained.", f"{other} : Oh,", "I see", "that now."] * 2
    [document] = read("a.srt", captions("a.srt", *cues))
    assert [line.meta["speaker"] for line in document.segments] == ([one] * 3 + [other] * 3) * 2


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.vtt", "a-1\n0:0:1.0 --> 0:0:2.0\nWe left\n \na-2\n0:0:2.0 --> 0:0:3.0\nearly."),
        ("a.sbv", "0:00:01.000,0:00:02.000\nWe left\n\n0:00:02.000,0:00:03.000\nearly."),
        (
            "a.docx",
            docx(
                f"<p>{run('0:0:1.0 --> 0:0:2.0')}<br/>{run('Ann')}<br/>{run('We left')}</p>"
                f"<p>{run('0:0:2.0 --> 0:0:3.0')}</p><p>{run('Ann')}</p><p>{run('early.')}</p>"
            ),
        ),
    ],
    ids=["no header", "YouTube", "Teams"],
)
def test_no_time_and_no_name_of_a_cue_enters_the_prose(name, content):
    [document] = read(name, content)
    assert document.text == "We left early."
    assert [line.meta["start"] for line in document.segments] == [1, 2]


@pytest.mark.parametrize(
    "times", ["0:1:2.5 --> 0:1:3.0", "1:02.500-->1:03.000 line:0", "00:01:02,5 --> 00:01:03"]
)
@pytest.mark.parametrize(("name", "opening"), [("a.srt", "1"), ("a.vtt", "WEBVTT\n")])
def test_times_may_be_short(name, opening, times):
    [line] = read(name, f"{opening}\n{times}\nGo.")[0].segments
    assert (line.text, line.meta) == ("Go.", {"start": 62.5, "end": 63.0})


def test_substation_events_are_read_in_the_order_of_their_times_and_once():
    rows = [
        ("Dialogue", 3, r"because{\i1} it{check this}\Nrained."),
        ("Dialogue", 1, r"{\blur3\p1}m 0 0 l 1 1{\p0}We left"),
        ("Dialogue", 1, "We left"),
        ("Comment", 2, "Timing"),
    ]
    events = "".join(
        f"{kind}: 0,0:00:0{at}.00,0:00:05.00,A,Ann,0,0,0,,{x}\n" for kind, at, x in rows
    )
    script = f"[Script Info]\n[V4+ Styles]\n[Events]\n{events}"
    note = "3 words of comments; 2 words of repeated captions"
    assert text_and_note("a.ass", script) == (LEFT, note)
    assert {line.meta["speaker"] for line in read("a.ass", script)[0].segments} == {"Ann"}


def memory(segment, *tags):
    variants = "".join(f'<tuv xml:lang="{tag}"><seg>{segment}</seg></tuv>' for tag in tags)
    return f'<tmx><header srclang="{tags[-1]}"/><body><tu>{variants}</tu></body></tmx>'


@pytest.mark.parametrize(
    "segment",
    [
        'We left<ph type="lb"/>because it rained<ph x="1">{1}</ph>.',
        "We left<ph>&lt;x id=1/></ph>because it<ut>\\line </ut>rained.",
        'We left&#xB;because<it>&lt;w:br/></it>it<bpt type="x-lb"/>rained.',
        "We left<it>&lt;br></it>because it&lt;br/>rained.",
        "We <bpt>&lt;b></bpt>l<ept>&lt;/b></ept>eft be<ph>&amp;shy;</ph>cause it rained.",
    ],
)
def test_a_code_in_a_translation_memory_parts_words_only_if_it_stood_between_them(segment):
    assert text_and_note("m.tmx", memory(segment, "en")) == (LEFT, "")


def test_a_code_parts_words_that_end_in_a_vowel_sign_or_a_bracket():
    assert read("m.tmx", memory("क्योंकि<ph/>बारिश (a)<ph/>b", "hi"))[0].text == "क्योंकि बारिश (a) b"


def test_a_tools_own_language_codes_are_read():
    sides = read("m.tmx", memory(LEFT, "ES-EM", "DA-01", "no_NY"))
    assert [(d.id, d.language) for d in sides] == [("m.no", "no"), ("m.es", "es"), ("m.da", "da")]
    assert [d.language for d in read("m.tmx", memory(LEFT, "x-klingon", "en"))] == ["en", None]


def test_a_file_without_prose_says_what_it_holds():
    with pytest.raises(InputError, match="no prose in it, only 2 words of code"):
        read("a.md", "```\nmake test\n```")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1257"])
@pytest.mark.parametrize("control", ["&#xB;", "&#11;"])
def test_a_translation_memory_may_have_words_line_break_in_any_encoding(encoding, control):
    declared = f'<?xml version="1.0" encoding="{encoding}"?>'
    saved = (declared + memory(f"Lijo,{control}todėl likome.", "lt")).encode(encoding)
    assert text_and_note("m.tmx", saved) == ("Lijo, todėl likome.", "")


def test_the_pattern_of_a_bibliographys_entries_is_no_prose():
    bibliography = (
        "<text:bibliography><text:bibliography-source><text:bibliography-entry-template>"
        "<text:index-entry-span>: </text:index-entry-span></text:bibliography-entry-template>"
        "</text:bibliography-source><text:index-body><text:p>Lee: Mills</text:p></text:index-body>"
        "</text:bibliography>"
    )
    assert text_and_note("a.odt", odt(bibliography)) == ("Lee: Mills", "")
