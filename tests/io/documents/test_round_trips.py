"""Random paragraphs, written into each format with its usual constructs, are read back."""

import re
import textwrap
from html import escape
from random import Random

import pysubs2
import pytest

from tests.io.documents import writers
from tests.io.documents.writers import column, docx, odt, run, text_and_note, writer_text

LATIN = "we left because it rained however the café closed 1984 so R&D nobody didn't mind x<y"
WORDS = [*LATIN.split(), "todėl", "İstanbul", "потому", "όμως"]
#: Stands wherever a file has text that is to be left out.
UNSAID = "unsaid"


def paragraphs_of(rng, words=WORDS, count=None):
    def sentence():
        return " ".join(["Then", *rng.choices(words, k=rng.randint(2, 14))]) + rng.choice(".?")

    return [
        " ".join(sentence() for _ in range(rng.randint(1, 4)))
        for _ in range(count or rng.randint(1, 8))
    ]


def marked_up(rng, paragraphs, blocks, inlines):
    """Each paragraph in one of `blocks`, cut anywhere into pieces, each in one of `inlines`."""

    def pieces(text):
        cuts = sorted(rng.sample(range(1, len(text)), 3))
        return (escape(text[a:b], quote=False) for a, b in zip([0, *cuts], [*cuts, None]))

    return "".join(
        rng.choice(blocks).format("".join(rng.choice(inlines).format(x) for x in pieces(text)))
        for text in paragraphs
    )


def as_word(rng, paragraphs):
    blocks = ["<p>{}</p>", "<tbl><tr><tc><p>{}</p></tc></tr></tbl>", "<sdt><p>{}</p></sdt>"]
    blocks += [f'<p><pPr><pStyle val="{name}"/></pPr>{{}}</p>' for name in ("Verbatim", "Unicode")]
    inlines = [run("{}"), *(f"<{name}>{run('{}')}</{name}>" for name in ("ins", "hyperlink"))]
    inlines += [run("{}") + run(UNSAID, "<vanish/>"), f"<del>{run(UNSAID)}</del>{run('{}')}"]
    inlines += [f"<r><instrText>REF</instrText></r>{run('{}', '<b/>')}"]
    body = marked_up(rng, paragraphs, blocks, inlines)
    return docx(body), body


def as_open_document(rng, paragraphs):
    blocks = [
        "<text:p>{}</text:p>",
        "<text:h>{}</text:h>",
        "<text:list><text:p>{}</text:p></text:list>",
    ]
    inlines = ["{}", "<text:span>{}</text:span>", "<text:soft-page-break/><text:a>{}</text:a>"]
    inlines += [f"{{}}<office:annotation><text:p>{UNSAID}</text:p></office:annotation>"]
    body = marked_up(rng, paragraphs, blocks, inlines)
    return odt(body), body


def as_html(rng, paragraphs):
    blocks = [
        "<p>{}</p>",
        "<ul><li>{}</ul>",
        "<table><td>{}</table>",
        "<pre>{}</pre>",
        "<div>{}</div>",
    ]
    inlines = ["{}", "<i>{}</i>", "<script/>{}", "<!-- So. -->{}", f"{{}}<b hidden>{UNSAID}</b>"]
    return 2 * (marked_up(rng, paragraphs, blocks, inlines),)


def as_markdown(rng, paragraphs):
    def block(text):
        words = (rng.choice(["{}", "{}", "*{}*", "[{}](a.md)"]).format(x) for x in text.split())
        opening = rng.choice(
            ["", "# ", "> ", "\t", "1. ", "- " * 12, "---\n\n", f"```\n{UNSAID}\n```\n"]
        )
        return opening + " ".join(words)

    return 2 * ("\n\n".join(map(block, paragraphs)),)


def as_subtitles(format):
    def write(rng, paragraphs):
        subtitles = pysubs2.SSAFile()
        lines = textwrap.wrap(" ".join(paragraphs), rng.randint(20, 40))
        rolls = rng.random() < 0.5 and len(lines) > 1
        for n, line in enumerate(lines):
            shown = [
                *lines[n - 1 : n] * rolls,
                rng.choice(["{}", r"{{\i1}}{}{{\i0}}"]).format(line),
            ]
            subtitles.append(pysubs2.SSAEvent(1000 * n, 1000 * n + 1000, r"\N".join(shown)))
        rng.shuffle(subtitles.events)
        return subtitles.to_string(format), f"{UNSAID} " * rolls * count(" ".join(lines[:-1]))

    return write


def as_memory(rng, paragraphs):
    unit = '<tu><tuv xml:lang="EN-01"><seg>{}</seg></tuv></tu>'
    blocks = [unit, unit.replace("<tuv", f"<note>{UNSAID}</note><tuv")]
    inlines = ["{}", "<hi>{}</hi>", "<bpt>&lt;b></bpt>{}<ept>&lt;/b></ept>"]
    return 2 * (f"<tmx>{marked_up(rng, paragraphs, blocks, inlines)}</tmx>",)


def as_conllu(rng, paragraphs):
    def sentence(text):
        rows = (f"{n}\t{word}" + "\t_" * 8 for n, word in enumerate(text.split(), 1))
        return rng.choice(["", "# newpar\n", f"# text = {text}\n"]) + "\n".join(rows) + "\n\n"

    return "".join(map(sentence, paragraphs)), ""


def as_pdf(rng, paragraphs):
    lines = [line for text in paragraphs for line in [*textwrap.wrap(text, 36), ""]]
    height, across = rng.randint(12, 20), rng.randint(1, 3)
    columns = [lines[start : start + height] for start in range(0, len(lines), height)]
    pages = []
    for first in range(0, len(columns), across):
        page = [
            x for n, each in enumerate(columns[first:][:across]) for x in column(each, 40 + 230 * n)
        ]
        page.sort(key=rng.choice([lambda x: 0, lambda x: -x[0], lambda x: -x[1]]))
        pages.append([*page, (300, 30, 10, str(len(pages) + 1))])
    return writers.pdf(*pages, turn=rng.choice([0, 90, 270])), f"{UNSAID} " * len(pages)


#: Each gives a file, and a text that has `UNSAID` once for each word to be left out.
WRITERS = {
    **{"a.docx": as_word, "a.odt": as_open_document, "a.html": as_html, "a.md": as_markdown},
    **{f"a.{format}": as_subtitles(format) for format in ("srt", "vtt", "ass")},
    **{"a.tmx": as_memory, "a.conllu": as_conllu, "a.pdf": as_pdf},
}


def count(text):
    return len(re.findall(r"[\w']+", text))


@pytest.mark.parametrize("name", WRITERS)
def test_the_same_words_come_back_in_the_same_order_and_the_others_are_counted(name):
    for seed in range(100 if name == "a.pdf" else 30):
        rng = Random(seed)
        paragraphs = (
            paragraphs_of(rng, LATIN.split(), 12) if name == "a.pdf" else paragraphs_of(rng)
        )
        content, source = WRITERS[name](rng, paragraphs)
        text, note = text_and_note(name, content)
        assert text.split() == " ".join(paragraphs).split(), seed
        assert sum(map(int, re.findall(r"\d+", note))) == source.count(UNSAID), seed


PARAGRAPHS = paragraphs_of(Random(0), count=24)
ARABIC = "أغلق المسبح (في 2024) لأن السقف لا يحمي، ولم يشتك أحد."
NOTE = (
    '<text:note text:note-class="footnote"><text:note-body><text:p text:style-name="Footnote">'
    "See the report.</text:p></text:note-body></text:note>"
)
BOX = (
    '<draw:frame text:anchor-type="char" svg:width="4cm"><draw:text-box fo:min-height="1cm">'
    "<text:p>A box.</text:p></draw:text-box></draw:frame>"
)
UNSEEN = (
    f'<text:span text:style-name="Secret">{UNSAID} </text:span><text:change text:change-id="c"/>'
    f"<office:annotation><dc:creator>Ann</dc:creator><text:p>{UNSAID}</text:p></office:annotation>"
)
CHANGES = (
    '<text:tracked-changes><text:changed-region text:id="c"><text:deletion><office:change-info>'
    "<dc:creator>Ann</dc:creator><dc:date>2024-05-01T12:00:00</dc:date></office:change-info>"
    f"<text:p>{UNSAID}</text:p><text:p>{UNSAID}</text:p></text:deletion></text:changed-region>"
    "</text:tracked-changes>"
)


def body(insets):
    """A title, a drop cap, `insets` in the middle of a sentence, and a paragraph from the right."""
    first, second, *rest = map(escape, PARAGRAPHS)
    styled = [("Title", "The pool"), ("Opening", first)]
    styled += [("Standard", text) for text in (second.replace(" ", f"{insets} ", 1), *rest)]
    return "".join(
        f'<text:p text:style-name="{style}">{text}</text:p>'
        for style, text in [*styled, ("Arabic", ARABIC)]
    )


EDITED = writer_text(CHANGES + body(BOX + UNSEEN + NOTE))
TEXTS = {"a.docx": EDITED, "a.odt": EDITED}
TEXTS |= {f"{columns}.pdf": writer_text(body(NOTE), columns) for columns in (1, 2)}
NUMBERED = [f"{ARABIC} {n} {ARABIC}" for n in range(10, 30)]
TEXTS["arabic.pdf"] = writer_text(
    "".join(f'<text:p text:style-name="Arabic">{text}</text:p>' for text in NUMBERED), 2
)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    if not writers.OFFICE:
        pytest.skip("LibreOffice Writer is not installed")
    return writers.saved_by_writer(tmp_path_factory.mktemp("writer"), TEXTS)


@pytest.mark.parametrize("name", ["a.docx", "a.odt"])
def test_what_writer_saves(saved, name):
    text, note = text_and_note(name, saved[name])
    assert text.split("\n\n") == ["The pool", *PARAGRAPHS, ARABIC, "A box.", "See the report."]
    assert {*note.split("; ")} == {
        "3 words of page headers and footers",
        "2 words of deleted or struck-out text",
        "1 word of hidden text",
        "1 word of comments",
    }


@pytest.mark.parametrize("name", ["1.pdf", "2.pdf"])
def test_what_writer_prints_in_one_column_and_in_two(saved, name):
    text, note = text_and_note(name, saved[name])
    assert text.split("\n\n") == ["The pool", *PARAGRAPHS, ARABIC, "See the report."]
    assert re.fullmatch(r"\d+ words of page headers and footers", note)


def test_arabic_columns_may_begin_on_the_left(saved):
    assert text_and_note("arabic.pdf", saved["arabic.pdf"])[0].split("\n\n") == NUMBERED
