"""What requests may hold, and how answers and refusals are worded for a program or the page."""

import json
import re
from typing import Annotated, Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.types import Message as Event

from explicitate.core.documents import Document
from explicitate.core.errors import ExplicitateError, InputError, unworded
from explicitate.core.messages import option, worded
from explicitate.core.text import normalise_language
from explicitate.server.admission import is_from_page

MAX_BODY_BYTES = 5_000_000
MAX_PAIRS = 2_000
MAX_TEXT_CHARACTERS = 500_000
MAX_STOPS = 20_000

# The model finds the sentences. This only tells at once that there would be too many.
_STOP = re.compile(r"\w[.!?…。！？؟।\n]")

Language = Annotated[
    Annotated[str, Field(max_length=40), AfterValidator(normalise_language)] | None,
    Field(description="The language of the text, such as lt. Default: detected."),
]


class Message(BaseModel):
    # A misspelt or unknown setting, such as `model`, must not look as if it was obeyed.
    model_config = ConfigDict(extra="forbid")


class TextPair(BaseModel):
    """Arg1 is the text that comes first. Other keys, such as an id, are ignored."""

    arg1: str = Field(examples=["The road was icy."])
    arg2: str = Field(examples=["The bus came late."])


class Pairs(Message):
    pairs: list[TextPair] = Field(max_length=MAX_PAIRS)
    language: Language = None


class Text(Message):
    text: str = Field(examples=["The road was icy. The bus came late."])
    language: Language = None

    def document(self) -> Document:
        _check_length(len(self.text), MAX_TEXT_CHARACTERS, "characters")
        _check_length(len(_STOP.findall(self.text)), MAX_STOPS, "sentences and lines")
        return Document("", self.text, language=self.language)


def _check_length(found: int, limit: int, unit: str) -> None:
    if found > limit:
        raise HTTPException(
            413,
            f"text: It has {found:,} {unit}, and the limit is {limit:,}. "
            "Send it in parts, or use the command line.",
        )


class Answer(JSONResponse):
    def render(self, content: object) -> bytes:
        # Half of a surrogate pair, which a request may hold, goes back as the escape it came as.
        return json.dumps(content, ensure_ascii=False).encode(errors="backslashreplace")


#: The label of each field in index.html, by the field's name, which is that of the option.
FIELDS = {
    "arg1": "Column of Arg1",
    "arg2": "Column of Arg2",
    "encoding": "Encoding",
    "id_field": "Column of names",
    "known": "If it is here already",
    "language": "Language",
    "sentence_per_line": "One sentence a line",
    "sheet": "Sheet",
    "text_field": "Column of texts",
}


def for_page(message: str) -> dict[str, Any]:
    """The message, and the fields that it names, which the page then brings into view."""
    named: list[str] = []

    def as_field(name: str, value: object) -> str:
        if name not in FIELDS:
            return f"the {name.replace('_', ' ')}"
        named.append(name)
        field = f"the field “{FIELDS[name]}”"
        return field if value in (None, True) else f"“{value}” in {field}"

    detail = worded(message, as_field)
    if named and detail.startswith("the field “"):
        detail = f"T{detail[1:]}"
    return {"detail": detail, "fields": named}


_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}
# Starlette's checks of the host and of a body's size answer in plain text.
_PLAIN_REFUSALS = {
    400: "The Host header must name localhost, or the address that the server listens on.",
    413: "The request is too large. Send it in parts, or use the command line.",
}


def with_our_answers(app: ASGIApp) -> ASGIApp:
    """Add the headers that keep a browser safe, and reword Starlette's own refusals."""

    async def answering(scope: Scope, receive: Receive, send: Send) -> None:
        reworded = None

        async def amend(message: Event) -> None:
            nonlocal reworded
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                detail = _PLAIN_REFUSALS.get(message["status"])
                if detail and headers.get("content-type", "").startswith("text/plain"):
                    reworded = Answer({"detail": detail})
                    headers.update(reworded.headers)
                headers.update(_HEADERS)
            elif reworded:
                message["body"] = reworded.body
            await send(message)

        await app(scope, receive, amend)

    return answering


def add_refusals(app: FastAPI) -> None:
    @app.exception_handler(ExplicitateError)
    async def ours(request: Request, error: ExplicitateError) -> Answer:
        status = 422 if isinstance(error, InputError) else 500
        if is_from_page(request):
            return Answer(for_page(unworded(error)), status)
        return Answer({"detail": worded(unworded(error), lambda name, _: f"`{name}`")}, status)

    @app.exception_handler(RequestValidationError)
    async def bad_field(request: Request, error: RequestValidationError) -> Answer:
        """Name the first field at fault, without echoing the input as FastAPI would."""
        fault = error.errors()[0]
        _, *path = fault["loc"]
        problem = f"{fault['msg'].removeprefix('Value error, ').rstrip('.')}."
        if fault["type"] == "json_invalid":
            detail = f"body: Not JSON at character {path[0]}: {fault['ctx']['error']}."
        elif not path:
            detail = "body: Send a JSON object, with the header `Content-Type: application/json`."
        elif is_from_page(request):
            return Answer(for_page(f"{problem} Check {option(str(path[0])[:40])}."), 422)
        else:
            steps = (f"[{step}]" if isinstance(step, int) else f".{step:.40}" for step in path)
            detail = f"{''.join(steps)[1:]}: {problem}"
        return Answer({"detail": detail}, 422)

    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> Answer:
        detail, cause = error.detail, error.__cause__
        if isinstance(cause, UnicodeDecodeError):
            detail = f"body: Not UTF-8 at byte {cause.start}. Encode the JSON as UTF-8."
        elif isinstance(cause, RecursionError):
            detail = "body: The JSON is nested too deeply."
        elif detail == "Content Too Large":
            detail = _PLAIN_REFUSALS[413]
        return Answer({"detail": detail}, error.status_code, error.headers)
