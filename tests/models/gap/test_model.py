import itertools
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import explicitate
from explicitate.core.errors import ModelError
from explicitate.models.connectives import expressing, translate

PAIRS = [(f"Line {n} was {'very ' * (n % 5)}slow.", f"Train {n * 7} came late.") for n in range(40)]


@pytest.fixture
def model(tiny_model):
    return explicitate.load(tiny_model)


def test_levels_probabilities_and_connective_agree(model):
    predictions = model.predict(PAIRS, language="en")
    assert len({p.sense for p in predictions}) > 1
    for p in predictions:
        assert p.sense.startswith(p.level2) and p.level2.startswith(p.level1)
        assert p.confidence == max(p.probabilities.values())
        assert sum(p.probabilities.values()) == pytest.approx(1)
        assert sum(p.type_probabilities.values()) == pytest.approx(1)
        assert p.connective in expressing(p.sense)


def test_an_answer_is_the_same_in_any_batch_and_position(model, tiny_model):
    alone = [model.predict([pair])[0] for pair in PAIRS]
    assert explicitate.load(tiny_model, threads=3).predict(PAIRS[::-1])[::-1] == alone


def test_the_connective_is_in_the_language_of_the_text(model):
    pair = ("Die Straße war den ganzen Morgen glatt.", "Der Bus kam viel zu spät.")
    [english], [detected] = model.predict([pair], language="English"), model.predict([pair])
    assert detected.connective == translate(english.connective, "de") != english.connective
    assert detected.probabilities == english.probabilities


def test_empty_and_long_pairs_keep_their_rows(model):
    pairs = [("", "b"), ("a", "b"), ("a " * 50_000, "b"), (" \u200b", None)]
    assert [p.status for p in model.predict(pairs)] == ["empty", "ok", "truncated", "empty"]


def test_a_stream_is_lazy(model):
    assert next(model.stream(itertools.cycle(PAIRS))) == model.predict(PAIRS[:1])[0]


@pytest.mark.parametrize("pairs", [["ab"], [("a", "b", "c")], [("a", 3)]])
def test_what_is_not_a_pair_is_refused(model, pairs):
    with pytest.raises(explicitate.InputError, match="Pair 1"):
        model.predict(pairs)


def test_prediction_imports_neither_torch_nor_the_training_libraries(tiny_model):
    program = (
        f"import sys, explicitate; explicitate.load({str(tiny_model)!r}).predict([('a', 'b')]);"
        "print(sorted({'torch', 'transformers', 'scipy', 'sklearn'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"


def test_onnxruntime_keeps_no_identifier_for_telemetry(tiny_model, tmp_path):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("ORT_", "XDG_", "CI"))}
    command = [sys.executable, "-m", "explicitate", "pair", "a", "b", "-m", tiny_model]
    subprocess.run(command, env=inherited | {"HOME": str(tmp_path)}, check=True)
    assert list(tmp_path.rglob("*")) == []


def test_a_folder_of_format_1_still_gives_its_answers(tiny_encoder, tmp_path):
    shutil.copytree(tiny_encoder, tmp_path / "encoder")
    frozen = shutil.copytree(Path(__file__).parents[2] / "frozen" / "gap_v1", tmp_path / "model")
    [p] = explicitate.load(frozen).predict([("The road was icy.", "The bus came late.")])
    assert (p.sense, p.connective) == ("Contingency.Cause.Result", "therefore")
    # Another processor may round a few of the encoder's integers the other way.
    assert list(p.probabilities.values()) == pytest.approx([0.418, 0.481, 0.065, 0.037], abs=0.02)
    assert p.type_probabilities["Implicit"] == pytest.approx(0.948, abs=0.02)


def edit_manifest(folder, **changes):
    manifest = json.loads((folder / "model.json").read_text())
    (folder / "model.json").write_text(json.dumps(manifest | changes))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: edit_manifest(folder, format=99), "Upgrade explicitate"),
        (lambda folder: edit_manifest(folder, settings={}), "is incomplete"),
        (lambda folder: edit_manifest(folder, senses=["a", "b"]), "is incomplete"),
        (lambda folder: (folder / "heads.safetensors").unlink(), "is missing"),
        (lambda folder: (folder / "heads.safetensors").write_bytes(b"x"), "is damaged"),
        (lambda folder: (folder / "model.json").write_text("[]"), "is damaged"),
        (lambda folder: (folder / "model.json").unlink(), "not a model folder"),
        (shutil.rmtree, "There is no model"),
    ],
)
def test_a_bad_folder_has_its_own_message(tiny_model, tmp_path, damage, message):
    folder = shutil.copytree(tiny_model, tmp_path / "copy")
    damage(folder)
    with pytest.raises(ModelError, match=message):
        explicitate.load(folder)
