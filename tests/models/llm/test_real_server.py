"""The wire, against llama.cpp's server and a model far too small to be any good at the task."""

import json
import shutil
import socket
import subprocess
import time
from pathlib import Path

import pytest

import explicitate

EXAMPLES = Path(__file__).parents[3] / "examples"


def write_gguf(target):
    """SmolLM2's weights, in the one format that llama.cpp reads."""
    import gguf
    from huggingface_hub import snapshot_download
    from safetensors.torch import load_file

    files = ["config.json", "tokenizer*.json", "model.safetensors"]
    source = Path(snapshot_download("HuggingFaceTB/SmolLM2-135M-Instruct", allow_patterns=files))
    config = json.loads((source / "config.json").read_bytes())
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    words, special = tokenizer["model"]["vocab"], {t["id"] for t in tokenizer["added_tokens"]}
    kinds = gguf.TokenType.NORMAL, gguf.TokenType.CONTROL
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(sorted(words, key=words.get))
    writer.add_token_types([kinds[number in special] for number in range(len(words))])
    gguf.SpecialVocab(source, load_merges=True).add_to_gguf(writer)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in load_file(source / "model.safetensors").items():
        if count := heads.get(name.split(".")[-2]):  # llama.cpp pairs rotary dimensions otherwise.
            tensor = tensor.view(count, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape_as(tensor)
        array = (tensor.half() if tensor.ndim == 2 else tensor.float()).numpy()
        writer.add_tensor(names.get_name(name, try_suffixes=(".weight",)), array)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@pytest.fixture
def server(tmp_path):
    import httpx

    if not shutil.which("llama-server"):
        pytest.skip("llama-server is not installed; conda-forge has it as llama.cpp")
    write_gguf(tmp_path / "model.gguf")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = f"llama-server -m model.gguf --port {port} -c 4096 --parallel 1 --threads 1"
    with subprocess.Popen(command.split(), cwd=tmp_path) as process:
        try:
            client = httpx.Client(transport=httpx.HTTPTransport(retries=8), trust_env=False)
            while client.get(f"http://127.0.0.1:{port}/health").status_code == 503:
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


@pytest.mark.slow
@pytest.mark.filterwarnings("error::explicitate.Notice")
def test_a_real_server_keeps_to_the_schema_and_gives_probabilities(server, name):
    model = explicitate.load(name, base_url=server, examples=EXAMPLES / "labelled.csv", timeout=600)
    pairs = [("The lake froze.", "The children went skating."), ("Lijo visą dieną.", "Likome.")]
    said = model.predict(pairs)
    for prediction in said:
        assert prediction.status == "ok" and prediction.sense.count(".") > 0
        assert sum(prediction.probabilities.values()) == pytest.approx(1)
        assert sum(share > 0 for share in prediction.probabilities.values()) > 1
    assert model.predict(pairs) == said
    assert (model.usage.requests, model.usage.invalid) in [
        (3, 0),
        (4, 0),
    ]  # With the checks of context.
    assert model.usage.prompt_tokens > 1000 > model.usage.completion_tokens > 0
