import socket

import pytest

from explicitate.server import admission, app
from explicitate.server.messages import MAX_BODY_BYTES
from explicitate.server.page import page_routes
from tests.io.tables.fakes import LengthModel
from tests.server.running import WITH_KEY, running

NOTHING = {"pairs": []}


def status_of_unfinished(client, headers, body=b""):
    """The answer to a request whose body never ends."""
    with socket.create_connection((client.base_url.host, client.base_url.port), 20) as connection:
        head = f"POST /v1/predict HTTP/1.1\r\nHost: localhost\r\n{headers}\r\n\r\n"
        connection.sendall(head.encode() + body)
        return int(connection.recv(100).split()[1])


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:80", 200), ("LOCALHOST", 200), ("example.test", 400), ("localhost.test:1", 400)],
)
def test_on_loopback_the_host_header_must_be_local(client, host, status):
    answer = client.get("/healthz", headers={"Host": host})
    assert answer.status_code == status
    assert status == 200 or "Host header" in answer.json()["detail"]


@pytest.mark.parametrize("route", ["/v1/predict", "/page/delete"])
@pytest.mark.parametrize(
    ("headers", "is_refused"),
    [
        ({"Sec-Fetch-Site": "same-origin", "Origin": "https://proxy.test"}, False),
        ({"Sec-Fetch-Site": "cross-site"}, True),
        ({"Sec-Fetch-Site": "same-site"}, True),
        ({"Origin": "http://localhost:8000"}, False),
        ({"Origin": "http://proxy.test", "X-Forwarded-Host": "proxy.test"}, False),
        ({"Origin": "http://localhost:8001"}, True),
        ({"Origin": "http://example.test"}, True),
        ({"Origin": "null"}, True),
    ],
    ids=str,
)
def test_only_its_own_page_may_post_from_a_browser(client, route, headers, is_refused):
    body = NOTHING if route == "/v1/predict" else {}
    answer = client.post(route, json=body, headers=WITH_KEY | {"Host": "localhost:8000"} | headers)
    assert answer.status_code == (403 if is_refused else 200)


def test_without_a_token_the_api_is_open_and_each_route_of_the_page_needs_its_key(client):
    assert client.post("/v1/predict", json=NOTHING).status_code == 200
    routes = page_routes(None, client.store, is_public=False).routes
    assert "/page/about" in [route.path for route in routes]
    for route in routes:
        for headers in ({}, {"Authorization": "Bearer wrong"}):
            assert client.request(*route.methods, route.path, headers=headers).status_code == 401


def test_a_token_guards_every_route_that_labels_or_shows_work(tmp_path):
    faults = {"": "missing", "sesame": "missing", "Bearer sesam": "wrong"}
    with running(LengthModel(), tmp_path, token="sesame") as client:
        for route in ("/v1/predict", "/v1/annotate", "/v1/parse", "/page/texts", "/page/files"):
            for header, fault in faults.items():
                answer = client.post(route, json=NOTHING, headers={"Authorization": header})
                assert answer.status_code == 401
                assert answer.json()["detail"].startswith(f"The token is {fault}.")
        assert client.get("/page/reviews", headers=WITH_KEY).status_code == 401
        assert client.get("/page/about").status_code == 401
        right = {"Authorization": "bearer sesame"}
        assert client.post("/v1/predict", json=NOTHING, headers=right).status_code == 200
        assert client.get("/").status_code == 200


def test_a_large_body_is_refused_before_it_is_sent(client):
    assert status_of_unfinished(client, f"Content-Length: {MAX_BODY_BYTES + 1}") == 413


def test_a_large_body_of_unstated_length_is_refused_before_its_end(client):
    size = MAX_BODY_BYTES + 1
    chunk = f"{size:x}\r\n".encode() + b" " * size + b"\r\n"
    assert status_of_unfinished(client, "Transfer-Encoding: chunked", chunk) == 413


def test_a_stalled_body_gives_up_its_place(client, monkeypatch):
    monkeypatch.setattr(admission, "BODY_TIMEOUT_SECONDS", 0.05)
    monkeypatch.setattr(admission, "MAX_OPEN_REQUESTS", 1)
    assert status_of_unfinished(client, "Content-Length: 10", b"{") == 408
    assert client.post("/v1/predict", json=NOTHING).status_code == 200


@pytest.mark.parametrize("sent", [b"", b"GET /healthz HT"], ids=["nothing", "half a line"])
def test_a_connection_that_makes_no_request_is_closed(client, monkeypatch, sent):
    monkeypatch.setattr(app, "IDLE_SECONDS", 0.05)
    with socket.create_connection((client.base_url.host, client.base_url.port), 20) as connection:
        connection.sendall(sent)
        assert connection.recv(100) == b""


def test_a_server_that_others_reach_shows_each_browser_its_own_work(monkeypatch, tmp_path):
    monkeypatch.setattr(app, "is_loopback", lambda listener: False)
    mine, theirs = (WITH_KEY | {"X-Owner": letter * 32} for letter in "ab")
    with running(LengthModel(), tmp_path) as client:
        id = client.post("/page/texts", json={"text": "One. Two."}, headers=mine).json()
        assert client.get(f"/page/reviews/{id}", headers=mine).json()["name"] == "One. Two"
        assert client.get("/page/reviews", headers=theirs).json() == []
        assert client.get(f"/page/reviews/{id}", headers=theirs).status_code == 422
        assert client.get("/page/reviews", headers=WITH_KEY).status_code == 403
        assert client.get("/page/reviews", headers={"X-Owner": "a" * 32}).status_code == 401
        assert client.get("/page/about", headers=mine).json()["store"] is None


def test_only_the_pages_own_files_are_served(client):
    assert "/javascript" in client.get("/static/page.js").headers["Content-Type"]
    assert client.get("/static/..%2Fpage.py").status_code == 404
    assert "default-src 'none'" in client.get("/").headers["Content-Security-Policy"]
