import pytest

from explicitate import InputError, Relation, load
from explicitate.evaluation.text_scoring import score_from_text
from explicitate.io.corpora.corpus import Corpus
from explicitate.io.corpora.formats import read_corpus
from tests.models.parser.fakes import FakeModel

TEXT = "It rained. We stayed in and we read. But Ann left. She is a nurse. Night fell."


def gold(kind, arg1, arg2, *senses, document="a", text=TEXT, language="en"):
    first, second = (((text.index(a), text.index(a) + len(a)),) for a in (arg1, arg2))
    place = {"document": document, "language": language, "split": "dev"}
    return Relation(arg1, arg2, kind, senses, arg1_spans=first, arg2_spans=second, **place)


GOLD = (
    gold("Implicit", "It rained", "We stayed in", "Contingency.Cause.Result"),
    gold("Explicit", "We stayed in", "we read", "Expansion.Conjunction"),
    gold("Explicit", "It rained. We stayed in and we read", "Ann left", "Temporal.Synchronous"),
    gold("EntRel", "Ann left", "She is a nurse"),
    gold("Implicit", "It rained", "Night fell", "Expansion.Conjunction"),
)


def test_counts_what_is_found_and_scores_type_and_sense_on_that():
    score = score_from_text(FakeModel(), Corpus("c", "annotator", GOLD, texts={"a": TEXT})).score
    assert (score.relations, score.pairs, score.recall, score.precision) == (5, 4, 60, 75)
    assert score.recall_by_type == {"Implicit": 50, "Explicit": 50, "EntRel": 100}
    assert (score.types.relations, score.types.accuracy.value) == (3, pytest.approx(200 / 3))
    assert (score.senses.relations, score.senses.accuracy.value) == (2, 50)
    assert score.overall_f1 == pytest.approx(100 * 2 * 1 / (5 + 4))


def test_a_text_annotated_in_two_files_counts_once_and_any_relation_makes_an_answer_right():
    again = gold("Implicit", "She is a nurse", "Ann left", "Contingency.Cause", document="b")
    corpus = Corpus("c", "annotator", (*GOLD, again), texts={"a": TEXT, "b": TEXT})
    score = score_from_text(FakeModel(), corpus).score
    assert (score.relations, score.pairs, score.types.accuracy.value) == (6, 4, 100)


def test_tables_have_a_row_for_each_language_even_if_nothing_is_found():
    german = "Es regnete und wir lasen."
    inside = gold("Explicit", "Es", "wir", "Expansion", document="b", text=german, language="de")
    corpus = Corpus("c", "annotator", (*GOLD, inside), texts={"a": TEXT, "b": german})
    parsed, _, scores, by_type = score_from_text(FakeModel(), corpus, split="dev").tables
    assert [row[:4] for row in scores.cells] == [
        ["de", "1", "0.0", "0"],
        ["en", "5", "60.0", "4"],
        ["all", "6", "50.0", "4"],
    ]
    assert [row[:4] for row in parsed.cells] == [
        ["de", "1", "0.0", "0.0"],
        ["en", "5", "0.0", "44.4"],
        ["mean", "6", "0.0", "22.2"],
    ]
    assert by_type.cells[0] == ["Explicit", "33.3", "100.0", "100.0", "100.0"]


def test_a_corpus_without_texts_is_refused():
    with pytest.raises(InputError, match="c has no raw texts"):
        score_from_text(FakeModel(), Corpus("c", "pcc", GOLD))


@pytest.mark.real_corpus
@pytest.mark.real_model
@pytest.mark.slow
def test_a_borrowed_parser_finds_the_connectives_of_gdtb_dev(data):
    score = score_from_text(load("base@1").model, read_corpus(data / "gdtb"), split="dev").score
    assert score.recall_by_type["EntRel"] > 90
    assert score.types.labels["Explicit"].f1 > 80
