from dataclasses import replace
from itertools import product

import pytest

import explicitate
from explicitate import Document, InputError, Relation
from explicitate.models.folder import find_folder
from explicitate.models.gap.model import Parts
from explicitate.training.parser import fitting

CLAUSES = ["we ran", "it fell", "he sat", "she won"]


def labelled(first, second):
    text, middle = f"{first} & {second}.", len(first) + 1
    relation = Relation(
        first,
        second,
        "Explicit",
        ("Temporal.Synchronous",),
        ("Q",),
        language="en",
        arg1_spans=((0, len(first)),),
        connective_spans=((middle, middle + 1),),
        arg2_spans=((middle + 2, len(text) - 1),),
    )
    return Document(text, text.replace("&", "Q"), (relation,), "en")


DOCUMENTS = [labelled(*pair) for pair in product(CLAUSES, repeat=2)]


def test_a_parser_learns_a_connective_its_arguments_and_its_sense(
    tiny_model, tmp_path, monkeypatch
):
    monkeypatch.setattr(fitting, "_NEW_RATE", 0.004)  # The tiny encoder knows nothing yet.
    first = explicitate.train(
        DOCUMENTS, tmp_path / "first", method="parser", start=tiny_model, epochs=60, fresh=True
    )
    further = explicitate.train(
        DOCUMENTS, tmp_path / "further", method="parser", start=tmp_path / "first", epochs=1
    )
    for model in (first, further):
        [r] = model.parse("he sat Q she won.", "en").relations
        assert (r.arg1, r.connective, r.arg2) == ("he sat", "Q", "she won")
        assert (r.type, r.sense) == ("Explicit", "Temporal.Synchronous")
    assert "Dev scores of the parser" in (tmp_path / "first" / "README.md").read_text()


def test_a_model_that_borrows_its_parser_goes_on_from_that(tiny_model, tmp_path, monkeypatch):
    monkeypatch.setattr("explicitate.models.parser.parser.LENDER", str(tiny_model))
    parts = Parts.of(find_folder(tiny_model))
    replace(parts, parser=None, parser_share=0).save(start := tmp_path / "start", about={}, card="")
    model = explicitate.train(DOCUMENTS, tmp_path / "new", method="parser", start=start, epochs=1)
    [r] = model.parse("We left because it rained.", "en").relations
    assert (r.arg1, r.connective, r.arg2) == ("We left", "because", "it rained")


def test_a_table_of_pairs_cannot_train_a_parser(cli, tiny_model, tmp_path):
    (table := tmp_path / "pairs.csv").write_text("arg1,arg2,sense\nIt rained.,We left.,Temporal\n")
    outcome = cli("train", "parser", table, "--from", tiny_model, "-o", tmp_path / "model")
    assert outcome.code == 2 and "0 whole texts" in outcome.err
    assert not (tmp_path / "model").exists()


def test_unchecked_relations_are_not_learnt_as_absent(tiny_model, tmp_path):
    results = [replace(document, made_by="parse") for document in DOCUMENTS]
    results[0] = replace(results[0], relations=(replace(results[0].relations[0], checked=True),))
    with pytest.raises(InputError, match="15 relations that nobody has checked"):
        explicitate.train(results, tmp_path / "model", method="parser", start=tiny_model)


def test_checked_results_in_json_lines_are_a_corpus_with_their_texts(tmp_path):
    checked = [
        replace(d, relations=(replace(d.relations[0], checked=True),), made_by="parse")
        for d in DOCUMENTS[:3]
    ]
    explicitate.write_documents([*checked, DOCUMENTS[3]], path := tmp_path / "checked.jsonl")
    corpus = explicitate.read_corpus(path)
    assert [r.arg2 for r in corpus.relations] == CLAUSES[:3]
    assert corpus.dropped == {"unlabelled": 1}
    assert corpus.texts[corpus.relations[0].document] == DOCUMENTS[0].text
