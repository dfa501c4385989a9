import json
import uuid

import pyarrow.parquet as pq
import pytest

from tests.bulk.results import numbered
from tests.models.llm.stub import REASON, answering, failing, question_in, running


@pytest.fixture
def stub(monkeypatch):
    monkeypatch.delenv("EXPLICITATE_CHAT_KEY", raising=False)
    with running() as server:
        server.name = f"llm:{uuid.uuid4().hex}"
        yield server


def test_pairs_are_labelled_by_a_chat_model_whose_prompt_must_stay(bulk, stub, tmp_path):
    flags = ["--model", stub.name, "--base-url", stub.url]
    assert bulk({"a.csv": "arg1,arg2\nWe left.,It rained.\n"}, *flags).code == 0
    [row] = pq.read_table(tmp_path / "out").to_pylist()
    assert (row["pred_sense"], row["pred_model"]) == (REASON, stub.name)
    (tmp_path / "prompt.txt").write_text("Be careful.")
    assert "begun with another" in bulk({}, *flags, "--prompt", tmp_path / "prompt.txt").err


def test_invalid_answers_are_warned_of_and_a_higher_limit_resumes(bulk, stub, tmp_path):
    flags = ["--model", stub.name, "--base-url", stub.url, "--shard-rows", 20, "--quiet"]
    stub.reply = lambda r: (
        answering() if r["max_tokens"] > 4000 and " 3 " not in question_in(r) else failing(400)
    )
    assert bulk({"a.csv": numbered(20)}, *flags).code == 1
    outcome = bulk({}, *flags, "--max-tokens", 5000)
    assert (outcome.code, "no valid answer from the chat model: 1." in outcome.err) == (0, True)


def test_a_chat_server_that_is_down_stops_the_job_and_fails_no_document(bulk, stub, tmp_path):
    files = {"a.jsonl": json.dumps({"id": "a", "text": "We left the park. It rained."})}
    flags = ["--parse", "--escalate", stub.name, "--below", 1, "--base-url", stub.url]
    stub.reply = lambda request: failing(503) if "park" in str(request) else answering()
    assert "answers 503" in bulk(files, *flags).err
    stub.reply = lambda request: answering()
    assert bulk({}, *flags).code == 0
    [row] = pq.read_table(tmp_path / "out" / "relations").to_pylist()
    assert (row["pred_sense"], row["pred_model"]) == (REASON, stub.name)
