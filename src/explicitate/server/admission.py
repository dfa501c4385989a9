"""Who is let in to a route that works, and for how long."""

import asyncio
import secrets
from collections.abc import Callable, Coroutine
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

from fastapi import HTTPException, Request, Response
from fastapi.routing import APIRoute
from fastapi.security.utils import get_authorization_scheme_param
from starlette.requests import ClientDisconnect

from explicitate.core.messages import Advance, listening

MAX_OPEN_REQUESTS = 128
BODY_TIMEOUT_SECONDS = 60
# The status that nginx logs for a client that left. Only the metrics see it.
_CLIENT_LEFT = 499

Handler = Callable[[Request], Coroutine[Any, Any, Response]]


@dataclass
class Admission:
    """The state of one server, which is `app.state.admission`."""

    #: The page's routes always need a secret: the server's token if it has one, or else a key.
    page_key: str
    token: str | None = None
    open_requests: int = 0
    is_draining: Callable[[], bool] = bool

    @property
    def is_full(self) -> bool:
        return self.open_requests >= MAX_OPEN_REQUESTS

    def check(self, request: Request) -> None:
        # Without this, any open tab could keep the model busy.
        if _is_from_another_site(request):
            raise HTTPException(403, "A page of another site may not call this server.")
        if secret := self.token or (is_from_page(request) and self.page_key):
            _check_token(request, secret)
        if self.is_full:
            raise HTTPException(503, "The queue is full. Try again shortly.", {"Retry-After": "1"})


def is_from_page(request: Request) -> bool:
    return str(request.scope["path"]).startswith("/page/")


def _is_from_another_site(request: Request) -> bool:
    """Browsers send `Sec-Fetch-Site` only if they are recent, and only to HTTPS or localhost."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    ours = request.headers.get("host"), request.headers.get("x-forwarded-host")
    return origin is not None and origin.partition("://")[2] not in filter(None, ours)


def _check_token(request: Request, token: str) -> None:
    scheme, given = get_authorization_scheme_param(request.headers.get("authorization"))
    if scheme.lower() != "bearer":
        fault = "The token is missing. Send the header `Authorization: Bearer TOKEN`."
    elif not secrets.compare_digest(given.encode(), token.encode()):
        fault = "The token is wrong."
    else:
        return
    raise HTTPException(401, fault, {"WWW-Authenticate": "Bearer"})


class Admitted(APIRoute):
    """A route that checks a request before it reads the body, which a dependency cannot do."""

    def get_route_handler(self) -> Handler:
        handle = super().get_route_handler()

        async def admit(request: Request) -> Response:
            admission: Admission = request.app.state.admission
            admission.check(request)
            admission.open_requests += 1
            try:
                await _read_body(request)
                return await _until_the_client_leaves(request, handle)
            except ClientDisconnect:
                return Response(status_code=_CLIENT_LEFT)
            finally:
                admission.open_requests -= 1

        return admit


async def _read_body(request: Request) -> None:
    try:
        async with asyncio.timeout(BODY_TIMEOUT_SECONDS):
            await request.body()
    except TimeoutError:
        raise HTTPException(408, f"The body took over {BODY_TIMEOUT_SECONDS} s to come.") from None


async def _until_the_client_leaves(request: Request, handle: Handler) -> Response:
    """The work stops at its next report of progress."""
    # After the body, all that can be received is the news that the client has gone.
    gone = asyncio.ensure_future(request.receive())

    def advance(steps: int) -> None:
        if gone.done():
            raise ClientDisconnect

    def begin(description: str, total: int | None) -> AbstractContextManager[Advance]:
        advance(0)
        return nullcontext(advance)

    try:
        with listening(begin):
            return await handle(request)
    finally:
        gone.cancel()
