"""Many clients at once, clients that leave, and what a server says of its own state."""

import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor, as_completed

import pytest
from onnxruntime import InferenceSession
from prometheus_client.parser import text_string_to_metric_families

import explicitate
from explicitate.api.labeller import Labeller
from explicitate.api.sharing import SharedLabeller
from explicitate.server import admission
from tests.server.running import PATIENCE, HeldModel, running, until

PAIR = {"arg1": "a", "arg2": "b"}


def metric(client, name, **labels):
    families = text_string_to_metric_families(client.get("/metrics").text)
    samples = (sample for family in families for sample in family.samples)
    return sum(
        sample.value
        for sample in samples
        if sample.name == f"explicitate_{name}" and labels.items() <= sample.labels.items()
    )


def test_waiting_requests_share_a_batch_and_a_full_queue_says_so(monkeypatch, tmp_path):
    monkeypatch.setattr(admission, "MAX_OPEN_REQUESTS", 9)
    model = HeldModel()
    with running(model, tmp_path) as client, ThreadPoolExecutor(10) as pool:

        def ask(length):
            return client.post("/v1/predict", json={"pairs": [PAIR | {"arg1": "a" * length}]})

        requests = [pool.submit(ask, 1)]
        assert model.busy.wait(PATIENCE)
        requests += [pool.submit(ask, length) for length in range(2, 11)]
        refused = next(as_completed(requests)).result()
        assert (refused.status_code, refused.headers["Retry-After"]) == (503, "1")
        states = [client.get(route).status_code for route in ("/healthz", "/", "/readyz")]
        assert (states, metric(client, "open_requests")) == ([200, 200, 503], 9)
        model.go.set()
        answers = {n: r.result() for n, r in enumerate(requests, 1) if r.result() is not refused}
        assert ask(1).status_code == client.get("/readyz").status_code == 200
        assert metric(client, "requests_total", route="/v1/predict", status="200") == 10
        assert metric(client, "requests_total", route="/v1/predict", status="503") == 1
        assert metric(client, "batch_pairs_sum") == sum(model.batches) == 10
    for length, answer in answers.items():
        [prediction] = answer.json()["predictions"]
        assert prediction["pred_confidence"] == pytest.approx(0.4 + length / 100)
    assert max(model.batches) > 1


def test_metrics_name_routes_and_never_a_clients_own_path(client):
    client.get("/made-up")
    client.get("/page/reviews/made-up")
    client.post("/v1/parse", json={"text": "One. Two."})
    assert "made-up" not in client.get("/metrics").text
    assert metric(client, "requests_total", route="other", status="404") == 1
    assert metric(client, "request_seconds_count", route="/v1/parse") == 1
    assert metric(client, "characters_total") == 9
    assert metric(client, "model_info", model="length") == 1


@pytest.mark.parametrize(
    ("route", "body"),
    [("predict", {"pairs": [PAIR] * 1000}), ("parse", {"text": "It rained. " * 1000})],
    ids=["predict", "parse"],
)
def test_work_stops_when_its_client_leaves(route, body, tmp_path):
    model, sent = HeldModel(), json.dumps(body)
    with running(model, tmp_path) as client:
        connections = client.server.server_state.connections
        with socket.create_connection((client.base_url.host, client.base_url.port)) as leaving:
            head = "Host: localhost\r\nContent-Type: application/json\r\nContent-Length:"
            leaving.sendall(
                f"POST /v1/{route} HTTP/1.1\r\n{head} {len(sent)}\r\n\r\n{sent}".encode()
            )
            assert model.busy.wait(PATIENCE)
            before = len(connections)
        until(lambda: len(connections) < before)
        client.get("/healthz")
        model.go.set()
        until(lambda: metric(client, "requests_total", status="499"), 1)
    assert len(model.batches) == 1


def test_a_server_that_is_told_to_stop_is_not_ready_and_finishes_its_work(tmp_path):
    model = HeldModel()
    with running(model, tmp_path, drain_seconds=1) as client, ThreadPoolExecutor(1) as pool:
        asked = pool.submit(client.post, "/v1/predict", json={"pairs": [PAIR]})
        assert model.busy.wait(PATIENCE)
        client.server.should_exit = True
        assert client.get("/readyz").json() == {"detail": "The server is shutting down."}
        until(lambda: client.server.servers[0].is_serving(), False)
        model.go.set()
        assert asked.result().json()["predictions"][0]["pred_status"] == "ok"


def test_requests_in_a_batch_keep_their_own_language():
    shared = SharedLabeller(Labeller(model := HeldModel()))
    with ThreadPoolExecutor(6) as pool:
        asked = [pool.submit(shared.predict, [("a", "b")], language=c) for c in ("en", "lt") * 3]
        model.go.set()
    assert [each.result()[0].connective for each in asked] == ["so", "todėl"] * 3


def test_a_failure_reaches_its_caller_and_the_model_goes_on():
    shared = SharedLabeller(Labeller(HeldModel(held=False)))
    with pytest.raises(RuntimeError, match="failed"):
        shared.predict([("fail", "now")])
    assert shared.predict([("a", "b")])[0].status == "ok"


def test_many_callers_get_their_own_answers_and_no_more_threads_than_were_allowed(
    tiny_model, monkeypatch
):
    model = explicitate.load(tiny_model, threads=1)
    pairs = [("It rained. " * length, "We left.") for length in range(1, 9)]
    expected, run, at_work, crowds = model.predict(pairs), InferenceSession.run, [], []

    def slow_run(*arguments):
        at_work.append(1)
        time.sleep(0.01)
        crowds.append(len(at_work))
        at_work.pop()
        return run(*arguments)

    monkeypatch.setattr(InferenceSession, "run", slow_run)
    shared = SharedLabeller(model)
    with ThreadPoolExecutor(8) as pool:
        parsed = pool.map(shared.parse, map(" ".join, pairs))
        assert [*pool.map(lambda pair: shared.predict([pair])[0], pairs)] == expected
        assert len([*parsed]) == 8
    assert set(crowds) == {1}
