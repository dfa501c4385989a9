import re
import textwrap
import unicodedata
from itertools import chain, pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from explicitate.models.parser.lines import split_at_stops
from tests.models.parser.strategies import languages, texts


def paragraphs(text, language="en"):
    return [
        [" ".join(text[start:end].split()) for start, end in sentences]
        for sentences in split_at_stops(text, language or "en")
    ]


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize(
    ("language", "marked"),
    [
        ("en", "Dr. Lee met Mr. Ortiz at 3.30 p.m. on Monday. | They talked."),
        ("en", '"Stop!" he said. | "Why? | I am late." | She ran.'),
        ("en", "It sank in 1912.[3] | Few survived... | Why?! | Nobody knows."),
        ("en", "It is tokenised . | Its stops stand apart ( like this . ) | Good ."),
        ("de", "Da kam Dr. Roth, vgl. Abb. 2 im Buch. | Aber er blieb nicht."),
        ("fr", "Roux a dit : « Il pleut. » | Mme Blanc est partie."),
        ("hi", "बारिश हुई। | हम घर पर रहे।"),
        ("ar", "هل نزل المطر؟ | بقينا في البيت."),
        ("ka", "წვიმდა NATO-ში. | სახლში დავრჩით."),
        ("fi", "Satoi koko päivän. | Jäimme kotiin."),
    ],
)
def test_sentences_end_at_the_bars(language, marked, form):
    sentences = unicodedata.normalize(form, marked).split(" | ")
    assert paragraphs(" ".join(sentences), language) == [sentences]


def test_chinese_needs_no_spaces():
    text = "他说：“下雨了。”我们没有走！为什么？"
    assert paragraphs(text, "zh") == [["他说：“下雨了。”", "我们没有走！", "为什么？"]]


FIRST = [
    "The old ferry left the harbour at dawn with Captain Marsh at the wheel.",
    "Fog lay on the water as far as the lighthouse of North Point.",
    "Nobody on deck spoke.",
]
SECOND = ["By noon the wind had risen from the west and cleared the whole bay.", "We ate."]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "text",
    [
        f"{' '.join(FIRST)}\n\n{' '.join(SECOND)}\n",
        f"{' '.join(FIRST)}\n{' '.join(SECOND)}",
        f"\ufeff  {'  '.join(FIRST)} \n \t\n\n\t{' '.join(SECOND)}",
        "\n".join([*FIRST, "", *SECOND]),
        *(
            "\n\n".join(textwrap.fill(" ".join(sentences), width) for sentences in (FIRST, SECOND))
            for width in (25, 40, 50, 62, 72, 80)
        ),
    ],
)
def test_every_layout_gives_the_same_paragraphs(text, line_end):
    assert paragraphs(text.replace("\n", line_end)) == [FIRST, SECOND]


def test_a_heading_stays_apart_from_wrapped_text():
    assert paragraphs(f"The crossing\n{textwrap.fill(' '.join(FIRST), 60)}") == [
        ["The crossing"],
        FIRST,
    ]


def test_the_items_of_a_list_stay_apart():
    lines = ["It has two faults.", "- the door sticks", "- a tap drips"]
    assert [*chain(*paragraphs("\n".join(lines)))] == lines


def test_without_any_stop_a_line_is_a_sentence():
    assert paragraphs("it rained\nwe stayed in\n\nthe end") == [
        ["it rained", "we stayed in"],
        ["the end"],
    ]


@settings(max_examples=300)
@given(texts | st.text(st.characters(), max_size=80), languages)
def test_sentences_are_in_order_and_hold_every_visible_character(text, language):
    spans = list(chain(*split_at_stops(text, language or "en")))
    blank = re.compile(r"[\s\ufeff\u200b]*")
    edges = [0, *chain(*spans), len(text)]
    assert all(left <= right for left, right in pairwise(edges))
    assert all(blank.fullmatch(text, *between) for between in zip(edges[::2], edges[1::2]))
    assert not any(blank.fullmatch(text[at]) for start, end in spans for at in (start, end - 1))
