"""A chat server on loopback whose replies a test decides."""

import json
import math
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

REASON = "Contingency.Cause.Reason"


def token(text, chance=1.0, **others):
    tops = [{"token": t, "logprob": math.log(p)} for t, p in {text: chance, **others}.items()]
    return {**tops[0], "top_logprobs": tops}


def saying(content, tokens=None, ending="stop"):
    choice = {"message": {"content": content}, "logprobs": tokens and {"content": tokens}}
    return 200, {"choices": [choice | {"finish_reason": ending}], "usage": {"completion_tokens": 9}}


def answering(sense=REASON):
    """Sure of the sense but for a chance of 0.2 that it is Temporal."""
    tokens = [token('{"sense": "'), token(sense, 0.8, Tem=0.2), token('"}')]
    return saying(json.dumps({"sense": sense}), tokens)


def failing(status, message="It failed."):
    return status, {"error": {"message": message}}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request | {"path": self.path, "headers": self.headers})
        status, body = self.server.reply(request)
        if "usage" in body:
            body = body | {"usage": body["usage"] | {"prompt_tokens": self.server.count(request)}}
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Retry-After", "0.001")
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    def log_message(self, *_):
        pass


class Stub(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.reply = [], lambda request: answering()
        self.context = math.inf

    def count(self, request):
        """The prompt's tokens, once the first turns that do not fit are dropped, as by Ollama."""
        system, *turns = (len(message["content"].split()) + 4 for message in request["messages"])
        while turns[1:] and system + sum(turns) > self.context:
            del turns[0]
        return system + sum(turns)

    @property
    def questions(self):
        return [question_in(request) for request in self.requests]


def question_in(request):
    return request["messages"][-1]["content"]


@contextmanager
def running():
    with Stub() as stub:
        threading.Thread(target=stub.serve_forever, args=(0.005,), daemon=True).start()
        yield stub
        stub.shutdown()
