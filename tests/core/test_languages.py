import json
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

import explicitate
from explicitate.core.errors import InputError
from explicitate.core.senses import PDTB2, PDTB3
from explicitate.core.text import normalise_language
from explicitate.models.connectives import (
    connective_for,
    connective_language,
    expressing,
    translate,
    translations,
)
from explicitate.models.languages import detect_language


@pytest.mark.parametrize(
    "written", ["de", " DE ", "de-DE", "de_AT", "deu", "ger", "german", "Deutsch"]
)
def test_a_language_has_many_spellings(written):
    assert normalise_language(written) == "de"


@pytest.mark.parametrize(
    "written", ["", "und", "zz", "Elvish", "../de", "x-mine", "\ud800", "German, French"]
)
def test_an_unknown_language_is_refused(written):
    with pytest.raises(InputError, match="Unknown language"):
        normalise_language(written)


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("I ran. He sat.", "en"),
        ("Yes.", "en"),
        ("Taip. Ne.", "lt"),
        ("ירד גשם. נשארנו בבית.", "he"),
        ("Roedd hi'n bwrw glaw. Arhoson ni gartref.", "cy"),
        ("Бүгін жаңбыр жауды. Біз үйде қалдық.", "kk"),
        ("12:30, 14:45", None),
        ("Vasarą ežeras išdžiūvo. Žvejai liko be darbo.", "lt"),
        ("Yağmur yağdı. Evde kaldım.", "tr"),
        ("Шёл дождь. Мы сидели дома.", "ru"),
        ("这家工厂去年关门了。很多年轻人离开了小镇。", "zh"),
        ("這家工廠去年關門了。很多年輕人離開了小鎮。", "zh"),
    ],
)
def test_short_texts_are_told_apart(text, language):
    assert detect_language(text) == language


def test_news_sentences_and_their_first_words_are_told_apart(data):
    cases = [
        (sentence, connective_language(normalise_language(file.stem)))
        for file in (data / "texts" / "ntrex").iterdir()
        for line in file.read_bytes().splitlines()[::4]
        for sentence in json.loads(line)["sentences"][1:2]
    ]
    for length, share in ((None, 0.98), (30, 0.94)):
        right = sum(detect_language(text[:length]) == language for text, language in cases)
        assert right > share * len(cases)


def test_each_paragraph_has_its_language_and_a_short_one_the_documents(tiny_model):
    english = "This paper is about a lake. It dried out last summer, and the fishermen left."
    german = "Im Sommer trocknete der See aus. Die Fischer hatten keine Arbeit mehr."
    paragraphs = [english, "Maria Rossi, Milano", *[german] * 20, "Шёл дождь. Мы ушли.", "1999"]
    document = explicitate.load(tiny_model).parse("\n\n".join(paragraphs))
    found = {sentence.paragraph: sentence.language for sentence in document.sentences}
    assert list(found.values()) == ["en", *["de"] * 21, "ru", "de"]
    assert document.language == "de"
    assert [relation.language for relation in document.relations] == ["en", *["de"] * 20, "ru"]


def test_a_given_language_loads_no_detector(tiny_model, monkeypatch):
    monkeypatch.delattr("explicitate.models.languages._detector")
    model = explicitate.load(tiny_model)
    assert model.predict([("Lijo.", "Likome.")], language="Türkçe")[0].details["language"] == "tr"
    assert model.parse("Lijo. Likome.\n\nTaip. Ne.", language="lt").language == "lt"


@given(st.text(st.characters(exclude_categories=())))
def test_detection_takes_any_text(text):
    code = detect_language(text)
    assert code is None or code.isalpha()


@pytest.mark.parametrize("sense", sorted({*PDTB2, *PDTB3}))
def test_every_sense_has_connectives_that_can_be_translated(sense):
    assert expressing(sense)
    assert set(expressing(sense)) <= set(translations())


def test_english_stands_in_for_a_language_without_a_list():
    found = [connective_for("Contingency.Cause.Reason", code) for code in ("tr", "lt", "yo", None)]
    assert found == ["çünkü", "nes", "because", "because"]
    assert connective_for("my own label", "en") is None


@pytest.mark.parametrize(
    ("pair", "letters"),
    [
        (("Put je bio zaleđen.", "Autobus je kasnio."), "LATIN"),
        (("Пут је био залеђен.", "BMW је каснио."), "CYRILLIC"),
    ],
)
def test_serbian_connectives_are_in_the_script_of_the_text(tiny_model, pair, letters):
    model = explicitate.load(tiny_model)
    words = [translate(word, "sr", pair[1]) for word in translations()]
    words += model.predict([pair], language="sr")[0].connectives
    words += model.parse(" ".join(pair), "sr").relations[0].connectives
    scripts = {unicodedata.name(letter).split()[0] for letter in "".join(words) if letter != " "}
    assert scripts == {letters}


def test_every_language_of_the_table_has_every_connective():
    assert {sum(map(bool, row.values())) for row in translations().values()} == {45}


def test_the_table_has_the_languages_of_the_parallel_news(data):
    codes = [normalise_language(file.stem) for file in (data / "texts" / "ntrex").iterdir()]
    assert {connective_language(code) for code in codes} == set(translations()["and"])


@pytest.mark.parametrize(("language", "suggested"), [("he", "he"), ("nb", "no"), ("yo", "en")])
def test_a_prediction_says_which_language_its_connective_is_in(tiny_model, language, suggested):
    [said] = explicitate.load(tiny_model).predict([("It rained.", "We left.")], language=language)
    assert said.details == {"language": language, "connective_language": suggested}
    assert said.connective in {row[suggested] for row in translations().values()}


def test_a_model_refuses_an_unknown_language_whatever_the_pairs(tiny_model):
    with pytest.raises(InputError, match="Unknown language"):
        explicitate.load(tiny_model).predict([("", "")], language="Elvish")
