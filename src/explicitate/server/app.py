"""The application, put together from the API and the page, and the port that it runs on."""

import asyncio
import ipaddress
import socket
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

import uvicorn
from anyio.to_thread import current_default_thread_limiter
from fastapi import FastAPI
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.types import ASGIApp
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from explicitate.api.labeller import Labeller
from explicitate.api.sharing import SharedLabeller
from explicitate.core import __version__
from explicitate.core.errors import InputError
from explicitate.core.messages import option
from explicitate.review.store import Store
from explicitate.server.admission import MAX_OPEN_REQUESTS, Admission
from explicitate.server.messages import MAX_BODY_BYTES, add_refusals, with_our_answers
from explicitate.server.page import add_page_files, page_routes
from explicitate.server.routes import Metrics, api_routes, state_routes

IDLE_SECONDS = 10


def create_app(
    model: Labeller, store: Store, admission: Admission, local_names: Sequence[str] | None
) -> ASGIApp:
    """`local_names` are those of a server on loopback, and None is for one that others reach."""
    app = FastAPI(
        title="explicitate",
        version=__version__,
        lifespan=_lifespan,
        max_body_size=MAX_BODY_BYTES,
        # These two pages would load their scripts from another site.
        docs_url=None,
        redoc_url=None,
    )
    app.state.admission, metrics = admission, Metrics()
    shared = SharedLabeller(model, metrics.batches.observe)
    app.include_router(api_routes(shared, metrics))
    app.include_router(state_routes(shared, metrics, admission))
    app.include_router(page_routes(shared, store, is_public=not local_names))
    add_page_files(app)
    # Any site can point a name of its own at 127.0.0.1, and so have a browser call us.
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=local_names)
    add_refusals(app)
    return metrics.middleware(with_our_answers(app))


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    # Every admitted request gets a thread to wait on, and some are left to serve the page.
    current_default_thread_limiter().total_tokens = MAX_OPEN_REQUESTS + 8
    yield


def open_port(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. "
            f"Choose another {option('port')} or {option('host')}."
        ) from error
    # asyncio sets this only on sockets of its own making. Without it, each answer waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def is_loopback(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class _Impatient(HttpToolsProtocol):
    """uvicorn's own timer runs only after an answer, and any byte that arrives stops it."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.loop.call_later(IDLE_SECONDS, self._close_if_idle, None)

    def _close_if_idle(self, answered: object) -> None:
        is_idle = self.cycle is None or self.cycle.response_complete
        if is_idle and self.cycle is answered:
            self.transport.close()
        elif not self.transport.is_closing():
            self.loop.call_later(IDLE_SECONDS, self._close_if_idle, self.cycle if is_idle else None)


def create_server(
    model: Labeller,
    listener: socket.socket,
    store: Store,
    page_key: str,
    *,
    token: str | None = None,
    drain_seconds: int = 0,
) -> uvicorn.Server:
    """Start it with `run([listener])`. Told to stop, it finishes the requests that it has."""
    address = urlsplit(url_of(listener)).netloc.rpartition(":")[0]
    admission = Admission(page_key, token, is_draining=lambda: server.should_exit)
    app = create_app(
        model, store, admission, ["localhost", address] if is_loopback(listener) else None
    )
    config = uvicorn.Config(
        app,
        http=_Impatient,
        ws="none",
        log_level="warning",
        server_header=False,
        timeout_lame_duck=drain_seconds,
    )
    server: uvicorn.Server = uvicorn.Server(config)
    return server
