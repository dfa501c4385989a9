from unicodedata import normalize

import pytest

from explicitate.core.spans import text_of
from explicitate.io.corpora.lexicons import read_lexicon
from explicitate.models.parser.lexicon import Lexicon


@pytest.fixture
def found(tmp_path):
    def occurrences(text, *rows):
        path = tmp_path / "own.csv"
        path.write_text("\n".join(["connective,sense", *rows]), encoding="utf-8")
        listed = Lexicon(read_lexicon(path)).occurrences(text)
        return [(text_of(text, each.spans), *each.senses) for each in listed.values()]

    return occurrences


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize(("stem", "suffix"), [("geldi", "ğinde"), ("GELDİ", "ĞİNDE")])
def test_a_suffix_is_found_however_its_letters_are_stored(found, form, stem, suffix):
    assert found(normalize(form, stem + suffix), "-ğinde,") == [(normalize(form, suffix),)]


def test_a_suffix_has_the_senses_of_all_its_rows(found):
    assert found("giderken", "-ken,Temporal.Synchronous", "-ken,Comparison.Contrast") == [
        ("ken", "Temporal.Synchronous", "Comparison.Contrast")
    ]


def test_an_elided_connective_is_found_before_the_next_word(found):
    text = "Parce qu’il pleut, s'il vient, d'ailleurs, puis'il."
    rows = "parce qu',", "s',", "s'il,", "ailleurs,", "d'ailleurs,"
    assert found(text, *rows) == [("Parce qu’",), ("s'il",), ("d'ailleurs",)]


@pytest.mark.parametrize(
    ("before", "word", "after"),
    [
        ("เราอยู่บ้าน", "เพราะ", "ถนนน้ำท่วม"),
        ("เขาซื้อiPad", "แต่", "ไม่ได้ใช้"),
        ("ຂ້ອຍຢາກໄປ", "ແຕ່", "ຝົນຕົກ"),
        ("ខ្ញុំចង់ទៅ", "ប៉ុន្តែ", "មេឃភ្លៀង"),
        ("他想去", "但是", "下雨了"),
    ],
)
def test_a_connective_is_found_where_no_spaces_part_the_words(found, before, word, after):
    assert found(before + word + after, f"{word},") == [(word,)]
