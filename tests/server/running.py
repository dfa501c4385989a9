"""A real server on a loopback port, in a thread, and a model that a test can hold up."""

import threading
import time
from contextlib import contextmanager

import httpx

from explicitate.api.labeller import Labeller
from explicitate.review.store import Store
from explicitate.server.app import create_server, open_port, url_of
from tests.io.tables.fakes import LengthModel

PATIENCE = 30
KEY = "open-sesame"
WITH_KEY = {"Authorization": f"Bearer {KEY}"}


class HeldModel(LengthModel):
    """Labels only while `go` is set."""

    def __init__(self, *, held=True):
        super().__init__()
        self.busy, self.go, self.batches = threading.Event(), threading.Event(), []
        if not held:
            self.go.set()

    def hold(self):
        self.go.clear()
        self.busy.clear()

    def _label(self, gaps, cache):
        self.busy.set()
        assert self.go.wait(PATIENCE)
        self.batches.append(len(gaps))
        if any(gap.pair == ("fail", "now") for gap in gaps):
            raise RuntimeError("failed")
        return super()._label(gaps, cache)


@contextmanager
def running(model, reviews, port=0, **settings):
    """Yield a client, with uvicorn's `server` and its `store`, a file in the folder `reviews`."""
    labeller = model if isinstance(model, Labeller) else Labeller(model)
    with open_port("127.0.0.1", port) as listener:
        url = url_of(listener)
        store = Store(reviews / "reviews.sqlite")
        server = create_server(labeller, listener, store, KEY, **settings)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            # Without `verify`, each client would take a while to load the system's certificates.
            with httpx.Client(base_url=url, trust_env=False, timeout=60, verify=False) as client:
                client.get("/healthz").raise_for_status()
                client.server, client.store = server, store
                yield client
        finally:
            server.should_exit = True
            thread.join(PATIENCE)


def until(look, expected=True):
    """Wait until `look()` gives what is expected."""
    deadline = time.monotonic() + PATIENCE
    while (found := look()) != expected and time.monotonic() < deadline:
        time.sleep(0.02)
    assert found == expected, f"{found!r} is not {expected!r}"
