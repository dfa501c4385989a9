import json
import sys
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import explicitate
from explicitate.core.errors import InputError, MissingExtraError
from explicitate.core.runtime import Runtime
from explicitate.encoders.cache import VectorCache
from explicitate.models.transfer.encoders import open_encoder
from tests.io.corpora.samples import delimited
from tests.models.transfer.made_up import rows, save_vectors

ROWS = rows()
PAIR = ROWS[-1]["arg1"], ROWS[-1]["arg2"]


@pytest.fixture
def train(cli, tmp_path):
    def call(*tables, encoder=None, flags=(), name="model"):
        files = [delimited(tmp_path / f"{n}.csv", table) for n, table in enumerate(tables)]
        encoder = encoder or save_vectors(tmp_path / "v.npz", [r for t in tables for r in t])
        return cli("train", "transfer", *files, "--encoder", encoder, "-o", tmp_path / name, *flags)

    return call


@pytest.fixture(scope="module")
def sentence_model(tmp_path_factory):
    from sentence_transformers import SentenceTransformer
    from transformers import AutoModel

    from tests.models.explicitation.tiny import save_lm

    folder = tmp_path_factory.mktemp("sentences")
    model = SentenceTransformer(str(save_lm(folder / "plain", "bert", AutoModel)))
    model.max_seq_length = 40
    model.save(str(folder / "pooled"), create_model_card=False)
    return folder / "pooled"


def test_pooled_corpora_train_a_model_that_has_learnt(train, tmp_path):
    outcome = train(ROWS, rows("b"))
    assert "Trained on 160 implicit relations" in outcome.err
    model = explicitate.load(tmp_path / "model")
    assert explicitate.evaluate(tmp_path / "0.csv", model).score.accuracy.value == 100
    prediction, empty = model.predict([PAIR, ("", "b")], language="de")
    assert (prediction.sense, prediction.connective, empty.status) == ("Temporal", "dann", "empty")
    assert sum(prediction.probabilities.values()) == pytest.approx(1)
    said_yes = [name for name, p in prediction.details["one_against_rest"].items() if p > 0.5]
    assert "Temporal" in said_yes


def test_a_seed_gives_the_same_weights_again(train, tmp_path):
    def weights(seed, name):
        train(ROWS, flags=["--seed", seed, "--epochs", 2], name=name)
        return (tmp_path / name / "networks.safetensors").read_bytes()

    assert weights(1, "a") == weights(1, "b") != weights(2, "c")


def test_own_labels_in_a_table_without_splits(train, tmp_path):
    table = rows(sizes=[("", 200)], classes=["Claim", "Evidence"])
    assert train([{**row, "document": ""} for row in table]).code == 0
    assert explicitate.load(tmp_path / "model").classes == ("Claim", "Evidence")


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ([rows(sizes=[("train", 3), ("dev", 4)])], "no training example of Temporal"),
        ([rows(sizes=[("train", 4), ("dev", 3)])], "no dev example of Temporal"),
        ([rows(sizes=[("test", 4)])], "no implicit relations to train on"),
        ([rows(classes=["Claim"])], "only the label Claim"),
        (
            [[*ROWS, {**ROWS[-1], "arg2": "We left.", "document": "a train"}]],
            "'a train', are both in the training",
        ),
        ([ROWS, [*rows("b"), {**ROWS[0], "split": "test"}]], "test data of 1.csv"),
    ],
)
def test_unfit_training_data_is_refused(train, tmp_path, tables, message):
    outcome = train(*tables)
    assert outcome.code == 2
    assert message in outcome.err
    assert not (tmp_path / "model").exists()


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"texts": ["a", "b"], "vectors": np.ones((3, 4))}, "2 texts, but vectors of shape (3, 4)"),
        ({"texts": ["a"], "vectors": [[np.nan]]}, "NaN"),
        ({"texts": ["a"], "vectors": [[1.0]]}, "no vector for 160 of the texts"),
        ({"vectors": [[1.0]]}, "numpy.savez"),
        ({"texts": np.array(["a"], dtype=object), "vectors": [[1.0]]}, "numpy.savez"),
    ],
)
def test_unfit_vectors_are_refused(train, tmp_path, arrays, message):
    np.savez(tmp_path / "bad.npz", **arrays)
    outcome = train(ROWS, encoder=tmp_path / "bad.npz")
    assert outcome.code == 2
    assert message in outcome.err


def test_vectors_of_another_width_are_refused_at_prediction(train, cli, tmp_path):
    train(ROWS, flags=["--epochs", 1])
    save_vectors(tmp_path / "v.npz", ROWS, width=9)
    outcome = cli("pair", *PAIR, "-m", tmp_path / "model")
    assert outcome.code == 2
    assert "vectors of 9 numbers, and model was trained on 6" in outcome.err


def test_a_sentence_transformer_reads_the_text_nearest_the_gap(train, sentence_model, tmp_path):
    assert train(ROWS, encoder=sentence_model, flags=["--epochs", 1, "-q"]).err == ""
    model, filler = explicitate.load(tmp_path / "model"), "the bus came late " * 20
    plain, far, near = model.predict(
        [
            (filler + "the cat", "the cat " + filler),
            ("a friend " + filler + "the cat", "the cat " + filler + "a friend"),
            (filler + "a friend", "the cat " + filler),
        ]
    )
    assert (plain.status, model.predict([PAIR])[0].status) == ("truncated", "ok")
    assert plain.probabilities == pytest.approx(far.probabilities)
    assert plain.probabilities != pytest.approx(near.probabilities)


def test_an_encoder_that_has_changed_is_refused(train, sentence_model, tmp_path):
    train(ROWS, encoder=sentence_model, flags=["--epochs", 1])
    manifest = json.loads((file := tmp_path / "model" / "model.json").read_bytes())
    manifest["settings"]["revision"] = "0" * 40
    file.write_text(json.dumps(manifest))
    with pytest.raises(InputError, match="has changed since"):
        explicitate.load(tmp_path / "model")


def test_vectors_are_computed_once(sentence_model, monkeypatch):
    encoder = open_encoder(str(sentence_model), Runtime())
    first, _ = encoder.encode_pairs([("the river rose", "the cat slept")], VectorCache())
    monkeypatch.setattr(encoder, "compute", None)
    again, _ = encoder.encode_pairs([("the cat slept", "the river rose")], VectorCache())
    assert np.array_equal(first, np.roll(again, again.shape[1] // 2))


def test_a_model_without_pooling_is_refused(sentence_model):
    with pytest.raises(InputError, match="not a sentence-transformers model"):
        open_encoder(str(sentence_model.parent / "plain"), Runtime())


def test_laser_needs_its_weights_and_its_extra(tmp_path, monkeypatch):
    name = f"laser:{tmp_path}"
    with pytest.raises(InputError, match=r"lacks LASER's laser2\.pt, laser2\.spm, laser2\.cvocab"):
        open_encoder(name, Runtime())
    for suffix in ("pt", "spm", "cvocab"):
        (tmp_path / f"laser2.{suffix}").touch()
    monkeypatch.setitem(sys.modules, "nano_laser", None)
    with pytest.raises(MissingExtraError, match=r"\[laser\]"):
        open_encoder(name, Runtime())

    def pipeline(*, laser, model_dir, cpu, max_tokens):
        assert (laser, model_dir) == ("laser2", str(tmp_path))
        return SimpleNamespace(encode_sentences=lambda texts: [[len(text)] for text in texts])

    module = SimpleNamespace(LaserEncoderPipeline=pipeline, __spec__=ModuleSpec("nano_laser", None))
    monkeypatch.setitem(sys.modules, "nano_laser", module)
    vectors, _ = open_encoder(name, Runtime()).encode_pairs([("a", "abc")])
    assert vectors.tolist() == [[1, 3]]


def test_a_folder_of_format_1_answers_as_it_did(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savez("vectors.npz", texts=["a", "b"], vectors=[[0.1, -0.2, 0, 0.3], [0, 1.2, 0, 0.8]])
    model = explicitate.load(Path(__file__).parents[2] / "frozen" / "transfer_v1")
    [prediction] = model.predict([("a", "b")])
    assert prediction.probabilities["Contingency"] == pytest.approx(0.997248, abs=1e-5)


def test_a_corrected_table_of_one_document(cli, tmp_path):
    labelled = rows(sizes=[("", 12)])
    table = [
        {"a": r["arg1"], "b": r["arg2"], "document": "diary", "pred_sense": r["sense"]}
        | {"correction": r["sense"] if number < 8 else ""}
        for number, r in enumerate(labelled)
    ]
    command = [
        *("train", "transfer", delimited(tmp_path / "mine.csv", table), "-o", tmp_path / "model"),
        *("--arg1", "a", "--arg2", "b", "--encoder", save_vectors(tmp_path / "v.npz", labelled)),
    ]
    corrected = cli(*command).err
    assert "Not used from mine.csv, unlabelled: 4." in corrected
    assert "Trained on 4 implicit relations. On the 4 dev" in corrected
    assert "Trained on 8 implicit" in cli(*command, "--accept-predictions").err
