from itertools import count, islice, pairwise

import pytest
from hypothesis import given

from explicitate import Document, InputError, Labeller, Sentence
from explicitate.core.runtime import Runtime
from explicitate.core.text import Mended
from explicitate.models.loading import load_model
from explicitate.models.parsing import annotate_many, parse_many, with_weaker
from tests.models.parser.fakes import FakeModel
from tests.models.parser.strategies import languages, texts


def annotate(model, text, language=None):
    return Labeller(model).annotate(text, language)


def second(sentence, model=None, language="en"):
    [relation] = annotate(model or FakeModel(), f"Rain. {sentence}", language=language).relations
    return relation


def test_relates_adjacent_sentences_but_not_paragraphs():
    text = "It rained. We stayed in. We read.\r\n\r\nSpring came. We left."
    relations = Labeller(FakeModel()).annotate(text, language="en").relations
    assert [(r.arg1, r.arg2) for r in relations] == [
        ("It rained.", "We stayed in."),
        ("We stayed in.", "We read."),
        ("Spring came.", "We left."),
    ]
    last = relations[-1]
    assert (last.type, last.sense, last.connective) == (
        "Implicit",
        "Contingency.Cause.Result",
        "so",
    )
    assert (last.confidence, last.arg1_spans, last.connective_spans) == (0.6, ((37, 49),), ())


def test_a_connective_limits_the_sense_whatever_the_model_prefers():
    relation = second("Tačiau išėjome.", language="lit")
    assert (relation.type, relation.connective, relation.language) == ("Explicit", "Tačiau", "lt")
    assert (relation.level1, relation.connective_spans) == ("Comparison", ((6, 12),))


def test_a_users_own_labels_are_not_mixed_with_the_pdtbs():
    relation = second("But we left.", FakeModel(senses={"attack": 0.7, "support": 0.3}))
    assert (relation.type, relation.sense, relation.confidence) == ("Explicit", "attack", 0.7)


def test_the_language_is_detected():
    text = "Visą dieną smarkiai lijo. Tačiau mes vis tiek išėjome pasivaikščioti."
    document = annotate(FakeModel(), text)
    assert (document.language, document.relations[0].connective) == ("lt", "Tačiau")


@pytest.mark.parametrize("text", ["", " \n", "One sentence."])
def test_a_text_may_have_no_relations(text):
    assert annotate(FakeModel(), text).relations == ()


def test_refuses_what_is_not_text_or_is_too_long(monkeypatch):
    with pytest.raises(InputError, match="not a string"):
        annotate(FakeModel(), b"It rained.")
    monkeypatch.setattr("explicitate.models.parsing.MAX_CHARACTERS", 5)
    with pytest.raises(InputError, match="10 characters, and the limit is 5"):
        annotate(FakeModel(), "It rained.")


def test_documents_share_batches_and_keep_their_own_answers():
    model = FakeModel()
    documents = [
        Document("a", "One. But two. Three.", language="en"),
        Document("b", "Alone.", language="en"),
        Document("c", "Three. But two.", language="en"),
        Document("d", "Eins. Zwei.", language="de"),
    ]
    types = {d.id: [r.type for r in d.relations] for d in annotate_many(model, documents)}
    assert types == {"a": ["Explicit", "Implicit"], "b": [], "c": ["Explicit"], "d": ["Implicit"]}
    assert [len(pairs) for _, pairs in model.batches] == [2]


def test_an_endless_stream_is_read_lazily():
    endless = (Document(str(number), "One. Two.", language="en") for number in count())
    assert [d.id for d in islice(annotate_many(FakeModel(), endless), 2)] == ["0", "1"]


@given(texts, languages)
def test_every_span_selects_its_text(text, language):
    document = annotate(FakeModel(), text, language=language)
    assert document.text == text
    for relation in document.relations:
        [first], [later] = relation.arg1_spans, relation.arg2_spans
        assert (text[slice(*first)], text[slice(*later)]) == (relation.arg1, relation.arg2)
        assert first[1] <= later[0]
        for start, end in relation.connective_spans:
            assert later[0] <= start < end <= later[1]
            assert Mended(text[start:end]).text == relation.connective


PLAIN = "The pool closed because the roof leaked. However, the children swam in the lake."


@pytest.mark.parametrize("mark", ["\xad", "\u200b", "-\n", "\u2010\r\n", "\xad\n"])
def test_words_that_typesetting_broke_are_read_whole(mark):
    text = PLAIN.replace("cause", f"{mark}cause").replace("ever", f"{mark}ever")
    plain, broken = (Labeller(FakeModel()).parse(each, "en") for each in (PLAIN, text))
    assert (broken.text, broken.words) == (text, 14)
    assert [(r.connective, r.sense, r.arg2) for r in broken.relations] == [
        (r.connective, r.sense, r.arg2) for r in plain.relations
    ]
    assert [text[slice(*r.connective_spans[0])] for r in broken.relations] == [
        f"be{mark}cause",
        f"How{mark}ever",
    ]


def test_a_users_own_sentences_keep_the_ends_that_mending_takes_away():
    spans = [(0, 10), (11, 20), (21, 29)]
    own = tuple(Sentence(*span) for span in spans)
    document = annotate(
        FakeModel(), Document("", "I was say-\nyes, go.\u200b \u200bWe ran.", sentences=own)
    )
    assert [sentence.span for sentence in document.sentences] == spans
    assert [(*r.arg1_spans, *r.arg2_spans) for r in document.relations] == list(pairwise(spans))


@pytest.mark.parametrize("text", ["Ein-\nund Ausgang", "1946-\n47", "anti-\nFrench", "ฝน\u200bตก"])
def test_other_hyphens_and_spaces_are_left(text):
    assert Mended(text).text == text


@given(texts)
def test_a_mended_offset_leads_back_to_its_character(text):
    mended = Mended(text := text.replace("ai", "ai-\n"))
    for offset, character in enumerate(mended.text):
        start, end = mended.stored((offset, offset + 1))
        assert (text[start:end], mended.offset(start)) == (character, offset)


def test_weaker_relations_come_last_and_change_no_other(tiny_parser):
    model = load_model(tiny_parser, Runtime())
    [usual] = parse_many(model, [PLAIN * 2])
    more, again = (with_weaker(model, d, 0.05) for d in (Document("", PLAIN * 2), usual))
    added = more.relations[len(usual.relations) :]
    assert more.relations[: len(usual.relations)] == usual.relations
    assert added and all(r.prediction.details["weak"] and r.existence >= 0.05 for r in added)
    assert [r.existence for r in again.relations] == [r.existence for r in more.relations]
