import csv
import json
import logging
import os
import pickle
import socket
import threading
import time
from pathlib import Path

import pytest

import explicitate
from explicitate import ExplicitateError, InputError, Notice
from explicitate.models.llm import endpoint
from explicitate.models.parser.parser import LENDER
from tests.models.llm.stub import REASON, answering, failing, question_in, saying, token

EXAMPLES = Path(__file__).parents[3] / "examples"
PAIR = ("We closed the windows.", "A storm was coming.")
KEY = "sk-made-up-for-a-test"
UNDECIDED = 'I could say {"sense": "Temporal.Synchronous"}, but that is wrong, since'


def pairs(count):
    return [(f"The bus number {number} was late.", "It was snowing.") for number in range(count)]


def rows_of(text):
    return list(csv.DictReader(text.splitlines()))


def test_a_pair_gets_a_sense_probabilities_and_a_connective(stub, load, name):
    model = load()
    said, empty = model.predict([("Kelias buvo slidus.", "Naktį labai šalo."), ("One.", "")])
    assert (said.sense, said.connective, said.answered_by) == (REASON, "nes", name)
    assert said.confidence == pytest.approx(0.8)
    assert said.probabilities["Temporal"] == pytest.approx(0.2)
    assert empty.status == "empty"
    [request] = stub.requests
    assert (request["path"], f"llm:{request['model']}") == ("/v1/chat/completions", name)
    schema = request["response_format"]["json_schema"]["schema"]
    assert REASON in schema["properties"]["sense"]["enum"]
    assert (model.usage.prompt_tokens, model.usage.completion_tokens) == (stub.count(request), 9)


def test_a_long_pair_is_cut_at_its_far_ends_and_marked(stub, load):
    [said] = load().predict([("word " * 9000 + "ends.", "Starts " + "word " * 9000)])
    assert said.status == "truncated"
    assert "ends.\nArg2: Starts" in stub.questions[0] and len(stub.questions[0]) < 8100


def test_there_is_no_default_server(cli, monkeypatch, stub, name):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with pytest.raises(InputError, match="no default server"):
        explicitate.load(name)
    monkeypatch.setenv("OPENAI_BASE_URL", f"{stub.url}/chat/completions")
    outcome = cli("pair", *PAIR, "-m", name)
    assert "[because]" in outcome.out and "requests: 1;" in outcome.err


def test_a_local_model_sends_nothing_whatever_the_environment(cli, monkeypatch, stub, tiny_model):
    monkeypatch.setenv("OPENAI_BASE_URL", stub.url)
    assert cli("predict", EXAMPLES / "pairs.csv", "-m", tiny_model).code == 0
    assert stub.requests == []


def test_text_follows_no_redirect_and_takes_no_proxy_to_a_local_server(stub, load, monkeypatch):
    monkeypatch.setenv("http_proxy", stub.url.removesuffix("/v1"))
    monkeypatch.setenv("no_proxy", "")
    stub.reply = lambda request: failing(307)
    with pytest.raises(ExplicitateError, match="answers 307"):
        load().predict([PAIR])
    assert [request["path"] for request in stub.requests] == ["/v1/chat/completions"]


@pytest.mark.parametrize("status", [200, 400, 401, 403, 503])
def test_the_key_goes_to_the_server_and_nowhere_else(
    status, stub, cli, flags, load, monkeypatch, caplog, tmp_path
):
    monkeypatch.setenv("EXPLICITATE_CHAT_KEY", f"{KEY}\n")
    monkeypatch.setenv("EXPLICITATE_CACHE", str(tmp_path))
    caplog.set_level(logging.DEBUG)
    stub.reply = lambda request: answering() if status == 200 else failing(status, f"Not {KEY}!")
    outcome = cli("pair", *PAIR, *flags, "--json", "-l", "en")
    assert stub.requests[0]["headers"]["Authorization"] == f"Bearer {KEY}"
    assert status == 200 or str(status) in outcome.err
    stored = [file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()]
    left = str([outcome, caplog.text, pickle.dumps(load()), stored])
    assert KEY not in left and "windows" not in str(stored)


def test_another_server_gets_nothing_that_is_meant_for_openai(stub, load, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"authorization: {KEY}\nX-Gateway-Key: {KEY}")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{stub.url}/other")
    stub.reply = lambda request: failing(401)
    with pytest.raises(ExplicitateError, match="in EXPLICITATE_CHAT_KEY"):
        load().predict([PAIR])
    assert KEY not in str(stub.requests[0]["headers"])


@pytest.mark.parametrize(
    ("openai_key", "sent"), [(KEY, KEY), ("", "other")], ids=["both keys", "only ours"]
)
def test_the_address_in_the_environment_gets_its_key(openai_key, sent, stub, load, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{stub.url}/")
    monkeypatch.setenv("OPENAI_API_KEY", openai_key)
    monkeypatch.setenv("EXPLICITATE_CHAT_KEY", "other")
    load().predict([PAIR])
    assert stub.requests[0]["headers"]["Authorization"] == f"Bearer {sent}"


@pytest.mark.parametrize(
    ("url", "is_openai"),
    [
        ("https://api.openai.com/v1", True),
        ("https://EU.api.openai.com:443/v1", True),
        ("http://api.openai.com/v1", False),
        ("https://api.openai.com.example/v1", False),
        ("https://other.example/api.openai.com", False),
    ],
)
def test_openai_is_known_by_its_address(url, is_openai):
    assert (endpoint._key_variable(url) == "OPENAI_API_KEY") == is_openai


@pytest.mark.parametrize("form", ["http://me:{key}@{at}", "http://{at}?key={key}", "{key}"])
def test_an_address_with_a_key_is_refused_unquoted(form, stub, cli, name):
    url = form.format(key=KEY, at=stub.url.removeprefix("http://"))
    outcome = cli("pair", *PAIR, "-m", name, "--base-url", url)
    assert (outcome.code, stub.requests) == (2, [])
    assert "address" in outcome.err and KEY not in outcome.err


def test_a_copy_asks_the_same_questions(stub, load, tmp_path):
    (tmp_path / "prompt.txt").write_text("Be careful.", "utf-16")
    model = load(prompt=tmp_path / "prompt.txt", examples=EXAMPLES / "labelled.csv")
    (tmp_path / "prompt.txt").unlink()
    assert pickle.loads(pickle.dumps(model)).predict([PAIR]) == model.predict([PAIR])
    request, _ = stub.requests
    contents = [message["content"] for message in request["messages"]]
    assert contents[0].startswith("Be careful.") and len(contents) == 1 + 2 * 7 + 1
    assert json.loads(contents[4]) == {"sense": REASON}


def test_requests_overlap_up_to_the_limit_and_answers_keep_their_order(stub, load):
    together, open_now, most = threading.Barrier(3, timeout=30), [], []

    def reply(request):
        open_now.append(request)
        most.append(len(open_now))
        together.wait()
        open_now.pop()
        return answering("Expansion.Conjunction" if "number 4 " in question_in(request) else REASON)

    stub.reply = reply
    said = load(concurrency=3).predict(pairs(9) * 2)
    assert [row for row, each in enumerate(said) if each.sense != REASON] == [4, 13]
    assert (max(most), len(stub.requests)) == (3, 9)


def test_a_busy_server_is_asked_again(stub, load):
    replies = iter([failing(429), failing(503), answering()])
    stub.reply = lambda request: next(replies)
    assert load().predict([PAIR])[0].sense == REASON


def test_a_run_that_was_stopped_goes_on_from_there(stub, cli, flags, tmp_path):
    job = ["predict", EXAMPLES / "pairs.csv", "-o", tmp_path / "out.csv", "--concurrency", 1]
    stub.reply = lambda request: answering() if len(stub.requests) <= 4 else failing(429, "Quota.")
    stopped = cli(*job, *flags)
    assert stopped.code == 1 and "429 (Quota.)" in stopped.err and " in, 36 out" in stopped.err
    assert not (tmp_path / "out.csv").exists()
    answered, stub.reply = stub.questions[:4], lambda request: answering()
    before = len(stub.requests)
    assert cli(*job, *flags).code == 0
    assert set(answered).isdisjoint(stub.questions[before:])
    assert {row["pred_sense"] for row in rows_of((tmp_path / "out.csv").read_text())} == {REASON}


def test_a_silent_or_absent_server_is_named(stub, load, name, monkeypatch):
    monkeypatch.setattr(endpoint, "_RETRIES", 0)
    stub.reply = lambda request: time.sleep(0.3) or answering()
    with pytest.raises(ExplicitateError, match="no answer within its `timeout`"):
        load(timeout=0.02).predict([PAIR])
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        model = explicitate.load(name, base_url=f"http://127.0.0.1:{deaf.getsockname()[1]}")
        with pytest.raises(ExplicitateError, match="cannot be reached"):
            model.predict([PAIR])


@pytest.mark.parametrize(
    "bad",
    [
        *(saying("I like cats."), (200, "<html>"), (200, {"choices": []})),
        *(saying(UNDECIDED, ending=ending) for ending in ("length", "content_filter", "error")),
        *(failing(400), failing(500)),
    ],
)
def test_an_invalid_answer_is_marked_counted_and_asked_for_again_next_time(stub, load, bad):
    stub.reply = lambda request: bad if "number 1 " in question_in(request) else answering()
    model = load()
    with pytest.warns(Notice, match="no valid answer"):
        said = model.predict(pairs(3))
    assert [(each.status, each.sense) for each in said[:2]] == [("ok", REASON), ("invalid", None)]
    assert (model.usage.pairs, model.usage.invalid) == (3, 1)
    stub.reply = lambda request: answering()
    assert [each.sense for each in model.predict(pairs(3))] == [REASON] * 3
    assert model.usage.requests == 4


@pytest.mark.parametrize("count", [1, 500])
def test_replies_that_are_cut_off_fail_the_run_until_the_limit_is_raised(
    count, stub, cli, flags, tmp_path
):
    (tmp_path / "a.csv").write_text("\n".join(map(",".join, [("arg1", "arg2"), *pairs(count)])))
    stub.reply = lambda r: answering() if r["max_tokens"] > 4000 else saying("", ending="length")
    outcome = cli("predict", tmp_path / "a.csv", *flags, "--quiet", "-l", "en")
    assert outcome.code == 1 and len(stub.requests) <= 65
    assert "limit of 2,048 tokens" in outcome.err and "Raise --max-tokens" in outcome.err
    assert cli("pair", *pairs(1)[0], *flags, "--max-tokens", 8000).code == 0


def test_the_limit_keeps_the_cache_and_the_effort_does_not(stub, load):
    for how in ({}, {"max_tokens": 9000}, {"reasoning_effort": "Low"}):
        load(**how).predict([PAIR])
    assert [request.get("reasoning_effort") for request in stub.requests] == [None, "low"]


def test_the_fingerprint_is_the_one_in_bulk_jobs_of_format_2():
    model = explicitate.load("llm:m", base_url="http://localhost:8080/v1", max_tokens=9000).model
    assert (model.fingerprint, model.signed["max_tokens"]) == ("9e5bafee7671", "9000")


def test_the_limit_is_kept_under_its_other_name(stub, load):
    complaint = "'max_tokens' is not supported. Use 'max_completion_tokens' instead."
    stub.reply = lambda request: failing(400, complaint) if "max_tokens" in request else answering()
    load(max_tokens=500).predict([PAIR])
    assert stub.requests[-1]["max_completion_tokens"] == 500


def test_the_answer_may_come_in_parts_after_the_reasoning(stub, load):
    thought = {"type": "reasoning", "text": UNDECIDED}
    said = [{"type": "text", "text": text} for text in ('{"sense": ', f'"{REASON}"}}')]
    stub.reply = lambda request: saying([thought, *said, thought], [token(REASON)])
    assert load().predict([PAIR])[0].sense == REASON


def test_a_damaged_cache_is_named(load, scratch_cache):
    load().predict([PAIR])
    [kept] = scratch_cache.glob(f"chat/{load().model.fingerprint}.*")
    kept.write_text("Not a database.")
    with pytest.raises(InputError, match=f"{kept.name} cannot be used"):
        load().predict([PAIR])


def test_answers_that_the_first_cache_holds_are_not_trusted(stub, load, scratch_cache):
    load().predict([PAIR])
    [kept] = scratch_cache.glob(f"chat/{load().model.fingerprint}.*")
    kept.rename(kept.with_name(f"{kept.name.partition('.')[0]}.v1.sqlite"))
    load().predict([PAIR])
    assert len(stub.requests) == 2


@pytest.mark.filterwarnings("ignore::explicitate.Notice")
def test_credit_that_runs_out_stops_the_run(stub, load):
    stub.reply = lambda request: answering() if len(stub.requests) <= 70 else failing(400, "Pay.")
    with pytest.raises(ExplicitateError, match=r"in a row.*the server answers 400 \(Pay"):
        load().predict(pairs(500), language="en")
    assert len(stub.requests) <= 129


@pytest.mark.filterwarnings("ignore::explicitate.Notice")
def test_a_filter_stops_a_run_only_if_it_takes_most_pairs(stub, load):
    stub.reply = lambda request: (
        failing(400, "No.") if "bus" in question_in(request) else answering()
    )
    sunny = [(f"It was sunny on day {day}.", "It was warm.") for day in range(20)]
    for _ in ("asked", "cached"):
        said = load().predict([*pairs(17), *sunny], language="en")
        assert [each.status for each in said] == ["invalid"] * 17 + ["ok"] * 20
    mixed = [pair for three in zip(pairs(20), pairs(40)[20:], sunny) for pair in three]
    with pytest.raises(ExplicitateError, match=r"31 of 60 pairs: the server answers 400 \(No"):
        load().predict(mixed, language="en")


@pytest.mark.parametrize("lacking", [1, 30, 200])
def test_examples_that_do_not_fit_the_context_stop_the_run(lacking, stub, load):
    model, longer = load(examples=EXAMPLES / "labelled.csv"), ("Then we " + PAIR[0], PAIR[1])
    model.predict([PAIR])
    model.predict([("It snowed.", "We left.")])
    assert len(stub.requests) == 3
    stub.context = stub.count(stub.requests[0]) + 2 - lacking
    for _ in ("asked", "not cached"):
        with pytest.raises(ExplicitateError, match="does not read all the examples"):
            model.predict([longer])


def test_what_a_server_does_not_take_is_left_out(stub, load):
    def reply(request):
        unknown = sorted({"logprobs", "response_format", "temperature"} & set(request))
        return failing(400, f"Unsupported: '{unknown[0]}'") if unknown else saying(REASON)

    stub.reply = reply
    with pytest.warns(Notice) as notices:
        said = load(concurrency=1).predict(pairs(3))
    assert [(each.sense, each.confidence) for each in said] == [(REASON, 1)] * 3
    assert len(stub.requests) == 3 + 3
    assert "confidence of 1 means nothing" in str(notices[-1].message)


def test_a_score_is_signed_with_the_prompt_and_an_invalid_answer_is_wrong(stub, load, tmp_path):
    stub.reply = lambda request: saying("?") if "icy" in question_in(request) else answering()
    (tmp_path / "prompt.txt").write_text("Be careful.")
    with pytest.warns(Notice):
        scores = [
            explicitate.evaluate(EXAMPLES / "labelled.csv", load(prompt=prompt))
            for prompt in (None, tmp_path / "prompt.txt")
        ]
    signed = [dict(field.split(":", 1) for field in s.signature.split("|")) for s in scores]
    assert signed[0]["prompt"] != signed[1]["prompt"]
    assert scores[0].score.accuracy.value == pytest.approx(100 * 2 / 7, abs=0.01)


def test_the_answers_train_a_local_model(stub, cli, flags, tiny_encoder, tmp_path):
    table, labelled = tmp_path / "pairs.csv", tmp_path / "labelled.xlsx"
    sunny = [(f"It was sunny on day {day}.", "It was warm.") for day in range(12)]
    table.write_text("\n".join(map(",".join, [("arg1", "arg2"), PAIR, *pairs(12), *sunny])))
    senses = {"bus": REASON, "sunny": "Expansion.Conjunction", "storm": "Nonsense"}
    stub.reply = lambda r: answering(next(s for w, s in senses.items() if w in question_in(r)))
    assert "invalid answers: 1;" in cli("predict", table, "-o", labelled, *flags).err
    training = ["--encoder", tiny_encoder, "--accept-predictions", "-o", tmp_path / "mine"]
    assert (outcome := cli("train", "gap", labelled, *training)).code == 0, outcome.err
    said = explicitate.load(tmp_path / "mine").predict([pairs(30)[-1], sunny[0]])
    assert [each.sense for each in said] == [REASON, "Expansion.Conjunction"]


@pytest.mark.parametrize("form", ["text", "jsonl", "html", "csv", "xlsx", "pdtb", "conll", "rels"])
def test_in_a_document_the_parser_stands_in_for_an_invalid_answer(form, stub, cli, flags, tmp_path):
    (tmp_path / "a.txt").write_text("It was May. The bus was late. It was snowing. We walked.")
    stub.reply = lambda r: (
        saying("?") if question_in(r).endswith("Arg2: We walked.") else answering()
    )
    out = tmp_path / (f"out.{form}" if form in ("jsonl", "csv", "xlsx") else "out")
    outcome = cli("annotate", tmp_path / "a.txt", "--format", form, "-o", out, *flags)
    assert outcome.code == 0, outcome.err
    assert any("Text before: It was May.\n" in asked for asked in stub.questions)
    if out.suffix:
        [document] = explicitate.read_documents(out)
        found = [(r.prediction.answered_by, r.sense == REASON) for r in document.relations]
        assert found == [(flags[1], True)] * 2 + [(LENDER, False)]
        assert document.meta == {}


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["--model", "llm:"], "give the name"),
        (["--concurrency", 0], "--concurrency is 0"),
        (["--max-tokens", 0], "--max-tokens is 0"),
        (["--timeout", "nan"], "--timeout is nan"),
        (["--prompt", "Label this pair."], "--prompt names a text file"),
        (["--prompt", os.devnull], "is empty"),
        (["--examples", EXAMPLES / "pairs.csv"], "has no labels"),
        (["--below", 0.5], "--below needs a chat model"),
        (["--escalate", "llm:other"], "A local model escalates"),
        (["--model", "base", "--escalate", "large"], "A local model escalates"),
        (["--model", "base", "--escalate", "llm:x", "--below", 60], "from 0 to 1"),
    ],
)
def test_bad_usage_is_explained_before_anything_is_sent(more, message, stub, cli, flags):
    outcome = cli("pair", *PAIR, *flags, *more)
    assert (outcome.code, stub.requests) == (2, [])
    assert message in outcome.err
