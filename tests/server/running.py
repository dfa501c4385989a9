"""A real server on a free loopback port, in a thread."""

import threading
from contextlib import contextmanager

import httpx

from explicitate.server.listening import create_server, open_port, url_of


@contextmanager
def running(model, token=None):
    """Yield a client of the server."""
    with open_port("127.0.0.1", 0) as listener:
        url = url_of(listener)
        server = create_server(model, listener, token)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
                client.get("/healthz").raise_for_status()
                yield client
        finally:
            server.should_exit = True
            thread.join(30)
