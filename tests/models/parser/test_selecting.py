from dataclasses import replace

import pytest

from explicitate import Document
from explicitate.models.parser.decoding import Candidate
from explicitate.models.parser.parser import UNTUNED
from explicitate.models.parser.selecting import every_relation
from explicitate.models.parsing import with_sentences

TEXT = "It rained.\n\nCosts rise as pipes age\n\nBut we left. We ran."
SENTENCES = [[(0, 10)], [(12, 35)], [(37, 49), (50, 57)]]
DOCUMENT = with_sentences(Document("", TEXT, language="en"), SENTENCES)


def spans(words):
    return ((TEXT.index(words), TEXT.index(words) + len(words)),)


def found(arg1, connective, arg2, **types):
    marker = spans(connective) if connective else ()
    absent = dict.fromkeys(("Explicit", "AltLex") if marker else ("Implicit", "EntRel"), 0)
    anchor = (marker or spans(arg2))[0][0]
    return Candidate(anchor, absent | types, {}, spans(arg1), spans(arg2), connective=marker)


def chosen(*candidates):
    return [
        (kind, *(" ".join(TEXT[a:b] for a, b in part) for part in (c.arg1, c.arg2)))
        for c, kind in every_relation(DOCUMENT, candidates, UNTUNED)
    ]


def test_a_heading_keeps_its_own_relations_and_joins_no_other():
    assert chosen(
        found("It rained", None, "Costs rise as pipes age", Implicit=0.9),
        found("Costs rise", "as", "pipes age", Explicit=0.9),
        found(TEXT[:35], "But", "we left", Explicit=0.9),
    ) == [("Explicit", "Costs rise", "pipes age"), ("Explicit", "It rained", "we left")]


def test_a_connective_takes_the_place_of_an_implicit_relation_between_the_same_clauses():
    implicit = found("Costs rise", None, "as pipes age", Implicit=0.9)
    assert [kind for kind, *_ in chosen(implicit)] == ["Implicit"]
    explicit = found("Costs rise", "as", "pipes age", Explicit=0.6)
    assert [kind for kind, *_ in chosen(implicit, explicit)] == ["Explicit"]


def test_an_unlikely_relation_is_left_out_and_entrel_counts_towards_its_being_there():
    assert chosen(found("But we left", None, "We ran", Implicit=0.4)) == []
    both = found("But we left", None, "We ran", Implicit=0.3, EntRel=0.4)
    assert chosen(both) == [("EntRel", "But we left", "We ran")]


def test_a_sentence_that_no_connective_links_is_likelier_to_have_an_implicit_relation():
    gap = found("But we left", None, "We ran", Implicit=0.4, none=0.6)
    assert chosen(gap) == []
    assert chosen(replace(gap, opens_sentence=True)) == [("Implicit", "But we left", "We ran")]
    link = found("we left", "We", "ran", Explicit=0.9)
    assert [kind for kind, *_ in chosen(replace(gap, opens_sentence=True), link)] == ["Explicit"]


def test_a_line_with_only_a_direction_mark_is_blank():
    document = with_sentences(Document("", "It rained.\n\u200f\nWe ran.", language="en"))
    assert [(s.text, s.paragraph) for s in document.sentences] == [
        ("It rained.", 0),
        ("We ran.", 1),
    ]


@pytest.mark.parametrize("after", ["\u200f", "\u202c", " 😀", "❤️", " 👍🏽🎉"])
def test_a_direction_mark_or_an_emoji_after_its_stop_makes_no_sentence_a_heading(after):
    text = f"It rained.{after}\n\nWe ran."
    arg1, arg2 = (0, 9), (text.index("We"), len(text) - 1)
    gap = Candidate(arg2[0], {"Implicit": 0.9, "EntRel": 0}, {}, (arg1,), (arg2,))
    document = with_sentences(Document("", text, language="en"))
    assert list(every_relation(document, [gap], UNTUNED)) == [(gap, "Implicit")]
