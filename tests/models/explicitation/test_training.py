import json
import shutil
from contextlib import contextmanager
from dataclasses import replace

import pytest
import torch
from safetensors.torch import load_file

import explicitate
from explicitate.core.errors import InputError
from explicitate.core.messages import listening
from explicitate.core.relations import Relation
from explicitate.core.runtime import Runtime
from explicitate.core.senses import at_level
from explicitate.io.corpora.corpus import Corpus
from explicitate.training.explicitation import fine_tuning
from explicitate.training.explicitation.fine_tuning import fine_tune, gather
from tests.models.explicitation import tiny


def counting(steps, limit=None):
    """Listen to a job's progress, and interrupt it after `limit` steps."""

    def advance(count):
        steps.append(count)
        if len(steps) == limit:
            raise KeyboardInterrupt

    @contextmanager
    def listener(description, total):
        yield advance

    return listening(listener)


def test_the_classifier_learns_what_connectives_mean(made):
    classifier = made.classifier
    found = classifier.classify(
        [("the cat rose", word, "a friend slept") for word in tiny.SENSE_OF]
    )
    expected = [at_level(sense, 2) for sense in tiny.SENSE_OF.values()]
    assert [classifier.senses[row.argmax()] for row in found] == expected
    assert made.scores.rows == [{"seed": 0, "data": "dev", "metric": "accuracy", "value": 100}]


@pytest.fixture
def tune(made, tmp_path, monkeypatch):
    """Trains in the named cache. An epoch has three steps, and every fourth is checked."""

    def run(cache, steps, limit=None, **settings):
        monkeypatch.setenv("EXPLICITATE_CACHE", str(tmp_path / cache))
        preset = replace(made.preset, steps_between_checks=4, **settings)
        with counting(steps, limit):
            return fine_tune(made.examples.train, made.examples.dev, preset, 3, Runtime())

    return run


@pytest.mark.parametrize(("bf16", "seconds", "kept"), [(False, 600, 4), (True, 0, 6)])
def test_an_interrupted_job_resumes_and_ends_with_the_same_weights(
    tune, tmp_path, monkeypatch, bf16, seconds, kept
):
    monkeypatch.setattr(fine_tuning, "has_bf16", lambda device: bf16)
    monkeypatch.setattr(fine_tuning, "_SECONDS_BETWEEN_SAVES", seconds)
    unbroken, resumed, again = [], [], []
    expected = tune("a", unbroken, epochs=4)
    with pytest.raises(KeyboardInterrupt):
        tune("b", [], limit=6, epochs=4)
    found = tune("b", resumed, epochs=4)
    assert found.revision == tune("b", again, epochs=4).revision == expected.revision
    assert (len(resumed), len(again)) == (len(unbroken) - kept, 0)
    assert found.network.dtype == (torch.bfloat16 if bf16 else torch.float32)
    assert [path.name for path in found.folder.parent.iterdir()] == ["finished"]
    weights = load_file(found.folder / "model.safetensors")
    assert {weight.dtype for weight in weights.values()} == {torch.half}


def test_training_stops_when_dev_has_stopped_improving(made, tune):
    steps = []
    found = tune("a", steps, epochs=100, patience=3)
    # The step that ends it is not reported as progress.
    assert len(steps) + 1 == found.best_step + 3 * 4 < 300
    candidates, senses = zip(*made.examples.dev)
    answers = [found.senses[row.argmax()] for row in found.classify(candidates)]
    assert 100 * sum(map(str.__eq__, answers, senses)) / len(senses) == found.dev_accuracy


def test_a_batch_in_parts_teaches_what_the_whole_does(made, tune, tmp_path, monkeypatch):
    encoder = shutil.copytree(made.encoder, tmp_path / "no-dropout")
    config = json.loads((file := encoder / "config.json").read_bytes())
    file.write_text(
        json.dumps(config | {"hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0})
    )
    monkeypatch.setattr(fine_tuning, "has_bf16", lambda device: False)
    whole = tune("whole", [], epochs=1, encoder=str(encoder))
    monkeypatch.setattr(fine_tuning, "_PASS_TOKENS", 60)
    parts = tune("parts", [], epochs=1, encoder=str(encoder))
    candidates = [candidate for candidate, _ in made.examples.dev]
    assert parts.classify(candidates) == pytest.approx(whole.classify(candidates), abs=1e-3)


def test_only_relations_in_the_papers_order_and_outside_the_test_split_are_used():
    def relation(split="train", sense="Temporal", **fields):
        usual = {"connectives": ("Then",), "arg1_spans": ((0, 1),), "arg2_spans": ((7, 9),)}
        return Relation("a", "b", "Explicit", (sense,), split=split, **usual | fields)

    relations = (
        relation(connective_spans=((2, 6),)),
        relation(sense="Comparison"),
        relation(sense="Expansion", connective_spans=((8, 9),)),
        relation(arg2_first=True),
        relation(arg1_spans=((0, 1), (10, 12))),
        relation(arg1_spans=((4, 6),), connective_spans=((0, 3),)),
        relation(connectives=()),
        relation("dev"),
        relation("test"),
    )
    corpus = Corpus("mine", "table", relations)
    examples = gather([corpus], "Explicit", str)
    senses = "Temporal", "Comparison", "Expansion"
    assert examples.train == [(("a", "then", "b"), sense) for sense in senses]
    assert len(examples.dev) == 1
    assert examples.left_out == {"not in the order Arg1, connective, Arg2": 3, "no connective": 1}
    with pytest.raises(InputError, match="mine is for testing only"):
        gather([replace(corpus, test_only=True)], "Explicit", str)


def test_a_corpus_with_no_explicit_relations_is_named(cli, made, tmp_path):
    corpus = tiny.save_corpus(tmp_path / "implicit.jsonl", tiny.rows(types=["Implicit"]))
    outcome = cli("train", "explicit", corpus, "--encoder", made.encoder, "-o", tmp_path / "m")
    assert outcome.code == 2 and "implicit.jsonl has no explicit relations" in outcome.err


def test_train_supervised_writes_a_model_that_is_no_explicit_classifier(cli, made, tmp_path):
    folder = tmp_path / "supervised"
    flags = "--encoder", made.encoder, "--level", 1, "-o", folder
    assert "Trained on 48 implicit relations" in cli("train", "supervised", made.corpus, *flags).err
    short, long = explicitate.load(folder).predict([tiny.PAIRS[0], ("the cat " * 40, "slept")])
    assert (short.status, long.status, short.level2) == ("ok", "truncated", None)
    assert sum(short.probabilities.values()) == pytest.approx(1) and short.connective
    assert "the cat" not in (folder / "README.md").read_text()
    outcome = cli("compose", "--lm", made.bert, "--classifier", folder, "-o", tmp_path / "m")
    assert outcome.code == 2 and "no trained classifier of explicit relations" in outcome.err


def test_a_corrected_table_of_one_document(cli, made, tmp_path):
    rows = [
        {"a": r["arg1"], "b": f"{r['connective']} {r['arg2']}", "document": "diary"}
        | {"type": r["type"], "pred_sense": r["sense"], "pred_connective": r["connective"]}
        for r in tiny.rows([("", 20)], ["Explicit"])
    ]
    flags = "--arg1", "a", "--arg2", "b", "--encoder", made.encoder, "-o", tmp_path / "m"
    command = "train", "explicit", tiny.save_corpus(tmp_path / "mine.jsonl", rows), *flags
    assert "only with --accept-predictions" in cli(*command).err
    outcome = cli(*command, "--accept-predictions")
    assert outcome.code == 0 and "Trained on 16 explicit relations" in outcome.err


def test_a_sense_is_learnt_in_the_direction_of_the_text():
    relations = tuple(
        Relation("a", "b", senses=("Contingency.Cause.Reason",), split=split, arg2_first=swapped)
        for split, swapped in [("train", False), ("train", True), ("dev", False)]
    )
    assert gather([Corpus("mine", "table", relations)], "Implicit", str).train == [
        (("a", "", "b"), "Contingency.Cause.Reason"),
        (("b", "", "a"), "Contingency.Cause.Result"),
    ]


def test_an_encoder_that_cannot_pad_is_named(cli, made, tmp_path):
    encoder = shutil.copytree(made.gpt2, tmp_path / "gpt2")
    config = json.loads((file := encoder / "tokenizer_config.json").read_bytes())
    file.write_text(json.dumps(config | {"pad_token": None}))
    outcome = cli("train", "explicit", made.corpus, "--encoder", encoder, "-o", tmp_path / "m")
    assert outcome.code == 2 and "has no padding token" in outcome.err


def test_whoever_can_read_a_trained_models_card_can_read_its_weights(made):
    modes = {path.name: path.stat().st_mode for path in made.explicit.rglob("*") if path.is_file()}
    assert modes["model.safetensors"] == modes["README.md"]
