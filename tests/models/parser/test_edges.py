"""The rules that mend connectives, on readouts and candidates that a test sets."""

import re
from unicodedata import normalize

import numpy as np
import pytest

from explicitate import Document
from explicitate.core.spans import text_of
from explicitate.encoders.vocabulary import open_vocabulary
from explicitate.models.parser.decoding import Candidate, Decoder
from explicitate.models.parser.parser import UNTUNED
from explicitate.models.parser.readout import GAPS, KEY, MARKERS, SENSES, Readout
from explicitate.models.parser.selecting import between_sentences, every_relation
from explicitate.models.parser.tokens import Tokens, Window, tokenise
from explicitate.models.parsing import with_sentences

RESULT, LATER = "Contingency.Cause.Result", "Temporal.Asynchronous.Precedence"


def decoder(pieces, markers=(), gap=None, ends=None, skip=0, drop=0):
    """`pieces` has a bar or a space between tokens, and `markers` their probabilities."""
    text, words = pieces.replace("|", ""), [*re.finditer(r"[^| ]+", pieces)]
    starts = np.array([word.start() - pieces.count("|", 0, word.start()) for word in words])
    count, readout = len(words), Readout(SENSES)
    wordlike, none = np.array([word[0][0].isalnum() for word in words]), np.zeros(0, int)
    tokens = Tokens(starts, starts, starts + [len(w[0]) for w in words], wordlike, none, none)
    says = readout.split((output := np.zeros((count + 2, readout.size), "f4"))[1:-1])
    says["marker"][:, 1:] = says["gap"][:, 1:] = -30
    for token, (name, p) in dict(markers).items():
        says["marker"][token, [0, MARKERS.index(name)]] = np.log([1 - p, p])
    says["skip"][:, skip] = says["drop"][:, drop] = 9
    if gap is not None:
        says["gap"][gap, GAPS.index("Implicit")] = 9
    for kind in ("marked", "gap"):
        says[f"{kind} queries"].reshape(count, 5, -1)[..., 0] = 1
    for pointer, wanted in enumerate(ends or (0, 0, -1, -1)):
        says["keys"][np.atleast_1d(wanted), pointer * KEY] = 200 - 20 * np.arange(np.size(wanted))
    return Decoder(text, tokens, Window(0, range(count), count), readout, output)


def decoded(pieces, *given, **named):
    text, found = pieces.replace("|", ""), decoder(pieces, *given, **named)
    return [
        tuple(text_of(text, spans) for spans in (c.connective, c.arg1, c.arg2))
        for c in found.candidates({}, 0.2)
    ]


@pytest.mark.parametrize(
    ("pieces", "markers", "connective"),
    [
        ("Bon . D|'|ailleurs oui", {2: ("Explicit", 0.9)}, "D'ailleurs"),
        ("Bon parce qu|’|il pleut", {1: ("Explicit", 0.9), 2: ("inside", 0.9)}, "parce qu’"),
        ("Bon . D|'|ou\u0300 oui", {2: ("Explicit", 0.9)}, "D'ou\u0300"),
        ("Bon s|'|il pleut", {1: ("Explicit", 0.9)}, "s'"),
        (
            "Rain . Due to this stop",
            {2: ("Explicit", 0.45), 3: ("inside", 0.4), 4: ("inside", 0.4)},
            "Due to this",
        ),
        ("Rain so we stop", {1: ("Explicit", 0.9), 2: ("inside", 0.3)}, "so"),
    ],
)
def test_a_connective_has_its_whole_words(pieces, markers, connective):
    assert [found[0] for found in decoded(pieces, markers)] == [connective]


@pytest.mark.parametrize(
    ("pieces", "starts"), [("雨|。|晴", [2]), ("雨|．|晴", [2]), ("था|।|हम", [3]), ("Ａ|．|Ｂ", [])]
)
def test_a_stop_that_has_no_other_use_ends_a_sentence(pieces, starts):
    assert decoder(pieces).sentence_starts() == starts


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize(("skip", "drop", "connective"), [(1, 0, "지만"), (0, 1, "왔지")])
def test_a_connective_inside_a_token_has_whole_letters(form, skip, drop, connective):
    pieces = normalize(form, "비가 왔지만 갔다")
    [found] = decoded(pieces, {1: ("Explicit", 0.9)}, skip=skip, drop=drop)
    assert found[0] == normalize(form, connective)


def test_a_lists_number_is_no_connective():
    assert decoded("Rain 2 . stop", {1: ("Explicit", 0.9)}) == []


@pytest.mark.parametrize("words", ["Reg|en fäl|lt", "वर्|षा हो|गी", "비가|와 집에|갔다"])
def test_an_implicit_relation_has_whole_words_and_arg1_first(words):
    [found] = decoded(words, gap=2, ends=([3, 1], [3, 1], [0, 2], [0, 2]))
    assert found == ("", *words.replace("|", "").split())


def test_a_word_that_fills_the_window_is_not_read_again_for_each_pair_of_arguments(monkeypatch):
    asked, in_word = [], Decoder._in_word
    monkeypatch.setattr(Decoder, "_in_word", lambda *given: asked.append(1) or in_word(*given))
    assert decoded("|".join(["ACGT"] * 50), gap=0) == [("", "", "")]
    assert len(asked) < 20 * 200


def chosen(text, *relations, language="en", select=every_relation):
    def spans(words):
        return ((text.index(words), text.index(words) + len(words)),)

    candidates = [
        Candidate(
            text.index(word),
            {"Explicit": 0.9 - number / 10, "AltLex": 0},
            {sense: 1},
            spans(arg1),
            spans(arg2),
            connective=spans(word),
        )
        for number, (arg1, word, arg2, sense) in enumerate(relations)
    ]
    document = with_sentences(Document("", text, language=language))
    return [
        tuple(text_of(text, spans) for spans in (c.arg1, c.connective, c.arg2))
        for c, _ in select(document, candidates, UNTUNED)
    ]


def test_two_words_that_say_the_same_of_two_clauses_count_once():
    text, one = "It rained and so we left.", ("It rained", "and", "so we left", RESULT)
    assert chosen(text, one, ("It rained", "so", "we left", RESULT)) == [
        ("It rained", "and so", "we left")
    ]
    assert len(chosen(text, one, ("It rained", "so", "we left", LATER))) == 2


def test_annotate_has_the_connectives_of_parse():
    one, other = ("It rained", "And", "so we left", RESULT), ("It rained", "so", "we left", RESULT)
    assert chosen("It rained. And so we left.", one, other, select=between_sentences) == [
        ("It rained.", "And so", "And so we left.")
    ]


def test_a_word_in_each_clause_is_one_connective_in_two_parts():
    assert chosen(
        "Weil es regnet, darum gehen wir.",
        ("Weil es regnet", "darum", "gehen wir", RESULT),
        ("darum gehen wir", "Weil", "es regnet", "Contingency.Cause.Reason"),
    ) == [("es regnet", "Weil darum", "gehen wir")]


def test_however_is_a_connective_only_after_its_first_argument():
    text = "It rains. However hard it gets, we go."
    assert chosen(text, ("we go", "However", "hard it gets", RESULT)) == []
    assert len(chosen(text, ("It rains", "However", "we go", RESULT))) == 1


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize(("stem", "cut"), [("Yol kapandı", "ğından"), ("Yol kapandığ", "ından")])
def test_a_turkish_suffix_with_a_person_and_a_case_is_whole(form, stem, cut):
    def stored(*texts):
        return tuple(normalize(form, text) for text in texts)

    text, *relation = stored("Yol kapandığından döndük.", "döndük", cut, stem, RESULT)
    assert chosen(text, relation, language="tr") == [stored("döndük", "dığından", "Yol kapan")]


def test_a_turkish_suffix_is_not_taken_from_the_word_after_a_hyphen():
    relation = "giderken", "lip", "Eve ge", LATER
    assert chosen("Eve gelip-giderken.", relation, language="tr") == [("giderken", "ip", "Eve gel")]


@pytest.mark.parametrize("cut", ["llanarak", "rak", "arak"])
def test_a_turkish_converb_is_cut_at_its_suffix(cut):
    text = "Makas kullanarak kestim."
    relation = "kestim", cut, text[: text.index(cut)], RESULT
    assert chosen(text, relation, language="tr") == [("kestim", "arak", "Makas kullan")]
    assert chosen(text, relation, language="fi")[0][1] == cut


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("IT RAINED. HOWEVER, I STAYED.", "It rained. However, I stayed."),
        ("We left BECAUSE it rained.", "We left because it rained."),
        ("KAPALI ÇÜNKÜ İÇERİDE SAYIM VAR.", "Kapalı çünkü içeride sayım var."),
    ],
)
def test_capitals_are_read_as_ordinary_letters(tiny_encoder, typed, read):
    vocabulary = open_vocabulary(tiny_encoder / "tokenizer.json")
    tokens = tokenise(typed, [(0, len(typed))], vocabulary)
    assert tokens.ids.tolist() == vocabulary.ids(read) and tokens.ends[-1] == len(typed)


def test_an_acronym_keeps_its_capitals(tiny_encoder):
    vocabulary, text = open_vocabulary(tiny_encoder / "tokenizer.json"), "The WHO left the US."
    assert tokenise(text, [(0, len(text))], vocabulary).ids.tolist() == vocabulary.ids(text)


def test_existence_is_the_likelihood_less_what_the_parser_has_learnt_to_doubt():
    sure, vague = (Candidate(0, {"Implicit": 0.8}, {}, aim=aim) for aim in (0, -2))
    trust = {"gap": (2, 0, 1)}
    assert sure.existence({}) == 0.8 > sure.existence(trust) > vague.existence(trust) == 0.4
