"""Check that 32 clients, sending one pair at a time, get most of `predict`'s throughput.

With `--text FILE`, they also send its paragraphs to `/v1/parse`, against `parse_many`.
Neither side's start-up counts. The clients run on the same cores as the server.
"""

import json
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import against_predict as shared
import psutil

import explicitate

CLIENTS = 32
TARGET = 0.9
HEALTH_SECONDS = 0.2

_client = threading.local()


@contextmanager
def serving(flags):
    """Yield a server's address, the link to its page, and its process."""
    command = [*shared.EXPLICITATE, "serve", "--no-browser", "--port", "0", *flags]
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            link = next(line for line in server.stderr if line.startswith("The page")).split()[-1]
            yield urlsplit(link).netloc, link, server
        finally:
            server.terminate()


def call(address, method, route, body=None):
    """Whether the request succeeded. Each thread keeps its connection."""
    if not hasattr(_client, "connection"):
        _client.connection = HTTPConnection(address, timeout=600)
    _client.connection.request(method, route, body, {"Content-Type": "application/json"})
    with _client.connection.getresponse() as answer:
        return bool(answer.read()) and answer.status == 200


def load(address, server, route, requests):
    """The seconds taken, the failures, and samples of health-check seconds and of memory."""
    bodies = [json.dumps(request).encode() for request in requests]
    waits, memory = [], []
    vars(_client).clear()  # The server has closed a connection that was idle.
    start = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as pool:
        answers = [pool.submit(call, address, "POST", route, body) for body in bodies]
        while not answers[-1].done():
            asked = time.perf_counter()
            healthy = call(address, "GET", "/healthz")
            waits.append(time.perf_counter() - asked if healthy else float("inf"))
            memory.append(server.memory_info().rss / 1e6)
            time.sleep(0.1)
    failures = sum(not answer.result() for answer in answers)
    return time.perf_counter() - start, failures, waits, memory


def parse_share(address, server, arguments):
    texts = arguments.text.read_text("utf-8").split("\n\n")[: arguments.rows // 10]
    model = explicitate.load(arguments.model, threads=arguments.threads)
    model.parse(" ".join(texts[:10]))
    start = time.perf_counter()
    list(model.parse_many(texts))
    baseline = time.perf_counter() - start
    requests = [{"text": text} for text in texts]
    load(address, server, "/v1/parse", requests[:10])
    seconds, failures, *_ = load(address, server, "/v1/parse", requests)
    share = baseline / seconds
    return f"share of parse's throughput: {share:.0%}", share >= TARGET and not failures


def main():
    arguments = shared.parse_arguments(__doc__, "--text", rows=2_000)
    pairs = shared.read_pairs(arguments)
    with tempfile.TemporaryDirectory() as folder:
        one = shared.write_pairs(pairs[:1], Path(folder, "one.csv"))
        start_up = min(shared.time_predict(one, arguments) for _ in range(2))
        table = shared.write_pairs(pairs, Path(folder, "all.csv"))
        baseline = shared.time_predict(table, arguments) - start_up

    with serving(arguments.flags) as (address, _, server):
        # As `predict`'s start-up does, this loads what only the first pair needs.
        requests = [{"pairs": [{"arg1": first, "arg2": second}]} for first, second in pairs]
        load(address, server, "/v1/predict", requests[:1])
        seconds, failures, waits, memory = load(address, server, "/v1/predict", requests)
        of_texts = [parse_share(address, server, arguments)] if arguments.text else []

    print(f"predict {len(pairs) / baseline:.1f} pairs/s, serve {len(pairs) / seconds:.1f} pairs/s")
    shared.conclude(
        (f"share of predict's throughput: {baseline / seconds:.0%}", baseline / seconds >= TARGET),
        (f"failed requests: {failures}", failures == 0),
        (f"slowest /healthz: {1000 * max(waits):.0f} ms", max(waits) < HEALTH_SECONDS),
        shared.memory_check(memory),
        *of_texts,
    )


if __name__ == "__main__":
    main()
