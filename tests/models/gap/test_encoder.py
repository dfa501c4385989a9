import errno
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import onnxruntime
import pytest

from explicitate.core.errors import InputError, ModelError
from explicitate.core.runtime import Runtime
from explicitate.encoders.cache import VectorCache
from explicitate.encoders.graph import WEIGHTS
from explicitate.encoders.prepared import WORDS, prepared_graph, prepared_words
from explicitate.encoders.spec import EncoderSpec
from explicitate.models.gap.encoder import Encoder

PAIRS = [(f"The {word} road was icy.", "A bus came late.") for word in ("a", "b", "long", "old")]


@pytest.fixture
def spec(tiny_encoder, tmp_path, monkeypatch):
    monkeypatch.setenv("EXPLICITATE_CACHE", str(tmp_path / "cache"))
    return EncoderSpec(str(tiny_encoder), None, (1, 3))


def encode(encoder, pairs, cache=None):
    return encoder.encode_pairs(pairs, cache)[0]


@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 0.005), ("int8", 0.2)])
def test_vectors_are_those_of_transformers(spec, precision, tolerance):
    import torch
    from transformers import AutoModel

    encoder, reference = Encoder(spec, Runtime(), precision), AutoModel.from_pretrained(spec.source)
    for pair, vector in zip(PAIRS, encode(encoder, PAIRS)):
        tokens = encoder.tokenise(pair)
        with torch.no_grad():
            states = reference(torch.tensor([tokens.ids]), output_hidden_states=True).hidden_states
        expected = np.concatenate([states[layer][0, tokens.gap] for layer in spec.layers])
        assert np.abs(vector - expected).max() < tolerance


def test_a_vector_depends_on_neither_batch_nor_threads(spec):
    together = encode(Encoder(spec, Runtime(threads=3)), PAIRS * 20)
    encoder = Encoder(spec, Runtime(threads=1))
    alone = np.vstack([encode(encoder, [pair]) for pair in PAIRS] * 20)
    assert np.array_equal(together, alone)
    assert not np.array_equal(alone[0], alone[1])


def test_cached_vectors_are_not_computed_again(spec, monkeypatch):
    encoder = Encoder(spec, Runtime())
    expected = encode(encoder, PAIRS)
    assert np.array_equal(encode(encoder, PAIRS, VectorCache()), expected)
    monkeypatch.setattr(encoder, "compute", lambda pairs: pytest.fail("encoded again"))
    assert np.array_equal(encode(encoder, PAIRS[::-1], VectorCache()), expected[::-1])


def test_processes_that_start_together_prepare_one_encoder(spec, tiny_model, tmp_path):
    command = [sys.executable, "-m", "explicitate", "pair", "a", "b", "--json", "-m", tiny_model]
    started = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(3)]
    assert len({process.communicate()[0] for process in started}) == 1
    assert [process.returncode for process in started] == [0, 0, 0]
    prepared = (tmp_path / "cache" / "encoders").glob("tiny*")
    assert sum(entry.is_dir() for entry in prepared) == 2


def test_what_a_killed_preparation_left_is_cleared(spec, tiny_model, tmp_path):
    dying = (
        "import os, sys, explicitate; from explicitate.encoders import prepared; "
        "prepared._seal = lambda *_: os._exit(9); explicitate.load(sys.argv[1])"
    )
    encoders = tmp_path / "cache" / "encoders"
    assert subprocess.run([sys.executable, "-c", dying, tiny_model]).returncode == 9
    assert len(list(encoders.glob(f"*/{WEIGHTS}"))) == 1
    folder = prepared_graph(replace(spec, layers=(2, 3)), "int8")
    assert [entry for entry in encoders.iterdir() if entry.is_dir()] == [folder]


def disk_full(*arguments, **options):
    raise OSError(errno.ENOSPC, "No space left on device")


def test_a_full_disk_is_named_and_nothing_is_left_on_it(spec, tmp_path, monkeypatch):
    monkeypatch.setattr("explicitate.encoders.prepared._seal", disk_full)
    with pytest.raises(ModelError, match=r"No space left.*EXPLICITATE_CACHE"):
        Encoder(spec, Runtime())
    assert not any(entry.is_dir() for entry in (tmp_path / "cache" / "encoders").iterdir())


def test_a_full_disk_is_not_taken_for_a_missing_network(spec, monkeypatch):
    monkeypatch.setattr("huggingface_hub.snapshot_download", disk_full)
    with pytest.raises(ModelError, match=r"No space left.*HF_HOME"):
        Encoder(replace(spec, source="example/absent", revision="0" * 40), Runtime())


def test_a_vector_cache_that_cannot_be_written_is_told_from_a_damaged_one(spec, tmp_path):
    encoder = Encoder(spec, Runtime())
    encode(encoder, PAIRS, VectorCache())
    [store] = (tmp_path / "cache" / "vectors").iterdir()
    store.write_text("damaged")
    with pytest.raises(ModelError, match="Delete that file"):
        encode(encoder, PAIRS, VectorCache())
    store.unlink()
    store.mkdir()
    with pytest.raises(ModelError, match="EXPLICITATE_CACHE"):
        encode(encoder, PAIRS, VectorCache())


def test_a_cache_from_a_container_image_is_not_read_whole_at_each_start(spec, monkeypatch):
    folder = prepared_words(spec)
    for file in folder.iterdir():
        os.utime(file, 2 * (file.stat().st_mtime_ns // 10**9,))
    monkeypatch.setattr("explicitate.encoders.prepared._checksum", lambda _: pytest.fail("read"))
    assert prepared_words(spec) == folder


def flip_a_byte(path):
    data = bytearray(path.read_bytes())
    data[-1] ^= 1
    path.write_bytes(data)
    os.utime(path, (1, 1))


@pytest.mark.parametrize(
    "damage",
    [
        lambda folder: (folder / WORDS).unlink(),
        lambda folder: (folder / WORDS).write_bytes(b"short"),
        lambda folder: flip_a_byte(folder / WORDS),
        lambda folder: (folder / "files.json").write_text("{"),
    ],
)
def test_a_damaged_cache_is_named(spec, damage):
    folder = prepared_words(spec)
    damage(folder)
    with pytest.raises(ModelError, match="is damaged") as caught:
        Encoder(spec, Runtime())
    assert str(folder) in str(caught.value)


def test_a_cache_copied_to_another_machine_works(spec, tmp_path, monkeypatch):
    expected = encode(Encoder(spec, Runtime()), PAIRS)
    shutil.copytree(tmp_path / "cache", tmp_path / "copy", copy_function=shutil.copyfile)
    monkeypatch.setenv("EXPLICITATE_CACHE", str(tmp_path / "copy"))
    monkeypatch.setattr("explicitate.encoders.prepared.fetch", lambda *_: pytest.fail("fetched"))
    assert np.array_equal(encode(Encoder(spec, Runtime()), PAIRS), expected)


def test_first_use_without_a_network_says_what_to_do(spec, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(ModelError, match="first use of a model needs the network"):
        Encoder(replace(spec, source="example/absent", revision="0" * 40), Runtime())


def test_a_layer_that_the_encoder_lacks_is_refused(spec):
    with pytest.raises(ModelError, match="has layers 1 to 3"):
        Encoder(replace(spec, layers=(2, 9)), Runtime())


def test_cuda_without_its_runtime_says_what_to_install(spec, monkeypatch):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CPUExecutionProvider"])
    with pytest.raises(InputError, match="onnxruntime-gpu"):
        Encoder(spec, Runtime("cuda"))


def test_a_failure_of_cuda_is_an_error_and_prints_nothing(spec, monkeypatch, capfd):
    def unless_cuda(session, providers, *rest):
        if "CUDA" in str(providers):
            raise RuntimeError("CUDA failure 2: out of memory")
        create(session, providers, *rest)

    create = onnxruntime.InferenceSession._create_inference_session
    monkeypatch.setattr(onnxruntime.InferenceSession, "_create_inference_session", unless_cuda)
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CUDAExecutionProvider"])
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: None)
    with pytest.raises(ModelError, match="failed on cuda: CUDA failure 2: out of memory"):
        Encoder(spec, Runtime("cuda"))
    assert capfd.readouterr().out == ""
