import csv
import json
import re
import signal
import subprocess
import sys
import webbrowser
from pathlib import Path

import httpx
import pytest
import uvicorn

import explicitate
from explicitate.server import key
from explicitate.server.app import open_port
from explicitate.server.messages import MAX_PAIRS, MAX_STOPS
from tests.server.running import WITH_KEY, running, until

EXAMPLES = Path(__file__).parents[2] / "examples"
PAIR = {"arg1": "The road was icy.", "arg2": "The bus came late."}
JSON = {"Content-Type": "application/json"}


def check_against_the_command_line(cli, model, folder):
    table, text = EXAMPLES / "pairs.csv", EXAMPLES / "texts" / "biblioteka.txt"
    pairs = list(csv.DictReader(table.read_text("utf-8").splitlines()))
    rows = cli("predict", table, "--format", "jsonl", "-m", model).out.splitlines()
    with running(explicitate.load(model, threads=1), folder) as client:
        predictions = client.post("/v1/predict", json={"pairs": pairs}).json()["predictions"]
        for job in ("annotate", "parse"):
            written = json.loads(cli(job, text, "--format", "jsonl", "-m", model).out)
            served = client.post(f"/v1/{job}", json={"text": text.read_text("utf-8")}).json()
            assert served == roughly(written | {"id": ""})
            assert (served["format"], served["language"]) == (job, "lt")
            assert served["relations"]
    for pair, prediction, row in zip(pairs, predictions, rows, strict=True):
        # Only a file can be typed over, so only a file stores what the model said twice.
        cells = {column: cell for column, cell in json.loads(row).items() if column != "stored"}
        assert pair | prediction == pytest.approx(cells, abs=1e-4)


def roughly(record):
    return json.loads(json.dumps(record), parse_float=lambda x: pytest.approx(float(x), abs=1e-4))


def test_answers_equal_the_command_lines(cli, tiny_model, tmp_path):
    check_against_the_command_line(cli, tiny_model, tmp_path)


@pytest.mark.real_model
def test_the_real_models_answers_equal_the_command_lines(cli, tmp_path):
    check_against_the_command_line(cli, "base", tmp_path)


def test_every_pair_is_answered_in_order(client):
    pairs = [PAIR, {"arg1": " ", "arg2": "b"}, {"arg1": "a" * 2000, "arg2": "b"}]
    answer = client.post("/v1/predict", json={"pairs": pairs, "language": "Lithuanian"}).json()
    assert [p["pred_status"] for p in answer["predictions"]] == ["ok", "empty", "truncated"]
    assert answer["predictions"][0]["pred_connective"] == "todėl"
    assert client.post("/v1/predict", json={"pairs": []}).json() == {"predictions": []}


def test_offsets_count_code_points_and_half_a_surrogate_pair_comes_back(client):
    text = "🙂 The road was \ud83d icy. The bus came late."
    answer = client.post("/v1/annotate", content=json.dumps({"text": text}), headers=JSON)
    [relation] = answer.json()["relations"]
    for argument in (relation["arg1"], relation["arg2"]):
        assert text[argument["start"] : argument["end"]] == argument["text"]


@pytest.mark.parametrize(
    ("route", "body", "start"),
    [
        ("predict", "{}", "pairs: Field required"),
        ("predict", '{"pairs": [{"arg1": "a"}]}', "pairs[0].arg2: Field required"),
        ("predict", '{"pairs": [{"arg1": 1, "arg2": "b"}]}', "pairs[0].arg1: "),
        ("predict", '{"pairs": [["a", "b"]]}', "pairs[0]: "),
        ("predict", '{"pairs": [], "model": "large"}', "model: "),
        ("predict", '{"pairs": [], "language": "no such"}', "language: "),
        ("predict", '{"pairs": [', "body: Not JSON at character 11"),
        ("predict", "[]", "body: Send a JSON object"),
        ("predict", "", "body: Send a JSON object"),
        ("predict", json.dumps({"pairs": [PAIR] * (MAX_PAIRS + 1)}), "pairs: List should have at"),
        ("annotate", '{"text": null}', "text: "),
        ("parse", '{"text": "a", "language": 5}', "language: "),
        ("annotate", '{"text": "a", "path": "notes.txt"}', "path: "),
    ],
    ids=lambda value: value[:40],
)
def test_a_malformed_request_is_told_its_field(client, route, body, start):
    answer = client.post(f"/v1/{route}", content=body, headers=JSON)
    assert answer.status_code == 422
    assert answer.json()["detail"].startswith(start)
    assert len(answer.text) < 400


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b'{"text": "caf\xe9"}', "Not UTF-8 at byte 13"),
        (b"[" * 100_000, "nested too deeply"),
        (b'{"\\ud800": 1}', ""),
    ],
    ids=["encoding", "depth", "surrogate"],
)
def test_a_body_that_cannot_be_parsed_is_the_clients_fault(client, body, cause):
    answer = client.post("/v1/annotate", content=body, headers=JSON)
    assert answer.status_code in (400, 422)
    assert cause in answer.json()["detail"]


def test_json_sent_as_a_form_is_told_the_header(client):
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    answer = client.post("/v1/predict", content=json.dumps({"pairs": [PAIR]}), headers=headers)
    assert "Content-Type: application/json" in answer.json()["detail"]


@pytest.mark.parametrize(
    ("text", "unit"),
    [("a" * 500_001, "characters"), ("It rained. " * (MAX_STOPS + 1), "sentences")],
    ids=["characters", "sentences"],
)
def test_a_text_past_the_limit_is_refused(client, text, unit):
    answer = client.post("/v1/annotate", json={"text": text})
    assert answer.status_code == 413
    assert unit in answer.json()["detail"]


WHICH = {"arg1", "arg2", "text_field"}
TEXTS = "id,text\n1,One. Two.\n"


@pytest.mark.parametrize(
    ("query", "data", "words", "fields"),
    [
        ({}, "a,b\n1,2\n", "the field “Column of Arg1”", WHICH),
        ({}, "text,premise,hypothesis\nA,It was icy.,We all slid.\n", "may hold texts", WHICH),
        ({"name": "a.jsonl"}, '{"body": "One."}', "Found: 'body'", WHICH),
        ({"arg1": "a", "arg2": "c"}, "a,b\n1,2\n", "has the columns 'a', 'b'", {"arg2"}),
        ({"arg1": "arg2"}, "a,arg1\n1,2\n", "has the columns", {"arg1", "arg2"}),
        ({"text_field": "body"}, TEXTS, "'body'", {"text_field"}),
        ({"id_field": "title"}, TEXTS, "'title'", {"id_field"}),
        ({"name": "a.jsonl", "text_field": "body"}, '{"text": "A"}', "'body'", {"text_field"}),
        ({"name": "a.jsonl"}, '{"format_version": 1, "relations": 5}', "not a result", set()),
        ({"name": "a.rels"}, "doc\tunit1_toks\n", "a.rels", set()),
        ({"encoding": "idna"}, "arg1,arg2\na,b\n", "no encoding 'idna'", {"encoding"}),
        ({"language": "no such"}, "arg1,arg2\na,b\n", "Unknown language", {"language"}),
        ({"sheet": "two"}, "arg1,arg2\na,b\n", "the field “Sheet”", {"sheet"}),
        ({}, b"arg1,arg2\n\xc4\x9f\xc4\x9f\xc4\x9f,\xe9\n", "line 2", {"encoding"}),
        ({}, "", "Found: none", WHICH),
    ],
    ids=lambda value: str(value)[:30] if isinstance(value, dict | str) else "",
)
def test_a_refused_upload_names_the_fields_at_fault_and_no_command(
    client, query, data, words, fields
):
    query = {"name": "mine.csv", **query}
    answer = client.post("/page/files", params=query, content=data, headers=WITH_KEY)
    assert (answer.status_code, {*answer.json()["fields"]}) == (422, fields), answer.text
    assert words in answer.json()["detail"]
    assert not re.search("--|`(explicitate|parse|annotate|predict)|^\\w+:", answer.json()["detail"])


def test_openapi_lists_the_public_routes_alone(client):
    paths = client.get("/openapi.json").json()["paths"]
    assert set(paths) == {
        "/v1/predict",
        "/v1/annotate",
        "/v1/parse",
        "/healthz",
        "/readyz",
        "/metrics",
    }


@pytest.mark.parametrize(
    "stop", [signal.SIGTERM, pytest.param(signal.SIGINT, marks=pytest.mark.slow)]
)
def test_serve_listens_on_loopback_takes_its_token_and_stops_cleanly(tiny_model, monkeypatch, stop):
    monkeypatch.setenv("EXPLICITATE_TOKEN", "sesame")
    command = [
        sys.executable,
        "-m",
        "explicitate",
        "serve",
        "--no-browser",
        "--port",
        "0",
        "-m",
        tiny_model,
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(line for line in server.stderr if line.startswith("Serving")).split()[3]
            assert url.startswith("http://127.0.0.1:")
            with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
                assert client.get("/healthz").json()["model"] == tiny_model.name
                assert client.post("/v1/predict", json={"pairs": [PAIR]}).status_code == 401
                client.headers["Authorization"] = "Bearer sesame"
                assert client.post("/v1/predict", json={"pairs": [PAIR]}).status_code == 200
            server.send_signal(stop)
            assert server.wait(30) == 0
            assert server.stderr.read() == f"The page is at {url}\n"
        finally:
            server.kill()


def test_serve_prints_and_opens_a_link_with_a_private_key_that_lasts(
    cli, tiny_model, monkeypatch, tmp_path
):
    opened = []
    monkeypatch.setattr(key, "user_data_path", lambda *_, **__: tmp_path)
    monkeypatch.setattr(webbrowser, "open", opened.append)
    monkeypatch.setattr(uvicorn.Server, "run", lambda *_: None)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    again, link = (
        cli("serve", "--port", 0, "-m", tiny_model, flag).err.split()[-1]
        for flag in ("--no-browser", "--browser")
    )
    secret = (tmp_path / "page.key").read_text()
    assert len(secret) == 48
    assert link.partition("/#key=")[2] == again.partition("/#key=")[2] == secret
    until(lambda: opened, [(tmp_path / "open-page.html").as_uri()])
    assert link in (tmp_path / "open-page.html").read_text()
    assert [path.stat().st_mode & 0o077 for path in tmp_path.iterdir()] == [0, 0]


def test_where_no_key_can_be_kept_each_start_has_a_new_one(monkeypatch, tmp_path):
    monkeypatch.setattr(key, "user_data_path", lambda *_, **__: tmp_path / "missing")
    assert key.page_key() != key.page_key()


def test_a_port_in_use_is_named(cli):
    with open_port("127.0.0.1", 0) as taken:
        port = taken.getsockname()[1]
        outcome = cli("serve", "--port", port)
    assert outcome.code == 2
    assert f"port {port}" in outcome.err


@pytest.mark.parametrize("token", ["", "two words", "žodis"])
def test_a_token_that_no_header_can_carry_is_refused(cli, token):
    outcome = cli("serve", "--port", 0, "--token", token)
    assert outcome.code == 2
    assert "A token is" in outcome.err
