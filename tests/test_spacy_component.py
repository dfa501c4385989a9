import json
import shutil
import subprocess
import sys

import pytest
import spacy
from spacy.tokens import DocBin

import explicitate
from explicitate import spacy_component
from explicitate.io.results.schema import document_record
from tests.models.parser.fakes import FakeModel

TEXT = "The road 🙂 was icy.  The bus came late. However, we got there.\n\nNobody minded."


def pipeline(model, language="en", **config):
    nlp = spacy.blank(language)
    nlp.add_pipe("explicitate", config={"model": str(model), "threads": 1, **config})
    return nlp


def check_against_the_api(model):
    doc = pipeline(model)(TEXT)
    expected = document_record(explicitate.load(model, threads=1).annotate(TEXT, "en"))
    assert list(doc._.relations) == expected["relations"]
    assert [span.text for span in doc.spans["arg2"]] == [
        "The bus came late.",
        "However, we got there.",
    ]
    return doc


def test_relations_equal_the_apis(tiny_model):
    check_against_the_api(tiny_model)


@pytest.mark.real_model
def test_the_real_models_relations_equal_the_apis():
    doc = check_against_the_api("base")
    assert doc.spans["arg2"][1].label_.startswith("Comparison")


def test_the_option_parse_is_used_and_is_saved(tiny_model, tmp_path):
    pipeline(tiny_model, parse=True).to_disk(tmp_path / "pipeline")
    doc = spacy.load(tmp_path / "pipeline")(TEXT)
    expected = document_record(explicitate.load(tiny_model, threads=1).parse(TEXT, "en"))
    assert (
        list(doc._.relations)
        == expected["relations"]
        != list(pipeline(tiny_model)(TEXT)._.relations)
    )
    assert [(span.text, span.id_) for span in doc.spans["connective"]] == [("However", "2")]


def test_each_relation_of_a_learned_parser_has_its_spans(tiny_parser):
    doc = pipeline(tiny_parser, parse=True)(TEXT)
    relations = explicitate.load(tiny_parser, threads=1).parse(TEXT, "en").relations
    assert relations
    for relation, span in zip(relations, doc.spans["arg1"], strict=True):
        assert span.id_ == relation.id
        assert all(span.start_char <= a < b <= span.end_char for a, b in relation.arg1_spans)


@pytest.mark.real_model
def test_the_real_parser_finds_a_relation_inside_a_sentence():
    doc = pipeline("base", parse=True)("The pool closed because the roof leaked.")
    found = [[span.text for span in doc.spans[name]] for name in ("arg1", "connective", "arg2")]
    assert found == [["The pool closed"], ["because"], ["the roof leaked"]]
    assert doc.spans["connective"][0].label_ == "Contingency.Cause.Reason"


def test_pipe_shares_batches_across_docs_in_the_pipelines_language(tiny_model, monkeypatch):
    model = FakeModel()
    monkeypatch.setattr(
        spacy_component, "load", lambda *arguments, **options: explicitate.Labeller(model)
    )
    texts = ["Lijo. Likome.", "", "Vienas sakinys.", "Snigo. Šalo. Temo."]
    docs = list(pipeline(tiny_model, "lt").pipe(texts))
    assert [(doc.text, len(doc._.relations)) for doc in docs] == list(zip(texts, [1, 0, 0, 2]))
    assert [(language, len(pairs)) for language, pairs in model.batches] == [("lt", 3)]


def test_relations_survive_docbin(tiny_model):
    doc = pipeline(tiny_model)(TEXT)
    data = DocBin(docs=[doc], store_user_data=True).to_bytes()
    [restored] = DocBin().from_bytes(data).get_docs(spacy.blank("en").vocab)
    assert restored._.relations == doc._.relations
    assert [span.text for span in restored.spans["arg1"]] == [s.text for s in doc.spans["arg1"]]


def test_a_saved_pipeline_runs_in_a_new_process_without_its_model_folder(tiny_model, tmp_path):
    model = shutil.copytree(tiny_model, tmp_path / "model")
    nlp = pipeline(model)
    expected = list(nlp(TEXT)._.relations)
    nlp.to_disk(tmp_path / "pipeline")
    shutil.rmtree(model)
    # The second call forks a process whose model has already started its threads.
    script = (
        "import json, sys, spacy; nlp = spacy.load(sys.argv[1]); "
        "docs = [nlp(sys.argv[2]), *nlp.pipe(2 * [sys.argv[2]], n_process=2, batch_size=1)]; "
        "print(json.dumps([doc._.relations for doc in docs]))"
    )
    command = [sys.executable, "-c", script, tmp_path / "pipeline", TEXT]
    assert json.loads(subprocess.check_output(command, timeout=300)) == 3 * [expected]


def test_a_missing_model_is_named():
    with pytest.raises(explicitate.InputError, match="no model 'nowhere'"):
        pipeline("nowhere")(TEXT)
