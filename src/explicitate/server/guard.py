"""What a request must pass before a route sees it, and the headers of every answer."""

import asyncio
import re
import secrets
from collections.abc import Collection

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 5_000_000
MAX_OPEN_REQUESTS = 128
BODY_TIMEOUT_SECONDS = 60

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


class Guard:
    """GET serves only the page and the server's state, so it needs no token and never queues."""

    def __init__(self, app: ASGIApp, *, hosts: Collection[str] | None, token: str | None) -> None:
        self._app = app
        self._hosts = hosts
        self._token = token
        self._open_requests = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        request = Request(scope, receive)
        try:
            self._check_host(request)
            if request.method in ("GET", "HEAD"):
                await self._app(scope, receive, send_with_headers)
            else:
                _check_site(request)
                self._check_token(request)
                await self._admit(request, send_with_headers)
        except HTTPException as refusal:
            answer = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
            await answer(scope, receive, send_with_headers)
        except ClientDisconnect:
            return

    def _check_host(self, request: Request) -> None:
        # Any site can point a name of its own at 127.0.0.1, and so have a browser call us.
        name = re.sub(r":\d+$", "", request.headers.get("host", "")).strip("[]").lower()
        if self._hosts is not None and name not in self._hosts:
            raise HTTPException(400, f"The Host header must name {' or '.join(self._hosts)}.")

    def _check_token(self, request: Request) -> None:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if self._token is not None and not (
            scheme.lower() == "bearer"
            and secrets.compare_digest(given.encode(), self._token.encode())
        ):
            raise HTTPException(
                401,
                "The token is missing or wrong. Send the header `Authorization: Bearer TOKEN`.",
                {"WWW-Authenticate": "Bearer"},
            )

    async def _admit(self, request: Request, send: Send) -> None:
        if self._open_requests >= MAX_OPEN_REQUESTS:
            raise HTTPException(503, "The queue is full. Try again shortly.", {"Retry-After": "1"})
        self._open_requests += 1
        try:
            unread = [{"type": "http.request", "body": await _read_body(request)}]

            async def replay() -> Message:
                return unread.pop() if unread else await request.receive()

            await self._app(request.scope, replay, send)
        finally:
            self._open_requests -= 1


def _check_site(request: Request) -> None:
    # Browsers add this header. Without the check, any open tab could keep the model busy.
    if request.headers.get("sec-fetch-site") in ("cross-site", "same-site"):
        raise HTTPException(403, "A page of another site may not call this server.")


async def _read_body(request: Request) -> bytes:
    too_large = HTTPException(
        413,
        f"The request is larger than {MAX_BODY_BYTES // 10**6} MB. "
        "Send it in parts, or use the command line, which has no such limit.",
    )
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_TIMEOUT_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_BODY_BYTES:
                    raise too_large
    except TimeoutError:
        raise HTTPException(408, f"The body took over {BODY_TIMEOUT_SECONDS} s to come.") from None
    return bytes(body)
