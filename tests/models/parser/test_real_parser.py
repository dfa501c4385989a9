"""The default model on texts whose analysis is plain."""

import json
from collections import Counter

import pytest

import explicitate
from explicitate.core.text import TOKEN, fold

pytestmark = pytest.mark.real_model


@pytest.fixture(scope="module")
def model():
    return explicitate.load()


def explicit(document):
    return [
        (r.connective, r.level1, r.arg1, r.arg2) for r in document.relations if r.type == "Explicit"
    ]


@pytest.mark.parametrize(
    ("text", "relation"),
    [
        (
            "The pool closed because the roof leaked.",
            ("because", "Contingency", "The pool closed", "the roof leaked"),
        ),
        (
            "Although it was late, we kept working.",
            ("Although", "Comparison", "we kept working", "it was late"),
        ),
        (
            "If the river rises, then the road will close.",
            ("If then", "Contingency", "the road will close", "the river rises"),
        ),
        (
            "The council met on Monday. The mayor, however, did not come.",
            ("however", "Comparison", "The council met on Monday", "The mayor did not come"),
        ),
        (
            "Das Bad schloss, weil das Dach undicht war.",
            ("weil", "Contingency", "Das Bad schloss", "das Dach undicht war"),
        ),
        (
            "Baseinas užsidarė, nes stogas buvo kiauras.",
            ("nes", "Contingency", "Baseinas užsidarė", "stogas buvo kiauras"),
        ),
    ],
)
def test_a_connective_is_found_with_its_class_and_arguments(model, text, relation):
    assert explicit(model.parse(text)) == [relation]


def test_other_uses_of_the_same_words_are_no_connectives(model):
    assert explicit(model.parse("We bought bread and cheese.")) == []
    assert explicit(model.parse("She has lived here since May.")) == []


def test_a_repeated_sentence_keeps_its_connective(model):
    text = " ".join(f"Flight {n} was moved because the crew was late." for n in range(210, 216))
    assert [connective for connective, *_ in explicit(model.parse(text))] == ["because"] * 6


def test_an_implicit_relation_gets_a_sense_and_a_connective(model):
    [r] = model.parse("We cancelled the picnic. It had been raining since dawn.").relations
    assert (r.type, r.sense, r.connective) == ("Implicit", "Contingency.Cause.Reason", "because")


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("It rained." + " " * 40 + "We left.", 2),
        ("we got to the station early the train was late again so I called my sister", 2),
        ("the road was icy. the bus came late. I missed the exam. nobody minded.", 4),
    ],
)
def test_spaces_and_small_letters_do_not_hide_a_sentence(model, text, count):
    assert count <= len(model.parse(text, "en").sentences) <= count + ("." not in text)


def test_a_written_connective_decides_a_pair(model):
    because, however = model.predict(
        [("We left", "because it rained"), ("It rained.", "However, we stayed.")]
    )
    assert (because.written_connective, because.level2) == ("because", "Contingency.Cause")
    assert (however.written_connective, however.level1) == ("However", "Comparison")


@pytest.mark.real_corpus
def test_most_of_the_hard_small_texts_come_out_exactly_right(model, data):
    cases = list(map(json.loads, (data / "text-cases.jsonl").read_bytes().splitlines()))
    wrong = []
    for case in cases:
        found = model.parse(case["text"], None if case.get("detect_language") else case["language"])
        connectives = [connective for connective, *_ in explicit(found)]
        if [s.text for s in found.sentences] != case["sentences"] or (
            connectives != case.get("connectives", connectives)
        ):
            wrong.append(case["kind"])
    assert len(wrong) <= 0.15 * len(cases), wrong


def overlap(one, other):
    one, other = (Counter(TOKEN.findall(fold(text))) for text in (one, other))
    return 2 * (one & other).total() / (one + other).total()


@pytest.mark.real_corpus
def test_most_of_the_hard_sentences_get_their_connectives_and_arguments(model, data):
    if not (file := data.parent / "cases" / "parse-cases.jsonl").exists():
        pytest.skip("the shared cases are not beside the corpora")
    lines, wrong = file.read_bytes().splitlines(), []
    for case in map(json.loads, lines):
        found = explicit(model.parse(case["text"], case["language"]))
        right = sum(
            (connective, level1) == (r["connective"], r["class"])
            and min(overlap(arg1, r["arg1"]), overlap(arg2, r["arg2"])) >= 0.7
            for connective, level1, arg1, arg2 in found
            for r in case["relations"]
        )
        if not len(found) == right == len(case["relations"]):
            wrong.append(case["kind"])
    assert len(wrong) <= 0.08 * len(lines), wrong
