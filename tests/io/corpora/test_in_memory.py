import pandas
import pyarrow
import pytest

from explicitate import Document, InputError, Relation, read_corpus, write_documents
from tests.io.corpora.samples import ICY, LATE, RESULT

ROWS = [
    {"arg1": ICY, "arg2": LATE, "sense": "result"},
    {"arg1": LATE, "arg2": ICY, "sense": None},
]


@pytest.mark.parametrize(
    "source",
    [
        ROWS,
        [tuple(row.values()) for row in ROWS],
        pandas.DataFrame(ROWS),
        pandas.DataFrame(ROWS, dtype="string"),
        pyarrow.Table.from_pylist(ROWS),
        [Relation(ICY, LATE, senses=(RESULT,)), Relation(LATE, ICY)],
    ],
)
def test_every_container_gives_the_same_corpus(source):
    corpus = read_corpus(source)
    assert [(r.id, r.pair, r.sense) for r in corpus.relations] == [("1", (ICY, LATE), RESULT)]
    assert corpus.dropped == {"unlabelled": 1}


def test_a_corpus_comes_back_from_its_data_frame():
    first = {"arg1": "<b>", "arg2": LATE, "sense": "result; Temporal", "before": "Hello."}
    second = {"arg1": ICY, "arg2": LATE, "sense": "EntRel", "arg2_first": True, "split": "dev"}
    corpus = read_corpus([first, second])
    assert read_corpus(corpus.to_pandas()) == corpus
    assert "<td" in corpus._repr_html_() and "<b>" not in corpus._repr_html_()


def test_a_models_relations_count_once_checked_or_accepted():
    found = [Relation(ICY, LATE, senses=(RESULT,), checked=checked) for checked in (True, False)]
    documents = [Document("bus", "", tuple(found), made_by="parse")]
    assert read_corpus(documents).dropped == {"unlabelled": 1}
    assert len(read_corpus(documents, accept_predictions=True).relations) == 2


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (None, "Give a path, a data frame"),
        ([], "holds no relation"),
        ([(ICY, LATE)], "Row 1 is"),
        (pandas.DataFrame({"first": [ICY]}), "no column 'arg1'"),
        ([*ROWS, *ROWS, (ICY, LATE, "resultt")], "row 5: 'resultt'"),
    ],
)
def test_bad_input(source, message):
    with pytest.raises(InputError, match=message):
        read_corpus(source)


def test_results_that_powershell_saved_as_utf16_are_a_corpus(tmp_path):
    spans = {"arg1_spans": ((0, 3),), "arg2_spans": ((4, 9),)}
    relation = Relation("Go.", "Stop.", "Implicit", (RESULT,), checked=True, **spans)
    document = Document("a", "Go. Stop.", (relation,), "en", made_by="parse")
    write_documents([document], path := tmp_path / "a.jsonl")
    path.write_text(path.read_text("utf-8"), "utf-16")
    assert [(r.pair, r.sense) for r in read_corpus(path).relations] == [(relation.pair, RESULT)]
