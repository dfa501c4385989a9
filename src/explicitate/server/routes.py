"""The public HTTP API, and what it counts for Prometheus."""

import time
from typing import Any

from fastapi import APIRouter, Depends, HTTPException, Response
from fastapi.security import HTTPBearer
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    Info,
    ProcessCollector,
    generate_latest,
)
from pydantic import BaseModel
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from explicitate.api.sharing import SharedLabeller
from explicitate.core import __version__
from explicitate.io.results.pairs import prediction_row
from explicitate.io.results.schema import document_record
from explicitate.server.admission import Admission, Admitted
from explicitate.server.messages import Answer, Pairs, Text

_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300)
_PAIRS = (1, 2, 4, 8, 16, 32, 64, 128, 256, 1024)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.model = Info("explicitate_model", "The model that is served", registry=registry)
        self.requests = Counter(
            "explicitate_requests", "Requests answered", ["route", "status"], registry=registry
        )
        self.seconds = Histogram(
            "explicitate_request_seconds",
            "Time until the answer began",
            ["route"],
            buckets=_SECONDS,
            registry=registry,
        )
        self.open_requests = Gauge(
            "explicitate_open_requests", "Requests at work or waiting", registry=registry
        )
        self.batches = Histogram(
            "explicitate_batch_pairs", "Pairs in a batch", buckets=_PAIRS, registry=registry
        )
        self.characters = Counter(
            "explicitate_characters", "Characters parsed or annotated", registry=registry
        )

    def middleware(self, app: ASGIApp) -> ASGIApp:
        async def counted(scope: Scope, receive: Receive, send: Send) -> None:
            start = time.perf_counter()

            async def count(message: Message) -> None:
                if message["type"] == "http.response.start":
                    # The route's pattern, since a path is the client's to make up.
                    route = getattr(scope.get("route"), "path", "other")
                    self.requests.labels(route, message["status"]).inc()
                    self.seconds.labels(route).observe(time.perf_counter() - start)
                await send(message)

            await app(scope, receive, count)

        return counted


class Predictions(BaseModel):
    """One for each pair, in order, with the columns that `explicitate predict` adds."""

    predictions: list[dict[str, str | float | None]]


class Annotation(BaseModel):
    """A line of the command's JSON Lines. Offsets count code points."""

    format: str
    format_version: int
    id: str
    model: str | None
    language: str | None
    text: str
    sentences: list[dict[str, Any]]
    relations: list[dict[str, Any]]


class Refusal(BaseModel):
    detail: str


_REFUSALS = {
    401: "The server has a token, and the request's is missing or wrong",
    413: "The request is too large",
    422: "A field is missing or wrong",
    503: "The queue is full; see Retry-After",
}


def api_routes(model: SharedLabeller, metrics: Metrics) -> APIRouter:
    router = APIRouter(
        route_class=Admitted,
        # This only describes to OpenAPI what `Admitted` does.
        dependencies=[Depends(HTTPBearer(auto_error=False))],
        responses={code: {"description": why, "model": Refusal} for code, why in _REFUSALS.items()},
    )

    def read(request: Text, *, annotate: bool) -> Answer:
        document = model.read(request.document(), annotate=annotate)
        metrics.characters.inc(len(document.text))
        return Answer(document_record(document))

    @router.post("/v1/parse", response_model=Annotation)
    def parse(request: Text) -> Answer:
        """Find every relation of a text, with its connective and its arguments."""
        return read(request, annotate=False)

    @router.post("/v1/annotate", response_model=Annotation)
    def annotate(request: Text) -> Answer:
        """Label the relations between the adjacent sentences of a text."""
        return read(request, annotate=True)

    @router.post("/v1/predict", response_model=Predictions)
    def predict(request: Pairs) -> Answer:
        """Label pairs of texts."""
        pairs = ((pair.arg1, pair.arg2) for pair in request.pairs)
        predictions = model.stream(pairs, language=request.language)
        rows = [prediction_row(each, model.classes, model.version) for each in predictions]
        return Answer({"predictions": rows})

    return router


def state_routes(model: SharedLabeller, metrics: Metrics, admission: Admission) -> APIRouter:
    """All are asynchronous, so that they never wait for a thread behind requests for the model."""
    router = APIRouter()
    about = {
        "model": model.name,
        "model_version": model.version,
        "fingerprint": model.fingerprint,
        "version": __version__,
    }
    metrics.model.info(about)
    metrics.open_requests.set_function(lambda: admission.open_requests)

    @router.get("/healthz")
    async def healthz() -> dict[str, str]:
        """Say that the model is loaded, and which it is."""
        return {"status": "ok", **about}

    @router.get("/readyz", responses={503: {"description": "Not now", "model": Refusal}})
    async def readyz() -> dict[str, str]:
        """Say whether this server should be sent more work."""
        if admission.is_draining():
            raise HTTPException(503, "The server is shutting down.")
        if admission.is_full:
            raise HTTPException(503, "The queue is full.")
        return {"status": "ready"}

    @router.get("/metrics", response_class=Response)
    async def prometheus() -> Response:
        """Counts and times, in Prometheus's text format."""
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    return router
