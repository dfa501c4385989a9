"""Paragraphs from the places of a PDF's letters."""

import textwrap

import pytest

from explicitate.io.documents.pdf import Letter, as_written
from tests.io.documents.writers import column, pdf, text_and_note

STORY = (
    "The village mill stopped because nobody bought its flour, and the roof fell in after a heavy "
    "snowfall broke the beams, so the owner wanted to sell the land, but no buyer came until a "
    "teacher founded a club when she moved to the valley, and although the members had little "
    "money they bought the ruin and worked every Saturday until the walls were safe again."
)
LINES = textwrap.wrap(STORY, 32)


def text_of(*pages, **options):
    return text_and_note("a.pdf", pdf(*pages, **options))[0]


def by_row(columns):
    return sorted((line for each in columns for line in each), key=lambda x: (-x[1], x[0]))


def from_the_last(columns):
    return [line for each in reversed(columns) for line in each]


def upwards(columns):
    return [line for each in columns for line in reversed(each)]


@pytest.mark.parametrize("drawn", [by_row, from_the_last, upwards])
def test_columns_may_stand_far_apart(drawn):
    columns = [column(LINES[6 * n :][:6], x=50 + 260 * n, font="Helvetica") for n in (0, 1)]
    assert text_of(drawn(columns)) == STORY


@pytest.mark.parametrize("drawn", [by_row, from_the_last, upwards])
@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize("turn", [0, 90, 180, 270])
def test_columns_are_read_one_by_one_however_they_were_drawn(drawn, count, turn):
    height = len(LINES) // count
    columns = [column(LINES[n * height :][:height], x=50 + 204 * n) for n in range(count)]
    title = (50, 740, 16, "The long story of the village mill")
    assert text_of([*drawn(columns), title], turn=turn) == f"{title[3]}\n\n{STORY}"


def test_a_short_last_column_may_be_drawn_first():
    assert text_of(column(["walls were safe", "again."], x=254) + column(LINES[:-1])) == STORY


def test_words_that_are_stretched_over_a_narrow_column_are_no_table():
    first, second = column(["It rained and we all", "", "", "and we all went home"])
    words = [(50, 688, "because"), (152, 688, "the"), (50, 676, "clouds"), (146, 676, "came")]
    page = [first, *((x, y, 10, word) for x, y, word in words), second]
    assert text_of(page) == "It rained and we all because the clouds came and we all went home"


def test_a_small_head_that_stands_close_to_the_text_is_left_out():
    pages = [[(50, 711, 8, "Town news"), *column(lines)] for lines in (LINES[:6], LINES[6:])]
    assert text_and_note("a.pdf", pdf(*pages)) == (STORY, "4 words of page headers and footers")


def test_one_column_is_read_from_the_top():
    assert text_of(column(LINES)[::-1]) == STORY


def test_letters_that_run_down_the_page_are_read_from_the_right():
    lines = ["Because_it_rai", "ned_we_left."]
    page = [
        (400 - 14 * n, 700 - 10 * row, 10, x)
        for n, line in enumerate(lines)
        for row, x in enumerate(line)
    ]
    assert text_of(page) == " ".join(lines)


def test_a_table_is_read_row_by_row():
    rows = [
        ("The roof was mended.", "It cost a great deal."),
        ("The wheel was rotten.", "It is now of oak."),
    ] * 2
    cells = [column([row[side] for row in rows], x=50 + 165 * side) for side in (0, 1)]
    assert text_of(by_row(cells)).split("\n\n") == [cell for row in rows for cell in row]


@pytest.mark.parametrize(
    "mark",
    [
        (60, 620, 50, "DRAFT COPY"),
        (60, 646, 18, "DRAFT COPY"),
        (60, 560, 12, "DRAFT COPY", "Courier", 45),
        (20, 560, 10, "DRAFT COPY", "Courier", 90),
    ],
)
def test_a_watermark_is_left_out(mark):
    page = [*column(LINES)[:5], mark, *column(LINES)[5:]]
    assert text_and_note("a.pdf", pdf(page)) == (STORY, "2 words of watermarks and slanted text")


def test_a_small_quotation_stays_where_it_is_and_a_footnote_does_not():
    quotation = column(["20 had no flour", "and no bread."], top=540, size=8)
    note = column(["1 See the long report, which", "came out in May."], top=100, size=8)
    assert text_of(column(LINES) + quotation + note, column(["The end."])).split("\n\n") == [
        STORY,
        "20 had no flour and no bread.",
        "The end.",
        "See the long report, which came out in May.",
    ]


@pytest.mark.parametrize(("size", "inset"), [(8, "A box of its own."), (10, "Figure 1: The mill.")])
def test_a_caption_or_a_box_does_not_cut_its_sentence(size, inset):
    page = column(LINES[:6]) + column([inset], top=560, size=size) + column(LINES[6:], top=520)
    assert text_of(page) == f"{STORY}\n\n{inset}"


@pytest.mark.parametrize(
    ("first", "second", "joined"),
    [
        ("it was unusu-", "ally wet", "unusually"),
        ("NO CLAIM UN-", "LESS IT IS", "UNLESS"),
        ("alle Ein-", "und Ausgänge", "Ein- und"),
        ("ALLE EIN-", "UND AUSGÄNGE", "EIN- UND"),
        ("in 1946-", "47 it was", "1946-47"),
        ("in 1946–", "47 it was", "1946–47"),
        ("the mid-", "1930s were", "mid-1930s"),
        ("an anti-", "French mood", "anti-French"),
        ("flaga bialo-", "-czerwona jest", "bialo-czerwona"),
        ("often, so oft-", "en it was", "often"),
        ("pool roof, pool-", "roof people", "pool-roof"),
    ],
)
def test_a_hyphen_at_a_lines_end(first, second, joined):
    assert text_of(column([first, second])) == " ".join(
        [*first.split()[:-1], joined, *second.split()[1:]]
    )


def test_a_long_text_shows_what_a_hyphen_at_a_lines_end_is():
    lines = [f"word{n} and more of it" for n in range(120)]
    ending = column(["it is the well-", "known story of Frau-", "en and more of it."])
    text = text_of(column(lines[:40]), column(lines[40:80]), column(lines[80:]), ending)
    assert text.endswith("the well-known story of Frauen and more of it.")


def test_headings_tables_and_code_are_told_by_their_type_and_their_gaps():
    rows = [
        ("Helvetica-Bold", "The pool and the very long story of its roof"),
        ("Helvetica", "The pool closed because the roof leaked, and all the"),
        ("Helvetica", "people of the town came to look at it, in the days"),
        ("Helvetica", "when it was still new and nobody complained."),
        ("Helvetica", "item|cost"),
        ("Helvetica", "tiles|5"),
        ("Courier", "print it"),
        ("Courier", "again"),
        ("Helvetica", "It will open in May."),
        ("Courier", "We are glad."),
    ]
    lines = [
        (50 + 150 * place, 700 - 12 * row, 10, cell, font)
        for row, (font, text) in enumerate(rows)
        for place, cell in enumerate(text.split("|"))
    ]
    prose = " ".join(text for _, text in rows[1:4])
    expected = [rows[0][1], prose, "item", "cost", "tiles", "5", rows[-2][1], rows[-1][1]]
    assert text_and_note("a.pdf", pdf(lines)) == ("\n\n".join(expected), "3 words of code")


def test_a_printed_line_from_the_right_is_put_in_its_written_order():
    written = "הגג (2024) דלף, PDF לא."
    printed = ".אל PDF ,ףלד )2024( גגה"
    letters = [Letter(letter, 5 * place, 5 * place + 5) for place, letter in enumerate(printed)]
    assert as_written(sorted(letters), 10) == written


def test_letters_that_a_negative_size_turns_upright_are_read():
    turned = [(x, y, -size, text, font, 180) for x, y, size, text, font in column(LINES)]
    assert text_of(turned) == STORY
