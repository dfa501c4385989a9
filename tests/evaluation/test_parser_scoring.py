from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from explicitate import Document, Prediction, Relation, read_corpus
from explicitate.evaluation import parser_scoring
from explicitate.evaluation.parser_scoring import gold_documents, score_parser

TEXT = "Because it rained, we stayed in. Ann left early today. She is a nurse. Night fell."
REASON = "Contingency.Cause.Reason"


def at(words):
    pieces = filter(None, words.split("|"))
    return tuple((TEXT.index(piece), TEXT.index(piece) + len(piece)) for piece in pieces)


def relation(kind, arg1, arg2, *senses, connective="", **more):
    spans = {"arg1_spans": at(arg1), "arg2_spans": at(arg2), "connective_spans": at(connective)}
    return Relation(arg1, arg2, kind, senses, arg2_first=at(arg2) < at(arg1), **spans, **more)


BECAUSE = relation("Explicit", "we stayed in", "it rained", REASON, connective="Because")
LEFT = relation("Implicit", "we stayed in", "Ann left early today", "Comparison", "Temporal")
NURSE = relation("EntRel", "Ann left early today", "She is a nurse")


def scored(gold, found):
    return score_parser([Document("", TEXT, tuple(gold))], [Document("", TEXT, tuple(found))])


def f1s(score):
    figures = ("connectives", "arguments", "labelled", "exact_arguments", "exact_labelled")
    return [round(getattr(score, figure).f1) for figure in figures]


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, [100, 100, 100, 100, 100]),
        ({"arg2_spans": at("Because it rained, ")}, [100, 100, 100, 100, 100]),
        ({"arg1_spans": at("we|stayed|in.")}, [100, 100, 100, 100, 100]),
        ({"arg1_spans": at("it rained"), "arg2_spans": at("we stayed in")}, [100] * 5),
        ({"arg1_spans": at("stayed")}, [100, 100, 100, 0, 0]),
        ({"arg1_spans": at("staye")}, [100, 0, 0, 0, 0]),
        ({"connective_spans": at("Because it")}, [0, 100, 100, 0, 0]),
        ({"senses": ("Contingency.Purpose",)}, [100, 100, 100, 100, 100]),
        ({"senses": ("Temporal", REASON)}, [100, 100, 0, 100, 0]),
        ({"type": "AltLex"}, [0, 100, 0, 100, 0]),
        ({"type": "NoRel"}, [0, 0, 0, 0, 0]),
    ],
)
def test_what_each_figure_asks_for(changes, expected):
    assert f1s(scored([BECAUSE], [replace(BECAUSE, **changes)])) == expected


def test_any_gold_class_is_right_and_a_relation_matches_once():
    second = replace(LEFT, type="AltLex", senses=("Temporal.Synchronous",))
    score = scored([LEFT], [replace(LEFT, senses=("Expansion",)), second])
    assert (score.arguments.precision, score.arguments.recall) == (50, 100)
    assert score.labelled == score.arguments


def test_entrel_has_its_own_f1_and_norel_and_hypophora_count_on_neither_side():
    ignored = [relation(kind, "She is a nurse", "Night fell") for kind in ("NoRel", "Hypophora")]
    score = scored([LEFT, NURSE, *ignored], [replace(LEFT, type="EntRel"), NURSE, *ignored])
    assert (score.entrel.precision, score.entrel.recall) == (50, 100)
    assert (score.arguments.relations, score.arguments.f1, score.labelled.f1) == (2, 100, 50)


def test_documents_are_pooled_in_a_language_and_languages_weigh_the_same():
    gold = [Document("", TEXT, (LEFT, NURSE), code) for code in ("en", "en", "de")]
    score = score_parser(gold, [gold[0], replace(gold[1], relations=()), gold[2]])
    assert [round(part.labelled.f1, 1) for part in score.languages.values()] == [100, 66.7]
    assert (round(score.labelled.f1, 1), score.labelled.relations) == (83.3, 6)


def test_calibration_of_existence_class_and_sense():
    def said(found, sense, **changes):
        weighed = Prediction("ok", sense, sense_probabilities={sense: 0.4})
        stated = {"existence": 0.9, "confidence": 0.8, "prediction": weighed}
        return replace(found, senses=(sense,), **stated, **changes)

    found = [
        said(BECAUSE, "Contingency.Cause.Result", arg1_spans=at("Night fell")),
        said(LEFT, "Temporal.Synchronous"),
        said(relation("Implicit", "She is a nurse", "Night fell"), "Expansion"),
    ]
    errors = {name: c.error for name, c in scored([BECAUSE, LEFT], found).calibration.items()}
    assert errors == pytest.approx({"existence": 90 - 200 / 3, "class": 20, "sense": 10})


SPANS = st.lists(st.tuples(st.integers(0, 20), st.integers(1, 20)), min_size=1, max_size=3).map(
    lambda pieces: tuple((start, start + length) for start, length in pieces)
)
RELATIONS = st.lists(
    st.builds(Relation, st.just(""), st.just(""), arg1_spans=SPANS, arg2_spans=SPANS)
)


@given(RELATIONS, RELATIONS)
def test_the_index_finds_what_comparing_every_two_sets_of_letters_finds(found, gold):
    def overlap(one, other):
        sets = [
            [{i for span in spans for i in range(*span)} for spans in place.arguments]
            for place in (one, other)
        ]
        return min(2 * len(a & b) / max(len(a) + len(b), 1) for a, b in zip(*sets))

    ours, theirs = parser_scoring.places(TEXT, found), parser_scoring.places(TEXT, gold)
    every = {(overlap(a, b), i, j) for i, a in enumerate(ours) for j, b in enumerate(theirs)}
    assert set(parser_scoring.same_arguments(ours, theirs)) == {c for c in every if c[0] >= 0.7}


def test_a_long_document_takes_one_comparison_a_relation(monkeypatch):
    compared = []
    monkeypatch.setattr(parser_scoring, "overlap", lambda *both: compared.append(both) or 1.0)
    # Each Arg1 is all of the text before it.
    relations = tuple(
        Relation("", "", "EntRel", arg1_spans=((0, 5 * n),), arg2_spans=((5 * n, 5 * n + 4),))
        for n in range(1, 2000)
    )
    documents = [Document("", "word " * 2000, relations)]
    assert score_parser(documents, documents).labelled.f1 == 100
    assert len(compared) == len(relations)


@pytest.mark.real_corpus
def test_the_gold_is_a_perfect_parse_of_itself(data):
    gold = gold_documents(read_corpus(data / "ted-mdb"))
    score = score_parser(gold, gold)
    assert (len(gold), len(score.languages), f1s(score)) == (42, 7, [100] * 5)
    assert score.exact_labelled.f1 == 100
