import csv
import json
import pickle
import statistics
from pathlib import Path

import pytest

import explicitate
from explicitate.models.parser.parser import LENDER
from tests.models.llm.stub import answering, saying, token
from tests.models.parser.test_learned import PROSE

EXAMPLES = Path(__file__).parents[3] / "examples"
TEXT = EXAMPLES / "texts" / "bridge.txt"
EXCEPTION = "Expansion.Exception.Arg2-as-excpt"


@pytest.fixture
def escalating(stub, name):
    stub.reply = lambda request: answering(EXCEPTION)
    return ["--escalate", name, "--base-url", stub.url]


def rows_of(outcome):
    assert outcome.code == 0, outcome.err
    return list(csv.DictReader(outcome.out.splitlines()))


def check_that_only_uncertain_rows_change(job, cli, stub, escalating):
    alone = rows_of(cli(*job, "--format", "csv"))
    below = statistics.median(float(r["pred_confidence"]) for r in alone if r["pred_sense"]) + 1e-6
    both = rows_of(cli(*job, "--format", "csv", *escalating, "--below", below))
    sent = 0
    for own, final in zip(alone, both, strict=True):
        if own["pred_sense"] and float(own["pred_confidence"]) < below:
            sent += 1
            assert final["pred_sense"].startswith("Expansion.Exception")
            assert final["pred_model"] == escalating[1]
            written = own.get("connective_spans") or own.get("pred_written_connective")
            assert (final["pred_connective"] == own["pred_connective"]) == bool(written)
        else:
            assert final["pred_model"] == (own.get("model") or own["pred_model"])
            assert all(final[c] == own[c] for c in ("pred_sense", "pred_confidence"))
        assert final.get("type") == own.get("type")
    assert 0 < sent == len(stub.requests) < len(alone)


JOBS = [("predict", EXAMPLES / "pairs.csv"), ("annotate", TEXT), ("parse", TEXT)]


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("model", ["tiny_model", "tiny_parser"])
def test_only_uncertain_pairs_are_sent(job, model, request, cli, stub, escalating):
    job = [*job, "-m", request.getfixturevalue(model)]
    check_that_only_uncertain_rows_change(job, cli, stub, escalating)


def test_in_documents_the_written_sense_outranks_its_odds(stub, load, name, tiny_model):
    stub.reply = lambda request: saying(EXCEPTION, [token(EXCEPTION, 0.3, Temporal=0.7)])
    escalating = explicitate.load(tiny_model, escalate=name, below=1, base_url=stub.url)
    for model in (load(), escalating):
        [found] = model.annotate("The road was icy. The bus came late.").relations
        assert (found.sense, found.confidence) == (EXCEPTION, pytest.approx(0.3))


def test_in_parse_a_chat_model_gives_the_implicit_senses(
    stub, load, name, tiny_parser, monkeypatch, tmp_path
):
    stub.reply = lambda request: answering(EXCEPTION)
    monkeypatch.setattr("explicitate.models.parser.parser.LENDER", str(tiny_parser))
    (tmp_path / "words.csv").write_text("connective\nbecause\n")
    document = load().parse(PROSE * 3, lexicon=tmp_path / "words.csv")
    relations = [r for r in document.relations if r.senses]
    answers = {(r.type == "Implicit", r.prediction.answered_by) for r in relations}
    assert answers == {(True, name), (False, LENDER)}
    assert all(r.level2 == "Expansion.Exception" for r in relations if r.type == "Implicit")


def test_the_local_answer_stands_where_the_chat_models_is_invalid(stub, name, tiny_model):
    stub.reply = lambda request: saying("No idea.")
    model = explicitate.load(tiny_model, escalate=name, below=1, base_url=stub.url)
    local, pair = explicitate.load(tiny_model), ("The road was icy.", "The bus came late.")
    with pytest.warns(explicitate.Notice):
        [said] = pickle.loads(pickle.dumps(model)).predict([pair])
        [found] = model.parse(" ".join(pair)).relations
    assert (said.sense, said.answered_by) == (local.predict([pair])[0].sense, local.version)
    assert found.senses == local.parse(" ".join(pair)).relations[0].senses != ()
    assert (found.prediction.answered_by, model.usage.invalid) == (local.version, 1)


def test_escalation_is_signed_and_can_be_compared_with_the_model_alone(
    cli, stub, escalating, tiny_model
):
    job = ["evaluate", EXAMPLES / "labelled.csv", "-m", tiny_model, "--against", tiny_model]
    outcome = cli(*job, *escalating, "--below", 1, "--json")
    assert f"model:tiny+{escalating[1]}|" in json.loads(outcome.out)["signature"]
    assert "|below:1|prompt:" in outcome.out and "model:tiny|" in outcome.out
    assert outcome.err.count("Chat model") == 1 and len(stub.requests) == 7
